"""The default method's frame: follow what is known, reshape what no longer fits, model what is new."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..camera.rig import StereoPair
from ..rendering.genes import parts_of
from ..scene.geometry import Plane
from ..scene.observation import Group, Insight, Light, Rejection, Setting
from ..segmentation.edges import has_dots
from ..segmentation.specs import Spec
from ..tracking.frame import Frame
from ..tracking.worker import Worker
from .acquisition import OUTSIDE_WORKSPACE, first_fix
from .agenda import Agenda
from .beneath import note_beneath
from .causes import cause_of, fault_of
from .colour_things import ColourThings
from .resting import light_on, note_occluders, settle
from .segmented_things import SegmentedThings
from .shape_builder import ShapeBuilder
from .targets import Targets
from .track_list import TrackList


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
        self._causes: dict[Spec, tuple[tuple[Rejection, ...], Rejection]] = {}  # each with its grounds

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
        for track in self.tracks.seen():
            note_beneath(track, frame)
        self.tracks.end_frame(frame.stamp)
        self.frames += 1
        shown = [track for track in self.tracks.all if track.presence.announced or track.is_seen]
        groups = tuple(track.observe(frame.fixed_from_rig, pair.stamp, setting.metric) for track in shown)
        self.tracks.met.update(group.target for group in groups)
        return groups, min(frame.pixels, frame.area), self.light

    @property
    def is_moving(self) -> bool:
        """Whether anything goes at a tenth of a metre a second."""
        return any(math.hypot(*track.motion.velocity[:3]) > 0.1 for track in self.tracks.all)

    def rejections(self) -> tuple[Rejection, ...]:
        """Those of the last frame, and one for each target that has yet to find anything."""
        standing = list(self._standing())
        told = {(one.target, one.bbox) for one in standing}
        return (*(one for one in self.agenda.rejections if (one.target, one.bbox) not in told), *standing)

    def insight(self) -> Insight:
        fixes = [track.motion.fix for track in self.tracks.seen() if track.motion.fix]
        eyes = range(len(self.frame.cameras) if fixes else 0)
        queried = tuple(np.concatenate([fix.queried(eye) for fix in fixes]) for eye in eyes)
        committee = self.builder.committee if self.agenda.jobs else []
        return Insight(queried, tuple(tuple(parts_of(genes)) for genes in committee))

    def _standing(self) -> Iterator[Rejection]:
        for spec in self.targets.specs:
            is_met = bool(self.tracks.met) if spec.kind in ("auto", "scene") else spec.text in self.tracks.met
            if not is_met and spec.text not in self.agenda.waiting.values():
                yield self._cause(spec)

    def _cause(self, spec: Spec) -> Rejection:
        grounds = self.agenda.turned_down(spec.text)
        was_seen = any(one.reason == OUTSIDE_WORKSPACE for one in grounds)  # a fade to black is then no cause
        if not was_seen and (fault := fault_of(self.frame)):
            return Rejection(
                spec.text, spec.rectangle if spec.kind in ("box", "point") else None, fault, True
            )
        if spec not in self._causes or self._causes[spec][0] != grounds:  # it may have to measure depth
            cause = cause_of(spec, grounds, self.frame, self.builder.parameters.workspace)
            self._causes[spec] = grounds, cause
        return self._causes[spec][1]

    def _start(self, frame: Frame) -> None:
        note_occluders(list(self.agenda.waiting), frame.up)
        self.agenda.finish()
        is_scene = any(spec.kind == "scene" for spec in self.targets.specs)
        self.floor = settle(self.tracks.all, frame, self.builder, fewest=1 if is_scene else 2)
        for track in self.tracks.all:
            first_fix(track, frame)
        if self.floor and self.tracks.all and is_scene:
            self.light = light_on(self.tracks.all, frame, self.floor)
