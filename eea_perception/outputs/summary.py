"""summary.json and lifts.csv: what a whole run came to."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from .out_folder import LIFTS, SUMMARY, write_table, write_whole
from .rejections import Rejected

FORMAT_VERSION = 1
UP_SOURCES = {
    "parameter": "as given",
    "tf": "from TF",
    "surface": "from the support surface",
    "level": "as for a level camera",
}


class Lift(msgspec.Struct):
    """A row of lifts.csv."""

    input: str
    object: int
    onset: float
    seconds: float  # into the recording
    peak_height: float
    duration: float
    ended_by: Literal["place", "drop", "lost", "reset", "end"]
    metric: bool  # if not, heights are up to scale


class Loss(msgspec.Struct):
    """A `lost` event."""

    object: int
    frame: int
    seconds: float  # into the recording
    reason: str | None


class Summary(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    status: Literal["running", "done", "interrupted", "failed"] = "running"
    input: str
    source: str = ""  # the topics or files that were read
    frame_id: str = ""
    metric: bool = False
    up: tuple[float, ...] = ()
    up_source: str = ""
    frames: int = 0
    frames_tracked: int = 0  # with an object that is not lost
    frames_dropped: dict[str, int] = {}  # by cause
    seconds: float = 0.0
    median_ms: float = 0.0
    objects: int = 0
    events: dict[str, int] = {}  # by type
    lifts: list[Lift] = []
    losses: list[Loss] = []  # the first ones
    rejections: list[Rejected] = []
    rejections_omitted: int = 0
    warnings: list[str] = []
    parameters: dict[str, Any] = {}


def write_summary(out: Path, summary: Summary) -> None:
    write_lifts(out, summary.lifts)
    write_whole(out / SUMMARY, msgspec.json.format(msgspec.json.encode(summary)) + b"\n")


def write_lifts(out: Path, lifts: Iterable[Lift]) -> None:
    write_table(out / LIFTS, Lift.__struct_fields__, map(msgspec.structs.astuple, lifts))


def read_summary(out: Path) -> Summary | None:
    """None unless the folder has one of this format."""
    try:
        summary = msgspec.json.decode((out / SUMMARY).read_bytes(), type=Summary)
    except (OSError, msgspec.DecodeError):
        return None
    return summary if summary.format_version == FORMAT_VERSION else None
