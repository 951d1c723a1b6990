"""Frames kept for one camera, so that a thing that was passed over can be picked up once it has moved."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..segmentation.candidate import is_shade_of
from ..segmentation.masks import grown, islands, resized, share_in, shrunk, touches_border
from ..segmentation.segmenters import Segment
from ..segmentation.sighting import Sighting
from ..tracking.frame import Frame

_KEPT, _BETWEEN = 80, 0.09  # frames; seconds
_CHANGE = 18  # grey levels
_WIDTH, _LEAST_CELLS = 160, 14  # of the small pictures
_PLAINER = 0.6  # a place's difference from its surroundings, over what that was
_CLEAR = 0.6  # the network's clarity
_SETTLED = 0.25  # seconds


class Departures:
    """Finds the places that something has left since the first frame. The camera must have stayed."""

    def __init__(self, first: Frame) -> None:
        self.first, self._pairs = first, deque([first.pair], _KEPT)
        self._then = self._last = _small(first.pair)
        self._checked, self._tried = first.stamp, np.zeros(self._then.shape[:2], bool)

    def rule_out(self, masks: Sequence[Array]) -> None:
        """What is modelled in the first frame."""
        self._tried |= grown(resized(np.any(masks, 0), self._tried.shape), 1)

    def is_thing_of(self, segment: Segment, place: Array) -> bool:
        """Whether a mask in the first frame is of what has left a place. An arm reaches the border."""
        mask = resized(segment.mask, self._tried.shape)
        is_gone = share_in(mask, grown(_differs(self._last, self._then), 1)) > 0.6
        return is_gone and segment.quality > _CLEAR and share_in(place, segment.mask) > 0.4 and not touches_border(grown(mask, 1))

    def stands_out_in(self, frame: Frame, changed: Array) -> bool:
        """Whether a change is of something that has come, and not only a shadow or a bared place."""
        now = _small(frame.pair)
        is_new = (_distinctness(now) * _PLAINER > np.maximum(_distinctness(self._then), _CHANGE)) & ~is_shade_of(now, self._then)
        return np.count_nonzero(shrunk(is_new, 1) & resized(changed, now.shape)) > _LEAST_CELLS / 2

    def places_left(self, frame: Frame) -> Array | None:
        """A mask of those that have not been given before."""
        if frame.stamp >= self._pairs[-1].stamp + _BETWEEN:
            self._pairs.append(frame.pair)
        if frame.stamp < self._checked + _SETTLED or not np.allclose(frame.pair.pose, self.first.pair.pose, atol=2e-3):
            return None
        now, last, then = _small(frame.pair), self._last, self._then
        self._last, self._checked = now, frame.stamp
        frame.pixels += now[..., 0].size
        stands_out, stood_out = (_distinctness(small) for small in (now, then))
        left = _differs(now, then) & ~grown(_differs(now, last), 1) & (stands_out < _PLAINER * stood_out)
        left &= stood_out > _CHANGE
        places = islands(grown(shrunk(grown(left, 1), 2), 1), _LEAST_CELLS, 8)
        places = [one for one in places if share_in(one, self._tried) < 0.3 and not touches_border(one)]
        if not places:
            return None
        self._tried |= grown(found := np.any(places, 0), 3)
        return resized(found, frame.images[0].shape)

    def frames_since(self, frame: Frame) -> list[Frame]:
        """Those that are still kept."""
        pairs = [frame.pair, *(pair for pair in self._pairs if pair.stamp > frame.stamp)]
        return [
            Frame(pair, frame.setting, frame.number + n, pair.stamp - before.stamp)
            for n, (before, pair) in enumerate(pairwise(pairs), 1)
        ]


class Departed(NamedTuple):
    """A thing in the first frame."""

    sighting: Sighting
    departures: Departures


def _small(pair: StereoPair) -> Array:
    image, step = pair.images[0], max(max(pair.images[0].shape) // _WIDTH, 1)
    small = np.ascontiguousarray(image[step // 2 :: step, step // 2 :: step])
    return np.atleast_3d(cv2.medianBlur(small, 3))


def _differs(now: Array, then: Array) -> Array:
    return np.atleast_3d(cv2.absdiff(now, then)).max(2) > _CHANGE


def _distinctness(small: Array) -> Array:
    return np.atleast_3d(cv2.absdiff(small, np.atleast_3d(cv2.medianBlur(small, 41)))).max(2)
