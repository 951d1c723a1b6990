"""frames.jsonl and events.jsonl, and the tally of them that becomes the summary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING

from ..messages.records import event_line, frame_line, rejection_text
from ..parameters import Parameters
from .lift_log import LiftLog
from .out_folder import EVENTS, FRAMES
from .rejections import RejectionList
from .roster import Roster
from .summary import Loss, Summary
from .verdict import Witness

if TYPE_CHECKING:
    from ..perception import Result

MOST_LOSSES = MOST_DEPARTURES = 100


class LineWriter:
    """Each line goes out in one write, so that a run that is killed leaves whole lines."""

    def __init__(self, out: Path, parameters: Parameters) -> None:
        self._frames = (out / FRAMES).open("xb", buffering=0)
        self._events = (out / EVENTS).open("xb", buffering=0)

    def add(self, result: Result) -> None:
        _append(self._frames, frame_line(result.observation, result.structure, result.ms))
        for event in result.events:
            _append(self._events, event_line(event))

    def close(self) -> None:
        self._frames.close()
        self._events.close()


def _append(file: FileIO, line: bytes) -> None:
    """A disk that fills up takes part of a line before it refuses, and that part is taken back."""
    start, left = file.tell(), line + b"\n"
    try:
        while left := left[file.write(left) :]:
            pass
    except OSError as error:
        file.truncate(start)
        raise OSError(error.errno, error.strerror, str(file.name)) from error


class Tally:
    """Keeps a Summary up to date. Its memory grows with the lifts and objects, not with the frames."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._roster = Roster()
        self._lifts = LiftLog(summary.lifts, summary.input, self._roster)
        self._times: Counter[float] = Counter()
        self._stamp: float | None = None
        self._rejections, self._witness = RejectionList(), Witness()

    def add(self, result: Result) -> None:
        summary, observation = self._summary, result.observation
        if self._stamp is not None:
            summary.seconds += max(observation.stamp - self._stamp, 0)
        self._stamp = observation.stamp
        self._roster.add(result, summary.seconds)
        summary.frames += 1
        summary.frames_tracked += any(thing.state != "lost" for thing in result.structure.objects)
        summary.objects = self._roster.count
        summary.frame_id, summary.metric = observation.frame_id, observation.setting.metric
        summary.up, summary.up_source = tuple(observation.setting.up.tolist()), observation.setting.up_source
        self._times[float(f"{result.ms:.2g}")] += 1
        self._lifts.add(result, summary.seconds)
        self._rejections.add(observation)
        self._witness.add(result, summary.seconds)
        for event in result.events:
            summary.events[event.type] = summary.events.get(event.type, 0) + 1
            if event.type == "lost" and len(summary.losses) < MOST_LOSSES:
                seconds = round(summary.seconds, 3)
                summary.losses.append(Loss(int(event.object), event.frame, seconds, event.reason))

    def close(self, doubts: Sequence[str] = ()) -> None:
        summary, below = self._summary, 0
        summary.seconds = round(summary.seconds, 3)
        summary.departures = list(self._roster.departures.values())[:MOST_DEPARTURES]
        for summary.median_ms in sorted(self._times):
            if 2 * (below := below + self._times[summary.median_ms]) >= summary.frames:
                break
        summary.rejections, summary.rejections_omitted = self._rejections.entries, self._rejections.omitted
        for one in (one for one in summary.rejections if one.standing):
            summary.warnings.append(
                f"A target is not met: {rejection_text(one.target, one.bbox, one.reason)}"
            )
        if not summary.objects:
            cause = next((one.reason for one in summary.rejections if one.standing), "try another target")
            summary.warnings.append(f"Nothing was modelled, so this run says nothing about lifts: {cause}")
        self._witness.judge(summary, doubts)
