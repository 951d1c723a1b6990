"""Whether what `auto` has found in one camera's picture is a thing or a piece of an arm, by its first move.

A thing rests until something comes to it. A piece of an arm sets off with what was beside it all along.
"""

from __future__ import annotations

import cv2
import numpy as np

from ..segmentation.masks import shrunk
from .co_motion import Hand, Shot, Window

_RESTING, _GONE = 0.08, 0.3  # of its size, from its first place
_CHANGE = 25  # grey levels
# Shares of its neighbourhood that have changed while it rested:
_APPROACHED, _SURROUNDED = 0.035, 0.2
_VOTES = 3


class Attachment:
    def __init__(self, first: Shot) -> None:
        self._first = self._rested = first
        self._changed: float | None = None  # known once it has gone
        self._votes: list[bool] = []

    @property
    def is_attached(self) -> bool:
        return sum(self._votes) > _VOTES / 2 and (self._changed or 0.0) < _APPROACHED

    @property
    def was_handled(self) -> bool:
        """Whether something came to it, and then moved it."""
        is_stranger = 2 * sum(self._votes) <= len(self._votes)
        return self._changed is not None and self._changed > (_APPROACHED if is_stranger else _SURROUNDED)

    def note(self, now: Shot, gone: float, size: float, hand: Hand | None) -> None:
        """`gone` from its first place, like `size` in pixels."""
        if self._changed is None and gone < _RESTING * size + 1:
            self._rested = now
        elif self._changed is None and gone > _GONE * size:
            self._changed = self._share_changed(size)
        if hand and self._changed is not None and len(self._votes) < _VOTES:
            self._votes.append(hand.share_beside(self._first, size) > 0.5)

    def _share_changed(self, size: float) -> float:
        window = Window(self._first, self._rested, size)
        shift = (self._first.middle - self._rested.middle) * window.zoom
        changed = cv2.absdiff(window.then, window.now) > _CHANGE
        aligned = cv2.warpAffine(window.now, np.column_stack([np.eye(2), shift]), window.now.shape[::-1])
        changed &= cv2.absdiff(window.then, aligned) > _CHANGE
        return float(shrunk(changed, 1)[window.distances_from(self._first.outline) < window.reach].mean())
