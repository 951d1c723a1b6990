"""The node that publishes a recording as a camera would have, with its TF and /clock."""

from __future__ import annotations

import json
import math
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import ReliabilityPolicy
from rclpy.utilities import remove_ros_args
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header, String

from ..camera.rig import StereoPair
from ..errors import InputError
from ..messages import wire
from ..messages.topics import MODEL, STRUCTURE, TF, TF_STATIC, Topic
from ..readers.inputs import open_recording
from ..robot.ignored import Ignored
from ..scene.geometry import inverse
from .camera_publisher import CameraPublisher
from .conversions import image_message, time_message
from .cuts import CUTS
from .environment import THREE_NODES
from .names import CAMERA, ONWARD, ignore_topics_of, mask_topics_of, tf_prefix_of
from .node import TICK, EeaNode, qos_of
from .robot_publisher import RobotPublisher

CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock")
CAMERA_FRAME = "eea_camera_optical"
LONGEST_PAUSE = 1.0  # seconds: a longer gap in the recording is cut short
CUT_LEAD = 0.1  # seconds by which word of a cut goes before its frame: DDS keeps no order between topics
SETTLING = 0.5  # seconds for DDS to finish joining the other nodes up, or to deliver the last frame


class Player(EeaNode):
    def __init__(self) -> None:
        super().__init__("player")
        self._path = self.settings.bag or " ".join(remove_ros_args(sys.argv)[1:])
        if not self._path:
            raise InputError("there is nothing to play: give a recording, as `player PATH` or `-p bag:=PATH`")
        self._recording = open_recording(self._path, self.settings)
        self._camera = CameraPublisher(self, CAMERA)
        self._robot = RobotPublisher(self, self._recording.robot_state)
        self._masks, self._ignore_masks = (
            [Topic(name, wire.IMAGE, depth=5) for name in names]
            for names in (mask_topics_of(self.settings.target), ignore_topics_of(self.settings))
        )
        self.advertise((CLOCK, CUTS, TF, TF_STATIC, *self._masks, *self._ignore_masks))
        self._reports: Counter[str] = Counter()  # on /diagnostics, by node
        self._subscribers: dict[str, int] = {}  # that each node has found for what it sends on
        self._answers: dict[str, float] = {}  # the stamp of each node's last one
        self._static_pose: Any = None
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self.create_subscription(String, MODEL.name, self._on_model, qos_of(MODEL))
        self.create_subscription(String, STRUCTURE.name, self._on_structure, qos_of(STRUCTURE))

    def script(self) -> Iterator[float]:
        if self.settings.lockstep:
            yield from self._await_nodes()
        self.get_logger().info(f"Playing {self._path}")
        yield from self._play()
        while self.settings.loop:
            self._recording = open_recording(self._path, self.settings)
            yield from self._play()
        yield from _sleep_until(time.monotonic() + SETTLING)
        self.get_logger().info(f"Played {self.health.counts['frames']} frames")

    def _play(self) -> Iterator[float]:
        sent, previous = time.monotonic(), None
        for pair in self._recording:
            step = 0.0 if previous is None else min(max(pair.stamp - previous, 0), LONGEST_PAUSE)
            sent, previous = max(sent + step / self.settings.rate, time.monotonic()), pair.stamp
            if pair.cut:
                self.send(CUTS, Header(stamp=time_message(pair.stamp)))
                sent = max(sent, time.monotonic() + CUT_LEAD)
            yield from _sleep_until(sent)
            self._answers.clear()
            self._publish(pair)
            self.health.finished(sent)
            if self.settings.lockstep:
                yield from self._await_answer(pair.stamp)

    def _publish(self, pair: StereoPair) -> None:
        header = Header(stamp=time_message(pair.stamp), frame_id=pair.frame_id)
        self.send(CLOCK, Clock(clock=header.stamp))
        if pair.anchor != "camera" or not np.array_equal(pair.pose, np.eye(4)):
            header.frame_id = tf_prefix_of(self, self.settings) + CAMERA_FRAME
            transform = wire.transforms({header.frame_id: pair.cameras[0].pose}, pair.stamp, pair.frame_id)
            # Static where it can be: a frame that moves is taken for a robot's, which knows gravity.
            if pair.anchor == "world":
                self.send(TF, transform)
            elif not np.array_equal(pair.pose, self._static_pose):
                self._static_pose = pair.pose
                self.send(TF_STATIC, transform)
        if pair.gripper is not None:
            pose = (
                pair.gripper
                if header.frame_id != pair.frame_id
                else inverse(pair.cameras[0].pose) @ pair.gripper
            )
            self.send(TF, wire.transforms({self.settings.gripper_frame: pose}, pair.stamp, pair.frame_id))
        masks = list(zip(self._masks, pair.masks, strict=False))
        if isinstance(pair.ignored, Ignored):
            masks += zip(self._ignore_masks, pair.ignored.masks(), strict=False)
            if pair.ignored.posture:
                self._robot.publish(pair.ignored.posture, pair, header)
        # The right one first, since a frame waits for a right mask only once one has been heard.
        for topic, mask in reversed(masks):
            self.send(topic, image_message(mask, header))
        self._camera.publish(pair, header)

    def _await_answer(self, stamp: float) -> Iterator[float]:
        """A busy node reports nothing, so if all report again and again, one has dropped the frame."""
        reports, start = self._reports.copy(), time.monotonic()
        while abs(self._answers.get((nodes := self._running())[-1], math.inf) - stamp) > 1e-6:
            busy = [node for node in nodes if self._reports[node] < reports[node] + 3]
            if not busy:
                self.health.counts["unanswered"] += 1
                self.health.warn(
                    "The modeler leaves frames unanswered: see what it and the stereo subscriber say"
                )
                return
            if time.monotonic() > start + self.settings.silence:
                self.health.warn(f"Waiting for the {busy[0]}, which is busy or has stopped")
            yield TICK

    def _running(self) -> list[str]:
        found = self.get_node_names_and_namespaces()
        return [node for node in THREE_NODES if node == "modeler" or (node, self.get_namespace()) in found]

    def _is_ours(self, node: str, namespace: str) -> bool:
        return node in THREE_NODES and (namespace or "/") == self.get_namespace()

    def _await_nodes(self) -> Iterator[float]:
        patience = time.monotonic() + self.settings.silence  # for a node that may not be run at all
        while awaited := self._awaited(THREE_NODES if time.monotonic() < patience else self._running()):
            if time.monotonic() > patience:
                self.health.warn(f"Waiting for {awaited}. To play regardless, set `lockstep` to false")
            yield 0.05
        yield from _sleep_until(time.monotonic() + SETTLING)

    def _awaited(self, nodes: Sequence[str]) -> str:
        """Each two processes find each other in their own time, and what is sent before that is lost."""
        if not self._reports["modeler"]:
            return "the modeler, which on its first start compiles for up to a minute"
        for node in nodes:
            if self._subscribers.get(node, -1) < self.count_subscribers(ONWARD[node]):
                return f"the {node} to start, and to find all that subscribe to {ONWARD[node]}"
        needed = (self._camera.images[0], *self._masks[:1], *self._ignore_masks[:1])
        for topic in (*self._camera.images, *self._masks, *self._ignore_masks):
            found = self.get_subscriptions_info_by_topic(topic.name)
            ours = [s for s in found if self._is_ours(s.node_name, s.node_namespace)]
            settled = self.settings.reliability == "best_effort" or all(
                s.qos_profile.reliability == ReliabilityPolicy.RELIABLE for s in ours
            )
            if not settled or (topic in needed and not ours):
                return f"a subscriber to {topic.name}"
        return ""

    def _on_diagnostics(self, report: Any) -> None:
        for status in report.status:
            namespace, _, node = status.name.rpartition("/")
            if self._is_ours(node, namespace):
                values = {one.key: one.value for one in status.values}
                self._reports[node] += 1
                self._subscribers[node] = int(values.get("subscribers", 0))

    def _on_model(self, message: Any) -> None:
        self._answers["modeler"] = json.loads(message.data)["observation"]["stamp"]

    def _on_structure(self, message: Any) -> None:
        self._answers["motion_inference"] = json.loads(message.data)["stamp"]


def _sleep_until(moment: float) -> Iterator[float]:
    yield 0.0
    while (left := moment - time.monotonic()) > 0:
        yield min(left, TICK)
