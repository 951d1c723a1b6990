"""Where the camera was, and how much false motion errors in TF can then give a still thing."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..parameters.motion import MotionParameters
from ..scene.vectors import Rows, angle_between, origin

MARGIN = 1.5  # on the stated errors, which also covers a per cent of error in stereo scale
SPEED_MEMORY = 0.1  # seconds in which a past speed fades


@dataclass(frozen=True, slots=True, eq=False)
class Viewpoint:
    pose: Rows
    speed: float = 0.0
    spin: float = 0.0

    def then(self, pose: Rows, seconds: float) -> Viewpoint:
        """The next viewpoint, which for a camera at rest is this very one."""
        if pose == self.pose and self.speed + self.spin < 1e-4:
            return self
        fade = math.exp(-seconds / SPEED_MEMORY)
        speed = math.dist(origin(pose), origin(self.pose)) / seconds
        spin = angle_between(pose, self.pose) / seconds
        return Viewpoint(pose, max(speed, fade * self.speed), max(spin, fade * self.spin))

    def lag(self, distance: float, errors: MotionParameters) -> float:
        """How far late TF can misplace a thing at this distance."""
        return MARGIN * errors.tf_delay * (self.speed + self.spin * distance)

    def slack(self, other: Viewpoint, distance: float, errors: MotionParameters) -> float:
        """How far a still thing at this distance can seem to move between the two viewpoints."""
        if other is self:
            return 0.0
        travel, turn = math.dist(origin(self.pose), origin(other.pose)), angle_between(self.pose, other.pose)
        hand_eye = errors.hand_eye_angle * (travel + turn * distance) + errors.hand_eye_offset * turn
        return MARGIN * hand_eye + self.lag(distance, errors) + other.lag(distance, errors)
