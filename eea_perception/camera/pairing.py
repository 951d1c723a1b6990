"""Which images of several streams were taken together."""

from __future__ import annotations

import math
from collections import deque
from itertools import pairwise
from statistics import median
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")

_TOGETHER = 0.0025  # seconds: stamps this close are of one frame at any usual rate
_ENOUGH = 8  # stamps of each stream from which their skew is judged
_LONGEST_QUEUE = 32


def stamp_of(message: Any) -> float:
    """Seconds, from a message's header."""
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


class Pairer(Generic[Item]):
    """Matches each left item (stream 0) with one of every other stream, using none twice.

    The nearest stamp may be the neighbouring frame's when the skew wanders, so a match is judged against the
    usual skew. A repeated stamp is ignored, and a step back in time empties the queues.
    """

    def __init__(self, streams: int, max_skew: float) -> None:
        self.max_skew = max_skew
        self.unpaired = 0  # left items given up
        self._queues: list[deque[tuple[float, Item]]] = [deque() for _ in range(streams)]
        self._stamps: list[deque[float]] = [deque(maxlen=_LONGEST_QUEUE) for _ in range(streams)]
        self._behind: set[int] = set()  # streams that have yet to follow a step back

    def add(self, stream: int, stamp: float, item: Item) -> list[tuple[Item, ...]]:
        """The frames that this item completes, oldest first."""
        frames, stamps, queue = [], self._stamps[stream], self._queues[stream]
        if stamps and stamp == stamps[-1]:
            self.unpaired += stream == 0
            return []
        if stamps and stamp < stamps[-1]:
            frames = self._step_back(stream)
        stamps.append(stamp)
        queue.append((stamp, item))
        if len(queue) > _LONGEST_QUEUE:
            self._drop(stream)
        return frames + self._match(patient=True)

    def flush(self) -> list[tuple[Item, ...]]:
        """The frames that can still be made when no more is coming."""
        frames = self._match(patient=False)
        self.unpaired += len(self._queues[0])
        for queue in self._queues:
            queue.clear()
        return frames

    def skew(self, stream: int = 1) -> float:
        """How much later than the left's this stream's stamps usually are; NaN until both have some."""
        left, other = self._stamps[0], self._stamps[stream]
        if not left or not other:
            return math.nan
        overlapping = [stamp for stamp in other if left[0] <= stamp <= left[-1]] or other
        return median(min((stamp - near for near in left), key=abs) for stamp in overlapping)

    def _step_back(self, stream: int) -> list[tuple[Item, ...]]:
        """The first stream to step back ends the old time for all. The others then only follow."""
        frames = []
        if stream not in self._behind:
            frames = self.flush()
            self._behind = set(range(len(self._queues)))
        self._behind.remove(stream)
        self._queues[stream].clear()
        self._stamps[stream].clear()
        return frames

    def _match(self, patient: bool) -> list[tuple[Item, ...]]:
        frames = []
        while all(self._queues):
            for stream in range(1, len(self._queues)):
                gap = self._queues[stream][0][0] - self._queues[0][0][0]
                if abs(gap) <= min(_TOGETHER, self.max_skew):
                    continue
                if patient and min(len(self._stamps[0]), len(self._stamps[stream])) < _ENOUGH:
                    return frames
                if abs(gap) > self.max_skew:
                    self._drop(0 if gap > 0 else stream)
                    break
                if abs(error := gap - self.skew(stream)) > 0.45 * self._period(stream):
                    self._drop(0 if error > 0 else stream)
                    break
            else:
                frames.append(tuple(queue.popleft()[1] for queue in self._queues))
        return frames

    def _period(self, stream: int) -> float:
        steps = [[b - a for a, b in pairwise(self._stamps[n])] for n in (0, stream)]
        return min((median(some) for some in steps if some), default=math.inf)

    def _drop(self, stream: int) -> None:
        self._queues[stream].popleft()
        self.unpaired += stream == 0
