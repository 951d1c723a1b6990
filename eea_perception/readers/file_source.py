"""The frames of videos, images, folders of them, and episodes of data sets."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import repeat, zip_longest
from pathlib import Path

from ..camera.assembly import Assembler
from ..camera.calibration_files import read_calibration
from ..camera.encodings import ImageDecoder
from ..camera.topics import STEREO_INSTEAD, mask_sources, sides_of
from ..errors import InputError
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from ..robot.state import RobotState
from .cuts import with_cuts
from .file_names import partners, skews_of, stamps_of, views_among
from .folders import listed
from .image_files import FrameFolder, Frames, depth_folder, images_in, is_image, mask_folders, read_image
from .lerobot import episode_at
from .source import Picture, Shot, warn_of_unused_depth
from .video_files import DEFAULT_FPS, Clip, Video, is_video

_INPUTS = (
    "a rosbag2, a ROS 1 .bag, a video, an image, a folder of any of these, a folder with left/ and maybe "
    "right/ or depth/, or a LeRobot data set"
)
_Still = tuple[float, float, tuple[Picture, ...]]  # stamp, how much later the right's is, images

logger = logging.getLogger(__name__)


class FileSource:
    def __init__(self, path: Path, parameters: Parameters, stack: ExitStack) -> None:
        self._fps, self._files, views = parameters.fps, list[Sequence[Path | None]](), {}
        if episode := episode_at(path):
            cameras = episode.data_set.cameras(parameters, tell=True)
            self._videos: list[Clip] = [episode.clip(camera, stack) for camera in cameras]
            self.description, eyes = f"{' and '.join(cameras)} in {path}", [path] * len(cameras)
            self._fps = self._fps or episode.data_set.info.fps
        else:
            eyes = _eyes(path, parameters)
            self._videos = [Video(eye, stack) for eye in eyes if is_video(eye)]
            self.description = " and ".join(map(str, eyes))
        self._may_be_cut, self._targets = parameters.cuts and not episode, parameters.target
        calibrations = read_calibration(parameters.calibration or _calibration_beside(eyes[0]))
        self.assembler = Assembler(parameters, calibrations=calibrations)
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
        self._find_companions(eyes[0], views.get("depth", ()), frames, parameters)

    def _find_companions(
        self, left: Path, depths: Sequence[Path], frames: Frames, parameters: Parameters
    ) -> None:
        self._masks = mask_folders(mask_sources(parameters.target), frames)
        self._ignore_masks = mask_folders(sides_of(parameters.ignore_mask), frames)
        self.robot_state = RobotState(parameters, self.assembler.transforms)
        if topic := self.robot_state.asked_topic:
            raise InputError(f"there is no file {topic}, and {left} has no topics: give a URDF file")
        stereo = len(self._videos or self._files) == 2 or parameters.side_by_side
        self._depth = _depth(left, depths, frames, stereo, parameters)
        if self._depth:
            self.description += f" with {self._depth.path}"

    def shots(self) -> Iterator[Shot | InputError]:
        stills: Iterator[tuple[_Still | InputError, bool]]
        if self._videos and self._may_be_cut:
            stills = with_cuts(self._video_frames(), lambda still: still[2][0]())
        else:
            stills = zip(self._video_frames() if self._videos else self._stills(), repeat(False))
        for number, (still, cut) in enumerate(stills):
            if isinstance(still, InputError):
                yield still
            else:
                stamp, skew, images = still
                viewpoint = self.assembler.viewpoint(stamp)
                self.assembler.review(viewpoint, skew)
                masks = tuple(folder.of(number) for folder in self._masks)
                ignore_masks = tuple(folder.of(number) for folder in self._ignore_masks)
                depth = self._depth.of(number) if self._depth else None
                if cut:
                    self._tell_of_cut(number, stamp)
                posture = self.robot_state.posture(viewpoint)
                yield Shot(viewpoint, images, masks, depth, ignore_masks, posture, cut)

    def _tell_of_cut(self, number: int, stamp: float) -> None:
        places = [text for text in self._targets if text.strip().lower().startswith(("box", "point"))]
        anew = f", and {' and '.join(places)} may now be on another thing" * bool(places)
        logger.warning(
            "The video has a cut at frame %d, %.2f s in, so tracking starts afresh%s: give each take as a "
            "video of its own, or if this is no cut, set `cuts` to false",
            number, stamp, anew,
        )  # fmt: skip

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


def _is_footage(path: Path) -> bool:
    return path.is_dir() or is_image(path) or is_video(path)


def sides_in(folder: Path) -> dict[str, Path]:
    """The footage that is called `left` or `right`."""
    named = listed(folder, lambda entry: entry.stem.lower() in ("left", "right") and _is_footage(entry))
    return {entry.stem.lower(): entry for entry in named}


def _eyes(path: Path, parameters: Parameters) -> list[Path]:
    """The left footage and maybe the right."""
    sides = sides_in(path) if path.is_dir() else {}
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
