"""Tracking one thing through one frame."""

from __future__ import annotations

import math

import numpy as np

from ..evolution.algebra import product, twist_between, twisted
from ..evolution.mutation import NO_PARTS
from ..evolution.parsimony import MOST_NOISE
from ..rendering.genes import moved
from ..rendering.outline import polygons, stations
from ..scene.geometry import Array, make_pose, transform
from ..scene.observation import Rectangle
from ..segmentation.masks import bounds_round, clipped
from .cue import ROOM, Search, empty_evidence, readings_of
from .edge_watch import EdgeWatch
from .frame import Frame
from .landmarks import ACROSS, AT
from .pose_step import Fix, fix_from, simplest_fix
from .presence import miss, note_surroundings
from .stillness import Stillness, grid_over
from .texture import Texture
from .track import FOR_RANGE, STILL, Footing, Track

_CLEARLY = 0.15  # of a fix's merit
_DEEPEST = 2.5  # pixels' worth along the line of sight in one look, since landmarks show little of that
_ENOUGH, _FEWER = 48, 0.08  # readings that agree on a pose; a fall in their share that is no chance
_AT_REST, _MOVING = 0.3, 3.0  # pixels a frame
_UNSETTLED = 0.1  # of the outline, that has ceased to fit
_ALL_KEPT = 0.85  # of a resting thing's edges: noise takes the rest
# Shares of a thing's landmarks that keep its track, and that resume it. Chance finds some anywhere.
_KEPT, _RESUMED = 0.22, 0.55
POOR = 0.62  # of them: chance finds nearly as many among a projector's dots
_RISES, _FAR_MORE = (-12, -5, 5, 12), 1.3  # pixels; times the support
TO_LEAVE = 0.25  # of a resting thing: less does not show that it has moved


class Follower:
    """One track in one frame. `neighbours` are the placed parts of the other things that look like it."""

    def __init__(self, track: Track, frame: Frame, neighbours: Array = NO_PARTS) -> None:
        self.track, self.frame, self.neighbours = track, frame, neighbours
        self.last = product(frame.rig_from_fixed, track.motion.pose)
        self.expected, self.before = self.last, (track.motion.pose, track.presence.seen_at)
        self.cues = track.appearance.cues
        self.is_still, self.is_stirred = False, True  # the thing; its pixels
        self._read, self._farthest = 0, 0.0
        self.pixel = math.hypot(*self.last[:3, 3].tolist()) / frame.cameras[0].focal  # metres
        self.radius = track.shape.hints.radius / self.pixel
        self.narrow = 2.5 + 2 * track.appearance.noise  # the least reach of a probe, in pixels
        self._visible = track.share_seen(track.motion.fix) if track.motion.fix and track.is_seen else 1.0

    @property
    def is_waiting(self) -> bool:
        """Covered where it rested. Its edges are watched in each frame, and its landmarks now and then."""
        track, frame = self.track, self.frame
        is_covered = track.presence.state == "hidden" and self.is_on_footing
        return is_covered and not track.presence.gripped and frame.number % 4 > 0

    @property
    def is_on_footing(self) -> bool:
        """Where it last came to rest, by measured range. A footing outlasts a carry in a gripper."""
        motion = self.track.motion
        if not (motion.footing and self.frame.setting.metric):
            return False
        return math.dist(motion.pose[:3, 3], motion.footing.pose[:3, 3]) < 3 * self.pixel

    def follow(self) -> Fix | None:
        """Look where it should be. If that disappoints, look wider, also where it would be had it stopped."""
        track, frame = self.track, self.frame
        if self._has_stayed():
            track.motion.velocity, track.presence.seen_at, self.is_still = STILL, frame.stamp, True
            return track.motion.fix
        if self.is_waiting:
            miss(track, frame, self.last)
            return None
        step = np.array([speed * frame.interval for speed in track.motion.velocity])
        expected = self.expected = product(frame.rig_from_fixed, twisted(track.motion.pose, step))
        fix = self._sparingly(expected, self.narrow + min(2 * track.motion.surprise, 9))
        if (held := self._held(fix)) is not None:
            track.motion.velocity = STILL
            self.accept(held, held.pose)
            return held
        hoped = (track.motion.fix.merit if track.motion.fix and track.is_seen else 0.0) - _CLEARLY
        for start in (expected, self.last):
            if fix.merit < hoped:
                fix = self._or_wider(fix, start)
        is_stuck = fix.pose is self.last and _KEPT < fix.visible < POOR
        if (
            track.appearance.landmarks
            and frame.setting.metric
            and track.is_seen
            and (is_stuck or fix.merit < hoped)
        ):
            fix = self._or_raised(fix)
        if track.appearance.table and fix.is_convincing and fix.visible < 0.6 and frame.number % 4 == 0:
            # A model that has crept too near looks like a thing that is partly hidden.
            away = 0.1 * self._has_come_nearer()
            fix = self._or_wider(fix, make_pose(away * fix.pose[:3, 3]) @ fix.pose)
        if not fix.is_convincing or (track.appearance.landmarks and self._may_be_chance(fix)):
            miss(track, frame, expected)
            return None
        self.accept(fix, expected)
        return fix

    def _may_be_chance(self, fix: Fix) -> bool:
        """An arm that passes before a resting thing bears out some landmarks, and would carry it off."""
        track = self.track
        is_glimpse = self.is_on_footing and track.share_seen(fix) < TO_LEAVE
        return is_glimpse or fix.visible < (_KEPT if track.is_seen else _RESUMED)

    def _sparingly(self, expected: Array, reach: float) -> Fix:
        """A share of the landmarks is read. The rest are bought if those disagree with what was expected."""
        motion = self.track.motion
        if motion.every > 1 and motion.fix and self.track.is_seen and motion.velocity is not STILL:
            fix = self.close_in(expected, reach, motion.every)
            has_stopped = math.dist(fix.pose[:3, 3].tolist(), self.last[:3, 3].tolist()) < self.pixel
            if fix.visible > motion.fix.visible - _FEWER and fix.agree > 0.8 * _ENOUGH and not has_stopped:
                return fix
            expected, reach = (fix.pose, self.narrow) if has_stopped else (expected, reach)
        fix = self.close_in(expected, reach)
        motion.every = max(int(fix.agree / _ENOUGH), 1) if self.track.appearance.landmarks else 1
        return fix

    def _has_stayed(self) -> bool:
        frame, motion = self.frame, self.track.motion
        if motion.stillness and motion.stillness.change(frame) < 1:
            self.is_stirred = False
            return True
        footing = motion.footing
        if not footing or footing.camera_pose != frame.pair.pose.tobytes():
            return False
        frame.pixels += footing.edges.pixels
        if not (kept := footing.edges.share_kept(frame.images)):
            return False
        if motion.stillness and motion.fix is footing.fix:
            motion.stillness.renew()
        elif kept < _RESUMED / 2 and math.dist(motion.pose[:3, 3], footing.pose[:3, 3]) > 3 * self.pixel:
            return False  # so few may be the table's own
        else:  # it was covered, and has been here all along
            motion.pose = footing.pose
            self.accept(footing.fix)
            motion.footing = footing
        motion.kept = min(kept / _ALL_KEPT, 1.0)
        return True

    def look_again(self, reach: float) -> None:
        """In a frame in which its shape has changed."""
        motion = self.track.motion
        velocity, footing, motion.calm = motion.velocity, motion.footing, None
        self.accept(self.close_in(self.last, reach))
        motion.velocity = velocity
        if math.hypot(*velocity[:3]) * self.frame.interval > self.pixel:  # no step within a frame is no rest
            motion.footing, motion.stillness = footing, None

    def close_in(self, start: Array, reach: float, every: int = 1) -> Fix:
        """Look again, less far, for as long as the model still has a way to go."""
        for _ in range(4):
            fix = self.look(start, reach, every=every)
            x, y, _, *turn = fix.twist.tolist()
            shift = math.hypot(x, y) / self.pixel + 0.3 * math.hypot(*turn) * self.radius
            if shift < 1.5 and reach < 3 * self.narrow:
                break
            start, reach = fix.pose, max(min(reach / 2, shift), self.narrow)
        return fix

    def look(
        self, start: Array, reach: float, spacing: float | None = None, stiffness: float = 1.0, every: int = 1
    ) -> Fix:
        """Once: each cue reads up to `reach` pixels from where it expects, and the pose is fitted to all."""
        track, frame, appearance = self.track, self.frame, self.track.appearance
        search = Search(
            start, moved(track.genes, start), self.neighbours, reach, spacing or appearance.spacing, every
        )
        readings = readings_of(empty_evidence(frame.eyes), len(track.genes))
        read = sum(cue.read(frame, search, readings) for cue in self.cues)
        # Patches overlap, and so do looks.
        _, _, width, height = track.presence.bbox or (0, 0, 2 * self.radius, 2 * self.radius)
        self._farthest = max(self._farthest, reach)
        window = len(frame.cameras) * (width + 2 * self._farthest + 16) * (height + 2 * self._farthest + 16)
        read = max(min(read, round(window) - self._read), 0)
        frame.pixels, self._read = frame.pixels + read, self._read + read
        frame.looks += 1
        prior = self.prior(reach / stiffness)
        if appearance.table or stiffness > 1:
            return fix_from(track.genes, start, readings, appearance.noise, prior)
        return simplest_fix(
            track.genes, start, self.last, readings, appearance.noise, prior, 1.5 * self.narrow, frame.up
        )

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
        turn = min(reach / self.radius / 4, 0.05) + self.track.motion.last_turn * min(reach, 1)
        depth = min(shift, _DEEPEST * self.pixel) if self.track.appearance.landmarks else shift
        if not self.frame.setting.metric:
            is_moving = (
                math.hypot(*self.track.motion.velocity[:3]) * self.frame.interval > self.pixel
                or reach > 2 * self.narrow
            )
            depth *= 2 * max(self._visible, 0.3) ** 2 if is_moving or self._visible > 0.85 else 0.05
            depth *= 0.02 if self.track.appearance.landmarks and self._visible < FOR_RANGE else 1
        return np.array((shift**-2, shift**-2, depth**-2, turn**-2, turn**-2, turn**-2))

    def accept(self, fix: Fix, expected: Array | None = None) -> None:
        """Without an expectation it was found anew, and nothing is known of its speed."""
        track, frame = self.track, self.frame
        pose, camera = product(frame.fixed_from_rig, fix.pose), frame.cameras[0]
        if expected is None or not track.is_seen or not frame.interval:
            track.motion.velocity, track.motion.surprise = STILL, 3.0
        else:
            track.motion.surprise = math.dist(fix.pose[:2, 3].tolist(), expected[:2, 3].tolist()) / self.pixel
            self._note_speed(pose, fix)
        step = math.dist(pose[:3, 3], track.motion.pose[:3, 3]) / self.pixel
        track.motion.pose, track.motion.fix, track.presence.state = pose, fix, "seen"
        if track.motion.calm is None:
            track.motion.calm = pose, fix.closeness
        elif fix.closeness > track.motion.calm[1] - _UNSETTLED / 2:
            track.motion.calm = pose, track.motion.calm[1] + 0.1 * (fix.closeness - track.motion.calm[1])
        presence, appearance = track.presence, track.appearance
        presence.seen_at, presence.bare_since, presence.reason = frame.stamp, math.inf, ""
        presence.bbox = self._bounds(fix)
        appearance.noise += 0.1 * (
            max(min(1.2 * fix.scatter, MOST_NOISE), appearance.least_noise) - appearance.noise
        )
        if appearance.table:
            wanted = min(36 + 14 * len(track.genes), camera.width * camera.height / 280) * len(frame.cameras)
            appearance.spacing = min(
                max(appearance.spacing * max(fix.expected, 1) / wanted, 1.5), self.radius + 1.5
            )
            is_at_rest = step < _AT_REST and expected is not None and frame.number % 4 == track.id % 4
            track.motion.stillness = self._stillness(fix) if is_at_rest else None
        else:
            track.motion.kept = 1.0
            if track.share_seen(fix) > FOR_RANGE or not track.motion.footing:
                track.motion.footing = self._footing(fix, pose) if step < 1 else None
            track.motion.stillness = self._stillness(fix) if step < _MOVING else None
        if presence.surroundings is None or (
            (frame.number + track.id) % 8 == 0 and fix.visible > 0.75 and not len(self.neighbours)
        ):
            note_surroundings(track, frame)

    def _stillness(self, fix: Fix) -> Stillness:
        assert self.track.presence.bbox
        watched = [fix.queried(eye)[:: 1 + eye] for eye in range(len(self.frame.cameras))]
        watched[0] = np.vstack([watched[0], grid_over(self.track.presence.bbox)])
        return Stillness(self.frame, watched)

    def _footing(self, fix: Fix, pose: Array) -> Footing:
        pixels = [fix.queried(eye) for eye in range(len(self.frame.cameras))]
        for cue in self.track.appearance.cues:
            if isinstance(cue, Texture):
                patches = self.frame.cameras[cue.eye].project(transform(fix.pose, cue.rows[:, AT:ACROSS]))
                pixels[cue.eye] = np.vstack([pixels[cue.eye], np.nan_to_num(patches)])
        return Footing(EdgeWatch(self.frame.images, pixels), fix, pose, self.frame.pair.pose.tobytes())

    def _bounds(self, fix: Fix) -> Rectangle:
        """Of what shows of it in the left image; of its model, where only the right eye sees it."""
        camera, landmarks, pixels = self.frame.cameras[0], self.track.appearance.landmarks, fix.queried(0)
        if landmarks:
            pixels = landmarks.outline_at(camera, fix.pose)
        elif len(pixels) < 4:
            pixels = np.vstack(polygons(moved(self.track.genes, fix.pose), camera) or [np.zeros(2)])
        return clipped(bounds_round(pixels), (camera.height, camera.width))

    def _held(self, fix: Fix) -> Fix | None:
        """The last pose that fitted well, if the edges still lie closer to that than to the new one.

        An outline that grows at one end, as when a second thing comes away, would otherwise be put down to
        the whole thing coming nearer.
        """
        track = self.track
        if (
            track.motion.calm is None
            or track.appearance.landmarks
            or not track.is_seen
            or fix.closeness > track.motion.calm[1] - _UNSETTLED
        ):
            return None
        held = self.look(product(self.frame.rig_from_fixed, track.motion.calm[0]), self.narrow, stiffness=1e4)
        is_held = held.closeness > fix.closeness and held.visible > 0.4
        if not is_held:
            track.motion.calm = None
        elif held.misfit < _UNSETTLED / 4:  # merely hidden more than it was
            track.motion.calm = track.motion.calm[0], held.closeness
        return held if is_held else None

    def _or_wider(self, fix: Fix, start: Array) -> Fix:
        wider = self.close_in(start, min(max(self.radius, 12.0), 40.0))
        return wider if wider.merit > fix.merit + _CLEARLY else fix

    def _or_raised(self, fix: Fix) -> Fix:
        """Upright sides look the same at any height, and outvote the landmarks that it has outrun."""
        starts = (make_pose(rise * self.pixel * self.frame.up) @ fix.pose for rise in _RISES)
        best = max((self.look(start, self.narrow) for start in starts), key=lambda rival: rival.support)
        return self.close_in(best.pose, self.narrow) if best.support > _FAR_MORE * fix.support else fix

    def _has_come_nearer(self) -> bool:
        return bool(np.linalg.norm(self.last[:3, 3]) < 0.9 * np.linalg.norm(self.track.shape.hints.eye[:3]))

    def _shown(self, fix: Fix) -> float:
        """From 0, for a turn since the last frame that changes no outline, to 1."""
        turn, information = np.array(twist_between(self.last, fix.pose)[1]), fix.information[3:6, 3:6]
        return min(5 * float(turn @ information @ turn / (information.trace() * (turn @ turn) + 1e-12)), 1.0)

    def _note_speed(self, pose: Array, fix: Fix) -> None:
        """Small steps are mostly noise, and what the edges hardly show must not carry on by itself."""
        track, frame = self.track, self.frame
        steps, turns = twist_between(track.motion.pose, pose)
        if not frame.setting.metric:
            sight = pose[:3, 3] - frame.eye
            steps = tuple((steps - 0.7 * (steps @ sight) / (sight @ sight) * sight).tolist())
        angle = math.hypot(*turns)
        length, swing = (math.hypot(*steps) / self.pixel) ** 2, (angle * self.radius) ** 2
        if swing > 0.25:
            swing *= self._shown(fix) ** 2
        speed = length / (length + 1) * min(3 * fix.visible, 1) / frame.interval
        spin = 0.6 * swing / (swing + 4) / frame.interval
        track.motion.velocity = [speed * step for step in steps] + [spin * turn for turn in turns]
        track.motion.last_turn = min(angle * swing / (swing + 4), 0.1) * fix.visible
