"""A thing that has been cut out of the left image, and what follows from that for both eyes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane
from ..scene.observation import Setting
from .appearance import Learnt, learn_table
from .cut import Hints, cut_out
from .depth import depth_of
from .masks import (
    bounds_of,
    grown,
    islands,
    on_border,
    pixels_of,
    ring_of,
    share_in,
    shrunk,
    snapped,
    union_of,
    window_of,
)
from .matching import Match, match
from .occluders import occluders
from .printed import Pattern, Printed
from .specs import Rectangle
from .target import EVEN, Sighting, odds_of

SLACK = 2  # pixels by which a thing may overstep its rectangle
DEPTH_ODDS = 2.0
PRINTED_ERROR = 2.5  # pixels
CONFUSING = 0.08  # share of the thing, and of its surroundings, that colours get wrong
CLEAR_RISE = 5.0  # errors of height: depth cannot outline anything lower


@dataclass(frozen=True, eq=False)
class Thing:
    """Each step is taken only when asked for, since many candidates are dropped early."""

    pair: StereoPair
    mask: Array
    setting: Setting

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
        hidden = occluders(self.match, self.setting.up) if self.match else ()
        if self._is_confusing and all(mask.any() for mask in self.masks):
            patterns = [Pattern(*view) for view in zip(self.pair.images, self.masks, strict=True)]
            if all(pattern.is_rich for pattern in patterns):
                return Sighting(Printed(spec, self.tables, patterns), self.masks, hidden, PRINTED_ERROR)
        return Sighting(Learnt(spec, self.tables), self.masks, hidden)

    @cached_property
    def masks(self) -> tuple[Array, ...]:
        return (self.mask, self._right_mask()) if self.pair.rig.metric else (self.mask,)

    @cached_property
    def tables(self) -> list[Array]:
        """An eye that does not see the thing borrows the left one's."""
        others = zip(self.pair.images[1:], self.masks[1:], strict=True)
        return [
            self.table,
            *(learn_table(image, mask) if mask.any() else self.table.copy() for image, mask in others),
        ]

    @cached_property
    def _is_confusing(self) -> bool:
        """Whether colours alone get much of it, or of its surroundings, wrong."""
        window = window_of(self.mask, round(0.5 * math.sqrt(np.count_nonzero(self.mask))))
        mask, alike = self.mask[window], odds_of(self.table, self.pair.images[0][window]) > EVEN
        return share_in(shrunk(mask, 2), ~alike) + share_in(~grown(mask, 2), alike) > CONFUSING

    def _right_mask(self) -> Array:
        found, image = self.match, self.pair.images[1]
        if found is None or not (likely := found.right_mask()).any():
            return np.zeros(image.shape[:2], bool)
        if self._is_confusing and (carried := found.right_mask_by_depth()) is not None:
            return snapped(image, carried)
        hints = _depth_hints(self.pair, self.mask, self.setting.support, 1)
        mask = cut_out(image, found.right_extent(), likely, hints, self.mask)
        return self._completed(image, mask) if mask.any() else mask

    def _completed(self, image: Array, mask: Array) -> Array:
        """With what only the right eye sees of it, where nothing near has the thing's colours."""
        area = np.count_nonzero(self.mask)
        ours, theirs = (window_of(side, round(0.6 * math.sqrt(area))) for side in (self.mask, mask))
        alike = odds_of(self.table, self.pair.images[0][ours]) > EVEN
        if np.count_nonzero(shrunk(alike, 1) & ~self.mask[ours]) > 0.01 * area:
            return mask
        alike = odds_of(self.table, image[theirs]) > EVEN
        beyond = grown(shrunk(alike & ~mask[theirs], 2), 2)
        sides = [
            side for side in islands(beyond) if (grown(side, 1) & mask[theirs]).any() and not on_border(side)
        ]
        if not sides:
            return mask
        mask[theirs] |= union_of(sides, alike.shape)
        return snapped(image, mask)


def thing_within(pair: StereoPair, allowed: Array, likely: Array, setting: Setting) -> Thing:
    hints = _depth_hints(pair, likely, setting.support, 0)
    return Thing(pair, cut_out(pair.images[0], allowed, likely, hints), setting)


def thing_in_rectangle(pair: StereoPair, rectangle: Rectangle, setting: Setting) -> Thing:
    x, y, width, height = rectangle
    rows, columns = np.ogrid[: pair.images[0].shape[0], : pair.images[0].shape[1]]
    across, down = np.abs(columns - x - (width - 1) / 2), np.abs(rows - y - (height - 1) / 2)
    allowed = (across < width / 2 + SLACK) & (down < height / 2 + SLACK)
    return thing_within(pair, allowed, (across < 0.46 * width) & (down < 0.46 * height), setting)


def _is_on_open_ground(pair: StereoPair, likely: Array, support: Plane) -> bool:
    """Not so on a shelf or a belt, where the surroundings are raised too."""
    x, y, width, height = bounds_of(likely)
    below = np.column_stack([x + width * np.linspace(0, 1, 20), np.full(20, y + 1.25 * height)])
    depth = depth_of(pair)
    return bool(np.mean(np.abs(depth.rise(support, depth.points_at(pair.cameras[0], below))) < 1.5) > 0.5)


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
    points, textured = depth.points[::2, ::2], depth.textured[::2, ::2]
    behind = np.linalg.norm(points - camera.centre, axis=2) > distance + size + blur
    odds = np.zeros(behind.shape)
    if support and (top := np.percentile(depth.rise(support, sample), 90)) > CLEAR_RISE:
        raised = (depth.rise(support, points) >= 1) & ~behind
        # A thing's foot is as low as the surface, so the rows below a raised patch say nothing.
        foot = 1 + math.ceil(0.5 * size / distance * depth.camera.focal / top)
        flat = depth.rise(support, points) < 1
        flat[foot:] &= ~raised[:-foot]
        behind |= flat
        if _is_on_open_ground(pair, likely, support):
            # Dense stereo fattens what is near, so only the middle of a raised patch speaks for the thing.
            sure = shrunk(raised, 1) & shrunk(textured, 1)
            odds = DEPTH_ODDS * (0.3 * shrunk(raised, 2) + sure)
    odds = np.where(behind, -DEPTH_ODDS * (1 + 0.5 * textured), odds)
    told = odds != 0
    return Hints(camera.project(points[told]), odds[told], 2 * camera.focal / depth.camera.focal)
