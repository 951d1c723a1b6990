"""The three kinds of file that bags are stored in, whole or cut short, as streams of serialised messages."""

from __future__ import annotations

import bz2
import io
import shutil
import sqlite3
import struct
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import BinaryIO

Stored = tuple[str, int, bytes]  # topic, nanoseconds when it was recorded, data
_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"  # kinds of record in a ROS 1 bag


class BagFile:
    """One file, open for as long as the stack lasts and never changed. Any error means damage."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.types: dict[str, str] = {}  # by topic
        self.counts: Counter[str] = Counter()
        self.ros1 = False
        self.whole = True
        self._open(stack)

    def _open(self, stack: ExitStack) -> None:
        raise NotImplementedError

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        """In order of time. In a file that is not whole they end with an error, or simply end."""
        raise NotImplementedError


class McapFile(BagFile):
    def _open(self, stack: ExitStack) -> None:
        from mcap.reader import SeekingReader

        self._reader = SeekingReader(stack.enter_context(self.path.open("rb")))
        self.ros1 = self._reader.get_header().profile == "ros1"
        try:
            summary = self._reader.get_summary()
        except Exception:
            summary, self.whole = None, False
        self._indexed = bool(summary and summary.chunk_indexes and summary.statistics and summary.channels)
        if summary and summary.statistics and self._indexed:
            for channel in summary.channels.values():
                schema = summary.schemas.get(channel.schema_id)
                self.types[channel.topic] = schema.name if schema else "unknown"
                self.counts[channel.topic] += summary.statistics.channel_message_counts.get(channel.id, 0)
        else:
            with suppress(Exception):
                self.counts.update(topic for topic, _, _ in self._scan(None))

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        if not self._indexed:
            return self._scan(topics)
        return ((c.topic, m.log_time, m.data) for _, c, m in self._reader.iter_messages(topics))

    def _scan(self, topics: Collection[str] | None) -> Iterator[Stored]:
        from mcap.reader import NonSeekingReader

        with self.path.open("rb") as stream:
            for schema, channel, message in NonSeekingReader(stream).iter_messages(
                topics, log_time_order=False
            ):
                self.types.setdefault(channel.topic, schema.name if schema else "unknown")
                yield channel.topic, message.log_time, message.data


class SqliteFile(BagFile):
    def _open(self, stack: ExitStack) -> None:
        address = f"{self.path.resolve().as_uri()}?immutable=1"
        log = Path(f"{self.path}-wal")
        if log.exists() and log.stat().st_size:
            # The newest messages are still in the log, and SQLite writes to read them.
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="eea-"))
            shutil.copyfile(log, Path(scratch, log.name))
            address = shutil.copyfile(self.path, Path(scratch, self.path.name)).as_uri()
        self._database = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        self._database.execute("PRAGMA writable_schema = ON")  # opens a file shorter than its header says
        rows = self._database.execute("SELECT id, name, type FROM topics").fetchall()
        self._names = {number: name for number, name, _ in rows}
        self.types = {name: kind for _, name, kind in rows}
        try:
            self.counts.update(
                self._names[n] for (n,) in self._database.execute("SELECT topic_id FROM messages")
            )
        except (sqlite3.DatabaseError, KeyError):
            self.whole = False

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        numbers = ",".join(str(int(number)) for number, name in self._names.items() if name in topics)
        order = "timestamp" if self.whole else "id"  # the index of times may be in the part that is lost
        query = (
            f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({numbers}) ORDER BY {order}"
        )
        return ((self._names[number], time, data) for number, time, data in self._database.execute(query))


class Ros1File(BagFile):
    def _open(self, stack: ExitStack) -> None:
        from rosbags.rosbag1 import Reader, ReaderError

        self.ros1 = True
        try:
            self._reader = stack.enter_context(Reader(self.path))
        except ReaderError:
            self.whole = False
            with suppress(Exception):
                self.counts.update(topic for topic, _, _ in self._scan())
            return
        for connection in self._reader.connections:
            self.types[connection.topic] = connection.msgtype
            self.counts[connection.topic] += connection.msgcount

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        if not self.whole:
            return (stored for stored in self._scan() if stored[0] in topics)
        wanted = [connection for connection in self._reader.connections if connection.topic in topics]
        return ((connection.topic, time, data) for connection, time, data in self._reader.messages(wanted))

    def _scan(self) -> Iterator[Stored]:
        """Without the index, which is written last."""
        with self.path.open("rb") as stream:
            stream.readline(20)
            yield from self._records(stream, self.path.stat().st_size, {})

    def _records(self, stream: BinaryIO, end: int, names: dict[bytes, str]) -> Iterator[Stored]:
        import lz4.frame

        unpackers: dict[bytes, Callable[[bytes], bytes]] = {
            b"none": bytes,
            b"bz2": bz2.decompress,
            b"lz4": lz4.frame.decompress,
        }
        while stream.tell() < end:
            header, data = _fields(_block(stream)), _block(stream)
            if header[b"op"] == _CHUNK and data:
                data = unpackers[header[b"compression"]](data)
                yield from self._records(io.BytesIO(data), len(data), names)
            elif header[b"op"] == _CONNECTION:
                topic = names[header[b"conn"]] = header[b"topic"].decode()
                self.types[topic] = _fields(data)[b"type"].decode()
            elif header[b"op"] == _MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield names[header[b"conn"]], seconds * 10**9 + nanoseconds, data


def _block(stream: BinaryIO) -> bytes:
    """A ROS 1 bag is made of these: a length, and that many bytes."""
    (length,) = struct.unpack("<I", stream.read(4))
    if len(data := stream.read(length)) < length:
        raise EOFError
    return data


def _fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(data), {}
    while stream.tell() < len(data):
        name, _, fields[name] = _block(stream).partition(b"=")
    return fields


KINDS: dict[str, type[BagFile]] = {".mcap": McapFile, ".db3": SqliteFile, ".bag": Ros1File}
