"""All that one frame shows of one thing: its masks, its depth, and what stands in front of it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, inverse, transform
from .depth import DepthView, close_view
from .edges import LEAST_CONTRAST, exact_rim, readable
from .masks import evenly, grown, overlap, pixels_of, rim_of, share_in, shrunk, tidied, values_at
from .robot_cover import without_robot
from .segmenters import LEAST_AREA, Segment, Segmenter

_LEAST_POINTS, _MOST_POINTS = 10, 150
_PIXELS_A_POINT = 16  # of a depth view: neighbours err together
_FLAT = 0.45  # pixels of disparity above the support
_LEAST_ERROR = 0.2  # of a disparity, in pixels of a depth view


@dataclass(frozen=True, eq=False)
class Sighting:
    """Points are in the rig's frame."""

    segment: Segment
    masks: tuple[Array, ...]  # for the left eye, and for the right if that sees it too
    rims: tuple[Array, ...]  # likewise: see `exact_rim`
    depth: float | None = None  # of its near side along the rig's z, where that can be measured
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))  # on its surface
    error: float = 0.0  # of a point along its ray, in metres
    occluders: Array = field(default_factory=lambda: np.zeros((0, 3)))  # on what hides its outline


def sighting_of(
    pair: StereoPair,
    segment: Segment,
    segmenter: Segmenter,
    support: Plane | None,
    dotted: bool,
    closely: bool,
) -> Sighting:
    """From a segment of the left image. `support` is in the fixed frame."""
    left = left_sighting_of(pair, segment, segmenter, support, dotted)
    if not pair.rig.metric or left.depth is None:
        return left
    expected = _carried_over(pair, left.masks[0], left.depth)
    if np.count_nonzero(expected) < LEAST_AREA:
        return left
    right = segmenter.in_right_eye(pair, left.masks[0], expected, closely)
    if overlap(right, expected) <= 0.5:
        return left
    right = without_robot(pair, 1, right, left.depth)[0]
    image = (outlined_images(pair) if segmenter.is_given else pair.images)[1]
    return replace(left, masks=(*left.masks, right), rims=(*left.rims, exact_rim(image, right, dotted)))


def left_sighting_of(
    pair: StereoPair, segment: Segment, segmenter: Segmenter, support: Plane | None, dotted: bool
) -> Sighting:
    """With its depth, but with no mask in the right eye, which would cost as much again."""
    view = close_view(pair, segment.mask) if pair.metric else None
    depth = _depth_of(view, segment.mask)
    mask, on_robot = without_robot(pair, 0, segment.mask, depth)
    if view and support and not segmenter.is_given:
        mask = _without_ground(mask, view, support.moved(inverse(pair.pose)))
    if mask is not segment.mask:
        segment, depth = segment.cut_to(mask), _depth_of(view, mask)
    rims = (exact_rim((outlined_images(pair) if segmenter.is_given else pair.images)[0], mask, dotted),)
    if view is None or depth is None:
        return Sighting(segment, (mask,), rims, occluders=on_robot)
    own = view.covered_by(mask)
    known, size = own & np.isfinite(view.disparity), math.sqrt(np.count_nonzero(own))
    core, points, error = _surface(view, own)
    occluders = _occluders(
        view,
        own,
        core if len(points) >= _LEAST_POINTS else known,
        0.2 * size * depth / view.camera.focal + 4 * error,
    )
    if support is not None:
        occluders = occluders[support.height_of(transform(pair.pose, occluders)) > 3 * error]
    occluders = np.vstack([occluders, on_robot])
    return Sighting(segment, (mask,), rims, depth, points, error, occluders)


def _without_ground(mask: Array, view: DepthView, support: Plane) -> Array:
    """A mask may have taken in a shadow. A thing's own foot is as low, but is a thin strip."""
    own, rises = view.covered_by(mask), view.rises_above(support)
    flat = shrunk(grown(own & view.trusted & (rises < _FLAT), 1), 1) & own
    by = max(round(math.sqrt(np.count_nonzero(own)) / 14), 3)
    ground = grown(shrunk(flat, by), by + 1) & own
    if not 0.06 < share_in(own, ground) < 0.55:
        return mask
    cut = np.zeros_like(mask)
    cut[tuple(np.rint(view.raw[ground]).clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T[::-1])] = True
    rest = tidied(grown(shrunk(mask & ~grown(cut, 1 + len(mask) // 600), 2), 2))
    return rest if np.count_nonzero(rest) >= LEAST_AREA else mask


def _depth_of(view: DepthView | None, mask: Array) -> float | None:
    if view is None or not (known := (own := view.covered_by(mask)) & np.isfinite(view.disparity)).any():
        return None
    core = _core_of(view, own)
    is_measured = np.count_nonzero(core) >= _LEAST_POINTS * _PIXELS_A_POINT
    return float(np.median(view.points[core if is_measured else known][:, 2]))


def _core_of(view: DepthView, own: Array) -> Array:
    return shrunk(own, max(round(math.sqrt(np.count_nonzero(own)) / 25), 3)) & view.trusted


def sensed_points(pair: StereoPair, mask: Array) -> tuple[Array, float]:
    """The points under a mask, and their error. There are none if the right eye lacks it."""
    view = close_view(pair, mask)
    return _surface(view, view.covered_by(mask))[1:] if view else (np.empty((0, 3)), 0.0)


def _surface(view: DepthView, own: Array) -> tuple[Array, Array, float]:
    """The pixels well within the outline whose depth is measured, some of their points, and their error."""
    core = _core_of(view, own)
    points = view.points[core]
    depth = float(np.nanmedian(view.points[own][:, 2])) if np.isfinite(view.disparity[own]).any() else 0.0
    count = min(math.ceil(len(points) / _PIXELS_A_POINT), _MOST_POINTS)
    return (
        core,
        np.random.default_rng(0).permutation(points)[:count],
        _scatter(view, core) * depth * depth / view.scale,
    )


def stands_out(pair: StereoPair, sighting: Sighting, support: Plane | None) -> bool:
    """Whether it is a thing at all: it rises from the support, or an edge runs round much of it."""
    if support is not None and len(sighting.points) >= _LEAST_POINTS:
        heights = support.height_of(transform(pair.pose, sighting.points))
        if np.quantile(heights, 0.8) > 3 * sighting.error:
            return True
    rim, image = sighting.rims[0], cv2.blur(pair.images[0], (5, 5)).reshape(pair.images[0].shape)
    inner, outer = (values_at(image, rim[:, :2] + side * rim[:, 2:]).astype(float) for side in (-3, 3))
    return bool(np.quantile(np.abs(inner - outer).max(1), 0.6) > LEAST_CONTRAST)


def outlined_images(pair: StereoPair) -> list[Array]:
    """For each eye, the mask that another program gave, or else the image."""
    given = [cv2.threshold(mask, 0, 255, cv2.THRESH_BINARY)[1][..., None] for mask in pair.masks]
    return [readable(image) for image in (*given, *pair.images[len(given) :])]


def _scatter(view: DepthView, core: Array) -> float:
    """Of the disparities about a smooth surface."""
    rough = np.abs(view.disparity - cv2.blur(np.nan_to_num(view.disparity), (9, 9)))[shrunk(core, 4)]
    return max(1.5 * float(np.median(rough)) if len(rough) else 0.0, _LEAST_ERROR)


def _carried_over(pair: StereoPair, mask: Array, depth: float) -> Array:
    """The left mask as the right eye would see it, were it flat."""
    left, right = pair.rig.cameras
    pixels = evenly(rim_of(mask)[0], 40).astype(np.float32)
    rays = left.rays(pixels)
    seen = np.nan_to_num(right.project(left.centre + rays * depth / rays[:, 2:]))
    matrix = np.linalg.lstsq(np.column_stack([pixels, np.ones(len(pixels))]), seen, rcond=None)[0].T
    return cv2.warpAffine(
        mask.view(np.uint8), matrix, (right.width, right.height), flags=cv2.INTER_NEAREST
    ).view(bool)


def _occluders(view: DepthView, own: Array, measured: Array, margin: float) -> Array:
    """Points just outside the outline that are nearer by `margin` than the closest part of the thing."""
    labels: Array = cv2.distanceTransformWithLabels(
        (~measured).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )[1]
    depths = view.points[..., 2]
    in_front = view.trusted & (depths < depths[measured][labels - 1] - margin)
    columns, rows = pixels_of(in_front & grown(own, 6) & ~own).T
    return view.points[rows, columns]
