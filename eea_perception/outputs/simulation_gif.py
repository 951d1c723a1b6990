"""The animation of a what-if."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..camera.rig import Camera, pinhole_rig
from ..messages.overlay import draw_outlines, write_label
from ..physics.bodies import bounds_of
from ..physics.outcome import SHOTS_A_SECOND, Outcome
from ..rendering.bullet import BulletRenderer
from ..scene.geometry import Plane, make_pose, rotation_from_vector, unit
from ..scene.observation import Light
from ..scene.parts import Part
from .gif import write_gif

_FLOOR = Plane(np.array((0.0, 0.0, 1.0)), 0.0)
LIGHT = Light(unit((0.45, 0.4, -0.8)), 0.6, (0.5, 0.5, 0.5), (0.88, 0.88, 0.86))
_MOST_FRAMES = 60
_FOCAL, _WIDTH, _HEIGHT = 700, 480, 360


def animate(outcome: Outcome, path: Path | str) -> None:
    """A GIF from the camera's side, in which outlines stay where things began."""
    step = max(2, math.ceil(len(outcome.shots) / _MOST_FRAMES))
    numbers = [*range(0, len(outcome.shots) - 1, step), len(outcome.shots) - 1]
    camera = _camera_on([part for n in numbers for part in outcome.shots[n]])
    renderer, images = BulletRenderer(), []
    for n in numbers:
        image, _, index = renderer.picture(outcome.shots[n], camera, LIGHT, _FLOOR)
        traced = image.copy()
        draw_outlines(traced, outcome.shots[0], camera, (130, 130, 130))
        image = np.where(index[..., None] < 0, traced, image)
        write_label(image, f"{n / SHOTS_A_SECOND:.1f} s", (10, 22))
        images.append(image)
    write_gif(Path(path), images, SHOTS_A_SECOND / step)


def _camera_on(parts: Sequence[Part]) -> Camera:
    """Looks down along y, from far enough to see them all."""
    least, most = bounds_of(parts)
    rotation = rotation_from_vector((-math.radians(90 + 25), 0, 0))
    distance = 1.05 * np.linalg.norm(most - least) * _FOCAL / _HEIGHT
    camera = pinhole_rig(_WIDTH, _HEIGHT, _FOCAL).cameras[0]
    return camera.moved(make_pose((least + most) / 2 - distance * rotation[:, 2], rotation))
