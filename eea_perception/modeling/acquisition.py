"""A specimen becomes a track: one that was missing, one from the library, or one newly evolved."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence

import numpy as np

from ..evolution.checking import overlap
from ..evolution.evidence import evidence_of
from ..evolution.mutation import NO_PARTS
from ..evolution.parsimony import MOST_NOISE
from ..evolution.population import Model
from ..evolution.specimen import Specimen
from ..rendering.miss import miss_at
from ..scene.geometry import frame_along, make_pose, transform
from ..segmentation.target import Target
from .following import Follower
from .frame import Frame
from .locating import AGREE, EXPECTED, INWARD, TALLY, fix_from
from .recognition import best_placing, edges_of
from .track import Track, placed_together
from .workshop import Draft, Workshop, hints_for

_LEAST_FIT = 0.55  # what primitives explain less of than this is clutter


def find_again(follower: Follower, specimen: Specimen, rng: np.random.Generator) -> bool:
    """Resume a missing track if its shape explains the specimen."""
    track, frame = follower.track, follower.frame
    up = frame.rig_from_fixed[:3, :3] @ frame.setting.up
    noise = max(track.noise, 0.5)
    placing = best_placing(track.genes, follower.last[:3, :3], up, specimen, edges_of(specimen, rng), noise)
    if placing.merit < 0.35:
        return False
    fix = follower.close_in(placing.pose, 6.0)
    nearer = np.linalg.norm(fix.pose[:3, 3]) / np.linalg.norm(follower.last[:3, 3])
    # To one camera, a look-alike of another size is the same thing at another range.
    if not fix.is_convincing or fix.merit < 0.35 or not (frame.setting.metric or 0.7 < nearer < 1.4):
        return False
    follower.accept(fix)
    return True


def acquire(
    frame: Frame, target: Target, specimen: Specimen, workshop: Workshop
) -> Generator[None, None, Track | None]:
    """Yields after each child. Returns nothing for what cannot be modelled."""
    track = recall(frame, target, specimen, workshop)
    if track is None:
        pose = make_pose(transform(frame.pair.pose, specimen.centre))
        hints = hints_for(frame, pose, specimen.radius, frame.setting.support)
        draft = yield from workshop.evolve(frame, specimen, frame.rig_from_fixed @ pose, hints)
        if draft.fit < _LEAST_FIT and not target.single:
            return None
        track = workshop.start_track(frame, target, draft)
        track.was_cut = specimen.is_cut
        if specimen.least_noise > MOST_NOISE:  # it is known by a rough mask alone, which shows no more later
            track.mend_after, track.least_noise = math.inf, specimen.least_noise
    return track


def is_recalled(specimen: Specimen, tracks: Sequence[Track], frame: Frame) -> bool:
    """Whether another piece of the same thing has already been recognised as the whole."""
    patch, known = specimen.patches[0], placed_together([t for t in tracks if t.name], frame.rig_from_fixed)
    return bool((miss_at(known, patch.camera, patch.pixels) < 2).mean() > 0.8)


def recall(frame: Frame, target: Target, specimen: Specimen, workshop: Workshop) -> Track | None:
    """The thing of the library that explains the specimen best, if any explains it well."""
    if not workshop.library:
        return None
    edges, up = edges_of(specimen, workshop.rng), frame.rig_from_fixed[:3, :3] @ frame.setting.up
    placings = {
        n: best_placing(g, frame_along(up), up, specimen, edges, 0.4) for n, g in workshop.library.items()
    }
    name, placing = max(placings.items(), key=lambda item: item[1].merit)
    genes, model = workshop.library[name], Model(workshop.library[name], placing.pose[None])
    if (
        placing.misfit > 0.06
        or placing.visible < 0.5
        or (placing.tally[:, AGREE] > 5).sum() < min(len(genes), 2)
    ):
        return None
    fit = overlap(workshop.renderer, model.placed, specimen)
    if fit < 0.4:
        return None
    hints = hints_for(frame, frame.pair.pose @ placing.pose, specimen.radius, frame.setting.support)
    views = [[edges.bundle(0, eye) for eye in range(len(frame.eyes))]]
    track = workshop.start_track(frame, target, Draft(model, views, hints, 0.4, fit))
    track.name = name
    return track


def first_fix(track: Track, frame: Frame) -> None:
    """In the frame that a track was modelled in, its fix comes from the edges that it was modelled on."""
    follower, tally = Follower(track, frame, NO_PARTS), np.zeros((len(track.genes), TALLY))
    evidence = evidence_of([track.views[0].bundles], frame.eyes)
    fix = fix_from(track.genes, follower.last, evidence, track.noise, follower.prior(1.0), tally)
    tally[:, EXPECTED] = tally[:, AGREE : INWARD + 1].sum(1)
    fix.expected, fix.pose = float(tally[:, EXPECTED].sum()), follower.last
    track.spacing = follower.perimeter() / max(fix.expected, 1)
    follower.accept(fix)
    track.modelled_share = 1.0 if track.name else follower.look(follower.last, follower.narrow).visible
