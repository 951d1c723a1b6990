"""frames.jsonl and events.jsonl, and the tally of them that becomes the summary."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from ..messages.records import event_line, frame_line, rejection_text
from ..parameters import Parameters
from .out_folder import EVENTS, FRAMES
from .rejections import RejectionList
from .summary import Lift, Loss, Summary

if TYPE_CHECKING:
    from ..perception import Result

MOST_LOSSES = 100


class LineWriter:
    """Each line goes out in one write, so that a run that is killed leaves whole lines."""

    def __init__(self, out: Path, parameters: Parameters) -> None:
        self._frames = (out / FRAMES).open("xb", buffering=0)
        self._events = (out / EVENTS).open("xb", buffering=0)

    def add(self, result: Result) -> None:
        self._frames.write(frame_line(result.observation, result.structure, result.ms) + b"\n")
        for event in result.events:
            self._events.write(event_line(event) + b"\n")

    def close(self) -> None:
        self._frames.close()
        self._events.close()


class Tally:
    """Keeps a Summary up to date. Its memory grows with the lifts, not with the frames."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._lifted: dict[int, Lift] = {}  # by object
        self._times: Counter[float] = Counter()
        self._last: tuple[int, float] | None = None  # epoch, stamp
        self._newest_object = -1
        self._rejections = RejectionList()

    def add(self, result: Result) -> None:
        summary, observation = self._summary, result.observation
        epoch, stamp = self._last or (observation.epoch, observation.stamp)
        self._last = observation.epoch, observation.stamp
        summary.seconds += max(observation.stamp - stamp, 0)
        if epoch != observation.epoch:
            self._newest_object = -1
            while self._lifted:
                self._lifted.popitem()[1].ended_by = "reset"
        summary.frames += 1
        summary.frames_tracked += any(thing.state != "lost" for thing in result.structure.objects)
        summary.objects += sum(thing.id > self._newest_object for thing in result.structure.objects)
        self._newest_object = max([self._newest_object, *(thing.id for thing in result.structure.objects)])
        summary.frame_id, summary.metric = observation.frame_id, observation.setting.metric
        summary.up, summary.up_source = tuple(observation.setting.up.tolist()), observation.setting.up_source
        self._times[float(f"{result.ms:.2g}")] += 1
        self._follow_lifts(result)
        self._rejections.add(observation)
        for event in result.events:
            if event.type == "lost" and len(summary.losses) < MOST_LOSSES:
                seconds = round(summary.seconds, 3)
                summary.losses.append(Loss(int(event.object), event.frame, seconds, event.reason))

    def close(self) -> None:
        summary, below = self._summary, 0
        summary.seconds = round(summary.seconds, 3)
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

    def _follow_lifts(self, result: Result) -> None:
        summary, stamp = self._summary, result.observation.stamp
        for thing in result.structure.objects:
            if lift := self._lifted.get(thing.id):
                lift.peak_height = max(lift.peak_height, round(float(thing.height), 4))
                lift.duration = round(stamp - lift.onset, 3)
        for event in result.events:
            summary.events[event.type] = summary.events.get(event.type, 0) + 1
            if event.type == "lift":
                onset, since = round(float(event.onset), 6), float(stamp - event.onset)
                seconds, height = round(summary.seconds - since, 3), round(float(event.height), 4)
                lift = Lift(
                    summary.input,
                    int(event.object),
                    onset,
                    seconds,
                    height,
                    round(since, 3),
                    "end",
                    summary.metric,
                )
                self._lifted[event.object] = lift
                summary.lifts.append(lift)
            elif event.type in ("place", "drop", "lost") and (lift := self._lifted.pop(event.object, None)):
                lift.ended_by, lift.duration = event.type, round(max(float(event.onset) - lift.onset, 0.0), 3)
