"""Whether a thing that was not found is hidden or gone, and why."""

from __future__ import annotations

import math

import numpy as np

from ..rendering.genes import AXES, CENTRE
from ..rendering.outline import NORMAL_X, PART, stations
from ..scene.geometry import Array
from .cue import GOLDEN, ROOM
from .frame import Frame
from .track import STILL, Track

_BEYOND = 5  # pixels outside the outline
_SAME_COLOUR, _MOSTLY = 20, 0.7
_GONE_AFTER, _HIDDEN_AT_MOST = 0.3, 10.0  # seconds
_AT_BORDER = 0.4  # of its radius: with its middle this near the border, too little of it may be left


def miss(track: Track, frame: Frame, expected: Array) -> None:
    """Lost at once beyond the border. Within it, hidden while something else shows in its place."""
    presence, stamp = track.presence, frame.stamp
    track.motion.velocity, track.motion.last_turn, track.motion.stillness = STILL, 0.0, None
    if track.is_lost:
        return
    presence.bare_since = min(presence.bare_since, stamp) if _is_bare(track, frame) else math.inf
    if _is_out_of_view(expected[:3, 3], track.shape.hints.radius, frame):
        presence.state, presence.reason = "lost", "left the image"
    elif stamp - presence.bare_since >= _GONE_AFTER:
        presence.state, presence.reason = "lost", "gone from its place"
    else:
        is_overdue = stamp - presence.seen_at > _HIDDEN_AT_MOST and not presence.gripped
        presence.state, presence.reason = "lost" if is_overdue else "hidden", "covered"


def note_surroundings(track: Track, frame: Frame) -> None:
    track.presence.surroundings = _colours_around(track, frame)[1]


def _is_out_of_view(centre: Array, radius: float, frame: Frame) -> bool:
    for camera in frame.cameras:
        (x, y), margin = camera.project(centre)[0], _AT_BORDER * radius * camera.focal / math.hypot(*centre)
        if margin < x < camera.width - margin and margin < y < camera.height - margin:
            return False
    return True


def _is_bare(track: Track, frame: Frame) -> bool:
    """Whether its place now looks like what used to surround it."""
    inside, around = _colours_around(track, frame)[0].astype(int), track.presence.surroundings
    if around is None or not len(around) or not len(inside):
        return False
    return bool((np.abs(inside[:, None] - around).max(2).min(1) < _SAME_COLOUR).mean() > _MOSTLY)


def _colours_around(track: Track, frame: Frame) -> list[Array]:
    """In the left eye: colours from within its outline, and from a little way outside."""
    camera, image, placed = frame.cameras[0], frame.images[0], track.placed(frame.rig_from_fixed)
    places = stations(placed, camera.lens, frame.eyes[0], track.appearance.spacing, 0.5, ROOM)
    rim, normals = places[:, :NORMAL_X], places[:, NORMAL_X:PART]
    middles = np.nan_to_num(camera.project(placed[:, CENTRE:AXES]))[places[:, PART].astype(int)]
    depths = (0.15 + np.arange(len(places)) * GOLDEN % 0.85)[:, None]
    colours = []
    for pixels in (rim + depths * (middles - rim), rim + _BEYOND * normals):
        x, y = np.rint(pixels).astype(int).T
        held = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
        colours.append(image[y[held], x[held]])
    frame.pixels += 2 * len(places)
    return colours
