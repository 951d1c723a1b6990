"""Stereo pairs as a camera driver would publish them."""

from __future__ import annotations

from std_msgs.msg import Header

from ..camera.calibration import SIDES
from ..camera.rig import StereoPair
from ..messages import wire
from ..messages.topics import Topic
from ..parameters.inputs import NO_CAMERA
from .conversions import image_message, nanoseconds_of
from .node import EeaNode


class CameraPublisher:
    """With one camera, the right camera_info says so by its frame_id, so that nobody waits for a second."""

    def __init__(self, node: EeaNode, prefix: str) -> None:
        self._node = node
        self.images = [Topic(f"{prefix}/{side}/image_raw", wire.IMAGE, depth=5) for side in SIDES]
        self._infos = [
            Topic(f"{prefix}/{side}/camera_info", wire.INFO, depth=1, latched=True) for side in SIDES
        ]
        node.advertise((*self._infos, *self.images))

    def publish(self, pair: StereoPair, header: Header) -> None:
        time, cameras = nanoseconds_of(header), pair.rig.cameras
        frames = (header.frame_id, header.frame_id if pair.rig.metric else NO_CAMERA)
        for topic, camera, frame_id in zip(self._infos, (cameras[0], cameras[-1]), frames, strict=True):
            self._node.send(topic, wire.camera_info(camera, time, frame_id))
        for topic, image in zip(self.images, pair.images, strict=False):
            if self._node.listeners(topic):
                self._node.send(topic, image_message(image, header))
