"""report.html: one file that shows a run. Its size, and the memory it takes, do not grow with the run."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..messages.records import FORMAT_VERSION
from ..parameters import Parameters
from ..physics.bodies import observed_bodies
from ..physics.inertia import inertia_of
from ..scene.geometry import Array
from ..scene.observation import Observation
from ..scene.structure import Event, Object, Structure
from .out_folder import REPORT
from .page import legible, page_of
from .rejections import RejectionList
from .report_samples import Album, Trace
from .summary import Summary
from .view import View, track_command, view_of
from .writing import write_whole

if TYPE_CHECKING:
    from ..perception import Result

MOST_OBJECTS = 40
MOST_EVENTS = 200  # of motion, and as many again of the other kinds
_MOTION = ("lift", "place", "drop", "slide")


class _Story:
    """One object: its height through the run, and how it was last seen."""

    def __init__(self, first: Object, result: Result) -> None:
        self.origin: Array = first.pose[:3, 3].copy()
        self.trace = Trace()
        self.last = first
        self.seen: tuple[Observation, Structure] = result.observation, result.structure
        self.counts: Counter[str] = Counter()


class ReportWriter:
    def __init__(self, out: Path, parameters: Parameters, summary: Summary | None = None) -> None:
        """The `summary` is read at the close, for how the run ended."""
        self._out, self._parameters = Path(out), parameters
        self._summary = summary or Summary(input="INPUT", status="done")
        self._album = Album()
        self._rejections = RejectionList()
        self._stories: dict[int, _Story] = {}
        self._events: dict[bool, list[dict[str, Any]]] = {True: [], False: []}
        self._counts: Counter[str] = Counter()
        self._frames = self._tracked = 0
        self._seconds = 0.0
        self._first: Result | None = None
        self._last: Result | None = None
        self._more_objects = False

    def add(self, result: Result) -> None:
        if self._last:  # a bag that loops still goes forwards here
            self._seconds += max(result.observation.stamp - self._last.observation.stamp, 0)
        self._first, self._last = self._first or result, result
        self._frames += 1
        self._rejections.add(result.observation)
        self._tracked += any(thing.state != "lost" for thing in result.structure.objects)
        for thing in result.structure.objects:
            self._follow(thing, result)
        for event in result.events:
            self._note(event)
        self._album.offer(self._seconds, result, any(event.type in _MOTION for event in result.events))

    def close(self) -> None:
        if self._last:
            self._album.finish(self._seconds, self._last)
        write_whole(self._out / REPORT, page_of("report", self._data()))

    def _follow(self, thing: Object, result: Result) -> None:
        if thing.id not in self._stories:
            if len(self._stories) == MOST_OBJECTS:
                self._more_objects = True
                return
            self._stories[thing.id] = _Story(thing, result)
        story = self._stories[thing.id]
        story.last = thing
        if thing.state != "lost":
            story.seen = result.observation, result.structure
            height = float((thing.pose[:3, 3] - story.origin) @ result.observation.setting.up)
            story.trace.add(self._frames, self._seconds, height)

    def _note(self, event: Event) -> None:
        self._counts[event.type] += 1
        if event.object in self._stories:
            self._stories[event.object].counts[event.type] += 1
        listed = self._events[event.type in _MOTION]
        if len(listed) < MOST_EVENTS:
            onset = max(self._seconds - (event.stamp - event.onset), 0)
            told = {"type": event.type, "objects": event.objects or (event.object,), "frame": event.frame}
            times = {"time": round(self._seconds, 3), "onset": round(onset, 3)}
            listed.append(
                {**told, **times, "parameter": event.evidence.get("parameter"), "reason": event.reason}
            )

    def _data(self) -> dict[str, Any]:
        last = self._last.observation if self._last else None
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
            "frameId": last and last.frame_id,
            "upSource": last and last.setting.up_source,
            "metric": last is None or last.setting.metric,
            "counts": self._counts,
            "events": sorted(self._events[True] + self._events[False], key=lambda event: event["time"]),
            "objects": [self._described(story) for story in self._stories.values()],
            "moreObjects": self._more_objects,
            "joints": [(joint.type, *joint.objects) for joint in self._last.structure.joints]
            if self._last
            else [],
            "rejections": self._rejections.entries,
            "moreRejections": self._rejections.omitted,
            "shots": self._album.shots,
            "view": None if self._stories else self._view(),
        }

    def _view(self) -> View | None:
        """Of the first frame, since that is where a target is given."""
        command = track_command(
            Path(self._summary.input), Path(f"{self._out.resolve()}_picked"), self._parameters
        )
        return view_of(self._first, command) if self._first else None

    def _described(self, story: _Story) -> dict[str, Any]:
        thing = story.last
        parts = next((body.parts for body in observed_bodies(*story.seen) if body.id == thing.id), ())
        return {
            **{field: getattr(thing, field) for field in ("id", "name", "target", "rigid", "on", "state")},
            "fit": float(thing.fit),
            "mass": inertia_of(parts, self._parameters.density).mass if parts else None,
            "parts": [
                {"shape": part.shape, "size": part.size.tolist(), "colour": list(map(float, part.colour))}
                for part in parts
            ],
            "lifts": story.counts["lift"],
            "trace": story.trace.lines(),
        }
