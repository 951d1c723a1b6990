"""report.html: one file that shows a run. Its size, and the memory it takes, do not grow with the run."""

from __future__ import annotations

from collections import Counter
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

import msgspec

from ..messages.records import FORMAT_VERSION
from ..parameters import Parameters
from ..physics.bodies import observed_bodies
from ..physics.inertia import inertia_of
from ..scene.geometry import Array
from ..scene.observation import Observation
from ..scene.structure import Event, Object, Structure
from .rejections import RejectionList
from .report_samples import Album, Trace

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
    def __init__(self, out: Path, parameters: Parameters) -> None:
        self._out, self._parameters = Path(out), parameters
        self._album = Album()
        self._rejections = RejectionList()
        self._stories: dict[int, _Story] = {}
        self._events: dict[bool, list[dict[str, Any]]] = {True: [], False: []}
        self._counts: Counter[str] = Counter()
        self._frames = self._tracked = 0
        self._seconds = 0.0
        self._last: Result | None = None
        self._more_objects = False

    def add(self, result: Result) -> None:
        if self._last:  # a bag that loops still goes forwards here
            self._seconds += max(result.observation.stamp - self._last.observation.stamp, 0)
        self._last = result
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
        # With no "<" in it, nothing that a user named can end the script element that holds it.
        data = msgspec.json.encode(self._data()).decode().replace("<", "\\u003c")
        page, style, script = (
            files(__package__).joinpath(f"report.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
        )
        text = Template(page).substitute(style=style, script=script, data=data)
        (self._out / "report.html").write_text(text, "utf-8")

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
            "title": self._out.resolve().name.encode(errors="replace").decode(),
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
        }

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
