"""How far away the pixels of a window are: from a depth camera's image, or by dense stereo."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from ..camera.rig import Camera, StereoPair
from ..scene.geometry import Array, Plane, make_pose, transform, unit
from ..scene.observation import Rectangle
from .masks import bounds_of, grown, middle_of, pixel_grid, sampled, values_at, widened

OVERVIEW_AREA, _CLOSE_AREA, _ROUGH_AREA = 288 * 216, 200 * 200, 72 * 72  # pixels of a view
_OVERVIEW_DISPARITIES = 96
_NEAREST = 0.45  # of the image's width: the greatest disparity that is looked for
_MISALIGNMENT = 2  # pixels by which the rows of a rough view may differ between the eyes
_IN_LINE = 0.15  # pixels
_SENSOR_SCALE = 100.0  # pixel metres: of the stereo view that is about as exact as a depth camera
_CONTRAST = 6.0  # of detail, as the matcher sees it
_AGREEMENT = 0.6  # correlation of the two eyes' gradients, where they really match


@dataclass(frozen=True, eq=False)
class DepthView:
    """A small ideal view of a window of the left image."""

    camera: Camera  # placed in the rig's frame
    disparity: Array  # `scale` over the depth; NaN where nothing is known
    trusted: Array  # where it was measured, and not merely filled in from nearby
    scale: float
    raw: Array  # (height, width, 2): where each pixel lies in the raw left image
    details: tuple[Array, ...] = ()  # with stereo, each eye's texture
    drop: float = 0.0  # pixels by which that lies lower in the right eye

    def rises_above(self, plane: Plane) -> Array:
        """In pixels of disparity, so that far noise counts for no more than near. In the rig's frame."""
        return plane.height_of(self.points) / -plane.offset * self.disparity

    @cached_property
    def points(self) -> Array:
        """For each pixel, its point in the rig's frame, or NaN."""
        (y, x), k = pixel_grid(self.disparity.shape), self.camera.matrix
        rays = np.dstack([(x - k[0, 2]) / k[0, 0], (y - k[1, 2]) / k[1, 1], np.ones_like(x)])
        return transform(self.camera.pose, rays * (self.scale / self.disparity)[..., None])

    def covered_by(self, mask: Array) -> Array:
        """A mask of the raw left image, in this view."""
        return values_at(mask, self.raw.reshape(-1, 2)).reshape(self.disparity.shape)


@lru_cache(maxsize=2)
def overview_of(pair: StereoPair) -> DepthView:
    """Of the whole image. Many ask for it, on two threads, so the last two are kept."""
    left = pair.rig.cameras[0]
    camera = _ideal(pair, (0, 0, left.width, left.height), OVERVIEW_AREA)
    return (
        _sensed(pair, camera) if pair.depth is not None else _matched(pair, camera, 0, _OVERVIEW_DISPARITIES)
    )


def close_view(pair: StereoPair, mask: Array) -> DepthView | None:
    """Of the thing under a mask of the left image, and its surroundings. None if the right eye lacks it."""
    box = bounds_of(mask)
    camera = _ideal(pair, widened(box, 4 + max(box[2:]) // 10), _CLOSE_AREA)
    if pair.depth is not None:
        return _sensed(pair, camera)
    if (offset := offset_between_eyes(pair, mask)) is None:
        return None
    disparity, drop = offset * camera.focal
    relief = disparity * min(1.2 * max(camera.width, camera.height) / camera.focal, 0.5) + 6
    least, count = max(math.floor(disparity - relief), 0), 16 * math.ceil(relief / 8)
    view = _matched(pair, camera, least, count, drop)
    # Along a slanting edge, rows that are out of line by a little pass for a large disparity.
    return _matched(pair, camera, least, count, drop + view.drop) if abs(view.drop) > _IN_LINE else view


def offset_between_eyes(pair: StereoPair, mask: Array) -> Array | None:
    """The angles by which the thing as a whole lies further left, and lower, in the right eye.

    Its outline is matched along with its face, so it needs no texture.
    """
    box = bounds_of(mask)
    camera = _ideal(pair, widened(box, 2 + max(box[2:]) // 16), _ROUGH_AREA)
    most = round(_NEAREST * pair.rig.cameras[0].width * camera.focal / pair.rig.cameras[0].focal)
    left, raw = _rectified(pair, 0, camera)
    right = _rectified(pair, 1, _padded(camera, most, _MISALIGNMENT))[0]
    held = grown(sampled(mask.view(np.uint8), raw, cv2.INTER_NEAREST).view(bool), 2).view(np.uint8)
    views = (right.astype(np.float32), left.astype(np.float32)), (_slopes(right), _slopes(left))
    matches = [cv2.matchTemplate(wide, own, cv2.TM_CCOEFF_NORMED, mask=held) for wide, own in views]
    scores: Array = np.nan_to_num(matches, posinf=0).sum(0)
    scores -= 0.25 * np.abs(np.arange(len(scores)) - _MISALIGNMENT)[:, None]
    row, column = np.unravel_index(np.argmax(scores), scores.shape)
    if scores[row, column] < _AGREEMENT or not 0 < column < most:
        return None
    return np.array([most - column, row - _MISALIGNMENT]) / camera.focal


def _slopes(image: Array) -> Array:
    return cv2.Sobel(cv2.GaussianBlur(image, (3, 3), 0), cv2.CV_32F, 1, 0)


def _ideal(pair: StereoPair, window: Rectangle, area: int) -> Camera:
    """At the left eye, free of distortion, and with rows along the baseline if stereo is to be matched."""
    left, (_, _, width, height) = pair.rig.cameras[0], window
    rotation = left.pose[:3, :3]
    if pair.depth is None:
        along = unit(pair.rig.cameras[1].centre - left.centre)
        down = unit(np.cross(sum(eye.pose[:3, 2] for eye in pair.rig.cameras), along))
        rotation = np.column_stack([along, down, np.cross(along, down)])
    middle = left.rays(middle_of(window))[0] @ rotation
    shrink = min(math.sqrt(area / (width * height)), 1.0)
    width, height, focal = max(round(width * shrink), 1), max(round(height * shrink), 1), left.focal * shrink
    cx, cy = (np.array((width, height)) - 1) / 2 - focal * middle[:2] / middle[2]
    return Camera(
        width, height, np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]]), make_pose(left.centre, rotation)
    )


def _padded(camera: Camera, columns: int, rows: int = 0, shift: tuple[float, float] = (0, 0)) -> Camera:
    """With more columns on the left and more rows on both sides, and the picture shifted."""
    matrix = camera.matrix.copy()
    matrix[:2, 2] += np.add((columns, rows), shift)
    return Camera(camera.width + columns, camera.height + 2 * rows, matrix, camera.pose)


def _raw_pixels(raw: Camera, ideal: Camera) -> Array:
    """(height, width, 2): where each pixel of an ideal camera in the same place lies in the raw image."""
    turn = ideal.pose[:3, :3].T @ raw.pose[:3, :3]
    distortion = np.pad(np.array(raw.distortion, float), (0, 8))[: 4 if raw.equidistant else 8]
    maker = cv2.fisheye.initUndistortRectifyMap if raw.equidistant else cv2.initUndistortRectifyMap
    return np.dstack(
        maker(raw.matrix, distortion, turn, ideal.matrix, (ideal.width, ideal.height), cv2.CV_32FC1)
    )


def _rectified(pair: StereoPair, eye: int, ideal: Camera) -> tuple[Array, Array]:
    """One eye's picture in an ideal camera, and where its pixels lie in the raw image."""
    raw, image = _raw_pixels(pair.rig.cameras[eye], ideal), pair.images[eye]
    shrink = max(round(pair.rig.cameras[eye].focal / ideal.focal), 1)
    if shrink > 1:
        image = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    return sampled(image, (raw + 0.5) / shrink - 0.5, border=cv2.BORDER_REPLICATE), raw


def _is_within(raw: Array, camera: Camera) -> Array:
    return cv2.inRange(raw, np.zeros(2), np.array((camera.width - 1.0, camera.height - 1.0))) > 0


def _sensed(pair: StereoPair, camera: Camera) -> DepthView:
    assert pair.depth is not None
    raw = _raw_pixels(pair.rig.cameras[0], camera)
    metres = sampled(pair.depth, raw, cv2.INTER_NEAREST) * metres_per_unit(pair.depth)
    known = np.isfinite(metres) & (metres > 0)
    disparity = _SENSOR_SCALE / np.where(known, metres, np.nan).astype(np.float32)
    return DepthView(camera, disparity, known, _SENSOR_SCALE, raw)


def metres_per_unit(depth: Array) -> float:
    return 1e-3 if depth.dtype == np.uint16 else 1.0


def _detail(image: Array) -> Array:
    """Its texture, free of exposure and of slow changes of light."""
    grey = (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image).astype(np.float32)
    fine = cv2.GaussianBlur(grey, (3, 3), 0.6) - cv2.blur(grey, (7, 7))
    return fine / (cv2.blur(np.abs(fine), (7, 7)) + 0.5)


def _gradients(image: Array) -> list[Array]:
    return [cv2.Sobel(image, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0)]


def _nearby(image: Array) -> Array:
    return cv2.blur(image, (9, 9))


def _matched(pair: StereoPair, camera: Camera, least: int, count: int, drop: float = 0.0) -> DepthView:
    """Over `count` disparities from `least`. As many columns are added, which the matcher leaves blank."""
    left, raw = _rectified(pair, 0, _padded(camera, count))
    right, right_raw = _rectified(pair, 1, _padded(camera, count, 0, (least, -drop)))
    within = [_is_within(pixels, eye) for pixels, eye in zip((raw, right_raw), pair.rig.cameras, strict=True)]
    details = [_detail(image) * held for image, held in zip((left, right), within, strict=True)]
    matcher = cv2.StereoSGBM.create(
        0, count, 5, P1=200, P2=1600, disp12MaxDiff=1, preFilterCap=31, uniquenessRatio=10,
        speckleWindowSize=40, speckleRange=1, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )  # fmt: skip
    pictures = (cv2.convertScaleAbs(detail, alpha=_CONTRAST, beta=128) for detail in details)
    disparity: Array = matcher.compute(*pictures).astype(np.float32) / 16
    known, (y, x) = disparity > 0.5, pixel_grid(disparity.shape)
    # The matcher favours whole pixels, and fills plain places in. Warping by its answer shows both.
    disparity = cv2.bilateralFilter(disparity, 5, 1.0, 2.0)
    warped = cv2.remap(details[1], x - disparity, y, cv2.INTER_LINEAR)
    (ours, ours_down), (theirs, theirs_down) = (_gradients(detail) for detail in (details[0], warped))
    across, down, error = (ours + theirs) / 2, (ours_down + theirs_down) / 2, warped - details[0]
    shared, power = _nearby(ours * theirs), _nearby(ours * ours + theirs * theirs) / 2 + 1e-6
    trusted = known & (shared > _AGREEMENT * power + 0.003)
    shift, slant = _nearby(across * error) / power, _nearby(across * down) / power
    disparity = (disparity + least + trusted * np.clip(shift, -0.5, 0.5)).astype(np.float32)
    # What no shift along the rows explains tells how far they are out of line.
    upright = (down - slant * across)[trusted]
    drop = -float(upright @ (error - shift * across)[trusted]) / (float(upright @ upright) + 50)
    disparity[~(known & within[0])] = np.nan
    own = np.s_[:, count:]
    scale = camera.focal * pair.rig.baseline
    return DepthView(
        camera,
        disparity[own],
        (trusted & within[0])[own],
        scale,
        raw[own],
        (details[0][own], details[1][own]),
        1.3 * drop,
    )
