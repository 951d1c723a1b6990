"""A silhouette becomes a track: one that was missing, one from the library, or one newly evolved."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from ..evolution.checking import overlap
from ..evolution.evidence import evidence_of
from ..evolution.population import Model
from ..evolution.silhouette import Silhouette
from ..rendering.miss import miss_at
from ..scene.geometry import Array, frame_along, make_pose, transform
from ..segmentation.reasons import ROBOT
from ..segmentation.robot_cover import is_robots
from ..tracking.cue import AGREE
from ..tracking.follower import Follower
from ..tracking.frame import Frame
from ..tracking.pose_step import fix_on
from ..tracking.track import Track, placed_together
from .recognition import best_placing, edges_of
from .shape_builder import Draft, ShapeBuilder, hints_for

OUTSIDE_WORKSPACE = "it lies outside `workspace`"
UNKNOWN_RANGE = (  # in stereo, and with a depth camera
    "the right camera does not show it, so its range is unknown",
    "the depth image has no readings on it, so its range is unknown",
)
_NOMINAL_RANGE = 1.0  # metres, for one camera with nothing to scale by


def find_again(follower: Follower, silhouette: Silhouette, rng: np.random.Generator) -> bool:
    """Resume a missing track if its shape explains the silhouette."""
    track, frame = follower.track, follower.frame
    up = frame.up
    noise = max(track.appearance.noise, 0.5)
    placing = best_placing(
        track.genes, follower.last[:3, :3], up, silhouette, edges_of(silhouette, frame, rng), noise
    )
    if placing.merit < 0.35:
        return False
    fix = follower.close_in(placing.pose, 6.0)
    nearer = np.linalg.norm(fix.pose[:3, 3]) / np.linalg.norm(follower.last[:3, 3])
    # To one camera, a look-alike of another size is the same thing at another range.
    if not fix.is_convincing or fix.merit < 0.35 or not (frame.setting.metric or 0.7 < nearer < 1.4):
        return False
    follower.accept(fix)
    return True


def acquire(frame: Frame, silhouette: Silhouette, builder: ShapeBuilder) -> Generator[None, None, Draft]:
    """Yields after each child."""
    if not (draft := recall(frame, silhouette, builder)):
        pose = make_pose(transform(frame.pair.pose, silhouette.centre))
        hints = hints_for(frame, pose, silhouette.radius, frame.setting.support, silhouette)
        draft = yield from builder.evolve(frame, silhouette, frame.rig_from_fixed @ pose, hints)
    return replace(draft, is_cut=silhouette.is_cut)


def is_within(workspace: Sequence[float], point: Array) -> bool:
    return not workspace or bool((point >= workspace[:3]).all() and (point <= workspace[3:]).all())


def why_left_out(workspace: Sequence[float], frame: Frame, silhouette: Silhouette) -> str:
    """By the user's settings; empty if it is not."""
    if not is_within(workspace, transform(frame.pair.pose, silhouette.centre)):
        return OUTSIDE_WORKSPACE
    depth = float(silhouette.centre[2]) if frame.setting.metric else None
    return ROBOT if is_robots(frame.pair, silhouette.patches[0].pixels, depth) else ""


def depth_on_support(frame: Frame, pixels: Array) -> float:
    """To one camera: where a thing at these left pixels would be if it stood on the support."""
    if frame.setting.support is None:
        return _NOMINAL_RANGE
    floor, rays = frame.setting.support.moved(frame.rig_from_fixed), frame.cameras[0].rays(pixels)
    if (rays @ floor.normal).min() > -0.07:  # too near the horizon to tell
        return _NOMINAL_RANGE
    return float(floor.offset / (rays / rays[:, 2:] @ floor.normal).min())


def is_recalled(silhouette: Silhouette, tracks: Sequence[Track], frame: Frame) -> bool:
    """Whether another piece of the same thing has already been recognised as the whole."""
    patch, known = (
        silhouette.patches[0],
        placed_together([t for t in tracks if t.shape.name], frame.rig_from_fixed),
    )
    return bool((miss_at(known, patch.camera, patch.pixels) < 2).mean() > 0.8)


def recall(frame: Frame, silhouette: Silhouette, builder: ShapeBuilder) -> Draft | None:
    """The thing of the library that explains the silhouette best, if any explains it well."""
    if not builder.library:
        return None
    edges, up = edges_of(silhouette, frame, builder.rng), frame.up
    noise = max(silhouette.least_noise, 0.4)
    placings = {
        n: best_placing(g, frame_along(up), up, silhouette, edges, noise) for n, g in builder.library.items()
    }
    name, placing = max(placings.items(), key=lambda item: item[1].merit)
    genes, model = builder.library[name], Model(builder.library[name], placing.pose[None])
    if (
        placing.misfit > 0.06
        or placing.visible < 0.5
        or (placing.tally[:, AGREE] > 5).sum() < min(len(genes), 2)
    ):
        return None
    fit = overlap(builder.renderer, model.placed, silhouette)
    if fit < 0.4:
        return None
    hints = hints_for(frame, frame.pair.pose @ placing.pose, silhouette.radius, frame.setting.support)
    views = [[edges.bundle(0, eye) for eye in range(len(frame.eyes))]]
    return Draft(model, views, hints, silhouette, noise, fit, name=name)


def first_fix(track: Track, frame: Frame) -> None:
    """In the frame that a track was modelled in, its fix comes from the edges that it was modelled on."""
    follower = Follower(track, frame)
    if track.appearance.landmarks:
        follower.accept(follower.look(follower.last, follower.narrow, stiffness=1e4))
        return
    evidence = evidence_of([track.shape.views[0].bundles], frame.eyes)
    fix = fix_on(track.genes, follower.last, evidence, track.appearance.noise, follower.prior(1.0))
    fix.pose = follower.last
    track.appearance.spacing = follower.perimeter() / max(fix.expected, 1)
    follower.accept(fix)
    track.shape.modelled_share = (
        1.0 if track.shape.name else follower.look(follower.last, follower.narrow).visible
    )
