"""Where a depth camera stands, and what it takes to lay its images over the left camera's."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2

from ..errors import InputError
from ..scene.geometry import Array
from .calibration import Calibration, depth_camera
from .links import LateTransformError
from .registration import Registration, registration
from .rig import Camera
from .topics import says_aligned
from .transforms import TransformHistory


class DepthView(NamedTuple):
    """A depth camera whose pixels may not be the left camera's."""

    calibration: Calibration
    pose: Array  # the rectified left camera from the rectified depth camera


class DepthCamera:
    def __init__(self, topic: str = "", rectified: bool = False) -> None:
        self.topic, self.rectified = topic, rectified
        self.calibration = Calibration()
        self._registration: tuple[object, Registration] | None = None  # with what it was made from

    def stands_apart(self, transforms: TransformHistory, frame: str, own: str, left: Calibration) -> bool:
        """From the left camera, whose frame that is. Raises InputError if it does and cannot be placed."""
        if own == frame:
            return False
        joined = transforms.chain(frame)[-1] == transforms.chain(own)[-1]
        if joined and left.known and self.calibration.known:
            return True
        # Drivers and simulators may align the depth, and still give it a frame of its own.
        if says_aligned(self.topic) or (left.known and self.calibration.k == left.k):
            return False
        lack = "the camera_info of both" if joined else "TF between them (/tf_static)"
        raise LateTransformError(
            f"the depth is in the frame {own!r} and the images in {frame!r}: supply {lack}, or depth that is "
            "aligned to the images"
        )

    def view(self, pose: Array) -> DepthView:
        """`pose` is the rectified left camera from the frame of the depth images."""
        return DepthView(self.calibration, pose @ self.calibration.rectifying(self.rectified).T)

    def laid_over(self, left: Camera, depth: Array, view: DepthView | None) -> Array:
        if view is None:
            return _scaled(depth, left)
        made_from = left, view.calibration, depth.shape
        if self._registration is None or self._registration[0] != made_from:
            camera = depth_camera(view.calibration, (depth.shape[1], depth.shape[0]), self.rectified)
            self._registration = made_from, registration(camera, left)
        return self._registration[1](depth, view.pose)


def _scaled(depth: Array, camera: Camera) -> Array:
    """Aligned depth at its camera's size. Blending would put readings in the air between surfaces."""
    (height, width), size = depth.shape, (camera.width, camera.height)
    if (width, height) == size:
        return depth
    if not math.isclose(width / height, camera.width / camera.height, rel_tol=0.02):
        raise InputError(
            f"depth of {width}x{height} does not fit an image of {camera.width}x{camera.height}: align it to "
            "the images, or give it as a topic with its camera_info"
        )
    return cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
