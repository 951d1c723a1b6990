"""The description and joint states of a live robot."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..camera.transforms import TransformHistory
from ..errors import InputError
from ..messages.wire import JOINTS, STRING
from ..parameters import Parameters
from ..robot.state import UNUSED_ROBOT, RobotState, description_topic
from .listener import Listener
from .names import absolute, published
from .node import EeaNode


class RobotInput(RobotState):
    """`listen` subscribes to a topic, and `close` ends that."""

    def __init__(
        self,
        node: EeaNode,
        settings: Parameters,
        transforms: TransformHistory,
        listen: Callable[..., Listener],
        close: Callable[[Listener], None],
    ) -> None:
        super().__init__(settings, transforms)
        self._node, self._listen, self._close = node, listen, close
        self._searching = not settings.robot_description
        self._asked_joints = [absolute(topic) for topic in settings.joint_states]
        self._joint_listeners: dict[str, Listener] = {}
        self._description = self._listen_to(absolute(self.asked_topic)) if self.asked_topic else None

    @property
    def is_coming(self) -> bool:
        """Whether the first frame, in which things are first looked for, should wait a moment."""
        if self._description and not self._description.count:
            return bool(self.asked_topic or self._node.count_publishers(self._description.topic))
        return not self.is_complete

    def search(self, camera: str) -> None:
        if self._searching and (topic := description_topic(published(self._node, STRING), camera)):
            self._searching, self._description = False, self._listen_to(topic)
        self._follow_joints()

    def warn_if_silent(self) -> None:
        if self.asked_topic and self._description and not self._description.count:
            cause = f"{self._description.topic} is silent, as {self._description.why_silent()}"
            self._node.health.warn(UNUSED_ROBOT.format(cause))

    def _follow_joints(self) -> None:
        """Only while TF lacks links, since they may come a thousand times a second."""
        wanted = (
            (self._asked_joints or self.joint_topics(published(self._node, JOINTS)))
            if self.needs_joints
            else []
        )
        for topic in self._joint_listeners.keys() - wanted:
            self._close(self._joint_listeners.pop(topic))
        for topic in wanted - self._joint_listeners.keys():
            receive = partial(self.add_joints, topic)
            self._joint_listeners[topic] = self._listen(topic, (JOINTS,), receive, depth=50)

    def _listen_to(self, topic: str) -> Listener:
        listener = self._listen(topic, (STRING,), partial(self._on_description, topic), depth=1, latched=None)
        listener.follow_publishers()
        return listener

    def _on_description(self, topic: str, message: Any) -> None:
        try:
            self.describe(message.data, topic, Path.cwd())
        except InputError as error:
            self._node.health.warn(UNUSED_ROBOT.format(error))
        self._follow_joints()
