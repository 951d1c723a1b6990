"""The node around MotionInference: the model in; structure, events and object frames out."""

from __future__ import annotations

import math
import threading
import time
from dataclasses import replace
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger

from ..errors import InputError
from ..messages.records import decode_observation, event_line
from ..messages.topics import MODEL, StructureTopics
from ..motion.inference import MotionInference
from ..scene.observation import Observation
from ..scene.structure import Event, Structure
from .detections import Detections
from .listener import Listener
from .names import tf_prefix_of
from .node import EeaNode

STALE = 2.0  # seconds after which the last frame says nothing of the grasp


class MotionInferenceNode(EeaNode):
    """With `in_memory` it subscribes to nothing, and the modeler of the same process calls `infer`."""

    def __init__(self, in_memory: bool = False) -> None:
        super().__init__("motion_inference", changeable=["lift_height"])
        self._inference = MotionInference(self.settings)
        self._last: tuple[Observation, Structure] | None = None
        self._topics = StructureTopics(self, self.settings.density, tf_prefix_of(self, self.settings))
        self._detections = Detections(self)
        self.advertise(StructureTopics.TOPICS)
        self._topics.publish_lifted(False)
        self._lock, self._inferred = threading.Lock(), -math.inf
        # In a group of its own, so that it need not wait for the modeler's frame.
        self.create_service(
            Trigger, "verify_grasp", self._verify_grasp, callback_group=ReentrantCallbackGroup()
        )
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

    def change(self, name: str, value: Any) -> None:
        self._inference.set_lift_height(value)

    def infer(self, observation: Observation) -> Structure:
        arrival = time.monotonic()
        with self._lock:
            structure, events = self._inference.update(observation)
            self._inferred = arrival
        self._last = observation, structure
        self._detections.publish(observation, structure)
        self._topics.publish(observation, structure, events)
        self.health.finished(arrival)
        for event in events:
            self.get_logger().info(describe(event))
        return structure

    def _verify_grasp(self, request: Any, response: Any) -> Any:
        with self._lock:
            verdict, is_stale = self._inference.verify_grasp(), time.monotonic() > self._inferred + STALE
        if is_stale and verdict.verdict not in ("dropped", "placed"):
            reason = f"no frame has been modelled in the last {STALE:g} s"
            verdict = replace(verdict, verdict="unseen", success=False, reason=reason)
        response.success, response.message = verdict.success, event_line(verdict).decode()
        return response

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
