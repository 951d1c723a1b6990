"""Which way is up in one picture, by the lines of walls, tables and whatever else is upright or level."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.rig import Camera
from ..scene.geometry import Array, unit

_WIDTH, _SHORTEST, _MOST_LINES = 640, 22, 160  # pixels; pixels; lines
# Degrees. Cameras that watch a table mostly look down at it, and are seldom rolled.
_USUAL_PITCH, _PITCH_SPREAD, _ROLL_SPREAD = 40.0, 20.0, 4.0
_PITCHES, _ROLLS, _HEADINGS = np.arange(4, 88, 3), np.arange(-12, 13, 3), np.arange(0, 90, 3)
_AIM = 0.03  # radians by which a line may miss its direction
_LEVEL = 0.8  # the weight of a level line beside an upright one: things lie at any angle
_PRIOR = 0.02  # of the lines' length, that one deviation from the usual costs


def up_in(image: Array, camera: Camera) -> Array:
    """In the rig's frame. With no lines to go by, it is that of a camera at the usual pitch."""
    normals, weights = _lines_of(image, camera)
    pitches, rolls = (angles.ravel() for angles in np.meshgrid(_PITCHES, _ROLLS))
    pitch, roll, heading = np.radians(pitches), np.radians(rolls), np.radians(_HEADINGS)[:, None, None]
    ups = np.column_stack([np.sin(roll) * np.cos(pitch), -np.cos(roll) * np.cos(pitch), -np.sin(pitch)])
    right = np.column_stack([np.cos(roll), np.sin(roll), np.zeros_like(roll)])
    upright, across, ahead = (
        (way @ normals.T).astype(np.float32) for way in (ups, right, np.cross(ups, right))
    )
    cosine, sine = np.cos(heading, dtype=np.float32), np.sin(heading, dtype=np.float32)
    level = np.minimum(np.abs(cosine * across + sine * ahead), np.abs(cosine * ahead - sine * across))
    support = (np.maximum(_closeness(upright), _LEVEL * _closeness(level)) @ weights).max(0)
    unusual = ((pitches - _USUAL_PITCH) / _PITCH_SPREAD) ** 2 + (rolls / _ROLL_SPREAD) ** 2
    odds = np.exp((scores := support / _PRIOR - unusual / 2) - scores.max())
    return unit(odds @ ups)


def _closeness(sines: Array) -> Array:
    return 1 / (1 + (sines / _AIM) ** 2)


def _lines_of(image: Array, camera: Camera) -> tuple[Array, Array]:
    """The normal of each line's plane through the eye, and its share of their length."""
    scale = max(image.shape) / _WIDTH
    grey = cv2.resize(
        image.mean(2).astype(np.uint8), None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA
    )
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    ends = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2)
    lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    # Borders, bars and captions run exactly along the picture's own axes.
    is_slanted = np.abs(ends[:, 0] - ends[:, 1]).min(1) > 0.003 * lengths
    chosen = np.argsort(-lengths * is_slanted)[
        : min(np.count_nonzero(is_slanted & (lengths > _SHORTEST)), _MOST_LINES)
    ]
    first, last = (camera.rays(scale * ends[chosen, end]) for end in (0, 1))
    return unit(np.cross(first, last)), lengths[chosen] / (lengths[chosen].sum() + _WIDTH)
