"""report.html: one file that shows a run. Its size is bounded, however long the run."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..messages.palette import colour_of
from ..messages.records import FORMAT_VERSION
from ..parameters import Parameters
from ..physics.bodies import observed_bodies
from ..physics.inertia import inertia_of
from ..scene.observation import Observation
from ..scene.structure import Event, Object, Structure
from .lift_log import LiftLog
from .out_folder import REPORT
from .page import legible, page_of
from .rejections import RejectionList
from .report_heights import Heights, Peaks
from .report_samples import Album, Moment, Trace
from .roster import Roster
from .summary import UP_SOURCES, Summary
from .view import View, track_command, view_of
from .writing import write_whole

if TYPE_CHECKING:
    from ..perception import Result

MOST_OBJECTS = 40
MOST_MOTIONS, MOST_OTHER_EVENTS = 400, 200
_MOTION = ("lift", "place", "drop", "slide", "slip")


class _Story:
    """One object: its height through the run, and how it was last seen."""

    def __init__(self, first: Object, result: Result) -> None:
        self.trace = Trace()
        self.last = first
        self.seen: tuple[Observation, Structure] = result.observation, result.structure


class ReportWriter:
    def __init__(self, out: Path, parameters: Parameters, summary: Summary | None = None) -> None:
        """The `summary` is read at the close, for how the run ended."""
        self._out, self._parameters = Path(out), parameters
        self._summary = summary or Summary(input="INPUT", status="done")
        self._album, self._roster, self._heights = Album(), Roster(), Heights()
        self._log = LiftLog([], "", self._roster)
        self._peaks = Peaks(self._log, self._album)
        self._rejections = RejectionList()
        self._stories: dict[int, _Story] = {}
        self._events: dict[bool, list[dict[str, Any]]] = {True: [], False: []}
        self._counts: Counter[str] = Counter()
        self._names: dict[int, str | None] = {}  # of every object
        self._frames = self._tracked = 0
        self._seconds = 0.0
        self._first: Result | None = None
        self._last: Moment | None = None

    def add(self, result: Result) -> None:
        if self._last:  # a bag that loops still goes forwards here
            self._seconds += max(result.observation.stamp - self._last.result.observation.stamp, 0)
        moment = Moment(self._frames, self._seconds, result, self._heights.of(result))
        self._first, self._last = self._first or result, moment
        self._frames += 1
        self._tracked += bool(moment.heights)
        self._rejections.add(result.observation)
        self._roster.add(result, moment.time)
        self._album.offer(moment)
        self._peaks.add(moment)
        for thing in result.structure.objects:
            self._follow(thing, moment)
        for event in result.events:
            self._note(event, moment)

    def close(self) -> None:
        self._peaks.close()
        if self._last:
            self._album.keep(self._last)
        write_whole(self._out / REPORT, page_of("report", self._data()))

    def _follow(self, thing: Object, moment: Moment) -> None:
        self._names[thing.id] = thing.name
        if thing.id not in self._stories:
            if len(self._stories) == MOST_OBJECTS:
                return
            self._stories[thing.id] = _Story(thing, moment.result)
        story = self._stories[thing.id]
        story.last = thing
        if thing.state != "lost":
            story.trace.add(moment.number, moment.time, moment.heights[thing.id])
            if thing.id not in self._roster.incomplete:
                story.seen = moment.result.observation, moment.result.structure

    def _note(self, event: Event, moment: Moment) -> None:
        self._counts[event.type] += 1
        is_motion = event.type in _MOTION
        if len(self._events[is_motion]) == (MOST_MOTIONS if is_motion else MOST_OTHER_EVENTS):
            return
        self._album.keep(moment)
        self._events[is_motion].append(
            {
                "type": event.type,
                "isMotion": is_motion,
                "objects": event.objects or (event.object,),
                "frame": event.frame,
                "shot": moment.number,
                "time": round(moment.time, 3),
                "onset": round(moment.time - (event.stamp - event.onset), 3),
                "parameter": event.evidence.get("parameter"),
                "reason": event.reason,
            }
        )

    def _data(self) -> dict[str, Any]:
        last = self._last.result if self._last else None
        events = sorted(self._events[True] + self._events[False], key=lambda event: event["shot"])
        lifts, shots = self._peaks.listed(), self._album.shots(self._peaks.highest)
        shown = {
            *self._stories,
            *(lift["object"] for lift in lifts),
            *(number for event in events for number in event["objects"]),
            *(number for shot in shots for number in shot["states"]),
        }
        return {
            "version": FORMAT_VERSION,
            "title": legible(self._out.resolve().name),
            **{name: getattr(self._summary, name) for name in ("status", "verdict", "verdict_reasons")},
            "warnings": self._summary.warnings,
            "target": self._parameters.target,
            "method": self._parameters.method,
            "frames": self._frames,
            "tracked": self._tracked,
            "seconds": round(self._seconds, 3),
            "frameId": last and last.observation.frame_id,
            "up": last and UP_SOURCES[last.observation.setting.up_source],
            "metric": last is None or last.observation.setting.metric,
            "density": self._parameters.density,
            "counts": self._counts,
            "events": events,
            "lifts": lifts,
            "highest": self._peaks.highest,
            "objects": [self._described(story) for story in self._stories.values()],
            "objectCount": self._roster.count,
            "moreObjects": len(self._names) > len(self._stories),
            "names": {number: self._names.get(number) for number in shown},
            "colours": {number: colour_of(number) for number in shown},
            "departures": {n: one for n, one in self._roster.departures.items() if n in shown},
            "joints": [(joint.type, *joint.objects) for joint in last.structure.joints] if last else [],
            "rejections": self._rejections.entries,
            "moreRejections": self._rejections.omitted,
            "shots": shots,
            "view": None if self._stories else self._view(),
        }

    def _view(self) -> View | None:
        """Of the first frame, since that is where a target is given."""
        command = track_command(
            Path(self._summary.input), Path(f"{self._out.resolve()}_picked"), self._parameters
        )
        return view_of(self._first, command) if self._first else None

    def _described(self, story: _Story) -> dict[str, Any]:
        thing, departures = story.last, self._roster.departures
        pieces = {thing.id, *(number for number, one in departures.items() if one.into == thing.id)}
        parts = next((body.parts for body in observed_bodies(*story.seen) if body.id == thing.id), ())
        return {
            **{field: getattr(thing, field) for field in ("id", "target", "rigid", "on", "state")},
            "fit": float(thing.fit),
            "mass": inertia_of(parts, self._parameters.density).mass if parts else None,
            "parts": [
                {"shape": part.shape, "size": part.size.tolist(), "colour": list(map(float, part.colour))}
                for part in parts
            ],
            "lifts": sum(lift.object in pieces for lift in self._log.lifts),
            "trace": story.trace.lines(),
        }
