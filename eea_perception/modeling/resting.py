"""Once all the things in a first frame are modelled, each is fitted again knowing of the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, permutations

import numpy as np

from ..evolution.mutation import NO_PARTS
from ..evolution.silhouette import Silhouette
from ..rendering.genes import moved, parts_of
from ..scene.geometry import Array, Plane, unit
from ..scene.observation import Light
from ..tracking.follower import Follower
from ..tracking.frame import Frame
from ..tracking.track import Track
from .contacts import extent_along, top_beneath
from .reshaping import polish_on, refine
from .shape_builder import ShapeBuilder, hints_for


def settle(tracks: Sequence[Track], frame: Frame, builder: ShapeBuilder, fewest: int) -> Plane | None:
    """Each rests on another or on the support, and is hidden by those in front. Returns the support.

    Where stereo found no surface, as on a plain floor, `fewest` things with level undersides show it.
    """
    support, up = frame.setting.support, frame.setting.up
    for _ in range(2 if len(tracks) > 1 else 1):
        support = frame.setting.support or _common_floor(tracks, frame, fewest)
        for track in sorted(tracks, key=lambda track: float(track.motion.pose[:3, 3] @ up)):
            if track.shape.name:
                continue
            others = [other for other in tracks if other is not track]
            follower = Follower(track, frame, _in_the_way(track, others, frame))
            solids = [moved(other.genes, other.motion.pose) for other in others]
            under = top_beneath(moved(track.genes, track.motion.pose), solids, up, follower.pixel / 2)
            track.shape.hints = hints_for(
                frame, track.motion.pose, track.shape.hints.radius, under or support, track.shape.silhouette
            )
            if track.appearance.landmarks:
                (view,) = track.shape.views
                polish_on(
                    track,
                    frame,
                    view.bundles,
                    view.pose,
                    track.shape.silhouette.least_noise,
                    builder,
                    afresh=True,
                )
            elif follower.look(follower.last, follower.narrow).visible > 0.5:
                refine(follower, builder, afresh=True)
    return support


def note_occluders(silhouettes: Sequence[Silhouette], up: Array) -> None:
    """Of things in one frame, each may be hidden by those above it, and by nearer ones that are not below."""
    for silhouette, other in permutations(silhouettes, 2):
        rise = (other.centre - silhouette.centre) @ up / (other.radius + silhouette.radius)
        nearer = np.linalg.norm(other.centre) < np.linalg.norm(silhouette.centre)
        close = np.linalg.norm(unit(other.centre) - unit(silhouette.centre)) * silhouette.centre[2] < 1.5 * (
            other.radius + silhouette.radius
        )
        if close and rise > (-0.3 if nearer else 0.3):
            silhouette.occluders += enumerate(other.patches)


def light_on(tracks: Sequence[Track], frame: Frame, floor: Plane) -> Light:
    """Also gives each part its own colour, free of that light."""
    from ..evolution.light import estimate_light

    parts = [part for track in tracks for part in parts_of(moved(track.genes, track.motion.pose))]
    light, colours = estimate_light(frame.pair, parts, floor)
    frame.pixels = frame.area
    unused = iter(colours)
    for track in tracks:
        track.shape.build = replace(track.shape.build, colours=tuple(islice(unused, len(track.genes))))
    return light


def _in_the_way(track: Track, others: Sequence[Track], frame: Frame) -> Array:
    """The placed parts of those that look the same, or that are nearer and not underneath."""
    up, eye = frame.setting.up, frame.pair.pose[:3, 3]
    lowest, highest = _extent(track, up)
    parts = [NO_PARTS]
    for other in others:
        nearer = np.linalg.norm(other.motion.pose[:3, 3] - eye) < np.linalg.norm(
            track.motion.pose[:3, 3] - eye
        )
        height = other.motion.pose[:3, 3] @ up
        if track.mistakes(other) or height > highest or (nearer and height > lowest):
            parts.append(other.placed(frame.rig_from_fixed))
    return np.vstack(parts)


def _extent(track: Track, up: Array) -> tuple[float, float]:
    return extent_along(parts_of(moved(track.genes, track.motion.pose)), up)


def _common_floor(tracks: Sequence[Track], frame: Frame, fewest: int) -> Plane | None:
    up = frame.setting.up
    if not tracks or frame.setting.up_source == "level":
        return None
    lowest, highest = np.array([_extent(track, up) for track in tracks]).T
    level = lowest[lowest < lowest.min() + 0.25 * np.median(highest - lowest)]
    return (
        Plane(up, float(np.median(level)), float(level.std() / len(level))) if len(level) >= fewest else None
    )
