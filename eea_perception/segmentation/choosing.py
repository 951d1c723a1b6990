"""Which of the proposals are things, and why the others are not."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, combinations, product

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Plane, inverse
from .candidate import GREY, LEAST_POINTS, Candidate
from .depth import overview_of
from .masks import bounds_of, evenly, grown, is_convex, overlap, share_in
from .network import Crop
from .proposals import CELLS, Proposal

_WIDEST, _HIGHEST = 0.6, 0.5  # metres
_RELIEF = 0.7  # pixels of disparity, by which a thing is nearer than what it would be printed on
_BEYOND = 1.3  # times the range to which the support is seen
_THINNEST = 0.012  # of the picture's diagonal
FLAT = "it is flat, like a print or a shadow"
TOO_WIDE = f"it is over {_WIDEST} m wide"
_REACHES_IN = "it reaches in from outside the picture"
_ATTACHED = "it is joined to an arm, or to something else that reaches in"
_UNMEASURED = "its range cannot be measured"
_IN_THE_AIR = "it rests on nothing"


def judge(candidates: Sequence[Candidate], surfaces: Sequence[Plane], takes_held: bool) -> None:
    """Gives a reason to each that is no thing. The first of the surfaces is the support.

    Only a vivid thing can be told from the fingers that hold it, and they may be vivid too.
    """
    reach = _BEYOND * _reach_of(surfaces[0], candidates[0].pair) if surfaces else math.inf
    for one in candidates:
        one.reason = _fault_of(one, surfaces)
        if one.reason in ("", _IN_THE_AIR) and surfaces and one.range > reach:
            one.reason = "it lies beyond the support surface"
    casting = [one for one in candidates if one.reason != FLAT and one.proposal.area < 0.05 * CELLS**2]
    for one in candidates:
        # Stereo measures nothing within what is even, but a depth camera has shown whether it is flat.
        if not one.reason and one.may_be_shadow and not (surfaces and one.pair.depth is not None):
            is_cast = any(one.adjoins(other) for other in casting if not other.may_be_shadow)
            one.reason = FLAT if is_cast else ""
    if surfaces:
        _let_stand(candidates)
    if surfaces or not candidates[0].pair.metric:
        _leave_out_arms(candidates, surfaces, takes_held)


def _leave_out_arms(candidates: Sequence[Candidate], surfaces: Sequence[Plane], takes_held: bool) -> None:
    """An arm is a chain of pieces from the border."""
    arm = [one for one in candidates if one.reason == _REACHES_IN]
    if surfaces:
        arm = [one for one in arm if len(one.points) >= LEAST_POINTS and one.height_above(surfaces[0]) > 0]
        arm = [one for one in arm if one.width < 2 * _WIDEST]
    arm += [one for one in candidates if one.reason == _IN_THE_AIR and one.saturation < GREY]
    for piece in arm:
        for one in candidates:
            if one in arm or one.reason not in ("", _IN_THE_AIR, _UNMEASURED) or not one.adjoins(piece, 6):
                continue
            is_alike = one.is_like(piece)
            if not surfaces or _UNMEASURED in (one.reason, piece.reason):
                is_joined = is_alike and one.adjoins(piece)
            else:  # its base stands behind the rest
                is_joined = one.touches(piece) or (is_alike and one.range > piece.range - piece.width / 2)
            is_joined |= not takes_held and one.adjoins(piece)
            if is_joined and takes_held and one.is_vivid and not piece.is_vivid:
                one.reason = ""
            elif is_joined:
                one.reason = one.reason or _ATTACHED
                arm.append(one)


def _fault_of(one: Candidate, surfaces: Sequence[Plane]) -> str:
    thickness = 2 * cv2.distanceTransform(one.mask.view(np.uint8), cv2.DIST_L2, 3).max()
    if thickness < _THINNEST * math.hypot(*one.mask.shape) * (1 + one.is_shade):
        return "it is too thin"
    if not one.pair.metric:
        return _REACHES_IN if one.proposal.is_cut else ""
    if len(one.points) < LEAST_POINTS:
        return _REACHES_IN if one.proposal.is_cut else _UNMEASURED
    if _is_flush(one) or any(_lies_on(one, surface) for surface in surfaces):
        return FLAT
    if (one.is_shade or not surfaces) and _is_gap(one):
        return "it lies behind all that is round it"
    if one.width > _WIDEST:
        return _REACHES_IN if one.proposal.is_cut else TOO_WIDE
    if not surfaces:
        return _REACHES_IN if one.proposal.is_cut else ""
    beneath = [surface for surface in surfaces if one.height_above(surface) > 0]
    if not beneath:
        return "it lies beneath the support surface"
    surface = min(beneath, key=one.gap_above)
    is_in_the_air = one.gap_above(surface) > 0.1 * one.width
    if one.proposal.is_cut and (is_in_the_air or not one.is_vivid):
        return _REACHES_IN
    if one.height_above(surface) > _HIGHEST:
        return f"it is over {_HIGHEST} m above the support"
    return _IN_THE_AIR if is_in_the_air else ""


def _reach_of(support: Plane, pair: StereoPair) -> float:
    view, plane = overview_of(pair), support.moved(inverse(pair.pose))
    points = view.points[view.trusted]
    is_on = np.abs(plane.height_of(points) / plane.offset) * view.disparity[view.trusted] < _RELIEF / 2
    return float(np.quantile(np.linalg.norm(points[is_on], axis=1), 0.93)) if is_on.any() else math.inf


def _let_stand(candidates: Sequence[Candidate]) -> None:
    """Those that are on top of things, or whose feet things hide."""
    standing = [one for one in candidates if not one.reason]
    for base in standing:
        for one in candidates:
            if one.reason == _IN_THE_AIR and one.touches(base, 0.7):
                one.reason = ""
                standing.append(one)


def _lies_on(one: Candidate, surface: Plane) -> bool:
    assert one.view
    disparity = one.view.scale / one.range
    least = _RELIEF / disparity * surface.height_of(one.pair.pose[:3, 3]) + 2 * surface.std
    return bool(
        abs(one.height_above(surface)) < least * (2.5 if one.is_shade and not one.has_depth_within else 1)
    )


def _is_gap(one: Candidate) -> bool:
    view = one.view
    assert view
    ring = view.disparity[grown(one.own, 6) & ~grown(one.own, 1) & view.trusted]
    far, near = np.quantile(view.disparity[one.measured], (0.3, 0.7))
    return bool(len(ring) > 30 and np.mean(ring > near) > 0.6 and np.mean(ring < far - _RELIEF) < 0.12)


def _is_flush(one: Candidate) -> bool:
    """Whether one plane holds it and all that is round it, as with a picture on a wall."""
    view = one.view
    assert view
    ring = grown(one.own, 8) & ~grown(one.own, 2)
    if share_in(ring, view.trusted) < 0.4:
        return False
    y, x = evenly(np.argwhere((ring & view.trusted) | one.measured), 600).T
    terms = np.column_stack([x, y, np.ones(len(x))])
    errors = view.disparity[y, x] - terms @ np.linalg.lstsq(terms, view.disparity[y, x], rcond=None)[0]
    return bool(np.quantile(np.abs(errors), 0.85) < _RELIEF / 2)


def joined(things: list[Candidate], flat: list[Candidate], crop: Crop) -> list[Candidate]:
    """A print or a shadow cuts a thing into pieces. Shown them together, the network takes them for one."""
    for first, second in chain(combinations(things, 2), product(things, flat)):
        both = first.proposal.cells | second.proposal.cells
        is_alike = first.is_like(second) and second.saturation > GREY
        if (
            (second.reason and second.proposal.area > 2 * first.proposal.area)
            or not first.touches(second)
            or not (is_alike or is_convex(both))
        ):
            continue
        whole = Proposal(crop.in_box(bounds_of(first.mask | second.mask)))
        if overlap(whole.cells, both) > 0.75 and share_in(second.proposal.cells, whole.cells) > 0.8:
            things, flat = ([one for one in some if one not in (first, second)] for some in (things, flat))
            return joined([Candidate(whole, crop.mask_of(whole.cut), first.pair), *things], flat, crop)
    return things
