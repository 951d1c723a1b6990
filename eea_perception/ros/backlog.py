"""The frames that came while the node was busy, and which of them it catches up with."""

from __future__ import annotations

from collections import deque
from statistics import median
from typing import Generic, TypeVar

Item = TypeVar("Item")

MOST_BYTES = 256_000_000  # over 4 s of colour stereo at 640x480 and 30 Hz
MOST_FRAMES = 300
_HASTE = 2  # times the camera's speed, at least


class Backlog(Generic[Item]):
    """When full it thins out evenly, so that all that happened in a long wait is still seen."""

    def __init__(self) -> None:
        self.skipped = 0
        self._entries: list[tuple[float, int, Item]] = []  # stamp, bytes, frame
        self._costs = deque([0.0] * 5, maxlen=5)
        self._taken = 0.0

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, stamp: float, size: int, frame: Item) -> None:
        entries = self._entries
        entries.append((stamp, size, frame))
        while len(entries) > 2 and (len(entries) > MOST_FRAMES or sum(e[1] for e in entries) > MOST_BYTES):
            del entries[
                min(range(1, len(entries) - 1), key=lambda n: abs(entries[n + 1][0] - entries[n - 1][0]))
            ]
            self.skipped += 1

    def take(self) -> Item:
        """The oldest, less those that a node too slow for the camera must pass over to gain on it."""
        stride = _HASTE * median(self._costs)
        while len(self._entries) > 1 and 0 <= self._entries[0][0] - self._taken < stride:
            del self._entries[0]
            self.skipped += 1
        self._taken, _, frame = self._entries.pop(0)
        return frame

    def spent(self, seconds: float) -> None:
        """Note what a frame took. One long wait does not make the node a slow one."""
        self._costs.append(seconds)

    def clear(self) -> None:
        self._entries.clear()
