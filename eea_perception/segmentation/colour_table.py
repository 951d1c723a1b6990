"""A target that is a colour: a table that says, for any pixel's value, whether it is the object's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.parts import Colour

LEVELS = 64  # of each channel in a table
SHIFT = 2  # from eight bits to those levels
EVEN = 128  # the odds at which a colour is as likely to be the object's as not
# The table that reads a mask, given as a grey image.
BY_LEVEL = np.broadcast_to(np.arange(0, 256, 1 << SHIFT, dtype=np.uint8), (LEVELS,) * 3).copy()


def odds_of(table: Array, colours: Array) -> Array:
    """Look up uint8 colours of shape (..., 3), or grey levels of shape (..., 1)."""
    blue, green, red = np.moveaxis(np.broadcast_to(colours >> SHIFT, (*colours.shape[:-1], 3)), -1, 0)
    return table[blue, green, red]


class ColourTable:
    """Its tables give log odds as uint8: 0 is never the object, EVEN unknown, 255 always."""

    def __init__(self, spec: str, tables: Sequence[Array]) -> None:
        self.spec = spec
        self.tables = list(tables)  # for each eye, (LEVELS,) * 3 by blue, green, red

    def views(self, pair: StereoPair) -> list[tuple[Array, Array]]:
        """For each eye, the image to read and the table to read it by."""
        return list(zip(pair.images, self.tables, strict=False))

    def takes(self, colours: Sequence[Colour]) -> bool:
        """Whether it takes a thing with any of these colours for its own."""
        levels = np.rint(255 * np.clip(colours, 0, 1)).astype(np.uint8)[:, ::-1]
        return bool((odds_of(self.tables[0], levels) > EVEN).any())
