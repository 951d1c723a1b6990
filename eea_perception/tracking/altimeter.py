"""How high a thing is, to one camera. Pushed away it goes up the picture and shrinks; lifted, it grows.

It is taken to stay at the level that it rested on, until its steps have added up to a clear rise.
"""

from __future__ import annotations

import math

import numpy as np

from ..scene.geometry import Array, unit
from ..scene.observation import Elevation
from .co_motion import Shot, Step, Window, step_of

_STEP, _STILL = 2.5, 0.7  # pixels of 640: a shift that is worth measuring, and one that is none
_STALE = 0.5  # seconds after which a picture of a still thing is replaced
_GRAZING = 0.1  # the slope of a ray, below which it says little of where it meets a level
# As shares of the camera's height above the thing:
_LIFTED, _DOUBTFUL = 0.115, 0.04
_CLIMB = 0.025  # of that rise, that must show across the picture
_LEAK = 0.15  # for each radian of travel: what errors in up and in size may add
_MOST_GROWTH = 2.0  # for each radian of travel
_DISTRUST, _GLIMPSE = 0.3, 0.2  # the weight of a rise while it is pushed, or while less than this shows
_BACK = 0.25  # of its greatest height
_FALLING = 0.3  # radians a second
_SETTLED = 0.2  # seconds


class Altimeter:
    """Of one thing. Heights are along `up`, in the fixed frame."""

    def __init__(self, shot: Shot, centre: Array, up: Array) -> None:
        self.up, self._then = up, shot
        self._depth = _depth_of(centre, shot)
        self._size = math.sqrt(np.ptp(shot.outline, axis=0).prod()) * self._depth  # in pixels, at a depth of 1
        self._ground = self._level = float(up @ centre)
        self._moved = self._onset = self._landed = shot.stamp
        self._is_aloft = self._has_fallen = False
        self._rest()

    @property
    def elevation(self) -> Elevation:
        is_doubtful = self._height + self._unmeasured > _DOUBTFUL * self._scale
        onset = self._onset if self._is_aloft else self._landed
        return Elevation(self._is_aloft, is_doubtful, self._has_fallen, onset, self._level - self._ground)

    def centre_on(self, sight: Array, eye: Array) -> Array:
        """Where the thing is along a line of sight."""
        ray = sight / _depth_of(eye + sight, self._then)
        return eye + ray * self._depth_along(ray, eye, self._height * self._is_aloft)

    def update(self, now: Shot, visible: float) -> int:
        """Returns the pixels that were read."""
        then, pixel = self._then, max(now.image.shape) / 640
        gone = math.dist(now.middle, self._carried(then.middle, now, self._depth))
        if gone < _STEP * pixel and not (self._is_aloft or len(self._hand)):
            if now.stamp > then.stamp + _STALE and gone < _STILL * pixel:
                self._then = now
            return 0
        window = Window(then, now, size := max(self._size / self._depth, 8.0))
        if gone < _STEP * pixel:
            self._while_still(window, now)
        else:
            step = step_of(window, then, now, size, lambda pixels: self._on_support(pixels, now))
            self._take(step, window, now, visible)
        return math.prod(window.box[2:])

    def _take(self, step: Step | None, window: Window, now: Shot, visible: float) -> None:
        then, eye = self._then, now.camera.centre
        stayed = self._carried(then.middle, now, self._depth)
        ray = _rays(now, now.middle if step is None else step.to)[0]
        travel = math.dist(unit(ray), unit(_rays(now, stayed)[0]))
        start = then.camera.centre + self._depth * _rays(then, then.middle)[0]
        depth = _depth_of(start, now)
        climb = float(self.up @ (eye + depth * ray - start))  # were it to keep its size
        if step is None:
            rise, self._unmeasured = 0.0, max(self._unmeasured + climb, 0.0)
        else:
            most = _MOST_GROWTH * (travel + math.dist(eye, then.camera.centre) / depth)
            depth *= math.exp(np.clip(math.log(self._depth / step.growth / depth), -most, 3 * most))
            rise = float(self.up @ (eye + depth * ray - start))
        if self._is_aloft:
            self._note_fall(window, now, -climb / depth)
            self._height += rise
            self._peak = max(self._peak, self._height)
        else:
            is_trusted = step and not step.is_pushed and visible > _GLIMPSE
            self._climb_by(rise * (1 if is_trusted or rise < 0 else _DISTRUST), climb, travel)
        self._hand = step.hand if step else self._hand[:0]
        self._then, self._moved, self._depth = now, now.stamp, depth
        self._depth = self._depth_along(_rays(now, now.middle)[0], eye, self._height)

    def _climb_by(self, rise: float, climb: float, travel: float) -> None:
        if self._height < _DOUBTFUL / 4 * self._scale:
            self._onset = self._then.stamp
        self._height = max(self._height + rise - _LEAK * travel * self._scale, 0.0)
        self._climb = max(self._climb + climb, 0.0) if self._height else 0.0
        if self._height > _LIFTED * self._scale and self._climb > _CLIMB * self._scale:
            self._is_aloft, self._has_fallen, self._peak = True, False, self._height

    def _note_fall(self, window: Window, now: Shot, descent: float) -> None:
        """`descent` is in radians. What is lowered has its hand with it."""
        is_falling = descent > _FALLING * (now.stamp - self._then.stamp)
        if is_falling and self._hand_share(window, now, now.middle - self._then.middle) < 0.2:
            self._landed = self._landed if self._fallen else self._then.stamp
            self._fallen += descent * now.camera.focal * self._depth / self._size
        elif descent < -0.01 or (is_falling and len(self._hand) > 5):
            self._fallen = 0.0

    def _while_still(self, window: Window, now: Shot) -> None:
        if now.stamp < self._moved + _SETTLED - 1e-3:
            return
        is_let_go = len(self._hand) and self._hand_share(window, now, now.middle - self._then.middle) < 0.3
        has_fallen = self._fallen > 0.5
        is_back = self._height < _BACK * self._peak
        if is_let_go or (self._is_aloft and (is_back or has_fallen)):
            if self._is_aloft:
                self._has_fallen = has_fallen
                self._landed = self._landed if has_fallen else self._moved
                level = self._level + self._height
                self._level = self._ground if level - self._ground < _BACK * self._peak else level
            self._is_aloft, self._then = False, now
            self._rest()

    def _rest(self) -> None:
        self._height = self._climb = self._peak = self._unmeasured = 0.0
        self._fallen = 0.0  # in its own size
        self._hand: Array = np.zeros((0, 2))

    def _hand_share(self, window: Window, now: Shot, shift: Array) -> float:
        """Of the hand's corners, those that have shifted as the thing has."""
        if not len(self._hand):
            return 0.0
        found, is_sure = window.followed(self._hand, self._hand + shift)
        errors = np.linalg.norm(found - self._hand - shift, axis=1)
        return float(np.mean(is_sure & (errors < 3 / window.zoom + 0.5 * math.hypot(*shift))))

    @property
    def _scale(self) -> float:
        """The camera's height above where it rested, or what that would be for a camera not quite level."""
        return max(float(self.up @ self._then.camera.centre) - self._level, 0.3 * self._depth)

    def _depth_along(self, ray: Array, eye: Array, height: float) -> float:
        """Where a ray has a height above the level; if it runs along that, the depth so far."""
        slope, gap, weight = -float(self.up @ ray), float(self.up @ eye) - self._level - height, _GRAZING**4
        depth = (slope**3 * gap + weight * self._depth) / (slope**4 + weight)
        return min(max(depth, self._depth / 2), 2 * self._depth)

    def _carried(self, pixel: Array, now: Shot, depth: float) -> Array:
        """Where what stayed put at this depth is now."""
        then = self._then
        if now.camera.pose.tobytes() == then.camera.pose.tobytes():
            return pixel
        return np.nan_to_num(now.camera.project(then.camera.centre + depth * _rays(then, pixel)))[0]

    def _on_support(self, pixels: Array, now: Shot) -> Array:
        eye, rays = self._then.camera.centre, _rays(self._then, pixels)
        depths = self._scale / np.maximum(-rays @ self.up, _GRAZING)
        return np.nan_to_num(now.camera.project(eye + rays * depths[:, None]))


def _rays(shot: Shot, pixels: Array) -> Array:
    """In the fixed frame, to a depth of 1."""
    rays = shot.camera.rays(pixels)
    return rays / (rays @ shot.camera.pose[:3, 2:3])


def _depth_of(point: Array, shot: Shot) -> float:
    return float((point - shot.camera.centre) @ shot.camera.pose[:3, 2])
