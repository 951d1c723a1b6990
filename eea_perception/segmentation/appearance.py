"""Tables learnt from the colours on a thing and around it.

One frame shows few of the colours that a thing will take, so the samples are first varied as light varies
them: shaded, glossed, tinted, and mixed with the background as they are along an outline.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from ..scene.geometry import Array
from .masks import grown, shrunk, window_of
from .target import EVEN, LEVELS, SHIFT, Target

SAMPLES = 6000  # in each kind of variation
UNSEEN = 2.0  # weight, spread over all colours, of backgrounds that have not been seen yet
SKIN = np.array([125, 155, 205], np.float32)
SURE = 235  # odds
RATE = 0.3  # of the way to the new evidence that one adaptation goes
QUORUM = 3  # samples of a colour that teach it: the blends along a gripper's edge are rarer than that
_NEAR = (np.indices((4, 4, 4)).reshape(3, -1).T - 1) @ (LEVELS**2, LEVELS, 1)


class Learnt(Target):
    """One thing's appearance, which follows gradual changes of light and of background."""

    def __init__(self, spec: str, tables: Sequence[Array]) -> None:
        super().__init__(spec, tables, single=True)
        # A colour that was surely the thing's stays so, though a look-alike comes to stand beside it.
        self._floors = [(table.ravel() > SURE) * np.uint8(EVEN + 32) for table in tables]

    def adapt(self, eye: int, inside: Array, outside: Array) -> None:
        if not len(inside) or not len(outside):
            return
        table = self.tables[eye].reshape(-1)
        colours = np.concatenate([inside, outside])
        halves = np.broadcast_to(colours >> SHIFT + 1, (len(colours), 3)).clip(1, LEVELS // 2 - 2)
        cells, which = np.unique(halves @ (2 * LEVELS**2, 2 * LEVELS, 2), return_inverse=True)
        on = np.bincount(which[: len(inside)], minlength=len(cells))
        off = np.bincount(which[len(inside) :], minlength=len(cells))
        wanted = 255 * on / (on + off * (len(inside) / len(outside)))
        chosen = (on + off >= QUORUM) & (np.abs(wanted - table[cells]) > 40)
        near = cells[chosen, None] + _NEAR
        odds, wanted = table[near], wanted[chosen, None]
        # Only a neighbour of the thing's colours can become one, so whatever covers it does not.
        allowed = (wanted[:, 0] < EVEN) | (odds.max(axis=1) > EVEN)
        table[near[allowed]] = np.maximum(odds + RATE * (wanted - odds), self._floors[eye][near])[allowed]


def learn_table(image: Array, mask: Array) -> Array:
    """The odds that a colour belongs to the thing that the mask covers, rather than to anything else."""
    window = window_of(mask, 6 + round(0.4 * np.sqrt(np.count_nonzero(mask))))
    crop, held = image[window], mask[window]
    core = shrunk(held, 1)
    inside = _drawn(crop[core if core.any() else held])
    around = _drawn(crop[~grown(held, 2)])
    step = max(1, len(image) // 60)
    elsewhere = _drawn(image[::step, ::step][~mask[::step, ::step]])
    chance, _ = _dice()
    # Only a strong hue tells a thing in shade from a darker thing.
    vivid = np.clip(2.5 * (1 - (inside.min(axis=1) + 8) / (inside.max(axis=1) + 8)) - 0.3, 0.25, 1)[:, None]
    shaded = inside * np.exp(vivid * (2.1 * chance[0] - 1.4)) + vivid * 60 * chance[1] ** 6
    shadows = np.where(chance[2] < 0.6, around, elsewhere) * np.exp(1.5 * chance[3] - 1.2)
    intruders = (
        np.where(chance[4] < 0.75, 255, SKIN) * chance[5]
    )  # robots are grey, and hands are not the thing
    behind = np.where(chance[6] < 0.5, around, np.where(chance[6] < 0.75, shadows, intruders))
    blends = behind + chance[7] * (np.where(chance[8] < 0.6, inside, shaded) - behind)
    blend_is_thing = np.clip(3 * chance[7, :, 0] - 1, 0, 1)
    thing = [(inside, 0.6), (shaded, 0.5), (blends, 0.3 * blend_is_thing)]
    others = [
        (around, 0.5),
        (elsewhere, 0.2),
        (shadows, 0.3),
        (intruders, 0.15),
        (blends, 0.3 * (1 - blend_is_thing)),
    ]
    ours, theirs = (_varied_density(kinds) for kinds in (thing, others))
    odds = cv2.divide(ours, ours + theirs + np.float32(UNSEEN / LEVELS**3), scale=255, dtype=cv2.CV_8U)
    return odds.reshape((LEVELS,) * 3)


def cells_of(colours: Array, levels: int) -> Array:
    """Where colours (..., 3) fall in a flattened cube with this many levels a side."""
    steps = (colours * np.float32(levels / 256)).astype(np.int32).clip(0, levels - 1)
    return (steps[..., 0] * levels + steps[..., 1]) * levels + steps[..., 2]


def density(cells: Array, weights: Array, levels: int, spread: float) -> Array:
    """A histogram (levels, levels * levels), blurred along all three channels."""
    counts: Array = np.bincount(cells, weights, levels**3).astype(np.float32)
    blur, same = cv2.getGaussianKernel(5, spread, cv2.CV_32F), np.ones(1, np.float32)
    counts = cv2.sepFilter2D(counts.reshape(-1, levels), -1, blur, same, borderType=cv2.BORDER_REFLECT)
    for shape in ((-1, levels), (levels, -1)):
        counts = cv2.sepFilter2D(counts.reshape(shape), -1, same, blur, borderType=cv2.BORDER_REFLECT)
    return counts


def _varied_density(kinds: Sequence[tuple[Array, Array | float]]) -> Array:
    _, tints = _dice()
    cells = np.concatenate([cells_of(colours * tints, LEVELS) for colours, _ in kinds])
    weights = np.concatenate([np.broadcast_to(weight / SAMPLES, SAMPLES) for _, weight in kinds])
    return density(cells, weights, LEVELS, 1.1)


def _drawn(colours: Array) -> Array:
    """SAMPLES of these colours, in three channels; mid-grey if there are none."""
    if not len(colours):
        return np.full((SAMPLES, 3), EVEN, np.float32)
    drawn = colours[np.random.default_rng(len(colours)).integers(len(colours), size=SAMPLES)]
    return np.broadcast_to(drawn, (SAMPLES, 3)).astype(np.float32)


@cache
def _dice() -> tuple[Array, Array]:
    """Fixed uniform numbers (9, SAMPLES, 1), and small changes of exposure and white balance (SAMPLES, 3)."""
    random = np.random.default_rng(0)
    tints = 1 + random.laplace(0, 0.04, (SAMPLES, 1)) + random.laplace(0, 0.02, (SAMPLES, 3))
    return random.random((9, SAMPLES, 1), np.float32), tints.astype(np.float32)
