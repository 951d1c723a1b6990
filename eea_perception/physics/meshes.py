"""Triangle meshes that fill the unit cube. pybullet's own round shapes are several percent too small."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..scene.geometry import Array
from ..scene.parts import Shape


class Mesh(NamedTuple):
    vertices: Array
    normals: Array
    triangles: Array


def unit_mesh(shape: Shape, sides: int) -> Mesh:
    """A box, cylinder or sphere. Round ones are grown so that their facets straddle the true surface."""
    if shape is Shape.BOX:
        return _box()
    sag = (np.pi / sides) ** 2 / 3  # of a chord below its arc, on average
    if shape is Shape.CYLINDER:
        r = 0.5 * (1 + sag)
        outline = [(0, 0.5), (r, 0.5), (r, 0.5), (r, -0.5), (r, -0.5), (0, -0.5)]
        normals = [(0, 1), (0, 1), (1, 0), (1, 0), (0, -1), (0, -1)]
        return _turned(np.array(outline), np.array(normals), sides)
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    circle = np.column_stack([np.sin(angles), np.cos(angles)])
    return _turned(circle * 0.5 * (1 + 1.3 * sag), circle, sides)


def _turned(outline: Array, normals: Array, sides: int) -> Mesh:
    """An outline of (radius, z) from top to bottom, turned about z."""
    angles = np.arange(sides) * 2 * np.pi / sides
    turn = np.column_stack([np.cos(angles), np.sin(angles), np.ones(sides)])
    vertices, normals = ((rows[:, None, [0, 0, 1]] * turn).reshape(-1, 3) for rows in (outline, normals))
    here = np.arange(len(vertices)).reshape(-1, sides)
    beside = np.roll(here, -1, 1)
    triangles = np.stack([here[:-1], here[1:], beside[1:], here[:-1], beside[1:], beside[:-1]], -1).reshape(
        -1, 3
    )
    a, b, c = vertices[triangles.T]
    return Mesh(vertices, normals, triangles[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-12])


def _box() -> Mesh:
    top = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)]) / 2
    faces = np.array([np.roll(face, axis, 1) for face in (top, -top[::-1]) for axis in range(3)])
    triangles = 4 * np.arange(6)[:, None] + (0, 1, 2, 0, 2, 3)
    return Mesh(faces.reshape(-1, 3), np.repeat(2 * faces.mean(1), 4, 0), triangles.reshape(-1, 3))
