"""The depth that goes with a live camera: the topic that was asked for, or one that is found beside it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ..camera.assembly import Assembler
from ..camera.topics import STEREO_INSTEAD, UNUSED_DEPTH, depth_beside, says_depth
from ..errors import InputError
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from .listener import IMAGES, Listener
from .names import CAMERA, depth_topic_of
from .node import EeaNode


class DepthInput:
    """Frames wait for depth that was asked for. Any other must first show that it comes, and can be used.

    `listen` subscribes to a depth topic and its camera_info.
    """

    def __init__(
        self, node: EeaNode, settings: Parameters, left: str, listen: Callable[[str], Listener]
    ) -> None:
        self._node, self._left, self._listen = node, left, listen
        self.images: Listener | None = None
        self.absent = False  # as our own publishers say when they have none
        self._searching = settings.depth.lower() != NO_CAMERA
        self.in_use = self._asked = bool(topic := depth_topic_of(settings))
        if self._searching and not topic and left.endswith(f"{CAMERA}/left/image_raw"):
            topic = left.replace("/left/image_raw", "/depth/image_raw")  # where those publishers put it
        if topic:
            self._searching, self.images = False, listen(topic)

    @property
    def is_coming(self) -> bool:
        undecided = not (self.in_use or self.absent)
        return bool(undecided and self.images and self._node.count_publishers(self.images.topic))

    def warn_if_silent(self) -> None:
        if (
            self.images
            and self.is_coming
            and time.monotonic() > self.images.heard + self._node.settings.silence
        ):
            self._node.health.warn(UNUSED_DEPTH.format(self.images.topic, self.images.why_silent()))

    def search(self, stereo: bool) -> None:
        if not self._searching:
            return
        offered = (
            name
            for name, types in self._node.get_topic_names_and_types()
            if types[0] in IMAGES and says_depth(name) and not name.startswith(self._left)
        )
        if topic := depth_beside(self._left, filter(self._node.count_publishers, offered)):
            self._searching = False
            if stereo:
                self._node.health.warn(UNUSED_DEPTH.format(topic, STEREO_INSTEAD.format(topic)))
            else:
                self.images = self._listen(topic)

    def takes_up(self, assembler: Assembler, left: Any, depth: Any, quietly: bool) -> bool:
        """Whether these two images show that depth is to be used from now on."""
        if self.in_use or not (self.images and left and depth):
            return False
        try:
            assembler.check_depth(left.header.frame_id, depth)
        except InputError as error:
            if not quietly:
                self._node.health.warn(UNUSED_DEPTH.format(self.images.topic, error))
        else:
            self.in_use = True
        return self.in_use

    def gives_up(self, info: Any) -> bool:
        """Whether this camera_info ends its use."""
        self.absent = info.header.frame_id == NO_CAMERA
        ends = self.absent and self.in_use and not self._asked
        self.in_use &= not ends
        return ends
