"""A thing that has been cut out of the left image, and what follows from that for both eyes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane
from .appearance import Learnt, learn_table
from .cut import Hints, cut_out
from .depth import depth_of
from .masks import pixels_of, ring_of, shrunk
from .matching import Match, match
from .specs import Rectangle
from .target import Sighting, odds_of

SLACK = 2  # pixels by which a thing may overstep its rectangle
DEPTH_ODDS = 2.0


@dataclass(frozen=True, eq=False)
class Thing:
    """Each step is taken only when asked for, since many candidates are dropped early."""

    pair: StereoPair
    mask: Array
    support: Plane | None

    @cached_property
    def table(self) -> Array:
        return learn_table(self.pair.images[0], self.mask)

    @cached_property
    def match(self) -> Match | None:
        return match(self.pair, self.mask, self.pair.images[1], self.table) if self.pair.rig.metric else None

    @property
    def stands_out(self) -> bool:
        """Whether its colours differ at all from those around it."""
        sides = self.mask, ring_of(self.mask, 1, 6)
        if not all(side.any() for side in sides):
            return False
        on, around = (odds_of(self.table, self.pair.images[0][side]).mean() for side in sides)
        return bool(on - around > 8)

    def sighting(self, spec: str) -> Sighting:
        """An eye that does not see the thing borrows the left one's table."""
        if not self.pair.rig.metric:
            return Sighting(Learnt(spec, [self.table]), (self.mask,))
        right = self._right_mask()
        table = learn_table(self.pair.images[1], right) if right.any() else self.table.copy()
        return Sighting(Learnt(spec, [self.table, table]), (self.mask, right))

    def _right_mask(self) -> Array:
        found, image = self.match, self.pair.images[1]
        if found is None or not (likely := found.right_mask()).any():
            return np.zeros(image.shape[:2], bool)
        hints = _depth_hints(self.pair, self.mask, self.support, 1)
        return cut_out(image, found.right_extent(), likely, hints, self.mask)


def thing_within(pair: StereoPair, allowed: Array, likely: Array, support: Plane | None) -> Thing:
    hints = _depth_hints(pair, likely, support, 0)
    return Thing(pair, cut_out(pair.images[0], allowed, likely, hints), support)


def thing_in_rectangle(pair: StereoPair, rectangle: Rectangle, support: Plane | None) -> Thing:
    x, y, width, height = rectangle
    rows, columns = np.ogrid[: pair.images[0].shape[0], : pair.images[0].shape[1]]
    across, down = np.abs(columns - x - (width - 1) / 2), np.abs(rows - y - (height - 1) / 2)
    allowed = (across < width / 2 + SLACK) & (down < height / 2 + SLACK)
    return thing_within(pair, allowed, (across < 0.46 * width) & (down < 0.46 * height), support)


def _depth_hints(pair: StereoPair, likely: Array, support: Plane | None, eye: int) -> Hints | None:
    """For one eye, what depth says of the thing that covers much of `likely` in the left."""
    if not pair.rig.metric:
        return None
    depth, camera = depth_of(pair), pair.cameras[eye]
    sample = depth.points_at(pair.cameras[0], pixels_of(likely, 400))
    sample = sample[depth.rise(support, sample) > 1 if support else np.isfinite(sample[:, 0])]
    if len(sample) < 100:
        return None
    distance = float(np.linalg.norm(np.median(sample, axis=0) - camera.centre))
    size = distance * math.sqrt(np.count_nonzero(likely)) / camera.focal
    blur = distance**2 / (depth.camera.focal * pair.rig.baseline)
    points = depth.points[::2, ::2]
    behind = np.linalg.norm(points - camera.centre, axis=2) > distance + size + blur
    raised = np.zeros_like(behind)
    if support:
        behind |= depth.rise(support, points) < 1
        # Dense stereo fattens what is near, so only the middle of a raised patch speaks for the thing.
        raised = shrunk(np.isfinite(points[..., 0]) & ~behind, 2)
    told = behind | raised
    odds = np.where(raised[told], 0.5 * DEPTH_ODDS, -DEPTH_ODDS)
    return Hints(camera.project(points[told]), odds, 2 * camera.focal / depth.camera.focal)
