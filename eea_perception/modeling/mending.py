"""Shapes get better as more is seen: a polish for each new angle, evolution for what is no longer explained."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..evolution.evidence import evidence_of
from ..evolution.polish import polish
from ..evolution.population import Model
from ..evolution.specimen import Patch, Specimen
from ..rendering.genes import SHAPE, SPHERE
from ..rendering.miss import miss_at
from ..scene.geometry import Array
from .following import Follower
from .search import patches_in, uncovered_cells
from .track import Track
from .workshop import Draft, Workshop

_NEW_ANGLE, _NEW_RANGE = 0.12, 0.2  # radians; a share of the range
_LONGEST_WAIT = 16.0  # seconds between attempts that change nothing


def shows_new_side(track: Track) -> bool:
    """Whether it is seen well, from where no stored view saw it."""
    fix = track.fix
    if fix is None or fix.visible < 0.6 or (len(track.genes) == 1 and track.genes[0, SHAPE] == SPHERE):
        return False
    x, y, z = (fix.pose[:3, 3] @ fix.pose[:3, :3]).tolist()
    reach = math.hypot(x, y, z)
    for view in track.views:
        a, b, c = view.sight
        if abs(math.hypot(a, b, c) / reach - 1) < _NEW_RANGE and (
            a * x + b * y + c * z > math.cos(_NEW_ANGLE) * reach * math.hypot(a, b, c)
        ):
            return False
    return True


def refine(follower: Follower, workshop: Workshop, keep_views: bool = True) -> None:
    """Read this frame's outline closely, and polish the shape on it and on the stored views."""
    track, frame = follower.track, follower.frame
    pose = frame.rig_from_fixed @ track.pose
    evidence = follower.look(pose, 3.0 + 2 * track.noise, track.spacing / 2).evidence
    earlier = track.views if keep_views else []
    views = [*(view.bundles for view in earlier), [evidence.bundle(0, eye) for eye in range(len(frame.eyes))]]
    poses = np.array([*(view.pose for view in earlier), pose])
    genes, poses, _ = polish(
        track.genes, poses, evidence_of(views, frame.eyes), track.hints, track.noise, 2.0, 12
    )
    workshop.reshape(
        track, frame, Draft(Model(genes, poses), views, track.hints, track.noise, track.build.fit), pose
    )


def mend(follower: Follower, workshop: Workshop) -> Iterator[None]:
    """Evolve the shape again, on all of the target that touches it now. Yields after each child."""
    track, frame = follower.track, follower.frame
    specimen = _specimen_around(follower)
    track.mend_after = math.inf
    return _mending(track, follower, specimen, frame.rig_from_fixed @ track.pose, workshop)


def _mending(
    track: Track, follower: Follower, specimen: Specimen | None, pose: Array, workshop: Workshop
) -> Iterator[None]:
    frame, revision, before = follower.frame, track.revision, track.genes
    if specimen is not None:
        reach = float(np.linalg.norm(specimen.cloud - pose[:3, 3], axis=1).max())
        hints = track.hints._replace(radius=max(track.hints.radius, reach))
        draft = yield from workshop.evolve(frame, specimen, pose, hints, track)
        if track.revision == revision:
            workshop.reshape(track, frame, draft, pose)
    rebuilt = (
        len(track.genes) != len(before) or (np.sort(track.genes[:, SHAPE]) != np.sort(before[:, SHAPE])).any()
    )
    track.name = None if rebuilt else track.name
    track.mend_wait = min(track.mend_wait * (1 if rebuilt else 2), _LONGEST_WAIT)
    track.mend_after, track.misfits = track.seen_at + track.mend_wait, 0


def _specimen_around(follower: Follower) -> Specimen | None:
    """A thing that was learnt on its own may look like its background, so it may grow only a little at once."""
    track, frame = follower.track, follower.frame
    placed, patches = track.placed(frame.rig_from_fixed), []
    leeway = 0.4 * follower.radius if track.target.single else math.inf
    for camera, lattice in zip(
        frame.cameras, uncovered_cells(frame, track.target, follower.neighbours), strict=True
    ):
        pieces = [(patch, miss_at(placed, camera, patch.pixels)) for patch in patches_in(lattice, camera)]
        cells = [patch.pixels[miss < leeway] for patch, miss in pieces if miss.min() < 0]
        if not cells:
            return None
        patches.append(Patch.of_cells(camera, np.vstack(cells), pieces[0][0].spacing))
    return Specimen(patches, frame.views(track.target), float((frame.rig_from_fixed @ track.pose)[2, 3]))
