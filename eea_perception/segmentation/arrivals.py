"""Noticing, from a few pixels every few frames, that a new look for things is worth its cost."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..scene.geometry import Array
from .masks import grown, in_colour, painted, reaching_border, resized
from .regions import differences, is_vivid

Claimed = Callable[[], Sequence[Sequence[Array]]]  # for each eye, the convex outlines (n, 2) of tracked parts

PERIOD = 6  # frames between glances
CELLS = 2000  # pixels that a glance reads
# Glances for which a sign must last: a new colour apart from the arm; any other change; and any other
# change where things may have no colour to show.
CLEAR_SIGN, FAINT_SIGN, FAINT_SIGN_ON_GREY = 2, 15, 5
LONGEST_WAIT = 60  # glances between looks that keep finding nothing
CHANGE = 0.25  # of brightness
_SUM = np.ones(3, np.float32)


class Grid:
    """A coarse grid over the left image, read on some frames only."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.step = max(1, round(np.sqrt(shape[0] * shape[1] / CELLS)))
        self._frames = self._glances = self._wait = 0

    def read(self, image: Array) -> Array:
        return image[self.step // 2 :: self.step, self.step // 2 :: self.step]

    def covered(self, cells: Array, outlines: Sequence[Array]) -> Array:
        """The cells that are under these outlines or beside them."""
        return grown(
            painted(cells.shape, [(outline - self.step // 2) / self.step for outline in outlines]), 1
        )

    def is_due(self) -> bool:
        """Call once a frame."""
        self._frames += 1
        if self._frames % PERIOD:
            return False
        self._glances += 1
        return self._glances > self._wait

    def looked(self, found: bool) -> None:
        """Each look that finds nothing doubles the wait for the next."""
        self._glances, self._wait = 0, 0 if found else min(2 * self._wait + 1, LONGEST_WAIT)


class Watch:
    """Compares the grid with how it was at the last look. What reaches the border is arm, hand or wall."""

    def __init__(self, grid: Grid, image: Array, ground: Array | None) -> None:
        self._grid, self._ground, self._shape = grid, ground, image.shape
        self._then = self._last = in_colour(grid.read(image)).astype(np.float32)
        self._was_attached = reaching_border(self._foreign(self._then))
        self._ground_is_grey = ground is not None and differences(ground, ground.mean(keepdims=True)) < 1.3
        self._faint_sign = FAINT_SIGN_ON_GREY if self._ground_is_grey else FAINT_SIGN
        self._signs = self._was_attached
        self._clear_for = 0
        self._faint_for = np.zeros(self._was_attached.shape, int)

    def sees_arrival(self, image: Array, claimed: Claimed) -> bool:
        now = in_colour(self._grid.read(image)).astype(np.float32)
        gains = _gains(now, self._then)
        exposure = np.partition(gains.ravel(), gains.size // 2)[gains.size // 2]
        recoloured = differences(now, self._then * np.exp(exposure)) > 1.3
        changed = recoloured | (np.abs(gains - exposure) > CHANGE)
        still, self._last = np.abs(_gains(now, self._last)) < CHANGE / 2, now
        if not changed.any():
            self._clear_for = self._faint_for[:] = 0
            return False
        free = ~self._grid.covered(changed, claimed()[0])
        faint = changed & free & ~reaching_border(changed & free)
        clear = faint & recoloured
        if self._ground is not None:
            foreign = self._foreign(now) & free
            loose = foreign & ~reaching_border(foreign)
            vivid = foreign & recoloured & is_vivid(now)
            # What the arm has let go of has not changed, but is loose now.
            let_go = self._was_attached & ~changed
            clear = loose & (clear | let_go) | vivid & ~reaching_border(vivid)
            # On grey ground, a grey thing cannot be told from a shadow without depth.
            faint &= foreign & ~self._was_attached | self._ground_is_grey & (
                np.abs(_gains(now, self._ground) - exposure) > CHANGE
            )
        self._signs = changed | clear
        self._clear_for = self._clear_for + 1 if _is_sign(clear) else 0
        self._faint_for = (self._faint_for + 1) * (faint & still)
        return self._clear_for >= CLEAR_SIGN or _is_sign(self._faint_for >= self._faint_sign)

    def signs(self) -> Array:
        """The raw pixels, to within a cell, at which the last glance saw a change."""
        return resized(grown(self._signs, 1), self._shape)

    def _foreign(self, cells: Array) -> Array:
        if self._ground is None:
            return np.ones(cells.shape[:2], bool)
        return differences(cells, self._ground) > 1.3


def _gains(now: Array, then: Array) -> Array:
    """The logarithm of how much brighter each colour is."""
    return np.log((now @ _SUM + 30) / (then @ _SUM + 30))


def _is_sign(cells: Array) -> bool:
    """Two cells side by side: one alone is mostly an edge that has shifted."""
    return bool((cells[1:] & cells[:-1]).any() or (cells[:, 1:] & cells[:, :-1]).any())
