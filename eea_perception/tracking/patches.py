"""Small square patches, sampled under an affine map and matched by correlation."""

from __future__ import annotations

import math

import numpy as np

from ..compiled import inlined, kernel, plain
from ..scene.geometry import Array
from ..segmentation.edges import level_at

HALF_PATCH = 3
PATCH = 2 * HALF_PATCH + 1
DOT_MARGIN = 4  # samples more on each side, that it takes to remove dots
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
            if image.shape[2] == 3:
                patch[row, column] = (level_at(image, x, y, 1) + level_at(image, x, y, 2)) / 2
            else:
                patch[row, column] = level_at(image, x, y, 0)
    return patch


@kernel
def _spread(patch: Array, sign: int) -> Array:
    """The greatest level (with -1, the least) in an octagon round each sample, but for a margin of two."""
    square = np.empty((patch.shape[0] - 2, patch.shape[1] - 2), np.float32)
    for y in range(square.shape[0]):
        for x in range(square.shape[1]):
            most = sign * patch[y, x]
            for n in range(1, 9):
                most = max(most, sign * patch[y + n // 3, x + n % 3])
            square[y, x] = most
    spread = np.empty((patch.shape[0] - 4, patch.shape[1] - 4), np.float32)
    for y in range(spread.shape[0]):
        for x in range(spread.shape[1]):
            across, down = (
                max(square[y + 1, x], square[y + 1, x + 2]),
                max(square[y, x + 1], square[y + 2, x + 1]),
            )
            spread[y, x] = sign * max(across, down)
    return spread


@kernel
def sample_print(image: Array, grid: Grid, more: int, dotted: bool) -> Array:
    """Less a projector's dots, which stay put while the thing moves under them. They only add light."""
    if not dotted:
        return sample_patch(image, grid, more, more)
    return _spread(
        _spread(sample_patch(image, grid, more + DOT_MARGIN, more + DOT_MARGIN), plain(-1)), plain(1)
    )


@inlined
def _peak(before: float, top: float, after: float) -> float:
    return min(max((after - before) / (2 * max(2 * top - before - after, 1e-6)), -0.5), 0.5)


@kernel
def _window_sums(wanted: Array, region: Array, mean: float) -> Array:
    """Of the levels, their squares and their products with the patch, by the flat index of a window's corner.

    Rows are too short to vectorise, so the region is run through as one, in whole vectors of eight.
    """
    width, flat = region.shape[1], region.ravel()
    levels = np.zeros(len(flat) + 8, np.float32)
    for n in range(len(flat)):
        levels[n] = flat[n] - np.float32(mean)
    sums = np.zeros((3, (len(flat) - (PATCH - 1) * (width + 1) + 7) // 8 * 8), np.float32)
    for row in range(PATCH):
        line, values = levels[row * width :], wanted[row * PATCH :]
        for at in range(sums.shape[1]):
            total = power = shared = np.float32(0)
            for n in range(PATCH):
                level = line[np.uint64(at + n)]  # unsigned, to spare the test for a negative index
                total, power = total + level, power + level * level
                shared += level * np.float32(values[n] - mean)
            sums[0, at] += total
            sums[1, at] += power
            sums[2, at] += shared
    return sums


@kernel
def best_match(wanted: Array, region: Array) -> tuple[float, float, float]:
    """How far across and down from a region's middle a flat patch lies, and their correlation; 0 for none."""
    down, across, count = region.shape[0] - PATCH + 1, region.shape[1] - PATCH + 1, PATCH * PATCH
    mean = power = 0.0
    for value in wanted:
        mean, power = mean + value / count, power + value * value
    power -= count * mean * mean
    scores, sums = np.empty((down, across)), _window_sums(wanted, region, mean)
    best, best_row, best_column = -1.0, 0, 0
    for row in range(down):
        for column in range(across):
            at = row * region.shape[1] + column
            own = sums[1, at] - sums[0, at] ** 2 / count
            # A far fainter or stronger pattern is another one, however well it correlates.
            scores[row, column] = sums[2, at] / max(math.sqrt(abs(own) * power), 0.35 * (own + power), 1.0)
            away = max(abs(2 * row + 1 - down) / down, abs(2 * column + 1 - across) / across)
            if scores[row, column] - _NEARNESS * away > best:
                best, best_row, best_column = scores[row, column] - _NEARNESS * away, row, column
    row, column = best_row, best_column
    if scores[row, column] < _LEAST_LIKENESS or not (0 < column < across - 1 and 0 < row < down - 1):
        return 0.0, 0.0, 0.0
    u = column - across // 2 + _peak(scores[row, column - 1], scores[row, column], scores[row, column + 1])
    v = row - down // 2 + _peak(scores[row - 1, column], scores[row, column], scores[row + 1, column])
    return u, v, scores[row, column]
