"""How far a measured point is from a part's surface: the depth's counterpart of `miss`."""

from __future__ import annotations

import math

from ..compiled import inlined
from ..scene.geometry import Array
from .genes import (
    BOX,
    CENTRE,
    CYLINDER,
    HALF,
    ROUNDED_BOX,
    SHAPE,
    Triple,
    along_axes,
    dot,
    plus,
    rounding_of,
    triple,
)


@inlined
def _distance(gene: Array, point: Triple) -> float:
    """In the part's own coordinates; negative inside."""
    shape, half = gene[SHAPE], triple(gene, HALF)
    x, y, z = abs(point[0]) - half[0], abs(point[1]) - half[1], abs(point[2]) - half[2]
    if shape < BOX:
        radial = math.sqrt(point[0] * point[0] + point[1] * point[1])
        if shape != CYLINDER:
            return math.sqrt(radial * radial + max(z + half[0], 0.0) ** 2) - half[0]
        x, y = radial - half[0], -math.inf
    elif shape == ROUNDED_BOX:
        rounding = rounding_of(gene)
        x, y = x + rounding, y + rounding
        x, y = math.sqrt(max(x, 0.0) ** 2 + max(y, 0.0) ** 2) + min(max(x, y), 0.0) - rounding, -math.inf
    return math.sqrt(max(x, 0.0) ** 2 + max(y, 0.0) ** 2 + max(z, 0.0) ** 2) + min(max(x, y, z), 0.0)


@inlined
def gap_at(gene: Array, origin: Triple, ray: Triple, reach: float) -> float:
    """For the point `reach` along a ray; negative inside, and behind, since a far side cannot be seen."""
    start, way = along_axes(gene, plus(origin, -1.0, triple(gene, CENTRE))), along_axes(gene, ray)
    half = triple(gene, HALF)
    # The ray is deepest in the part about where it passes the middle, in proportion to each side.
    scaled = way[0] / half[0] ** 2, way[1] / half[1] ** 2, way[2] / half[2] ** 2
    deepest = -dot(start, scaled) / dot(way, scaled)
    gap = _distance(gene, plus(start, reach, way))
    if deepest >= reach:
        return gap
    return min(gap, _distance(gene, plus(start, deepest, way)))
