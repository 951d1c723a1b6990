"""Live images into frames, by message_filters where it is installed."""

from __future__ import annotations

import math
from importlib.util import find_spec
from typing import Any

from ..camera.pairing import Pairer

SLOP = 0.0025  # seconds: less than half a frame at any usual rate
QUEUE = 8


def make_pairer(streams: int, max_skew: float) -> Pairer[Any]:
    with_filters = streams > 1 and find_spec("message_filters")
    return (FilterPairer if with_filters else Pairer)(streams, max_skew)


class FilterPairer(Pairer[Any]):
    """message_filters matches the images of cameras that are triggered together.

    It takes the first match within its slop, which for cameras that run free may be a neighbouring frame.
    So its slop is small, and if it matches nothing for a while the Pairer, which measures skew, takes over.
    """

    def __init__(self, streams: int, max_skew: float) -> None:
        super().__init__(streams, max_skew)
        self._matched: list[tuple[Any, ...]] = []
        self._unmatched = 0
        self._start_afresh()

    def add(self, stream: int, stamp: float, item: Any) -> list[tuple[Any, ...]]:
        if self._unmatched > QUEUE * len(self._latest):
            return super().add(stream, stamp, item)
        if stamp < self._latest[stream]:
            self._start_afresh()  # a synchroniser evicts the least stamp, so it would keep the old for ever
        if stamp > self._latest[stream]:
            self._latest[stream] = stamp
            self._filters[stream].signalMessage(item)
        frames, self._matched = self._matched, []
        self._unmatched = 0 if frames else self._unmatched + 1
        return frames

    def _start_afresh(self) -> None:
        from message_filters import ApproximateTimeSynchronizer, SimpleFilter

        self._filters = [SimpleFilter() for _ in self._queues]
        self._latest = [-math.inf] * len(self._filters)
        synchroniser = ApproximateTimeSynchronizer(self._filters, QUEUE, min(SLOP, self.max_skew))
        # It calls this holding its lock, which an exception would never release.
        synchroniser.registerCallback(lambda *frame: self._matched.append(frame))
