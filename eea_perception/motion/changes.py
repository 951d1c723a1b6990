"""Significant changes of orientation and of size, each told once for as long as it goes on."""

from __future__ import annotations

import math

import numpy as np

from ..scene.geometry import Array, frame_along, rotation_vector
from ..scene.observation import Group
from ..scene.vectors import Rows, angle_between, split, turned, variance
from .displacement import SIGMAS, Meter, Reading
from .form import Form
from .history import Dwell, Finding

TURN = math.radians(15)
GROWTH = 0.15
FRAMES = 3
PAUSE = 0.5  # seconds without further change, after which a change is a new one
CLEARLY_SEEN = 0.85  # share of the outline
WELL_FITTED = 0.85


class Turning:
    def __init__(self, reading: Reading) -> None:
        self.start = reading
        self.onset, self.angle, self.frames = reading.stamp, 0.0, 0
        self.going: Dwell | None = None

    def update(self, now: Reading, group: Group, form: Form) -> Finding | None:
        self.angle = form.turn(self.start.pose, now.pose)
        if self.going:
            self.going.update(now, form.turn(self.going.since.pose, now.pose) > TURN / 3)
            if self.going.lasted(PAUSE):
                self.start, self.onset, self.frames, self.going = now, now.stamp, 0, None
            return None
        if self.angle < TURN / 8:
            self.onset = now.stamp
        noise = turn_noise(self.start.pose, now.pose, group, form) if self.angle > TURN else math.inf
        self.frames = self.frames + 1 if self.angle > SIGMAS * noise else 0
        if self.frames < FRAMES:
            return None
        self.going = Dwell(now)
        self.going.pace = (now.stamp - self.onset) / 3
        return Finding("change", self.onset, {"parameter": "orientation", "by": self.angle, "noise": noise})


def turn_noise(before: Rows, after: Rows, group: Group, form: Form) -> float:
    """The standard deviation of the turn from one pose to the other."""
    if len(form.axes) == 1:
        axis = np.cross(turned(before, form.axes[0]), turned(after, form.axes[0]))
    else:
        axis = rotation_vector(np.array(after)[:3, :3] @ np.array(before)[:3, :3].T)
    return math.sqrt(2 * variance(group.covariance[3:, 3:].tolist(), split(axis.tolist())[1]))


class Growing:
    """A better model of the same thing is no change. Another outline from the same side, wholly seen, is."""

    def __init__(self) -> None:
        self.start: tuple[Reading, Form] | None = None
        self.form: Form | None = None
        self.told = -math.inf

    def update(self, now: Reading, group: Group, meter: Meter) -> Finding | None:
        form = meter.form
        if form is self.form or now.visible < CLEARLY_SEEN or group.fit < WELL_FITTED:
            return None
        self.form = form
        if not (self.start and self._comparable(*self.start, now, meter)):
            self.start = now, form
            return None
        before, old = self.start
        sideways = frame_along(meter.ray).T[:2]
        growths = [_width(form, now, way) / _width(old, before, way) - 1 for way in sideways]
        growth = max(growths, key=abs)
        noise = max(float(tracked.size_std.min()) for tracked in group.parts) / form.radius
        if abs(growth) < max(GROWTH, SIGMAS * noise):
            return None
        self.start, new, self.told = (now, form), now.stamp - self.told > 4 * PAUSE, now.stamp
        evidence: dict[str, float | str] = {"parameter": "size", "by": growth, "noise": noise}
        return Finding("change", now.stamp - now.unseen, evidence) if new else None

    @staticmethod
    def _comparable(before: Reading, old: Form, now: Reading, meter: Meter) -> bool:
        same_side = (
            old.turn(before.pose, now.pose) + angle_between(before.view.pose, now.view.pose) < TURN / 3
        )
        same_place = math.dist(before.position, now.position) < old.radius / 2
        return same_side and same_place and old.parts.keys() == meter.form.parts.keys()


def _width(form: Form, reading: Reading, way: Array) -> float:
    return form.reach(reading.pose, way.tolist()) + form.reach(reading.pose, (-way).tolist())
