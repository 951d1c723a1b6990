"""Live image messages, made fit for pairing: video is decoded, and missing stamps are supplied."""

from __future__ import annotations

import time
from collections import defaultdict
from typing import Any

from ..camera.pairing import stamp_of
from ..camera.video import VideoStream
from ..errors import InputError
from .conversions import time_message
from .node import EeaNode


class Intake:
    def __init__(self, node: EeaNode) -> None:
        self.unstamped = False
        self._node, self._zeros = node, 0
        self._videos: defaultdict[str, VideoStream] = defaultdict(VideoStream)

    def note_left(self, message: Any) -> bool:
        """Whether this left image changes `unstamped`. One zero is only the start of a simulation."""
        self._zeros = 0 if stamp_of(message) else self._zeros + 1
        before, self.unstamped = self.unstamped, self._zeros > 1
        return self.unstamped != before

    def images(self, topic: str, message: Any) -> list[Any]:
        """Those that this message makes ready."""
        if self.unstamped:
            # Under use_sim_time the node's clock is zero until /clock comes.
            message.header.stamp = time_message(
                1e-9 * self._node.get_clock().now().nanoseconds or time.time()
            )
        images = []
        for _, image in self._videos[topic].add(message):
            if isinstance(image, InputError):
                self._node.health.dropped(image)
            else:
                images.append(image)
        return images
