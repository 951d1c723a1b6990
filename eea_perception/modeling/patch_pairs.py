"""Which patch in the right eye is which in the left, and how far away that puts it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..evolution.silhouette import Patch

_WORST_MATCH = 1.3


def disparity_of(left: Patch, right: Patch) -> float:
    """The difference of the slopes x / z. A side that the image's border cuts off says nothing."""
    sides = [side for side in range(2) if not (left.cut_at(side) or right.cut_at(side))]
    ends = [left.bounds[side][0] - right.bounds[side][0] for side in sides]
    if len(ends) == 1:
        return ends[0]
    # The middles are finer than a cell, but an occluder shifts them more than it does the ends.
    middle, cell = left.middle - right.middle, left.spacing / left.camera.focal
    return min(max(middle, min(ends, default=middle) - cell), max(ends, default=middle) + cell)


def _unlikeness(left: Patch, right: Patch) -> float:
    """Nought for patches of one size and build on the same rows."""
    tops, bottoms = ([patch.bounds[side][1] for patch in (left, right)] for side in range(2))
    if max(tops) > min(bottoms) or disparity_of(left, right) * left.camera.focal < 1:
        return math.inf
    height = max(bottoms) - min(tops) + left.spacing / left.camera.focal
    shift = (abs(tops[0] - tops[1]) + abs(bottoms[0] - bottoms[1])) / height
    growth = abs(math.log(len(left.pixels) / len(right.pixels)))
    return 2 * shift + growth * (0.2 if left.cut_by_border or right.cut_by_border else 0.7)


def _lies_on(piece: Patch, whole: Patch, shift: float) -> bool:
    """Whether most of a piece falls on the other eye's patch, at this disparity."""
    directions = np.column_stack([piece.slopes + np.array([shift, 0]), np.ones(len(piece.slopes))])
    return bool(
        whole.is_near(np.nan_to_num(whole.camera.project(whole.camera.centre + directions))).mean() > 0.6
    )


def _bands(lefts: Sequence[Patch], rights: Sequence[Patch]) -> list[tuple[list[Patch], list[Patch]]]:
    """Sets of patches that compete for one another. Order says nothing between things on other rows."""
    bands: list[tuple[set[Patch], set[Patch]]] = []
    for left in lefts:
        rivals, partners = {left}, {right for right in rights if _unlikeness(left, right) < _WORST_MATCH}
        for band in [band for band in bands if band[1] & partners]:
            bands.remove(band)
            rivals, partners = rivals | band[0], partners | band[1]
        bands.append((rivals, partners))
    return [([p for p in lefts if p in band[0]], [p for p in rights if p in band[1]]) for band in bands]


def _in_order(lefts: Sequence[Patch], rights: Sequence[Patch]) -> list[list[Patch]]:
    """The best pairs that keep their order from left to right, as look-alikes in a row must."""
    best: list[list[tuple[float, list[list[Patch]]]]] = [[(0.0, [])] * (len(rights) + 1)]
    for left in lefts:
        above, row = best[-1], [best[0][0]]
        for n, right in enumerate(rights):
            paired = (above[n][0] + _WORST_MATCH - _unlikeness(left, right), [*above[n][1], [left, right]])
            row.append(max(row[-1], above[n + 1], paired, key=lambda choice: choice[0]))
        best.append(row)
    return best[-1][-1][1]


def match(lefts: Sequence[Patch], rights: Sequence[Patch]) -> list[tuple[Patch, Patch]]:
    """Pairs of patches. Pieces that one eye sees apart and the other sees joined are put together."""
    free = [sorted(patches, key=lambda patch: patch.middle) for patches in (lefts, rights)]
    pairs: list[list[Patch]] = []
    # Things at different depths may swap places, so go round again for those that are left.
    while found := [pair for band in _bands(*free) for pair in _in_order(*band)]:
        pairs += found
        free = [
            [patch for patch in free[eye] if all(patch is not pair[eye] for pair in found)]
            for eye in range(2)
        ]
    for pair in pairs:
        for eye, sign in enumerate((-1, 1)):
            for piece in list(free[eye]):
                joined = list(pair)
                joined[eye] = pair[eye].joined(piece)
                if _unlikeness(*joined) < _unlikeness(*pair) and _lies_on(
                    piece, pair[1 - eye], sign * disparity_of(*joined)
                ):
                    pair[eye] = joined[eye]
                    free[eye].remove(piece)
    return sorted(((left, right) for left, right in pairs), key=lambda pair: -len(pair[0].pixels))
