"""The default method's frame: follow what is known, reshape what no longer fits, model what is new."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..camera.rig import StereoPair
from ..rendering.genes import parts_of
from ..scene.geometry import Plane
from ..scene.observation import Group, Insight, Light, Rejection, Setting
from ..segmentation.edges import has_dots
from ..tracking.frame import Frame
from ..tracking.worker import Worker
from .acquisition import first_fix
from .agenda import Agenda
from .colour_things import ColourThings
from .resting import light_on, note_occluders, settle
from .segmented_things import SegmentedThings
from .shape_builder import ShapeBuilder
from .targets import Targets
from .track_list import TrackList

_NOTHING_FOUND = {
    "colours": "nothing of that colour is in view: check its name, or give box:X,Y,W,H round the thing",
    "mask": "the masks show nothing",
}
_NOTHING_STANDS = "nothing was found to model: if it is in view, give point:X,Y on it or box:X,Y,W,H round it"


class DefaultMethod:
    """One epoch. Its first frame takes as long as it needs; later evolution is spread over frames."""

    frame: Frame

    def __init__(self, targets: Targets, builder: ShapeBuilder, worker: Worker) -> None:
        self.targets, self.builder = targets, builder
        self.tracks, self.agenda = TrackList(builder.group_ids), Agenda()
        self._coloured = ColourThings(targets.colours, self.tracks, self.agenda, builder)
        self._segmented = SegmentedThings(targets, self._coloured, worker)
        self.frames = 0
        self.floor: Plane | None = None  # the support, or where the things' undersides show it to be
        self.light: Light | None = None

    def update(self, pair: StereoPair, setting: Setting) -> tuple[tuple[Group, ...], int, Light | None]:
        interval = pair.stamp - self.frame.stamp if self.frames else 0.0
        dotted = (
            self.frame.dotted if self.tracks.met else bool(self.targets.prompts) and has_dots(pair.images[0])
        )
        frame = self.frame = Frame(pair, setting, self.frames, interval, dotted)
        self.agenda.rejections.clear()
        self.agenda.work(interval)
        for track in list(self.tracks.all):
            (self._coloured if track.appearance.table else self._segmented).follow(track, frame)
        self._segmented.look_out(frame)
        self._coloured.look_out(frame)
        if not self.frames:
            self._start(frame)
        self.tracks.end_frame(frame.stamp)
        self.frames += 1
        shown = [track for track in self.tracks.all if track.presence.announced or track.is_seen]
        groups = tuple(track.observe(frame.fixed_from_rig, pair.stamp, setting.metric) for track in shown)
        self.tracks.met.update(group.target for group in groups)
        return groups, min(frame.pixels, frame.area), self.light

    def rejections(self) -> tuple[Rejection, ...]:
        """Those of the last frame, and one for each target that has yet to find anything."""
        standing = {rejection.target: rejection for rejection in self._standing()}
        fresh = [
            one for one in self.agenda.rejections if replace(one, standing=True) != standing.get(one.target)
        ]
        return (*fresh, *standing.values())

    def insight(self) -> Insight:
        fixes = [track.motion.fix for track in self.tracks.seen() if track.motion.fix]
        eyes = range(len(self.frame.cameras) if fixes else 0)
        queried = tuple(np.concatenate([fix.queried(eye) for fix in fixes]) for eye in eyes)
        committee = self.builder.committee if self.agenda.jobs else []
        return Insight(queried, tuple(tuple(parts_of(genes)) for genes in committee))

    def _standing(self) -> Iterator[Rejection]:
        for spec in self.targets.specs:
            if spec.text not in self.tracks.met and spec.text not in self.agenda.waiting.values():
                latest = self.agenda.latest_rejection(spec.text)
                if latest and spec.kind not in ("auto", "scene"):
                    yield replace(latest, standing=True)
                elif spec.kind not in ("auto", "scene") or not self.tracks.met:
                    yield Rejection(spec.text, None, _NOTHING_FOUND.get(spec.kind, _NOTHING_STANDS), True)

    def _start(self, frame: Frame) -> None:
        note_occluders(list(self.agenda.waiting), frame.up)
        self.agenda.finish()
        is_scene = any(spec.kind == "scene" for spec in self.targets.specs)
        self.floor = settle(self.tracks.all, frame, self.builder, fewest=1 if is_scene else 2)
        for track in self.tracks.all:
            first_fix(track, frame)
        if self.floor and self.tracks.all and is_scene:
            self.light = light_on(self.tracks.all, frame, self.floor)
