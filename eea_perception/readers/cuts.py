"""Where a video jumps to another take.

Speed, shake and passers change frame after frame, whereas a cut is one change that stands alone, and that no
motion or exposure explains. A few hundred pixels tell the first; only then is optical flow asked the second.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import cv2
import numpy as np

from ..scene.geometry import Array

Item = TypeVar("Item")
_GRID, _THUMBNAIL = (32, 24), (128, 96)
_DIFFERENT = 24  # grey levels
_NEIGHBOURS, _REACH = 3, 13  # steps that a cut is compared with on each side, and how far ahead they may lie
# Shares of the picture.
_STILL = 0.003  # up to this, a frame only repeats the last, as in a video that was brought to a higher rate
_LEAST, _MOST = 0.04, 0.3  # that a cut changes; that no usual motion leaves unexplained
_MORE = 1.25  # times as much as its neighbours that a cut changes
_TIMES, _TIMES_IF_MOST = 5, 2  # and that it leaves unexplained


class _Step:
    """From one frame to the next."""

    def __init__(self, *frames: Array) -> None:
        self._frames = frames
        before, after = (cv2.resize(frame, _GRID, interpolation=cv2.INTER_NEAREST) for frame in frames)
        self.changed = float(_differing(before, after).mean())

    @cached_property
    def unexplained(self) -> float:
        one, other = (cv2.resize(frame, _THUMBNAIL, interpolation=cv2.INTER_AREA) for frame in self._frames)
        return max(_unexplained(one, other), _unexplained(other, one))

    def is_suspect(self, neighbours: Iterable[_Step]) -> bool:
        return self.changed > min(_MOST, max([_LEAST, *(_MORE * step.changed for step in neighbours)]))

    def is_cut(self, neighbours: list[_Step]) -> bool:
        if not self.is_suspect(neighbours) or self.unexplained < _LEAST:
            return False
        times = _TIMES_IF_MOST if self.unexplained > _MOST else _TIMES
        return all(self.unexplained > times * step.unexplained for step in neighbours)


def with_cuts(items: Iterable[Item], image_of: Callable[[Item], Array]) -> Iterator[tuple[Item, bool]]:
    """Each with whether a cut comes before it. Only a suspicion makes it read ahead."""
    source = _stepped(items, image_of)
    ahead: deque[tuple[Item, _Step]] = deque()
    past: deque[_Step] = deque(maxlen=_NEIGHBOURS)

    def coming() -> list[_Step]:
        """The next few, and if they only repeat a frame, on to the first that does not."""
        for count in range(_NEIGHBOURS, _REACH):
            ahead.extend(islice(source, max(count - len(ahead), 0)))
            if moving := [step for _, step in islice(ahead, count) if step.changed > _STILL]:
                break
        return moving

    while upcoming := ahead.popleft() if ahead else next(source, None):
        item, step = upcoming
        cut = step.is_suspect(past) and step.is_cut([*past, *coming()])
        if step.changed > _STILL and not cut:
            past.append(step)
        yield item, cut


def _stepped(items: Iterable[Item], image_of: Callable[[Item], Array]) -> Iterator[tuple[Item, _Step]]:
    last = None
    for item in items:
        image = image_of(item)
        yield item, _Step(image if last is None else last, image)
        last = image


def _differing(one: Array, other: Array) -> Array:
    blue, green, red = cv2.split(cv2.absdiff(one, other))
    return np.maximum(np.maximum(blue, green), red) > _DIFFERENT


def _unexplained(image: Array, model: Array) -> float:
    moved = _moved_to(image, model)
    # Highlights that one exposure burns out can be matched only from the other.
    wrong = _differing(moved, model)
    wrong &= _differing(_exposed_as(moved, model), model) & _differing(moved, _exposed_as(model, moved))
    # Thin lines are the flow's own errors.
    return float(cv2.morphologyEx(wrong.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))).mean())


def _exposed_as(image: Array, model: Array) -> Array:
    """With the histogram of each of its channels."""
    own, wanted = (np.sort(one.reshape(-1, 3), axis=0).T for one in (image, model))
    ranks = [(levels.searchsorted(range(256)) + levels.searchsorted(range(1, 257))) // 2 for levels in own]
    curves = [levels.take(rank, mode="clip") for levels, rank in zip(wanted, ranks, strict=True)]
    return cv2.LUT(image, np.dstack(curves))


def _moved_to(image: Array, model: Array) -> Array:
    matcher: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    matcher.setFinestScale(0)
    flow = matcher.calc(*(cv2.cvtColor(one, cv2.COLOR_BGR2GRAY) for one in (model, image)), None)
    rows, columns = np.indices(flow.shape[:2], np.float32)
    across, down = columns + flow[..., 0], rows + flow[..., 1]
    # What has only come into view is taken to be as it should.
    return cv2.remap(image, across, down, cv2.INTER_LINEAR, model.copy(), cv2.BORDER_TRANSPARENT)
