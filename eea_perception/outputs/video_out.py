"""overlay.mp4: the footage with the model drawn over it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..errors import InputError
from ..messages.overlay import draw_overlay, ink_of, name_of, write_label
from ..parameters import Parameters
from ..scene.geometry import Array
from ..scene.structure import Event

if TYPE_CHECKING:
    from ..perception import Result

_TIMED = 8  # frames held back, whose stamps give the frame rate
_CAPTION_SECONDS = 1.0


class VideoWriter:
    """One frame of video for each frame tracked, at the rate and size of the first few."""

    def __init__(self, out: Path, parameters: Parameters) -> None:
        self._path = Path(out) / "overlay.mp4"
        self._captions = Captions()
        self._held: list[tuple[float, Array]] = []
        self._video: cv2.VideoWriter | None = None
        self._size = (0, 0)

    def add(self, result: Result) -> None:
        self._held.append((result.pair.stamp, self._captions.picture(result)))
        if self._video or len(self._held) == _TIMED:
            self._write_held()

    def close(self) -> None:
        if self._held:
            self._write_held()
        if self._video:
            self._video.release()

    def _write_held(self) -> None:
        self._video = self._video or self._open()
        for _, image in self._held:
            self._video.write(cv2.resize(image, self._size))
        self._held.clear()

    def _open(self) -> cv2.VideoWriter:
        steps = np.diff([stamp for stamp, _ in self._held])
        rate = float(np.clip(1 / np.median(steps[steps > 0]), 1, 240)) if (steps > 0).any() else 30.0
        height, width, _ = self._held[0][1].shape
        self._size = (width + width % 2, height + height % 2)  # the codec halves the colour planes
        video = cv2.VideoWriter(str(self._path), cv2.VideoWriter.fourcc(*"mp4v"), round(rate, 2), self._size)
        if not video.isOpened():
            self._held.clear()
            raise InputError(
                f"OpenCV cannot write {self._path}: install one with FFmpeg, or set video:=false"
            )
        return video


class Captions:
    """Draws each result's overlay, with the latest events written in its corner."""

    def __init__(self) -> None:
        self._recent: list[tuple[float, Event]] = []

    def picture(self, result: Result) -> Array:
        pair, stamp = result.pair, result.pair.stamp
        zoom = max(1, 640 // pair.images[0].shape[1])
        image = draw_overlay(pair, result.observation, result.insight, result.structure, zoom=zoom)
        recent = [*self._recent, *((stamp, event) for event in result.events)]
        self._recent = [(at, event) for at, event in recent[-4:] if 0 <= stamp - at < _CAPTION_SECONDS]
        for row, (_, event) in enumerate(self._recent):
            text = f"{event.type}: {name_of(event.object, event.name)}"
            write_label(image, text, (12, 28 + 28 * row), 0.6, ink_of(event.object))
        return image
