"""Where the picture has changed in a way that may be a new thing, from a few pixels a frame."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..scene.geometry import Array
from ..segmentation.masks import grown, islands, painted, touches_border
from ..tracking.frame import Frame
from .prompts import Outlines

_ACROSS = 56  # pixels of a row that are watched
_BETWEEN_CHECKS = 0.2  # seconds
_CHANGE = 16  # grey levels
_LEAST_CELLS = 3
_PATIENCE = 5  # checks, for a change that keeps moving or that reaches in from the border


class Changes(NamedTuple):
    """Small masks."""

    apart: Array  # from the border and from anything that moves, or waited for: it is known from now on
    by_arm: Array  # still, but joined to a change that is not: only depth can tell whether it is a thing


class Arrivals:
    def __init__(self, frame: Frame) -> None:
        self._step = max(frame.images[0].shape[1] // _ACROSS, 1)
        self._known = self._last = self._read(frame)
        self._checked = frame.stamp
        self._moving = self._quiet = 0  # checks in a row
        self._by_arm_due = frame.stamp

    def settled_changes(self, frame: Frame, outlines: Outlines) -> Changes | None:
        """What deserves a look; None if nothing does."""
        if 0 <= frame.stamp - self._checked < _BETWEEN_CHECKS - frame.interval / 2:
            return None
        now, last = self._read(frame), self._last
        self._last, self._checked = now, frame.stamp
        changed = _differing(now, self._known)
        if np.count_nonzero(changed) < _LEAST_CELLS:
            return None
        modelled = grown(painted(changed.shape, [outline / self._step - 0.5 for outline in outlines()]), 1)
        stirring, ready = _differing(now, last), np.zeros_like(changed)
        self._quiet = 0 if np.count_nonzero(stirring) >= _LEAST_CELLS else self._quiet + 1
        is_moving = False
        for patch in islands(grown(changed, 1)):
            if np.count_nonzero(patch & changed & ~modelled) < _LEAST_CELLS:
                continue
            if touches_border(patch):  # an arm, unless it stays
                ready |= patch & (self._quiet >= _PATIENCE)
            elif (patch & stirring).any():
                is_moving = True
                ready |= patch & (self._moving >= _PATIENCE and not (patch & modelled).any())
            else:
                ready |= patch
        self._moving = self._moving + 1 if is_moving and not ready.any() else 0
        by_arm = np.zeros_like(ready)
        if frame.setting.support and frame.stamp >= self._by_arm_due:
            by_arm = changed & ~modelled & ~ready & ~grown(stirring, 1)
            by_arm &= grown(cv2.blur(by_arm * 9.0, (3, 3)) > _LEAST_CELLS - 0.5, 1)
        self._known = np.where(ready[..., None], now, self._known)
        if by_arm.any():
            self._by_arm_due = frame.stamp + 1.5 * _BETWEEN_CHECKS
        return Changes(ready, by_arm) if ready.any() or by_arm.any() else None

    def _read(self, frame: Frame) -> Array:
        grid = frame.images[0][self._step // 2 :: self._step, self._step // 2 :: self._step]
        frame.pixels += math.prod(grid.shape[:2])
        return grid.astype(np.float32)


def _differing(now: Array, then: Array) -> Array:
    """A change of exposure is none."""
    gain = min(max(float(np.median((now[::3, ::3] + 4) / (then[::3, ::3] + 4))), 0.3), 3.0)
    return np.atleast_3d(cv2.absdiff(now, then * gain)).max(2) > _CHANGE
