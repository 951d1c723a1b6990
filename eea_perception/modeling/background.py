"""Notices that the camera has moved where no TF says so, from a few edges all over the left image."""

from __future__ import annotations

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array

COLUMNS, ROWS = 8, 6
TRIED = 48  # places in each cell, of which that with the strongest edge is watched
LEAST_CONTRAST = 12  # grey levels
CHANGED_CELLS = 0.4  # as a share of all: more than an arm covers


class Background:
    """Each cell watches two pairs of pixels: one astride an upright edge, and one astride a level edge."""

    def __init__(self) -> None:
        self.shape: tuple[int, ...] = ()

    def moved(self, pair: StereoPair) -> bool:
        """Whether the picture has shifted by a few pixels since this was last so."""
        if pair.anchor == "world":
            return False
        image = pair.images[0]
        if image.shape != self.shape:
            self.shape, self.places = image.shape, _places(*image.shape[:2])
            self._watch(image)
        faded = _contrast(image, self.watched)[1] * self.contrast < 0.4 * self.contrast**2
        if np.count_nonzero((self.strong & faded).any(0)) < CHANGED_CELLS * ROWS * COLUMNS:
            return False
        self._watch(image)
        return True

    def _watch(self, image: Array) -> None:
        steps, contrasts = _contrast(image, self.places)
        best = np.abs(steps).argmax(-1)[..., None]
        self.watched = np.take_along_axis(self.places, best[None, None], -1)[..., 0]
        self.contrast = np.take_along_axis(contrasts, best, -1)[..., 0]
        self.strong = np.abs(steps).max(-1) >= LEAST_CONTRAST


def _places(height: int, width: int) -> Array:
    """Indexed by row or column, side of the edge, direction across it, cell and try."""
    half = max(1, round(width / 500))
    cells = np.indices((ROWS, COLUMNS)).reshape(2, 1, 1, -1, 1)
    within = np.random.default_rng(0).random((2, 1, 2, ROWS * COLUMNS, TRIED))
    size = np.reshape((height, width), (2, 1, 1, 1, 1))
    centres = (cells + within) / np.reshape((ROWS, COLUMNS), size.shape) * size
    steps = half * np.eye(2)[:, None, :] * np.array([-1, 1])[:, None]
    return np.clip(centres + steps[..., None, None], 0, size - 1).astype(int)


def _contrast(image: Array, places: Array) -> tuple[Array, Array]:
    """The step in brightness across each pair, and that as a share, which a change of light leaves alone."""
    one, other = image[places[0], places[1], image.shape[2] // 2].astype(float)
    return one - other, (one - other) / (one + other + 1)
