"""H.264 and H.265 in CompressedImage messages."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import InputError

_CODECS = {"h264": r"264|\bavc", "hevc": "265|hevc"}
_MOST_HELD = 17  # pictures that a decoder may keep back, to put them in order


class _Image(NamedTuple):
    """With the fields of the message."""

    header: Any
    height: int
    width: int
    step: int
    data: Any
    encoding: str = "bgr8"
    is_bigendian: bool = False


class VideoStream:
    """Give it every message of one topic, used or not, since each picture builds on those before it."""

    def __init__(self) -> None:
        self._decoder: Any = None
        self._headers: dict[int, Any] = {}  # of the messages whose pictures have yet to come, by number
        self._count = 0

    def add(self, message: Any) -> list[tuple[int, Any]]:
        """The images that are ready, by their messages' numbers; an InputError for one that never will be.

        A message that is not video comes straight back, as does None.
        """
        number, form = self._count, getattr(message, "format", "").lower()
        self._count += 1
        codec = next((name for name, words in _CODECS.items() if re.search(words, form)), None)
        if codec is None:
            return [(number, message)]
        import av

        if self._decoder is None or self._decoder.name != codec:
            self._decoder = av.CodecContext.create(codec, "r")
        packet = av.Packet(bytes(message.data))
        packet.pts, self._headers[number] = number, message.header
        return (self._decode(packet) if packet.size else []) + self._give_up(_MOST_HELD)

    def flush(self) -> list[tuple[int, Any]]:
        """What is left when no more is coming."""
        return self._decode(None) + self._give_up(0) if self._decoder else []

    def _decode(self, packet: Any) -> list[tuple[int, Any]]:
        import av

        images = []
        with suppress(av.FFmpegError):  # its picture never comes, and is given up later
            for frame in self._decoder.decode(packet):
                if frame.pts in self._headers and not frame.is_corrupt:
                    pixels = frame.to_ndarray(format="bgr24").ravel()
                    header = self._headers.pop(frame.pts)
                    images.append(
                        (frame.pts, _Image(header, frame.height, frame.width, 3 * frame.width, pixels))
                    )
        return images

    def _give_up(self, held: int) -> list[tuple[int, Any]]:
        lost = [number for number in self._headers if number < self._count - held]
        for number in lost:
            del self._headers[number]
        cause = InputError(
            "an H.264 or H.265 image is damaged, or comes before the first key frame: have the encoder send "
            "key frames often, each with its parameter sets"
        )
        return [(number, cause) for number in lost]
