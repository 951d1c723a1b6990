"""Reading pixels: a short line across where an edge is expected, refined to a fraction of a pixel."""

from __future__ import annotations

import math

import numpy as np

from ..camera.lens import ray_of
from ..compiled import inlined, kernel
from ..rendering.genes import Triple, dot, plus
from ..rendering.outline import NORMAL_X, NORMAL_Y, X, Y
from ..scene.geometry import Array
from ..segmentation.colour_table import EVEN, SHIFT
from .evidence import EDGE, INSIDE, KIND, OFFSET, OUTSIDE, PIXEL, WEIGHT

_FAINT = 15.0  # grey levels: an edge of this contrast counts half
_HUE_DOUBT = 0.25  # pixels
_CLEAR = 0.8  # the least sum of odds, each from -1 to 1, that shows a side to be object or not


@inlined
def _channels(image: Array, x: int, y: int) -> tuple[int, int, int]:
    x, y = min(max(x, 0), image.shape[1] - 1), min(max(y, 0), image.shape[0] - 1)
    last = image.shape[2] - 1
    return image[y, x, 0], image[y, x, last // 2], image[y, x, last]


@kernel
def _colour(image: Array, x: int, y: int) -> Triple:
    blue, green, red = _channels(image, x, y)
    return float(blue), float(green), float(red)


@kernel
def odds_at(image: Array, table: Array, x: int, y: int) -> float:
    """From -1, surely not the object, to 1. Beyond the border, the border's."""
    blue, green, red = _channels(image, x, y)
    return min(max((table[blue >> SHIFT, green >> SHIFT, red >> SHIFT] - (EVEN - 0.5)) / 64, -1.0), 1.0)


@kernel
def _unmix(image: Array, x: int, y: int, dx: int, dy: int) -> tuple[float, float]:
    """How far beyond this pixel the edge is, from how much of the inside colour the pixels there hold.

    A thin shadow beside a dark object passes for more of it. So the share is also taken by hue alone, which
    no shadow changes but compression blurs; that has the last word where it is clearly less.
    """
    inner, outer = _colour(image, x - 2 * dx, y - 2 * dy), _colour(image, x + 3 * dx, y + 3 * dy)
    contrast, hue = (
        plus(inner, -1.0, outer),
        plus(inner, -dot(inner, outer) / (dot(outer, outer) + 1e-9), outer),
    )
    strength, hue_strength = dot(contrast, contrast) + 1e-9, dot(hue, hue) + 1e-9
    covered, by_hue = -1.5, -1.5 + _HUE_DOUBT * (1 + _FAINT * _FAINT / hue_strength)
    for n in range(-1, 3):
        mixed = plus(_colour(image, x + n * dx, y + n * dy), -1.0, outer)
        covered += min(max(dot(mixed, contrast) / strength, -0.1), 1.1)
        by_hue += min(max(dot(mixed, hue) / hue_strength, -0.1), 1.1)
    return min(covered, by_hue), strength / (strength + _FAINT * _FAINT)


@kernel
def _crossing(
    image: Array, table: Array, x: int, y: int, dx: int, dy: int, reach: int
) -> tuple[int, int, int]:
    """What a line holds, its last object pixel if that is an edge, and how many pixels were read."""
    stride = 1 + reach // 10
    samples = reach // stride
    run, best, end = 0.0, 0.0, 0
    for n in range(-samples, samples + 1):  # the run of pixels that is most surely object
        run = max(run, 0.0) + odds_at(image, table, x + n * stride * dx, y + n * stride * dy)
        if run > best:
            best, end = run, n * stride
    read, beyond = 2 * samples + 1, 0.0
    if best < _CLEAR:
        return OUTSIDE, 0, read
    for _ in range(stride - 1):
        if odds_at(image, table, x + (end + 1) * dx, y + (end + 1) * dy) <= 0:
            break
        end += 1
    for n in range(1, 4):
        beyond -= odds_at(image, table, x + (end + n) * dx, y + (end + n) * dy)
    read += stride + max(end + 3 - reach, 0) + max(2 - end - reach, 0) + 5 * (stride > 1)
    within = 0 <= x + (end + 3) * dx < image.shape[1] and 0 <= y + (end + 3) * dy < image.shape[0]
    within = within and 0 <= x + end * dx < image.shape[1] and 0 <= y + end * dy < image.shape[0]
    return (EDGE if beyond > _CLEAR and within else INSIDE), end, read


@kernel
def probe(
    image: Array, table: Array, lens: Array, places: Array, reach: float, rays: Array
) -> tuple[int, int]:
    """Look up to `reach` pixels either way across each station, and write what was found into a bundle.

    Lines run along a row or a column, so that whole pixels are read. Returns the rays and the pixels read.
    """
    count = read = 0
    for n in range(min(len(places), rays.shape[1])):
        u, v, normal_x, normal_y = places[n, X], places[n, Y], places[n, NORMAL_X], places[n, NORMAL_Y]
        if not (0 <= u <= image.shape[1] - 1 and 0 <= v <= image.shape[0] - 1):
            continue
        x, y, across = int(u + 0.5), int(v + 0.5), abs(normal_x) > abs(normal_y)
        dx = int(math.copysign(1, normal_x)) if across else 0
        dy = 0 if across else int(math.copysign(1, normal_y))
        kind, end, pixels = _crossing(
            image, table, x, y, dx, dy, int(reach / abs(dx * normal_x + dy * normal_y) + 0.5)
        )
        offset, weight = 0.0, 0.3
        if kind == EDGE:
            offset, weight = _unmix(image, x + end * dx, y + end * dy, dx, dy)
            if abs(offset - 0.5) > 0.6:  # the table's threshold was not at the middle of the blur
                end += 1 if offset > 0.5 else -1
                offset, weight = _unmix(image, x + end * dx, y + end * dy, dx, dy)
                pixels += 1
            offset += end
        elif kind == INSIDE and odds_at(image, table, x, y) <= 0:
            weight = 0.0
        u, v = x + offset * dx, y + offset * dy
        rays[0, count], rays[1, count], rays[2, count] = ray_of(lens, u, v)
        rays[KIND, count], rays[WEIGHT, count], rays[PIXEL, count], rays[PIXEL + 1, count] = (
            kind,
            weight,
            u,
            v,
        )
        rays[OFFSET, count] = 0
        count, read = count + 1, read + pixels
    return count, read


@kernel
def lattice_of(image: Array, table: Array, spacing: int) -> Array:
    """Whether every `spacing`-th pixel of every `spacing`-th row is the object's."""
    mask = np.empty((-(-image.shape[0] // spacing), -(-image.shape[1] // spacing)), np.uint8)
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            mask[row, column] = odds_at(image, table, column * spacing, row * spacing) > 0
    return mask
