"""One thing in the gripper, and whether it keeps still there."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ..scene.geometry import Array, inverse, rotation_vector
from ..scene.observation import Group
from ..scene.structure import Outcome, Vector
from ..scene.vectors import angle_between, carried, dot, minus, plus, split, turned
from .body import Body
from .changes import PAUSE, turn_noise
from .displacement import SIGMAS, WELL_SEEN, Reading
from .history import Finding

SLIP, TWIST = 0.008, math.radians(8.5)  # the least that count
CREEP = 1.5  # times that turn, over a longer time: a track's own turn drifts
LASTING = 0.12  # seconds for which it must show: by then a fall is plain
RECENT = 0.5  # seconds, in which errors of TF add up to little
FALLING = 0.4  # metres a second, in the gripper
LET_FALL = 0.02  # metres: from less, a thing is as good as set down


class Sight(NamedTuple):
    reading: Reading
    group: Group
    gripper: Array
    pose: Array  # the gripper's frame from the thing's
    camera: Array  # the gripper's frame from the camera's
    seen_at: Array  # where it is, to the camera
    speed: float  # likewise


class Grip:
    """From when a thing is aloft and has moved with the gripper, until that lift ends."""

    def __init__(self, body: Body, gripper: Array) -> None:
        self.body, self._centre = body, body.form.centre
        self._first = self._home = self._calm = self._last = self._sight(gripper, None)
        self._recent = deque([self._first])
        self.status: Outcome = "held"
        self._beyond = math.inf  # since when it has been past a limit
        self._slipped = -math.inf

    @property
    def evidence(self) -> dict[str, float | str]:
        """How far it has moved and turned in the gripper since it was lifted, and how far would count."""
        return {name: round(value, 6) for name, value in self._measures(self._first, self._last).items()}

    def update(self, gripper: Array) -> Finding | None:
        """In a frame in which it is seen."""
        before, now, recent = self._last, self._sight(gripper, self._last), self._recent
        stamp, self._last = now.reading.stamp, now
        measures = max((self._measures(start, now) for start in (self._home, recent[0])), key=_size)
        if _size(measures) < 1:
            self.status, self._beyond = "held", math.inf
            recent.append(now)
            while recent[0].reading.stamp < stamp - RECENT:
                recent.popleft()
            self._calm = now if _size(self._measures(recent[0], now)) < 0.4 else self._calm
            return None
        self._beyond, self.status = min(self._beyond, stamp), self._parting(before, now)
        if self.status != "slipped" or stamp - self._beyond < LASTING:
            return None
        onset = self._calm.reading.stamp
        is_new = stamp > self._slipped + PAUSE and onset > self._slipped  # it has been still since the last
        self._home, self._calm, self._recent = now, now, deque([now])
        self._slipped, self._beyond = stamp, math.inf
        return Finding("slip", onset, dict(measures)) if is_new else None

    def _parting(self, before: Sight, now: Sight) -> Outcome:
        """Why it is not where it was in the gripper."""
        body, calm, phases = self.body, self._calm, self.body.phases
        apart, has_sunk = self._apart(calm, now), phases.peak - phases.shift.rise > SLIP
        is_left = math.dist(now.reading.position, calm.reading.position) < apart / 2  # the gripper moved
        has_fallen = not is_left and min(apart, -body.meter.shift(calm.reading, now.reading).rise) > LET_FALL
        if has_sunk and body.bearer() is not None:
            return "dropped" if has_fallen else "placed"
        if is_left and (has_sunk or phases.shift.across > body.form.radius):  # on something unmodelled
            return "placed"
        is_fast = self._apart(before, now) > FALLING * (now.reading.stamp - before.reading.stamp)
        if is_fast or self._apart(self._first, now) > 2 * body.form.radius:
            return "dropped" if has_fallen else "unseen"  # a track that leaps elsewhere has gone astray
        return "slipped"

    def _measures(self, start: Sight, now: Sight) -> dict[str, float]:
        step = turned(now.gripper.tolist(), self._step(start, now))
        turn = self.body.form.turn(start.pose.tolist(), now.pose.tolist())
        limits = self._limit(start, now, step), self._turn_limit(start, now, turn)
        return {"shift": math.hypot(*step), "limit": limits[0], "turn": turn, "turn_limit": limits[1]}

    def _limit(self, start: Sight, now: Sight, step: Vector) -> float:
        """Depth is far noisier than the rest, above all between fingers, so the rest is judged alone too."""
        meter, slack, (shift, way) = self.body.meter, self._slack(start, now), split(step)
        covered = WELL_SEEN / max(min(start.reading.visible, now.reading.visible, WELL_SEEN), 0.1)
        whole = math.hypot(covered * SIGMAS * meter.noise(start.reading, now.reading, way), slack)
        length, way = split(plus(step, meter.ray, -dot(step, meter.ray)))
        across = math.hypot(SIGMAS * meter.noise(start.reading, now.reading, way), slack)
        return max(SLIP, min(whole, across * shift / length if length else math.inf))

    def _turn_limit(self, start: Sight, now: Sight, turn: float) -> float:
        form, pose = self.body.form, now.reading.pose
        least = TWIST * (CREEP if now.reading.stamp - start.reading.stamp > 1.5 * RECENT else 1)
        if turn < least:
            return least
        # A roundish thing may not be seen to turn with a gripper that turns about up.
        yaw = abs(dot(rotation_vector(now.gripper @ inverse(start.gripper)).tolist(), self.body.meter.up))
        least += yaw * (form.turn(start.reading.pose, pose) < yaw / 2)
        unturned = (now.gripper @ start.pose).tolist()
        return max(least, *(SIGMAS * turn_noise(unturned, pose, sight.group, form) for sight in (start, now)))

    def _slack(self, start: Sight, now: Sight) -> float:
        """Errors of TF show as far as the camera and the gripper have moved against each other."""
        errors, swing = self.body.meter.parameters, angle_between(start.camera.tolist(), now.camera.tolist())
        return math.hypot(
            errors.hand_eye_angle * (math.dist(start.seen_at, now.seen_at) + swing * self.body.meter.range),
            errors.hand_eye_offset * swing,
            errors.tf_delay * math.hypot(start.speed, now.speed),
        )

    def _step(self, start: Sight, end: Sight) -> Vector:
        return minus(carried(end.pose.tolist(), self._centre), carried(start.pose.tolist(), self._centre))

    def _apart(self, start: Sight, end: Sight) -> float:
        return math.hypot(*self._step(start, end))

    def _sight(self, gripper: Array, last: Sight | None) -> Sight:
        reading, back = self.body.now, inverse(gripper)
        camera = np.array(reading.view.pose)
        seen_at = (inverse(camera) @ reading.pose)[:3, 3]
        speed = (
            math.dist(seen_at, last.seen_at) / (reading.stamp - last.reading.stamp)
            if last
            else self._first_speed()
        )
        return Sight(reading, self.body.group, gripper, back @ reading.pose, back @ camera, seen_at, speed)

    def _first_speed(self) -> float:
        before, now = self.body.phases.history[-2:][0], self.body.now
        return math.dist(before.position, now.position) / max(now.stamp - before.stamp, 1e-3)


def _size(measures: dict[str, float]) -> float:
    return max(measures["shift"] / measures["limit"], measures["turn"] / measures["turn_limit"])
