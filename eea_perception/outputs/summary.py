"""summary.json and lifts.csv: what a whole run came to."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from .out_folder import LIFTS, SUMMARY
from .page import legible
from .rejections import Rejected
from .writing import write_table, write_whole

FORMAT_VERSION = 1
_ROOM = 4096  # bytes that the summary of a run under way keeps spare, for a full disk
UP_SOURCES = {
    "parameter": "as given",
    "tf": "from TF",
    "surface": "from the support surface",
    "picture": "guessed from the lines in the picture",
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


class Departure(msgspec.Struct):
    """An object that frames ceased to list, though it was not lost."""

    object: int
    frame: int  # the first without it
    seconds: float  # into the recording
    cause: Literal["merged", "withdrawn", "reset"]
    into: int | None = None  # the object that it is part of, if it merged


class Summary(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    status: Literal["running", "done", "interrupted", "failed"] = "running"
    verdict: Literal["lift", "none", "unsure"] = "unsure"
    verdict_reasons: list[str] = []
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
    objects: int = 0  # those that merged count as one
    events: dict[str, int] = {}  # by type
    lifts: list[Lift] = []
    losses: list[Loss] = []  # the first ones
    departures: list[Departure] = []  # the first ones
    rejections: list[Rejected] = []
    rejections_omitted: int = 0
    warnings: list[str] = []
    fingerprints: dict[str, str] = {}  # of the files that were read
    parameters: dict[str, Any] = {}

    def stop(self, error: BaseException) -> None:
        """Record the first thing that ended the run early."""
        if self.status in ("running", "done"):
            self.status = "failed" if isinstance(error, Exception) else "interrupted"
            cause = f"failed ({legible(error)[:300]})" if self.status == "failed" else "was interrupted"
            self.warnings.append(f"The run {cause}, so its results are incomplete: track it again")
            if self.verdict == "none":
                self.verdict, self.verdict_reasons = "unsure", [f"the run {cause}"]


def write_summary(out: Path, summary: Summary) -> None:
    spare = b" " * _ROOM * (summary.status == "running")
    try:
        if not spare:
            write_lifts(out, summary.lifts)
        write_whole(out / SUMMARY, msgspec.json.format(msgspec.json.encode(summary)) + spare + b"\n")
    except OSError as error:
        if not spare:
            summary.stop(error)
            with suppress(OSError):  # there may not have been room for that one either
                _write_in_place(out / SUMMARY, summary)
        raise


def _write_in_place(path: Path, summary: Summary) -> None:
    """Over the summary that says `running`, which takes no more of the disk."""
    data, room = msgspec.json.encode(summary), path.stat().st_size
    if len(data) > room:
        lists: dict[str, Any] = {name: [] for name in ("lifts", "losses", "departures", "rejections")}
        brief = msgspec.structs.replace(summary, frames_dropped={}, warnings=summary.warnings[-1:], **lists)
        data = msgspec.json.encode(brief)
    with path.open("r+b") as file:
        file.write(data.ljust(room))


def write_lifts(out: Path, lifts: Iterable[Lift]) -> None:
    write_table(out / LIFTS, Lift.__struct_fields__, map(msgspec.structs.astuple, lifts))


def read_summary(out: Path) -> Summary | None:
    """None unless the folder has one of this format."""
    try:
        summary = msgspec.json.decode((out / SUMMARY).read_bytes(), type=Summary)
    except (OSError, msgspec.DecodeError):
        return None
    if not summary.verdict_reasons:
        summary.verdict = "lift" if summary.lifts else "unsure"
        summary.verdict_reasons = ["an older release tracked it, which did not note what it could not see"]
    return summary if summary.format_version == FORMAT_VERSION else None
