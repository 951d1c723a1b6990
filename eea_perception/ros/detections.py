"""Objects as vision_msgs, where that is installed."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import Header

from ..messages.topics import Topic
from ..scene.observation import Group, Observation
from ..scene.parts import Part, box_round
from ..scene.structure import Object, Structure
from .conversions import message_type, pose_message, time_message
from .node import EeaNode

DETECTIONS = Topic("detections", "vision_msgs/msg/Detection3DArray")


class Detections:
    def __init__(self, node: EeaNode) -> None:
        self._node, self._has_types = node, bool(find_spec("vision_msgs"))
        if self._has_types:
            node.advertise([DETECTIONS])
        else:
            node.get_logger().warning(
                f"{node.resolve_topic_name(DETECTIONS.name)} is not published, as vision_msgs is missing: "
                "install ros-$ROS_DISTRO-vision-msgs"
            )

    def publish(self, observation: Observation, structure: Structure) -> None:
        if not (self._has_types and self._node.listeners(DETECTIONS)):
            return
        header = Header(stamp=time_message(observation.stamp), frame_id=observation.frame_id)
        groups = {group.id: group for group in observation.groups}
        parts = {one.id: one.part for group in observation.groups for one in group.parts}
        detections = [
            _detection(thing, groups[thing.id], [parts[number] for number in thing.parts], header)
            for thing in structure.objects
            # A repeated stamp leaves the structure as it was.
            if thing.state != "lost" and parts.keys() >= {*thing.parts} and thing.id in groups
        ]
        self._node.send(DETECTIONS, message_type(DETECTIONS.type)(header=header, detections=detections))


def _detection(thing: Object, group: Group, parts: list[Part], header: Header) -> Any:
    from vision_msgs.msg import BoundingBox3D, Detection3D, ObjectHypothesisWithPose

    # Where its centre is depends on the shape too, whose error the group's covariance leaves out.
    covariance, largest = group.covariance.copy(), max(group.parts, key=lambda one: one.part.volume)
    covariance[:3, :3] += np.diag(np.maximum(largest.position_std**2 - covariance.diagonal()[:3], 0))
    result, box = ObjectHypothesisWithPose(), box_round(parts)
    result.hypothesis.class_id, result.hypothesis.score = thing.name or thing.target, float(thing.fit)
    result.pose.pose, result.pose.covariance = pose_message(thing.pose), covariance.ravel()
    x, y, z = box.size.tolist()
    bbox = BoundingBox3D(center=pose_message(box.pose), size=Vector3(x=x, y=y, z=z))
    return Detection3D(header=header, results=[result], bbox=bbox, id=str(thing.id))
