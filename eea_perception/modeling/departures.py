"""One camera's picture against its first: what has left its place, and what has come.

Frames are kept, so that a thing that was passed over can be followed from the start once it has moved.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..segmentation.histograms import is_shade_of
from ..segmentation.masks import grown, islands, overlap, resized, share_in, shrunk, touches_border
from ..segmentation.segmenters import Segment
from ..segmentation.sighting import Sighting
from ..tracking.frame import Frame

_KEPT, _BETWEEN = 80, 0.09  # frames; seconds
_BETWEEN_CHECKS = 0.25  # seconds
_PATIENCE = 5  # checks, for what keeps moving, and for a new view to settle
_CHANGE = 18  # grey levels
_WIDTH, _LEAST_CELLS = 160, 90  # of the small pictures
_ANOTHER_VIEW = 0.5  # of the picture
_PLAINER = 0.6  # the edges round a bare place, over those round a thing


class News(NamedTuple):
    """Masks of places."""

    left: list[Array]
    come: list[Array]
    disturbed: list[Array]  # where what was passed over has gone, or is covered


class Departures:
    def __init__(self, first: Frame) -> None:
        self.first, self._pairs = first, deque([first.pair], _KEPT)
        self._then = self._last = _small(first.pair)
        self._stood_out = _differs(self._then, np.atleast_3d(cv2.medianBlur(self._then, 41)))
        self._edges = _edges(self._then)
        self._changed, self._told, self._disturbed = np.zeros((3, *self._edges.shape), bool)
        self._checked, self._checks, self._quiet = first.stamp, 0, 0
        self._modelled: list[Array] = []  # in the first frame
        self._passed_over: list[Array] = []  # likewise

    @property
    def is_outdated(self) -> bool:
        """The camera has come to rest on another view, or the light has come on."""
        return self._quiet >= _PATIENCE / 2 and bool(self._changed.mean() > _ANOTHER_VIEW)

    def note_modelled(self, masks: Sequence[Array]) -> None:
        self._modelled += [resized(mask, self._told.shape) for mask in masks]

    def note_passed_over(self, masks: Sequence[Array]) -> None:
        small = (resized(mask, self._told.shape) for mask in masks)
        self._passed_over = [
            one for one in small if one.sum() > _LEAST_CELLS / 4 and not self._is_modelled(one)
        ]

    def news(self, frame: Frame) -> News | None:
        """Each place is told of once. An arm's own reach the border, so they never are."""
        if frame.stamp >= self._pairs[-1].stamp + _BETWEEN:
            self._pairs.append(frame.pair)
        if frame.stamp < self._checked + _BETWEEN_CHECKS:
            return None
        stirring, news, edges = self._check(frame), News([], [], []), _edges(self._last)
        for place in islands(grown(shrunk(self._changed, 1), 3), _LEAST_CELLS, 16):
            is_moving = share_in(place, stirring) > 0.1
            if touches_border(place) or share_in(place, self._told) > 0.6:
                continue
            rim, inner = place & ~shrunk(place, 3), shrunk(place, 2)
            before, now = self._edges[rim].mean(), edges[rim].mean()
            if now < _PLAINER * before and not (is_moving or self._is_modelled(inner)):
                news.left.append(resized(inner, frame.images[0].shape))
            elif before < _PLAINER * now and not (is_moving and self._checks % _PATIENCE):
                news.come.append(resized(inner, frame.images[0].shape))
            else:
                continue
            self._told |= place
        self._check_passed_over(news, stirring, frame.images[0].shape)
        return news if any(news) else None

    def is_new(self, segment: Segment) -> bool:
        """Whether a mask in the first frame is of something that is not modelled."""
        return not self._is_modelled(resized(segment.mask, self._told.shape))

    def has_left(self, segment: Segment) -> bool:
        return share_in(resized(segment.mask, self._told.shape), grown(self._changed, 1)) > 0.6

    def frames_since_first(self) -> list[Frame]:
        """Those that are still kept."""
        first = self.first
        pairs = [first.pair, *(pair for pair in self._pairs if pair.stamp > first.stamp)]
        return [
            Frame(pair, first.setting, first.number + n, pair.stamp - before.stamp)
            for n, (before, pair) in enumerate(pairwise(pairs), 1)
        ]

    def _check(self, frame: Frame) -> Array:
        """Returns what has changed since the last check. A shadow or a change of exposure is no change."""
        now, then = _small(frame.pair), self._then
        gain = np.clip(np.median((then[::4, ::4] + 4.0) / (now[::4, ::4] + 4.0)), 0.6, 1.6)
        now = np.atleast_3d(cv2.convertScaleAbs(now, alpha=gain))
        stirring = _differs(now, self._last)
        self._changed = _differs(now, then) & (self._stood_out | ~is_shade_of(now, then))
        self._told &= grown(self._changed, 3)
        self._last, self._checked, self._checks = now, frame.stamp, self._checks + 1
        self._quiet = self._quiet + 1 if stirring.mean() < 0.05 else 0
        frame.pixels += stirring.size
        return stirring

    def _check_passed_over(self, news: News, stirring: Array, shape: tuple[int, ...]) -> None:
        """Their outlines are known, so the arm need only be clear of most of one."""
        waiting = []
        for place in self._passed_over:
            around = grown(place, 4) & ~grown(place, 1)
            if share_in(place, self._changed) < 0.7:
                waiting.append(place)
            elif self._is_modelled(place):
                continue
            elif share_in(around, self._changed) < 0.35 and share_in(place, stirring) < 0.1:
                news.left.append(resized(place, shape))
            else:
                waiting.append(place)
                news.disturbed.extend([resized(place, shape)] * (share_in(place, self._disturbed) < 1))
                self._disturbed |= place
        self._passed_over = waiting

    def _is_modelled(self, mask: Array) -> bool:
        """Or is a piece of what is. What has left a bowl that stayed is no piece of the bowl."""
        within = [one for one in self._modelled if share_in(one, mask) > 0.5]
        if share_in(mask, np.any([np.zeros_like(mask), *within], 0)) > 0.3:
            return True
        near = (one for one in self._modelled if share_in(mask, grown(one, 1)) > 0.3)
        return any(
            overlap(mask, one) > 0.6 or share_in(one & ~grown(mask, 2), self._changed) > 0.4 for one in near
        )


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


def _edges(small: Array) -> Array:
    return np.atleast_3d(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))).max(2)
