"""Where a known shape lies in a key frame. The mask says roughly, and landmarks from earlier ones exactly."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..evolution.evidence import Evidence
from ..evolution.scoring import view_loss
from ..evolution.silhouette import Silhouette
from ..rendering.genes import CENTRE, HALF, moved
from ..rendering.shade import bundle, cast
from ..scene.geometry import (
    Array,
    frame_along,
    make_pose,
    rotation_from_vector,
    rotation_vector,
    unit,
)
from .appearance import Landmarks
from .follower import Follower
from .frame import Frame
from .pose_step import ANY_AXIS, fix_on

# As loss for each ray:
_TURN_COST, _TILT_COST = 0.1, 0.25  # a radian about up, and about any other axis
_MOVE_COST, _FIRM_COST = 0.04, 0.15  # leaving the tracked pose, and a firm one
_SUPPORT_GAIN = 0.7  # finding all of a reference's landmarks
_ASTRAY_COST = 0.2  # each leeway by which the measured range is missed
_WORST = 0.6  # a mask that is partly of something else fits no pose well

_RANGE_LEEWAY = 0.008  # of the range
_RANGE_DOUBT = 0.2  # likewise, to one camera
_KEEP_RANGE = np.array((1, 1, 1e6, 1, 1, 1))  # a factor on a prior
_LEAST_POINTS = 10
_RIVALS = 3  # poses that fit the mask, on which landmarks are tried
_WHOLE = 0.8  # of the outline


class Placing(NamedTuple):
    cost: float
    pose: Array
    reference: Landmarks
    support: float  # the share of those that are found


def placed_on(
    follower: Follower,
    guess: Array,
    is_firm: bool,
    silhouette: Silhouette,
    evidence: Evidence,
    is_fixed: bool,
) -> Placing:
    """A partly covered mask fits many poses, so the one that most landmarks bear out is taken.

    A guess `is_firm` if the cues have held it and the mask lies within it.
    """
    track, frame, noise = follower.track, follower.frame, silhouette.least_noise
    genes, radius, rays = track.genes, track.shape.hints.radius, max(int(evidence.counts.sum()), 1)
    prior = np.array([radius**-2] * 2 + [(0.1 * radius) ** -2] + [30.0] * 3)
    if not frame.setting.metric:
        prior = prior * _KEEP_RANGE * (1, 1, 1, 10, 10, 1)

    leeway = _RANGE_LEEWAY * guess[2, 3] + 2 * silhouette.surface_error

    range_error = _RangeError(silhouette)

    def short_by(pose: Array) -> float:
        if not frame.setting.metric:
            return 0.0
        error = range_error.of(moved(genes, pose))
        # What shows between fingers is matched at their range, or the mask takes them in.
        return max(error, 0.0) if is_firm else error

    def fitted(start: Array, axis: Array = ANY_AXIS) -> Array:
        pose = fix_on(genes, start, evidence, noise, prior, axis).pose
        if abs(error := short_by(pose)) > leeway:  # a model that is too small comes nearer, to fill the mask
            pose = fix_on(genes, _farther(pose, error), evidence, noise, prior * _KEEP_RANGE, axis).pose
        return pose

    def misfit(pose: Array) -> float:
        turn = rotation_vector(pose[:3, :3] @ guess[:3, :3].T)
        spin = float(turn @ frame.up)
        turning = _TURN_COST * abs(spin) + _TILT_COST * float(np.linalg.norm(turn - spin * frame.up))
        astray = min(_ASTRAY_COST * max(abs(short_by(pose)) / leeway - 1, 0), 1.5)
        return min(view_loss(moved(genes, pose), evidence, 0, noise) / rays, _WORST) + astray + turning

    def tried(pose: Array) -> Iterator[Placing]:
        """As it is, and moved onto the landmarks."""
        reference = track.appearance.reference_for(pose)
        follower.cues = list(reference.cues)
        for fix in (
            follower.look(pose, follower.narrow, stiffness=1e4),
            follower.close_in(pose, 2 * follower.narrow),
        ):
            found = pose if np.abs(fix.twist).max() < 1e-5 else fix.pose
            cost = misfit(found) - _SUPPORT_GAIN * fix.closeness + (found is not guess) * _MOVE_COST
            cost += _FIRM_COST * (is_firm and pose is not guess)
            yield Placing(cost, found, reference, fix.visible)

    if is_fixed:
        return next(tried(guess))._replace(pose=guess)
    fits: list[tuple[float, Array]] = []
    for n, start in enumerate(_starts(guess, silhouette, frame)):
        poses = [fitted(fitted(start)) if frame.setting.metric else fitted(start)]
        poses += [fitted(start, frame.up)] if n < 4 and frame.setting.metric else []
        fits += [(misfit(pose), pose) for pose in poses]
        if n == 1 and fix_on(genes, poses[0], evidence, noise).visible > 0.8:
            break
    rivals = [pose for _, pose in sorted(fits, key=lambda fit: fit[0])[:_RIVALS]]
    if altimeter := track.motion.altimeter:
        # A mask may be covered or swollen, so its size gives the range only if all of it then fits.
        best = min(fits, key=lambda fit: fit[0])[1]
        sized, depth = fitted(_of_size(best, genes, silhouette, frame)), altimeter.depth
        if (
            abs(math.log(sized[2, 3] / depth)) > _RANGE_DOUBT
            or fix_on(genes, sized, evidence, noise).visible < _WHOLE
        ):
            sized = fitted(make_pose(best[:3, 3] * depth / best[2, 3], best[:3, :3]))
        rivals, is_firm = [*rivals, sized], is_firm and 0.96 < sized[2, 3] / guess[2, 3] < 1.04
    elif abs(error := short_by(guess)) > leeway:
        rivals, is_firm = [*rivals, _farther(guess, error)], False
    return min((placing for pose in (guess, *rivals) for placing in tried(pose)), key=lambda one: one.cost)


class _RangeError:
    """How far the measured surface typically lies behind a model's; where none is, the thing's middle."""

    def __init__(self, silhouette: Silhouette) -> None:
        eye, self._middle = silhouette.patches[0].camera.centre, float(silhouette.centre[2])
        sights = silhouette.surface - eye
        self._rays, self._ranges = bundle(eye, unit(sights)), np.linalg.norm(sights, axis=1)

    def of(self, placed: Array) -> float:
        errors = self._ranges - cast(placed, self._rays).depth
        if len(errors := errors[np.isfinite(errors)]) >= _LEAST_POINTS:
            return statistics.median(errors.tolist())
        error = self._middle - float(placed[:, CENTRE + 2].mean())
        return math.copysign(max(abs(error) - 0.6 * float(placed[:, HALF:].max()), 0), error)


def _of_size(pose: Array, genes: Array, silhouette: Silhouette, frame: Frame) -> Array:
    """On the mask, and at the range at which it is as large."""
    patch = silhouette.patches[0]
    drawn = frame.mask_of(genes, pose)
    scale = math.sqrt(max(int(drawn.sum()), 1) / len(patch.pixels)) / patch.spacing
    return make_pose(silhouette.centre * scale * pose[2, 3] / silhouette.centre[2], pose[:3, :3])


def _farther(pose: Array, by: float) -> Array:
    return make_pose(by * unit(pose[:3, 3])) @ pose


def _starts(guess: Array, silhouette: Silhouette, frame: Frame) -> Iterator[Array]:
    """As it was; moved onto the mask; and there, turned about up and tipped over."""
    yield guess
    centre = (
        silhouette.centre if frame.setting.metric else silhouette.centre * guess[2, 3] / silhouette.centre[2]
    )
    yield make_pose(centre, guess[:3, :3])
    *level, up = frame_along(frame.up).T
    turns = [up * angle * math.pi / 4 for angle in (1, -1, 2, -2, 3, -3, 4)]
    if frame.setting.metric:
        sides = [axis for axis in guess[:3, :3].T if abs(axis @ up) < 0.7] or level
        turns += [axis * angle * math.pi / 4 for axis in sides for angle in (1, -1, 2, -2)]
    for turn in turns:
        yield make_pose(centre, rotation_from_vector(turn) @ guess[:3, :3])
