"""Recent joint states, from any number of publishers."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict, deque
from typing import Any

from ..camera.pairing import stamp_of

_KEPT = 4000  # messages of each publisher: 4 s at the fastest usual rate
_LONGEST_GAP = 0.5  # seconds: after a longer one, the joints are taken to have stood still
_Samples = deque[tuple[float, list[float]]]


class JointHistory:
    def __init__(self) -> None:
        # A publisher is known by the joints that it names.
        self._series: dict[tuple[bool, tuple[str, ...]], _Samples] = defaultdict(lambda: deque(maxlen=_KEPT))

    def add(self, message: Any, preferred: bool) -> None:
        """Take a JointState. Where two name one joint, the `preferred` counts, and then the later."""
        if len(message.position) != len(message.name):
            return
        samples, stamp = self._series[preferred, tuple(message.name)], stamp_of(message)
        while samples and samples[-1][0] >= stamp:
            samples.pop()
        samples.append((stamp, message.position.tolist()))

    def newest(self) -> dict[str, float]:
        """The last stamp of each joint."""
        return {name: samples[-1][0] for (_, names), samples in self._ranked() for name in names}

    def at(self, stamp: float) -> dict[str, float]:
        """Interpolated, or else the nearest known."""
        positions: dict[str, float] = {}
        for (_, names), samples in self._ranked():
            at = bisect_left(samples, (stamp,))
            (start, before), (end, after) = samples[max(at - 1, 0)], samples[min(at, len(samples) - 1)]
            share = (stamp - start) / (end - start) if 0 < end - start < _LONGEST_GAP else end - stamp < 1e-3
            for name, one, other in zip(names, before, after, strict=True):
                if math.isfinite(one + other):  # a continuous joint may wrap round
                    step = math.remainder(other - one, math.tau)
                    positions[name] = one + share * step if share < 0.5 else other - (1 - share) * step
        return positions

    def _ranked(self) -> list[tuple[tuple[bool, tuple[str, ...]], _Samples]]:
        return sorted(self._series.items(), key=lambda series: (series[0][0], series[1][-1][0]))
