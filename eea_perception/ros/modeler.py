"""The node around the Modeler: frames in; markers, the model and pictures out."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from std_msgs.msg import String
from std_srvs.srv import Trigger

from ..errors import InputError
from ..messages.overlay import draw_overlay
from ..messages.records import decode_structure, rejection_text
from ..messages.topics import MODEL_IMAGE, OVERLAY, STRUCTURE, ModelTopics
from ..modeling.modeler import Modeler
from ..rendering.bullet import BulletRenderer
from ..scene.observation import Insight, Observation, Rejection
from ..scene.structure import Structure
from .conversions import image_message, nanoseconds_of
from .cuts import Cuts
from .feed import CameraFeed, Frame
from .names import as_republished, mask_topics_of
from .node import EeaNode, qos_of
from .requests import Requests
from .stereo_subscriber import StereoSubscriber

MODEL_IMAGE_PERIOD = 0.19  # seconds: pybullet takes longer to draw one than many frames take to track
REJECTIONS_SHOWN = 32
RIGHT_OF_WAY = 0.025  # seconds for which a new frame goes before key frames: a backlog must not starve them
INTAKE = 0.004  # likewise, from one of its messages to the next


class ModelerNode(EeaNode):
    """In `pipeline` it is given the stereo subscriber, and whom to hand its observations."""

    def __init__(
        self,
        stereo: StereoSubscriber | None = None,
        hand_on: Callable[[Observation], Structure | None] = lambda _: None,
    ) -> None:
        super().__init__("modeler", changeable=["target", "workspace"])
        self._modeler = Modeler(self.settings, live=True)
        self._hand_on = hand_on
        self._last: tuple[Observation, Insight] | None = None
        self._drawn = -math.inf
        self._rejected: deque[Rejection] = deque(maxlen=REJECTIONS_SHOWN)  # the latest that differ
        self._topics, self._cuts = ModelTopics(self), Cuts(self)
        self.advertise((*ModelTopics.TOPICS, OVERLAY, MODEL_IMAGE))
        self._has_own_feed = stereo is None
        if stereo:
            self._feed, stereo.hand_on = stereo.feed, self._model
        else:
            self._feed = CameraFeed(self, as_republished(self.settings, self.resolve_topic_name("stereo")))
            self._feed.deliver = self._model
        self._feed.announce = lambda: self._modeler.worker.pause(until=time.monotonic() + INTAKE)
        self._feed.use_masks(mask_topics_of(self.settings.target))
        self.create_service(Trigger, "reset", self._reset)
        self._requests, self._modelled = Requests(self, self._modeler, self._feed), time.monotonic()
        if self._has_own_feed:
            self.create_subscription(String, STRUCTURE.name, self._on_structure, qos_of(STRUCTURE))
        self.get_logger().info(f"Ready to model {' '.join(self.settings.target)}")

    def tick(self) -> None:
        if self._has_own_feed:
            self._feed.tick()
        if self._topics.markers.has_new_viewer() and self._last:
            self._topics.draw(*self._last)
        if unmet := [one for one in (self._last[0].rejections if self._last else ()) if one.standing]:
            self.health.warn(f"A target is not met: {'; '.join(map(_in_words, unmet))}")
        if (silent := time.monotonic() - self._modelled) > self.settings.silence:
            for answer in self._modeler.give_up(f"no frame has come for {silent:.0f} s: check the camera"):
                self._requests.answer(answer)
        self.health.notes = {f"rejection {n}": _in_words(one) for n, one in enumerate(self._rejected, 1)}

    def _model(self, frame: Frame) -> None:
        self._modeler.worker.pause(until=frame.arrival + RIGHT_OF_WAY)
        self._answer(frame)
        self._modeler.worker.resume()

    def _answer(self, frame: Frame) -> None:
        try:
            observation = self._modeler.update(self._cuts.marked(frame.pair, frame.header))
        except InputError as error:
            self.health.dropped(error)
            return
        insight = self._modeler.insight()
        for rejection in observation.rejections:
            if rejection not in self._rejected:
                self._rejected.appendleft(rejection)
        self._publish(observation, insight, nanoseconds_of(frame.header))
        self.health.finished(frame.arrival)
        self._modeler.structure = self._hand_on(observation) or self._modeler.structure
        self._modelled = time.monotonic()
        for answer in observation.answers:
            self._requests.answer(answer)
        self._publish_pictures(frame, observation, insight)

    def _on_structure(self, message: Any) -> None:
        with suppress(InputError):  # it only says which groups are one object
            self._modeler.structure = decode_structure(message.data).as_structure()

    def _publish(self, observation: Observation, insight: Insight, nanoseconds: int | None = None) -> None:
        self._last = observation, insight
        self._topics.publish(observation, insight, nanoseconds)

    def _publish_pictures(self, frame: Frame, observation: Observation, insight: Insight) -> None:
        header = frame.header
        if self.listeners(OVERLAY):
            self.send(OVERLAY, image_message(draw_overlay(frame.pair, observation, insight), header))
        if self.listeners(MODEL_IMAGE) and abs(observation.stamp - self._drawn) > MODEL_IMAGE_PERIOD:
            self._drawn = observation.stamp
            present = [group for group in observation.groups if group.presence != "lost"]
            parts = [tracked.part for group in present for tracked in group.parts]
            floor = observation.setting.support if observation.light else None
            camera = frame.pair.at(observation.camera_pose).cameras[0]
            picture = self._renderer.picture(parts, camera, observation.light, floor)
            self.send(MODEL_IMAGE, image_message(picture.colour, header))

    @cached_property
    def _renderer(self) -> BulletRenderer:
        return BulletRenderer()

    def _reset(self, request: Any, response: Any) -> Any:
        for answer in self._modeler.give_up("everything was reset"):
            self._requests.answer(answer)
        self._modeler.reset()
        self._rejected.clear()
        self._feed.use_masks(mask_topics_of(self._modeler.targets))
        if self._last:
            # An empty scene in an epoch of its own clears every output, even if no frame follows.
            observation = self._last[0]
            nothing = replace(
                observation, epoch=-abs(observation.epoch) - 1, groups=(), pixels=0, rejections=(), answers=()
            )
            self._publish(nothing, Insight())
            self._hand_on(nothing)
        response.success, response.message = True, "Everything is forgotten"
        return response

    def change(self, name: str, value: Any) -> None:
        if name == "workspace":
            self._modeler.set_workspace(value)
            return
        mask_topics_of(value)
        self._modeler.retarget(value)
        self._feed.use_masks(mask_topics_of(self._modeler.targets))
        self.get_logger().info(f"Now modelling {' '.join(self._modeler.targets)}")


def _in_words(rejection: Rejection) -> str:
    return rejection_text(rejection.target, rejection.bbox, rejection.reason)
