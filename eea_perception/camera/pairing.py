"""Which images of several streams were taken together."""

from __future__ import annotations

import math
from collections import deque
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item")

_TOGETHER = 0.0025  # seconds: stamps this close are of one frame at any usual rate
_ENOUGH = 8  # frames from which the skew is judged
_OUT_OF_ORDER = 0.25  # seconds
_LONGEST_QUEUE = 32


class _Timing(NamedTuple):
    skew: float
    period: float
    samples: int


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
        self._strayed = [False] * streams
        self._behind: set[int] = set()  # streams that have yet to follow a step back

    def add(self, stream: int, stamp: float, item: Item) -> list[tuple[Item, ...]]:
        """The frames that this item completes, oldest first."""
        stamps, queue = self._stamps[stream], self._queues[stream]
        if self._is_stray(stream, stamp):
            self.unpaired += stream == 0
            return []
        frames = self._step_back(stream) if stamps and stamp < stamps[-1] else []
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
        timing = self._timing(stream)
        return timing.skew if timing.samples else other[-1] - left[-1]

    def _is_stray(self, stream: int, stamp: float) -> bool:
        """A repeat, or one item a little out of order. A second in a row means that time has gone back."""
        behind = self._stamps[stream][-1] - stamp if self._stamps[stream] else -1.0
        self._strayed[stream] = 0 < behind < _OUT_OF_ORDER and not self._strayed[stream]
        return behind == 0 or self._strayed[stream]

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
        frames: list[tuple[Item, ...]] = []
        while all(self._queues):
            for stream in range(1, len(self._queues)):
                gap = self._queues[stream][0][0] - self._queues[0][0][0]
                if abs(gap) <= min(_TOGETHER, self.max_skew):
                    continue
                timing = self._timing(stream)
                if patient and timing.samples < _ENOUGH and max(map(len, self._queues)) < _LONGEST_QUEUE:
                    return frames
                error = gap if abs(gap) > self.max_skew else gap - timing.skew
                if abs(gap) > self.max_skew or abs(error) > timing.period / 2:
                    self._drop(0 if error > 0 else stream)
                    break
            else:
                frames.append(tuple(queue.popleft()[1] for queue in self._queues))
        return frames

    def _timing(self, stream: int) -> _Timing:
        """The skew is a mean round the circle of one period, so it does not matter which frame is nearest."""
        left, other = np.array(self._stamps[0]), np.array(self._stamps[stream])
        steps = np.sort(np.concatenate([np.diff(left), np.diff(other)]))
        if not len(steps):
            return _Timing(0.0, math.inf, 0)
        period = float(steps[steps < 1.5 * steps[len(steps) // 4]].mean())  # longer steps are lost frames
        gaps = other - left[np.abs(other[:, None] - left).argmin(axis=1)]
        gaps = gaps[np.abs(gaps) <= period]
        turn = np.angle(np.exp(2j * np.pi * gaps / period).sum()) / (2 * np.pi)
        return _Timing(float(turn) * period, period, len(gaps))

    def _drop(self, stream: int) -> None:
        self._queues[stream].popleft()
        self.unpaired += stream == 0
