"""The least rendering that shows one solid at some pixels. Compiled, as it costs more than the rendering."""

from __future__ import annotations

import numpy as np

from ..camera.lens import CENTRE, ROTATION
from ..compiled import kernel, plain
from ..scene.geometry import Array

_WIDEST = 4096  # pixels in a side of one rendering; the rim of a fisheye would ask for any number


@kernel
def viewed(cube: Array, lens: Array) -> tuple[Array, float, float]:
    """The map from the unit cube into the camera's frame, and the least and greatest depth of the solid."""
    view = np.zeros((4, 4))
    view[3, 3] = 1.0
    for row in range(3):
        for column in range(4):
            for n in range(3):
                offset = cube[n, column] - (lens[CENTRE + n] if column == 3 else 0.0)
                view[row, column] += lens[ROTATION + 3 * n + row] * offset
    reach = (abs(view[2, 0]) + abs(view[2, 1]) + abs(view[2, 2])) / 2
    return view, view[2, 3] - reach, view[2, 3] + reach


@kernel
def _span(view: Array, lens: Array, axis: int, size: int) -> tuple[float, float]:
    """The undistorted pixels, along x or y, between which the solid can appear."""
    first = min(size - _WIDEST, 0) / 2
    least, most = np.inf, -np.inf
    for x in (-0.5, 0.5):
        for y in (-0.5, 0.5):
            for z in (-0.5, 0.5):
                depth = x * view[2, 0] + y * view[2, 1] + z * view[2, 2] + view[2, 3]
                if depth <= 0:
                    return first, size - first
                aside = x * view[axis, 0] + y * view[axis, 1] + z * view[axis, 2] + view[axis, 3]
                pixel = lens[axis] * aside / depth + lens[2 + axis]
                least, most = min(least, pixel), max(most, pixel)
    return max(least - 1, first), min(most + 1, size - first)


@kernel
def framed(
    view: Array, lens: Array, size: tuple[int, int], pixels: Array
) -> tuple[Array, Array, tuple[int, int, int, int]]:
    """Which undistorted pixels (n, 2) may show the solid, their places in the window round them, and that."""
    (x0, x1), (y0, y1) = _span(view, lens, plain(0), size[0]), _span(view, lens, plain(1), size[1])
    held, count = np.empty(len(pixels), np.int64), 0
    left, top, right, bottom = int(x1), int(y1), int(x0), int(y0)
    for n in range(len(pixels)):
        x, y = pixels[n, 0], pixels[n, 1]
        if x0 <= x <= x1 and y0 <= y <= y1:
            held[count] = n
            count += 1
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    width, places = right - left + 1, np.empty(count, np.int64)
    for n in range(count):
        places[n] = (pixels[held[n], 1] - top) * width + pixels[held[n], 0] - left
    return held[:count], places, (left, top, width, bottom - top + 1)
