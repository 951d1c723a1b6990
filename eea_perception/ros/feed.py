"""A camera's topics, TF, depth and masks, as stereo pairs."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup

from ..camera.assembly import DEPTH, Assembler, Viewpoint
from ..camera.calibration_files import read_calibration
from ..camera.encodings import decode_depth, decode_mask
from ..camera.links import LateTransformError, Wait
from ..camera.pairing import Pairer, stamp_of
from ..camera.rig import StereoPair
from ..camera.transforms import is_world
from ..errors import InputError, Warnings
from ..messages.topics import OBJECT_FRAME, SCENE_FRAME, TF, TF_STATIC
from ..messages.wire import INFO
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from ..robot.ignored import Posture, with_ignored
from .backlog import Backlog
from .conversions import Decoder
from .depth_input import DepthInput
from .intake import Intake
from .listener import IMAGES, Listener
from .names import camera_topics, ignore_topics_of, info_beside
from .node import EeaNode
from .robot_input import RobotInput
from .synchronising import make_pairer
from .watch import Watch
from .worker import WORKER

PATIENCE = 1.0  # seconds that a frame waits for its transform, or the first frame for its calibration
ROBOT_PATIENCE = 0.05  # seconds that a frame waits for the robot's joints, before it takes their last
ZERO_PATIENCE = 0.3  # seconds that a first frame stamped zero waits to see if the next is too
MOST_WAITING = 128  # frames
QUEUE = 30  # images that DDS keeps while this process gets no turn


class Frame(NamedTuple):
    pair: StereoPair
    header: Any  # the left image's
    arrival: float  # monotonic


class _Waiting(NamedTuple):
    images: tuple[Any, ...]
    depth: Any
    masks: tuple[Any, ...]
    ignore_masks: tuple[Any, ...]
    arrival: float


class CameraFeed:
    """Calls `deliver` with each frame, in the worker's thread.

    One that cannot be used is dropped, and the node says why.
    """

    def __init__(self, node: EeaNode, settings: Parameters, with_tf: bool = True) -> None:
        self.deliver: Callable[[Frame], None] = lambda frame: None
        self.announce: Callable[[], None] = lambda: None  # that a frame's messages are coming in
        self._node, self._settings, self._with_tf = node, settings, with_tf
        self._waiting: deque[_Waiting] = deque()
        self._backlog: Backlog[tuple[Viewpoint, Posture | None, _Waiting]] = Backlog()
        self._started = False
        self._newest: dict[Listener | None, Any] = {}
        self._decoder, self._warn_once, self._intake = Decoder(), Warnings(), Intake(node)
        images, infos = camera_topics(node, settings)
        left, calibrations = node.resolve_topic_name(images[0]), read_calibration(settings.calibration)
        self._assembler = Assembler(settings, left, calibrations, placed=with_tf)
        self.transforms = self._assembler.transforms
        self._group = ReentrantCallbackGroup()  # goes on while the worker is busy
        self._used = node.create_guard_condition(self._work, self._group)
        self._listeners: list[Listener] = []
        self._infos = [
            self._listen_to_info(topic, eye) for eye, topic in enumerate(() if calibrations else infos)
        ]
        self._transforms = self._listen_to_tf() if with_tf else []
        self._images = [self._listen_to_images(topic, reliability=settings.reliability) for topic in images]
        self._depth = DepthInput(node, settings, left, self._listen_to_depth)
        self._masks: list[Listener] = []
        self._mask_topics: Sequence[str] = []
        # Like TF, these are left to the node that models.
        ignoring = settings if with_tf else replace(settings, robot_description=NO_CAMERA, ignore_mask="")
        self._ignore_masks = [self._listen_to_images(topic) for topic in ignore_topics_of(ignoring)]
        self._robot = RobotInput(node, ignoring, self.transforms, self._listen, self._close)
        self._eyes = len(images)
        self._watch = Watch(node)
        self._pair_afresh()

    def use_masks(self, topics: Sequence[str]) -> None:
        """From now on each frame needs a mask from the first topic, and from the second once it is heard."""
        if topics == self._mask_topics:
            return
        self._mask_topics = topics
        for listener in self._masks:
            self._close(listener)
        self._masks = [self._listen_to_images(topic) for topic in topics]
        self._pair_afresh()
        self._backlog.clear()

    def tick(self) -> None:
        self._search()
        if self._started:
            self._depth.warn_if_silent()
            self._robot.warn_if_silent()
        for listener in self._listeners:
            listener.follow_publishers()
        # One camera can go without a calibration.
        self._watch.check(self._streams, self._eyes, self._infos if self._stereo else [], self._pairer)
        self._node.health.counts["skipped"] = self._backlog.skipped
        self._used.trigger()  # a frame may have waited long enough

    @property
    def _stereo(self) -> bool:
        return self._eyes == 2 or self._settings.side_by_side

    def _search(self) -> None:
        self._depth.search(self._stereo)
        self._robot.search(self._images[0].topic)

    def _work(self) -> None:
        """Place the frames that can be, and set the worker going on the next."""
        self._place_frames()
        if not WORKER.busy:
            WORKER.finish()
            if self._backlog:
                WORKER.start(partial(self._use, *self._backlog.take()), self._used.trigger)

    def _use(self, viewpoint: Viewpoint, posture: Posture | None, waiting: _Waiting) -> None:
        start = time.monotonic()
        try:
            images = [self._decoder.decode(message) for message in waiting.images]
            masks = [decode_mask(message) for message in waiting.masks]
            depth = decode_depth(waiting.depth) if waiting.depth else None
            pair = self._assembler.pair(viewpoint, images, masks, depth)
        except InputError as error:
            self._node.health.dropped(error)
        else:
            ignore_masks = [partial(decode_mask, message) for message in waiting.ignore_masks]
            pair = with_ignored(pair, posture, ignore_masks, self._warn_once)
            self.deliver(Frame(pair, waiting.images[0].header, waiting.arrival))
        self._backlog.spent(time.monotonic() - start)

    def _place_frames(self) -> None:
        """Move the waiting frames whose camera is now known to the backlog."""
        while self._waiting:
            waiting = self._waiting[0]
            left, waited = waiting.images[0], time.monotonic() - waiting.arrival
            patient = len(self._waiting) <= MOST_WAITING and waited < PATIENCE
            stamp, wait = stamp_of(left), Wait(waiting.arrival, "news" if patient else "none")
            if patient and waited < ROBOT_PATIENCE and self._robot.lags(stamp):
                break
            if waited < ZERO_PATIENCE and not (stamp or self._started or len(self._waiting) > 1):
                break
            try:
                viewpoint = self._assembler.viewpoint(stamp, left.header.frame_id, waiting.depth, wait)
                if patient and not self._started and self._may_improve(viewpoint):
                    break
                self._assembler.review(viewpoint, stamp_of(waiting.images[-1]) - stamp)
                messages = filter(
                    None, (*waiting.images, waiting.depth, *waiting.masks, *waiting.ignore_masks)
                )
                placed = viewpoint, self._robot.posture(viewpoint), waiting
                self._backlog.add(viewpoint.stamp, sum(len(m.data) for m in messages), placed)
                self._started = True
            except InputError as error:
                if patient and isinstance(error, LateTransformError):
                    break
                self._node.health.dropped(error)
            self._waiting.popleft()

    def _may_improve(self, viewpoint: Viewpoint) -> bool:
        """The first images may be heard before the camera_info, TF, depth and robot sent with them."""
        unplaced = self._with_tf and (viewpoint.pose is None or self._may_grow(viewpoint.frame_id))
        coming = self._depth.is_coming or self._robot.is_coming
        return unplaced or coming or not all(info.count for info in self._infos)

    def _may_grow(self, root: str) -> bool:
        """Whether a slow publisher may yet hang this root from another, which would start tracking afresh."""
        if self._settings.fixed_frame or is_world(root):
            return False
        publishers = self._node.get_publishers_info_by_topic(TF.name)
        return any(publisher.node_namespace != self._node.get_namespace() for publisher in publishers)

    def _listen(
        self, topic: str, types: tuple[str, ...], receive: Callable[[Any], None], **options: Any
    ) -> Listener:
        def take(message: Any) -> None:
            receive(message)
            self._work()

        self._listeners.append(Listener(self._node, topic, types, take, group=self._group, **options))
        return self._listeners[-1]

    def _close(self, listener: Listener) -> None:
        listener.close()
        self._listeners.remove(listener)
        self._newest.pop(listener, None)

    def _listen_to_images(self, topic: str, **options: Any) -> Listener:
        listener: Listener = self._listen(
            topic, IMAGES, lambda image: self._on_message(listener, image), depth=QUEUE, **options
        )
        return listener

    def _listen_to_info(self, topic: str, eye: int) -> Listener:
        return self._listen(topic, (INFO,), partial(self._on_info, eye), depth=1, latched=None)

    def _listen_to_tf(self) -> list[Listener]:
        return [
            self._listen(tf.name, (tf.type,), partial(self._on_tf, tf.latched), depth=500, latched=tf.latched)
            for tf in (TF_STATIC, TF)
        ]

    def _listen_to_depth(self, topic: str) -> Listener:
        self._assembler.expect_depth(self._node.resolve_topic_name(topic))
        self._listen_to_info(info_beside(self._node, topic), DEPTH)
        return self._listen_to_images(
            topic, reliability=self._settings.reliability, compressed="/compressedDepth"
        )

    def _pair_afresh(self, with_newest: bool = False) -> None:
        """The newest images may have been waiting for a partner that is no longer needed, or now is."""
        masks = [
            mask
            for sides in (self._masks, self._ignore_masks)
            for eye, mask in enumerate(sides[: self._eyes])
            if eye == 0 or mask.count
        ]
        depth = [self._depth.images] if self._depth.images and self._depth.in_use else []
        self._streams = [*self._images[: self._eyes], *depth, *masks]
        # Times of arrival are too far apart for message_filters.
        self._pairer = (Pairer if self._intake.unstamped else make_pairer)(
            len(self._streams), self._settings.max_skew
        )
        self._waiting.clear()
        for listener in self._streams:
            if with_newest and listener in self._newest:
                self._pair(listener, self._newest[listener])

    def _pair(self, listener: Listener, image: Any) -> None:
        eyes, deep = self._eyes, self._depth.in_use
        for messages in self._pairer.add(self._streams.index(listener), stamp_of(image), image):
            self._watch.paired()
            depth = messages[eyes] if deep else None
            paired = dict(zip(self._streams, messages, strict=True))
            masks, ignored = (
                tuple(paired[mask] for mask in sides if mask in paired)
                for sides in (self._masks, self._ignore_masks)
            )
            self._waiting.append(_Waiting(messages[:eyes], depth, masks, ignored, time.monotonic()))

    def _announce(self) -> None:
        if not (WORKER.busy or self._backlog):
            self.announce()

    def _on_message(self, listener: Listener, message: Any) -> None:
        self._announce()
        if listener is self._images[0] and self._intake.note_left(message):
            self._pair_afresh()
        for image in self._intake.images(listener.topic, message):
            self._on_image(listener, image)

    def _on_image(self, listener: Listener, image: Any) -> None:
        first, self._newest[listener] = listener not in self._newest, image
        if first:
            self._search()
            if listener in (*self._masks[1:], *self._ignore_masks[1:]):
                self._pair_afresh()
        left, depth = self._newest.get(self._images[0]), self._newest.get(self._depth.images)
        if left and depth and not self._transforms and left.header.frame_id != depth.header.frame_id:
            self._transforms = self._listen_to_tf()
        if self._depth.takes_up(self._assembler, left, depth, quietly=not self._started):
            self._pair_afresh(with_newest=True)
        elif listener in self._streams:
            self._pair(listener, image)

    def _on_info(self, eye: int, info: Any) -> None:
        self._announce()
        absent = info.header.frame_id == NO_CAMERA
        if eye == 1 and self._eyes != (eyes := 1 if absent else len(self._images)):
            self._eyes = eyes
            self._pair_afresh(with_newest=absent)
        if eye == DEPTH and self._depth.gives_up(info):
            self._newest.pop(self._depth.images, None)
            self._pair_afresh(with_newest=True)
        if not absent:
            self._assembler.calibrate(eye, info)

    def _on_tf(self, static: bool, message: Any) -> None:
        # With no other TF our own frames hang from the camera's, and would pass for the robot's tree.
        names = (transform.child_frame_id for transform in message.transforms)
        if not all(OBJECT_FRAME in name or name.endswith(SCENE_FRAME) for name in names):
            self.transforms.add(message, static, time.monotonic())
