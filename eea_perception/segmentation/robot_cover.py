"""What the robot's own mask says of a thing's pixels. The robot may also stand behind the thing."""

from __future__ import annotations

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from .masks import evenly, grown, pixels_of, share_in, shrunk, tidied, values_at

_CLEARLY_BEFORE = 1.05  # the robot's depth over the thing's
_MOSTLY, _LEAST_LEFT = 0.75, 0.25  # shares of a mask


def is_robots(pair: StereoPair, pixels: Array, depth: float | None) -> bool:
    """Whether these left pixels (n, 2), which show something at this depth if it is known, are the robot."""
    if not pair.ignored:
        return False
    return bool(np.mean(values_at(pair.ignored(0), pixels) < _CLEARLY_BEFORE * (depth or np.inf)) > _MOSTLY)


def without_robot(pair: StereoPair, eye: int, mask: Array, depth: float | None) -> tuple[Array, Array]:
    """A thing's mask less any finger that it took in; and points in the rig's frame that hide its outline."""
    if not pair.ignored:
        return mask, np.zeros((0, 3))
    cover = pair.ignored(eye) < _CLEARLY_BEFORE * (depth or np.inf)
    rest = tidied(grown(shrunk(mask & ~cover, 1), 1))
    if share_in(mask, rest) < _LEAST_LEFT:  # the margin alone may cover a small thing
        return mask, np.zeros((0, 3))
    camera = pair.rig.cameras[eye]
    rays = camera.rays(evenly(pixels_of(cover & grown(rest, 6)), 600))
    return rest, camera.centre + rays / rays[:, 2:] * (depth or 1.0)
