"""The rectangle of a raw image in which a solid can appear."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from ..camera.rig import Camera
from ..scene.geometry import Array, Plane, transform

Window = tuple[slice, slice]  # rows, then columns

# More than the corners, since a lens bends edges.
CUBE_POINTS = np.array(list(product((-0.5, 0.0, 0.5), repeat=3)))


def stretched(pose: Array, size: Array) -> Array:
    """The affine map (4, 4) that makes the unit cube a box of this pose and size."""
    return pose * (*size, 1.0)


def pressing(direction: Array, floor: Plane) -> Array:
    """The affine map that makes a solid its shadow; not quite flat, so that it has an inverse."""
    press = np.eye(4)
    press[:3] -= 0.999 / (direction @ floor.normal) * np.outer(direction, (*floor.normal, -floor.offset))
    return press


def window_of(cube: Array, camera: Camera, margin: int = 2) -> Window | None:
    """Holds the unit cube under this affine map; None where that is out of view."""
    points = transform(cube, CUBE_POINTS)
    pixels = camera.project(points)
    if np.isnan(pixels).any():
        behind = ((points - camera.centre) @ camera.pose[:3, 2] <= 0).all()
        return None if behind else (slice(0, camera.height), slice(0, camera.width))
    limits = (camera.width, camera.height)
    left, top = np.clip(pixels.min(0) - margin, 0, limits).astype(int).tolist()
    right, bottom = np.clip(pixels.max(0) + margin + 1, 0, limits).astype(int).tolist()
    return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None


def enclosing(windows: Sequence[Window]) -> Window:
    rows, columns = (
        slice(min(span.start for span in spans), max(span.stop for span in spans))
        for spans in zip(*windows, strict=True)
    )
    return rows, columns


def pixels_in(window: Window) -> Array:
    """(rows, columns, 2) as x, y."""
    rows, columns = (np.arange(span.start, span.stop) for span in window)
    pixels = np.empty((len(rows), len(columns), 2), int)
    pixels[..., 0], pixels[..., 1] = columns, rows[:, None]
    return pixels
