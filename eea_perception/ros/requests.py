"""Requests to watch and to forget, from topics and from clicks. Each gets an answer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from geometry_msgs.msg import PointStamped
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from ..camera.links import Wait
from ..camera.transforms import TransformHistory, frame_name
from ..errors import InputError
from ..messages import wire
from ..messages.records import event_line
from ..messages.topics import ANSWERS, SCENE_FRAME, TF_STATIC
from ..modeling.modeler import Modeler
from ..scene.geometry import transform
from ..scene.observation import Answer
from .feed import CameraFeed
from .names import mask_topics_of
from .node import EeaNode, qos_of


class Requests:
    def __init__(self, node: EeaNode, modeler: Modeler, feed: CameraFeed) -> None:
        self._node, self._modeler, self._feed = node, modeler, feed
        self._scenes: dict[str, Any] = {}  # RViz clicks in one of these frames, which the feed leaves out
        node.advertise([ANSWERS])
        node.create_subscription(String, "watch", partial(self._serve, "watch", self._watch), 10)
        node.create_subscription(String, "forget", partial(self._serve, "forget", self._forget), 10)
        node.create_subscription(
            PointStamped, "/clicked_point", partial(self._serve, "watch", self._click), 10
        )
        qos = qos_of(TF_STATIC._replace(depth=100))
        node.create_subscription(TFMessage, TF_STATIC.name, self._on_static, qos)

    def answer(self, answer: Answer) -> None:
        self._node.send(ANSWERS, wire.string(event_line(answer)))
        asked = f"{answer.request} {answer.target}"
        if answer.success:
            objects = ", ".join(f"object {number}" for number in answer.objects)
            self._node.get_logger().info(f"{asked}: {objects or 'done'}")
        else:
            self._node.health.warn(f"{asked}: {answer.reason}", each_time=True)

    def _serve(self, request: Literal["watch", "forget"], act: Callable[[Any], None], message: Any) -> None:
        try:
            act(message)
        except InputError as error:
            self.answer(Answer(request, getattr(message, "data", "click"), False, reason=str(error)))
        self._feed.use_masks(mask_topics_of(self._modeler.targets))

    def _watch(self, message: Any) -> None:
        # Every frame would wait for its mask.
        for topic in mask_topics_of([message.data.strip()])[:1]:
            if not any(self._node.count_publishers(topic + ending) for ending in ("", "/compressed")):
                raise InputError(f"nothing publishes {topic}: start the node that makes the masks first")
        self._modeler.watch(message.data)

    def _forget(self, message: Any) -> None:
        self.answer(self._modeler.forget(message.data))

    def _on_static(self, message: Any) -> None:
        names = (one.child_frame_id for one in message.transforms)
        self._scenes |= {name: message for name in names if name.endswith(SCENE_FRAME)}

    def _click(self, message: Any) -> None:
        last, point = self._modeler.last(), (message.point.x, message.point.y, message.point.z)
        frame = frame_name(message.header.frame_id) or last.frame_id
        own = TransformHistory()
        own.add(self._scenes.get(frame, TFMessage()), static=True)
        anchor = own.chain(frame)[-1]
        try:
            pose = self._feed.transforms.pose(last.frame_id, anchor, last.stamp, Wait(awaits="none"))
        except InputError as error:
            raise InputError(
                f"TF does not place {frame!r} in {last.frame_id!r}: make the latter RViz's fixed frame"
            ) from error
        self._modeler.watch_point(transform(pose @ own.pose(anchor, frame, 0), point))
