"""peak.jpg: a run in one small picture."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from ..parameters import Parameters
from .out_folder import PEAK, PEAK_MARK
from .report_samples import jpeg_of
from .writing import write_whole

if TYPE_CHECKING:
    from ..perception import Result

_WIDEST = 384
_LIFTED, _OTHER = (60, 215, 255), (255, 255, 255)


class PeakWriter:
    """The top of the highest lift with that thing marked, or else the first frame with all things."""

    def __init__(self, out: Path, parameters: Parameters) -> None:
        self._path, self._height = out / PEAK, -float("inf")
        self._shown: Result | None = None
        self._lifted: int | None = None

    def add(self, result: Result) -> None:
        self._shown = self._shown or result
        told = {event.object for event in result.events if event.type == "lift"}
        for thing in result.structure.objects:
            if (thing.state == "lifted" or thing.id in told) and thing.height > self._height:
                self._shown, self._height, self._lifted = result, thing.height, thing.id

    def close(self) -> None:
        if not self._shown:
            return
        image = self._shown.pair.images[0]
        image = image.repeat(3 // image.shape[2], axis=2)  # a copy, in colour
        colour, width = _OTHER if self._lifted is None else _LIFTED, 1 + max(image.shape) // 250
        for thing in self._shown.structure.objects:
            if thing.bbox and self._lifted in (None, thing.id):
                cv2.rectangle(image, [*map(int, thing.bbox)], colour, width)
        jpeg = jpeg_of(image, _WIDEST, 70)
        comment = b"\xff\xfe" + (len(PEAK_MARK) + 2).to_bytes(2, "big") + PEAK_MARK
        write_whole(self._path, jpeg[:2] + comment + jpeg[2:])
