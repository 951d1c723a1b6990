"""A ray caster over rows of genes: the nearest part along each ray, its depth and normal, and how it is lit.

Rays are a float32 array (6, n): origins, then unit directions. A part that holds a ray's origin is not seen.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..compiled import inlined, kernel
from ..scene.geometry import Array, Plane
from ..scene.observation import Light
from .genes import (
    AXES,
    BOX,
    CENTRE,
    CYLINDER,
    HALF,
    SHAPE,
    Triple,
    along_axes,
    dot,
    from_axes,
    normalised,
    plus,
    triple,
)
from .miss import ONE, ZERO, f32

_FAR, _TINY = f32(np.inf), f32(1e-12)


class Hits(NamedTuple):
    index: Array  # type: ignore[assignment]  # (n,) of the nearest part; -1 for the floor and for nothing
    depth: Array  # (n,) along the ray; infinite where there is nothing
    normal: Array  # (3, n) outwards; zero where there is nothing


def bundle(origins: ArrayLike, directions: ArrayLike) -> Array:
    """Rays from origins and unit directions, each (n, 3) or (3,)."""
    fields = np.broadcast_arrays(np.reshape(origins, (-1, 3)), np.reshape(directions, (-1, 3)))
    return np.ascontiguousarray(np.hstack(fields).T, np.float32)


def cast(genes: Array, rays: Array, floor: Plane | None = None) -> Hits:
    """What each ray meets first. The floor is seen from above only."""
    count = rays.shape[1]
    hits = Hits(np.empty(count, np.int32), np.empty(count, np.float32), np.empty((3, count), np.float32))
    plane = np.zeros(4, np.float32) if floor is None else np.array((*floor.normal, floor.offset), np.float32)
    fill_hits(genes, rays, plane, *hits)
    return hits


def exposure(genes: Array, rays: Array, hits: Hits, direction: Array, shadowed_parts: bool = True) -> Array:
    """For each hit, the cosine to a light that travels in this direction; 0 facing away and in shadow.

    Shadows always fall on the floor, and on other parts too unless `shadowed_parts` is off.
    """
    cosines = np.empty(rays.shape[1], np.float32)
    fill_exposure(genes, rays, *hits, np.asarray(direction, np.float32), shadowed_parts, cosines)
    return cosines


def shade(genes: Array, colours: ArrayLike, rays: Array, light: Light, floor: Plane | None = None) -> Array:
    """Red, green and blue (n, 3) from 0 to 1, given each part's colour; black where there is nothing."""
    hits = cast(genes, rays, floor)
    lit = light.ambient + exposure(genes, rays, hits, light.direction)[:, None] * light.diffuse
    palette = np.vstack([np.reshape(colours, (-1, 3)), light.floor])
    return np.clip(lit * palette[hits.index], 0, 1) * np.isfinite(hits.depth)[:, None]


@inlined
def _single(gene: Array, start: int) -> Triple:
    return f32(gene[start]), f32(gene[start + 1]), f32(gene[start + 2])


@inlined
def _slab(origin: float, direction: float, half: float) -> tuple[float, float]:
    """Where a line enters and leaves the space between two parallel faces."""
    inverse = ONE / (direction if abs(direction) > _TINY else _TINY)
    middle, reach = -origin * inverse, half * abs(inverse)
    return middle - reach, middle + reach


@inlined
def _round(o: Triple, d: Triple, radius: float) -> tuple[float, float]:
    """Where a line enters and leaves a ball at the origin or, with no z in `o` and `d`, an endless tube."""
    inverse = ONE / (dot(d, d) + _TINY)
    middle = -dot(o, d) * inverse
    nearest = plus(o, middle, d)
    within = radius * radius - dot(nearest, nearest)
    reach = math.sqrt(abs(within) * inverse) if within >= 0 else -_FAR
    return middle - reach, middle + reach


@inlined
def _enter_box(o: Triple, d: Triple, half: Triple) -> float:
    x, y, z = _slab(o[0], d[0], half[0]), _slab(o[1], d[1], half[1]), _slab(o[2], d[2], half[2])
    enter = max(x[0], y[0], z[0])
    return enter if enter <= min(x[1], y[1], z[1]) else _FAR


@inlined
def _enter_cylinder(o: Triple, d: Triple, radius: float, half_length: float) -> float:
    tube, ends = _round((o[0], o[1], ZERO), (d[0], d[1], ZERO), radius), _slab(o[2], d[2], half_length)
    enter = max(tube[0], ends[0])
    return enter if enter <= min(tube[1], ends[1]) else _FAR


@inlined
def _enter_capsule(o: Triple, d: Triple, radius: float, half_shaft: float) -> float:
    top = _round((o[0], o[1], o[2] - half_shaft), d, radius)[0]
    bottom = _round((o[0], o[1], o[2] + half_shaft), d, radius)[0]
    return min(top, bottom, _enter_cylinder(o, d, radius, half_shaft))


@inlined
def _local(centre: Triple, axes: tuple[Triple, ...], rays: Array, n: int) -> tuple[Triple, Triple]:
    """A ray's origin and direction in a part's own coordinates."""
    o = (rays[0, n] - centre[0], rays[1, n] - centre[1], rays[2, n] - centre[2])
    d = (rays[3, n], rays[4, n], rays[5, n])
    a, b, c = axes
    return (dot(a, o), dot(b, o), dot(c, o)), (dot(a, d), dot(b, d), dot(c, d))


@kernel
def _fill_nearest(genes: Array, rays: Array, index: Array, depth: Array) -> None:
    """Lower each depth to that of the nearest part, and note that part. A loop for each shape vectorises."""
    count = len(index)
    enter = np.empty(count, np.float32)
    for number in range(len(genes)):
        gene = genes[number]
        centre, half = _single(gene, CENTRE), _single(gene, HALF)
        axes = (_single(gene, AXES), _single(gene, AXES + 3), _single(gene, AXES + 6))
        if gene[SHAPE] >= BOX:
            for n in range(count):
                o, d = _local(centre, axes, rays, n)
                enter[n] = _enter_box(o, d, half)
        elif gene[SHAPE] == CYLINDER:
            for n in range(count):
                o, d = _local(centre, axes, rays, n)
                enter[n] = _enter_cylinder(o, d, half[0], half[2])
        else:
            for n in range(count):
                o, d = _local(centre, axes, rays, n)
                enter[n] = _enter_capsule(o, d, half[0], half[2] - half[0])
        for n in range(count):
            nearer = (enter[n] > 0) & (enter[n] < depth[n])
            index[n] = np.int32(number) if nearer else index[n]
            depth[n] = enter[n] if nearer else depth[n]


@inlined
def _normal(gene: Array, point: Triple) -> Triple:
    """At a point on the part's surface."""
    x, y, z = along_axes(gene, plus(point, -1.0, triple(gene, CENTRE)))
    half = triple(gene, HALF)
    if gene[SHAPE] >= BOX:
        a, b, c = abs(x) - half[0], abs(y) - half[1], abs(z) - half[2]
        x, y, z = x * (a >= max(b, c)), y * (a < b >= c), z * (c > max(a, b))
    elif gene[SHAPE] == CYLINDER:
        side = math.sqrt(x * x + y * y) - half[0] > abs(z) - half[2]
        x, y, z = x * side, y * side, z * (not side)
    else:
        z -= min(max(z, half[0] - half[2]), half[2] - half[0])
    return from_axes(gene, normalised((x, y, z)))


@inlined
def _point(rays: Array, n: int, depth: float) -> Triple:
    return plus((rays[0, n], rays[1, n], rays[2, n]), depth, (rays[3, n], rays[4, n], rays[5, n]))


@kernel
def fill_hits(genes: Array, rays: Array, floor: Array, index: Array, depth: Array, normal: Array) -> None:
    """`cast` for other kernels. The floor is its normal and offset, or zeros for none."""
    a, b, c, offset = floor[0], floor[1], floor[2], floor[3]
    for n in range(len(index)):
        height = a * rays[0, n] + b * rays[1, n] + c * rays[2, n] - offset
        descent = -(a * rays[3, n] + b * rays[4, n] + c * rays[5, n])
        index[n], depth[n] = -1, height / descent if (height > 0) & (descent > 0) else _FAR
    _fill_nearest(genes, rays, index, depth)
    for n in range(len(index)):
        seen = f32(depth[n] < _FAR)
        normal[0, n], normal[1, n], normal[2, n] = a * seen, b * seen, c * seen
    for n in range(len(index)):
        if index[n] >= 0:
            normal[0, n], normal[1, n], normal[2, n] = _normal(genes[index[n]], _point(rays, n, depth[n]))


@kernel
def fill_exposure(
    genes: Array,
    rays: Array,
    index: Array,
    depth: Array,
    normal: Array,
    direction: Array,
    shadowed_parts: bool,
    cosines: Array,
) -> None:
    """`exposure` for other kernels."""
    count = len(index)
    to_light, blocker = np.empty((6, count), np.float32), np.empty(count, np.int32)
    x, y, z = -direction[0], -direction[1], -direction[2]
    for axis in range(3):
        for n in range(count):
            to_light[axis, n] = rays[axis, n] + depth[n] * rays[3 + axis, n]
        for n in range(count):
            to_light[3 + axis, n] = -direction[axis]
    for n in range(count):
        blocker[n], cosines[n] = -1, _FAR
    _fill_nearest(genes, to_light, blocker, cosines)
    for n in range(count):
        lit = (blocker[n] < 0) | (blocker[n] == index[n]) | ((index[n] >= 0) & (not shadowed_parts))
        cosines[n] = max(normal[0, n] * x + normal[1, n] * y + normal[2, n] * z, ZERO) if lit else ZERO
