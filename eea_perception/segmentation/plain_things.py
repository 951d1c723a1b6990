"""Things of one vivid colour that nothing else in view has. That colour gives their masks in every frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..scene.geometry import Array
from .candidate import Candidate
from .colour_table import EVEN, ColourTable, odds_of
from .colours import tint_of
from .histograms import shade_in
from .masks import grown, is_convex, islands, share_in, shrunk, tidied
from .reasons import ATTACHED, IN_THE_AIR

_ALL_OVER, _NOWHERE = 0.88, 0.1  # shares of a thing that have the colour
_ROUGH = 0.37  # of its face: more is a moulding or a label, which no few primitives are
_OWN = 0.75  # of the colour's pixels


class PlainThing(NamedTuple):
    colour: ColourTable
    mask: Array  # of the left image
    cover: Array  # points in the rig's frame, on an arm that hides some of it


def without_shadow(one: Candidate) -> Candidate:
    """The mask of a plain, vivid thing may have taken in its shadow."""
    if not one.is_vivid or one.is_shade or one.has_depth_within or one.is_printed:
        return one
    rest = tidied(grown(shrunk(one.mask & ~shade_in(one.pair.images[0], one.mask), 2), 2))
    return replace(one, mask=rest) if 0.5 < share_in(one.mask, rest) < 0.93 else one


def plain_among(
    spec: str, candidates: Sequence[Candidate], taken: Array
) -> Iterator[tuple[ColourTable, list[Candidate]]]:
    """Each such colour with its things. `taken` masks what is modelled already."""
    things = [one for one in candidates if not one.reason]
    solids = [one for one in candidates if one.reason in ("", IN_THE_AIR, ATTACHED)]
    left = [
        one
        for one in things
        if one.is_vivid and one.pair.metric and _needs_its_colour(one, spec.lower() == "scene")
    ]
    while left:
        first = left.pop(0)
        table = tint_of(*first.colour[::-1].astype(int).tolist()).table()
        coloured = odds_of(table, first.pair.images[0]) > EVEN
        shares = {one: share_in(shrunk(one.mask, 2), coloured) for one in things}
        alike = [one for one in things if shares[one] > _NOWHERE]
        left = [one for one in left if one not in alike]
        if first in alike and all(shares[one] > _ALL_OVER and _is_whole(one, solids) for one in alike):
            proposed = grown(np.any([taken, *(one.mask for one in alike)], 0), 3)
            patches = islands(shrunk(coloured, 1), most=16)
            theirs = sum(np.count_nonzero(patch) for patch in patches if share_in(patch, proposed) > 0.35)
            if theirs > _OWN * sum(map(np.count_nonzero, patches)):
                yield ColourTable(spec, [table] * 2), alike


def _needs_its_colour(one: Candidate, is_painted: bool) -> bool:
    """Where depth shows its face, that tells more of its shape, unless it has parts that may move apart.

    A `scene` `is_painted` in plain colours, from which its light is found.
    """
    across, down, _ = np.abs(one.pair.rig.cameras[-1].centre - one.pair.rig.cameras[0].centre)
    if down > across:  # colours are matched along the rows
        return False
    may_part = one.pair.depth is not None and not is_convex(one.cells, 0.8)
    return (is_painted or may_part or not one.has_depth_within) and one.roughness(3, 0.09) < _ROUGH


def _is_whole(one: Candidate, things: Sequence[Candidate]) -> bool:
    """And not one face of a printed thing."""
    others = [other for other in things if not other.is_vivid and one.touches(other)]
    others = [other for other in others if not other.reason or other.area > 0.4 * one.area]  # no finger
    return not any(is_convex(one.cells | other.cells) for other in others)
