"""How far a thing has moved, beside how far it could seem to have."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..parameters.motion import MotionParameters
from ..scene.observation import Elevation, Setting
from ..scene.structure import Vector
from ..scene.vectors import ZERO, Rows, Triple, arccos, dot, minus, origin, plus, split, turned_back, variance
from .form import Form
from .viewpoint import Viewpoint

SIGMAS = 4.0
SHARE_OF_RADIUS = 0.03  # the least motion that counts, for a large thing
# As shares of the range, with two cameras and with one: the least motion that counts, and how far a wrong
# shape or a covered edge can push a thing along the line of sight without any sign in the covariance.
SHARE_OF_RANGE = {True: 0.004, False: 0.012}
DEPTH_BIAS = {True: 0.009, False: 0.06}
WELL_SEEN = 0.7  # share of the outline, below which that push grows
# The slope that a level path may seem to have, by where up came from. "level" guesses the camera's pitch.
SLOPES = {"tf": 0.05, "surface": 0.12, "parameter": 0.14, "picture": 0.6, "level": 0.85}
HIDDEN_SIDE = 0.3  # of the radius
STIR = 0.2  # of the least motion that counts
SCATTER_FRAMES = 12


@dataclass(slots=True, eq=False)
class Reading:
    """One sight of a thing. `position` is its centre, less the jumps that were not its own motion."""

    stamp: float
    position: Vector
    pose: Rows
    covariance: Rows
    visible: float
    view: Viewpoint
    unseen: float  # seconds since the sight before
    is_borne: bool = False  # as depth shows, by something that need not be modelled
    elevation: Elevation | None = None


@dataclass(slots=True)
class Shift:
    """A displacement up and across, each with the least that counts as motion."""

    rise: float
    across: float
    rise_limit: float
    across_limit: float
    rise_noise: float
    across_noise: float
    slack: float  # what the camera's motion adds to the limits
    size: float  # the larger of the two, in limits


class Meter:
    """Measures one thing's displacements. Noise is the larger of the stated one and the scatter at rest."""

    def __init__(self, parameters: MotionParameters) -> None:
        self.parameters = parameters
        self.scatter: Rows = (ZERO, ZERO, ZERO)
        self.scatter_count = 0

    def aim(self, form: Form, centre: Triple, view: Viewpoint, setting: Setting) -> None:
        """Take this frame's geometry."""
        self.form, self.setting, self.centre = form, setting, centre
        self.up: Vector = setting.up.tolist()
        self.range, self.ray = split(minus(centre, origin(view.pose)))
        self.slope = SLOPES[setting.up_source]
        self.bias = DEPTH_BIAS[setting.metric] * self.range
        least = self.parameters.lift_height if setting.metric else 1e-9
        self.floor = max(least, SHARE_OF_RADIUS * form.radius, SHARE_OF_RANGE[setting.metric] * self.range)

    def shift(self, start: Reading, end: Reading) -> Shift:
        step = minus(end.position, start.position)
        rise = dot(step, self.up)
        across, heading = split(plus(step, self.up, -rise))
        rise_noise, across_noise = self.noise(start, end, self.up), self.noise(start, end, heading)
        slack = end.view.slack(start.view, self.range, self.parameters)
        rise_limit = max(self.floor, SIGMAS * rise_noise) + slack
        across_limit = max(self.floor, SIGMAS * across_noise) + slack
        size = max(abs(rise) / rise_limit, across / across_limit)
        return Shift(rise, across, rise_limit, across_limit, rise_noise, across_noise, slack, size)

    def noise(self, start: Reading, end: Reading, direction: Triple) -> float:
        """The standard deviation of a displacement along a direction."""
        stated = variance(start.covariance, direction) + variance(end.covariance, direction)
        covered = WELL_SEEN / max(min(start.visible, end.visible, WELL_SEEN), 0.1)
        bias = covered * self.bias * dot(self.ray, direction) / SIGMAS
        return math.sqrt(max(stated, 2 * variance(self.scatter, direction)) + bias * bias)

    def shows(self, distance: float, direction: Triple, start: Reading, end: Reading) -> bool:
        """Whether a step is more than a still thing's, though it may be far less than counts as motion."""
        if distance < STIR * self.floor:
            return False
        beyond = distance - end.view.slack(start.view, self.range, self.parameters)
        return beyond > STIR * self.floor and beyond > 3 * self.noise(start, end, direction)

    def clearance(self, start: Reading, end: Reading, up: Triple | None = None) -> float:
        """How far its lowest point has risen. A thing that tips or swings raises only its centre."""
        up = up or self.up
        down = minus(ZERO, up)
        sunk = self.form.reach(end.pose, down) - self.form.reach(start.pose, down)
        return dot(minus(end.position, start.position), up) - sunk

    def tipping_doubt(self, start: Reading, end: Reading) -> float:
        """The clearance that a tipped thing may seem to have, if its hidden side was modelled too thin."""
        tilt = arccos(dot(turned_back(start.pose, self.up), turned_back(end.pose, self.up)))
        return HIDDEN_SIDE * self.form.radius * math.sin(min(tilt, self.form.turn(start.pose, end.pose), 1.5))

    def rises_in_view(self, start: Reading, end: Reading) -> bool:
        """One camera takes range from apparent size, which a covered or a growing outline gets wrong.

        So a rise must also show across the image, as far as the view allows.
        """
        if self.setting.metric:
            return True
        step, steepness = minus(end.position, start.position), dot(self.ray, self.up)
        rise = dot(step, self.up)
        return rise - dot(step, self.ray) * steepness > 0.25 * rise * (1 - steepness**2) - self.floor / 2

    def learn(self, first: Reading, second: Reading, third: Reading) -> None:
        """Take in three sights at rest. Their second difference is blind to a slow, steady motion."""
        x, y, z = plus(plus(first.position, third.position), second.position, -2)
        self.scatter_count = min(self.scatter_count + 1, SCATTER_FRAMES)
        keep, new = 1 - 1 / self.scatter_count, 1 / (6 * self.scatter_count)
        self.scatter = [
            (keep * a + new * w * x, keep * b + new * w * y, keep * c + new * w * z)
            for (a, b, c), w in zip(self.scatter, (x, y, z), strict=True)
        ]
