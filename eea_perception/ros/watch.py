"""Notices when a camera's frames do not come, and finds the likely cause."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

from ..camera.pairing import Pairer
from .listener import Listener
from .node import EeaNode

NOTABLE_LOSS = 0.1  # share of images that find no partner


class Watch:
    def __init__(self, node: EeaNode) -> None:
        self._node = node
        self._since = time.monotonic()  # the start of this round of counting
        self._before: dict[Listener, int] = {}
        self._pairs = 0
        self._unpaired = ""

    def paired(self) -> None:
        self._pairs += 1

    def check(
        self, streams: Sequence[Listener], eyes: int, infos: Sequence[Listener], pairer: Pairer[Any]
    ) -> None:
        """`streams` are the images of each of the `eyes`, and then any depth and masks."""
        health, seconds, now = self._node.health, self._node.settings.silence, time.monotonic()
        everyone = (*streams, *infos)
        for listener in everyone:
            health.counts[listener.topic] = listener.count
        # camera_info is kept, so once is enough.
        awaited = (*streams, *(info for info in infos if not info.count))
        silent = [listener for listener in awaited if now > listener.heard + seconds]
        if silent:
            counts = ", ".join(f"{listener.topic} {listener.count}" for listener in everyone)
            topics = ", ".join(listener.topic for listener in silent)
            health.warn(
                f"Nothing on {topics} for {seconds:g} s: {silent[0].why_silent()}. Received: {counts}"
            )
        if now > self._since + seconds:
            self._unpaired = self._why_unpaired(streams, eyes, pairer)
            self._since, self._pairs, self._before = now, 0, {stream: stream.count for stream in streams}
        if self._unpaired and not silent:
            health.warn(self._unpaired)

    def _why_unpaired(self, streams: Sequence[Listener], eyes: int, pairer: Pairer[Any]) -> str:
        counts = [stream.count - self._before.get(stream, 0) for stream in streams]
        possible = min([max(counts[:eyes]), *counts[eyes:]])  # a segmenter may well be slower than the camera
        if min(counts) < 5 or self._pairs >= (1 - NOTABLE_LOSS) * possible - 2:
            return ""
        for number, stream in enumerate(streams[1:], 1):
            skew = pairer.skew(number)
            if not math.isnan(skew) and abs(skew) > pairer.max_skew:
                return (
                    f"The stamps of {stream.topic} differ from those of {streams[0].topic} by "
                    f"{1e3 * skew:.1f} ms, beyond `max_skew` ({1e3 * pairer.max_skew:g} ms): synchronise the "
                    "cameras, or raise it"
                )
        received = ", ".join(
            f"{count} on {stream.topic}" for count, stream in zip(counts, streams, strict=True)
        )
        return (
            f"Only {self._pairs} frames could be paired from {received}: images are lost, or their stamps "
            "repeat or differ. Against loss, give the driver reliable QoS or the Fast DDS profile"
        )
