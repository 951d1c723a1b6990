"""By how many pixels a ray misses a part: negative where it hits, zero on the outline.

An eye is four numbers: its centre and its focal length in pixels. Rays leave it along unit directions, kept
as float32 with x, y and z each in a row. The loops over rays are innermost and free of branches, so that they
vectorise. Distances are exact at the outline, and a lower bound beyond a corner.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..camera.rig import Camera
from ..compiled import inlined, kernel
from ..scene.geometry import Array
from .genes import (
    AXES,
    BOX,
    CENTRE,
    CYLINDER,
    HALF,
    ROUNDED_BOX,
    SPHERE,
    Triple,
    along_axes,
    cross,
    dot,
    from_axes,
    plus,
    rounding_of,
    triple,
)

f32: Any = np.float32
ZERO, ONE, TINY, FAR = f32(0), f32(1), f32(1e-7), f32(1e6)


@inlined
def _single(a: Triple, scale: float) -> Triple:
    return f32(a[0] * scale), f32(a[1] * scale), f32(a[2] * scale)


@inlined
def _capsule(centre: Triple, half: Triple, ray: Triple) -> float:
    """The distance to a segment, less the radius."""
    height = centre[2] - dot(centre, ray) * ray[2]
    reach = half[2] - half[0]
    nearest = min(max(height / max(ONE - ray[2] * ray[2], TINY), -reach), reach)
    moment = cross((centre[0], centre[1], centre[2] - nearest), ray)
    return math.sqrt(dot(moment, moment)) - half[0]


@inlined
def _facing(gene: Array, offset: Triple) -> tuple[Triple, Triple]:
    """A round part's x and y axes, spun about its z until the offset from the eye has no y."""
    x, y, _ = along_axes(gene, offset)
    aside = math.sqrt(x * x + y * y)
    cosine, sine = (x / aside, y / aside) if aside else (1.0, 0.0)
    return from_axes(gene, (cosine, sine, 0.0)), from_axes(gene, (-sine, cosine, 0.0))


@inlined
def _cylinder(centre: Triple, half: Triple, ray: Triple) -> float:
    """Seen along the ray it is a segment swept by an ellipse. Of its side, end and rim, take the farthest.

    Its axes are those of `_facing`, so its centre has no y.
    """
    forward = ray[0] + math.copysign(TINY, ray[0])  # a ray along the axis has no side
    radius, tilt = half[0], max(abs(ray[2]), f32(1e-3))
    sine_squared = forward * forward + ray[1] * ray[1]
    cosecant = ONE / math.sqrt(sine_squared)
    x = abs(centre[0] * ray[1]) * cosecant + f32(1e-3)
    y = (abs(centre[0] * ray[2] * forward - centre[2] * sine_squared) - half[2] * sine_squared) * cosecant
    across, beyond = (x * tilt) ** 2, max(y, ZERO) ** 2
    level = across + beyond  # the ellipse's equation, divided below by its slope
    rim = (level - radius * tilt * math.sqrt(level)) / math.sqrt(across * tilt * tilt + beyond)
    return max(x - radius, y - radius * tilt, rim)


@inlined
def _box(centre: Triple, half: Triple, ray: Triple) -> float:
    """Seen along the ray it is a hexagon, whose three pairs of edges have the normals ray x axis."""
    moment = cross(centre, ray)
    x, y, z = abs(ray[0]), abs(ray[1]), abs(ray[2])
    first = (abs(moment[0]) - half[1] * z - half[2] * y - f32(1e-4)) / math.sqrt(y * y + z * z + TINY * TINY)
    second = (abs(moment[1]) - half[2] * x - half[0] * z - f32(1e-4)) / math.sqrt(z * z + x * x + TINY * TINY)
    third = (abs(moment[2]) - half[0] * y - half[1] * x - f32(1e-4)) / math.sqrt(x * x + y * y + TINY * TINY)
    return max(first, second, third)


@inlined
def _rounded_box(centre: Triple, half: Triple, rounding: float, ray: Triple) -> float:
    """As a box, but with five pairs of edges: its ends' corners are cut off across the diagonals."""
    moment, root = cross(centre, ray), f32(math.sqrt(0.5))
    miss = -FAR
    for x, y, z in (
        (ONE, ZERO, ZERO),
        (ZERO, ONE, ZERO),
        (ZERO, ZERO, ONE),
        (root, root, ZERO),
        (root, -root, ZERO),
    ):
        nx, ny, nz = cross(ray, (x, y, z))
        reach = (
            (half[0] - rounding) * abs(nx)
            + (half[1] - rounding) * abs(ny)
            + half[2] * abs(nz)
            + rounding * math.sqrt(nx * nx + ny * ny)
        )
        miss = max(
            miss,
            (abs(dot(moment, (x, y, z))) - reach - f32(1e-4))
            / math.sqrt(nx * nx + ny * ny + nz * nz + TINY * TINY),
        )
    return miss


@inlined
def _capped(miss: float, caps: Any, n: int) -> float:
    return miss if caps is None else min(caps[n], miss)


@inlined
def fill_capped_miss(
    gene: Array, eye: Array, rays: Array, count: int, caps: Array | None, miss: Array
) -> None:
    """As `fill_miss`, but no more than `caps`, such as the least miss of other parts.

    Give two arrays: a minimum taken in place compiles to masked stores, which are very slow on AMD.
    """
    offset = plus(triple(gene, CENTRE), -1.0, triple(eye, 0))
    pixels = eye[3] / math.sqrt(dot(offset, offset) + 1e-30)
    centre, half = _single(along_axes(gene, offset), pixels), _single(triple(gene, HALF), pixels)
    a, b, c = (
        _single(triple(gene, AXES), 1.0),
        _single(triple(gene, AXES + 3), 1.0),
        _single(triple(gene, AXES + 6), 1.0),
    )
    x, y, z = rays[0], rays[1], rays[2]
    if gene[0] == SPHERE:
        centre = _single(offset, pixels)
        for n in range(count):
            moment = cross(centre, (x[n], y[n], z[n]))
            miss[n] = _capped(math.sqrt(dot(moment, moment)) - half[0], caps, n)
    elif gene[0] == ROUNDED_BOX:
        rounding = f32(rounding_of(gene) * pixels)
        for n in range(count):
            ray = (x[n], y[n], z[n])
            own = (dot(a, ray), dot(b, ray), dot(c, ray))
            miss[n] = _capped(_rounded_box(centre, half, rounding, own), caps, n)
    elif gene[0] == BOX:
        for n in range(count):
            ray = (x[n], y[n], z[n])
            miss[n] = _capped(_box(centre, half, (dot(a, ray), dot(b, ray), dot(c, ray))), caps, n)
    elif gene[0] == CYLINDER:
        forward, sideways = _facing(gene, offset)
        a, b = _single(forward, 1.0), _single(sideways, 1.0)
        centre = (f32(dot(forward, offset) * pixels), ZERO, centre[2])
        for n in range(count):
            ray = (x[n], y[n], z[n])
            miss[n] = _capped(_cylinder(centre, half, (dot(a, ray), dot(b, ray), dot(c, ray))), caps, n)
    else:
        for n in range(count):
            ray = (x[n], y[n], z[n])
            miss[n] = _capped(_capsule(centre, half, (dot(a, ray), dot(b, ray), dot(c, ray))), caps, n)


@kernel
def fill_miss(gene: Array, eye: Array, rays: Array, count: int, miss: Array) -> None:
    """One part against the first `count` rays, which are taken to point toward it rather than away."""
    fill_capped_miss(gene, eye, rays, count, None, miss)


@kernel
def least_miss(genes: Array, eye: Array, rays: Array, count: int) -> tuple[Array, Array]:
    """For each ray, the least miss of any part, and which part that is."""
    least, owner, miss = np.empty(count, np.float32), np.empty(count, np.int32), np.empty(count, np.float32)
    for n in range(count):
        least[n], owner[n] = FAR, -1
    for k in range(len(genes)):
        fill_miss(genes[k], eye, rays, count, miss)
        for n in range(count):
            nearer = miss[n] < least[n]
            owner[n] = np.int32(k) if nearer else owner[n]
            least[n] = miss[n] if nearer else least[n]
    return least, owner


def eye_of(camera: Camera) -> Array:
    return np.array([*camera.centre, camera.focal])


def as_rays(directions: Array) -> Array:
    """Unit directions (n, 3) in the layout that the kernels take."""
    return np.array(directions.T, np.float32, order="C")


def miss_at(genes: Array, camera: Camera, pixels: Array) -> Array:
    """The model's miss at raw pixels (n, 2) of a camera in the same frame."""
    return least_miss(genes, eye_of(camera), as_rays(camera.rays(pixels)), len(pixels))[0]
