"""Arithmetic on three plain floats, which is several times quicker than NumPy's on so few."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .structure import Vector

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
    (x, y, z), p, q, r = a, rows[0], rows[1], rows[2]
    return x * p[0] + y * p[1] + z * p[2], x * q[0] + y * q[1] + z * q[2], x * r[0] + y * r[1] + z * r[2]


def turned_back(rows: Rows, a: Triple) -> Vector:
    (x, y, z), (p, q, r) = a, rows[:3]
    return x * p[0] + y * q[0] + z * r[0], x * p[1] + y * q[1] + z * r[1], x * p[2] + y * q[2] + z * r[2]


def origin(pose: Rows) -> Vector:
    return pose[0][3], pose[1][3], pose[2][3]


def carried(pose: Rows, point: Triple) -> Vector:
    x, y, z = turned(pose, point)
    return x + pose[0][3], y + pose[1][3], z + pose[2][3]


def carried_back(pose: Rows, point: Triple) -> Vector:
    return turned_back(pose, minus(point, origin(pose)))


def variance(covariance: Rows, direction: Triple) -> float:
    (x, y, z), ((xx, xy, xz), (_, yy, yz), (_, _, zz)) = direction, covariance
    return abs(x * (x * xx + 2 * (y * xy + z * xz)) + y * (y * yy + 2 * z * yz) + z * z * zz)


def trace(matrix: Rows) -> float:
    return matrix[0][0] + matrix[1][1] + matrix[2][2]


def arccos(cosine: float) -> float:
    return math.acos(max(-1.0, min(cosine, 1.0)))


def angle_between(a: Rows, b: Rows) -> float:
    """Of the turn from one orientation to the other."""
    return arccos((dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]) - 1) / 2)
