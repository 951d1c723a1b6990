"""Any recording, as a stream of stereo pairs."""

from __future__ import annotations

import logging
import re
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..camera.rig import StereoPair
from ..errors import InputError, Warnings
from ..parameters import Parameters
from ..robot.ignored import with_ignored
from ..scene.geometry import Array
from .bag import is_bag_file
from .bag_source import BagSource
from .file_source import FileSource
from .finding import recordings_in
from .folders import listed
from .lerobot import episode_at, is_data_set, read_data_set
from .source import Shot, Source

_BYTES_AHEAD, _FRAMES_AHEAD = 64_000_000, 64  # decoded before they are asked for
_HOPELESS = 500  # frames dropped before the first usable one
_MOST_CAUSES = 20
_Decoded = tuple[list[Array], list[Array], Array | None]  # images, masks, depth

logger = logging.getLogger(__name__)


def open_recording(path: str | Path, parameters: Parameters | None = None) -> Recording:
    """A bag, a video, an image, a folder or an episode. Raises InputError if it cannot be used."""
    path, parameters = Path(path).expanduser(), parameters or Parameters()
    try:
        if not path.exists() and not episode_at(path):
            raise InputError(f"{path} does not exist")
        if path.is_dir() and (found := recordings_in(path, parameters)) != [path]:
            raise InputError(f"{path} holds several recordings, or episodes: give one, such as {found[0]}")
        if is_data_set(path):
            read_data_set(path).cameras(parameters)  # says why it has none to give
        is_bag = bool(listed(path, _marks_bag)) if path.is_dir() else is_bag_file(path)
        with ExitStack() as stack:
            source = (BagSource if is_bag and not (path / "left").is_dir() else FileSource)(
                path, parameters, stack
            )
            return Recording(path, source, stack.pop_all())
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from error


def _marks_bag(path: Path) -> bool:
    return path.name == "metadata.yaml" or is_bag_file(path)


class Recording:
    """Iterate over it once. It closes itself at the end, or at the end of a `with`.

    A frame that cannot be used is dropped and counted, with one warning for each cause. If none can be used,
    iterating raises InputError. A second thread decodes ahead; it runs almost no Python, so as not to hold up
    the caller.
    """

    def __init__(self, path: Path, source: Source, stack: ExitStack) -> None:
        self.path, self.description, self.length = path, source.description, source.length
        self.robot_state, self._warn_once = source.robot_state, Warnings()
        self.dropped: Counter[str] = Counter()  # by the first message of each cause
        self._source, self._stack, self._shots = source, stack, source.shots()
        self._worker = ThreadPoolExecutor(1, "eea-decoder")
        stack.callback(self._worker.shutdown, cancel_futures=True)
        self._ahead: deque[tuple[Shot, Future[_Decoded]] | InputError] = deque()
        self._lead, self._delivered = 1, 0
        self._causes: dict[str, str] = {}
        self._warned, self._cut = 0, False

    def __length_hint__(self) -> int:
        return self.length

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def __iter__(self) -> Iterator[StereoPair]:
        with self:
            while self._read_ahead() and (self._delivered or self.dropped.total() < _HOPELESS):
                try:
                    pair = self._next_pair()
                except InputError as error:
                    self._drop(str(error))
                    continue
                self._delivered += 1
                size = sum(image.nbytes for image in (*pair.images, pair.depth) if image is not None)
                self._lead = min(max(_BYTES_AHEAD // size, 1), _FRAMES_AHEAD)
                self._read_ahead()
                self._warn()
                yield pair
        if not self._delivered:
            raise InputError(
                self.dropped.most_common()[0][0] if self.dropped else f"{self.path} holds no frames"
            )
        self._warn()

    def _read_ahead(self) -> bool:
        """Whether anything is left."""
        while len(self._ahead) < self._lead and (shot := next(self._shots, None)):
            self._ahead.append(
                shot if isinstance(shot, InputError) else (shot, self._worker.submit(_decode, shot))
            )
        return bool(self._ahead)

    def _next_pair(self) -> StereoPair:
        upcoming = self._ahead.popleft()
        if isinstance(upcoming, InputError):
            raise upcoming
        shot, decoding = upcoming
        self._cut |= shot.cut  # also if this frame is dropped
        pair = self._source.assembler.pair(shot.viewpoint, *decoding.result())
        pair, self._cut = replace(pair, cut=True) if self._cut else pair, False
        return with_ignored(pair, shot.posture, shot.ignore_masks, self._warn_once)

    def _drop(self, message: str) -> None:
        cause = re.sub(r"[-+.\d]+", "", message)  # the same but for a frame's number or a measured value
        if cause not in self._causes and len(self._causes) >= _MOST_CAUSES:
            cause = message = "other causes"
        self.dropped[self._causes.setdefault(cause, message)] += 1

    def _warn(self) -> None:
        """Held back until a frame is usable, as otherwise the error says it."""
        for message in list(self.dropped)[self._warned :]:
            logger.warning("A frame is dropped: %s", message)
        self._warned = len(self.dropped)


def _decode(shot: Shot) -> _Decoded:
    return (
        [image() for image in shot.images],
        [mask() for mask in shot.masks],
        shot.depth() if shot.depth else None,
    )
