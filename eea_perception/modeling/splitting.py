"""Parts that were tracked together come apart when they stop moving as one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..compiled import kernel, plain
from ..evolution.algebra import eliminate
from ..evolution.evidence import Evidence, evidence_of
from ..evolution.polish import polish, total_loss
from ..evolution.scoring import view_loss
from ..rendering.genes import AXES, CENTRE, HALF, SHAPE, SPHERE, STEP, moved, parts_of
from ..rendering.miss import least_miss
from ..scene.geometry import Array, inverse, make_pose
from ..tracking.follower import Follower
from ..tracking.pose_step import Fix, fix_on
from ..tracking.track import Build, Track, View
from .shape_builder import centring

_REACH = 6.0  # pixels
_STRAINED = 0.15  # loss for each edge that the parts would shed by moving on their own
_CLEAR_GAIN = 0.2  # the same, over the best rigid shape
_LEAST_EDGES = 16  # on each side
_LEAST_PLAY = 1.5  # pixels


def is_strained(fix: Fix) -> bool:
    return len(fix.blocks) > 1 and strain(fix.blocks) > _STRAINED * max(fix.agree, 50)


@kernel
def strain(blocks: Array) -> float:
    """The loss that one Gauss-Newton step of each part's own pose would remove."""
    gain, system = 0.0, np.empty((6, 7))
    for block in blocks:
        for i in range(6):
            for j in range(6):
                system[i, j] = block[i, j] * (1.01 if i == j else 1.0) + (i == j)
            system[i, 6] = block[i, STEP]
        eliminate(system, plain(6))
        for i in range(6):
            gain += system[i, 6] * block[i, STEP] / 2
    return gain


def independent_sides(follower: Follower) -> list[list[int]] | None:
    """Two sets of parts whose own motions explain the views far better than any rigid shape does."""
    track = follower.track
    fix = follower.look(follower.frame.rig_from_fixed @ track.motion.pose, _REACH)
    now, count = fix.evidence, len(track.genes)
    margin = _CLEAR_GAIN * max(int(now.counts.sum()), 50)
    subsets = (subset for size in range(count - 1) for subset in combinations(range(1, count), size))
    divisions = [[[0, *subset], [k for k in range(1, count) if k not in subset]] for subset in subsets]
    trials = [(*_fit_apart(follower, sides, fix.pose, now), sides) for sides in divisions]
    loss, play, sides = min(trials, key=lambda trial: trial[0])
    if (
        play < _LEAST_PLAY
        or loss > view_loss(moved(track.genes, fix.pose), now, 0, track.appearance.noise) - margin
    ):
        return None
    stored, poses = (
        [view.bundles for view in track.shape.views],
        np.array([view.pose for view in track.shape.views]),
    )
    both = evidence_of([*stored, [now.bundle(0, eye) for eye in range(len(now.eyes))]], now.eyes)
    rigid = polish(
        track.genes, np.array([*poses, fix.pose]), both, track.shape.hints, track.appearance.noise, 4.0, 15
    )[2]
    before = total_loss(
        track.genes, poses, evidence_of(stored, now.eyes), track.shape.hints, track.appearance.noise
    )
    return sides if loss + before < rigid - margin else None


def _fit_apart(follower: Follower, sides: list[list[int]], pose: Array, now: Evidence) -> tuple[float, float]:
    """This frame's loss when each side has its own pose, and by how many pixels that moves a part."""
    track = follower.track
    together = moved(track.genes, pose)
    placed = together.copy()
    for side in sides:
        own = evidence_of(
            [_owned([now.bundle(0, eye) for eye in range(len(now.eyes))], placed, side, now.eyes)], now.eyes
        )
        fix = fix_on(track.genes[side], pose, own, track.appearance.noise, follower.prior(3 * _REACH))
        placed[side] = moved(track.genes[side], fix.pose)
        if fix.agree < _LEAST_EDGES:
            return math.inf, 0.0
    turns = np.abs(placed[:, AXES:HALF] - together[:, AXES:HALF]).max(1) * placed[:, HALF:].max(1)
    shifts = np.linalg.norm(placed[:, CENTRE:AXES] - together[:, CENTRE:AXES], axis=1)
    play = (shifts + turns * (placed[:, SHAPE] != SPHERE)).max() / follower.pixel
    return view_loss(placed, now, 0, track.appearance.noise), float(play)


def _owned(bundles: list[Array], placed: Array, parts: list[int], eyes: Array) -> list[Array]:
    """The rays that these parts answer for."""
    owners = [least_miss(placed, eye, b.copy(), b.shape[1])[1] for eye, b in zip(eyes, bundles, strict=True)]
    return [bundle[:, np.isin(owner, parts)] for bundle, owner in zip(bundles, owners, strict=True)]


def piece_of(track: Track, parts: list[int], number: int) -> Track:
    """A track of some of its parts, whose frame is at their middle."""
    old = track.shape.build
    shift, hints = centring(old.genes[parts], track.shape.hints)
    build = Build(
        moved(old.genes[parts], inverse(shift)),
        tuple(old.ids[k] for k in parts),
        tuple(old.colours[k] for k in parts),
        old.sizes[parts],
        old.size_stds[parts],
        old.covariances[parts],
        old.fit,
    )
    shape = replace(track.shape, build=build, hints=hints, misfits=0, name=None)
    motion = replace(track.motion, pose=track.motion.pose @ shift)
    return Track(number, shape, motion, replace(track.appearance), replace(track.presence), track.split_from)


def divided(track: Track, sets: Sequence[list[int]], ids: Iterator[int], eyes: Array) -> list[Track]:
    """A track for each set of parts. The largest keeps the id, and its reported pose does not jump."""
    volumes = np.array([part.volume for part in parts_of(track.genes)])
    pieces = []
    for rank, parts in enumerate(sorted(sets, key=lambda parts: -volumes[parts].sum())):
        piece = piece_of(track, parts, next(ids) if rank else track.id)
        shift = inverse(track.motion.pose) @ piece.motion.pose
        piece.shape.views = [
            View(_owned(view.bundles, moved(track.genes, view.pose), parts, eyes), view.pose @ shift)
            for view in track.shape.views
        ]
        piece.shape.revision, piece.appearance.look_alikes = piece.shape.revision + 1, {}
        piece.first_spans = {} if rank else track.first_spans
        if rank:
            piece.split_from = track.id if track.presence.announced else None
            piece.motion.anchor = make_pose(rotation=piece.motion.pose[:3, :3].T)
        else:
            piece.motion.anchor = inverse(shift) @ track.motion.anchor
        pieces.append(piece)
    return pieces
