"""The frames of videos, images and folders of them. A frame's stamp is its number over the rate."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..camera.assembly import Assembler
from ..camera.calibration_files import read_calibration
from ..camera.encodings import ImageDecoder, check_size
from ..camera.topics import STEREO_INSTEAD, mask_sources, sides_of
from ..errors import InputError
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from ..robot.state import RobotState
from .folders import listed
from .image_files import FrameFolder, depth_folder, images_in, is_image, mask_folders, partners, read_image
from .source import Picture, Shot, warn_of_unused_depth

DEFAULT_FPS = 30.0
_VIDEOS = {
    ".mp4",
    ".m4v",
    ".mov",
    ".avi",
    ".mkv",
    ".webm",
    ".mpg",
    ".mpeg",
    ".mts",
    ".ts",
    ".wmv",
    ".gif",
    ".h264",
}
_INPUTS = (
    "a rosbag2, a ROS 1 .bag, a video, an image, a folder of images, or a folder with left/ and maybe right/ "
    "or depth/"
)

logger = logging.getLogger(__name__)


class FileSource:
    def __init__(self, path: Path, parameters: Parameters, stack: ExitStack) -> None:
        eyes = _eyes(path, parameters)
        self.description = " and ".join(map(str, eyes))
        calibrations = read_calibration(parameters.calibration or _calibration_beside(eyes[0]))
        self.assembler = Assembler(parameters, calibrations=calibrations)
        self._videos = [_Video(eye, stack) for eye in eyes if _is_video(eye)]
        self._files: list[Sequence[Path | None]] = []
        frames: Sequence[Path] | int
        if self._videos:
            if len(self._videos) != len(eyes):
                raise InputError(f"of {self.description}, one is a video and one is not: give two of a kind")
            frames = self.length = self._videos[0].length
            if abs(self._videos[-1].fps / self._videos[0].fps - 1) > 0.01:
                raise InputError(f"{self.description} have different frame rates: give videos taken in step")
        else:
            frames = images_in(eyes[0])
            self._files = [frames, *(partners(frames, images_in(eye)) for eye in eyes[1:])]
            self.length = len(frames)
        self._fps = parameters.fps or (self._videos[0].fps if self._videos else DEFAULT_FPS)
        self._masks = mask_folders(mask_sources(parameters.target), frames)
        self._ignore_masks = mask_folders(sides_of(parameters.ignore_mask), frames)
        self.robot_state = RobotState(parameters, self.assembler.transforms)
        if topic := self.robot_state.asked_topic:
            raise InputError(f"there is no file {topic}, and {path} has no topics: give a URDF file")
        self._depth = _depth(eyes, frames, parameters)
        if self._depth:
            self.description += f" with {self._depth.path}"

    def shots(self) -> Iterator[Shot | InputError]:
        videos = zip(*(video.pictures() for video in self._videos), strict=False)
        for number, images in enumerate(videos if self._videos else self._stills()):
            if isinstance(images, InputError):
                yield images
            else:
                viewpoint = self.assembler.viewpoint(number / self._fps)
                masks = tuple(folder.of(number) for folder in self._masks)
                ignore_masks = tuple(folder.of(number) for folder in self._ignore_masks)
                depth = self._depth.of(number) if self._depth else None
                yield Shot(viewpoint, images, masks, depth, ignore_masks, self.robot_state.posture(viewpoint))

    def _stills(self) -> Iterator[tuple[Picture, ...] | InputError]:
        decode = ImageDecoder().decode_file
        for files in zip(*self._files, strict=True):
            pictures = tuple(partial(read_image, file, decode) for file in files if file)
            yield pictures if all(files) else InputError(f"{files[0]} has no right image")


class _Video:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._capture = path, cv2.VideoCapture(str(path.resolve()))
        stack.callback(self._capture.release)
        if not self._capture.isOpened():
            raise InputError(
                f"{path} is damaged, or is a video that OpenCV cannot decode: convert it with ffmpeg"
            )
        check_size(
            *(round(self._capture.get(n)) for n in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        )
        fps = self._capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps if 0 < fps < 1e4 else DEFAULT_FPS
        self.length = max(round(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def pictures(self) -> Iterator[Picture]:
        """Already decoded, since only that shows where the video ends."""
        count = 0
        while (frame := self._capture.read())[0]:
            count += 1
            yield partial(np.asarray, frame[1])
        if count < self.length - 2:  # some containers only estimate their length
            logger.warning(
                "%s is cut short or damaged: it was read to frame %d of %d",
                self._path.name,
                count,
                self.length,
            )


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEOS and path.is_file()


def _is_footage(path: Path) -> bool:
    return path.is_dir() or is_image(path) or _is_video(path)


def _eyes(path: Path, parameters: Parameters) -> list[Path]:
    """The left footage and maybe the right."""
    sides = {}
    if path.is_dir():
        sides = {
            entry.stem.lower(): entry
            for entry in listed(path, _is_footage)
            if entry.stem.lower() in ("left", "right")
        }
    if not _is_footage(path) or (path.is_dir() and "left" not in sides and not listed(path, is_image)):
        raise InputError(f"{path} is not a recording: give {_INPUTS}")
    if parameters.left:
        raise InputError(f"`left` names a topic, but {path} is not a bag: give the left footage as INPUT")
    left = sides.get("left", path)
    if parameters.right.lower() == NO_CAMERA:
        return [left]
    if not parameters.right:
        return [left, sides["right"]] if len(sides) == 2 else [left]
    right = Path(parameters.right).expanduser()
    if not right.exists() or not _is_footage(right):
        raise InputError(f"there is no video, image or folder at {right}: correct `right`")
    if right.samefile(left):
        raise InputError(f"{left} is given for both cameras: name two, or set `side_by_side`")
    return [left, right]


def _depth(eyes: Sequence[Path], frames: Sequence[Path] | int, parameters: Parameters) -> FrameFolder | None:
    """What was asked for, or else what is called `depth` beside a single camera's `left`."""
    if parameters.depth.lower() == NO_CAMERA:
        return None
    if parameters.depth:
        return depth_folder(Path(parameters.depth).expanduser(), frames)
    beside = listed(eyes[0].parent, _is_footage) if eyes[0].stem.lower() == "left" else []
    for path in (path for path in beside if path.stem.lower() == "depth"):
        try:
            if len(eyes) == 2 or parameters.side_by_side:
                raise InputError(STEREO_INSTEAD.format(path))
            return depth_folder(path, frames)
        except InputError as error:
            warn_of_unused_depth(path, error)
    return None


def _calibration_beside(left: Path) -> list[Path]:
    """left.yaml and right.yaml, next to footage called `left` or among a folder's images."""
    folder = left.parent if left.stem.lower() == "left" else left
    if not folder.is_dir():
        return []
    found = {
        file.stem.lower(): file
        for file in listed(folder, lambda file: file.suffix.lower() in (".yaml", ".yml"))
    }
    return [found[side] for side in ("left", "right") if side in found and "left" in found]
