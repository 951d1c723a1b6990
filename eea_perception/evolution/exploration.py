"""Exploration: a committee of models chooses the pixels to read, where its members disagree."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..camera.rig import Camera
from ..rendering.miss import as_rays, eye_of, least_miss
from ..rendering.outline import stations
from ..scene.geometry import Array

# From the committee's genes, a camera, a count and a generator, to stations and how far to probe across them.
Chooser = Callable[[Sequence[Array], Camera, int, np.random.Generator], tuple[Array, float]]

_CANDIDATES = 2000
_LEAST_REACH, _MOST_REACH = 3.0, 8.0


def disputed_places(
    committee: Sequence[Array], camera: Camera, count: int, rng: np.random.Generator
) -> tuple[Array, float]:
    """Places on the members' outlines, drawn in proportion to how far those outlines differ there."""
    eye, spacing = eye_of(camera), max(camera.width / 200, 1.0)
    places = np.vstack([stations(g, camera.lens, eye, spacing, rng.random(), _CANDIDATES) for g in committee])
    if len(places) <= count:
        return places, _MOST_REACH
    rays = as_rays(camera.rays(places[:, :2]))
    misses = np.array([least_miss(genes, eye, rays, len(places))[0] for genes in committee])
    # The floor keeps a committee that is wrong with one voice from never being told.
    dispute = np.minimum(np.ptp(misses, axis=0), _MOST_REACH) + 0.3
    chosen = np.argsort(rng.exponential(size=len(places)) / dispute)[:count]
    return places[chosen], max(float(np.median(dispute[chosen])), _LEAST_REACH)
