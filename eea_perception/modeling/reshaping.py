"""Shapes get better as more is seen: a polish for each new angle, evolution for what is unexplained."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from ..evolution.checking import overlap
from ..evolution.evidence import INSIDE, KIND, OUTSIDE, evidence_of
from ..evolution.parsimony import parsimony
from ..evolution.polish import polish
from ..evolution.population import Model
from ..evolution.silhouette import Patch, Silhouette
from ..rendering.genes import SHAPE, SPHERE, moved
from ..rendering.miss import miss_at
from ..scene.geometry import Array, inverse
from ..tracking.follower import Follower
from ..tracking.frame import Frame
from ..tracking.pose_step import Fix
from ..tracking.track import Track, View, placed_together, sight_of
from .colour_patches import depth_of, patches_in, silhouette_from, uncovered_cells
from .shape_builder import Draft, ShapeBuilder, hints_for

_NEW_ANGLE, _NEW_RANGE = 0.12, 0.2  # radians; a share of the range
_MOST_POLISHES = 12  # of one evolved shape: more would only let it wander with the noise
_LONGEST_WAIT = 16.0  # seconds between attempts that change nothing


def shows_new_side(track: Track, fix: Fix) -> bool:
    """Whether it is seen well, from where no stored view saw it."""
    if (
        track.shape.polishes >= _MOST_POLISHES
        or track.shape.name
        or track.shape.evolve_after == math.inf
        or fix.visible < 0.6
        or (len(track.genes) == 1 and track.genes[0, SHAPE] == SPHERE)
    ):
        return False
    x, y, z = sight_of(fix.pose)
    reach = math.hypot(x, y, z)
    for view in track.shape.views:
        a, b, c = view.sight
        if abs(math.hypot(a, b, c) / reach - 1) < _NEW_RANGE and (
            a * x + b * y + c * z > math.cos(_NEW_ANGLE) * reach * math.hypot(a, b, c)
        ):
            return False
    return True


def refine(follower: Follower, builder: ShapeBuilder, afresh: bool = False) -> None:
    """Read a colour's outline closely in this frame, and polish the shape on that."""
    track, frame, parts = follower.track, follower.frame, len(follower.track.genes)
    pose = frame.rig_from_fixed @ track.motion.pose
    read = follower.look(pose, follower.narrow + 0.5, track.appearance.spacing / 2).evidence
    bundles = [read.bundle(0, eye) for eye in range(len(frame.eyes))]
    polish_on(track, frame, bundles, pose, track.appearance.noise, builder, afresh)
    if len(track.genes) < parts and (silhouette := _silhouette_around(track, [], frame)):
        fit = overlap(builder.renderer, track.placed(frame.rig_from_fixed), silhouette)
        track.shape.build = replace(track.shape.build, fit=fit)


def polish_on(
    track: Track,
    frame: Frame,
    bundles: list[Array],
    pose: Array,
    noise: float,
    builder: ShapeBuilder,
    afresh: bool = False,
) -> None:
    """On one more view and the stored ones. `afresh` forgets those, and drops needless parts."""
    shape = track.shape
    earlier = [] if afresh else shape.views
    views = [*(view.bundles for view in earlier), bundles]
    poses, evidence = np.array([*(view.pose for view in earlier), pose]), evidence_of(views, frame.eyes)
    edges = evidence.edge_count() * shape.silhouette.part_price

    def grown(genes: Array, slack: float, steps: int = 16) -> Model:
        genes, moved_poses, loss = polish(genes, poses, evidence, shape.hints, noise, slack, steps)
        loss += edges * shape.silhouette.stray_loss(moved(genes, poses[0]))
        return Model(
            genes,
            moved_poses,
            loss + parsimony(genes, shape.hints, edges, noise, bool(shape.silhouette.rims)),
        )

    best = grown(track.genes, 2.0)
    if shape.silhouette.rims:  # no slope keeps it from straying
        best = min(best, grown(track.genes, 1.0, 1), key=lambda model: model.cost)
    while afresh and len(best.genes) > max(builder.parameters.parts, 1):
        rival = min(
            (grown(np.delete(best.genes, k, 0), 8.0) for k in range(len(best.genes))), key=lambda m: m.cost
        )
        if rival.cost > best.cost:
            break
        best = rival
    shape.polishes += 1
    draft = Draft(best, views, shape.hints, shape.silhouette, noise, shape.build.fit)
    builder.reshape(track, frame, draft, -1, pose, (track.genes, shape.build.ids))


class Reshaping:
    """Evolves a track's shape again, on a silhouette in which it had this `pose`.

    `absorbed` are other tracks whose parts it takes over.
    """

    def __init__(
        self,
        track: Track,
        frame: Frame,
        silhouette: Silhouette | None,
        pose: Array,
        absorbed: Sequence[Track] = (),
    ) -> None:
        self.track, self.frame, self.silhouette, self.pose, self.absorbed = (
            track,
            frame,
            silhouette,
            pose,
            list(absorbed),
        )
        self.revision, pieces = track.shape.revision, [track, *absorbed]
        self.genes = np.vstack(
            [moved(piece.genes, inverse(track.motion.pose) @ piece.motion.pose) for piece in pieces]
        )
        self.ids = [number for piece in pieces for number in piece.shape.build.ids]
        self.share = track.motion.fix.visible if track.motion.fix else 1.0
        self.views = [_as_inside(view) for view in track.shape.views[-2:]]
        self.hints = hints_for(
            frame, frame.fixed_from_rig @ pose, track.shape.hints.radius, frame.setting.support
        )
        for piece in pieces:
            piece.shape.evolve_after = math.inf

    @classmethod
    def of_colour(cls, track: Track, alike: Sequence[Track], frame: Frame) -> Reshaping:
        """On all of its colour that touches it in this frame.

        Things that always kept their distance, and turn out to be joined, were one behind an occluder.
        """
        kin = kin_of(track, alike)
        silhouette = _silhouette_around(track, [other for other in alike if other not in kin], frame)
        if silhouette and silhouette.is_cut and not track.shape.was_cut:
            silhouette = None  # less of it shows than did, or someone in its colour is passing
        absorbed = [other for other in kin if silhouette and _lies_in(other, silhouette, frame)]
        return cls(track, frame, silhouette, frame.rig_from_fixed @ track.motion.pose, absorbed)

    def run(self, builder: ShapeBuilder) -> Generator[None, None, bool]:
        """Yields after each child. Returns whether the track has a new shape."""
        track, shape, silhouette, changed = self.track, self.track.shape, self.silhouette, False
        if silhouette is not None:
            reach = float(np.linalg.norm(silhouette.cloud - self.pose[:3, 3], axis=1).max())
            hints = self.hints._replace(radius=max(self.hints.radius, reach))
            draft = yield from builder.evolve(
                self.frame, silhouette, self.pose, hints, self.genes, self.views
            )
            changed = shape.revision == self.revision and (draft.is_new or bool(self.absorbed))
            if changed:
                builder.reshape(track, self.frame, draft, 0, self.pose, (self.genes, self.ids))
                shape.name, shape.polishes = None, 0
            shape.was_cut = silhouette.is_cut
        shape.modelled_share = max(self.share, shape.modelled_share * (not changed))
        shape.evolve_wait = min(shape.evolve_wait * (1.2 if changed else 2), _LONGEST_WAIT)
        for piece in (track, *self.absorbed):
            piece.shape.evolve_after, piece.shape.misfits = track.presence.seen_at + shape.evolve_wait, 0
        return changed


def kin_of(track: Track, alike: Sequence[Track]) -> list[Track]:
    return [other for other in alike if _are_kin(track, other)]


def _are_kin(track: Track, other: Track) -> bool:
    first, second = sorted((track, other), key=lambda one: one.id)
    size = first.shape.hints.radius + second.shape.hints.radius
    drift = abs(second.span_to(first) - second.first_spans.get(first.id, math.inf))
    near = math.dist(first.motion.pose[:3, 3], second.motion.pose[:3, 3]) < 2 * size
    return near and drift < 0.2 * size and not other.shape.name and other.shape.evolve_after < math.inf


def _lies_in(track: Track, silhouette: Silhouette, frame: Frame) -> bool:
    placed = track.placed(frame.rig_from_fixed)
    return all(miss_at(placed, patch.camera, patch.pixels).min() < 0 for patch in silhouette.patches)


def _as_inside(view: View) -> View:
    """An old edge may have been an occluder's. All that it surely shows is that the thing reached so far."""
    bundles = [bundle[:, bundle[KIND] < OUTSIDE][:, ::2].copy() for bundle in view.bundles]
    for bundle in bundles:
        bundle[KIND] = INSIDE
    return View(bundles, view.pose)


def _silhouette_around(track: Track, others: Sequence[Track], frame: Frame) -> Silhouette | None:
    """The patches of its colour that its model lies on."""
    placed, patches, colour = track.placed(frame.rig_from_fixed), [], track.appearance.table
    assert colour
    lattices = uncovered_cells(frame, colour, placed_together(others, frame.rig_from_fixed))
    for camera, lattice in zip(frame.cameras, lattices, strict=True):
        pieces = [
            patch for patch in patches_in(lattice, camera) if miss_at(placed, camera, patch.pixels).min() < 0
        ]
        if not pieces:
            return None
        patches.append(reduce(Patch.joined, pieces))
    depth = float((frame.rig_from_fixed @ track.motion.pose)[2, 3])
    measured = depth_of(frame, patches) if len(patches) == 2 else depth
    return silhouette_from(frame, colour, patches, measured if 0.5 < measured / depth < 2 else depth)
