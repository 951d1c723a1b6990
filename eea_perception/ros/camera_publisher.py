"""Stereo pairs as a camera driver would publish them."""

from __future__ import annotations

from std_msgs.msg import Header

from ..camera.rig import StereoPair
from ..camera.topics import SIDES
from ..messages import wire
from ..messages.topics import Topic
from ..parameters.inputs import NO_CAMERA
from .conversions import image_message, nanoseconds_of
from .node import EeaNode


class CameraPublisher:
    """The camera_info of a right camera or depth that is absent says so, so that nobody waits for it."""

    def __init__(self, node: EeaNode, prefix: str) -> None:
        self._node, names = node, (*SIDES, "depth")
        self.images = [Topic(f"{prefix}/{name}/image_raw", wire.IMAGE, depth=5) for name in names]
        self._infos = [
            Topic(f"{prefix}/{name}/camera_info", wire.INFO, depth=1, latched=True) for name in names
        ]
        node.advertise((*self._infos, *self.images))

    def publish(self, pair: StereoPair, header: Header) -> None:
        time, cameras = nanoseconds_of(header), pair.rig.cameras
        images = (pair.images[0], pair.images[1] if pair.images[1:] else None, pair.depth)
        for topic, camera, image in zip(
            self._infos, (cameras[0], cameras[-1], cameras[0]), images, strict=True
        ):
            self._node.send(
                topic, wire.camera_info(camera, time, NO_CAMERA if image is None else header.frame_id)
            )
        for topic, image in zip(self.images, images, strict=True):
            if image is not None and self._node.listeners(topic):
                self._node.send(topic, image_message(image, header))
