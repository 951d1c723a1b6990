"""What things are usually like, for the directions that outlines leave open.

Things stand upright, touch their support and do not sink into it, and are about as deep as they are wide. A
rod that ends on a neighbour ends at its middle, and a cap sits on the middle of a bottle. Each hint costs
little and no more once broken, so clear evidence overrules it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..rendering.genes import (
    AXES,
    BOX,
    CENTRE,
    HALF,
    SHAPE,
    SPHERE,
    STEP,
    Triple,
    along_axes,
    dot,
    farthest_point,
    normalised,
    plus,
    take_step,
    triple,
)
from ..scene.geometry import Array
from .scoring import NUDGE, add_products, step_units

_TILT, _OFF_MIDDLE = 0.03, 0.012  # radians; metres
UPRIGHT, CONTACT, ASPECT, RANGE, SUNK, NECK, JOIN, HINTS = 0, 3, 4, 6, 7, 8, 9, 14
CAP = HINTS - 1
_WEIGHTS = np.array([6, 6, 6, 4, 0.3, 0.3, 0.3, 15, 45, 4, 1, 4, 1, 2.5], float)
GREATEST_REWARD = float(_WEIGHTS[JOIN:].sum())  # a part must cost more, or one would be added just for that


class Hints(NamedTuple):
    """The surroundings, in the frame of the thing, whose origin is near its middle."""

    up: Array  # zero where it is not known
    floor: float  # the height of the support along `up`
    floor_std: float  # infinite where there is no support
    eye: Array  # where it was first seen from
    radius: float  # no part strays or grows much beyond this
    neck: Array = np.full(3, np.inf)  # a point over its middle, where one shows


@kernel
def _breadth(gene: Array, up: Triple) -> float:
    """Its greatest half size that is not upright."""
    x, y, z = along_axes(gene, up)
    return max(gene[HALF] * (abs(x) < 0.7), gene[HALF + 1] * (abs(y) < 0.7), gene[HALF + 2] * (abs(z) < 0.7))


@kernel
def _errors(gene: Array, genes: Array, index: int, hints: Hints) -> Array:
    """How far one part is from each hint, in its tolerance. Infinite for a join that does not apply."""
    errors, up, centre = np.zeros(HINTS), triple(hints.up, 0), triple(gene, CENTRE)
    sight = normalised(plus(centre, -1.0, triple(hints.eye, 0)))
    pixel = math.sqrt(dot(triple(hints.eye, 0), triple(hints.eye, 0))) / hints.eye[3]
    tilt = along_axes(gene, up)
    for n in range(3):
        level = abs(tilt[n]) < max(abs(tilt[0]), abs(tilt[1]), abs(tilt[2]))
        if gene[SHAPE] < BOX:
            level = gene[SHAPE] != SPHERE and (n == 2) == (abs(tilt[2]) < 0.7)
        errors[UPRIGHT + n] = tilt[n] / _TILT if level else 0.0
    lowest = dot(farthest_point(gene, plus((0.0, 0.0, 1e-9), -1.0, up)), up)
    errors[CONTACT] = (lowest - hints.floor) / max(2 * hints.floor_std, pixel)
    errors[SUNK] = min(errors[CONTACT] + 1, 0.0) / 4
    errors[ASPECT] = math.log(gene[HALF] / gene[HALF + 1])
    errors[ASPECT + 1] = 0.5 * math.log(gene[HALF] * gene[HALF + 1] / gene[HALF + 2] ** 2)
    errors[RANGE] = dot(centre, sight) / hints.radius
    axis, radius = triple(gene, AXES + 6), gene[HALF]
    # Across the rod and level, so that a handle may meet its head above or below the middle.
    unseen = plus(sight, -0.9 * dot(sight, up), up)
    unseen = normalised(plus(unseen, -dot(unseen, axis), axis))
    for side in range(2):
        end = plus(centre, (2 * side - 1) * gene[HALF + 2], axis)
        at, nearest = JOIN + 2 * side, math.inf
        errors[at] = errors[at + 1] = math.inf
        for other in range(len(genes) if gene[SHAPE] < BOX and gene[HALF + 2] > 1.5 * radius else 0):
            gap = plus(end, -1.0, triple(genes[other], CENTRE))
            size = max(genes[other, HALF], genes[other, HALF + 1], genes[other, HALF + 2])
            if other != index and dot(gap, gap) < min(nearest, 3 * size * size):
                nearest = dot(gap, gap)
                errors[at], errors[at + 1] = 4 * dot(gap, unseen) / radius, dot(gap, axis) / radius
    errors[CAP], behind = math.inf, normalised(plus(sight, -dot(sight, up), up))
    if hints.neck[0] < math.inf:
        errors[NECK] = dot(plus(centre, -1.0, triple(hints.neck, 0)), behind) / _OFF_MIDDLE
    for other in range(len(genes)):
        gap = plus(centre, -1.0, triple(genes[other], CENTRE))
        own, its = _breadth(gene, up), _breadth(genes[other], up)
        is_stacked = abs(dot(gap, up)) > 0.8 * math.sqrt(dot(gap, gap)) + pixel
        if other != index and is_stacked and min(own, its) < 0.75 * max(own, its):
            errors[CAP] = dot(gap, behind) / (0.7 * min(own, its))
    return errors


@kernel
def hint_loss(genes: Array, hints: Hints) -> float:
    """A join is a reward rather than a cost, so that a free end is no reason to prefer another shape."""
    total = 0.0
    for k in range(len(genes)):
        errors = _errors(genes[k], genes, k, hints)
        for n in range(HINTS):
            total += _WEIGHTS[n] * ((n < JOIN) - 1 / (1 + errors[n] ** 2))
    return total


@kernel
def add_hints(genes: Array, placed: Array, hints: Hints, eye: Array, slack: float, blocks: Array) -> None:
    """Add to the blocks of `scoring.linearise`, with every tolerance widened by `slack`."""
    slopes, step, nudged = np.zeros((STEP + 1, HINTS), np.float32), np.zeros(STEP), genes[0].copy()
    for k in range(len(genes)):
        errors, units = _errors(genes[k], genes, k, hints), step_units(placed[k], eye)
        for number in range(STEP + 1):
            change = errors
            if number < STEP:
                step[number] = NUDGE * units[number]
                take_step(genes[k], step, nudged)
                change = _errors(nudged, genes, k, hints)
                for n in range(HINTS):  # a jump means that the hint has switched to another axis or neighbour
                    jumped = not abs(change[n] - errors[n]) < 2
                    change[n] = 0.0 if jumped else (change[n] - errors[n]) / step[number]
                step[number] = 0
            for n in range(HINTS):
                root = math.sqrt(2 * _WEIGHTS[n]) / slack / (1 + (errors[n] / slack) ** 2)
                slopes[number, n] = root * change[n] if root > 0 else 0.0
        add_products(slopes, HINTS, blocks[k])
