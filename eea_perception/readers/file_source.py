"""The frames of videos, images and folders of them."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import zip_longest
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
from .file_names import partners, skews_of, stamps_of, views_among
from .folders import listed
from .image_files import FrameFolder, Frames, depth_folder, images_in, is_image, mask_folders, read_image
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
_Still = tuple[float, float, tuple[Picture, ...]]  # stamp, how much later the right's is, images

logger = logging.getLogger(__name__)


class FileSource:
    def __init__(self, path: Path, parameters: Parameters, stack: ExitStack) -> None:
        eyes = _eyes(path, parameters)
        self.description = " and ".join(map(str, eyes))
        calibrations = read_calibration(parameters.calibration or _calibration_beside(eyes[0]))
        self.assembler = Assembler(parameters, calibrations=calibrations)
        self._videos = [_Video(eye, stack) for eye in eyes if _is_video(eye)]
        self._fps, self._files, views = parameters.fps, list[Sequence[Path | None]](), {}
        if self._videos:
            if len(self._videos) != len(eyes):
                raise InputError(f"of {self.description}, one is a video and one is not: give two of a kind")
            self.length = self._videos[0].length
            frames = Frames(self.length, parameters.max_skew)
            if abs(self._videos[-1].fps / self._videos[0].fps - 1) > 0.01:
                raise InputError(f"{self.description} have different frame rates: give videos taken in step")
        else:
            views = views_among(lefts := images_in(eyes[0]))
            lefts = views.get("left", lefts)
            rights = images_in(eyes[1]) if eyes[1:] else None if parameters.right else views.get("right")
            self._files = [lefts, partners(lefts, rights, parameters.max_skew)] if rights else [lefts]
            self._stamps = stamps_of(lefts, self._fps, DEFAULT_FPS)
            self._skews = skews_of(lefts, self._files[-1])
            self.length, frames = len(lefts), Frames(lefts, parameters.max_skew)
        self._masks = mask_folders(mask_sources(parameters.target), frames)
        self._ignore_masks = mask_folders(sides_of(parameters.ignore_mask), frames)
        self.robot_state = RobotState(parameters, self.assembler.transforms)
        if topic := self.robot_state.asked_topic:
            raise InputError(f"there is no file {topic}, and {path} has no topics: give a URDF file")
        stereo = len(self._videos or self._files) == 2 or parameters.side_by_side
        self._depth = _depth(eyes[0], views.get("depth", ()), frames, stereo, parameters)
        if self._depth:
            self.description += f" with {self._depth.path}"

    def shots(self) -> Iterator[Shot | InputError]:
        for number, still in enumerate(self._video_frames() if self._videos else self._stills()):
            if isinstance(still, InputError):
                yield still
            else:
                stamp, skew, images = still
                viewpoint = self.assembler.viewpoint(stamp)
                self.assembler.review(viewpoint, skew)
                masks = tuple(folder.of(number) for folder in self._masks)
                ignore_masks = tuple(folder.of(number) for folder in self._ignore_masks)
                depth = self._depth.of(number) if self._depth else None
                yield Shot(viewpoint, images, masks, depth, ignore_masks, self.robot_state.posture(viewpoint))

    def _stills(self) -> Iterator[_Still | InputError]:
        decode = ImageDecoder().decode_file
        for stamp, skew, *files in zip(self._stamps, self._skews, *self._files, strict=True):
            pictures = tuple(partial(read_image, file, decode) for file in files if file)
            yield (stamp, skew, pictures) if all(files) else InputError(f"{files[0]} has no right image")

    def _video_frames(self) -> Iterator[_Still]:
        for number, views in enumerate(zip_longest(*(video.pictures() for video in self._videos))):
            if None in views:
                short = views.index(None)
                logger.warning(
                    "%s ends early, at frame %d, so the rest of %s is not used: give videos that start and "
                    "end together, or set `right` to none",
                    self._videos[short].path.name, number, self._videos[1 - short].path.name,
                )  # fmt: skip
                return
            stamps, pictures = zip(*views, strict=True)
            yield number / self._fps if self._fps else stamps[0], stamps[-1] - stamps[0], pictures


class _Video:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self._capture = path, cv2.VideoCapture(str(path.resolve()))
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

    def pictures(self) -> Iterator[tuple[float, Picture]]:
        """With their stamps, as the rate may vary. Already decoded, since only that shows where it ends."""
        count, stamp = 0, -1 / self.fps
        while (frame := self._capture.read())[0]:
            count += 1
            stored = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3
            stamp = stored if stored > stamp else stamp + 1 / self.fps  # a bare stream has no times
            yield stamp, partial(np.asarray, frame[1])
        if count < self.length - 2:  # some containers only estimate their length
            logger.warning(
                "%s is cut short or damaged: it was read to frame %d of %d",
                self.path.name,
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


def _depth(
    left: Path, among: Sequence[Path], frames: Frames, stereo: bool, parameters: Parameters
) -> FrameFolder | None:
    """What was asked for, or else a single camera's: `among` its images, or called `depth` beside `left`."""
    if parameters.depth.lower() == NO_CAMERA:
        return None
    if parameters.depth:
        asked = Path(parameters.depth).expanduser()
        return depth_folder(asked, frames, among if asked.resolve() == left.resolve() else ())
    beside = listed(left.parent, _is_footage) if left.stem.lower() == "left" else []
    for path in [left] if among else [path for path in beside if path.stem.lower() == "depth"]:
        try:
            if stereo:
                raise InputError(STEREO_INSTEAD.format(path))
            return depth_folder(path, frames, among)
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
