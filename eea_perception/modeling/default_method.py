"""The default method's frame: follow what is known, reshape what no longer fits, model what is new."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..camera.rig import StereoPair
from ..rendering.genes import parts_of
from ..scene.geometry import Plane
from ..scene.observation import Answer, Group, Insight, Light, Rejection, Setting
from ..segmentation.edges import has_dots
from ..segmentation.specs import Spec
from ..tracking.carrying import Carrying
from ..tracking.frame import Frame
from ..tracking.worker import Worker
from .acquisition import OUTSIDE_WORKSPACE, first_fix
from .agenda import Agenda
from .beneath import note_beneath
from .causes import cause_of, fault_of
from .colour_things import ColourThings
from .resting import light_on, note_occluders, settle
from .segmented_things import SegmentedThings
from .selection import Selection
from .shape_builder import ShapeBuilder
from .targets import EVERYTHING, PLACES, Targets
from .track_list import TrackList
from .turns import Turns

_MOVING = 0.1  # metres a second


class Outcome(NamedTuple):
    """Of one frame. The papers' methods give only the first three."""

    groups: tuple[Group, ...]
    pixels: int  # that were read
    light: Light | None  # if it was looked for
    most_pixels: int = 0  # to which those read for the rig and its motion may bring the count
    dotted: bool = False
    is_moving: bool = False  # anything
    floor: Plane | None = None
    rejections: tuple[Rejection, ...] = ()
    answers: tuple[Answer, ...] = ()


class DefaultMethod:
    """One epoch. Its first frame takes as long as it needs; later evolution is spread over frames."""

    frame: Frame

    def __init__(self, targets: Targets, builder: ShapeBuilder, worker: Worker) -> None:
        self.targets, self.builder = targets, builder
        self.tracks, self.agenda = TrackList(builder.group_ids), Agenda()
        self._coloured = ColourThings(targets.colours, self.tracks, self.agenda, builder)
        self._segmented = SegmentedThings(targets, self._coloured, worker)
        self.selection, self._carrying = Selection(self._segmented), Carrying()
        self._turns = Turns() if worker.is_live else None
        self.frames = 0
        self._dotted: bool | None = None  # not known until a segmenter needs it
        self._groups: dict[int, Group] = {}  # as last reported
        self.floor: Plane | None = None  # the support, or where the things' undersides show it to be
        self.light: Light | None = None
        self._causes: dict[Spec, tuple[object, Rejection]] = {}  # each with its grounds

    def update(self, pair: StereoPair, setting: Setting) -> Outcome:
        interval = pair.stamp - self.frame.stamp if self.frames else 0.0
        if self._segmented.prompts and (self._dotted is None or not self.tracks.met):
            self._dotted = has_dots(pair.images[0])
        frame = self.frame = Frame(pair, setting, self.frames, interval, bool(self._dotted))
        self.agenda.work(interval)
        for track in self._turns.of(self.tracks.all, frame) if self._turns else list(self.tracks.all):
            self._carrying.predict(track, frame)
            (self._coloured if track.appearance.table else self._segmented).follow(track, frame)
            self._carrying.check(track, frame)
        self._segmented.look_out(frame)
        self._coloured.look_out(frame)
        if not self.frames:
            self._start(frame)
        for track in self.tracks.seen():
            note_beneath(track, frame)
        self._carrying.note(self.tracks.all, frame)
        self.tracks.end_frame(frame.stamp)
        self.frames += 1
        return Outcome(
            self._observe(frame),
            min(frame.pixels, frame.area),
            self.light,
            frame.area,
            frame.dotted,
            any(math.hypot(*track.motion.velocity[:3]) > _MOVING for track in self.tracks.all),
            self.floor,
            self._rejections(),
            tuple(self.selection.answers(self._cause)),
        )

    def _observe(self, frame: Frame) -> tuple[Group, ...]:
        """What has been forgotten is reported once more, as lost, so that its lift has an end."""
        before, shown = self._groups, self.tracks.shown()
        self._groups = {
            t.id: t.observe(frame.fixed_from_rig, frame.stamp, frame.setting.metric) for t in shown
        }
        self.tracks.met.update(group.target for group in self._groups.values())
        gone, self.selection.gone = self.selection.gone, set()
        forgotten = [before[number] for number in sorted(gone & before.keys() - self._groups.keys())]
        lost = (
            replace(one, presence="lost", visible=0.0, bbox=None, reason="forgotten") for one in forgotten
        )
        return *self._groups.values(), *lost

    def _rejections(self) -> tuple[Rejection, ...]:
        """Those made since the last frame, and one for each target that has yet to find anything."""
        standing, made, self.agenda.rejections = list(self._standing()), self.agenda.rejections, []
        told = {(one.target, one.bbox) for one in standing}
        return (*(one for one in made if (one.target, one.bbox) not in told), *standing)

    def insight(self) -> Insight:
        fixes = [track.motion.fix for track in self.tracks.seen() if track.motion.fix]
        eyes = range(len(self.frame.cameras) if fixes else 0)
        queried = tuple(np.concatenate([fix.queried(eye) for fix in fixes]) for eye in eyes)
        committee = self.builder.committee if self.agenda.jobs else []
        return Insight(queried, tuple(tuple(parts_of(genes)) for genes in committee))

    def _standing(self) -> Iterator[Rejection]:
        for spec in self.targets.specs:
            is_met = bool(self.tracks.met) if spec.kind in EVERYTHING else spec.text in self.tracks.met
            if not is_met and spec.text not in self.agenda.waiting.values():
                yield self._cause(spec)

    def _cause(self, spec: Spec) -> Rejection:
        grounds = self.agenda.turned_down(spec.text)
        was_seen = any(one.reason == OUTSIDE_WORKSPACE for one in grounds)  # a fade to black is then no cause
        if not was_seen and (fault := fault_of(self.frame)):
            return Rejection(spec.text, spec.rectangle if spec.kind in PLACES else None, fault, True)
        workspace = self.builder.parameters.workspace
        if spec not in self._causes or self._causes[spec][0] != (grounds, workspace):  # it may measure depth
            self._causes[spec] = (grounds, workspace), cause_of(spec, grounds, self.frame, workspace)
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
