"""A stereo rig checks itself by its own pictures. What can be mended is, and the rest is named."""

from __future__ import annotations

import logging
import math
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..scene.geometry import Array
from .alignment import alignment_of
from .rig import Rig, StereoPair

_ROWS = 60  # of each picture, that are compared
_SIDES = ("left", "right")
_FIRST_WAIT = 0.5  # seconds, while the pictures show too little
_FAR_OUT, _ILL_FITTING, _SLIGHT = 1.5, 0.3, 0.04  # pixels, in 640
_GRID, _REPEATS = 12, 3  # pixels each way that are watched; frames
_APART = 20  # pixels between those, at least
_ASTIR = 0.15  # of those pixels: noise changes more, and what one eye alone can see is less
_BURST, _BETWEEN_BURSTS, _MOST_LAG = 10, 10.0, 3  # frames that are compared; seconds; frames

_SWAPPED = (
    "the left and right pictures are swapped, since all that they show lies beyond infinity: exchange them, "
    "and leave the calibration as it is"
)
_SAME = "Both eyes give the same picture, so one is used and sizes are not in metres: correct `right`"
_RECTIFIED = (
    "The pictures are rectified already, though their calibration says otherwise, so sizes and places are "
    "wrong: set `rectified` to true"
)
_WARPED = (
    "The eyes' rows are out of line, so sizes and places are doubtful: if the pictures "
    "are not rectified, set `rectified` to false; otherwise calibrate again"
)
_OUT_OF_LINE = (
    "The right eye is {:.1f} pixels out of line. That is allowed for, but ranges may be off: calibrate again"
)
_FROZEN = "The {} camera is frozen, so the other tracks alone: restart its driver"
_LATE = (
    "The {} pictures are late, though their stamps are not, so moving things are misplaced: synchronise the "
    "cameras"
)

logger = logging.getLogger(__name__)


class SelfCheck:
    """Of one rig."""

    def __init__(self, rig: Rig) -> None:
        self.given = self._rig = rig
        self._align_at = self._burst_at = self._stamp = -math.inf
        self._wait = _FIRST_WAIT
        self._last: tuple[Array, ...] = ()
        self._grids: list[Array] = []
        self._repeats = [0, 0]
        self._rows: list[list[Array]] = []
        self._told: set[str] = set()
        self.pixels = 0  # read in this frame

    def checked(self, pair: StereoPair, is_tracking: bool) -> StereoPair:
        """With the eyes in line, and less any eye that cannot be believed.

        Another rig starts tracking afresh, so the eyes are brought in line only before that has begun.
        """
        if len(pair.images) == 1:
            return pair
        self.pixels = 0
        if pair.stamp < self._stamp:
            self._align_at, self._burst_at = (
                self._align_at if self._align_at == math.inf else -math.inf,
                -math.inf,
            )
        self._stamp = pair.stamp
        if pair.stamp >= self._align_at:
            self._align(pair, is_tracking)
        images = self._living(pair)[: len(self._rig.cameras)]
        if self._rig is self.given and images is pair.images:
            return pair
        return replace(pair, images=images, rig=self._rig, masks=pair.masks[: len(images)])

    def note_motion(self, pair: StereoPair, is_moving: bool) -> None:
        """While something moves, each row of the two pictures changes alike, whatever the disparity."""
        is_due = self._rows or (is_moving and pair.stamp >= self._burst_at)
        if not is_due or len(pair.images) == 1 or len(pair.images[0]) < 2 * _ROWS:
            return
        sparse = [image[np.arange(_ROWS) * len(image) // _ROWS, ::7, 0] for image in pair.images]
        self._rows.append([rows.sum(1, np.int32) for rows in sparse])
        self.pixels += sum(rows.size for rows in sparse)
        if len(self._rows) == _BURST:
            left, right = np.diff(self._rows, axis=0).astype(float).transpose(1, 0, 2)
            self._rows, self._burst_at = [], pair.stamp + _BETWEEN_BURSTS
            likeness = {lag: _likeness(left, right, lag) for lag in range(-_MOST_LAG, _MOST_LAG + 1)}
            lag = max(likeness, key=likeness.__getitem__)
            if likeness[lag] > 0.7 and 1 - likeness[lag] < 0.4 * (1 - likeness[0]):
                self._tell(_LATE.format(_SIDES[lag > 0]))

    def _align(self, pair: StereoPair, is_tracking: bool) -> None:
        self._align_at, self._wait = pair.stamp + self._wait, min(2 * self._wait, _BETWEEN_BURSTS)
        self.pixels += sum(image.size // image.shape[2] for image in pair.images)
        if not (found := alignment_of(pair)):
            return
        if np.array_equal(pair.images[0], pair.images[1]):
            self._rig = Rig(self.given.cameras[:1])
            self._tell(_SAME)
        elif found.behind > 0.65:
            self._align_at = -math.inf
            raise InputError(_SWAPPED)
        elif found.plain_scatter < 0.65 * found.scatter - _SLIGHT:
            self._tell(_RECTIFIED)
        elif found.scatter > _ILL_FITTING + 1.5 * found.noise or found.drop > _FAR_OUT * (
            1 if is_tracking else 10
        ):
            self._tell(_WARPED)
        elif not is_tracking:
            self._rig = found.rig
            if found.drop > _FAR_OUT:
                self._tell(_OUT_OF_LINE.format(found.drop), rules_out_none=False)
        self._align_at = math.inf

    def _living(self, pair: StereoPair) -> tuple[Array, ...]:
        """An eye that repeats its picture, while the other's changes, is blanked."""
        steps = [[max(side // _GRID + 1, _APART) for side in image.shape[:2]] for image in pair.images]
        grids = [
            image[::down, ::across].copy() for image, (down, across) in zip(pair.images, steps, strict=True)
        ]
        changes = [
            np.count_nonzero(now != then) / now.size for now, then in zip(grids, self._grids, strict=False)
        ]
        for eye, change in enumerate(changes):
            is_suspect = self._repeats[eye] or changes[1 - eye] > _ASTIR
            if change or (is_suspect and not np.array_equal(pair.images[eye], self._last[eye])):
                self._repeats[eye] = 0
            else:
                self._repeats[eye] += int(changes[1 - eye] > _ASTIR)
        self._grids, self._last = grids, pair.images
        self.pixels += sum(grid.size // grid.shape[2] for grid in grids)
        if max(self._repeats) < _REPEATS:
            return pair.images
        frozen = int(np.argmax(self._repeats))
        self._tell(_FROZEN.format(_SIDES[frozen]))
        return tuple(
            np.zeros_like(image) if eye == frozen else image for eye, image in enumerate(pair.images)
        )

    def _tell(self, text: str, rules_out_none: bool = True) -> None:
        if text not in self._told:
            self._told.add(text)
            logger.warning(text, extra={"unsure": rules_out_none})


def _likeness(left: Array, right: Array, lag: int) -> float:
    """The correlation of the left's changes with the right's, that many frames later."""
    ours, theirs = left[max(-lag, 0) : len(left) - max(lag, 0)], right[max(lag, 0) : len(right) + min(lag, 0)]
    return float((ours * theirs).sum() / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-6))
