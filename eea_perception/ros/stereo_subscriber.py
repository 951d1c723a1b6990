"""The node that faces the camera: it pairs and decodes images, and settles what their calibration means."""

from __future__ import annotations

from collections.abc import Callable

from std_msgs.msg import Header

from .camera_publisher import CameraPublisher
from .feed import CameraFeed, Frame
from .node import EeaNode


class StereoSubscriber(EeaNode):
    """With `in_memory`, the modeler of this process takes over `hand_on`, and nothing is sent."""

    def __init__(self, in_memory: bool = False) -> None:
        super().__init__("stereo_subscriber")
        # Between processes the camera's pose is the modeler's business, and frames stay in its own frame.
        self.feed = CameraFeed(self, self.settings, with_tf=in_memory)
        self.feed.deliver = self._deliver
        self.hand_on: Callable[[Frame], None] = self._publish
        if not in_memory:
            self._camera = CameraPublisher(self, "stereo")

    def tick(self) -> None:
        self.feed.tick()

    def _deliver(self, frame: Frame) -> None:
        self.health.finished(frame.arrival)
        self.hand_on(frame)

    def _publish(self, frame: Frame) -> None:
        self._camera.publish(frame.pair, Header(stamp=frame.header.stamp, frame_id=frame.pair.frame_id))
