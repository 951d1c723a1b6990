"""The robot of a bag: its description, and frames held until its joints have caught up with them."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..camera.transforms import TransformHistory
from ..errors import InputError
from ..messages.wire import JOINTS, STRING
from ..parameters import Parameters
from ..robot.state import UNUSED_ROBOT, RobotState, description_topic
from .bag import Bag
from .bag_topics import named, of_types
from .source import Shot

_PATIENCE = 0.5  # seconds of the recording


class BagRobot(RobotState):
    def __init__(self, bag: Bag, parameters: Parameters, transforms: TransformHistory, camera: str) -> None:
        super().__init__(parameters, transforms)
        self._held: deque[tuple[float, Shot]] = deque()
        if self.asked_topic:
            self._read(bag, named(bag, self.asked_topic, (STRING,)))
        elif not parameters.robot_description and (
            topic := description_topic(of_types(bag, (STRING,)), camera)
        ):
            try:
                self._read(bag, topic)
            except InputError as error:
                logging.getLogger(__name__).warning(UNUSED_ROBOT.format(error))
        asked = [named(bag, name, (JOINTS,)) for name in parameters.joint_states]
        self.topics = (asked or self.joint_topics(of_types(bag, (JOINTS,)))) if self.robot else []

    def posed(self, shots: Iterable[Shot | InputError], time: float) -> Iterator[Shot | InputError]:
        """Takes these shots, at this time of the recording, and gives those that need wait no longer."""
        for shot in shots:
            if isinstance(shot, InputError) or not self.robot:
                yield shot
            else:
                self._held.append((time, shot))
        while self._held:
            since, shot = self._held[0]
            if time < since + _PATIENCE and (self.lags(shot.viewpoint.stamp) or not self.is_complete):
                return
            self._held.popleft()
            yield replace(shot, posture=self.posture(shot.viewpoint))

    def _read(self, bag: Bag, topic: str) -> None:
        folder = (bag.path if bag.path.is_dir() else bag.path.parent).absolute()
        self.describe(getattr(bag.first(topic), "data", ""), topic, folder)
