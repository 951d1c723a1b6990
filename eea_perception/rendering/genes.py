"""Parts as rows of numbers, the form that kernels and evolution work on.

A row holds the shape's index, the centre, the three axes one after another, and the three half sizes.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ..compiled import inlined, kernel
from ..scene.geometry import Array, make_pose
from ..scene.parts import Part, Shape

# Many tins and bottles are boxes whose edges along z are rounded. A sharp box with the same outline is far
# too thin, so they are fitted as what they are, and reported as the box round that.
SHAPES = (*Shape, Shape.BOX)
SPHERE, CAPSULE, CYLINDER, BOX, ROUNDED_BOX = range(5)
_ROUNDING = 0.7  # the radius of those edges, over the lesser half width
SHAPE, CENTRE, AXES, HALF, GENES = 0, 1, 4, 13, 16

# A part changes by a step of nine numbers: shifts along its own axes, turns about them, and half sizes.
STEP = 9
FREE = np.array(
    [
        [1, 1, 1, 0, 0, 0, 1, 0, 0],
        [1, 1, 1, 1, 1, 0, 1, 0, 1],
        [1, 1, 1, 1, 1, 0, 1, 0, 1],
        [1, 1, 1, 1, 1, 1, 1, 1, 1],
        [1, 1, 1, 1, 1, 1, 1, 1, 1],
    ],
    bool,
)  # by shape: the numbers that change its look

Triple = tuple[float, float, float]


def gene_of(shape: int, centre: Array, axes: Array, half: Array) -> Array:
    """One row; `axes` has an axis in each row."""
    gene = np.concatenate([(shape,), centre, axes.ravel(), half])
    keep_shape(gene)
    return gene


def genes_of(parts: Iterable[Part]) -> Array:
    rows = [gene_of(SHAPES.index(p.shape), p.position, p.rotation.T, p.size / 2) for p in parts]
    return np.array(rows).reshape(-1, GENES)


def parts_of(genes: Array) -> list[Part]:
    return [Part(SHAPES[int(g[SHAPE])], make_pose(g[CENTRE:AXES], axes_of(g).T), 2 * g[HALF:]) for g in genes]


def axes_of(gene: Array) -> Array:
    return gene[AXES:HALF].reshape(3, 3)


@inlined
def triple(row: Array, start: int) -> Triple:
    return row[start], row[start + 1], row[start + 2]


@inlined
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def plus(a: Triple, scale: float, b: Triple) -> Triple:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@inlined
def normalised(a: Triple) -> Triple:
    return plus((0.0, 0.0, 0.0), 1 / math.sqrt(dot(a, a) + 1e-30), a)


@inlined
def rounding_of(gene: Array) -> float:
    return _ROUNDING * min(gene[HALF], gene[HALF + 1]) if gene[SHAPE] == ROUNDED_BOX else 0.0


@inlined
def along_axes(gene: Array, vector: Triple) -> Triple:
    """A vector in the part's own coordinates."""
    return (
        dot(triple(gene, AXES), vector),
        dot(triple(gene, AXES + 3), vector),
        dot(triple(gene, AXES + 6), vector),
    )


@inlined
def from_axes(gene: Array, local: Triple) -> Triple:
    vector = plus((0.0, 0.0, 0.0), local[0], triple(gene, AXES))
    return plus(plus(vector, local[1], triple(gene, AXES + 3)), local[2], triple(gene, AXES + 6))


@kernel
def turned(vector: Triple, turn: Triple) -> Triple:
    """Rodrigues' formula."""
    angle, axis = math.sqrt(dot(turn, turn)), normalised(turn)
    across = cross(axis, vector)
    return plus(plus(vector, math.sin(angle), across), 1 - math.cos(angle), cross(axis, across))


@kernel
def keep_shape(gene: Array) -> None:
    """Round shapes have one radius, and a capsule is at least as long as its caps."""
    if gene[SHAPE] < BOX:
        gene[HALF + 1] = gene[HALF]
    if gene[SHAPE] == SPHERE or (gene[SHAPE] == CAPSULE and gene[HALF + 2] < gene[HALF]):
        gene[HALF + 2] = gene[HALF]


@kernel
def take_step(gene: Array, step: Array, changed: Array) -> None:
    """`changed` may be `gene` itself."""
    shift, turn = from_axes(gene, triple(step, 0)), from_axes(gene, triple(step, 3))
    changed[SHAPE] = gene[SHAPE]
    for n in range(3):
        at = AXES + 3 * n
        changed[at], changed[at + 1], changed[at + 2] = turned(triple(gene, at), turn)
        changed[CENTRE + n] = gene[CENTRE + n] + shift[n]
        changed[HALF + n] = gene[HALF + n] + step[6 + n]
    keep_shape(changed)


@kernel
def moved(genes: Array, pose: Array) -> Array:
    """The rows, carried by a pose."""
    result = genes.copy()
    for k in range(len(genes)):
        for at in range(CENTRE, HALF, 3):
            for n in range(3):
                shift = pose[n, 3] if at == CENTRE else 0.0
                result[k, at + n] = dot(triple(pose[n], 0), triple(genes[k], at)) + shift
    return result


@kernel
def farthest_point(gene: Array, direction: Triple) -> Triple:
    """The point of the part that lies farthest along a direction."""
    x, y, z = along_axes(gene, normalised(direction))
    radius, end = gene[HALF], math.copysign(gene[HALF + 2], z)
    if gene[SHAPE] >= BOX:
        rounding = rounding_of(gene)
        scale = rounding / math.sqrt(x * x + y * y + 1e-30)
        local = (
            math.copysign(radius - rounding, x) + scale * x,
            math.copysign(gene[HALF + 1] - rounding, y) + scale * y,
            end,
        )
    elif gene[SHAPE] == CYLINDER:
        scale = radius / math.sqrt(x * x + y * y + 1e-30)
        local = (scale * x, scale * y, end)
    else:
        local = (radius * x, radius * y, radius * z + end - math.copysign(radius, z))
    return plus(triple(gene, CENTRE), 1.0, from_axes(gene, local))
