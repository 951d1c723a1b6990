"""What dense stereo can tell the cut."""

from __future__ import annotations

import math

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane
from .cut import Hints
from .depth import FATTENING, depth_of
from .masks import bounds_of, grown, pixels_of, run_down, shrunk, touching

DEPTH_ODDS = 2.0
CLEAR_RISE = 5.0  # errors of height: depth cannot outline anything lower


def depth_hints(pair: StereoPair, likely: Array, support: Plane | None, eye: int) -> Hints | None:
    """For one eye, what depth says of the thing that covers much of `likely` in the left."""
    if not pair.rig.metric:
        return None
    depth, camera = depth_of(pair), pair.cameras[eye]
    sample = depth.points_at(pair.cameras[0], pixels_of(likely, 400))
    sample = sample[depth.rise(support, sample) > 1 if support else np.isfinite(sample[:, 0])]
    if len(sample) < 100:
        return None
    distance = float(np.linalg.norm(np.median(sample, axis=0) - camera.centre))
    size = distance * math.sqrt(np.count_nonzero(likely)) / camera.focal
    blur = distance**2 / (depth.camera.focal * pair.rig.baseline)
    points, textured = depth.points[::2, ::2], depth.textured[::2, ::2]
    behind = np.linalg.norm(points - camera.centre, axis=2) > distance + size + blur
    odds = np.zeros(behind.shape)
    if support and (top := np.percentile(depth.rise(support, sample), 90)) > CLEAR_RISE:
        raised = (depth.rise(support, points) >= 1) & ~behind
        # A thing's foot is as low as the surface, so the rows below a raised patch say nothing.
        foot = 1 + math.ceil(0.5 * size / distance * depth.camera.focal / top)
        flat = depth.rise(support, points) < 1
        flat[foot:] &= ~raised[:-foot]
        behind |= flat
        if _is_on_open_ground(pair, likely, support):
            # Dense stereo fattens what is near, so only the middle of a raised patch speaks for the thing.
            sure = shrunk(raised, 1) & shrunk(textured, 1)
            odds = DEPTH_ODDS * (0.3 * shrunk(raised, 2) + sure)
    odds = np.where(behind, -DEPTH_ODDS * (1 + 0.5 * textured), odds)
    if eye == 0:  # the right eye has the left mask to go by
        odds[_in_front(pair, likely, distance - 0.1 * size - 0.3 * blur)[::2, ::2]] = -3 * DEPTH_ODDS
    told = odds != 0
    return Hints(camera.project(points[told]), odds[told], 2 * camera.focal / depth.camera.focal)


def _in_front(pair: StereoPair, likely: Array, limit: float) -> Array:
    """Small pixels on what is nearer than the limit and goes on well beyond the thing."""
    depth = depth_of(pair)
    own = grown(depth.small_mask(likely), 2 * FATTENING)
    nearer = shrunk(np.linalg.norm(depth.points - depth.camera.centre, axis=2) < limit, 1) & depth.smooth
    # Lower down, the ground before the thing is nearer too, and joins on to its front.
    _, top, _, height = bounds_of(own)
    upper = nearer & (np.arange(len(own)) < top + height / 2)[:, None]
    front = touching(upper, upper & shrunk(depth.textured, 1) & ~own)
    return shrunk(run_down(front, nearer, height), 1) & depth.textured


def _is_on_open_ground(pair: StereoPair, likely: Array, support: Plane) -> bool:
    """Not so on a shelf or a belt, where the surroundings are raised too."""
    x, y, width, height = bounds_of(likely)
    below = np.column_stack([x + width * np.linspace(0, 1, 20), np.full(20, y + 1.25 * height)])
    depth = depth_of(pair)
    return bool(np.mean(np.abs(depth.rise(support, depth.points_at(pair.cameras[0], below))) < 1.5) > 0.5)
