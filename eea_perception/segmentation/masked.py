"""Things that another program has segmented."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.observation import Setting
from ..scene.parts import Colour
from .appearance import Learnt
from .masks import islands, share_in, union_of
from .matching import match
from .target import BY_LEVEL, Sighting, Target
from .thing import Thing

LEAST_AREA = 16  # pixels
MOST_THINGS = 16


class Masked(Learnt):
    """Reads the masks of the eyes that have them, and the image of an eye that has none."""

    def __init__(self, spec: str, tables: Sequence[Array], masked_eyes: int) -> None:
        super().__init__(spec, tables)
        self._masked_eyes = masked_eyes

    def mistakes(self, other: Target, colours: Sequence[Colour]) -> bool:
        return other.spec == self.spec

    def views(self, pair: StereoPair) -> list[tuple[Array, Array]]:
        self._masked_eyes = len(pair.masks)
        return [(mask, BY_LEVEL) for mask in _as_images(pair)] + super().views(pair)[len(pair.masks) :]

    def adapt(self, eye: int, inside: Array, outside: Array) -> None:
        if eye >= self._masked_eyes:
            super().adapt(eye, inside, outside)


def masked_sightings(spec: str, pair: StereoPair, setting: Setting, taken: Array) -> list[Sighting]:
    """One for each separate patch of the left mask that is not tracked already."""
    sightings = []
    for patch in islands(pair.masks[0] > 0, LEAST_AREA, MOST_THINGS):
        if share_in(patch, taken) < 0.2:
            thing = Thing(pair, patch, setting)
            masks: tuple[Array, ...]
            if len(pair.masks) == 2:
                tables, masks = [thing.table, thing.table.copy()], (patch, _partner(pair, patch))
            else:
                tables, masks = thing.tables, thing.masks
            sightings.append(Sighting(Masked(spec, tables, len(pair.masks)), masks))
    return sightings


def _partner(pair: StereoPair, patch: Array) -> Array:
    """What the right mask has of a left patch."""
    found = match(pair, patch, _as_images(pair)[1], BY_LEVEL)
    given = pair.masks[1] > 0
    if not found:
        return np.zeros_like(given)
    expected = found.right_mask()
    patches = [
        other for other in islands(given) if max(share_in(other, expected), share_in(expected, other)) > 0.3
    ]
    return union_of(patches, given.shape) & found.right_extent()


@lru_cache(maxsize=1)
def _as_images(pair: StereoPair) -> list[Array]:
    """Black and white, whatever numbers the masks use."""
    return [cv2.threshold(mask, 0, 255, cv2.THRESH_BINARY)[1][..., None] for mask in pair.masks]
