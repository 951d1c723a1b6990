"""The node around MotionInference: the model in; structure, events and object frames out."""

from __future__ import annotations

import time
from typing import Any

from ..errors import InputError
from ..messages.records import decode_observation
from ..messages.topics import MODEL, StructureTopics
from ..motion.inference import MotionInference
from ..scene.observation import Observation
from ..scene.structure import Event, Structure
from .listener import Listener
from .node import EeaNode


class MotionInferenceNode(EeaNode):
    """With `in_memory` it subscribes to nothing, and the modeler of the same process calls `infer`."""

    def __init__(self, in_memory: bool = False) -> None:
        super().__init__("motion_inference")
        self._inference = MotionInference(self.settings)
        self._last: tuple[Observation, Structure] | None = None
        self._topics = StructureTopics(self, self.settings.density)
        self.advertise(StructureTopics.TOPICS)
        self._topics.publish_lifted(False)
        self._models = None
        if not in_memory:
            self._models = Listener(
                self, MODEL.name, (MODEL.type,), self._on_model, reliability="reliable", depth=MODEL.depth
            )

    def tick(self) -> None:
        if self._topics.markers.has_new_viewer() and self._last:
            self._topics.draw(*self._last)
        if self._models and time.monotonic() > self._models.heard + self.settings.silence:
            modeler_runs = self.count_publishers(self._models.topic)
            cause = (
                "the modeler runs: see what it says"
                if modeler_runs
                else "no modeler runs, or it is still compiling"
            )
            self.health.warn(f"Nothing on {self._models.topic} for {self.settings.silence:g} s: {cause}")

    def infer(self, observation: Observation) -> None:
        arrival = time.monotonic()
        structure, events = self._inference.update(observation)
        self._last = observation, structure
        self._topics.publish(observation, structure, events)
        self.health.finished(arrival)
        for event in events:
            self.get_logger().info(describe(event))

    def _on_model(self, message: Any) -> None:
        try:
            observation = decode_observation(message.data)
        except InputError as error:
            self.health.dropped(error)
        else:
            self.infer(observation)


def describe(event: Event) -> str:
    who = event.name or f"object {' and '.join(map(str, event.objects or (event.object,)))}"
    why = f": {event.reason}" if event.reason else ""
    return f"{event.type}: {who}, parts {' '.join(map(str, event.parts))}, at frame {event.frame}{why}"
