"""What the stamps of the frames say of the camera and its clock."""

from __future__ import annotations

import logging
from collections import deque
from statistics import median_low

from ..errors import Warnings

_GAP_SECONDS, _GAP_FRAMES = 0.25, 3.5  # a pause that is longer than both is a gap
_LATE = 0.005  # seconds between the eyes, in which a hand moves a thing by a pixel
_ENOUGH = 3  # frames from which to say what is usual
_MOST_TOLD = 5

logger = logging.getLogger(__name__)


class Timeline:
    """Names gaps, a clock that steps, and an eye that is late."""

    def __init__(self) -> None:
        self._last: float | None = None
        self._elapsed = 0.0
        self._steps: deque[float] = deque(maxlen=15)
        self._skews: deque[float] = deque(maxlen=15)
        self._pauses: list[tuple[float, float]] = []  # when and how long, until the rate is known
        self._told, self._warn_once = 0, Warnings()

    def add(self, stamp: float, skew: float) -> None:
        """`skew` is how much later the right image is stamped than the left."""
        step, self._last = 0.0 if self._last is None else stamp - self._last, stamp
        if step < 0:
            self._tell(
                f"The images' clock steps back by {-step:.2f} s, {self._elapsed:.2f} s in, so tracking "
                "starts afresh: unless a bag is looping, keep the clock from being set while the camera runs"
            )
        elif step > 0:
            self._steps.append(step)
            self._pauses += [(self._elapsed, step)] * (step > _GAP_SECONDS)
            self._elapsed += step
        while self._pauses and len(self._steps) >= _ENOUGH:
            when, seconds = self._pauses.pop(0)
            if seconds > _GAP_FRAMES * median_low(self._steps):
                self._tell(
                    f"There is a gap of {seconds:.2f} s in the frames, {when:.2f} s in, and what happened in "
                    "it was not seen: check for lost images, or a clock that stepped forward"
                )
        self._skews.append(skew)
        if len(self._skews) >= _ENOUGH and abs(usual := median_low(self._skews)) > _LATE:
            self._warn_once(
                f"The {'right' if usual > 0 else 'left'} images are stamped {1e3 * abs(usual):.0f} ms late, "
                "so a moving thing may get a wrong depth: synchronise the cameras"
            )

    def _tell(self, text: str) -> None:
        self._told += 1
        if self._told <= _MOST_TOLD:
            logger.warning("%s%s", text, ". No more of these are told" * (self._told == _MOST_TOLD))
