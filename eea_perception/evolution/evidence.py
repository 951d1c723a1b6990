"""What the pixels read so far have said: each ray is inside the thing, outside it, or on its edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..camera.rig import Camera
from ..scene.geometry import Array

INSIDE, EDGE, OUTSIDE = -1, 0, 1
# Rows of a bundle of rays, after the three of their direction in the rig's frame.
KIND, WEIGHT, PIXEL, FIELDS = 3, 4, 5, 7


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
    return np.vstack([camera.rays(pixels).T, kinds, weights, pixels.T]).astype(np.float32)


def evidence_of(views: Sequence[Sequence[Array]], eyes: Array) -> Evidence:
    """From a bundle (FIELDS, n) for each eye of each view."""
    counts = np.array([[bundle.shape[1] for bundle in view] for view in views])
    rays = np.zeros((*counts.shape, FIELDS, max(counts.max(), 1)), np.float32)
    for view, eye in np.ndindex(counts.shape):
        rays[view, eye, :, : counts[view, eye]] = views[view][eye]
    return Evidence(rays, counts, eyes)
