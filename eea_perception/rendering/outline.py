"""Where a model's outline lies in an image."""

from __future__ import annotations

import math

import numpy as np

from ..camera.lens import pixel_of
from ..camera.rig import Camera
from ..compiled import kernel
from ..scene.geometry import Array
from .genes import CENTRE, cross, dot, farthest_point, normalised, plus, triple
from .miss import eye_of, least_miss

CORNERS = 24
# Columns of a station: a pixel on the outline, the outward normal there, and the part that it lies on.
X, Y, NORMAL_X, NORMAL_Y, PART, STATION = range(6)
_SEAM = 1.5  # pixels: this close to another part, the outline is not the part's own


@kernel
def rim(gene: Array, eye: Array) -> Array:
    """Points on the part, in order round its outline as the eye sees it."""
    origin = triple(eye, 0)
    forward = normalised(plus(triple(gene, CENTRE), -1.0, origin))
    right = normalised(cross((0.0, 1.0, 0.0), forward))
    down = cross(forward, right)
    points = np.empty((CORNERS, 3))
    slope = 0.0
    for n in range(CORNERS):
        angle = 2 * math.pi * n / CORNERS
        outward = plus(plus((0.0, 0.0, 0.0), math.cos(angle), right), math.sin(angle), down)
        for _ in range(2):  # in perspective, the tangent plane leans back to pass through the eye
            point = farthest_point(gene, plus(outward, -slope, forward))
            seen = plus(point, -1.0, origin)
            slope = dot(seen, outward) / max(dot(seen, forward), 1e-9)
        points[n, 0], points[n, 1], points[n, 2] = point
    return points


@kernel
def stations(genes: Array, lens: Array, eye: Array, spacing: float, phase: float, most: int) -> Array:
    """Places `spacing` pixels apart along the model's outline, the first `phase` of that from a corner."""
    found, rays = np.empty((most, STATION)), np.empty((3, most), np.float32)
    count = 0
    for k in range(len(genes)):
        points, ahead = rim(genes[k], eye), phase * spacing
        start = triple(points[CORNERS - 1], 0)
        x0, y0 = pixel_of(lens, start[0], start[1], start[2])
        for n in range(CORNERS):
            end = triple(points[n], 0)
            x1, y1 = pixel_of(lens, end[0], end[1], end[2])
            length = math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
            while ahead < length and count < most:
                point = plus(start, ahead / length, plus(end, -1.0, start))
                found[count, X], found[count, Y] = pixel_of(lens, point[0], point[1], point[2])
                found[count, NORMAL_X], found[count, NORMAL_Y] = (y1 - y0) / length, (x0 - x1) / length
                found[count, PART] = k
                rays[0, count], rays[1, count], rays[2, count] = normalised(plus(point, -1.0, triple(eye, 0)))
                count, ahead = count + 1, ahead + spacing
            ahead = ahead - length if length <= ahead else 0.0
            start, x0, y0 = end, x1, y1
    for k in range(len(genes)):
        miss = least_miss(genes[k : k + 1], eye, rays, count)[0]
        for n in range(count):
            if found[n, PART] != k and miss[n] < _SEAM:
                found[n, X] = math.nan
    kept = 0
    for n in range(count):
        if not math.isnan(found[n, X]):
            for column in range(STATION):
                found[kept, column] = found[n, column]
            kept += 1
    return found[:kept]


def polygons(genes: Array, camera: Camera) -> list[Array]:
    """The convex outline (n, 2) in raw pixels of each part that is wholly before the camera."""
    outlines = (camera.project(rim(gene, eye_of(camera))) for gene in genes)
    return [outline for outline in outlines if np.isfinite(outline).all()]
