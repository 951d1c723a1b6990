"""What a model pays for being complicated or unlikely, beside its loss."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..rendering.genes import AXES, BOX, CENTRE, HALF, SHAPE, SHAPES, SPHERE, axes_of, gene_of
from ..scene.geometry import Array
from .hints import GREATEST_REWARD, Hints

LEAST_NOISE, MOST_NOISE = 0.25, 1.2  # of an edge, in pixels
# As loss for each edge read: a part, by shape.
_PART_COSTS = (0.045, 0.061, 0.059, 0.075)
_FLAT_COST = 0.08


def parsimony(genes: Array, hints: Hints, edges: int, noise: float) -> float:
    """Rough edges are often wrong for a stretch, so they make parts dearer.

    A flat part that happens to face the camera can mimic any outline, and is seldom what is there.
    """
    x, y, z = hints.eye[:3].tolist()
    cost = 0.0
    for gene in genes.tolist():
        (thin, axis), (middle, _), _ = sorted((half, n) for n, half in enumerate(gene[HALF:]))
        a, b, c = gene[AXES + 3 * axis : AXES + 3 * axis + 3]
        facing = (a * x + b * y + c * z) ** 2 / (x * x + y * y + z * z)
        cost += _PART_COSTS[int(gene[SHAPE])] + _FLAT_COST * facing * min(
            max(math.log(middle / thin / 1.5), 0), 1.5
        )
    return math.sqrt(noise / LEAST_NOISE) * edges * cost + GREATEST_REWARD * len(genes)


def filling(shape: int, centre: Array, axes: Array, half: Array) -> Array:
    """A shape that fills this box, lying along its longest side."""
    order = np.roll([0, 1, 2], 2 - half.argmax())
    across = half[order[:2]]
    if shape != BOX:
        across = np.full(2, across.max() if shape == SPHERE else across.mean())
    return gene_of(shape, centre, axes[order], np.append(across, half.max()))


def relatives(genes: Array, fewest: int) -> Iterator[Array]:
    """Every model that differs by one part: without it, or with another shape in its place."""
    for k, gene in enumerate(genes):
        if len(genes) > fewest:
            yield np.delete(genes, k, 0)
        for shape in set(range(len(SHAPES))) - {int(gene[SHAPE])}:
            child = genes.copy()
            child[k] = filling(shape, gene[CENTRE:AXES], axes_of(gene), gene[HALF:])
            yield child
