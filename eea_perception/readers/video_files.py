"""A video file, or a stretch of one, frame by frame."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ..camera.encodings import check_size
from ..errors import InputError
from .folders import check_fetched
from .source import Picture

DEFAULT_FPS = 30.0
_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".gif"),
    *(".mpg", ".mpeg", ".mts", ".ts", ".h264"),
}

logger = logging.getLogger(__name__)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and path.is_file()


class Clip(Protocol):
    """One camera's frames, in one file."""

    path: Path
    fps: float
    length: int  # 0 if not known

    def pictures(self) -> Iterator[tuple[float, Picture]]:
        """With their stamps, as the rate may vary."""


class Video:
    """All of a file, or `length` frames from `start` seconds. PyAV reads it, since OpenCV's lacks AV1."""

    def __init__(self, path: Path, stack: ExitStack, start: float = 0.0, length: int | None = None) -> None:
        import av

        check_fetched(path)
        self.path, self._start, self._most = path, start, length
        try:
            self._file: Any = stack.enter_context(av.open(str(path.resolve())))
            self._stream = stream = self._file.streams.video[0]
            size = stream.codec_context.width, stream.codec_context.height
            if start:
                self._file.seek(round(start / stream.time_base), stream=stream)  # to the key frame before
        except (av.FFmpegError, IndexError, AttributeError, UnicodeError) as error:  # no video, no decoder
            raise InputError(
                f"{path} is damaged, or is a video that cannot be decoded: copy it again, or convert it with "
                "ffmpeg"
            ) from error
        check_size(*size)
        stream.codec_context.thread_type = "AUTO"
        rate = float(stream.average_rate or stream.guessed_rate or 0)
        self.fps = rate if 0 < rate < 1e4 else DEFAULT_FPS
        self.length = length or stream.frames or round((self._file.duration or 0) / av.time_base * self.fps)

    def pictures(self) -> Iterator[tuple[float, Picture]]:
        """Already decoded, since only that shows where it ends."""
        count, stamp, origin = 0, -1 / self.fps, None
        # A bare stream has no times, and AVI has none for frames that are stored out of order.
        is_timed = not (self._file.format.name == "avi" and self._stream.codec_context.has_b_frames)
        for frame in self._frames():
            time = (frame.time or 0.0) * is_timed
            if self._start and time < self._start - 0.5 / self.fps:
                continue
            if self._most and time > self._start + (self._most - 0.5) / self.fps:
                break
            count, origin = count + 1, time if origin is None else origin
            stamp = time - origin if time - origin > stamp else stamp + 1 / self.fps
            upright = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
            yield stamp, partial(np.asarray, np.ascontiguousarray(upright))
        if 0 < count < self.length - 2:  # some containers only estimate their length
            logger.warning(
                "%s is cut short or damaged: it was read to frame %d of %d",
                self.path.name, count, self.length,
            )  # fmt: skip

    def _frames(self) -> Iterator[Any]:
        """All that can be decoded."""
        import av

        with suppress(av.FFmpegError):
            for packet in self._file.demux(self._stream):
                with suppress(av.FFmpegError):
                    yield from packet.decode()
