"""The fast method, frame by frame: follow what is known, mend what no longer fits, model what is new."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ..camera.rig import StereoPair
from ..evolution.mutation import NO_PARTS
from ..evolution.parsimony import MOST_NOISE
from ..evolution.specimen import Specimen
from ..parameters import Parameters
from ..rendering.genes import moved, parts_of
from ..rendering.miss import miss_at
from ..rendering.outline import polygons
from ..scene.geometry import Array, Plane
from ..scene.observation import Group, Insight, Light, Setting
from ..targets.finder import Finder
from ..targets.target import Target
from .acquisition import acquire, first_fix
from .contacts import touching_sets
from .following import Follower, queried_pixels
from .frame import Frame
from .lookout import Lookout
from .mending import Mend, refine, shows_new_side
from .search import note_occluders, specimen_of
from .settling import settle
from .splitting import divided, independent_sides, is_strained
from .track import Track, placed_together
from .workshop import Workshop

MOST_THINGS = 32
_MOST_LOST = 16  # that are remembered
_CHILDREN_A_SECOND = 900  # of footage: about a third of a core while something evolves
_MISFIT = 0.07  # the share of the outline beyond which the object sticks out
_PATIENCE = 8  # frames in which a misfit may turn out to be parts moving apart
_REVEALED = 0.2  # of the outline
_TOUCHING = 5.0  # pixels


class FastMethod:
    """One epoch's tracks. Its first frame takes as long as it needs; later work is spread over frames."""

    def __init__(self, parameters: Parameters, finder: Finder, workshop: Workshop) -> None:
        self.parameters, self.finder, self.workshop = parameters, finder, workshop
        self.tracks: list[Track] = []
        self.lookouts: dict[Target, Lookout] = {}
        self.jobs: deque[Iterator[None]] = deque()
        self.floor: Plane | None = None  # where the things' undersides show it
        self.light: Light | None = None
        self.frame: Frame | None = None

    def update(self, pair: StereoPair, setting: Setting) -> tuple[tuple[Group, ...], int, Light | None]:
        last = self.frame
        number, interval = (last.number + 1, pair.stamp - last.stamp) if last else (0, 0.0)
        frame = self.frame = Frame(pair, setting, number, interval)
        self._work(frame)
        for track in list(self.tracks):
            self._follow(track, frame)
        self._look_out(frame)
        if not last:
            self._start(frame)
        self._forget(frame)
        shown = (track for track in self.tracks if track.announced or track.presence == "seen")
        return tuple(track.observe(pair.pose, pair.stamp) for track in shown), frame.pixels, self.light

    def insight(self) -> Insight:
        fixes = [track.fix for track in self.tracks if track.fix and track.presence == "seen"]
        eyes = range(len(self.frame.cameras) if self.frame and fixes else 0)
        queried = tuple(np.vstack([queried_pixels(fix, eye) for fix in fixes]) for eye in eyes)
        return Insight(queried, tuple(tuple(parts_of(genes)) for genes in self.workshop.committee))

    def _follow(self, track: Track, frame: Frame) -> None:
        if track.presence == "lost":
            return
        follower = self._follower(track, frame)
        follower.follow()
        if track.presence != "seen" or track.fix is None:
            return
        sticks_out = track.fix.misfit > _MISFIT
        track.misfits = track.misfits + 1 if sticks_out or is_strained(track.fix) else 0
        in_doubt = 0 < track.misfits < _PATIENCE or track.misfits % _PATIENCE == 1
        if in_doubt and len(track.genes) > 1 and (sides := independent_sides(follower)):
            self._divide(track, sides, frame)
        elif (
            sticks_out and track.misfits >= _PATIENCE
        ) or track.fix.visible > track.modelled_share + _REVEALED:
            self._mend(track, frame)
        elif not in_doubt and track.mend_after < math.inf and not track.name and shows_new_side(track):
            refine(follower, self.workshop)
            self._refix(track, frame)

    def _look_out(self, frame: Frame) -> None:
        for sighting in self.finder.look(frame.pair, frame.setting, lambda: self._outlines(frame)):
            if specimen := specimen_of(frame, sighting):
                self._begin(frame, sighting.target, specimen)
        frame.pixels += self.finder.pixels
        for target in dict.fromkeys([*self.finder.named, *(track.target for track in self.tracks)]):
            lookout, tracks = self._lookout(target, frame), [t for t in self.tracks if t.target is target]
            if target.single and all(track.presence == "seen" for track in tracks):
                continue
            covering = placed_together([t for t in self.tracks if t.presence == "seen"], frame.rig_from_fixed)
            if lookout.is_due(frame, tracks, covering):
                followers = [self._follower(track, frame) for track in tracks]
                for finding in lookout.survey(frame, followers, covering, self.workshop.rng):
                    if finding.touches:
                        self._mend(finding.touches, frame)
                    else:
                        self._begin(frame, target, finding.specimen)

    def _start(self, frame: Frame) -> None:
        specimens = [specimen for lookout in self.lookouts.values() for specimen in lookout.taken]
        note_occluders(specimens, frame.rig_from_fixed[:3, :3] @ frame.setting.up)
        while self.jobs:
            deque(self.jobs.popleft(), maxlen=0)
        self.floor = settle(self.tracks, frame, self.workshop)
        for track in self.tracks:
            first_fix(track, frame)
        if self.floor and self.tracks and any(spec.kind == "scene" for spec in self.finder.specs):
            self.find_light(self.floor)

    def _work(self, frame: Frame) -> None:
        """Effort is counted in children, by the footage's clock, so that a replay gives the same result."""
        budget = min(max(round(_CHILDREN_A_SECOND * frame.interval), 8), 1000)
        if not self.jobs:
            self.workshop.committee = []
        while self.jobs and budget:
            budget -= sum(1 for _ in islice(self.jobs[0], budget))
            if budget:
                self.jobs.popleft()

    def _begin(self, frame: Frame, target: Target, specimen: Specimen) -> None:
        if len(self.jobs) + sum(track.presence != "lost" for track in self.tracks) < MOST_THINGS:
            self._lookout(target, frame).take(frame, specimen)
            self.jobs.append(self._acquiring(frame, target, specimen))

    def _acquiring(self, frame: Frame, target: Target, specimen: Specimen) -> Iterator[None]:
        patch, known = specimen.patches[0], [t for t in self.tracks if t.name and t.target is target]
        if (
            miss_at(placed_together(known, frame.rig_from_fixed), patch.camera, patch.pixels) < 2
        ).mean() > 0.8:
            return  # another piece of it has been recognised as the whole
        track = yield from acquire(frame, target, specimen, self.workshop)
        assert self.frame
        self.frame.pixels += specimen.pixels_read
        if track:
            track.mend_after = math.inf if specimen.least_noise > MOST_NOISE else track.mend_after
            self._lookout(target, frame).taken.pop(specimen, None)
            first_fix(track, frame)
            track.first_spans = {other.id: track.span_to(other) for other in self._alike(track)}
            self.tracks.append(track)
            self._separate(track, frame)

    def _mend(self, track: Track, frame: Frame) -> None:
        if frame.stamp >= track.mend_after:
            self.jobs.append(self._mending(Mend(track, self._alike(track), frame)))

    def _mending(self, mend: Mend) -> Iterator[None]:
        if (yield from mend.run(self.workshop)) and mend.track in self.tracks:
            assert self.frame
            self.tracks = [track for track in self.tracks if track not in mend.absorbed]
            self._separate(mend.track, self.frame)

    def _separate(self, track: Track, frame: Frame) -> None:
        """What touched only in the picture is several things."""
        if frame.setting.metric and not track.name:
            sets = touching_sets(track.genes, _TOUCHING * Follower(track, frame, NO_PARTS).pixel)
            if len(sets) > 1:
                pieces = self._divide(track, sets, frame)
                for piece in pieces[1:]:  # no motion has shown them apart, so they may yet prove to be one
                    piece.first_spans = {
                        other.id: piece.span_to(other) for other in pieces if other.id < piece.id
                    }

    def _divide(self, track: Track, sets: list[list[int]], frame: Frame) -> list[Track]:
        pieces = divided(track, sets, self.workshop.group_ids, frame.eyes)
        at = self.tracks.index(track)
        self.tracks[at : at + 1] = pieces
        for piece in pieces:
            piece.mend_after = frame.stamp + piece.mend_wait
            self._refix(piece, frame, 10.0)
        return pieces

    def _refix(self, track: Track, frame: Frame, reach: float = 3.0) -> None:
        follower, velocity = self._follower(track, frame), track.velocity
        follower.accept(follower.close_in(follower.last, reach))
        track.velocity = velocity

    def _forget(self, frame: Frame) -> None:
        """Those never seen again since they were modelled, and all but the latest of the lost."""
        if any(track.presence != "seen" for track in self.tracks):
            lost = sorted((t for t in self.tracks if t.presence == "lost"), key=lambda track: -track.seen_at)
            stillborn = [t for t in self.tracks if not t.announced and frame.stamp - t.seen_at > 3]
            self.tracks = [track for track in self.tracks if track not in lost[_MOST_LOST:] + stillborn]
            targets = {*self.finder.named, *(track.target for track in self.tracks)}
            self.lookouts = {
                target: lookout for target, lookout in self.lookouts.items() if target in targets
            }

    def find_light(self, floor: Plane) -> None:
        from ..evolution.light import estimate_light

        frame = self.frame
        assert frame
        parts = [part for track in self.tracks for part in parts_of(moved(track.genes, track.pose))]
        self.light, colours = estimate_light(frame.pair, parts, floor)
        frame.pixels = sum(image.shape[0] * image.shape[1] for image in frame.pair.images)
        unused = iter(colours)
        for track in self.tracks:
            track.build = replace(track.build, colours=tuple(islice(unused, len(track.genes))))

    def _lookout(self, target: Target, frame: Frame) -> Lookout:
        if target not in self.lookouts:
            self.lookouts[target] = Lookout(target, frame, self.parameters.workspace)
        return self.lookouts[target]

    def _alike(self, track: Track) -> list[Track]:
        return [
            t for t in self.tracks if t.target is track.target and t is not track and t.presence == "seen"
        ]

    def _follower(self, track: Track, frame: Frame) -> Follower:
        near = [
            other
            for other in self._alike(track)
            if track.may_overlap(other, frame.eye, frame.pair.rig.baseline)
        ]
        return Follower(track, frame, placed_together(near, frame.rig_from_fixed))

    def _outlines(self, frame: Frame) -> list[list[Array]]:
        placed = placed_together(
            [track for track in self.tracks if track.presence != "lost"], frame.rig_from_fixed
        )
        return [polygons(placed, camera) for camera in frame.cameras]
