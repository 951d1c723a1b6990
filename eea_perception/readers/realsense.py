"""Bags of the RealSense Viewer, whose messages have the standard types but not their conventions."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import numpy as np

from ..camera.transforms import frame_name
from ..messages import wire
from ..scene.geometry import Array, inverse, make_pose, rotation_from_quaternion
from .bag import TF_MESSAGE, Bag, message_types

_STREAM = re.compile(r"(/device_\d+/sensor_\d+/\w+_\d+)/(image/data|info/camera_info|tf/\d+)")
_MODELS = {"brown conrady": "plumb_bob", "kannala brandt4": "equidistant"}


class ViewerStreams:
    """Making one has the bag give its messages as the ROS driver would. Other bags are left as they are."""

    def __init__(self, bag: Bag) -> None:
        self._poses: dict[str, Array] = {}  # each stream's frame from the device's
        self._depth_units = 0.0
        for topic in bag.types:
            match = _STREAM.fullmatch(topic)
            if match and match[2] == "image/data":
                bag.amendments[topic] = partial(self._amend_image, frame_name(match[1]))
            elif match and match[2] == "info/camera_info":
                bag.amendments[topic] = partial(self._amend_info, frame_name(match[1]))
            elif match and (placing := bag.first(topic)):
                move, turn = placing.translation, placing.rotation
                rotation = rotation_from_quaternion((turn.x, turn.y, turn.z, turn.w))
                self._poses[frame_name(match[1])] = make_pose((move.x, move.y, move.z), rotation)
            elif re.search("/option/Depth.Units/value$", topic) and (units := bag.first(topic)):
                self._depth_units = float(units.data)

    def transforms(self, frame: str) -> Any:
        """A static TFMessage that hangs the other streams from this one."""
        own, poses = self._poses.get(frame), self._poses.items()
        others = {} if own is None else {name: own @ inverse(pose) for name, pose in poses if name != frame}
        return message_types(False).deserialize_cdr(wire.transforms(others, 0, frame), TF_MESSAGE)

    def _amend_image(self, stream: str, image: Any) -> None:
        image.header.frame_id = stream  # it holds a version number
        image.depth_units = getattr(image, "depth_units", 0) or self._depth_units

    def _amend_info(self, stream: str, info: Any) -> None:
        model = info.distortion_model
        info.distortion_model = next((ours for name, ours in _MODELS.items() if name in model.lower()), model)
        left = stream.replace("Infrared_2", "Infrared_1")
        if left != stream and {left, stream} <= self._poses.keys():
            # The device rectifies its infrared pair, so their distance is all that is lacking.
            baseline = np.linalg.norm(self._poses[stream][:3, 3] - self._poses[left][:3, 3])
            k_name, p_name = "kp" if hasattr(info, "k") else "KP"
            k = np.reshape(getattr(info, k_name), (3, 3))
            setattr(info, p_name, np.column_stack([k, k @ (-baseline, 0, 0)]).ravel())
