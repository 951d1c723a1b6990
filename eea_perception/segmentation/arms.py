"""Which candidates are pieces of an arm or a hand, and which are things that one touches or holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..scene.geometry import Array, Plane
from .candidate import BORNE, GREY, LEAST_POINTS, Candidate, chroma_of
from .masks import bounds_of, evenly, grown, is_convex, islands, middle_of, pixels_of, share_in, shrunk
from .reasons import ARM, ATTACHED, GAP, HIDDEN, IN_THE_AIR, REACHES_IN, ROBOT, UNMEASURED, WIDEST

_FINGER, _HAND, _BASE = 0.032, 0.04, 0.15  # metres across
_CLEAR, _SOME_PRINT = 0.85, 0.08  # of a package: the network's clarity; of its face
_ARM = 0.12  # of the picture
_TWINS = 3.0  # the ratio of areas within which two fingers show


def leave_out_arms(candidates: Sequence[Candidate], support: Plane | None, takes_held: bool) -> None:
    """An arm is a chain of pieces from the border, or from the robot's own mask."""
    arm = [one for one in candidates if _starts_arm(one, support)]
    free = [one for one in candidates if one.reason in ("", IN_THE_AIR, UNMEASURED) and one not in arm]
    free = [one for one in free if not (support and any(one.is_on_bench(piece, support) for piece in arm))]
    touched: list[Candidate] = []
    for piece in arm:
        for one in [one for one in free if _is_joined(one, piece, support)]:
            if not _may_be_grasped(one, piece, support):
                free.remove(one)
                arm.append(one)
            elif one not in touched:
                touched.append(one)
    touched = [one for one in touched if one in free]
    for one in arm:
        one.reason = one.reason or ATTACHED
    for one in touched:
        is_finger = any(_are_twins(one, other) for other in touched if other is not one)
        is_placed = not one.reason or (one.reason == IN_THE_AIR and takes_held and _is_at_tip(one, arm))
        is_link = (not support or one.gap_above(support) > 0) and _has_colours_of(one, arm)
        one.reason = "" if is_placed and not (is_finger or is_link) else ATTACHED
        if not (one.reason or one.has_depth_within or one.is_printed) and one.blends_in([*arm, *free]):
            one.reason = GAP  # the table, between the fingers
    for one in free:
        one.reason = one.reason or (HIDDEN if _is_mostly_behind(one, arm) else "")


def _starts_arm(one: Candidate, support: Plane | None) -> bool:
    """Walls, shelves and the table reach in too."""
    if one.reason != REACHES_IN:
        return one.reason == ROBOT or (one.reason == IN_THE_AIR and not one.is_marked)
    if not one.depth:
        return not one.pair.metric
    if support:
        return one.height_above(support) > 0 and one.width < 2 * WIDEST
    return one.relief[0] > 0.6 and one.width < WIDEST


def without_fingers(one: Candidate, candidates: Sequence[Candidate]) -> Candidate:
    """The mask of a vivid thing may have taken in the dull fingers that hold it."""
    arm = [other.mask for other in candidates if other.reason in ARM and other.adjoins(one, 4)]
    if not (arm and one.depth and one.is_vivid):
        return one
    image, near = one.pair.images[0], grown(np.any(arm, 0), 8)
    is_dull = one.mask & (np.ptp(image, axis=2) < 0.2 * image.max(2) + 5)
    pieces = [dull for dull in islands(shrunk(is_dull, 1), 0.02 * one.mask.sum(), 4) if (dull & near).any()]
    # A carton's white end is thicker than a finger, and leaves no notch in its outline.
    by = round(0.4 * _FINGER / one.depth * one.pair.rig.cameras[0].focal)
    fingers = [piece for piece in pieces if not (shrunk(piece, by).any() and is_convex(one.mask, 0.92))]
    rest = one.mask & ~grown(np.any([np.zeros_like(near), *fingers], 0), 2)
    if not 0.45 < share_in(one.mask, rest) < 1:
        return one
    return replace(one, mask=rest, segment=one.segment and one.segment.cut_to(rest))


def cover_of(one: Candidate, candidates: Sequence[Candidate]) -> Array:
    """Points in the rig's frame on what of an arm is before it: at its own range, and a little nearer."""
    if not (depth := one.depth):
        return np.zeros((0, 3))
    pieces = [other for other in candidates if other.reason in ARM and other.adjoins(one)]
    arm = [np.zeros_like(one.mask), *(other.mask for other in pieces if (other.depth or np.inf) < depth)]
    camera = one.pair.rig.cameras[0]
    near = np.any(arm, 0) & grown(one.mask, round(2 * _HAND / depth * camera.focal)) & ~one.mask
    rays = camera.rays(pixels_of(near))
    return np.vstack([camera.centre + rays / rays[:, 2:] * z for z in (depth, depth - _HAND)])


def _is_mostly_behind(one: Candidate, arm: Sequence[Candidate]) -> bool:
    """It is modelled once it shows."""
    if one.depth is None or one.area > 0.01 * one.cells.size:
        return False
    before = [piece.cells for piece in arm if piece.depth and piece.depth < 0.93 * one.depth]
    covered = share_in(grown(one.cells, 2) & ~grown(one.cells, 1), np.any([one.cells, *before], 0))
    return covered > (0.2 if one.thickness < 0.35 * one.width else 0.45)


def _is_joined(one: Candidate, piece: Candidate, support: Plane | None) -> bool:
    if not one.pair.metric:  # the table reaches in too, and lies all round what stands on it
        ring = grown(one.cells, 3) & ~grown(one.cells, 1)
        is_link = 0 < share_in(ring, piece.cells) < 0.4 and piece.area < _ARM * ring.size
        is_same = one.matches(piece.colour) or (one.is_like(piece) and piece.saturation < 0.4)
        return is_link and is_same and not one.is_printed
    if not support or UNMEASURED in (one.reason, piece.reason) or len(piece.points) < LEAST_POINTS:
        if not (one.depth and piece.depth):
            return one.is_like(piece) and one.adjoins(piece)
        is_more = one.matches(piece.colour) or (one.is_like(piece) and one.thickness < _FINGER)
        return one.touches(piece) and bool(is_more or piece.reason == ROBOT)
    is_aloft = one.gap_above(support) > 0
    if one.touches(piece) or (
        is_aloft and (one.touches(piece, BORNE) or (one.is_like(piece) and one.adjoins(piece)))
    ):
        return True
    # Its base stands behind the rest, and runs up into it.
    is_like = one.is_like(piece) and not (one.is_printed or one.is_motley or piece.reason == ROBOT)
    is_behind = one.range > piece.range - piece.width / 2
    runs_up = one.width > _BASE or share_in(one.beside(support.normal), grown(piece.mask, 6)) > 0.3
    return is_like and is_behind and runs_up and one.adjoins(piece, 6)


def _may_be_grasped(one: Candidate, piece: Candidate, support: Plane | None) -> bool:
    """A thin, plain and dull piece may be a finger, unless the robot's own mask leaves it out."""
    if len(one.points) < LEAST_POINTS or (one.is_skin and one.thickness > _HAND):
        return False
    is_unlike = one.is_motley or not one.is_like(piece)
    is_bulky = one.thickness > _FINGER or one.width > 4 * _FINGER
    stands = support is not None and one.gap_above(support) < 0
    is_package = stands and one.clarity > _CLEAR and is_convex(one.cells) and one.print_share > _SOME_PRINT
    is_other = is_unlike and (one.is_vivid or (is_bulky and stands))
    return one.is_printed or is_package or piece.reason == ROBOT or is_other


def _has_colours_of(one: Candidate, arm: Sequence[Candidate]) -> bool:
    """Dark fingers on a light palm look like print. Grey counts, even if no finger was cut out."""
    pieces = [piece for piece in arm if piece.reason != ROBOT and piece.depth and one.adjoins(piece, 8)]
    tints = chroma_of(evenly(one.pair.images[0][one.mask], 300))[:, None]
    known = chroma_of(np.array([np.full_like(one.colour, 99), *(piece.colour for piece in pieces)]))
    return bool(pieces and np.mean(np.ptp(tints - known, axis=2).min(1) < 1.3 * GREY) > 0.6)


def _are_twins(one: Candidate, other: Candidate) -> bool:
    """As two fingers are. The two ends of a thing that fingers cover are wider than those."""
    return (
        not one.is_printed
        and one.is_like(other)
        and 1 / _TWINS < one.area / other.area < _TWINS
        and one.adjoins(other, round(6 * math.sqrt(one.area)))
        and max(one.thickness, other.thickness) < _FINGER
    )


def _is_at_tip(one: Candidate, arm: Sequence[Candidate]) -> bool:
    """No piece beside it lies much further along the arm, as the next link does from a coloured one."""
    roots = [piece for piece in arm if piece.is_cut]
    if not roots:
        return True

    def reach(piece: Candidate) -> float:
        return min(math.dist(*(middle_of(bounds_of(each.mask)) for each in (piece, root))) for root in roots)

    beside = [piece for piece in arm if one.adjoins(piece) and piece.area > one.area / 2]
    return all(reach(piece) < reach(one) + 0.3 * max(bounds_of(one.mask)[2:]) for piece in beside)
