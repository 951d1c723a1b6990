"""Shapes get better as more is seen: a polish for each new angle, evolution for what is unexplained."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence

import numpy as np

from ..evolution.checking import overlap
from ..evolution.evidence import INSIDE, KIND, OUTSIDE, evidence_of
from ..evolution.parsimony import parsimony
from ..evolution.polish import polish
from ..evolution.population import Model
from ..evolution.specimen import Patch, Specimen
from ..rendering.genes import SHAPE, SPHERE, moved
from ..rendering.miss import miss_at
from ..scene.geometry import Array, inverse
from .following import Follower
from .frame import Frame
from .locating import Fix
from .search import depth_of, patches_in, uncovered_cells
from .track import Track, View, placed_together, sight_of
from .workshop import Draft, Workshop, hints_for

_NEW_ANGLE, _NEW_RANGE = 0.12, 0.2  # radians; a share of the range
_MOST_POLISHES = 12  # of one evolved shape: more would only let it wander with the noise
_LONGEST_WAIT = 16.0  # seconds between attempts that change nothing


def shows_new_side(track: Track, fix: Fix) -> bool:
    """Whether it is seen well, from where no stored view saw it."""
    if (
        track.polishes >= _MOST_POLISHES
        or fix.visible < 0.6
        or (len(track.genes) == 1 and track.genes[0, SHAPE] == SPHERE)
    ):
        return False
    x, y, z = sight_of(fix.pose)
    reach = math.hypot(x, y, z)
    for view in track.views:
        a, b, c = view.sight
        if abs(math.hypot(a, b, c) / reach - 1) < _NEW_RANGE and (
            a * x + b * y + c * z > math.cos(_NEW_ANGLE) * reach * math.hypot(a, b, c)
        ):
            return False
    return True


def refine(follower: Follower, workshop: Workshop, afresh: bool = False) -> None:
    """Read this frame's outline closely, and polish the shape on it and on the stored views.

    `afresh` forgets those views, and lets go of parts that the close reading does not need.
    """
    track, frame = follower.track, follower.frame
    pose = frame.rig_from_fixed @ track.pose
    read = follower.look(pose, follower.narrow + 0.5, track.spacing / 2).evidence
    earlier = [] if afresh else track.views
    views = [*(view.bundles for view in earlier), [read.bundle(0, eye) for eye in range(len(frame.eyes))]]
    poses, evidence = np.array([*(view.pose for view in earlier), pose]), evidence_of(views, frame.eyes)

    def grown(genes: Array, slack: float) -> Model:
        genes, moved_poses, loss = polish(genes, poses, evidence, track.hints, track.noise, slack, 16)
        return Model(
            genes, moved_poses, loss + parsimony(genes, track.hints, evidence.edge_count(), track.noise)
        )

    best = grown(track.genes, 2.0)
    while afresh and len(best.genes) > max(workshop.parameters.parts, 1):
        rival = min(
            (grown(np.delete(best.genes, k, 0), 8.0) for k in range(len(best.genes))), key=lambda m: m.cost
        )
        if rival.cost > best.cost:
            break
        best = rival
    track.polishes += 1
    fit = track.build.fit
    if len(best.genes) < len(track.genes) and (specimen := _specimen_around(track, [], frame)):
        fit = overlap(workshop.renderer, best.placed, specimen)
    draft = Draft(best, views, track.hints, track.noise, fit)
    workshop.reshape(track, frame, draft, -1, pose, (track.genes, track.build.ids))


class Mend:
    """Evolves a track's shape again, on all of the target that touches it in this frame.

    Things that have always kept their distance, and now turn out to be joined, were one thing behind an
    occluder: they are `absorbed`.
    """

    def __init__(self, track: Track, alike: Sequence[Track], frame: Frame) -> None:
        self.track, self.frame, self.revision = track, frame, track.revision
        self.pose = frame.rig_from_fixed @ track.pose
        kin = [other for other in alike if _are_kin(track, other)]
        self.specimen = _specimen_around(track, [other for other in alike if other not in kin], frame)
        self.absorbed = [other for other in kin if self.specimen and _lies_in(other, self.specimen, frame)]
        pieces = [track, *self.absorbed]
        self.genes = np.vstack([moved(piece.genes, inverse(track.pose) @ piece.pose) for piece in pieces])
        self.ids = [number for piece in pieces for number in piece.build.ids]
        self.share = track.fix.visible if track.fix else 1.0
        self.views = [_as_inside(view) for view in track.views[-2:]]
        self.hints = hints_for(frame, track.pose, track.hints.radius, frame.setting.support)
        for piece in pieces:
            piece.mend_after = math.inf

    def run(self, workshop: Workshop) -> Generator[None, None, bool]:
        """Yields after each child. Returns whether the track has a new shape."""
        track, specimen, changed = self.track, self.specimen, False
        if specimen is not None:
            reach = float(np.linalg.norm(specimen.cloud - self.pose[:3, 3], axis=1).max())
            hints = self.hints._replace(radius=max(self.hints.radius, reach))
            draft = yield from workshop.evolve(self.frame, specimen, self.pose, hints, self.genes, self.views)
            changed = track.revision == self.revision and (draft.is_new or bool(self.absorbed))
            if changed:
                workshop.reshape(track, self.frame, draft, 0, self.pose, (self.genes, self.ids))
                track.name, track.polishes = None, 0
            track.was_cut = specimen.is_cut
        track.modelled_share = max(self.share, track.modelled_share * (not changed))
        track.mend_wait = min(track.mend_wait * (1.2 if changed else 2), _LONGEST_WAIT)
        for piece in (track, *self.absorbed):
            piece.mend_after, piece.misfits = track.seen_at + track.mend_wait, 0
        return changed


def _are_kin(track: Track, other: Track) -> bool:
    first, second = sorted((track, other), key=lambda one: one.id)
    size = first.hints.radius + second.hints.radius
    drift = abs(second.span_to(first) - second.first_spans.get(first.id, math.inf))
    near = math.dist(first.pose[:3, 3], second.pose[:3, 3]) < 2 * size
    return near and drift < 0.2 * size and not other.name and other.mend_after < math.inf


def _lies_in(track: Track, specimen: Specimen, frame: Frame) -> bool:
    placed = track.placed(frame.rig_from_fixed)
    return all(miss_at(placed, patch.camera, patch.pixels).min() < 0 for patch in specimen.patches)


def _as_inside(view: View) -> View:
    """An old edge may have been an occluder's. All that it surely shows is that the thing reached so far."""
    bundles = [bundle[:, bundle[KIND] != OUTSIDE][:, ::2].copy() for bundle in view.bundles]
    for bundle in bundles:
        bundle[KIND] = INSIDE
    return View(bundles, view.pose)


def _specimen_around(track: Track, others: Sequence[Track], frame: Frame) -> Specimen | None:
    """The patches that its model lies on; unless it may grow, only as far as a little beyond that."""
    placed, patches = track.placed(frame.rig_from_fixed), []
    depth = float((frame.rig_from_fixed @ track.pose)[2, 3])
    leeway = math.inf if track.may_grow else 0.4 * track.hints.radius * frame.cameras[0].focal / depth
    lattices = uncovered_cells(frame, track.target, placed_together(others, frame.rig_from_fixed))
    for camera, lattice in zip(frame.cameras, lattices, strict=True):
        pieces = [(patch, miss_at(placed, camera, patch.pixels)) for patch in patches_in(lattice, camera)]
        cells = [patch.pixels[miss < leeway] for patch, miss in pieces if miss.min() < 0]
        if not cells:
            return None
        patches.append(Patch.of_cells(camera, np.vstack(cells), pieces[0][0].spacing))
    measured = depth_of(frame, patches) if frame.setting.metric else depth
    return Specimen(patches, frame.views(track.target), measured if 0.5 < measured / depth < 2 else depth)
