"""Cutting a thing out of an image from a rough idea of where it is.

As in GrabCut, colour models and the cut take turns. The cut is the convex total-variation form (Chambolle and
Pock), which takes any evidence for each pixel, such as depth.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..compiled import kernel
from ..scene.geometry import Array
from .appearance import cells_of, density
from .masks import (
    filled,
    grown,
    hull_of,
    in_colour,
    islands,
    resized,
    share_in,
    shrunk,
    snapped,
    union_of,
    window_of,
)

AREA = 110**2  # pixels to which a larger thing is shrunk
FINE, COARSE = 32, 10  # levels of the colour models
STEPS = 60  # of the cut, in each round
SMOOTHNESS = 9.0  # cost of a pixel of outline where the image shows no edge
SURE = 3.0  # the most that a colour's log odds count for


@dataclass(frozen=True)
class Hints:
    """Raw pixels (n, 2) with the log odds (n,) that each is on the thing, about `spacing` pixels apart."""

    pixels: Array
    odds: Array
    spacing: float


def cut_out(
    image: Array, allowed: Array, likely: Array, hints: Hints | None, twin: Array | None = None
) -> Array:
    """The thing that lies within `allowed` and covers much of `likely`. `twin` is the other eye's mask."""
    trust, rounds = (0.5, 4) if twin is None else (2.0, 2)  # the log odds that `likely` carries
    area = np.count_nonzero(allowed)
    window = window_of(allowed, 6 + round(0.25 * math.sqrt(area)))
    scale = min(1.0, math.sqrt(AREA / area))
    crop = in_colour(image[window])
    shape = max(round(crop.shape[0] * scale), 2), max(round(crop.shape[1] * scale), 2)
    small = cv2.resize(crop, shape[::-1], interpolation=cv2.INTER_AREA)
    start = resized(likely[window], shape)
    prior = cv2.GaussianBlur(start.astype(np.float32), (0, 0), 0.04 * scale * math.sqrt(area))
    prior = (2 * prior - 1) * np.float32(trust)
    if hints:
        corner = (window[1].start, window[0].start)
        prior += _spread((hints.pixels - corner) * scale, hints.odds, hints.spacing * scale, shape)
    prior[~resized(allowed[window], shape)] = -10 * SURE
    mask = np.zeros_like(allowed)
    mask[window] = resized(_whole(_alternate(small, prior, start, rounds), small, twin), crop.shape)
    return snapped(image, mask, max(2, round(0.8 / scale)))


def _alternate(image: Array, prior: Array, mask: Array, rounds: int) -> Array:
    # The square root gives dark colours the finer cells that they need.
    fine, coarse = (cells_of(np.sqrt(np.float32(255) * image), levels) for levels in (FINE, COARSE))
    stiffness = _stiffness(image)
    inside = mask.astype(np.float32)
    flows = np.zeros((2, mask.shape[0] + 1, mask.shape[1] + 1), np.float32)
    shadow, outside = _shadow(image, mask), prior < -5 * SURE
    prior = prior - np.float32(0.5 * SURE) * shadow
    for _ in range(rounds):
        # Neither side learns from the rim, where a mistake would vouch for itself.
        rim = 1 + round(0.025 * math.sqrt(np.count_nonzero(mask)))
        ours = _likeness(fine, coarse, shrunk(mask, rim) & ~shadow)
        # What has just been cut away is not yet proof of the background.
        theirs = _likeness(fine, coarse, ~grown(mask, rim) | shadow, np.where(outside | shadow, 1, 0.3))
        _relax(inside, flows[0], flows[1], np.log(ours / theirs).clip(-SURE, SURE) + prior, stiffness, STEPS)
        mask = inside > 0.5
    return mask


def _likeness(fine: Array, coarse: Array, side: Array, weights: Array | None = None) -> Array:
    """Coarse cells give a rare colour to the side that has colours near it."""
    return _share(fine, side, FINE, weights) + 0.03 * _share(coarse, side, COARSE, weights) + 1e-6


def _shadow(image: Array, likely: Array) -> Array:
    """Pixels that are a darker form of the surroundings; none, unless the thing has a tint of its own."""
    brightness = image.sum(axis=2, dtype=np.float32) + 12
    tints = cells_of(384 * (image + np.float32(4)) / brightness[..., None], FINE)
    around = _share(tints, ~likely, FINE)
    darkening = brightness * around / (_share(tints, ~likely, FINE, brightness) + 1e-6)
    shadow = (around > 0.02) & (darkening > 0.25) & (darkening < 0.8)
    own_tint = around < 0.1 * _share(tints, likely, FINE)
    return shadow & (share_in(likely, own_tint) > max(0.2, share_in(likely, shadow)))


def _share(cells: Array, side: Array, levels: int, weights: Array | None = None) -> Array:
    """For each pixel, the share of a side's pixels that are like it."""
    counted = np.ones(side.sum()) if weights is None else weights[side]
    return density(cells[side], counted / max(len(counted), 1), levels, 0.6).ravel()[cells]


def _stiffness(image: Array) -> Array:
    """What an outline costs to the right of each pixel and below it: little where the image has an edge."""
    smooth = cv2.GaussianBlur(np.sqrt(image * np.float32(255)), (3, 3), 0.5)
    steps = np.zeros(image.shape[:2], np.float32)
    steps[:, :-1] += np.square(np.diff(smooth, axis=1)).sum(axis=2)
    steps[:-1] += np.square(np.diff(smooth, axis=0)).sum(axis=2)
    return SMOOTHNESS * (0.08 + 1 / (1 + steps / np.float32(4 * np.median(steps) + 10)))


@kernel
def _relax(inside: Array, across: Array, down: Array, odds: Array, stiffness: Array, steps: int) -> None:
    """Primal-dual steps towards the cheapest cut. The flows have an extra first row and column of zeros."""
    height, width = inside.shape
    ahead = inside.copy()
    zero, one, primal, dual = np.float32(0), np.float32(1), np.float32(0.08), np.float32(1.5)
    for _ in range(steps):
        for y in range(height - 1):
            for x in range(width - 1):
                a = across[y + 1, x + 1] + dual * (ahead[y, x + 1] - ahead[y, x])
                b = down[y + 1, x + 1] + dual * (ahead[y + 1, x] - ahead[y, x])
                shrink = stiffness[y, x] / max(np.sqrt(a * a + b * b), stiffness[y, x])
                across[y + 1, x + 1], down[y + 1, x + 1] = a * shrink, b * shrink
        for y in range(height):
            for x in range(width):
                pull = across[y + 1, x + 1] - across[y + 1, x] + down[y + 1, x + 1] - down[y, x + 1]
                moved = min(max(inside[y, x] + primal * (pull + odds[y, x]), zero), one)
                ahead[y, x] = moved + moved - inside[y, x]
                inside[y, x] = moved


def _spread(pixels: Array, values: Array, spacing: float, shape: tuple[int, int]) -> Array:
    """Scattered values as an image, which fades to zero where there are none."""
    held = ((pixels >= 0) & (pixels < (shape[1], shape[0]))).all(axis=1)
    x, y = pixels[held].astype(int).T
    totals = (np.bincount(y * shape[1] + x, weights, shape[0] * shape[1]) for weights in (values[held], None))
    sums, counts = (
        cv2.GaussianBlur(total.reshape(shape).astype(np.float32), (0, 0), max(spacing, 1)) for total in totals
    )
    return sums / np.maximum(counts, np.float32(0.7 / spacing**2))


def _whole(mask: Array, image: Array, twin: Array | None) -> Array:
    """Without specks and holes; if printed, also without bays where the print is like the background."""
    pieces = islands(mask)
    if not pieces:
        return mask
    mask = union_of((piece for piece in pieces if piece.sum() > 0.15 * pieces[0].sum()), mask.shape)
    if twin is not None and share_in(hull_of(twin), twin) < 0.96:
        return filled(mask) if share_in(filled(twin), twin) > 0.99 else mask
    mask = filled(mask)
    edges = cv2.Canny(image, 80, 160) > 0
    hull = hull_of(mask)
    printed = share_in(shrunk(mask, 3), edges) > 0.1
    return hull if printed and share_in(hull, mask) > 0.75 else mask
