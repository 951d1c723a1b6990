"""Poses and planes. A pose is a 4x4 matrix; `a_from_b` carries points given in b into a."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def unit(vectors: ArrayLike) -> Array:
    """Scaled to length one along the last axis."""
    vectors = np.asarray(vectors, float)
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True))


def make_pose(position: ArrayLike = (0, 0, 0), rotation: Array | None = None) -> Array:
    pose = np.eye(4)
    pose[:3, 3] = position
    if rotation is not None:
        pose[:3, :3] = rotation
    return pose


def inverse(pose: Array) -> Array:
    back = pose[:3, :3].T
    return make_pose(-back @ pose[:3, 3], back)


def transform(pose: Array, points: ArrayLike) -> Array:
    """Points of shape (..., 3), carried by the pose."""
    return np.asarray(points) @ pose[:3, :3].T + pose[:3, 3]


def frame_along(axis: ArrayLike) -> Array:
    """A rotation whose z is this axis."""
    z = unit(axis)
    x = np.eye(3)[np.abs(z).argmin()]
    x = unit(x - z * (x @ z))
    return np.column_stack([x, np.cross(z, x), z])


# SciPy's Rotation would cost more to import, and to call on one value, than a tracked frame does.
def rotation_from_quaternion(xyzw: Sequence[float] | Array) -> Array:
    x, y, z, w = unit(xyzw).tolist()
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion_of(rotation: Array) -> tuple[float, float, float, float]:
    """x, y, z, w with w >= 0, of a rotation or of a pose's rotation."""
    (a, b, c), (d, e, f), (g, h, i) = rotation[:3, :3].tolist()
    multiples = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    diagonal = [multiples[n][n] for n in range(4)]
    x, y, z, w = multiples[diagonal.index(max(diagonal))]
    length = math.copysign(math.hypot(x, y, z, w), w)
    return x / length, y / length, z / length, w / length


def rotation_from_vector(vector: ArrayLike) -> Array:
    """A turn about the vector by its length, in radians."""
    x, y, z = np.asarray(vector, float).tolist()
    angle = math.hypot(x, y, z)
    scale = math.sin(angle / 2) / angle if angle else 0.5
    return rotation_from_quaternion((scale * x, scale * y, scale * z, math.cos(angle / 2)))


def rotation_vector(rotation: Array) -> Array:
    """The axis, scaled by the angle in radians."""
    x, y, z, w = quaternion_of(rotation)
    sine = math.hypot(x, y, z)
    return np.array((x, y, z)) * (2 * math.atan2(sine, w) / sine if sine else 2.0)


@dataclass(frozen=True, slots=True, eq=False)
class Plane:
    """The points p with `normal @ p == offset`. The normal has unit length and points up."""

    normal: Array
    offset: float
    std: float = 0.0  # of the offset, where the plane was measured

    def height_of(self, points: ArrayLike) -> Array:
        return np.asarray(points) @ self.normal - self.offset

    def moved(self, pose: Array) -> Plane:
        normal = pose[:3, :3] @ self.normal
        return Plane(normal, self.offset + float(normal @ pose[:3, 3]), self.std)
