"""What moves with a thing from one picture to another: its own corners, and those of a hand that holds it.

A thing in a gripper shows too little to tell its change of size. Together they show it well.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from ..camera.rig import Camera
from ..scene.geometry import Array, unit
from ..segmentation.masks import bounds_round, clipped, pixel_grid, sampled, slices_of, values_at, widened
from .flow import flow_of

_WIDEST, _LARGEST = 640, 110  # pixels across the picture and the thing: more are not needed
_HAND = 0.7  # of the thing's size, to which the hand is looked for round it
_LEAST_HAND = 0.035  # of the picture
_CORNERS, _FEWEST = 160, 6
_PATCH = pixel_grid((9, 9)).reshape(2, -1).T - 4
_ALIKE = 0.7  # the correlation of two patches
_FEW, _LOW = 0.25, 0.35  # of a hand's corners
_ALONG = 0.75  # of the thing's shift against the background, by which a corner's may differ
_SCATTER = 0.5  # of the distance by which a corner may miss the common motion
_BEHIND = 0.3  # of the thing's size: fingers end nearer to it than this


class Shot(NamedTuple):
    """A thing in one picture."""

    stamp: float
    image: Array
    camera: Camera  # placed in the fixed frame
    outline: Array  # (n, 2) round what shows of it

    @property
    def middle(self) -> Array:
        return (self.outline.min(0) + self.outline.max(0)) / 2

    def rays(self, pixels: Array) -> Array:
        """In the fixed frame, to a depth of 1."""
        rays = self.camera.rays(pixels)
        return rays / (rays @ self.camera.pose[:3, 2:3])

    def depth_of(self, point: Array) -> float:
        return float((point - self.camera.centre) @ self.camera.pose[:3, 2])

    def carried_to(self, later: Shot, depth: float) -> Array:
        """Where its middle would be then, had it stayed put."""
        if later.camera.pose.tobytes() == self.camera.pose.tobytes():
            return self.middle
        return np.nan_to_num(later.camera.project(self.camera.centre + depth * self.rays(self.middle)))[0]


class Hand(NamedTuple):
    """Corners beside a thing that last came along with it."""

    shot: Shot
    corners: Array

    @property
    def may_be_ground(self) -> bool:
        """Much of it is lower in the picture than the thing's middle, as its shadow and its support are."""
        return bool(np.mean(self.corners[:, 1] > self.shot.middle[1]) > _LOW)

    def has_left(self, now: Shot, size: float) -> bool:
        return self.share_beside(now, size) < _FEW

    def has_let_go(self, now: Shot, size: float) -> bool:
        """Of a thing that is still, though its outline may have shifted."""
        return self.has_left(now, size) and self.has_left(now._replace(outline=self.shot.outline), size)

    def share_beside(self, other: Shot, size: float) -> float:
        """Of the corners, those that lie so to the thing in another picture."""
        shift, window = other.middle - self.shot.middle, Window(self.shot, other, size)
        found, is_sure = window.followed(self.corners, self.corners + shift)
        is_near = _lengths(found - self.corners - shift) < 0.15 * size + 2
        return float(np.mean(is_sure & is_near & window.look_alike(self.corners, found)))


class Step(NamedTuple):
    to: Array  # the pixel that the thing's middle went to
    growth: float  # of its apparent size, as a ratio
    doubt: float  # its standard deviation
    is_pushed: bool  # something comes with it that is behind it, and lower in the picture
    hand: Hand | None


class Window:
    """The same part of two pictures, in grey, and no finer than is needed."""

    def __init__(self, then: Shot, now: Shot, size: float) -> None:
        longest = max(then.image.shape)
        self.reach = max(_HAND * size, _LEAST_HAND * longest)
        self.zoom = min(_WIDEST / longest, _LARGEST / min(size, longest), 1.0)
        both = bounds_round(np.vstack([then.outline, now.outline]))
        self.box = clipped(widened(both, round(1.5 * self.reach + 8 / self.zoom)), then.image.shape)
        self.then, self.now = (self._grey(shot.image) for shot in (then, now))

    def inward(self, pixels: Array) -> Array:
        return ((pixels - self.box[:2] + 0.5) * self.zoom - 0.5).astype(np.float32)

    def outward(self, pixels: Array) -> Array:
        return (pixels + 0.5) / self.zoom - 0.5 + self.box[:2]

    def followed(self, pixels: Array, guesses: Array) -> tuple[Array, Array]:
        """Where raw pixels went, and whether that is sure."""
        found, is_sure = flow_of(self.then, self.now, self.inward(pixels), self.inward(guesses), 9, 2, 0.7)
        return self.outward(found), is_sure

    def look_alike(self, pixels: Array, found: Array) -> Array:
        """Flow comes to rest on any texture, so what is round each pair of places must correlate too."""
        then, now = (
            sampled(grey, self.inward(places)[:, None] + _PATCH).astype(float)
            for grey, places in ((self.then, pixels), (self.now, found))
        )
        then, now = (unit(patches - patches.mean(1, keepdims=True) + 1e-6) for patches in (then, now))
        return (then * now).sum(1) > _ALIKE

    def distances_from(self, outline: Array) -> Array:
        """How far outside it each place is, in raw pixels."""
        outside = np.ones(self.then.shape, np.uint8)
        cv2.fillPoly(outside, [np.rint(self.inward(outline)).astype(np.int32)], (0,))
        return cv2.distanceTransform(outside, cv2.DIST_L2, 3) / self.zoom

    def corners_near(self, outline: Array, size: float) -> tuple[Array, Array]:
        """Raw pixels, and how far outside the outline each is."""
        distances = self.distances_from(outline)
        near, apart = (distances < self.reach).view(np.uint8), max(size * self.zoom / 10, 3)
        found = cv2.goodFeaturesToTrack(self.then, _CORNERS, 0.002, apart, mask=near, blockSize=3)
        corners = np.zeros((0, 2)) if found is None else found.reshape(-1, 2)
        return self.outward(corners), values_at(distances, corners)

    def _grey(self, image: Array) -> Array:
        part = image[slices_of(self.box)]
        grey = cv2.cvtColor(part, cv2.COLOR_BGR2GRAY) if part.shape[2] == 3 else part[..., 0]
        return cv2.resize(grey, None, fx=self.zoom, fy=self.zoom, interpolation=cv2.INTER_AREA)


def step_of(
    window: Window, then: Shot, now: Shot, size: float, background: Callable[[Array], Array]
) -> Step | None:
    """None if too few corners came along. `background` says where pixels of the support have gone."""
    corners, distances = window.corners_near(then.outline, size)
    if len(corners) < _FEWEST:
        return None
    middle, shift = then.middle, now.middle - then.middle
    along, stayed = corners + shift, background(corners)
    found, came = window.followed(corners, along)
    came &= _lengths(found - along) < _ALONG * _lengths(stayed - along)
    came &= _lengths(found - stayed) > 1 / window.zoom
    if np.count_nonzero(came) < _FEWEST:
        return None
    tolerance = 1 / window.zoom + 0.08 * math.hypot(*shift)
    motion, agree = cv2.estimateAffinePartial2D(corners[came], found[came], ransacReprojThreshold=tolerance)
    if motion is None or np.count_nonzero(agree) < _FEWEST:
        return None
    came[came] = agree.ravel() > 0
    corners, found, distances = corners[came], found[came], distances[came]
    to = motion @ (*middle, 1.0)
    heading = unit(to - background(middle[None])[0] + 1e-9)
    across, offsets = heading[::-1] * (-1, 1), corners - middle
    is_behind = (distances > _BEHIND * size) & (-offsets @ heading > np.abs(offsets @ across))
    return Step(
        to,
        _growth(corners, found, motion, across, window.zoom),
        _SCATTER * tolerance / float(np.linalg.norm(corners - corners.mean(0))),
        bool((is_behind & (offsets[:, 1] > 0)).any()),
        Hand(now, beside) if len(beside := found[distances > 3 / window.zoom]) >= _FEWEST / 2 else None,
    )


def has_kept_its_ground(then: Shot, now: Shot, size: float) -> bool:
    """Whether what lay round its foot still does. Then it has not risen, wherever the camera seems to be."""
    corners, distances = Window(then, now, size).corners_near(then.outline, size)
    below = corners[(distances > 0) & (corners[:, 1] > then.middle[1])][: 2 * _FEWEST]
    return len(below) > 0 and Hand(then, below).share_beside(now, size) > 0.5


def _growth(corners: Array, found: Array, motion: Array, across: Array, zoom: float) -> float:
    """What is nearer goes faster, which stretches a wrist along its path and not across it."""
    offsets, errors = corners - corners.mean(0), found - corners @ motion[:, :2].T - motion[:, 2]
    stretch = np.linalg.solve(offsets.T @ offsets + (16 / zoom) ** 2 * np.eye(2), offsets.T @ errors).T
    return math.sqrt(math.hypot(*motion[0, :2]) * math.hypot(*(motion[:, :2] + stretch) @ across))


def _lengths(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=1)
