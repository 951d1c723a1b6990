"""A thing's recent past, from which onsets, leaps and falls are read."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from ..scene.structure import EventType
from .displacement import Reading

CAPACITY = 240
Progress = Callable[[Reading], float]


@dataclass(frozen=True, slots=True)
class Finding:
    """An event, before it is known which object it is told of."""

    type: EventType
    onset: float
    evidence: dict[str, float | str] = field(default_factory=dict)
    reason: str | None = None


class History(list[Reading]):
    """Oldest first. Older readings are thinned out, so it spans any time in bounded memory."""

    def add(self, reading: Reading) -> None:
        if len(self) >= CAPACITY:
            del self[1 : CAPACITY // 2 : 2]
        self.append(reading)

    def onset(self, progress: Progress) -> float:
        """When a growing displacement began: the knee of its curve, sought in ever shorter spans."""
        end, span = self[-1], [(reading.stamp, progress(reading)) for reading in self]
        knee, last = span[0][0], span[-1][1]
        span = [span[0], *(at for at in span[1:] if at[1] - span[0][1] < 0.2 * (last - span[0][1]))]
        for _ in range(3):
            rate = (last - span[0][1]) / max(end.stamp - span[0][0], 1e-9)
            knee = min(span, key=lambda at: at[1] - rate * (at[0] - end.stamp))[0]
            span = [at for at in span if at[0] >= knee - 3 * (end.stamp - knee)]
        return knee

    def leap(self, progress: Progress) -> Reading | None:
        """The reading that brought most of a displacement at once. Real motion passes places between."""
        whole = later = progress(self[-1])
        for after, before in pairwise(reversed(self)):
            earlier = progress(before)
            if later - earlier > 0.7 * whole:
                return after
            if earlier < 0.3 * whole:
                break
            later = earlier
        return None


class Dwell:
    """For how long a thing has stayed at one place."""

    def __init__(self, reading: Reading) -> None:
        self.since, self.frames, self.seconds = reading, 0, 0.0
        self.pace = 0.0  # how long it stayed at the place before

    def update(self, reading: Reading, left: bool) -> None:
        self.frames, self.seconds = self.frames + 1, reading.stamp - self.since.stamp
        if left:
            self.since, self.frames, self.seconds, self.pace = reading, 0, 0.0, self.seconds

    def lasted(self, least: float, most: float = math.inf) -> bool:
        """A slow thing dwells everywhere, so it must stay longer than it has been doing, up to `most`."""
        return self.frames > 0 and self.seconds >= max(least, min(2.5 * self.pace, most)) - 1e-3
