"""What stands in front of a thing, so that their common edge is not taken for the thing's outline."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.rig import Camera
from ..scene.geometry import Array
from .depth import FATTENING, depth_of
from .masks import grown, in_colour, islands, pixels_of, resized, run_down, shrunk, union_of
from .matching import Match
from .regions import differences

PLAIN = 25  # grey levels within which the colours of plain ground lie


def occluders(found: Match, up: Array, masks: tuple[Array, ...]) -> tuple[Array, ...]:
    """For each eye, the raw pixels on nearer things or just beside them."""
    pair, depth = found.pair, depth_of(found.pair)
    on = depth.points_at(pair.cameras[0], pixels_of(found.mask, 400))
    on = on[np.isfinite(on[:, 0])]
    if len(on) < 50:
        return ()
    own = depth.small_mask(found.mask)
    # An occluder's edge pulls the match towards itself, so the thing's farthest points count too.
    forward = pair.pose[:3, 2]
    rim = max(found.depth, np.percentile((on - depth.camera.centre) @ forward, 85))
    ahead = (depth.points - depth.camera.centre) @ forward < rim - 0.15 * found.size
    # Whatever it stands on is nearer too, but hides nothing.
    higher = depth.points @ up > np.percentile(on @ up, 5) + 0.1 * found.size
    nearer = shrunk(ahead & higher & ~grown(own, FATTENING), 2)
    nearer = run_down(nearer, ahead & ~own, round(0.2 * np.sqrt(own.sum())))  # to their feet
    measured = [patch for patch in islands(nearer, 30) if depth.textured[patch].mean() > 0.4]
    points = depth.points[union_of(measured, own.shape)]
    if not len(points):
        return ()
    scale = depth.camera.focal / pair.cameras[0].focal
    return tuple(
        _round_points(points, scale, *view) for view in zip(pair.cameras, pair.images, masks, strict=True)
    )


def _round_points(points: Array, scale: float, camera: Camera, image: Array, own: Array) -> Array:
    """Less plain ground: dense stereo lends that the depth of whatever is near."""
    size = np.rint(scale * np.array((camera.width, camera.height))).astype(int)
    x, y = np.nan_to_num(camera.project(points) * scale).astype(int).clip(0, size - 1).T
    colours = cv2.resize(in_colour(image), size.tolist(), interpolation=cv2.INTER_NEAREST)
    near = np.zeros(colours.shape[:2], bool)
    near[y, x] = True
    samples = colours[len(colours) // 3 :: 6, ::6].reshape(-1, 3)
    ground = np.median(samples, axis=0)
    if np.mean(np.abs(samples - ground).max(axis=1) < PLAIN) < 0.4:
        return resized(grown(near, FATTENING + 6), image.shape)
    foreign = (differences(colours, ground) > 1.3) & ~resized(own, near.shape)
    return resized(grown(grown(near & shrunk(foreign, 1), FATTENING + 3) & foreign, 2), image.shape)
