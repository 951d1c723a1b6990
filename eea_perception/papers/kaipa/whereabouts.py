"""Roughly where a thing is, from its outlines. The paper's authors knew where to put their first models."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...camera.rig import Camera
from ...rendering.miss import miss_at
from ...scene.geometry import Array, Plane, unit
from .committee import Committee, View
from .genome import Arena, express

_GLANCE = 1200  # pixels of each eye
_FINE = 20_000  # rays that measure a model's outline
_NOMINAL_RANGE = 1.0  # metres, where nothing gives the scale
_WIDEST = 0.45  # an arena's reach over its distance, which keeps the cameras outside it
# Errors of an outline's middle that the models do not show by differing.
_LEAST_ERROR = 0.1  # pixels
_PER_MISFIT = 0.3  # of its radius, times the square of the share of training pixels that are wrong
_PER_COVERED = 0.5  # of its radius, as the whole of it is covered
_USUAL_SWELL = 0.1  # of its area, which comes of refitting alone
_MEMORY = 6  # frames over which the models' differences are averaged


class Blot(NamedTuple):
    """An outline in one camera, in radians."""

    middle: Array  # a unit direction
    area: float
    radius: float  # root mean square, about the middle
    reach: float  # of all but its farthest specks


class Course:
    """How far the middle of a committee's outlines has moved, with the covariance of that."""

    def __init__(self, start: Array) -> None:
        self.origin, self.frames = start, 0
        self.scatter, self.size = np.zeros((3, 3)), 0.0

    def update(self, committee: Committee, cameras: Sequence[Camera], fit: float) -> tuple[Array, Array]:
        """A model that is stuck flails about, so each counts by the inverse square of its wrong pixels."""
        weights = (committee.errors + 0.1 * committee.errors.mean() + 1e-9) ** -4
        weights /= weights.sum()
        blots = [[_blot_of(model, camera) for camera in cameras] for model in express(committee.genomes)]
        area, radius = weights @ np.mean([[(b.area, b.radius) for b in eyes] for eyes in blots], axis=1)
        # One camera knows the range only from the apparent size.
        guess = math.sqrt(self.size / area) if self.frames else math.dist(self.origin, cameras[0].centre)
        points = np.array([triangulate(cameras, np.array([b.middle for b in eyes]), guess) for eyes in blots])
        point = weights @ points
        sight = point - np.mean([camera.centre for camera in cameras], axis=0)
        if not self.frames:
            self.origin, self.size = point, area * (sight @ sight)
        self.frames += 1
        pulls = weights[:, None] * (points - point)
        scatter = pulls.T @ pulls * len(points) / (len(points) - 1)
        self.scatter += (scatter - self.scatter) / min(self.frames, _MEMORY)
        covered = max(abs(area * (sight @ sight) / self.size - 1) - _USUAL_SWELL, 0)
        angle = math.hypot(
            _LEAST_ERROR / cameras[0].focal,
            radius * _PER_MISFIT * (1 - fit) ** 2,
            radius * _PER_COVERED * covered,
        )
        parallax = math.dist(cameras[0].centre, cameras[-1].centre) / math.hypot(*sight) or radius
        spread = (sight @ sight) * np.eye(3) + 2 * np.outer(sight, sight) / parallax**2
        return point - self.origin, self.scatter + angle**2 * spread


def _blot_of(model: Array, camera: Camera) -> Blot:
    pixels, step = _grid(camera, _FINE)
    miss = miss_at(model, camera, pixels) / step
    # A model that has left the picture counts as a speck where it is nearest.
    return _blot(camera, pixels, step, np.clip(0.5 + max(miss.min(), 0) - miss, 0, 1))


def glance(views: Sequence[View], support: Plane | None = None) -> tuple[Arena | None, int]:
    """The cube round what a coarse grid shows, if every view shows any, and the pixels that this read."""
    blots, read = [], 0
    for view in views:
        pixels, step = _grid(view.camera, _GLANCE)
        blots.append(_blot(view.camera, pixels, step, view.shows_object(pixels)))
        read += len(pixels)
    if not all(blot.area for blot in blots):
        return None, read
    left, middle = views[0].camera, blots[0].middle
    resting = support is not None and support.normal @ middle < -0.1
    guess = (
        -support.height_of(left.centre) / (support.normal @ middle) if support and resting else _NOMINAL_RANGE
    )
    centre = triangulate([view.camera for view in views], np.array([b.middle for b in blots]), float(guess))
    reach = max(
        min(b.reach, _WIDEST) * math.dist(centre, v.camera.centre) for b, v in zip(blots, views, strict=True)
    )
    return Arena(centre, reach), read


def triangulate(cameras: Sequence[Camera], directions: Array, guess: float) -> Array:
    """Where two cameras' rays pass closest. With one, or rays that part, the point at the guessed range."""
    if len(cameras) == 2:
        ranges = np.linalg.lstsq(directions.T * (1, -1), cameras[1].centre - cameras[0].centre, rcond=1e-6)[0]
        if ranges.min() > 0.1 * math.dist(cameras[0].centre, cameras[1].centre):
            return np.mean([c.centre for c in cameras] + ranges[:, None] * directions, axis=0)
    return cameras[0].centre + guess * unit(directions[0])


def _grid(camera: Camera, count: int) -> tuple[Array, int]:
    step = max(round(math.sqrt(camera.width * camera.height / count)), 1)
    return np.mgrid[0 : camera.width : step, 0 : camera.height : step].reshape(2, -1).T, step


def _blot(camera: Camera, pixels: Array, step: int, shares: Array) -> Blot:
    rays, shares, cell = (
        camera.rays(pixels[shares > 0]),
        shares[shares > 0].astype(float),
        step / camera.focal,
    )
    if not len(rays):
        return Blot(np.zeros(3), 0.0, 0.0, 0.0)
    middle = unit(shares @ rays)
    angles = np.linalg.norm(rays - middle, axis=1)
    radius = math.sqrt(np.average(angles**2, weights=shares) + cell**2 / 6)
    return Blot(middle, float(shares.sum()) * cell**2, radius, float(np.percentile(angles, 97)) + cell)
