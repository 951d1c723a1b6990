"""A depth camera's image, made pixel for pixel with another camera's."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..compiled import inlined, kernel, load_kernels
from ..scene.geometry import Array, inverse, make_pose
from .lens import EQUIDISTANT, WIDEST, distort
from .rig import Camera, pinhole_rig

_SAME_SURFACE = 0.05  # of the depth: neighbours that differ by more have an edge between them


class Registration:
    """From the images of `source` to those of `target`. Each camera is placed in a frame of its own."""

    def __init__(self, source: Camera, target: Camera) -> None:
        self._source, self._target = source, target
        self._alike = (source.width, source.height) == (target.width, target.height) and np.allclose(
            source.lens[:WIDEST], target.lens[:WIDEST]
        )
        self._lens = tuple(target.lens.tolist())
        pixels = np.indices((source.height, source.width))[::-1].reshape(2, -1).T
        rays = replace(source, pose=make_pose()).rays(pixels)
        self._slopes = np.ascontiguousarray((rays[:, :2] / rays[:, 2:]).T, np.float32)
        self._seen = np.empty((3, source.height, source.width), np.float32)
        self._half = (target.matrix.diagonal() / source.matrix.diagonal())[:2] / 2

    def __call__(self, depth: Array, pose: Array) -> Array:
        """`pose` is the target's frame from the source's. The result is in metres, if anything is to do."""
        move = inverse(self._target.pose) @ pose @ self._source.pose
        if self._alike and np.allclose(move, np.eye(4), atol=1e-6):
            return depth
        metres = depth * np.float32(0.001 if depth.dtype.kind == "u" else 1)
        registered = np.zeros((self._target.height, self._target.width), np.float32)
        _project(
            metres.ravel(),
            self._slopes,
            tuple(np.float32(move[:3]).flat),
            self._lens,
            self._seen.reshape(3, -1),
        )
        _paint(self._seen, self._half[0], self._half[1], registered)
        return registered


def registration(source: Camera, target: Camera) -> Registration:
    """With its kernels loaded."""
    load_kernels(_rehearse)
    return Registration(source, target)


def _rehearse() -> None:
    (camera,) = pinhole_rig(2, 2, 1).cameras
    Registration(camera, camera)(np.ones((2, 2), np.float32), make_pose((1, 0, 0)))


@kernel
def _project(depth: Array, slopes: Array, move: Any, lens: Any, seen: Array) -> None:
    """Each reading's pixel and depth in the other camera; a depth of 0 where it has none."""
    if lens[EQUIDISTANT]:
        _project_all(depth, slopes, move, lens, lens[WIDEST], seen)
    else:  # with that as a constant, the loop vectorises
        _project_all(depth, slopes, move, lens[:EQUIDISTANT] + (0.0,), lens[WIDEST], seen)  # noqa: RUF005


@inlined
def _project_all(depth: Array, slopes: Array, move: Any, lens: Any, widest: float, seen: Array) -> None:
    across, down, us, vs, zs = slopes[0], slopes[1], seen[0], seen[1], seen[2]
    for n in range(len(depth)):
        a, b, c = across[n] * depth[n], down[n] * depth[n], depth[n]
        z = move[8] * a + move[9] * b + move[10] * c + move[11]
        x = (move[0] * a + move[1] * b + move[2] * c + move[3]) / z
        y = (move[4] * a + move[5] * b + move[6] * c + move[7]) / z
        valid = (c > 0) & (z > 0) & (x * x + y * y < widest * widest)
        u, v = distort(lens, x, y)
        us[n], vs[n], zs[n] = lens[0] * u + lens[2], lens[1] * v + lens[3], z if valid else 0


@kernel
def _paint(seen: Array, half_width: float, half_height: float, out: Array) -> None:
    """Each reading covers its own patch, stretched to meet its neighbours on the same surface."""
    _, rows, columns = seen.shape
    for i in range(rows):
        below = min(i + 1, rows - 1)
        for j in range(columns):
            u, v, z = seen[0, i, j], seen[1, i, j], seen[2, i, j]
            if z == 0:
                continue
            left, right, top, bottom = u - half_width, u + half_width, v - half_height, v + half_height
            beside = min(j + 1, columns - 1)
            for k, m in ((i, beside), (below, j), (below, beside)):
                if abs(seen[2, k, m] - z) < _SAME_SURFACE * z:
                    left, right = (
                        min(left, seen[0, k, m] + half_width),
                        max(right, seen[0, k, m] - half_width),
                    )
                    top, bottom = (
                        min(top, seen[1, k, m] + half_height),
                        max(bottom, seen[1, k, m] - half_height),
                    )
            for y in range(_within(top, out.shape[0]), _within(bottom, out.shape[0])):
                for x in range(_within(left, out.shape[1]), _within(right, out.shape[1])):
                    if out[y, x] == 0 or z < out[y, x]:
                        out[y, x] = z


@inlined
def _within(edge: float, size: int) -> int:
    return math.ceil(min(max(edge, 0.0), size))
