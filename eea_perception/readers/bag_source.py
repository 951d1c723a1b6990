"""The frames of a bag: images paired by stamp, each with the calibration and the pose of its time."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..camera.assembly import Assembler
from ..camera.calibration import calibration_of
from ..camera.calibration_files import read_calibration
from ..camera.encodings import ImageDecoder, decode_depth, decode_mask
from ..camera.links import LONGEST_SILENCE, LateTransformError, Wait
from ..camera.pairing import Pairer, stamp_of
from ..camera.topics import is_folder, mask_sources, sides_of
from ..camera.transforms import frame_name
from ..camera.video import VideoStream
from ..errors import InputError
from ..messages.wire import nanoseconds
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from .bag import Bag, Entry
from .bag_robot import BagRobot
from .bag_tf import SURVEYED_MESSAGES, survey_tf, tf_topics
from .bag_topics import camera_topics, mask_topics
from .image_files import Frames, depth_folder, mask_folders
from .realsense import ViewerStreams
from .source import Picture, Shot, warn_of_unused_depth

_MOST_WAITING = 32  # frames that wait for TF; more if TF is slow and they fit in these bytes
_BYTES_WAITING = 256_000_000


class _Image(NamedTuple):
    stamp: float
    number: int  # within its topic
    message: Any
    time: float  # when it was recorded


class _Masks:
    """A left and maybe a right, from folders or from topics."""

    def __init__(self, bag: Bag, sources: Sequence[str], frames: Frames) -> None:
        in_folder = bool(sources) and is_folder(sources[0])
        self._folders = mask_folders(sources if in_folder else (), frames)
        self.topics = mask_topics(bag, () if in_folder else sources)

    def of(self, number: int, paired: dict[str, _Image]) -> tuple[Picture, ...]:
        stored = (folder.of(number) for folder in self._folders)
        return (*stored, *(partial(decode_mask, paired[topic].message) for topic in self.topics))


class BagSource:
    def __init__(self, path: Path, parameters: Parameters, stack: ExitStack) -> None:
        self._bag = Bag(path, stack)
        self._viewer = ViewerStreams(self._bag)
        self._open(parameters)
        self._check_depth(parameters)
        self.robot_state = BagRobot(self._bag, parameters, self.assembler.transforms, self._streams[0])

    def _check_depth(self, parameters: Parameters) -> None:
        if not (depth := self._topics.depth):
            return
        try:
            if message := self._bag.first(depth):
                self.assembler.check_depth(self._frame_id, message)
        except InputError as error:
            if parameters.depth:
                raise
            warn_of_unused_depth(depth, error)
            self._open(replace(parameters, depth=NO_CAMERA))

    def _open(self, parameters: Parameters) -> None:
        bag = self._bag
        self._topics = topics = camera_topics(bag, parameters)
        self._max_skew = parameters.max_skew
        self.assembler = Assembler(parameters, topics.images[0], read_calibration(parameters.calibration))
        self.assembler.expect_depth(topics.depth or "")
        self.length = bag.counts[topics.images[0]]
        frames, self._depth_folder = Frames(self.length, parameters.max_skew), None
        if is_folder(parameters.depth):
            self._depth_folder = depth_folder(Path(parameters.depth).expanduser(), frames)
        depth = parameters.depth if self._depth_folder else topics.depth
        self.description = " and ".join(topics.images) + f" with {depth}" * bool(depth)

        self._masks = _Masks(bag, mask_sources(parameters.target), frames)
        self._ignore_masks = _Masks(bag, sides_of(parameters.ignore_mask), frames)
        self._streams = (
            *topics.images,
            *filter(None, [topics.depth]),
            *dict.fromkeys(self._masks.topics + self._ignore_masks.topics),
        )
        self._decoder = ImageDecoder()
        self._waiting: deque[tuple[_Image, ...]] = deque()

        opening = [entry.message for entry in islice(bag.read(topics.images[:1]), 2) if entry.message]
        self._unstamped = len(opening) == 2 and stamp_of(opening[0]) == stamp_of(opening[1]) == 0
        self._survey_infos()
        self._frame_id = "".join(message.header.frame_id for message in opening[:1])
        frame, transforms = frame_name(parameters.camera_frame or self._frame_id), self.assembler.transforms
        self._tf = tf_topics(bag, topics.images[0], frame)
        transforms.add(self._viewer.transforms(frame), static=True)
        survey_tf(bag, self._tf, transforms, None if topics.depth else frame)

    def shots(self) -> Iterator[Shot | InputError]:
        pairer: Pairer[_Image] = Pairer(len(self._streams), self._max_skew)
        videos, reported, time = [VideoStream() for _ in self._streams], 0, 0.0
        robot = self.robot_state
        topics = {*self._streams, *self._tf, *filter(None, self._topics.infos), *robot.topics}
        for entry in self._bag.read(topics, announce_end=True):
            time = entry.time
            if entry.message and entry.topic in robot.topics:
                robot.add_joints(entry.topic, entry.message)
            elif entry.topic not in self._streams:
                self._remember(entry)
            else:
                if entry.message and self._unstamped:
                    stamp = entry.message.header.stamp
                    stamp.sec, stamp.nanosec = divmod(nanoseconds(time), 10**9)
                stream = self._streams.index(entry.topic)
                yield from self._pair(pairer, stream, videos[stream].add(entry.message), time)
            yield from robot.posed(self._placed(), time)
            for _ in range(reported, reported := pairer.unpaired):
                yield self._unpaired(pairer)
        for stream, video in enumerate(videos):
            yield from self._pair(pairer, stream, video.flush(), time)
        self._waiting += pairer.flush()
        yield from robot.posed(self._placed(ended=True), math.inf)
        yield from [self._unpaired(pairer)] * (pairer.unpaired - reported)

    def _pair(
        self, pairer: Pairer[_Image], stream: int, numbered: list[tuple[int, Any]], time: float
    ) -> Iterator[InputError]:
        """Gives why left images cannot be used. Another's loss shows as a left one with no partner."""
        for number, message in numbered:
            if message and not isinstance(message, InputError):
                stamp = stamp_of(message)
                self._waiting += pairer.add(stream, stamp, _Image(stamp, number, message, time))
            elif stream == 0:
                yield message or InputError(f"a message on {self._streams[0]} is damaged")

    def _survey_infos(self) -> None:
        """The first frames may come before their camera_info."""
        for eye, topic in enumerate(self._topics.infos):
            for entry in islice(self._bag.read([topic] if topic else []), SURVEYED_MESSAGES):
                if entry.message:
                    self.assembler.calibrate(eye, entry.message)
                    if calibration_of(entry.message).known:
                        break

    def _remember(self, entry: Entry) -> None:
        if entry.message and entry.topic in self._tf:
            self.assembler.transforms.add(entry.message, self._tf[entry.topic], entry.time)
        elif entry.message and calibration_of(entry.message).known:
            for eye in (eye for eye, topic in enumerate(self._topics.infos) if topic == entry.topic):
                self.assembler.calibrate(eye, entry.message)

    def _may_wait(self) -> bool:
        first, count = self._waiting[0], len(self._waiting)
        waited = self._waiting[-1][0].stamp - first[0].stamp  # less than zero if time went back
        size = count * sum(len(image.message.data) for image in first)
        return waited >= 0 and (
            count <= _MOST_WAITING or (waited < LONGEST_SILENCE and size < _BYTES_WAITING)
        )

    def _placed(self, ended: bool = False) -> Iterator[Shot | InputError]:
        """The waiting frames whose pose is known by now, or never will be."""
        eyes = len(self._topics.images)
        while self._waiting:
            frame, outcome, patient = self._waiting[0], None, not ended and self._may_wait()
            left, depth = frame[0], frame[eyes].message if self._topics.depth else None
            wait = Wait(left.time, "all" if patient else "none")
            try:
                viewpoint = self.assembler.viewpoint(left.stamp, left.message.header.frame_id, depth, wait)
                self.assembler.review(viewpoint, frame[eyes - 1].stamp - left.stamp)
            except InputError as error:
                if patient and isinstance(error, LateTransformError):
                    return
                outcome = error
            self._waiting.popleft()
            images = tuple(partial(self._decoder.decode, image.message) for image in frame[:eyes])
            paired = dict(zip(self._streams, frame, strict=True))
            masks, ignore_masks = (one.of(left.number, paired) for one in (self._masks, self._ignore_masks))
            stored = self._depth_folder.of(left.number) if self._depth_folder else None
            yield outcome or Shot(
                viewpoint, images, masks, partial(decode_depth, depth) if depth else stored, ignore_masks
            )

    def _unpaired(self, pairer: Pairer[_Image]) -> InputError:
        for stream, topic in list(enumerate(self._streams))[1:]:
            if abs(skew := pairer.skew(stream)) > self._max_skew:
                return InputError(
                    f"the stamps on {topic} are {1e3 * skew:+.1f} ms from those on {self._streams[0]}, "
                    f"beyond `max_skew` ({self._max_skew:g} s): synchronise the cameras, or raise it"
                )
        partner = f", or has no partner on {' or '.join(self._streams[1:])}" * (len(self._streams) > 1)
        return InputError(f"an image on {self._streams[0]} is out of order or repeats a stamp{partner}")
