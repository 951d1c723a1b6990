"""Finding in the right view what has been cut out of the left."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from .depth import depth_of
from .masks import bounds_of, outlines_of, painted, pixels_of, ring_of, sampled, share_in, shrunk
from .target import odds_of

SAMPLES = 200  # on the thing, and as many around it
LEAST_SCORE = 0.3


@dataclass(frozen=True, eq=False)
class Match:
    """A left mask as a flat cut-out that faces the rig, at the depth where the right view agrees best."""

    pair: StereoPair
    mask: Array
    depth: float

    def points(self, pixels: Array, farther: float = 0.0) -> Array:
        """Where raw left pixels (n, 2) lie on the cut-out, or this much beyond it."""
        return self.pair.cameras[0].centre + (self.depth + farther) * _unit_depth(self.pair, pixels)

    @cached_property
    def centre(self) -> Array:
        return self.points(pixels_of(self.mask).mean(axis=0))[0]

    @property
    def size(self) -> float:
        """The side of a square of the same area."""
        return self.depth * math.sqrt(np.count_nonzero(self.mask)) / self.pair.cameras[0].focal

    def right_mask(self, depths: Sequence[float] = (0.0,)) -> Array:
        """What the right view would show of cut-outs that are each so much farther."""
        right, outlines = self.pair.cameras[1], outlines_of(self.mask)
        seen = [right.project(self.points(outline, farther)) for outline in outlines for farther in depths]
        return painted((right.height, right.width), seen)

    @cached_property
    def surface(self) -> Array:
        """Points (n, 3) measured all over the thing; none on a plain or a small one."""
        depth = depth_of(self.pair)
        inner = shrunk(depth.small_mask(self.mask), 2)
        if inner.sum() < 400 or share_in(inner, depth.textured) < 0.7:
            return np.zeros((0, 3))
        points = depth.points[inner & depth.textured]
        return points[:: 1 + len(points) // 1500]

    def right_mask_by_depth(self) -> Array | None:
        """The outline carried at the depths measured just inside it; None for a plain thing."""
        points, (left, right) = self.surface, self.pair.cameras
        if not len(points):
            return None
        places, depths = left.project(points), (points - left.centre) @ self.pair.pose[:3, 2]
        carried = []
        for outline in outlines_of(self.mask):
            corners = outline[:: 1 + len(outline) // 200, 0]
            nearest = np.argpartition(np.square(corners[:, None] - places).sum(axis=2), 15, axis=1)[:, :15]
            beside = np.median(depths[nearest], axis=1)
            carried.append(right.project(left.centre + beside[:, None] * _unit_depth(self.pair, corners)))
        mask = painted((right.height, right.width), carried)
        return mask if mask.any() else None

    def right_extent(self) -> Array:
        """Where the right view may show the thing, which is not flat and so differs along the baseline."""
        length = self.depth * max(bounds_of(self.mask)[2:]) / self.pair.cameras[0].focal
        thickness = min(max(0.6 * self.size, 0.4 * length), 0.3 * self.depth)
        swept = self.right_mask(np.linspace(-thickness, thickness, 5).tolist())
        return swept | ring_of(swept, 0, 4)


def match(pair: StereoPair, mask: Array, image: Array, table: Array) -> Match | None:
    """Slide the mask along its epipolar lines in the right image. None if that shows nothing like it."""
    ring = ring_of(mask, 1, 6)
    if not ring.any():
        return None
    on, around = pixels_of(mask, SAMPLES), pixels_of(ring, SAMPLES)
    right = pair.cameras[1]
    parallax = right.focal * pair.rig.baseline  # disparity times depth
    step = max(1.0, math.sqrt(np.count_nonzero(mask)) / 12)
    disparities = np.arange(0.5, 0.75 * right.width, step)
    scores = _scores(pair, on, around, image, table, parallax / disparities)
    # Dense stereo decides between things that look alike.
    dense = depth_of(pair)
    measured = (dense.points_at(pair.cameras[0], on) - dense.camera.centre) @ dense.camera.pose[:3, 2]
    if scores.max() < LEAST_SCORE:
        return None
    scores += 0.3 * (np.abs(parallax / measured - disparities[:, None]) < 2 * step).mean(axis=1)
    # The outlines differ in width, so the peak is flat, and its middle is wanted.
    on, around = pixels_of(mask, 3 * SAMPLES), pixels_of(ring, 3 * SAMPLES)
    disparities = np.maximum(disparities[scores.argmax()] + step * np.linspace(-4, 4, 33), 0.25)
    scores = _scores(pair, on, around, image, table, parallax / disparities)
    weights = np.maximum(scores - scores.max() + 0.12, 0)
    return Match(pair, mask, parallax / float(np.average(disparities, weights=weights)))


def _unit_depth(pair: StereoPair, pixels: Array) -> Array:
    rays = pair.cameras[0].rays(pixels)
    return rays / (rays @ pair.pose[:3, 2])[:, None]


def _scores(pair: StereoPair, on: Array, around: Array, image: Array, table: Array, depths: Array) -> Array:
    """At each depth: how much likelier the colours on the cut-out are than those round it, and how alike."""
    left, right = pair.cameras
    pixels = np.vstack([on, around])
    points = left.centre + depths[:, None, None] * _unit_depth(pair, pixels)
    places = right.project(points).astype(np.float32).reshape(len(depths), -1, 2)
    cv2.patchNaNs(places, -9)
    seen = cv2.inRange(places, (0, 0), (right.width - 1, right.height - 1)) > 0
    colours = sampled(image, places).reshape(*seen.shape, -1)
    odds = odds_of(table, colours) * seen / np.float32(255)
    count = len(on)
    contrast = odds[:, :count].mean(axis=1) - odds[:, count:].mean(axis=1)
    ours = pair.images[0][pixels[:, 1], pixels[:, 0]].sum(axis=1, dtype=np.float32)
    theirs = colours.sum(axis=2, dtype=np.float32)
    ours, theirs = ours - ours.mean(), theirs - theirs.mean(axis=1, keepdims=True)
    alike = theirs @ ours / (np.linalg.norm(theirs, axis=1) * np.linalg.norm(ours) + 1)
    return contrast + 0.3 * alike * seen.mean(axis=1)
