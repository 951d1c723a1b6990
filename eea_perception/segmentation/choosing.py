"""Which of the proposals are things, and why the others are not."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Plane, inverse
from . import reasons
from .candidate import BORNE, LEAST_POINTS, Candidate
from .depth import overview_of
from .masks import evenly, grown, is_convex, pixels_of, share_in
from .planes import FlatSurface
from .proposals import CELLS
from .robot_cover import is_robots
from .support import RELIEF

_BEYOND = 1.3  # times the range to which the support is seen
_FAR_BEHIND = 2.5  # times the range of the nearest thing, where no support is
_THINNEST = 0.012  # of the picture's diagonal
_SURE, CLEAR, _VAGUE = 0.85, 0.6, 0.35  # the network's clarity


def judge(candidates: Sequence[Candidate], support: Plane | None, others: Sequence[FlatSurface]) -> None:
    """Gives a reason to each that is no thing by itself. `others` are surfaces parallel to the support."""
    reach = _BEYOND * _reach_of(support, candidates[0].pair) if support and candidates else math.inf
    for one in candidates:
        own = overview_of(one.pair).covered_by(one.mask) if others else one.mask
        surfaces = [other.plane for other in others if share_in(other.extent, own) < 0.4]  # not its own top
        one.reason = _fault_of(one, [support, *surfaces] if support else [])
        if one.reason in ("", reasons.IN_THE_AIR) and support and one.range > reach:
            one.reason = reasons.BEYOND
    casting = [one for one in candidates if one.reason != reasons.FLAT and one.area < 0.05 * CELLS**2]
    for one in candidates:
        # Stereo measures nothing within what is even, but a depth camera has shown whether it is flat.
        if not one.reason and one.may_be_shadow and not (support and one.pair.depth is not None):
            is_cast = any(one.adjoins(other) for other in casting if not other.may_be_shadow)
            one.reason = reasons.FLAT if is_cast else ""
    standing = [one for one in candidates if one.reason != reasons.FLAT and one.area < 0.1 * CELLS**2]
    standing = [one for one in standing if one.hangs or not one.is_cut]
    for one in candidates:
        if one.reason in ("", reasons.IN_THE_AIR) and one.pair.metric and _is_framed(one, standing):
            one.reason = reasons.GAP
    if support:
        _let_stand(candidates, support)


def judge_closely(things: Sequence[Candidate], support: Plane | None) -> None:
    """Gives a reason to each that a closer look does not bear out."""
    for one in things:
        one.reason = _close_fault_of(one, things, support is not None)
    if not support and (sure := [one for one in things if not one.reason and one.pair.metric]):
        nearest = min(one.range for one in sure)
        for one in sure:
            one.reason = reasons.FAR_BEHIND if one.range > _FAR_BEHIND * nearest else ""


def _close_fault_of(one: Candidate, things: Sequence[Candidate], has_support: bool) -> str:
    """Depth makes up for a vague or a faint outline, as of white on white."""
    behind, before = one.relief
    stands_clear = behind > 0.5 and before < 0.25
    is_solid = one.has_depth_within and (has_support or behind > max(before, 0.3))
    is_sure = (has_support and stands_clear) or (one.clarity > _SURE and (is_solid or stands_clear))
    is_vague = one.clarity < (_VAGUE if stands_clear else CLEAR)
    if not one.segment or is_vague or (one.is_faint and not is_sure):
        return reasons.UNCLEAR
    if one.hangs:
        return reasons.REACHES_IN
    if not one.depth:
        return reasons.UNMEASURED if one.pair.metric else ""
    if one.width > reasons.WIDEST:
        return reasons.TOO_WIDE
    is_ground = before > 0.25 and not (is_solid or one.is_printed) and one.blends_in(things)
    is_sunken = before > (0.3 if one.is_shade and not has_support else behind + 0.3) and not (
        one.has_depth_within or one.is_vivid
    )
    # The support before a thing's foot is nearer too, and a grey thing looks like the shadows on it.
    is_doubted = not (has_support and one.clarity > _SURE and one.is_shade)
    return reasons.GAP if is_doubted and (is_ground or is_sunken) else ""


def _is_framed(one: Candidate, others: Sequence[Candidate]) -> bool:
    """A plain patch of ground has the depth of the outlines round it, which are those of other things."""
    if one.has_depth_within or one.is_printed or one.relief[0] > 0.6:
        return False
    ring = grown(one.cells, 2) & ~grown(one.cells, 1)
    frame = np.any([one.cells, *(other.cells for other in others)], 0)
    return share_in(ring, frame) > 0.4 and one.blends_in(others)


def _fault_of(one: Candidate, surfaces: Sequence[Plane]) -> str:
    if one.pair.ignored and is_robots(one.pair, evenly(pixels_of(one.mask), 200), one.depth):
        return reasons.ROBOT
    if one.pixels_thick < _THINNEST * math.hypot(*one.mask.shape) * (1 + one.is_shade):
        return reasons.TOO_THIN
    if not one.pair.metric:
        return reasons.REACHES_IN if one.is_cut else ""
    if len(one.points) < LEAST_POINTS:
        return reasons.REACHES_IN if one.is_cut else reasons.UNMEASURED
    if _is_flush(one) or any(_lies_on(one, surface) for surface in surfaces):
        return reasons.FLAT
    if (one.is_shade or not surfaces) and _is_gap(one):
        return reasons.GAP
    if one.width > reasons.WIDEST:
        return reasons.REACHES_IN if one.is_cut else reasons.TOO_WIDE
    if not surfaces:
        return reasons.REACHES_IN if one.is_cut and not _is_package(one) else ""
    beneath = [surface for surface in surfaces if one.height_above(surface) > 0]
    if not beneath:
        return reasons.BENEATH
    surface = min(beneath, key=one.gap_above)
    is_in_the_air = one.gap_above(surface) > 0.1 * one.width
    if one.hangs or (one.is_cut and (is_in_the_air or not (one.is_vivid or _is_package(one)))):
        return reasons.REACHES_IN
    if one.height_above(surface) > reasons.HIGHEST:
        return reasons.TOO_HIGH
    return reasons.IN_THE_AIR if is_in_the_air else ""


def _is_package(one: Candidate) -> bool:
    """Printed and compact, as nothing is that reaches in."""
    return one.is_printed and is_convex(one.cells) and not one.hangs


def _reach_of(support: Plane, pair: StereoPair) -> float:
    view, plane = overview_of(pair), support.moved(inverse(pair.pose))
    is_on = view.trusted & (np.abs(view.rises_above(plane)) < RELIEF / 2)
    return float(np.quantile(np.linalg.norm(view.points[is_on], axis=1), 0.93)) if is_on.any() else math.inf


def _let_stand(candidates: Sequence[Candidate], support: Plane) -> None:
    """Those that are on top of things, or whose feet things hide."""
    for one in candidates:
        if one.reason == reasons.IN_THE_AIR and any(one.is_on_bench(other, support) for other in candidates):
            one.reason = ""
    standing = [one for one in candidates if not one.reason]
    for base in standing:
        for one in candidates:
            if one.reason == reasons.IN_THE_AIR and one.touches(base, BORNE):
                one.reason = ""
                standing.append(one)


def _lies_on(one: Candidate, surface: Plane) -> bool:
    assert one.view
    disparity = one.view.scale / one.range
    least = RELIEF / disparity * surface.height_of(one.pair.pose[:3, 3]) + 2 * surface.std
    return bool(
        abs(one.height_above(surface)) < least * (2.5 if one.is_shade and not one.has_depth_within else 1)
    )


def _is_gap(one: Candidate) -> bool:
    view = one.view
    assert view
    ring = view.disparity[grown(one.own, 6) & ~grown(one.own, 1) & view.trusted]
    far, near = np.quantile(view.disparity[one.measured], (0.3, 0.7))
    return bool(len(ring) > 30 and np.mean(ring > near) > 0.6 and np.mean(ring < far - RELIEF) < 0.12)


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
    return bool(np.quantile(np.abs(errors), 0.85) < RELIEF / 2)
