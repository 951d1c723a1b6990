"""What depth shows under a thing that is above the support: free space, or something unmodelled."""

from __future__ import annotations

import math

import numpy as np

from ..rendering.genes import moved, parts_of
from ..scene.geometry import Array, inverse, transform, unit
from ..scene.observation import Beneath
from ..segmentation.depth import DepthView, overview_of
from ..segmentation.masks import bounds_round, clipped, grown, values_at
from ..segmentation.support import RELIEF
from ..tracking.altimeter import Altimeter
from ..tracking.co_motion import Shot
from ..tracking.frame import Frame
from ..tracking.track import Track
from .contacts import extent_along
from .targets import EVERYTHING

_CLEAR, _LEVEL, _DEEPEST = (
    0.02,
    0.008,
    0.05,
)  # metres: above the support; off its foot; looked at beneath that
_STILL = 0.2  # seconds
_LEAST_POINTS = 15


def note_beneath(track: Track, frame: Frame) -> None:
    """Once when it is new, and once each time that it comes to rest. One camera has to watch it move."""
    if not frame.setting.metric:
        return _note_height(track, frame)
    presence, place = track.presence, track.motion.pose[:3, 3]
    if presence.stopped is None:
        presence.beneath, presence.stopped = _beneath(track, frame), (np.inf, place)
    elif np.abs(place - presence.stopped[1]).max() > _LEVEL / 2:
        presence.beneath, presence.stopped = "", (frame.stamp, place)
    elif frame.stamp > presence.stopped[0] + _STILL:
        presence.beneath, presence.stopped = _beneath(track, frame), (np.inf, place)
    return None


def _note_height(track: Track, frame: Frame) -> None:
    motion, landmarks = track.motion, track.appearance.landmarks
    if landmarks is None or motion.fix is None:
        return
    outline = landmarks.outline_at(frame.cameras[0], motion.fix.pose)
    if not math.prod(clipped(bounds_round(outline), frame.images[0].shape)[2:]):
        return
    shot = Shot(frame.stamp, frame.images[0], frame.pair.cameras[0], outline)
    motion.altimeter = motion.altimeter or Altimeter(shot, track.reported[:3, 3], frame.setting.up)
    if track.appearance.spec.lower() not in EVERYTHING:
        motion.altimeter.attachment = None
    frame.pixels += motion.altimeter.update(shot)


def _beneath(track: Track, frame: Frame) -> Beneath:
    support, centre = frame.setting.support, track.motion.pose[:3, 3]
    if support is None:
        return ""
    gap = extent_along(parts_of(moved(track.genes, track.motion.pose)), support.normal)[0] - support.offset
    if gap < _CLEAR:
        return ""
    frame.pixels = frame.area
    view, up = overview_of(frame.pair), frame.rig_from_fixed[:3, :3] @ support.normal
    foot = transform(inverse(frame.pair.pose), centre - (support.height_of(centre) - gap) * support.normal)
    own, radius = (
        view.covered_by(frame.mask_of(track.genes, frame.rig_from_fixed @ track.motion.pose)),
        track.shape.hints.radius,
    )
    offsets = view.points[grown(own, 8) & ~grown(own, 2) & view.trusted] - foot
    is_level = (np.abs(offsets @ up) < _LEVEL) & (np.linalg.norm(offsets, axis=1) < 2.5 * radius)
    if is_level.sum() > max(_LEAST_POINTS, 0.25 * len(offsets)):
        return "solid"
    return "free" if _sees_past(view, foot, up, min(0.7 * gap, _DEEPEST), radius) else ""


def _sees_past(view: DepthView, foot: Array, up: Array, depth: float, radius: float) -> bool:
    down, along = np.meshgrid(np.linspace(0.3, 1, 6) * depth, np.linspace(-0.7, 0.7, 15) * radius)
    points = foot + np.outer(along, unit(np.cross(up, foot))) - np.outer(down, up)
    pixels = view.camera.project(points)
    measured = values_at(view.trusted, pixels)
    is_behind = values_at(view.disparity, pixels) < 0.975 * view.scale / points[:, 2] - RELIEF / 2
    return bool(measured.mean() > 0.2 and is_behind[measured].mean() > 0.6)
