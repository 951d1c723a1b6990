"""Places on a thing that a key frame showed, kept as rows of numbers in the thing's frame.

A real thing is not quite its model. A landmark knows by how much, so it pulls only when the thing moves.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..camera.lens import pixel_of
from ..camera.rig import Camera
from ..compiled import inlined, kernel
from ..evolution.evidence import EDGE, OFFSET, RANGE, SCALE, SURFACE, bundle_of
from ..evolution.scoring import least_errors
from ..rendering.genes import Triple, dot, parts_of, triple
from ..rendering.miss import eye_of
from ..scene.geometry import Array, transform, unit

# A point; the steps along the surface that were a pixel right and a pixel down, or for an edge, outwards
# and along; the part that it is on; the model's error there; and what the cue keeps of its look.
AT, ACROSS, DOWN, PART, ERROR, LOOK = 0, 3, 6, 9, 10, 11
_STEPS = 33  # along a ray, in the search for the model


class KeyView(NamedTuple):
    """One eye of a key frame."""

    eye: int
    camera: Camera
    image: Array
    mask: Array
    placed: Array  # the model


def landmarks_at(view: KeyView, pixels: Array, looks: Array, outwards: Array | None = None) -> Array:
    """In the rig's frame, where rays meet the model; with `outwards` (n, 2), where they graze it."""
    camera, parts = view.camera, parts_of(view.placed)
    rays = camera.rays(pixels)
    spans = np.array(
        [(np.linalg.norm(part.position - camera.centre), np.linalg.norm(part.size) / 2) for part in parts]
    )
    ranges = np.linspace((spans[:, 0] - spans[:, 1]).min(), spans.sum(1).max(), _STEPS)

    def distance(points: Array) -> Array:
        return np.min([part.distance(points.reshape(-1, 3)) for part in parts], 0).reshape(points.shape[:-1])

    distances = distance(camera.centre + rays[:, None] * ranges[:, None])
    first = (distances if outwards is not None else distances.clip(0)).argmin(1)
    points = camera.centre + rays * ranges[first, None]
    normals, across = -rays, outwards
    if across is None:
        across = np.broadcast_to((1.0, 0.0), pixels.shape)
        nudges = 0.02 * spans[:, 1].max() * np.eye(3)
        slopes = unit(distance(points[:, None] + nudges) - distance(points[:, None] - nudges) + 1e-12)
        facing = -(slopes * rays).sum(1, keepdims=True)
        normals = slopes - rays * np.maximum(0.35 - facing, 0)  # the model may be wrong about a grazing face
    steps = []
    for step in (across, across[:, ::-1] * (-1, 1)):
        beside = camera.rays(pixels + step)
        reach = ((points - camera.centre) * normals).sum(1) / (beside * normals).sum(1)
        steps.append(camera.centre + beside * reach[:, None] - points)
    return np.hstack([points, *steps, np.zeros((len(pixels), 2)), looks])


def with_errors(rows: Array, camera: Camera, placed: Array, scale: float = 0.0) -> Array:
    """Rows in the rig's frame, told their part and the model's miss; with a `scale`, its gap."""
    points, count = rows[:, AT:ACROSS], len(rows)
    bundle = bundle_of(
        camera, camera.project(points), np.full(count, SURFACE if scale else EDGE), np.ones(count)
    )
    bundle[RANGE], bundle[SCALE], bundle[OFFSET] = np.linalg.norm(points - camera.centre, axis=1), scale, 0
    rows[:, ERROR], rows[:, PART] = least_errors(placed, eye_of(camera), np.ascontiguousarray(bundle), count)
    return rows


def carried(rows: Array, pose: Array) -> Array:
    result = rows.copy()
    result[:, AT:ACROSS] = transform(pose, rows[:, AT:ACROSS])
    result[:, ACROSS:PART] = (rows[:, ACROSS:PART].reshape(-1, 3) @ pose[:3, :3].T).reshape(-1, 6)
    return result


@inlined
def rotated(pose: Array, vector: Triple) -> Triple:
    return dot(triple(pose[0], 0), vector), dot(triple(pose[1], 0), vector), dot(triple(pose[2], 0), vector)


@inlined
def posed(pose: Array, point: Triple) -> Triple:
    x, y, z = rotated(pose, point)
    return x + pose[0, 3], y + pose[1, 3], z + pose[2, 3]


@kernel
def seen_at(row: Array, pose: Array, lens: Array) -> tuple[float, float, float, float, float, float]:
    """A landmark's pixel, and its two steps in pixels."""
    px, py, pz = posed(pose, triple(row, AT))
    (ax, ay, az), (dx, dy, dz) = rotated(pose, triple(row, ACROSS)), rotated(pose, triple(row, DOWN))
    x, y = pixel_of(lens, px, py, pz)
    across, down = pixel_of(lens, px + ax, py + ay, pz + az), pixel_of(lens, px + dx, py + dy, pz + dz)
    return x, y, across[0] - x, across[1] - y, down[0] - x, down[1] - y


@inlined
def is_within(image: Array, x: float, y: float, margin: float) -> bool:
    return margin <= x <= image.shape[1] - 1 - margin and margin <= y <= image.shape[0] - 1 - margin
