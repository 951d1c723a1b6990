"""Which patch in the right eye is which in the left, and how far away that puts it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..evolution.specimen import Patch

_WORST_MATCH = 1.3


def disparity_of(left: Patch, right: Patch) -> float:
    """The difference of the slopes x / z. A side that the image's border cuts off says nothing."""
    ends = []
    for side, pick in enumerate((np.min, np.max)):
        if not (left.cut_at(side) or right.cut_at(side)):
            ends.append(pick(left.slopes[:, 0]) - pick(right.slopes[:, 0]))
    middle = left.slopes[:, 0].mean() - right.slopes[:, 0].mean()
    return float(np.median([*ends, middle]) if len(ends) != 1 else ends[0])


def _unlikeness(left: Patch, right: Patch) -> float:
    """Nought for patches of one size and build on the same rows."""
    if disparity_of(left, right) * left.camera.focal < 1:
        return math.inf
    rows = np.array([[p.slopes[:, 1].min(), p.slopes[:, 1].max()] for p in (left, right)])
    shift = np.abs(rows[0] - rows[1]).sum() / (np.ptp(rows) + left.spacing / left.camera.focal)
    growth = abs(math.log(len(left.pixels) / len(right.pixels)))
    return float(2 * shift + growth * (0.2 if left.cut_by_border or right.cut_by_border else 0.7))


def _lies_on(piece: Patch, whole: Patch, shift: float) -> bool:
    """Whether most of a piece falls on the other eye's patch, at this disparity."""
    directions = np.column_stack([piece.slopes + np.array([shift, 0]), np.ones(len(piece.slopes))])
    return bool(
        whole.is_near(np.nan_to_num(whole.camera.project(whole.camera.centre + directions))).mean() > 0.6
    )


def match(lefts: Sequence[Patch], rights: Sequence[Patch]) -> list[tuple[Patch, Patch]]:
    """Pairs of patches. Pieces that one eye sees apart and the other sees joined are put together."""
    costs = np.array([[_unlikeness(left, right) for right in rights] for left in lefts]).reshape(
        len(lefts), -1
    )
    # Among things that look alike, prefer the pairing that keeps their order from left to right.
    costs += [[disparity_of(left, right) ** 2 for right in rights] for left in lefts]
    free, pairs = [dict(enumerate(lefts)), dict(enumerate(rights))], []
    for flat in np.argsort(costs, axis=None):
        i, j = divmod(int(flat), len(rights))
        if costs[i, j] < _WORST_MATCH and i in free[0] and j in free[1]:
            pairs.append([free[0].pop(i), free[1].pop(j)])
    for pair in pairs:
        for eye, sign in enumerate((-1, 1)):
            for index, piece in list(free[eye].items()):
                joined = list(pair)
                joined[eye] = pair[eye].joined(piece)
                if _unlikeness(*joined) < _unlikeness(*pair) and _lies_on(
                    piece, pair[1 - eye], sign * disparity_of(*joined)
                ):
                    pair[eye] = joined[eye]
                    del free[eye][index]
    return [(left, right) for left, right in pairs]
