"""The thing in a rectangle of the left image, and the same thing in the right."""

from __future__ import annotations

import math

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane
from .appearance import Learnt, learn_table
from .cut import Hints, cut_out
from .depth import depth_of
from .masks import bounds_of, grown, pixels_of, shrunk, window_of
from .matching import Match, match
from .specs import Rectangle
from .target import Sighting

SLACK = 2  # pixels by which a thing may overstep its rectangle
DEPTH_ODDS = 2.0


def learn_rectangle(spec: str, rectangle: Rectangle, pair: StereoPair, support: Plane | None) -> Sighting | None:
    """None if nothing there differs from its surroundings."""
    x, y, width, height = rectangle
    rows, columns = np.ogrid[: pair.images[0].shape[0], : pair.images[0].shape[1]]
    across, down = np.abs(columns - x - (width - 1) / 2), np.abs(rows - y - (height - 1) / 2)
    allowed = (across < width / 2 + SLACK) & (down < height / 2 + SLACK)
    likely = (across < 0.46 * width) & (down < 0.46 * height)
    mask = cut_out(pair.images[0], allowed, likely, 0.5, depth_hints(pair, likely, support, 0))
    return learn_thing(spec, pair, mask, support) if mask.sum() >= 9 else None


def learn_thing(spec: str, pair: StereoPair, mask: Array, support: Plane | None) -> Sighting:
    """Learn what the left mask covers, in each eye. One that does not see it borrows the left's table."""
    tables, masks = [learn_table(pair.images[0], mask)], [mask]
    if pair.rig.metric:
        masks.append(_right_mask(match(pair, mask, tables[0]), pair, support))
        tables.append(learn_table(pair.images[1], masks[1]) if masks[1].any() else tables[0].copy())
    return Sighting(Learnt(spec, tables), tuple(masks))


def _right_mask(found: Match | None, pair: StereoPair, support: Plane | None) -> Array:
    if found is None or not (likely := found.right_mask()).any():
        return np.zeros(pair.images[1].shape[:2], bool)
    # The thing is not flat, so its outline differs between the eyes along the baseline.
    length = found.depth * max(bounds_of(found.mask)[2:]) / pair.cameras[0].focal
    thickness = min(max(0.6 * found.size, 0.4 * length), 0.3 * found.depth)
    allowed = found.right_mask(np.linspace(-thickness, thickness, 5).tolist())
    window = window_of(allowed, 2 * SLACK)
    allowed[window] = grown(allowed[window], 2 * SLACK)
    return cut_out(pair.images[1], allowed, likely, 2.0, depth_hints(pair, found.mask, support, 1))


def depth_hints(pair: StereoPair, likely: Array, support: Plane | None, eye: int) -> Hints | None:
    """For one eye, what depth says of the thing that covers much of `likely` in the left."""
    if not pair.rig.metric:
        return None
    depth, camera = depth_of(pair), pair.cameras[eye]
    sample = depth.points_at(pair.cameras[0], pixels_of(likely, 400))
    sample = sample[np.isfinite(sample[:, 0])]
    flat = np.zeros(depth.disparity.shape, bool)
    if support:
        flat = support.height_of(depth.points) < depth.height_error(support, depth.points)
        sample = sample[support.height_of(sample) > depth.height_error(support, sample)]
    if len(sample) < 100:
        return None
    centre = np.median(sample, axis=0)
    distance = float(np.linalg.norm(centre - camera.centre))
    size = distance * math.sqrt(np.count_nonzero(likely)) / camera.focal
    blur = distance**2 / (depth.camera.focal * pair.rig.baseline)
    beyond = np.linalg.norm(depth.points - camera.centre, axis=2) > distance + size + blur
    behind = flat | beyond
    # Dense stereo fattens what is near, so only the middle of a raised patch speaks for the thing.
    raised = shrunk(np.isfinite(depth.disparity) & ~behind, 4) & (support is not None)
    told = behind | raised
    odds = np.where(raised[told], 0.5 * DEPTH_ODDS, -DEPTH_ODDS)
    return Hints(camera.project(depth.points[told]), odds, camera.focal / depth.camera.focal)
