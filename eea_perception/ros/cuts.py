"""A video's cuts, which no image message can carry: `player` tells each by its stamp, ahead of its frame."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import Header

from ..camera.rig import StereoPair
from ..messages.topics import Topic
from .conversions import nanoseconds_of
from .node import EeaNode, qos_of

CUTS = Topic("cuts", "std_msgs/msg/Header")


class Cuts:
    def __init__(self, node: EeaNode) -> None:
        self._told: set[int] = set()
        # In a group of its own, so that it is heard while earlier frames are being worked on.
        node.create_subscription(
            Header, CUTS.name, self._on_cut, qos_of(CUTS), callback_group=ReentrantCallbackGroup()
        )

    def marked(self, pair: StereoPair, header: Any) -> StereoPair:
        """If the frame at a cut was skipped or lost, the next stands in for it."""
        passed = {cut for cut in self._told.copy() if cut <= nanoseconds_of(header)}
        self._told -= passed
        return replace(pair, cut=True) if passed else pair

    def _on_cut(self, header: Any) -> None:
        self._told.add(nanoseconds_of(header))
