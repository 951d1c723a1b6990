"""Printed things whose colours are also the background's. Their pattern is followed instead.

Each frame is warped back onto the first by the last homography, and corners are tracked from that first view,
so errors do not add up. The modeler is shown the first mask, carried along.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.parts import Colour
from .masks import bounds_of, outlines_of, painted, sampled, share_in, shrunk
from .target import BY_LEVEL, Target

SIDE, MARGIN = 100, 24  # of the thing in its pattern, and round it
MOST_CORNERS, LEAST_CORNERS, LEAST_HELD = 60, 24, 9
LEAST_CORNER = 0.0005  # OpenCV's least eigenvalue: print has more, noise and shading less
BEND = 15.0  # pixels of the pattern over which corners move alike
ALIKE = 0.75  # correlation of a corner's patch with its first look
_PATCH = (np.indices((9, 9)).reshape(2, -1).T - 4).astype(np.float32)
_ENOUGH = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


class Pattern:
    """One eye's first view of the thing, and where that is now."""

    def __init__(self, image: Array, mask: Array) -> None:
        x, y, width, height = bounds_of(mask)
        scale = max(1.0, math.sqrt(width * height) / SIDE)
        self._size = round(width / scale) + 2 * MARGIN, round(height / scale) + 2 * MARGIN
        self._place = np.array([[scale, 0, x - MARGIN * scale], [0, scale, y - MARGIN * scale], [0, 0, 1]])
        self._step = np.zeros(2)  # raw pixels a frame
        self._outlines = [
            _carried(np.linalg.inv(self._place), cv2.approxPolyDP(outline, 0.7, True))
            for outline in outlines_of(mask)
        ]
        self._first = self._warped(image, self._place)
        inside = painted(self._first.shape, self._outlines)
        # By ratios of brightness, a face in shade has as good corners as one in the light.
        evened = np.log(self._first + np.float32(25)) / 2
        strong = shrunk(inside, 5) & (cv2.cornerMinEigenVal(evened, 5) > LEAST_CORNER)
        corners = cv2.goodFeaturesToTrack(
            evened, MOST_CORNERS, 0.003, 8, mask=strong.view(np.uint8), blockSize=5
        )
        self._corners = np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]
        spread = painted(inside.shape, [cv2.convexHull(self._corners)] if corners is not None else [])
        self.is_rich = len(self._corners) >= LEAST_CORNERS and share_in(inside, spread) > 0.45
        self._held = self._corners, np.zeros_like(self._corners)  # the corners last found, and their shifts
        self.pixels = 0
        self._missed = 0  # frames

    def mask_in(self, image: Array) -> Array:
        """Follow the pattern into this image. The mask is empty if the pattern is not seen."""
        self.pixels = 0
        found = self._fitted(image, _shifted(self._place, self._step))
        if found is None and self._missed % 4 == 0:
            found = self._fitted(image, self._searched(image))
        mask = np.zeros((*image.shape[:2], 1), np.uint8)
        if found is None:
            self._missed, self._step = self._missed + 1, np.zeros(2)
            return mask
        middle = np.array(self._size) / 2
        self._step = (_carried(found, middle) - _carried(self._place, middle))[0] * (not self._missed)
        self._place, self._missed = found, 0
        outlines = [
            np.rint(16 * _carried(found, self._bent(outline))).astype(np.int32) for outline in self._outlines
        ]
        return cv2.fillPoly(mask, outlines, (255,), cv2.LINE_AA, 4)

    def _warped(self, image: Array, place: Array, size: Sequence[int] | None = None) -> Array:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        warped = cv2.warpPerspective(
            image, place, size or self._size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.GaussianBlur(
            cv2.cvtColor(warped, cv2.COLOR_BGR2GRAY) if warped.ndim == 3 else warped, (3, 3), 0.7
        )

    def _fitted(self, image: Array, place: Array) -> Array | None:
        for _ in range(3):
            now = self._warped(image, place)
            self.pixels += now.size
            step = self._residual(now)
            if step is None:
                return None
            place = place @ step
            if np.abs(_carried(step, self._corners) - self._corners).max() < 3:
                break
        return place / place[2, 2] if self._is_plausible(place) else None

    def _residual(self, now: Array) -> Array | None:
        """The homography from the first view to this warped one."""
        first, later = (_patches(view, self._corners) for view in (self._first, now))
        gain = np.median((first.mean(axis=1) + 1) / (later.mean(axis=1) + 1))
        exposed, moved = cv2.convertScaleAbs(now, alpha=gain), self._corners.copy()
        cv2.calcOpticalFlowPyrLK(
            self._first, exposed, self._corners, moved, winSize=(13, 13), maxLevel=2, criteria=_ENOUGH
        )
        first, later = (
            patches - patches.mean(axis=1, keepdims=True) for patches in (first, _patches(now, moved))
        )
        alike = (first * later).sum(axis=1) > ALIKE * np.linalg.norm(first, axis=1) * np.linalg.norm(
            later, axis=1
        )
        if alike.sum() < LEAST_HELD:
            return None
        # A few corners in one place cannot tell how the rest is foreshortened.
        if alike.mean() > 0.5:
            step, held = cv2.findHomography(self._corners[alike], moved[alike], cv2.RANSAC, 3.0, maxIters=50)
        else:
            step, held = cv2.estimateAffinePartial2D(self._corners[alike], moved[alike], maxIters=50)
        if step is None or held.sum() < LEAST_HELD:
            return None
        step = np.vstack([step, (0, 0, 1)])[:3]
        self._held = self._corners[alike], _carried(cv2.invert(step)[1], moved[alike]) - self._corners[alike]
        return step

    def _bent(self, outline: Array) -> Array:
        """The homography holds for one face. Elsewhere the outline goes with the corners nearest it."""
        corners, shifts = self._held
        apart = corners - outline[:, None]
        weights = (1 + np.square(apart).sum(axis=2) / BEND**2) ** -2 * (
            np.abs(shifts).max(axis=1) < MARGIN / 2
        )
        terms = np.concatenate([np.ones_like(weights)[..., None], apart / BEND], axis=2)
        weighted = (terms * weights[..., None]).transpose(0, 2, 1)
        return (
            outline + np.linalg.solve(weighted @ terms + np.diag((0.01, 0.1, 0.1)), weighted @ shifts)[:, 0]
        )

    def _searched(self, image: Array) -> Array:
        """The place moved to where a wide, coarse view is most like the pattern."""
        shrink, reach = 4, 4 * SIDE
        wide = _shifted(np.diag((shrink, shrink, 1.0)), np.full(2, -reach))
        linear = self._place * ((1, 1, 1), (1, 1, 1), (0, 0, 1))
        around = self._warped(
            image, linear @ wide, tuple((side + 2 * reach) // shrink for side in self._size)
        )
        self.pixels += around.size
        inner = self._first[MARGIN:-MARGIN, MARGIN:-MARGIN]
        small = cv2.resize(inner, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        best = cv2.minMaxLoc(cv2.matchTemplate(around, small, cv2.TM_CCOEFF_NORMED))[3]
        return linear @ _shifted(np.eye(3), shrink * np.array(best) - reach - MARGIN)

    def _is_plausible(self, place: Array) -> bool:
        """Neither folded nor seen from so far round that the first outline means nothing."""
        width, height = self._size
        frame = np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
        corners = _carried(place, frame)
        stretch = np.linalg.norm(corners - np.roll(corners, 1, 0), axis=1) / (height, width, height, width)
        return bool(cv2.isContourConvex(corners.astype(np.float32)) and stretch.max() < 2.5 * stretch.min())


class Printed(Target):
    """Shows the modeler masks in place of images."""

    def __init__(self, spec: str, tables: Sequence[Array], patterns: Sequence[Pattern]) -> None:
        super().__init__(spec, tables, single=True)
        self._patterns = patterns
        self._stamp = -math.inf
        self._views: list[tuple[Array, Array]] = []

    def mistakes(self, other: Target, colours: Sequence[Colour]) -> bool:
        return other is self

    def views(self, pair: StereoPair) -> list[tuple[Array, Array]]:
        if pair.stamp > self._stamp:
            pairs = zip(self._patterns, pair.images, strict=True)
            self._stamp, self._views = (
                pair.stamp,
                [(pattern.mask_in(image), BY_LEVEL) for pattern, image in pairs],
            )
            self.pixels = sum(pattern.pixels for pattern in self._patterns)
        return self._views


def _carried(homography: Array, points: Array) -> Array:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(float), homography)[0]


def _shifted(homography: Array, by: Array) -> Array:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]]) @ homography


def _patches(image: Array, centres: Array) -> Array:
    return sampled(image, centres[:, None] + _PATCH).astype(np.float32)
