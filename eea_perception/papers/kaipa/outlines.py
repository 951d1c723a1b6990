"""What models predict at pixels: object or background, by compiled rays or by pybullet."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...camera.rig import Camera
from ...compiled import kernel
from ...rendering.genes import parts_of
from ...rendering.miss import as_rays, eye_of, least_miss
from ...scene.geometry import Array


class Probes:
    """Raw pixels (n, 2) of one camera with their rays, of which the first `count` are in use."""

    def __init__(self, camera: Camera, pixels: Array) -> None:
        self.camera, self.pixels, self.count = camera, pixels, len(pixels)
        self.eye, self.rays = eye_of(camera), as_rays(camera.rays(pixels))
        self.drawn: dict[bytes, Array] = {}  # what pybullet has made of single parts at these pixels


# Rows of genes (models, parts, 16) and probes in; whether each model covers each probe, (models, count), out.
Outliner = Callable[[Array, Probes], Array]


def outliner(renderer: str) -> Outliner:
    if renderer == "rays":
        return lambda models, probes: _covered(models, probes.eye, probes.rays, probes.count)
    from ...rendering.bullet import BulletRenderer

    bullet = BulletRenderer()

    def drawn(part: Array, probes: Probes) -> Array:
        key = part.tobytes()  # a child shares about half of its parts with its parent
        if key not in probes.drawn:
            pixels = probes.pixels[: probes.count]
            probes.drawn[key] = bullet.index_along(parts_of(part[None]), probes.camera, pixels) >= 0
        return probes.drawn[key]

    def covered(models: Array, probes: Probes) -> Array:
        return np.any([[drawn(part, probes) for part in model] for model in models], axis=1)

    return covered


@kernel
def _covered(models: Array, eye: Array, rays: Array, count: int) -> Array:
    covered = np.empty((len(models), count), np.bool_)
    for model in range(len(models)):
        miss = least_miss(models[model], eye, rays, count)[0]
        for n in range(count):
            covered[model, n] = miss[n] <= 0
    return covered
