"""Arithmetic on three plain floats, which is several times quicker than NumPy's on so few."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..scene.structure import Vector

Triple = Sequence[float]
Rows = Sequence[Triple]  # a 3x3 matrix, or a pose whose rotation is meant

ZERO: Vector = (0.0, 0.0, 0.0)


def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def minus(a: Triple, b: Triple) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def plus(a: Triple, b: Triple, times: float = 1.0) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


def split(a: Triple) -> tuple[float, Vector]:
    """Length and direction. A vector of no length has no direction."""
    length = math.hypot(*a)
    return length, (a[0] / length, a[1] / length, a[2] / length) if length else ZERO


def turned(rows: Rows, a: Triple) -> Vector:
    return dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)


def turned_back(rows: Rows, a: Triple) -> Vector:
    (x, y, z), (p, q, r) = a, rows[:3]
    return x * p[0] + y * q[0] + z * r[0], x * p[1] + y * q[1] + z * r[1], x * p[2] + y * q[2] + z * r[2]


def origin(pose: Rows) -> Vector:
    return pose[0][3], pose[1][3], pose[2][3]


def carried(pose: Rows, point: Triple) -> Vector:
    return plus(turned(pose, point), origin(pose))


def carried_back(pose: Rows, point: Triple) -> Vector:
    return turned_back(pose, minus(point, origin(pose)))


def variance(covariance: Rows, direction: Triple) -> float:
    return max(dot(direction, turned(covariance, direction)), 0.0)


def trace(matrix: Rows) -> float:
    return matrix[0][0] + matrix[1][1] + matrix[2][2]


def arccos(cosine: float) -> float:
    return math.acos(max(-1.0, min(cosine, 1.0)))


def angle_between(a: Rows, b: Rows) -> float:
    """Of the turn from one orientation to the other."""
    return arccos((dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]) - 1) / 2)
