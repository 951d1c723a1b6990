"""Notices that the camera has moved where no TF says so, from a few edges all over the left image."""

from __future__ import annotations

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array

COLUMNS, ROWS = 8, 6
TRIED = 24  # places in each cell, of which that with the strongest edge is watched
LEAST_CONTRAST = 10  # grey levels
LEAST_CHANGED = 0.25  # share of all cells
MOST_KEPT = 0.45  # cells that are as they were, for each that has changed


class Background:
    """Each cell watches an upright and a level edge. An arm changes some; a moving camera spares few."""

    def __init__(self) -> None:
        self.shape: tuple[int, ...] = ()

    def moved(self, pair: StereoPair) -> bool:
        """Whether the picture has shifted by a few pixels since this was last so."""
        if pair.anchor == "world":
            return False
        image = pair.images[0]
        if image.shape != self.shape:
            self.shape, self.places = image.shape, _places(*image.shape)
            self._watch(image)
        left = _contrast(image, self.watched)[1] / self.contrast
        changed = np.count_nonzero((self.strong & (left < 0.4)).any(0))
        kept = np.count_nonzero((self.strong & (abs(left - 1) < 0.35)).all(0))
        if changed < LEAST_CHANGED * ROWS * COLUMNS or kept > MOST_KEPT * changed:
            return False
        self._watch(image)
        return True

    def _watch(self, image: Array) -> None:
        steps, contrasts = _contrast(image, self.places)
        best = np.abs(steps).argmax(-1)[..., None]
        self.watched = np.take_along_axis(self.places, best[None, None], -1)[..., 0]
        self.strong = np.abs(steps).max(-1) >= LEAST_CONTRAST
        self.contrast = np.where(self.strong, np.take_along_axis(contrasts, best, -1)[..., 0], 1)


def _places(height: int, width: int, channels: int) -> Array:
    """Offsets into the image, by side of the edge, value on that side, direction, cell and try."""
    half = max(1, round(width / 500))
    cells = np.indices((ROWS, COLUMNS)).reshape(2, -1, 1)
    shares = cells + np.random.default_rng(0).random((2, ROWS * COLUMNS, TRIED))
    rows, columns = (shares[0] / ROWS * height).astype(int), (shares[1] / COLUMNS * width).astype(int)
    side, along, channel = (axis.reshape(2, -1, 1, 1) for axis in np.indices((2, 3, channels)))
    across, along = half * (2 * side - 1), along - 1
    rows = np.clip(rows + np.stack([across, along], 2), 0, height - 1)
    columns = np.clip(columns + np.stack([along, across], 2), 0, width - 1)
    return (rows * width + columns) * channels + channel[:, :, None]


def _contrast(image: Array, places: Array) -> tuple[Array, Array]:
    """The step in brightness across each edge, and that as a share, which a change of light leaves alone."""
    one, other = image.take(places).sum(1, dtype=np.float32) / places.shape[1]
    return one - other, (one - other) / (one + other + 1)
