"""One coarse pass of dense stereo, on small rectified copies whose size does not depend on the camera's."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from ..camera.rig import Camera, Rig, StereoPair
from ..scene.geometry import Array, Plane, make_pose, transform, unit
from .masks import sampled

AREA = 288 * 216  # pixels in each small view
DISPARITIES = 96
MATCHING_ERROR = 0.7  # small pixels of disparity
FATTENING = 3  # small pixels that the matcher adds round near things
CONTRAST = 6.0  # of detail, as the matcher sees it


@dataclass(frozen=True, eq=False)
class Rectifier:
    """Two small ideal cameras in the rig's frame that share their rows, each centred on its own raw view."""

    cameras: tuple[Camera, ...]
    shrink: int  # raw images are first averaged over squares of this side
    maps: tuple[Array, ...]  # for each eye, where each small pixel lies in the shrunk image
    filled: tuple[Array, ...]  # for each eye, the small pixels that the raw image covers

    @property
    def at_infinity(self) -> float:
        """The disparity of the farthest things: below zero where the cameras verge."""
        return float(self.cameras[0].matrix[0, 2] - self.cameras[1].matrix[0, 2])

    @property
    def baseline(self) -> float:
        return Rig(self.cameras).baseline

    def points(self, x: Array, y: Array, disparity: Array) -> Array:
        """Points (..., 3) in the small left camera's own frame."""
        k = self.cameras[0].matrix
        scale = self.baseline / np.maximum(disparity - self.at_infinity, 1e-3)
        return np.stack([(x - k[0, 2]) * scale, (y - k[1, 2]) * scale, k[0, 0] * scale], axis=-1)

    def detail(self, eye: int, image: Array) -> Array:
        """The small view's texture, free of exposure and of slow changes of light."""
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2] == 3 else image
        height, width = (side // self.shrink for side in grey.shape[:2])
        grey = grey[: height * self.shrink, : width * self.shrink]
        shrunk = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
        small = sampled(shrunk, self.maps[eye], cv2.BORDER_REPLICATE)
        fine = cv2.GaussianBlur(small, (3, 3), 0.6) - cv2.blur(small, (7, 7))
        return fine / (cv2.blur(np.abs(fine), (7, 7)) + 0.5) * self.filled[eye]


@lru_cache(maxsize=1)
def rectifier_of(rig: Rig) -> Rectifier:
    left, right = rig.cameras
    middles = [camera.rays([(camera.width / 2, camera.height / 2)])[0] for camera in rig.cameras]
    along = unit(right.centre - left.centre)
    down = unit(np.cross(middles[0] + middles[1], along))
    rotation = np.column_stack([along, down, np.cross(along, down)])
    scale = min(1.0, math.sqrt(AREA / (left.width * left.height)))
    width, height, focal = round(left.width * scale), round(left.height * scale), left.focal * scale
    shrink = max(1, round(1 / scale))
    offsets = [focal * (middle @ rotation)[:2] / (middle @ rotation)[2] for middle in middles]
    cameras, maps, filled = [], [], []
    for raw, offset in zip(rig.cameras, offsets, strict=True):
        cx, cy = width / 2 - offset[0], height / 2 - offsets[0][1]
        matrix = np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]])
        cameras.append(Camera(width, height, matrix, make_pose(raw.centre, rotation)))
        across = np.arange(width)[:, None] - cx
        rows = (np.arange(height)[:, None] - cy) * down + focal * rotation[:, 2] + raw.centre
        pixels = raw.project(rows[:, None] + across * along).astype(np.float32).reshape(height, width, 2)
        cv2.patchNaNs(pixels, -9)
        filled.append(cv2.inRange(pixels, (0, 0), (raw.width - 1, raw.height - 1)) > 0)
        maps.append((pixels + 0.5) / shrink - 0.5)
    return Rectifier(tuple(cameras), shrink, tuple(maps), tuple(filled))


@dataclass(frozen=True, eq=False)
class Depth:
    """What the pass measured."""

    rectifier: Rectifier
    camera: Camera  # the small left one, placed in the fixed frame
    details: tuple[Array, ...]
    disparity: Array  # for each small left pixel; NaN where nothing matched

    @cached_property
    def points(self) -> Array:
        """For each small left pixel, its point in the fixed frame, or NaN."""
        y, x = np.mgrid[: self.camera.height, : self.camera.width]
        return transform(self.camera.pose, self.rectifier.points(x, y, self.disparity))

    @cached_property
    def textured(self) -> Array:
        """Where the two views really agree. Elsewhere the matcher has only filled in from nearby."""
        y, x = np.mgrid[: self.camera.height, : self.camera.width].astype(np.float32)
        right = cv2.remap(self.details[1], x - np.nan_to_num(self.disparity), y, cv2.INTER_LINEAR)
        ours, theirs = (cv2.Sobel(detail, -1, 1, 0, ksize=1) for detail in (self.details[0], right))
        shared, power = (
            cv2.blur(product, (5, 5)) for product in (ours * theirs, ours * ours + theirs * theirs)
        )
        return (shared > 0.3 * power + 0.01) & np.isfinite(self.disparity)

    @cached_property
    def smooth(self) -> Array:
        """Where neighbouring pixels lie on one surface."""
        disparity = np.nan_to_num(self.disparity, nan=-1e3)
        steps = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return (steps < 3) & np.isfinite(self.disparity)

    def height_error(self, plane: Plane, points: Array) -> Array:
        """The heights above the plane that matching errors could account for, at these points (..., 3)."""
        depths = points @ self.camera.pose[:3, 2] - self.camera.centre @ self.camera.pose[:3, 2]
        disparities = self.camera.focal * self.rectifier.baseline / depths
        return plane.height_of(self.camera.centre) * MATCHING_ERROR / disparities + plane.std

    def rise(self, plane: Plane, points: Array) -> Array:
        """Heights in units of their error: between -1 and 1, a point may be on the plane."""
        return plane.height_of(points) / self.height_error(plane, points)

    def points_at(self, camera: Camera, pixels: Array) -> Array:
        """Points (n, 3), or NaN, at raw pixels (n, 2) of the left camera."""
        small = np.nan_to_num(self.camera.project(camera.centre + camera.rays(pixels)), nan=-1)
        x, y = np.rint(small).astype(int).T
        held_x, held_y = x.clip(0, self.camera.width - 1), y.clip(0, self.camera.height - 1)
        return np.where(((x == held_x) & (y == held_y))[:, None], self.points[held_y, held_x], np.nan)

    def small_mask(self, mask: Array) -> Array:
        """A mask of the raw left image, in the small view."""
        return sampled(mask.view(np.uint8), (self.rectifier.maps[0] + 0.5) * self.rectifier.shrink - 0.5) > 0


@lru_cache(maxsize=1)
def depth_of(pair: StereoPair) -> Depth:
    """The last result is kept, since the surface and the things on it are looked for in the same pair."""
    rectifier = rectifier_of(pair.rig)
    details = tuple(rectifier.detail(eye, image) for eye, image in enumerate(pair.images))
    least = max(math.floor(rectifier.at_infinity), -DISPARITIES // 2)
    before, after = max(least + DISPARITIES, 0), max(-least, 0)  # margins that the matcher leaves blank
    padded = [
        cv2.copyMakeBorder(
            cv2.convertScaleAbs(detail, alpha=CONTRAST, beta=128), 0, 0, before, after, cv2.BORDER_REPLICATE
        )
        for detail in details
    ]
    matcher = cv2.StereoSGBM.create(
        least, DISPARITIES, 5, P1=200, P2=1600, disp12MaxDiff=1, preFilterCap=31, uniquenessRatio=10,
        speckleWindowSize=40, speckleRange=1, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )  # fmt: skip
    disparity = matcher.compute(*padded)[:, before : before + details[0].shape[1]].astype(np.float32) / 16
    in_right = np.arange(disparity.shape[1]) - disparity
    matched = (disparity > max(least, rectifier.at_infinity + 0.5)) & (in_right >= 0) & rectifier.filled[0]
    disparity[~matched] = np.nan
    return Depth(rectifier, rectifier.cameras[0].moved(pair.pose), details, disparity)
