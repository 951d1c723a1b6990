"""Small square patches, sampled under an affine map and matched by correlation."""

from __future__ import annotations

import math

import numpy as np

from ..compiled import inlined, kernel
from ..scene.geometry import Array
from ..segmentation.edges import level_at

HALF_PATCH = 3
PATCH = 2 * HALF_PATCH + 1
LEAST_SLOPE = 2.5  # grey levels from one sample to the next: less is noise
_LEAST_LIKENESS = 0.7  # correlation
_NEARNESS = 0.08  # of correlation, by which the middle of the search is preferred to its rim

Grid = tuple[float, float, float, float, float, float]  # the middle pixel, a step across and a step down


def stride_for(mask: Array) -> float:
    """Pixels between samples, on the thing under this mask."""
    return max(min(math.sqrt(np.count_nonzero(mask)) / 70, max(mask.shape) / 500), 1.0)


@kernel
def sample_patch(image: Array, grid: Grid, more_across: int, more_down: int) -> Array:
    """Grey levels, with this many more samples on each side."""
    patch = np.empty((PATCH + 2 * more_down, PATCH + 2 * more_across), np.float32)
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            u, v = column - HALF_PATCH - more_across, row - HALF_PATCH - more_down
            x, y = grid[0] + u * grid[2] + v * grid[4], grid[1] + u * grid[3] + v * grid[5]
            patch[row, column] = level_at(image, x, y, image.shape[2] // 2)
            if image.shape[2] == 3:
                patch[row, column] = (patch[row, column] + level_at(image, x, y, 2)) / 2
    return patch


@inlined
def _peak(before: float, top: float, after: float) -> float:
    return min(max((after - before) / (2 * max(2 * top - before - after, 1e-6)), -0.5), 0.5)


@kernel
def best_match(wanted: Array, region: Array) -> tuple[float, float, float]:
    """How far across and down from a region's middle a flat patch lies, and their correlation; 0 for none."""
    down, across, count = region.shape[0] - PATCH + 1, region.shape[1] - PATCH + 1, PATCH * PATCH
    mean = power = 0.0
    for value in wanted:
        mean, power = mean + value / count, power + value * value
    power -= count * mean * mean
    scores, sums = np.empty((down, across)), np.empty((3, across), np.float32)
    best, best_row, best_column = -1.0, 0, 0
    for row in range(down):
        for column in range(across):
            sums[0, column] = sums[1, column] = sums[2, column] = 0
        for n in range(count):
            line, value = region[row + n // PATCH, n % PATCH :], np.float32(wanted[n] - mean)
            for column in range(across):
                level = line[column] - np.float32(mean)
                sums[0, column] += level
                sums[1, column] += level * level
                sums[2, column] += level * value
        for column in range(across):
            own = sums[1, column] - sums[0, column] ** 2 / count
            # A far fainter or stronger pattern is another one, however well it correlates.
            scores[row, column] = sums[2, column] / max(
                math.sqrt(abs(own) * power), 0.35 * (own + power), 1.0
            )
            away = max(abs(2 * row + 1 - down) / down, abs(2 * column + 1 - across) / across)
            if scores[row, column] - _NEARNESS * away > best:
                best, best_row, best_column = scores[row, column] - _NEARNESS * away, row, column
    row, column = best_row, best_column
    if scores[row, column] < _LEAST_LIKENESS or not (0 < column < across - 1 and 0 < row < down - 1):
        return 0.0, 0.0, 0.0
    u = column - across // 2 + _peak(scores[row, column - 1], scores[row, column], scores[row, column + 1])
    v = row - down // 2 + _peak(scores[row - 1, column], scores[row, column], scores[row + 1, column])
    return u, v, scores[row, column]
