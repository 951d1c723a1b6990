"""Whether a window of the images is as it was, from a few pixels: all that a thing at rest costs."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rectangle
from .frame import Frame

_GRID = (np.indices((8, 8)).reshape(2, -1).T + 0.5) / 8
_LEAST_CHANGE = 0.8  # grey levels, on average


def grid_over(window: Rectangle) -> Array:
    return _GRID * window[2:] + window[:2]


class Stillness:
    """Noise is measured alongside, as the usual change all over the picture."""

    def __init__(self, frame: Frame, pixels: Sequence[Array]) -> None:
        """`pixels` (n, 2) are those to watch, in the first eyes."""
        self._pose, self._places = frame.pair.pose.tobytes(), []
        for camera, watched in zip(frame.cameras, pixels, strict=False):
            size = np.array((camera.width, camera.height))
            x, y = np.vstack([_GRID * size, watched + 0.5]).clip(0, size - 1).astype(int).T
            self._places.append(y * camera.width + x)
        self._then = self._now = self._read(frame)

    def renew(self) -> None:
        """Go on from the frame that was last compared."""
        self._then = self._now

    def change(self, frame: Frame) -> float:
        """In units of what noise explains: up to 1, nothing has moved."""
        if frame.pair.pose.tobytes() != self._pose:
            return np.inf
        most, self._now = 0.0, self._read(frame)
        for now, then in zip(self._now, self._then, strict=True):
            changes = cv2.absdiff(now, then)
            usual = np.sort(changes[: len(_GRID)], None)[: changes[: len(_GRID)].size * 3 // 4]
            most = max(
                most,
                int(changes[len(_GRID) :].sum())
                / max(changes[len(_GRID) :].size, 1)
                / (2.4 * min(cv2.mean(usual)[0], 3.0) + _LEAST_CHANGE),
            )
        return most

    def _read(self, frame: Frame) -> list[Array]:
        frame.pixels += sum(map(len, self._places))
        return [
            image.reshape(-1, image.shape[2]).take(places, 0)
            for image, places in zip(frame.images, self._places, strict=False)
        ]
