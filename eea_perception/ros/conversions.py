"""Arrays and stamps as rclpy messages, and back."""

from __future__ import annotations

import contextlib
import io
import logging
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from ..camera.encodings import ImageDecoder, check_size, encoding_of
from ..messages.wire import nanoseconds
from ..scene.geometry import Array, quaternion_of

_CHANNELS = {"mono8": 1, "bgr8": 3}


def message_type(name: str) -> Any:
    """The class of a name such as std_msgs/msg/String."""
    module, _, kind = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), kind)


def time_message(stamp: float) -> Time:
    seconds, rest = divmod(nanoseconds(stamp), 10**9)
    return Time(sec=seconds, nanosec=rest)


def pose_message(pose: Array) -> Pose:
    (a, b, c), (x, y, z, w) = pose[:3, 3].tolist(), quaternion_of(pose)
    return Pose(position=Point(x=a, y=b, z=c), orientation=Quaternion(x=x, y=y, z=z, w=w))


def nanoseconds_of(header: Header) -> int:
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def image_message(pixels: Array, header: Header) -> Image:
    """Of uint8 pixels, grey or BGR, or of depth."""
    pixels = np.ascontiguousarray(pixels)
    (height, width), step = pixels.shape[:2], pixels[0].nbytes
    message = Image(header=header, height=height, width=width, encoding=encoding_of(pixels), step=step)
    message.data.frombytes(pixels.data.cast("B"))  # assigning to it checks each byte, for some 40 ms
    return message


class Decoder:
    """cv_bridge for ordinary 8-bit images, and the recordings' decoder for those it misreads or lacks."""

    def __init__(self) -> None:
        self._decoder, self._bridge = ImageDecoder(), _working_bridge()

    def decode(self, message: Any) -> Array:
        channels = _CHANNELS.get(getattr(message, "encoding", ""))
        if (
            self._bridge
            and channels
            and not message.is_bigendian
            and message.step == message.width * channels
            and len(message.data) == message.step * message.height
        ):
            check_size(message.width, message.height)
            return np.atleast_3d(self._bridge.imgmsg_to_cv2(message))
        return self._decoder.decode(message)


def _working_bridge() -> Any:
    """One built for NumPy 1 complains under NumPy 2, and later crashes. OpenCV 5 breaks its colour."""
    if "cv_bridge" not in sys.modules and not find_spec("cv_bridge"):
        return None
    with contextlib.redirect_stderr(io.StringIO()) as complaints:
        try:
            from cv_bridge import CvBridge

            bridge = CvBridge()
            if "NumPy" not in complaints.getvalue():
                bridge.imgmsg_to_cv2(image_message(np.zeros((2, 2, 3), np.uint8), Header()))
                return bridge
            cause = f"it was built for another NumPy than {np.__version__}"
        except (ImportError, AttributeError, KeyError, TypeError) as error:
            cause = str(error).strip().partition("\n")[0]
    logging.getLogger(__name__).warning(
        "cv_bridge does not work (%s), so images are decoded without it. To mend it, install it and run "
        "`pip install 'numpy<2'`, with no OpenCV from pip over the system's",
        cause,
    )
    return None
