"""Whether a window of the images is as it was, from a few pixels: all that a thing at rest costs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..compiled import kernel
from ..scene.geometry import Array
from ..scene.observation import Rectangle
from .frame import Frame

_GRID = (np.indices((8, 8)).reshape(2, -1).T + 0.5) / 8
_QUIET = 0.75  # of the picture: the rest may be moving
_LEAST_CHANGE = 0.8  # grey levels, on average


def grid_over(window: Rectangle) -> Array:
    return _GRID * window[2:] + window[:2]


class Stillness:
    """Noise is measured alongside, as the usual change all over the picture."""

    def __init__(self, frame: Frame, pixels: Sequence[Array]) -> None:
        """`pixels` (n, 2) are those to watch, in the first eyes."""
        self._pose = frame.pair.pose.tobytes()
        self._places = [
            _places_of(np.ascontiguousarray(watched, float), camera.width, camera.height)
            for camera, watched in zip(frame.cameras, pixels, strict=False)
        ]
        self._then = self._now = self._read(frame)

    def renew(self) -> None:
        """Go on from the frame that was last compared."""
        self._then = self._now

    def change(self, frame: Frame) -> float:
        """In units of what noise explains: up to 1, nothing has moved."""
        if frame.pair.pose.tobytes() != self._pose:
            return np.inf
        self._now = self._read(frame)
        return max(map(_change, self._now, self._then))

    def _read(self, frame: Frame) -> list[Array]:
        frame.pixels += sum(map(len, self._places))
        return [
            image.reshape(-1, image.shape[2]).take(places, 0)
            for image, places in zip(frame.images, self._places, strict=False)
        ]


@kernel
def _places_of(pixels: Array, width: int, height: int) -> Array:
    """Flat indices: of the grid over the whole picture, then of the pixels."""
    places = np.empty(len(_GRID) + len(pixels), np.int64)
    for n in range(len(places)):
        if n < len(_GRID):
            x, y = _GRID[n, 0] * width, _GRID[n, 1] * height
        else:
            x, y = pixels[n - len(_GRID), 0] + 0.5, pixels[n - len(_GRID), 1] + 0.5
        places[n] = min(max(int(y), 0), height - 1) * width + min(max(int(x), 0), width - 1)
    return places


@kernel
def _change(now: Array, then: Array) -> float:
    counts, watched, channels = np.zeros(256), 0.0, now.shape[1]
    for n in range(len(now)):
        for c in range(channels):
            change = abs(np.int64(now[n, c]) - np.int64(then[n, c]))
            if n < len(_GRID):
                counts[change] += 1
            else:
                watched += change
    left = quiet = _QUIET * len(_GRID) * channels
    usual = 0.0
    for level in range(len(counts)):
        usual, left = usual + level * min(counts[level], left) / quiet, max(left - counts[level], 0.0)
    return watched / max((len(now) - len(_GRID)) * channels, 1) / (2.4 * min(usual, 3.0) + _LEAST_CHANGE)
