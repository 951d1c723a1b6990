"""How high a thing is, to one camera. Pushed away it goes up the picture and shrinks; lifted, it grows.

It is taken to stay at the level that it rested on, until its steps have added up to a clear rise.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..scene.geometry import Array, unit
from ..scene.observation import Elevation
from .attachment import Attachment
from .co_motion import Hand, Shot, Step, Window, has_kept_its_ground, step_of

_STEP, _STILL = 2.5, 0.7  # pixels of 640: a shift that is worth measuring, and one that is none
_JITTER = 0.25  # of its size: by so much a new mask may shift its outline
_STALE = 0.5  # seconds after which a picture of a still thing is replaced
_GRAZING = 0.1  # the slope of a ray, below which it says little of where it meets a level
# As shares of the camera's height above the thing:
_LIFTED, _DOUBTFUL = 0.09, 0.04
_LIFTED_UNNAMED = 0.12  # many are watched then, and some are no things
_CLIMB = 0.025  # of that rise, that must show across the picture
_LEAK = 0.15  # for each radian of travel: what errors in up and in size may add
_MOST_GROWTH = 2.0  # for each radian of travel
_TELLING = 0.02  # a growth that is known no better than this, or than the travel, counts half
_RIGID = 5  # times its shift in the picture, at most, of the camera's motion is held against it
_DISTRUST, _SWUNG = 0.3, 0.75  # the weight of a rise while it is pushed, and while the camera moves
_SWING = 3.0  # a radian of the camera's own motion errs as much as this many of the thing's
_BACK = 0.25  # of its greatest height
_FALLING = 0.3  # radians a second
_SETTLED, _RELEASED = 0.2, 0.3  # seconds still, and without its hand


class Altimeter:
    """Of one thing. Heights are along `up`, in the fixed frame."""

    def __init__(self, shot: Shot, centre: Array, up: Array) -> None:
        self.up, self._then, self._stop, self._last = up, shot, shot, shot
        self.depth = shot.depth_of(centre)
        self._size = math.sqrt(np.ptp(shot.outline, axis=0).prod()) * self.depth  # in pixels, at a depth of 1
        self._ground = self._level = float(up @ centre)
        self.attachment: Attachment | None = Attachment(shot, self.depth)  # until it is named or lifted
        self._onset, self._fall_began, self._held_at = shot, shot.stamp, shot.stamp
        self.elevation = Elevation()
        self._rest()

    def _rest(self) -> None:
        self._height = self._climb = self._peak = self._unmeasured = 0.0
        self._fallen = 0.0  # in its own size
        self._hand: Hand | None = None

    def centre_on(self, sight: Array, eye: Array) -> Array:
        """Where the thing is along a line of sight."""
        ray = sight / self._then.depth_of(eye + sight)
        return eye + ray * self._depth_along(ray, eye, self._height * self.elevation.is_aloft)

    def update(self, now: Shot) -> int:
        """Returns the pixels that were read."""
        then, pixel, read = self._then, max(now.image.shape) / 640, 0
        gone = math.dist(now.middle, then.carried_to(now, self.depth))
        is_stale = now.stamp > then.stamp + _STALE
        if gone > _STEP * pixel:
            window = Window(then, now, self._across)
            step = step_of(window, then, now, self._across, lambda pixels: self._on_support(pixels, now))
            read = math.prod(window.box[2:])
            self._note_attachment(now, step)
            if step or gone > _JITTER * self._across or is_stale:
                self._take(step, now)
            if step or math.dist(now.middle, self._stop.middle) > _JITTER * self._across:
                self._stop = now
        else:
            self._note_attachment(now, None)
            self._then = now if gone < _STILL * pixel * (1 if is_stale else 0.1) else then
        if (self.elevation.is_aloft or self._hand) and now.stamp > self._stop.stamp + _SETTLED - 1e-3:
            self._while_still(now)
            read += round(9 * self._across**2)
        self._last = now
        return read

    def _note_attachment(self, now: Shot, step: Step | None) -> None:
        if self.attachment:
            self.attachment.note(now, self._across, step)
        may_be_arm = self.attachment is not None and not self.attachment.was_handled
        if may_be_arm != self.elevation.may_be_arm:
            self.elevation = replace(self.elevation, may_be_arm=may_be_arm)

    def _take(self, step: Step | None, now: Shot) -> None:
        then, eye = self._then, now.camera.centre
        stayed = then.carried_to(now, self.depth)
        ray = now.rays(now.middle if step is None else step.to)[0]
        travel = math.dist(unit(ray), unit(now.rays(stayed)[0]))
        start = then.camera.centre + self.depth * then.rays(then.middle)[0]
        depth = now.depth_of(start)
        climb = float(self.up @ (eye + self.depth * ray - start))  # were it to keep its size
        if step is None:
            rise, self._unmeasured = 0.0, max(self._unmeasured + climb, 0.0)
        else:
            most = _MOST_GROWTH * (travel + math.dist(eye, then.camera.centre) / depth)
            depth *= math.exp(np.clip(math.log(self.depth / step.growth / depth), -most, 3 * most))
            rise = float(self.up @ (eye + depth * ray - start))
        if self.elevation.is_aloft:
            self._note_fall(now, -climb / depth, bool(step and step.hand))
            self._height += rise
            self._peak = max(self._peak, self._height)
        else:
            swing = math.dist(stayed, then.middle) / now.camera.focal  # by the camera's own motion
            self._climb_by(now, self._credited(step, rise, travel, swing), climb)
        is_doubtful = self._height + self._unmeasured > _DOUBTFUL * self._scale
        height = self._height if self.elevation.is_aloft else self.elevation.height
        self.elevation = replace(self.elevation, is_doubtful=is_doubtful, height=height)
        self._hand = (step and step.hand) or self._hand
        self._then, self.depth = now, depth
        self.depth = self._depth_along(now.rays(now.middle)[0], eye, self._height)

    def _credited(self, step: Step | None, rise: float, travel: float, swing: float) -> float:
        """What is left of a step's rise, less all that could explain it away. Angles are in radians."""
        if step:
            is_held = step.hand and not step.hand.may_be_ground
            is_trusted = is_held if swing > travel / 2 else not step.is_pushed
            # What is held before a wrist camera stays put in the picture, however that swings.
            swing = min(swing, _RIGID * math.dist(step.to, self._then.middle) / self._then.camera.focal)
            if rise > 0:
                rise *= (1 if is_trusted else _DISTRUST) * (_SWUNG if swing > travel / 2 else 1)
            rise /= 1 + (step.doubt / max(travel, _TELLING)) ** 2
        return rise - _LEAK * (travel + _SWING * swing) * self._scale

    def _climb_by(self, now: Shot, rise: float, climb: float) -> None:
        if self._height < _DOUBTFUL / 4 * self._scale:
            self._onset = self._then
        self._height = max(self._height + rise, 0.0)
        self._climb = max(self._climb + climb, 0.0) if self._height else 0.0
        least = _LIFTED_UNNAMED if self.attachment else _LIFTED
        is_high = self._height > least * self._scale and self._climb > _CLIMB * self._scale
        if not is_high or self.elevation.may_be_arm:
            return
        has_swung = now.camera.pose.tobytes() != self._onset.camera.pose.tobytes()
        if has_swung and has_kept_its_ground(self._onset, now, self._across):
            self._rest()
        else:
            self.elevation = replace(self.elevation, is_aloft=True, left_at=self._onset.stamp)
            self._peak, self.attachment = self._height, None

    def _note_fall(self, now: Shot, descent: float, is_held: bool) -> None:
        """`descent` is in radians. What is lowered has its hand with it."""
        is_falling = descent > _FALLING * (now.stamp - self._then.stamp)
        if is_falling and not is_held and (self._hand is None or self._hand.has_left(now, self._across)):
            self._fall_began = self._fall_began if self._fallen else self._then.stamp
            self._fallen += descent * now.camera.focal / self._across
        elif is_falling or descent < -0.01:
            self._fallen = 0.0

    def _while_still(self, now: Shot) -> None:
        has_fallen, is_back = self._fallen > 0.5, self._height < _BACK * self._peak
        is_down = self.elevation.is_aloft and (is_back or has_fallen)
        is_hovering = math.dist(now.middle, self._last.carried_to(now, self.depth)) > 0.03 * self._across
        if is_hovering or not (self._hand and self._hand.has_let_go(now, self._across)):
            self._held_at = now.stamp
        if not (is_down or now.stamp > max(self._held_at, self._stop.stamp) + _RELEASED):
            return
        if self.elevation.is_aloft:
            level = self._level + self._height
            self._level = self._ground if level - self._ground < _BACK * self._peak else level
            landed = self._fall_began if has_fallen else self._stop.stamp
            self.elevation = Elevation(
                level=self._level - self._ground,
                left_at=self.elevation.left_at,
                height=self._peak,
                landed_at=landed,
                has_fallen=has_fallen,
            )
        self.elevation = replace(self.elevation, is_doubtful=False)
        self._rest()

    @property
    def _across(self) -> float:
        """Its size in pixels."""
        return max(self._size / self.depth, 8.0)

    @property
    def _scale(self) -> float:
        """The camera's height above where it rested, or what that would be for a camera not quite level."""
        return max(float(self.up @ self._then.camera.centre) - self._level, 0.3 * self.depth)

    def _depth_along(self, ray: Array, eye: Array, height: float) -> float:
        """Where a ray has a height above the level; if it runs along that, the depth so far."""
        slope, gap, weight = -float(self.up @ ray), float(self.up @ eye) - self._level - height, _GRAZING**4
        depth = (slope**3 * gap + weight * self.depth) / (slope**4 + weight)
        return min(max(depth, self.depth / 2), 2 * self.depth)

    def _on_support(self, pixels: Array, now: Shot) -> Array:
        eye, rays = self._then.camera.centre, self._then.rays(pixels)
        depths = self._scale / np.maximum(-rays @ self.up, _GRAZING)
        return np.nan_to_num(now.camera.project(eye + rays * depths[:, None]))
