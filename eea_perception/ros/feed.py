"""A camera's topics, TF and masks, as stereo pairs."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup

from ..camera.assembly import Assembler, Viewpoint
from ..camera.calibration_files import read_calibration
from ..camera.encodings import decode_mask
from ..camera.pairing import stamp_of
from ..camera.rig import StereoPair
from ..camera.transforms import LateTransformError
from ..errors import InputError
from ..messages.topics import OBJECT_FRAME, SCENE_FRAME, TF, TF_STATIC
from ..messages.wire import INFO
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from .backlog import Backlog
from .conversions import Decoder
from .listener import IMAGES, Listener
from .names import camera_topics
from .node import EeaNode
from .synchronising import make_pairer
from .watch import Watch
from .worker import WORKER

PATIENCE = 1.0  # seconds that a frame waits for its transform, or the first frame for its calibration
MOST_WAITING = 32  # frames
QUEUE = 30  # images that DDS keeps while this process gets no turn


class Frame(NamedTuple):
    pair: StereoPair
    header: Any  # the left image's
    arrival: float  # monotonic


class _Waiting(NamedTuple):
    messages: tuple[Any, ...]  # images, then masks
    eyes: int
    arrival: float


class CameraFeed:
    """Calls `deliver` with each frame, in the worker's thread.

    One that cannot be used is dropped, and the node says why.
    """

    def __init__(self, node: EeaNode, settings: Parameters, with_tf: bool = True) -> None:
        self.deliver: Callable[[Frame], None] = lambda frame: None
        self._node, self._settings, self._with_tf = node, settings, with_tf
        self._waiting: deque[_Waiting] = deque()
        self._backlog: Backlog[tuple[Viewpoint, _Waiting]] = Backlog()
        self._started = False
        self._newest_left: Any = None
        self._decoder = Decoder()
        images, infos = camera_topics(node, settings)
        calibrations = read_calibration(settings.calibration)
        self._assembler = Assembler(settings, node.resolve_topic_name(images[0]), calibrations)
        intake = ReentrantCallbackGroup()  # goes on while the worker is busy
        self._listener = partial(Listener, node, group=intake)
        self._used = node.create_guard_condition(self._work, intake)
        self._infos = [
            self._listener(topic, (INFO,), partial(self._on_info, eye), depth=1, latched=None)
            for eye, topic in enumerate(() if calibrations else infos)
        ]
        self._transforms = [
            self._listener(
                tf.name, (tf.type,), partial(self._on_tf, tf.latched), depth=500, latched=tf.latched
            )
            for tf in ((TF_STATIC, TF) if with_tf else ())
        ]
        self._images = [self._listen(topic, settings.reliability) for topic in images]
        self._masks: list[Listener] = []
        self._eyes = len(images)
        self._watch = Watch(node)
        self._pair_afresh()

    def use_masks(self, topics: Sequence[str]) -> None:
        """From now on each frame needs a mask from the first topic, and from the second once it is heard."""
        for listener in self._masks:
            listener.close()
        self._masks = [self._listen(topic, "auto") for topic in topics]
        self._pair_afresh()
        self._backlog.clear()

    def tick(self) -> None:
        for listener in self._listeners():
            listener.follow_publishers()
        self._work()
        self._node.health.counts["skipped"] = self._backlog.skipped
        stereo = self._eyes == 2 or self._settings.side_by_side  # one camera can go without a calibration
        self._watch.check(self._streams, self._eyes, self._infos if stereo else [], self._pairer)

    def _work(self) -> None:
        """Place the frames that can be, and set the worker going on the next."""
        self._place_frames()
        if not WORKER.busy:
            WORKER.finish()
            if self._backlog:
                WORKER.start(partial(self._use, *self._backlog.take()), self._used.trigger)

    def _use(self, viewpoint: Viewpoint, waiting: _Waiting) -> None:
        start = time.monotonic()
        try:
            images = [self._decoder.decode(message) for message in waiting.messages[: waiting.eyes]]
            masks = [decode_mask(message) for message in waiting.messages[waiting.eyes :]]
            pair = self._assembler.pair(viewpoint, images, masks)
        except InputError as error:
            self._node.health.dropped(error)
        else:
            self.deliver(Frame(pair, waiting.messages[0].header, waiting.arrival))
        self._backlog.spent(time.monotonic() - start)

    def _listeners(self) -> tuple[Listener, ...]:
        return (*self._infos, *self._transforms, *self._masks, *self._images)

    def _place_frames(self) -> None:
        """Move the waiting frames whose camera is now known to the backlog."""
        while self._waiting:
            waiting = self._waiting[0]
            left = waiting.messages[0]
            patient = len(self._waiting) <= MOST_WAITING and time.monotonic() < waiting.arrival + PATIENCE
            try:
                viewpoint = self._assembler.viewpoint(stamp_of(left), left.header.frame_id)
                if patient and not self._started and self._may_improve(viewpoint):
                    break
                size = sum(len(message.data) for message in waiting.messages)
                self._backlog.add(viewpoint.stamp, size, (viewpoint, waiting))
                self._started = True
            except InputError as error:
                if patient and isinstance(error, LateTransformError):
                    break
                self._node.health.dropped(error)
            self._waiting.popleft()

    def _may_improve(self, viewpoint: Viewpoint) -> bool:
        """The first images may be heard before the camera_info and TF that were sent ahead of them."""
        return (self._with_tf and viewpoint.pose is None) or not all(info.count for info in self._infos)

    def _listen(self, topic: str, reliability: str) -> Listener:
        listener: Listener = self._listener(
            topic, IMAGES, lambda image: self._on_image(listener, image), reliability=reliability, depth=QUEUE
        )
        return listener

    def _pair_afresh(self) -> None:
        masks = [mask for eye, mask in enumerate(self._masks[: self._eyes]) if eye == 0 or mask.count]
        self._streams = [*self._images[: self._eyes], *masks]
        self._pairer = make_pairer(len(self._streams), self._settings.max_skew)
        self._waiting.clear()

    def _on_image(self, listener: Listener, image: Any) -> None:
        if listener.count == 1 and listener in self._masks[1:]:
            self._pair_afresh()
        if listener is self._images[0]:
            self._newest_left = image
        if listener in self._streams:
            for messages in self._pairer.add(self._streams.index(listener), stamp_of(image), image):
                self._watch.paired()
                self._waiting.append(_Waiting(messages, self._eyes, time.monotonic()))
        self._work()

    def _on_info(self, eye: int, info: Any) -> None:
        absent = info.header.frame_id == NO_CAMERA
        if eye == 1 and self._eyes != (eyes := 1 if absent else len(self._images)):
            self._eyes = eyes
            self._pair_afresh()
            if absent and self._newest_left:
                self._on_image(self._images[0], self._newest_left)  # it was waiting for a partner
        if not absent:
            self._assembler.calibrate(eye, info)
        self._work()

    def _on_tf(self, static: bool, message: Any) -> None:
        # With no other TF our own frames hang from the camera's, and would pass for the robot's tree.
        ours = (OBJECT_FRAME, SCENE_FRAME)
        if not all(transform.child_frame_id.startswith(ours) for transform in message.transforms):
            self._assembler.transforms.add(message, static)
            self._work()
