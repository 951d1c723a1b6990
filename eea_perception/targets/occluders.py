"""What stands in front of a thing, so that their common edge is not taken for the thing's outline."""

from __future__ import annotations

import numpy as np

from ..scene.geometry import Array
from .depth import FATTENING, depth_of
from .masks import grown, islands, pixels_of, resized, run_down, shrunk, union_of
from .matching import Match


def occluders(found: Match, up: Array) -> tuple[Array, ...]:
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
    masks = []
    for camera in pair.cameras:
        small = np.zeros((round(camera.height * scale), round(camera.width * scale)), bool)
        x, y = (
            np.nan_to_num(camera.project(points) * scale)
            .astype(int)
            .clip(0, np.array(small.shape[::-1]) - 1)
            .T
        )
        small[y, x] = True
        masks.append(resized(grown(small, FATTENING + 6), (camera.height, camera.width)))
    return tuple(masks)
