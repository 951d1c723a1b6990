"""One thing in the gripper, and whether it keeps still there."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from ..scene.geometry import Array, inverse
from ..scene.vectors import Rows, angle_between, carried, minus, split, turned
from .body import Body
from .changes import PAUSE, turn_noise
from .displacement import SIGMAS, Reading
from .history import Finding

SLIP, TWIST = 0.008, math.radians(8)  # the least that count
LASTING = 0.12  # seconds for which it must show: by then a fall is plain
FALLING = 0.4  # metres a second, in the gripper
LET_FALL = 0.02  # metres: from less, a thing is as good as set down


class Sight(NamedTuple):
    reading: Reading
    pose: Rows  # the gripper's frame from the thing's
    camera: Rows  # the gripper's frame from the camera's
    seen_at: list[float]  # where the camera sees it


class Grip:
    """From when a thing is aloft and has moved with the gripper, until that lift ends."""

    def __init__(self, body: Body, gripper: Array) -> None:
        self.body, self._centre = body, body.form.centre
        self._first = self._home = self._calm = self._last = self._sight(gripper)
        self.status: Literal["held", "slipped", "placed", "dropped"] = "held"
        self._beyond: list[float] = []  # the stamps of the sights in a row that were past a limit
        self._slipped = -math.inf
        self._speed = 0.0  # before the camera

    @property
    def evidence(self) -> dict[str, float | str]:
        """How far it has moved and turned in the gripper since it was lifted."""
        first, last = self._first, self._last
        return {
            "shift": math.hypot(*self._step(first, last)),
            "turn": self.body.form.turn(first.pose, last.pose),
        }

    def update(self, gripper: Array) -> Finding | None:
        """In a frame in which it is seen."""
        before, now = self._last, self._sight(gripper)
        stamp, self._last = now.reading.stamp, now
        seconds = max(stamp - before.reading.stamp, 1e-3)
        self._speed = math.dist(now.seen_at, before.seen_at) / seconds
        measures = self._measures(now)
        size = max(measures["shift"] / measures["limit"], measures["turn"] / measures["turn_limit"])
        if size < 1:
            self.status, self._beyond = "held", []
            self._calm = now if size < 0.4 else self._calm
            return None
        self._beyond.append(stamp)
        self.status = self._parting(now, math.hypot(*self._step(before, now)) / seconds)
        if self.status != "slipped" or stamp - self._beyond[0] < LASTING:
            return None
        onset, is_new = self._calm.reading.stamp, self._calm.reading.stamp > self._slipped + PAUSE
        self._home, self._calm, self._slipped, self._beyond = now, now, stamp, []
        return Finding("slip", onset, dict(measures)) if is_new else None

    def _parting(self, now: Sight, speed: float) -> Literal["slipped", "placed", "dropped"]:
        """Why it is not where it was in the gripper."""
        body, calm, phases = self.body, self._calm, self.body.phases
        apart, went = (
            math.hypot(*self._step(calm, now)),
            math.dist(now.reading.position, calm.reading.position),
        )
        is_left = went < apart / 2  # it was the gripper that moved
        if self.status == "placed" and is_left:
            return "placed"
        if body.bearer() is not None and phases.peak - phases.shift.rise > SLIP:
            sunk = -body.meter.shift(calm.reading, now.reading).rise
            return "dropped" if not is_left and min(apart, sunk) > LET_FALL else "placed"
        # Whatever it has been brought to need not be modelled.
        if is_left and (phases.peak - phases.shift.rise > SLIP or phases.shift.across > body.form.radius):
            return "placed"
        is_out = math.hypot(*self._step(self._first, now)) > 2 * body.form.radius
        return "dropped" if is_out or speed > FALLING else "slipped"

    def _measures(self, now: Sight) -> dict[str, float]:
        """Errors of TF show as far as the camera and the gripper have moved against each other."""
        body, home, errors = self.body, self._home, self.body.meter.parameters
        shift, way = split(self._step(home, now))
        noise = body.meter.noise(home.reading, now.reading, _in_fixed_frame(now, way))
        swing, travel = angle_between(home.camera, now.camera), math.dist(home.seen_at, now.seen_at)
        misplaced = errors.hand_eye_offset + errors.hand_eye_angle * body.meter.range
        slack = errors.hand_eye_angle * travel + misplaced * swing + errors.tf_delay * self._speed
        turn = body.form.turn(home.pose, now.pose)
        unturned = np.array(now.reading.pose) @ inverse(np.array(now.pose)) @ home.pose
        doubt = (
            turn_noise(unturned.tolist(), now.reading.pose, body.group, body.form) if turn > TWIST else 0.0
        )
        return {
            "shift": shift,
            "limit": max(SLIP, math.hypot(SIGMAS * noise, slack)),
            "turn": turn,
            "turn_limit": max(TWIST, SIGMAS * doubt),
        }

    def _step(self, start: Sight, end: Sight) -> tuple[float, float, float]:
        return minus(carried(end.pose, self._centre), carried(start.pose, self._centre))

    def _sight(self, gripper: Array) -> Sight:
        reading, back = self.body.now, inverse(gripper)
        camera = np.array(reading.view.pose)
        seen_at = (inverse(camera) @ reading.pose)[:3, 3].tolist()
        return Sight(reading, (back @ reading.pose).tolist(), (back @ camera).tolist(), seen_at)


def _in_fixed_frame(sight: Sight, way: tuple[float, float, float]) -> tuple[float, float, float]:
    return turned((np.array(sight.reading.pose) @ inverse(np.array(sight.pose))).tolist(), way)
