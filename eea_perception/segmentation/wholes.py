"""A closer look at each candidate, which mends its outline, and shows which pieces are one thing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, combinations, product

import numpy as np

from ..scene.geometry import Array, Plane, transform
from .candidate import GREY, LEAST_POINTS, Candidate
from .depth import close_view
from .masks import bounds_of, grown, is_convex, overlap, share_in, shifted, widened
from .network import Crop
from .proposals import Proposal
from .reasons import FLAT
from .segmenters import LearnedSegmenter

_MOST_JOINS = 6  # closer looks at pieces together
_LEAST_BEARER = 0.07  # of the picture
_GROWTH = 3.5  # in area: more has taken in a wall, with what stands before it
_AS_CLEAR, _SHARP = 0.06, 0.82  # of the network's clarity


def looked_at(one: Candidate, segmenter: LearnedSegmenter, mask: Array | None = None) -> Candidate | None:
    """At its own mask, or at another."""
    segment = segmenter.about(one.pair, one.mask if mask is None else mask)
    return segment and Candidate(segment.mask, one.pair, segment.quality, segment=segment)


def wholes_of(
    things: list[Candidate],
    scraps: Sequence[Candidate],
    patches: Sequence[Array],
    crop: Crop,
    segmenter: LearnedSegmenter,
) -> list[Candidate]:
    """A print or a shadow cuts a thing into pieces, some of which have been turned down as `scraps`.

    `patches` are what depth shows to stand together.
    """
    seen: list[Candidate] = []
    for one in sorted(things, key=lambda one: -one.area):
        wholes = (other for other in seen if not (other.is_faint or other.is_cut or _may_bear(other, one)))
        if all(share_in(one.mask, other.mask) < 0.6 for other in wholes):
            closer = looked_at(one, segmenter)
            if closer and _are_apart(
                [piece for piece in things if share_in(piece.mask, closer.mask) > 0.6], closer
            ):
                closer = _cut_finely(one, segmenter)
            seen.append(
                closer
                if closer and share_in(one.mask, closer.mask) > 0.5 and closer.area < _GROWTH * one.area
                else one
            )
    for patch in patches:
        pieces = [one for one in seen if share_in(one.mask, grown(patch, 3)) > 0.7]
        if 0 < len(pieces) < 4 and all(share_in(patch, one.mask) < 0.9 / (4 - len(pieces)) for one in pieces):
            whole = looked_at(pieces[0], segmenter, np.any([patch, *(one.mask for one in pieces)], 0))
            if whole and _is_whole_of(whole, pieces):
                seen = [whole, *(one for one in seen if share_in(one.mask, whole.mask) < 0.6)]
    tried: set[tuple[Candidate, Candidate]] = set()
    for _ in range(max(_MOST_JOINS, len(seen))):
        pairs = chain(combinations(seen, 2), product(seen, scraps))
        for pair in (pair for pair in pairs if pair not in tried):
            tried.add(pair)
            if _may_be_one(*pair, crop):
                break
        else:
            break
        whole = looked_at(pair[0], segmenter, pair[0].mask | pair[1].mask)
        if whole and _is_whole_of(whole, pair):
            seen = [whole, *(one for one in seen if share_in(one.mask, whole.mask) < 0.6)]
    return seen


def sharpened(one: Candidate, segmenter: LearnedSegmenter) -> Candidate:
    """A finer cut costs four times as much, so only doubt buys one."""
    finer = _cut_finely(one, segmenter) if one.clarity < _SHARP else None
    return finer if finer and finer.clarity > one.clarity else one


def _cut_finely(one: Candidate, segmenter: LearnedSegmenter) -> Candidate | None:
    segment = segmenter.in_box(one.pair, widened(bounds_of(one.mask), 1))
    return segment and Candidate(segment.mask, one.pair, segment.quality, segment=segment)


def with_top(one: Candidate, segmenter: LearnedSegmenter, support: Plane) -> Candidate:
    """The network may take a carton's front for all of it. Its top lies level behind that."""
    if not one.segment or len(one.points) < LEAST_POINTS or not is_convex(one.mask):
        return one
    heights = support.height_of(one.points)
    above, view = one.beside(support.normal), close_view(one.pair, grown(one.mask, 12))
    if view is None or (own := view.covered_by(above) & view.trusted).sum() < LEAST_POINTS:
        return one
    rises = support.height_of(transform(one.pair.pose, view.points[own])) - np.quantile(heights, 0.98)
    if np.mean((rises > -0.004) & (rises < 0.02)) < 0.5:
        return one
    whole = looked_at(one, segmenter, one.mask | shifted(one.mask, 2.5 * one.step_along(support.normal)))
    is_more = (
        whole and whole.area > one.area and share_in(one.mask, whole.mask) > 0.93 and is_convex(whole.mask)
    )
    return whole if whole and is_more and whole.clarity > one.clarity - 2 * _AS_CLEAR else one


def _may_bear(tray: Candidate, one: Candidate) -> bool:
    """To one camera, what is small within a large mask may stand on it, as in a sink."""
    return not one.pair.metric and tray.area > max(_LEAST_BEARER * tray.cells.size, 6 * one.area)


def _may_be_one(first: Candidate, second: Candidate, crop: Crop) -> bool:
    """By the picture as a whole, which has been encoded already."""
    if _may_bear(first, second) or _may_bear(second, first):
        return False
    if second.reason and (second.area > 2 * first.area or share_in(second.mask, first.mask) > 0.6):
        return False
    is_shadow = second.reason and second.is_shade and (second.reason == FLAT or first.is_vivid)
    if is_shadow or not first.touches(second):
        return False
    both = first.cells | second.cells
    whole = Proposal(crop.in_box(bounds_of(first.mask | second.mask))).cells
    return (
        share_in(second.cells, whole) > 0.6
        and share_in(first.cells, whole) > 0.6
        and overlap(whole, both) > 0.6
    )


def _are_apart(pieces: Sequence[Candidate], whole: Candidate) -> bool:
    """Whether depth shows one to end before the others, as no print does.

    A cup's inside lies behind its wall too, but has its colour, and leaves no notch in the outline.
    """
    if all(one.is_like(pieces[0]) for one in pieces) and is_convex(whole.mask, 0.93):
        return False
    measured = [one for one in pieces if not one.reason and one.has_depth_within]
    return len(measured) > 1 and any(
        all(one.steps_from(other) for other in measured if other is not one) for one in measured
    )


def _is_whole_of(whole: Candidate, pieces: Sequence[Candidate]) -> bool:
    first, second = pieces[0], pieces[-1]
    if min(share_in(one.mask, whole.mask) for one in pieces) < 0.75 or (
        whole.is_faint and not first.is_faint
    ):
        return False
    if whole.area > _GROWTH * sum(one.area for one in pieces) or (
        whole.is_cut and (whole.is_faint or not first.is_cut)
    ):
        return False
    if _are_apart(pieces, whole):
        return False
    is_even = len(pieces) > 1 and all(first.matches(one.colour) for one in pieces)
    is_likely = is_convex(whole.mask) or (first.is_like(second) and second.saturation > GREY)
    least = np.mean([one.clarity for one in pieces if one.segment] or 0)
    return bool(whole.clarity > least + _AS_CLEAR * (-1.7 if is_even else -1 if is_likely else 0.5))
