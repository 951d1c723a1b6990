"""A subscription that adapts itself to whoever publishes, and can say why nothing comes."""

from __future__ import annotations

import difflib
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

from ..messages.wire import COMPRESSED_IMAGE, IMAGE
from .conversions import message_type

IMAGES = (IMAGE, COMPRESSED_IMAGE)


class Offer(NamedTuple):
    topic: str
    type: str
    reliable: bool
    latched: bool


class Listener:
    """Hands each message to `receive`.

    Best effort hears every publisher but loses large messages, and only a latching subscription hears what
    was sent earlier. So it starts as best effort, and takes up whatever all the publishers turn out to offer.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        types: tuple[str, ...],
        receive: Callable[[Any], None],
        *,
        reliability: str = "auto",
        depth: int = 5,
        latched: bool | None = False,  # None: as the publishers
        group: CallbackGroup | None = None,
        compressed: str = "/compressed",  # the ending of the topic that serves in its place
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.count, self.heard = 0, time.monotonic()
        self._node, self._types, self._receive = node, types, receive
        self._reliability, self._depth, self._latched, self._group = reliability, depth, latched, group
        # The name as it was given, since ROS would remap the resolved one a second time.
        self._given, self._compressed = topic, compressed
        guess = types[-1] if self.topic.endswith(compressed) else types[0]
        self._offer = Offer(topic, guess, reliability == "reliable" or bool(latched), bool(latched))
        self._subscription = self._subscribe()

    def follow_publishers(self) -> None:
        offer = next(self._offers(), self._offer)
        if offer != self._offer:
            self.close()
            self._offer, self.heard = offer, time.monotonic()
            self._subscription = self._subscribe()

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def why_silent(self) -> str:
        publishers = self._node.get_publishers_info_by_topic(self._offer.topic)
        if not publishers:
            return f"nothing publishes it: {self._suggestion()}"
        if wrong := {publisher.topic_type for publisher in publishers} - set(self._types):
            return f"it is a {min(wrong)}, not a {self._types[0]}"
        if self._offer.reliable and not all(map(_is_reliable, publishers)):
            return "its publisher is best effort and this subscription is reliable: set `reliability` to auto"
        return (
            f"{publishers[0].node_name} offers it, but has stopped, or its messages are lost on the way "
            "(large ones need a reliable publisher or the Fast DDS profile)"
        )

    def _suggestion(self) -> str:
        topics = self._node.get_topic_names_and_types()
        alike = [
            name for name, types in topics if types[0] in self._types and self._node.count_publishers(name)
        ]
        near = difflib.get_close_matches(self.topic, [name for name in alike if "/eea/" not in name], 3, 0)
        if near and "/eea/" not in self.topic:
            return f"of its type there is {', '.join(near)}"
        return "check that its node is running, with the same ROS_DOMAIN_ID"

    def _offers(self) -> Iterator[Offer]:
        for topic in (self._given, self.topic + self._compressed)[: len(self._types)]:
            publishers = self._node.get_publishers_info_by_topic(topic)
            if publishers := [publisher for publisher in publishers if publisher.topic_type in self._types]:
                follow = self._reliability == "auto"
                reliable = all(map(_is_reliable, publishers)) if follow else self._offer.reliable
                latched = (
                    reliable and all(map(_is_latched, publishers)) if self._latched is None else self._latched
                )
                yield Offer(topic, publishers[0].topic_type, reliable, latched)

    def _subscribe(self) -> Any:
        topic, kind, reliable, latched = self._offer
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)  # `why_silent` does their job
        return self._node.create_subscription(
            message_type(kind), topic, self._take, qos, callback_group=self._group, event_callbacks=quiet
        )

    def _take(self, message: Any) -> None:
        self.count += 1
        self.heard = time.monotonic()
        self._receive(message)


def _is_reliable(publisher: Any) -> bool:
    return publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE


def _is_latched(publisher: Any) -> bool:
    return publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
