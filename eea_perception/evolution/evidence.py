"""What the pixels read so far have said: each ray is inside the thing, outside it or on its edge, or
meets its surface at a measured range.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..camera.rig import Camera
from ..scene.geometry import Array

INSIDE, EDGE, OUTSIDE, SURFACE = -1, 0, 1, 2
# Rows of a bundle of rays, after the three of their direction in the rig's frame.
# OFFSET is by how many pixels the model is known to miss the real thing there. RANGE and SCALE are of
# SURFACE rays: metres, and the pixels that an error of a metre counts as.
KIND, WEIGHT, OFFSET, RANGE, SCALE, PIXEL, FIELDS = 3, 4, 5, 6, 7, 8, 10


class Evidence(NamedTuple):
    """Rays by view and eye. A view is one frame; a model is placed in each by a pose of its own."""

    rays: Array  # (views, eyes, FIELDS, room) float32
    counts: Array  # (views, eyes)
    eyes: Array  # (eyes, 4): see rendering.miss

    def bundle(self, view: int, eye: int) -> Array:
        return self.rays[view, eye, :, : self.counts[view, eye]]

    def edge_count(self) -> int:
        return int(np.count_nonzero((self.rays[:, :, KIND] == EDGE) & (self.rays[:, :, WEIGHT] > 0)))


def bundle_of(camera: Camera, pixels: Array, kinds: Array, weights: Array) -> Array:
    return np.vstack([camera.rays(pixels).T, kinds, weights, np.zeros((3, len(pixels))), pixels.T]).astype(
        np.float32
    )


def surface_bundle(camera: Camera, points: Array, scale: float) -> Array:
    bundle = bundle_of(camera, camera.project(points), np.full(len(points), SURFACE), np.ones(len(points)))
    bundle[RANGE], bundle[SCALE] = np.linalg.norm(points - camera.centre, axis=1), scale
    return bundle


def evidence_of(views: Sequence[Sequence[Array]], eyes: Array) -> Evidence:
    """From a bundle (FIELDS, n) for each eye of each view, or for its left eye alone."""
    views = [[*view, view[0][:, :0]][: len(eyes)] for view in views]
    counts = np.array([[bundle.shape[1] for bundle in view] for view in views])
    rays = np.zeros((*counts.shape, FIELDS, max(counts.max(), 1)), np.float32)
    for view, eye in np.ndindex(counts.shape):
        rays[view, eye, :, : counts[view, eye]] = views[view][eye]
    return Evidence(rays, counts, eyes)
