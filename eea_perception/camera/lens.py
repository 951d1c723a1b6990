"""Raw pixel to ray and back, a point at a time, so that no image has to be rectified.

A lens is a flat array: focal lengths and principal point, eight distortion coefficients in OpenCV's order,
whether the model is equidistant, the widest radius that the model holds for, and then the camera's pose:
its rotation by rows and its centre.
"""

from __future__ import annotations

import math

import numpy as np

from ..compiled import inlined, kernel
from ..scene.geometry import Array

DISTORTION, EQUIDISTANT, WIDEST, ROTATION, CENTRE, LENS_LENGTH = 4, 12, 13, 14, 23, 26


@inlined
def distort(lens: Array, x: float, y: float) -> tuple[float, float]:
    d = DISTORTION
    r2 = x * x + y * y
    if lens[EQUIDISTANT]:
        radius = math.sqrt(r2) + 1e-12
        angle = math.atan(radius)
        a2 = angle * angle
        scale = (
            angle * (1 + a2 * (lens[d] + a2 * (lens[d + 1] + a2 * (lens[d + 2] + a2 * lens[d + 3])))) / radius
        )
        return x * scale, y * scale
    scale = 1 + r2 * (lens[d] + r2 * (lens[d + 1] + r2 * lens[d + 4]))
    scale /= 1 + r2 * (lens[d + 5] + r2 * (lens[d + 6] + r2 * lens[d + 7]))
    p1, p2 = lens[d + 2], lens[d + 3]
    return x * scale + 2 * p1 * x * y + p2 * (r2 + 2 * x * x), y * scale + p1 * (
        r2 + 2 * y * y
    ) + 2 * p2 * x * y


@kernel
def pixel_of(lens: Array, px: float, py: float, pz: float) -> tuple[float, float]:
    """Where a point appears; NaN behind the camera or beyond what the lens model holds for."""
    r = ROTATION
    px, py, pz = px - lens[CENTRE], py - lens[CENTRE + 1], pz - lens[CENTRE + 2]
    z = lens[r + 2] * px + lens[r + 5] * py + lens[r + 8] * pz
    x = (lens[r] * px + lens[r + 3] * py + lens[r + 6] * pz) / z
    y = (lens[r + 1] * px + lens[r + 4] * py + lens[r + 7] * pz) / z
    if z <= 0 or x * x + y * y > lens[WIDEST] * lens[WIDEST]:
        return math.nan, math.nan
    x, y = distort(lens, x, y)
    return lens[0] * x + lens[2], lens[1] * y + lens[3]


@kernel
def ray_of(lens: Array, u: float, v: float) -> tuple[float, float, float]:
    """The unit direction through a pixel, by Newton's method on the distortion."""
    want_x, want_y = (u - lens[2]) / lens[0], (v - lens[3]) / lens[1]
    x, y, h = want_x, want_y, 1e-6
    for _ in range(20):
        at_x, at_y = distort(lens, x, y)
        error_x, error_y = want_x - at_x, want_y - at_y
        if abs(error_x) + abs(error_y) < 1e-8:
            break
        a, c = distort(lens, x + h, y)
        b, d = distort(lens, x, y + h)
        a, b, c, d = (a - at_x) / h, (b - at_x) / h, (c - at_y) / h, (d - at_y) / h
        determinant = max(a * d - b * c, 1e-4)
        x += (d * error_x - b * error_y) / determinant
        y += (a * error_y - c * error_x) / determinant
    r, scale = ROTATION, 1 / math.sqrt(x * x + y * y + 1)
    return (
        scale * (lens[r] * x + lens[r + 1] * y + lens[r + 2]),
        scale * (lens[r + 3] * x + lens[r + 4] * y + lens[r + 5]),
        scale * (lens[r + 6] * x + lens[r + 7] * y + lens[r + 8]),
    )


@kernel
def fill_pixels(lens: Array, points: Array, pixels: Array) -> None:
    for n in range(len(points)):
        pixels[n, 0], pixels[n, 1] = pixel_of(lens, points[n, 0], points[n, 1], points[n, 2])


@kernel
def fill_rays(lens: Array, pixels: Array, rays: Array) -> None:
    for n in range(len(pixels)):
        rays[n, 0], rays[n, 1], rays[n, 2] = ray_of(lens, pixels[n, 0], pixels[n, 1])


def widest_radius(distortion: Array, equidistant: bool) -> float:
    """The undistorted radius at which a polynomial lens folds back on itself."""
    if equidistant:
        return math.inf
    k1, k2, _, _, k3, k4, k5, k6 = distortion
    radii = np.linspace(0, 6, 601)
    seen = radii * np.polyval([k3, k2, k1, 1], radii**2) / np.polyval([k6, k5, k4, 1], radii**2)
    folds = np.flatnonzero(np.diff(seen) <= 0)
    return float(radii[folds[0]]) if len(folds) else math.inf
