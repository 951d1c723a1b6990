"""What the modeler is told to look for: a table that says, for any colour, whether it is the object's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.parts import Colour

LEVELS = 64  # of each channel in a table
SHIFT = 2  # from eight bits to those levels
EVEN = 128  # the odds at which a colour is as likely to be the object's as not
# The table that reads a mask, given as a grey image.
BY_LEVEL = np.broadcast_to(np.linspace(0, 255, LEVELS).astype(np.uint8), (LEVELS,) * 3).copy()


def odds_of(table: Array, colours: Array) -> Array:
    """Look up uint8 colours of shape (..., 3), or grey levels of shape (..., 1)."""
    blue, green, red = np.moveaxis(np.broadcast_to(colours >> SHIFT, (*colours.shape[:-1], 3)), -1, 0)
    return table[blue, green, red]


class Target:
    """One appearance. Its tables give log odds as uint8: 0 is never the object, EVEN unknown, 255 always."""

    def __init__(self, spec: str, tables: Sequence[Array], single: bool = False) -> None:
        self.spec = spec
        self.tables = list(tables)  # for each eye, (LEVELS,) * 3 by blue, green, red
        self.single = single  # it was learnt from one thing, so others that look like it do not count
        self.pixels = 0  # that the last `views` read

    def views(self, pair: StereoPair) -> list[tuple[Array, Array]]:
        """For each eye, the image to read and the table to read it by."""
        return list(zip(pair.images, self.tables, strict=False))

    def mistakes(self, other: Target, colours: Sequence[Colour]) -> bool:
        """Whether it takes a thing of that target, in those colours, for its own."""
        levels = np.rint(255 * np.clip(colours, 0, 1)).astype(np.uint8)[:, ::-1]
        return other is self or bool((odds_of(self.tables[0], levels) > EVEN).any())

    def adapt(self, eye: int, inside: Array, outside: Array) -> None:
        """Learn from colours (n, channels) read on the thing and around it. A named colour does not."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """One thing whose appearance has just been learnt, and the pixels that it covers."""

    target: Target
    masks: tuple[Array, ...]  # for each eye, bool (height, width); may be empty of pixels in the right eye
    hidden: tuple[Array, ...] = ()  # if any, likewise: where something nearer may cover its outline
    error: float = 0.0  # pixels by which the masks may be off, where that is more than rounding
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))  # on it, where texture shows its depth
