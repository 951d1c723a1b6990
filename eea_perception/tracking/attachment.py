"""Whether what `auto` has found in one camera's picture is a thing or a piece of an arm, by how it sets off.

A thing rests until something comes to it. A piece of an arm moves with what was beside it all along.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..segmentation.masks import shrunk
from .co_motion import Shot, Step, Window

_RESTING, _GONE, _LEAP = 0.08, 0.3, 2.0  # of its size
_CHANGE = 18  # grey levels
_APPROACHED, _SURROUNDED = 0.035, 0.2  # of its neighbourhood, changed while it rested
_AWAY = 1.0  # seconds unseen
_PARALLAX = 0.3  # of the shift that the camera's motion gives it, by which that may be misjudged
_VOTES = 3  # steps


class Attachment:
    def __init__(self, first: Shot, depth: float) -> None:
        self._first = self._last = first
        self._depth, self._drift = depth, np.zeros(2)  # pixels that it has gone by itself
        self._changed: float | None = None  # known once it has gone
        self._votes: list[bool] = []  # whether what comes along was beside it at first
        self._rest(first)

    @property
    def is_attached(self) -> bool:
        return sum(self._votes) > _VOTES / 2 and (self._changed or 0.0) < _APPROACHED

    @property
    def was_handled(self) -> bool:
        """Whether something came to it, and then moved it. What leaps may be a look-alike on the arm."""
        least = _APPROACHED if 2 * sum(self._votes) <= len(self._votes) else _SURROUNDED
        return (self._changed or 0.0) > least and not self._has_leapt

    def note(self, now: Shot, size: float, step: Step | None) -> None:
        if len(self._votes) == _VOTES and not self.was_handled:
            return  # an arm that comes home is an arm still
        stayed = self._last.carried_to(now, self._depth)
        self._drift += now.middle - stayed
        gone = math.hypot(*self._drift)
        self._drift *= max(1 - _PARALLAX * math.dist(self._last.middle, stayed) / (gone + 1e-9), 0)
        if gone < _RESTING * size + 1:
            self._rest(now)
        elif self._changed is None and gone > _GONE * size:
            self._changed = self._share_changed(size)
            is_far = math.dist(now.middle, self._last.middle) > _LEAP * size
            self._has_leapt = not step and (is_far or now.stamp > self._last.stamp + _AWAY)
        if step and step.hand and self._changed is not None and len(self._votes) < _VOTES:
            self._votes.append(step.hand.share_beside(self._first, size) > 0.5)
        self._last = now

    def _rest(self, now: Shot) -> None:
        self._rested, self._has_leapt, self._changed, self._votes = now, False, None, []

    def _share_changed(self, size: float) -> float:
        window = Window(self._first, self._rested, size)
        shift = np.column_stack([np.eye(2), (self._first.middle - self._rested.middle) * window.zoom])
        aligned = cv2.warpAffine(window.now, shift, window.now.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        changes = np.minimum(cv2.absdiff(window.then, window.now), cv2.absdiff(window.then, aligned))
        around = window.distances_from(self._first.outline) < window.reach
        return float(shrunk(changes > _CHANGE, 1)[around].mean())
