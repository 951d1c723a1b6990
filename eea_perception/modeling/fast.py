"""The fast method, frame by frame: follow what is known, mend what no longer fits, model what is new."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..camera.rig import StereoPair
from ..evolution.population import MOST_PARTS
from ..evolution.specimen import Specimen
from ..parameters import Parameters
from ..rendering.genes import parts_of
from ..scene.geometry import Plane
from ..scene.observation import Group, Insight, Light, Setting
from ..segmentation.finder import Finder
from ..segmentation.target import Target
from .acquisition import acquire, first_fix, is_recalled
from .frame import Frame
from .lookout import Lookout
from .mending import Mend, refine, shows_new_side
from .roster import Roster
from .search import note_occluders, specimen_of
from .settling import light_on, settle
from .splitting import independent_sides, is_strained
from .track import Track, placed_together
from .workshop import Workshop

MOST_THINGS = 32
_CHILDREN_A_SECOND = 900  # of footage: about a third of a core, while something evolves
_MISFIT = 0.07  # the share of the outline beyond which the object sticks out
_PATIENCE = 8  # frames in which a misfit may turn out to be parts moving apart
_REVEALED = 0.2  # of the outline


class FastMethod:
    """One epoch. Its first frame takes as long as it needs; later evolution is spread over frames."""

    frame: Frame

    def __init__(self, parameters: Parameters, finder: Finder, workshop: Workshop) -> None:
        self.parameters, self.finder, self.workshop = parameters, finder, workshop
        self.roster = Roster(workshop.group_ids)
        self.lookouts: dict[Target, Lookout] = {}
        self.jobs: deque[Iterator[None]] = deque()
        self.frames = 0
        self.floor: Plane | None = None  # the support, or where the things' undersides show it to be
        self.light: Light | None = None

    def update(self, pair: StereoPair, setting: Setting) -> tuple[tuple[Group, ...], int, Light | None]:
        interval = pair.stamp - self.frame.stamp if self.frames else 0.0
        frame = self.frame = Frame(pair, setting, self.frames, interval)
        self._work(min(max(round(_CHILDREN_A_SECOND * interval), 8), _CHILDREN_A_SECOND))
        for track in list(self.roster.tracks):
            if track.presence != "lost":
                self._follow(track, frame)
        self._look_out(frame)
        if not self.frames:
            self._start(frame)
        self.roster.end_frame(frame.stamp)
        self.frames += 1
        shown = [track for track in self.roster.tracks if track.announced or track.presence == "seen"]
        groups = tuple(track.observe(frame.fixed_from_rig, pair.stamp) for track in shown)
        return groups, min(frame.pixels, frame.area), self.light

    def insight(self) -> Insight:
        fixes = [track.fix for track in self.roster.seen() if track.fix]
        eyes = range(len(self.frame.cameras) if fixes else 0)
        queried = tuple(np.concatenate([fix.queried(eye) for fix in fixes]) for eye in eyes)
        committee = self.workshop.committee if self.jobs else []
        return Insight(queried, tuple(tuple(parts_of(genes)) for genes in committee))

    def _work(self, children: int) -> None:
        """Effort is counted in children, by the footage's clock, so that a replay gives the same result."""
        while self.jobs and children:
            children -= sum(1 for _ in islice(self.jobs[0], children))
            if children:
                self.jobs.popleft()

    def _follow(self, track: Track, frame: Frame) -> None:
        follower = self.roster.follower(track, frame)
        fix = follower.follow()
        if fix is None:
            return
        sticks_out = fix.misfit > _MISFIT
        track.misfits = track.misfits + 1 if sticks_out or is_strained(fix) else 0
        in_doubt = 0 < track.misfits < _PATIENCE or track.misfits % _PATIENCE == 1
        if in_doubt and 1 < len(track.genes) <= MOST_PARTS and (sides := independent_sides(follower)):
            self.roster.divide(track, sides, frame)
        elif (sticks_out and track.misfits >= _PATIENCE) or fix.visible > track.modelled_share + _REVEALED:
            self._mend(track, frame)
        elif not in_doubt and track.mend_after < math.inf and not track.name and shows_new_side(track, fix):
            refine(follower, self.workshop)
            self.roster.follower(track, frame).look_again(follower.narrow)

    def _look_out(self, frame: Frame) -> None:
        for sighting in self.finder.look(frame.pair, frame.setting, lambda: self.roster.outlines(frame)):
            if specimen := specimen_of(frame, sighting):
                self._begin(frame, sighting.target, specimen)
        frame.pixels += self.finder.pixels
        missing = [track.target for track in self.roster.tracks if track.presence != "seen"]
        many = [track.target for track in self.roster.tracks if track.may_grow]
        targets = dict.fromkeys([*self.finder.named, *many, *missing])
        covering = placed_together(self.roster.seen() if targets else [], frame.rig_from_fixed)
        for target in targets:
            lookout, tracks = self._lookout(target, frame), self.roster.of(target)
            if lookout.is_due(frame, tracks, covering):
                followers = [self.roster.follower(track, frame) for track in tracks]
                for finding in lookout.survey(frame, followers, covering, self.workshop.rng):
                    if finding.touches:
                        self._mend(finding.touches, frame)
                    else:
                        self._begin(frame, target, finding.specimen)
                covering = placed_together(self.roster.seen(), frame.rig_from_fixed)
        if frame.number and len(self.lookouts) > len(targets):
            self.lookouts = {target: self.lookouts[target] for target in targets}

    def _start(self, frame: Frame) -> None:
        specimens = [specimen for lookout in self.lookouts.values() for specimen in lookout.taken]
        note_occluders(specimens, frame.rig_from_fixed[:3, :3] @ frame.setting.up)
        while self.jobs:
            deque(self.jobs.popleft(), maxlen=0)
        is_scene = any(spec.kind == "scene" for spec in self.finder.specs)
        self.floor = settle(self.roster.tracks, frame, self.workshop, fewest=1 if is_scene else 2)
        for track in self.roster.tracks:
            first_fix(track, frame)
        if self.floor and self.roster.tracks and is_scene:
            self.light = light_on(self.roster.tracks, frame, self.floor)

    def _begin(self, frame: Frame, target: Target, specimen: Specimen) -> None:
        if len(self.jobs) + sum(track.presence != "lost" for track in self.roster.tracks) < MOST_THINGS:
            lookout = self._lookout(target, frame)
            lookout.take(frame, specimen)
            self.jobs.append(self._acquiring(frame, lookout, specimen))

    def _acquiring(self, frame: Frame, lookout: Lookout, specimen: Specimen) -> Iterator[None]:
        if is_recalled(specimen, self.roster.of(lookout.target), frame):
            return
        track = yield from acquire(frame, lookout.target, specimen, self.workshop)
        self.frame.pixels += specimen.pixels_read
        if track:
            lookout.taken.pop(specimen, None)
            first_fix(track, frame)
            self.roster.add(track, frame)

    def _mend(self, track: Track, frame: Frame) -> None:
        if frame.stamp >= track.mend_after:
            self.jobs.append(self._mending(Mend(track, self.roster.alike(track), frame)))

    def _mending(self, mend: Mend) -> Iterator[None]:
        if (yield from mend.run(self.workshop)) and mend.track in self.roster.tracks:
            self.roster.remove(mend.absorbed)
            self.roster.separate(mend.track, self.frame)

    def _lookout(self, target: Target, frame: Frame) -> Lookout:
        if target not in self.lookouts:
            self.lookouts[target] = Lookout(target, frame, self.parameters.workspace)
        return self.lookouts[target]
