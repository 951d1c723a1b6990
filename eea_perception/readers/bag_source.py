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

from ..camera.assembly import WORLD_FRAMES, Assembler
from ..camera.calibration import calibration_of
from ..camera.calibration_files import read_calibration
from ..camera.encodings import ImageDecoder, decode_depth, decode_mask
from ..camera.pairing import Pairer, stamp_of
from ..camera.topics import is_folder, mask_sources, sides_of
from ..camera.transforms import LateTransformError, frame_name
from ..errors import InputError
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from .bag import TF_MESSAGE, Bag, Entry
from .bag_robot import BagRobot
from .bag_topics import camera_topics, mask_topics
from .image_files import depth_folder, mask_folders
from .source import Picture, Shot, warn_of_unused_depth

_SURVEYED_SECONDS = 5.0  # of TF, to find the root before the first frame
_SURVEYED_MESSAGES = 200  # of camera_info and of static TF, which some drivers repeat with every frame
_MOST_WAITING = 32  # frames that wait for TF


class _Image(NamedTuple):
    stamp: float
    number: int  # within its topic
    message: Any


class _Masks:
    """A left and maybe a right, from folders or from topics."""

    def __init__(self, bag: Bag, sources: Sequence[str], frames: int) -> None:
        in_folder = bool(sources) and is_folder(sources[0])
        self._folders = mask_folders(sources if in_folder else (), frames)
        self.topics = mask_topics(bag, () if in_folder else sources)

    def of(self, number: int, paired: dict[str, _Image]) -> tuple[Picture, ...]:
        stored = (folder.of(number) for folder in self._folders)
        return (*stored, *(partial(decode_mask, paired[topic].message) for topic in self.topics))


class BagSource:
    def __init__(self, path: Path, parameters: Parameters, stack: ExitStack) -> None:
        self._bag = Bag(path, stack)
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
        self._depth_folder = None
        if is_folder(parameters.depth):
            self._depth_folder = depth_folder(Path(parameters.depth).expanduser(), self.length)
        depth = parameters.depth if self._depth_folder else topics.depth
        self.description = " and ".join(topics.images) + f" with {depth}" * bool(depth)

        self._masks = _Masks(bag, mask_sources(parameters.target), self.length)
        self._ignore_masks = _Masks(bag, sides_of(parameters.ignore_mask), self.length)
        self._streams = (
            *topics.images,
            *filter(None, [topics.depth]),
            *dict.fromkeys(self._masks.topics + self._ignore_masks.topics),
        )
        # A robot in a namespace has its TF there.
        self._tf = {
            topic: topic.endswith("tf_static")
            for topic, kind in bag.types.items()
            if kind == TF_MESSAGE and topic.rpartition("/")[2] in ("tf", "tf_static")
        }
        self._decoder = ImageDecoder()
        self._waiting: deque[tuple[_Image, ...]] = deque()

        opening = [entry.message for entry in islice(bag.read(topics.images[:1]), 2) if entry.message]
        self._unstamped = len(opening) == 2 and stamp_of(opening[0]) == stamp_of(opening[1]) == 0
        self._survey_infos()
        self._frame_id = "".join(message.header.frame_id for message in opening[:1])
        self._survey_tf(frame_name(parameters.camera_frame or self._frame_id))

    def shots(self) -> Iterator[Shot | InputError]:
        pairer: Pairer[_Image] = Pairer(len(self._streams), self._max_skew)
        numbers, reported = [-1] * len(self._streams), 0
        robot = self.robot_state
        topics = {*self._streams, *self._tf, *filter(None, self._topics.infos), *robot.topics}
        for entry in self._bag.read(topics, announce_end=True):
            if entry.message and entry.topic in robot.topics:
                robot.add_joints(entry.topic, entry.message)
            elif entry.topic not in self._streams:
                self._remember(entry)
            else:
                stream = self._streams.index(entry.topic)
                numbers[stream] += 1
                if entry.message:
                    stamp = entry.time if self._unstamped else stamp_of(entry.message)
                    self._waiting += pairer.add(stream, stamp, _Image(stamp, numbers[stream], entry.message))
                elif stream == 0:
                    yield InputError(f"a message on {entry.topic} is damaged")
            yield from robot.posed(self._placed(_MOST_WAITING), entry.time)
            for _ in range(reported, reported := pairer.unpaired):
                yield self._unpaired(pairer)
        self._waiting += pairer.flush()
        yield from robot.posed(self._placed(0), math.inf)
        yield from [self._unpaired(pairer)] * (pairer.unpaired - reported)

    def _survey_infos(self) -> None:
        """The first frames may come before their camera_info."""
        for eye, topic in enumerate(self._topics.infos):
            for entry in islice(self._bag.read([topic] if topic else []), _SURVEYED_MESSAGES):
                if entry.message:
                    self.assembler.calibrate(eye, entry.message)
                    if calibration_of(entry.message).known:
                        break

    def _survey_tf(self, frame: str) -> None:
        """Learn the shape of the tree, so that the first frames are in the same fixed frame as the rest."""
        transforms, start = self.assembler.transforms, math.inf
        for entry in islice(
            self._bag.read([t for t, static in self._tf.items() if static]), _SURVEYED_MESSAGES
        ):
            self._remember(entry)
        for entry in self._bag.read([topic for topic, static in self._tf.items() if not static]):
            self._remember(entry)
            start = min(start, entry.time)
            rooted = transforms.root_of(frame) in WORLD_FRAMES and not self._topics.depth
            if rooted or entry.time > start + _SURVEYED_SECONDS:
                break
        transforms.forget_motion()

    def _remember(self, entry: Entry) -> None:
        if entry.message and entry.topic in self._tf:
            self.assembler.transforms.add(entry.message, self._tf[entry.topic])
        elif entry.message and calibration_of(entry.message).known:
            for eye in (eye for eye, topic in enumerate(self._topics.infos) if topic == entry.topic):
                self.assembler.calibrate(eye, entry.message)

    def _placed(self, most_waiting: int) -> Iterator[Shot | InputError]:
        """The waiting frames whose pose is known by now, or never will be."""
        eyes = len(self._topics.images)
        while self._waiting:
            frame, outcome = self._waiting[0], None
            left, depth = frame[0], frame[eyes].message if self._topics.depth else None
            try:
                viewpoint = self.assembler.viewpoint(left.stamp, left.message.header.frame_id, depth)
            except InputError as error:
                time_went_back = self._waiting[-1][0].stamp < left.stamp
                if (
                    isinstance(error, LateTransformError)
                    and len(self._waiting) <= most_waiting
                    and not time_went_back
                ):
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
