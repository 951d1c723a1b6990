"""What a model pays for being complicated or unlikely, beside its loss."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from ..rendering.genes import (
    AXES,
    BOX,
    CAPSULE,
    CENTRE,
    CYLINDER,
    HALF,
    ROUNDED_BOX,
    SHAPE,
    SPHERE,
    axes_of,
    gene_of,
)
from ..scene.geometry import Array
from .hints import GREATEST_REWARD, Hints

LEAST_NOISE, MOST_NOISE = 0.25, 1.2  # of an edge, in pixels
# As loss for each edge read: a part, by shape.
_PART_COSTS = (0.045, 0.077, 0.075, 0.09, 0.11)
_COINCIDENCE_COST = 0.15
_BULGE_COST = 0.4  # a part that is mostly buried in another, such as a ball's glow on the table
_ADRIFT_COST = 0.4  # a part that touches no other, such as one on a finger or on false depths
_BULK_COST = 2.5  # in all, not for each edge: it only decides what no edge shows
_UNSTEADY_COST = 0.04  # a short cylinder on its rim would roll away, and a capsule on its end would fall
_CAPLESS_COST = 0.15  # one part, for a thing that has a neck
_PLATE, _SHEET, _PLATE_COST = 1.7, 4.5, 0.2  # breadth over thickness, of a part and of a whole thing
_SPECK, _SPECK_COST = 0.5, 0.8  # a share of the largest part


def parsimony(genes: Array, hints: Hints, edges: float, noise: float, is_rough: bool) -> float:
    """Rough edges are often wrong for a stretch, so they make parts dearer.

    A flat part that happens to face the camera, or a long one that points at it, can mimic many outlines and
    is seldom what is there. A speck beside a large part is more often a shadow or a reflection than a part.
    A real thing's outline `is_rough`, and plates would be stuck on it to trace that.
    """
    (x, y, z), up = hints.eye[:3].tolist(), hints.up.tolist()
    rows, cost = genes.tolist(), 0.0
    largest = max(sorted(gene[HALF:])[1] for gene in rows)  # by breadth, so that a long rod dwarfs nothing
    for gene in rows:
        (thin, first), (middle, _), (long, last) = sorted((half, n) for n, half in enumerate(gene[HALF:]))
        cost += _PART_COSTS[int(gene[SHAPE])] + _SPECK_COST * max(1 - long / largest / _SPECK, 0)
        if any(_is_buried(gene, host, is_rough) for host in rows if host is not gene):
            cost += _BULGE_COST
        if (
            is_rough
            and len(rows) > 1
            and not any(_may_touch(gene, other) for other in rows if other is not gene)
        ):
            cost += _ADRIFT_COST
        for axis, ratio in ((first, middle / thin), (last, long / middle)):
            a, b, c = gene[AXES + 3 * axis : AXES + 3 * axis + 3]
            facing = (a * x + b * y + c * z) ** 2 / (x * x + y * y + z * z)
            cost += _COINCIDENCE_COST * facing**2 * min(max(math.log(ratio / 1.4), 0), 1.5)
        cost += (
            is_rough * _PLATE_COST * max(math.log(middle / thin / (_PLATE if len(rows) > 1 else _SHEET)), 0)
        )
        axis_up = sum(a * b for a, b in zip(gene[AXES + 6 : HALF], up, strict=True))
        if gene[SHAPE] == CYLINDER and gene[HALF + 2] < 1.3 * gene[HALF] and abs(axis_up) < 0.7 and any(up):
            cost += _UNSTEADY_COST
        if gene[SHAPE] == CAPSULE and len(rows) == 1 and abs(axis_up) > 0.7:
            cost += _UNSTEADY_COST
    if len(rows) == 1 and math.isfinite(hints.neck[0]):
        cost += _CAPLESS_COST
    bulk = math.log(sum(math.prod(gene[HALF:]) for gene in rows) / hints.radius**3)
    return math.sqrt(noise / LEAST_NOISE) * edges * cost + GREATEST_REWARD * len(genes) + _BULK_COST * bulk


def _is_buried(gene: list[float], host: list[float], is_rough: bool) -> bool:
    """A rough outline would also be traced by a second part of about one size, in about one place."""
    apart, room = math.dist(gene[CENTRE:AXES], host[CENTRE:AXES]), min(host[HALF:])
    return apart < room and max(gene[HALF:]) < room * (2 if is_rough else 1)


def _may_touch(first: list[float], second: list[float]) -> bool:
    reaches = (
        max(gene[HALF:]) if gene[SHAPE] in (SPHERE, CAPSULE) else math.hypot(*gene[HALF:])
        for gene in (first, second)
    )
    return math.dist(first[CENTRE:AXES], second[CENTRE:AXES]) < sum(reaches)


def filling(shape: int, centre: Array, axes: Array, half: Array, along: int | None = None) -> Array:
    """A shape that fills this box, lying along one of its sides: by default the longest."""
    along = int(half.argmax()) if along is None else along
    order = np.roll([0, 1, 2], 2 - along)
    across = half[order[:2]]
    if shape < BOX:
        across = np.full(2, across.max() if shape == SPHERE else across.mean())
    return gene_of(shape, centre, axes[order], np.append(across, half[along]))


def relatives(genes: Array, fewest: int, is_rough: bool) -> Iterator[Array]:
    """Every model that differs by one part: without it, or with another shape in its place."""
    for k, gene in enumerate(genes):
        if len(genes) > fewest:
            yield np.delete(genes, k, 0)
        others = [(shape, None) for shape in range(ROUNDED_BOX) if shape != gene[SHAPE]]
        discs = [(CYLINDER, int(axis)) for axis in np.argsort(gene[HALF:])[:2] if gene[SHAPE] != SPHERE]
        rounded = [(ROUNDED_BOX, axis) for axis in range(3 if is_rough and gene[SHAPE] != SPHERE else 0)]
        for shape, along in [*others, *discs, *rounded]:
            child = genes.copy()
            child[k] = filling(shape, gene[CENTRE:AXES], axes_of(gene), gene[HALF:], along)
            yield child


def trimmed(genes: Array, boxes: bool) -> Iterator[Array]:
    """Every model with one end of a rod, or maybe of a box, cut back. No slope does that far from an edge."""
    for k, axis, end, share in product(range(len(genes)), range(3), (-1, 1), (0.12, 0.3)):
        is_rod = axis == 2 and genes[k, HALF + 2] > 2 * genes[k, HALF]
        if boxes if genes[k, SHAPE] >= BOX else is_rod:
            child = genes.copy()
            child[k, CENTRE:AXES] += end * share * genes[k, HALF + axis] * axes_of(genes[k])[axis]
            child[k, HALF + axis] *= 1 - share
            yield child
