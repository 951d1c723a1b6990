"""A thing that has been cut out of the left image, and what follows from that for both eyes."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.observation import Setting
from .appearance import Learnt, learn_table
from .cut import cut_out
from .hints import depth_hints
from .masks import (
    grown,
    islands,
    on_border,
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
PLAIN_ERROR = 0.005  # of a thing's size: real things are no truer to any primitive
PRINTED_ERROR = 2.5  # pixels
CONFUSING = 0.08  # share of the thing, and of its surroundings, that colours get wrong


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
        error = PLAIN_ERROR * math.sqrt(np.count_nonzero(self.mask))
        sighting = Sighting(Learnt(spec, self.tables), self.masks, error=error)
        if self.match:
            sighting = replace(
                sighting, hidden=occluders(self.match, self.setting.up, self.masks), points=self.match.surface
            )
        if self._is_confusing and all(mask.any() for mask in self.masks):
            patterns = [Pattern(*view) for view in zip(self.pair.images, self.masks, strict=True)]
            if all(pattern.is_rich for pattern in patterns):
                return replace(sighting, target=Printed(spec, self.tables, patterns), error=PRINTED_ERROR)
        return sighting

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
        # In grey, a second cut would take in other shadows than the first, and the eyes would disagree.
        if image.shape[2] == 1 and (carried := found.right_mask_by_depth()) is not None:
            return snapped(image, carried)
        hints = depth_hints(self.pair, self.mask, self.setting.support, 1) if self._is_confusing else None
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
    hints = depth_hints(pair, likely, setting.support, 0)
    return Thing(pair, cut_out(pair.images[0], allowed, likely, hints), setting)


def thing_in_rectangle(pair: StereoPair, rectangle: Rectangle, setting: Setting) -> Thing:
    x, y, width, height = rectangle
    rows, columns = np.ogrid[: pair.images[0].shape[0], : pair.images[0].shape[1]]
    across, down = np.abs(columns - x - (width - 1) / 2), np.abs(rows - y - (height - 1) / 2)
    allowed = (across < width / 2 + SLACK) & (down < height / 2 + SLACK)
    return thing_within(pair, allowed, (across < 0.46 * width) & (down < 0.46 * height), setting)
