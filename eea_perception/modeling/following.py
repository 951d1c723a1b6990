"""Tracking one thing through one frame."""

from __future__ import annotations

import math

import numpy as np

from ..evolution.algebra import product, twist_between, twisted
from ..evolution.parsimony import MOST_NOISE
from ..rendering.genes import moved
from ..rendering.outline import stations
from ..scene.geometry import Array, make_pose
from .backdrop import is_bare, learn_colours
from .frame import Frame
from .locating import GOLDEN, ROOM, TALLY, Fix, empty_evidence, fix_from, read_outline
from .track import STILL, Track

_CLEARLY = 0.15  # of a fix's merit
_UNSETTLED = 0.1  # of the outline, that has ceased to fit
_GONE_AFTER, _HIDDEN_AT_MOST = 0.3, 10.0  # seconds


class Follower:
    """One track in one frame. `neighbours` are the placed parts of the other things that look like it."""

    def __init__(self, track: Track, frame: Frame, neighbours: Array) -> None:
        self.track, self.frame, self.neighbours = track, frame, neighbours
        self.last = product(frame.rig_from_fixed, track.pose)
        self.pixel = math.hypot(*self.last[:3, 3].tolist()) / frame.cameras[0].focal  # metres
        self.radius = track.hints.radius / self.pixel
        self.narrow = 2.5 + 2 * track.noise  # the least reach of a probe, in pixels
        self._visible = track.fix.visible if track.fix and track.presence == "seen" else 1.0

    def follow(self) -> Fix | None:
        """Look where it should be. If that disappoints, look wider, also where it would be had it stopped."""
        track, frame = self.track, self.frame
        step = np.array([speed * frame.interval for speed in track.velocity])
        expected = product(frame.rig_from_fixed, twisted(track.pose, step))
        fix = self.close_in(expected, self.narrow + min(2 * track.surprise, 9))
        if (held := self._held(fix)) is not None:
            track.velocity = STILL
            self.accept(held, held.pose)
            return held
        hoped = (track.fix.merit if track.fix and track.presence == "seen" else 0.0) - _CLEARLY
        for start in (expected, self.last):
            if fix.merit < hoped:
                fix = self._or_wider(fix, start)
        if fix.is_convincing and fix.visible < 0.6 and frame.number % 4 == 0:
            # A model that has crept too near looks like a thing that is partly hidden.
            away = 0.1 * self._has_come_nearer()
            fix = self._or_wider(fix, make_pose(away * fix.pose[:3, 3]) @ fix.pose)
        if not fix.is_convincing:
            self._miss()
            return None
        self.accept(fix, expected)
        return fix

    def look_again(self, reach: float) -> None:
        """In a frame in which its shape has changed."""
        velocity, self.track.calm = self.track.velocity, None
        self.accept(self.close_in(self.last, reach))
        self.track.velocity = velocity

    def close_in(self, start: Array, reach: float) -> Fix:
        """Look again, less far, for as long as the model still has a way to go."""
        for _ in range(4):
            fix = self.look(start, reach)
            x, y, _, *turn = fix.twist.tolist()
            shift = math.hypot(x, y) / self.pixel + 0.3 * math.hypot(*turn) * self.radius
            if shift < 1.5 and reach < 3 * self.narrow:
                break
            start, reach = fix.pose, max(min(reach / 2, shift), self.narrow)
        return fix

    def look(self, start: Array, reach: float, spacing: float | None = None, stiffness: float = 1.0) -> Fix:
        """Once: probe `reach` pixels either side of the outline, and fit the pose to the edges."""
        track, frame = self.track, self.frame
        placed, evidence = moved(track.genes, start), empty_evidence(frame.eyes)
        tally = np.zeros((len(placed), TALLY))
        pattern = spacing or track.spacing, frame.number * GOLDEN % 1, reach
        for eye, (image, table) in enumerate(frame.views(track.target)):
            lens = frame.cameras[eye].lens
            frame.pixels += read_outline(
                placed, self.neighbours, image, table, lens, evidence, eye, pattern, tally
            )
        return fix_from(track.genes, start, evidence, track.noise, self.prior(reach / stiffness), tally)

    def perimeter(self) -> float:
        """The length of its outline in all eyes, in pixels."""
        placed, spacing = moved(self.track.genes, self.last), self.radius / 8
        eyes = zip(self.frame.cameras, self.frame.eyes, strict=True)
        return spacing * sum(
            len(stations(placed, camera.lens, eye, spacing, 0.5, ROOM)) for camera, eye in eyes
        )

    def prior(self, reach: float) -> Array:
        """The information on each number of a twist that moves the outline by up to `reach` pixels.

        What turned much in the last frame may turn about any axis in this one. One camera judges range by
        size alone, which it can do only while most of the outline shows; a partly hidden thing that keeps its
        place in the image is not coming nearer.
        """
        shift = reach * self.pixel / 2
        turn = min(reach / self.radius / 4, 0.05) + self.track.last_turn * min(reach, 1)
        depth = shift
        if not self.frame.setting.metric:
            is_moving = (
                math.hypot(*self.track.velocity[:3]) * self.frame.interval > self.pixel
                or reach > 2 * self.narrow
            )
            depth *= 2 * max(self._visible, 0.3) ** 2 if is_moving or self._visible > 0.85 else 0.05
        return np.array((shift**-2, shift**-2, depth**-2, turn**-2, turn**-2, turn**-2))

    def accept(self, fix: Fix, expected: Array | None = None) -> None:
        """Without an expectation it was found anew, and nothing is known of its speed."""
        track, frame = self.track, self.frame
        pose, camera = product(frame.fixed_from_rig, fix.pose), frame.cameras[0]
        if expected is None or track.presence != "seen" or not frame.interval:
            track.velocity, track.surprise = STILL, 3.0
        else:
            track.surprise = math.dist(fix.pose[:2, 3].tolist(), expected[:2, 3].tolist()) / self.pixel
            self._note_speed(pose, fix)
        track.pose, track.fix, track.presence = pose, fix, "seen"
        if track.calm is None:
            track.calm = pose, fix.closeness
        elif fix.closeness > track.calm[1] - _UNSETTLED / 2:
            track.calm = pose, track.calm[1] + 0.1 * (fix.closeness - track.calm[1])
        track.seen_at, track.bare_since = frame.stamp, math.inf
        track.noise += 0.1 * (max(min(1.2 * fix.scatter, MOST_NOISE), track.least_noise) - track.noise)
        wanted = min(36 + 14 * len(track.genes), camera.width * camera.height / 280) * len(frame.cameras)
        track.spacing = min(max(track.spacing * max(fix.expected, 1) / wanted, 1.5), self.radius + 1.5)
        if track.backdrop is None or (
            (frame.number + track.id) % 8 == 0 and fix.visible > 0.75 and not len(self.neighbours)
        ):
            learn_colours(track, frame)

    def _held(self, fix: Fix) -> Fix | None:
        """The last pose that fitted well, if the edges still lie closer to that than to the new one.

        An outline that grows at one end, as when a second thing comes away, would otherwise be put down to
        the whole thing coming nearer.
        """
        track = self.track
        if track.calm is None or track.presence != "seen" or fix.closeness > track.calm[1] - _UNSETTLED:
            return None
        held = self.look(product(self.frame.rig_from_fixed, track.calm[0]), self.narrow, stiffness=1e4)
        is_held = held.closeness > fix.closeness and held.visible > 0.4
        if not is_held:
            track.calm = None
        elif held.misfit < _UNSETTLED / 4:  # merely hidden more than it was
            track.calm = track.calm[0], held.closeness
        return held if is_held else None

    def _or_wider(self, fix: Fix, start: Array) -> Fix:
        wider = self.close_in(start, min(max(self.radius, 12.0), 40.0))
        return wider if wider.merit > fix.merit + _CLEARLY else fix

    def _has_come_nearer(self) -> bool:
        return bool(np.linalg.norm(self.last[:3, 3]) < 0.9 * np.linalg.norm(self.track.hints.eye[:3]))

    def _miss(self) -> None:
        """Hidden while something else shows in its place; lost once the backdrop does, or after long."""
        track, stamp = self.track, self.frame.stamp
        track.velocity, track.last_turn = STILL, 0.0
        track.bare_since = min(track.bare_since, stamp) if is_bare(track, self.frame) else math.inf
        gone = stamp - track.bare_since >= _GONE_AFTER or stamp - track.seen_at > _HIDDEN_AT_MOST
        track.presence = "lost" if gone else "hidden"

    def _shown(self, fix: Fix) -> float:
        """From 0, for a turn since the last frame that changes no outline, to 1."""
        turn, information = np.array(twist_between(self.last, fix.pose)[1]), fix.information[3:6, 3:6]
        return min(5 * float(turn @ information @ turn / (information.trace() * (turn @ turn) + 1e-12)), 1.0)

    def _note_speed(self, pose: Array, fix: Fix) -> None:
        """Small steps are mostly noise, and what the edges hardly show must not carry on by itself."""
        track, frame = self.track, self.frame
        steps, turns = twist_between(track.pose, pose)
        if not frame.setting.metric:
            sight = pose[:3, 3] - frame.eye
            steps = tuple((steps - 0.7 * (steps @ sight) / (sight @ sight) * sight).tolist())
        angle = math.hypot(*turns)
        length, swing = (math.hypot(*steps) / self.pixel) ** 2, (angle * self.radius) ** 2
        if swing > 0.25:
            swing *= self._shown(fix) ** 2
        speed = length / (length + 1) * min(3 * fix.visible, 1) / frame.interval
        spin = 0.6 * swing / (swing + 4) / frame.interval
        track.velocity = [speed * step for step in steps] + [spin * turn for turn in turns]
        track.last_turn = min(angle * swing / (swing + 4), 0.1) * fix.visible
