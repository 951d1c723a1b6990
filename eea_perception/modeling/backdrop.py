"""The colours on a thing and around it: its target learns from them, and they tell hidden from gone."""

from __future__ import annotations

import numpy as np

from ..rendering.genes import AXES, CENTRE
from ..rendering.outline import NORMAL_X, PART, stations
from ..scene.geometry import Array
from .frame import Frame
from .locating import GOLDEN, ROOM
from .track import Track

_BEYOND = 5  # pixels outside the outline
_SAME_COLOUR, _MOSTLY = 20, 0.7


def learn_colours(track: Track, frame: Frame) -> None:
    if track.target.single:
        track.look_alikes.clear()
    for eye in range(len(frame.cameras) if track.target.single else 1):
        inside, outside = _colours_around(track, frame, eye)
        track.target.adapt(eye, inside, outside)
        if eye == 0:
            track.backdrop = outside


def is_bare(track: Track, frame: Frame) -> bool:
    """Whether its place now looks like what used to surround it."""
    inside, backdrop = _colours_around(track, frame, 0)[0].astype(int), track.backdrop
    if backdrop is None or not len(backdrop) or not len(inside):
        return False
    return bool((np.abs(inside[:, None] - backdrop).max(2).min(1) < _SAME_COLOUR).mean() > _MOSTLY)


def _colours_around(track: Track, frame: Frame, eye: int) -> list[Array]:
    """Colours from within its outline, and from a little way outside."""
    camera, image, placed = frame.cameras[eye], frame.pair.images[eye], track.placed(frame.rig_from_fixed)
    places = stations(placed, camera.lens, frame.eyes[eye], track.spacing, 0.5, ROOM)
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
