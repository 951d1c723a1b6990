"""Parts that were tracked together come apart when they stop moving as one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..evolution.evidence import Evidence, evidence_of
from ..evolution.polish import polish, total_loss
from ..evolution.scoring import view_loss
from ..rendering.genes import moved, parts_of
from ..rendering.miss import least_miss
from ..scene.geometry import Array, inverse, make_pose
from .following import Follower
from .track import Build, Track, View
from .workshop import centring

_REACH = 10.0  # pixels
_CLEAR_GAIN = 0.25  # of loss, for each edge


def independent_parts(follower: Follower) -> list[int] | None:
    """Parts whose own motion explains this frame far better than any rigid shape explains all the views."""
    track = follower.track
    fix = follower.look(follower.frame.rig_from_fixed @ track.pose, _REACH)
    now, count = fix.evidence, len(track.genes)
    edges = now.edge_count()
    subsets = [
        list(subset) for size in range(1, count // 2 + 1) for subset in combinations(range(count), size)
    ]
    losses = [_loss_apart(follower, subset, fix.pose, now) for subset in subsets]
    if min(losses) > view_loss(moved(track.genes, fix.pose), now, 0, track.noise) - _CLEAR_GAIN * edges:
        return None
    bundles = [now.bundle(0, eye) for eye in range(len(now.eyes))]
    before = evidence_of([view.bundles for view in track.views], now.eyes)
    poses = np.array([view.pose for view in track.views])
    both = evidence_of([*(view.bundles for view in track.views), bundles], now.eyes)
    rigid = polish(track.genes, np.array([*poses, fix.pose]), both, track.hints, track.noise, 4.0, 15)[2]
    apart = min(losses) + total_loss(track.genes, poses, before, track.hints, track.noise)
    return subsets[int(np.argmin(losses))] if apart < rigid - _CLEAR_GAIN * edges else None


def _loss_apart(follower: Follower, subset: list[int], pose: Array, now: Evidence) -> float:
    """The loss of this frame's edges when these parts have one pose and the rest another."""
    track = follower.track
    sides = [subset, [k for k in range(len(track.genes)) if k not in subset]]
    placed = moved(track.genes, pose)
    for side, other in (sides, sides[::-1]) * 2:
        piece = Follower(
            piece_of(track, side, track.id), follower.frame, np.vstack([follower.neighbours, placed[other]])
        )
        placed[side] = moved(piece.track.genes, piece.close_in(piece.last, _REACH).pose)
    return view_loss(placed, now, 0, track.noise)


def piece_of(track: Track, parts: list[int], number: int) -> Track:
    """A track of some of its parts, whose frame is at their middle."""
    old = track.build
    shift, hints = centring(old.genes[parts], track.hints)
    build = Build(
        moved(old.genes[parts], inverse(shift)),
        tuple(old.ids[k] for k in parts),
        tuple(old.colours[k] for k in parts),
        old.sizes[parts],
        old.size_stds[parts],
        old.covariances[parts],
        old.fit,
    )
    return replace(track, id=number, build=build, hints=hints, pose=track.pose @ shift, misfits=0, name=None)


def divided(track: Track, sets: Sequence[list[int]], ids: Iterator[int], eyes: Array) -> list[Track]:
    """A track for each set of parts. The largest keeps the id, and its reported pose does not jump."""
    volumes = np.array([part.volume for part in parts_of(track.genes)])
    pieces = []
    for rank, parts in enumerate(sorted(sets, key=lambda parts: -volumes[parts].sum())):
        piece = piece_of(track, parts, next(ids) if rank else track.id)
        shift = inverse(track.pose) @ piece.pose
        piece.views = [_view_of(view, track.genes, parts, eyes, shift) for view in track.views]
        piece.revision += 1
        if rank:
            piece.split_from = track.id if track.announced else None
            piece.anchor = make_pose(rotation=piece.pose[:3, :3].T)
        else:
            piece.anchor = inverse(shift) @ track.anchor
        pieces.append(piece)
    return pieces


def _view_of(view: View, genes: Array, parts: list[int], eyes: Array, shift: Array) -> View:
    """The rays that these parts answer for."""
    placed, bundles = moved(genes, view.pose), []
    for eye, bundle in zip(eyes, view.bundles, strict=True):
        owner = least_miss(placed, eye, np.ascontiguousarray(bundle), bundle.shape[1])[1]
        bundles.append(bundle[:, np.isin(owner, parts)])
    return View(bundles, view.pose @ shift)
