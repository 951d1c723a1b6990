"""A ROS 1 or ROS 2 bag of one or several files. It needs no metadata.yaml, which may be absent."""

from __future__ import annotations

import logging
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from .bag_files import KINDS, BagFile
from .bag_parts import check_parts
from .folders import listed

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
_IMAGE, _VIEWER_IMAGE = "sensor_msgs/msg/Image", "realsense/msg/Image"
_VIEWER_FIELDS = (
    "std_msgs/Header header, uint32 height, uint32 width, string encoding, uint8 is_bigendian, uint32 step, "
    "uint8[] data, float32 depth_units"
)

logger = logging.getLogger(__name__)


class Entry(NamedTuple):
    topic: str
    time: float  # when it was recorded
    message: Any  # None if it cannot be read


def is_bag_file(path: Path) -> bool:
    return _kind(path) in KINDS and path.is_file()


def _kind(path: Path) -> str:
    return Path(path.name.removesuffix(".zstd").removesuffix(".active")).suffix.lower()


class Bag:
    """Open for as long as the stack lasts. Only standard types are decoded, so others do no harm."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.files: list[BagFile] = []
        self.amendments: dict[str, Callable[[Any], None]] = {}  # by topic, made to each message read
        problems = []
        for file in _files_of(path):
            try:
                self.files.append(_opened(file, stack))
            except Exception as error:
                reason = " ".join(str(error).split())[:100] or type(error).__name__
                problems.append(f"{file} is damaged or is not a bag ({reason})")
        if not self.files:
            raise InputError(f"{problems[0]}: copy or record it again")
        for problem in problems:
            logger.warning("%s, and is left out", problem)
        # Topics with messages, by name. ROS 1 has no `msg` in a type's name, and an older name for TF's.
        self.counts = sum((file.counts for file in self.files), Counter[str]())
        self.types = {
            topic: re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", kind).replace("tf/msg/tfMessage", TF_MESSAGE)
            for file in self.files
            for topic, kind in file.types.items()
            if self.counts[topic]
        }

    def read(self, topics: Collection[str], announce_end: bool = False) -> Iterator[Entry]:
        """The messages of these topics in order of time, as far as each file can be read."""
        start = None
        for file in self.files:
            present, whole, time = [topic for topic in topics if file.counts[topic]], file.whole, start
            stored = file.messages(present) if present else iter(())
            while True:
                try:
                    topic, time, data = next(stored)
                except Exception as error:  # each library has its own errors for a damaged file
                    whole &= isinstance(error, StopIteration)
                    break
                start = time if start is None else start
                message = _decoded(data, self.types[topic], file.ros1)
                if message and topic in self.amendments:
                    self.amendments[topic](message)
                yield Entry(topic, time * 1e-9, message)
            if announce_end and not whole:
                seconds = ((time or 0) - (start or 0)) * 1e-9
                logger.warning(
                    "%s is cut short or damaged: it was read to %.2f s into the recording",
                    file.path.name,
                    seconds,
                )

    def first(self, topic: str) -> Any:
        """The first message that can be read, or None."""
        return next((entry.message for entry in self.read([topic]) if entry.message is not None), None)


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = listed(path, is_bag_file)
    files = [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]
    check_parts(path, files)
    return files


def _opened(path: Path, stack: ExitStack) -> BagFile:
    if path.suffix == ".zstd":
        import zstandard

        plain = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="eea-")), path.stem)
        with path.open("rb") as packed, plain.open("wb") as unpacked:
            zstandard.ZstdDecompressor().copy_stream(packed, unpacked)
        path = plain
    file = KINDS[_kind(path)](path, stack)
    if not file.whole and not any(file.counts.values()):
        raise ValueError("no message in it can be read")
    return file


def _decoded(data: bytes, kind: str, ros1: bool) -> Any:
    store = message_types(ros1)
    for layout in (kind, _VIEWER_IMAGE) if kind == _IMAGE else (kind,):
        with suppress(Exception):
            if ros1:
                return store.deserialize_ros1(memoryview(data), layout)
            if data.startswith(_ZSTD_MAGIC):
                import zstandard

                data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
            return store.deserialize_cdr(memoryview(data), layout)
    return None


@cache
def message_types(ros1: bool) -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if ros1:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_MESSAGE))
    # Newer versions of the RealSense Viewer add a field, and keep the name.
    store.register(get_types_from_msg("\n".join(_VIEWER_FIELDS.split(", ")), _VIEWER_IMAGE))
    return store
