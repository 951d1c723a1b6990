"""Cameras, the rig that holds one or two, and the pair of images that it takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..scene.geometry import Array, make_pose
from .lens import fill_pixels, fill_rays, widest_radius


@dataclass(frozen=True, eq=False)
class Camera:
    """One eye, as its images arrive: binning and cropping are already in `matrix`."""

    width: int
    height: int
    matrix: Array  # (3, 3); pixel centres are at whole numbers
    pose: Array = field(default_factory=make_pose)  # the frame it is placed in, from its own optical frame
    distortion: tuple[float, ...] = ()  # up to eight, in OpenCV's order
    equidistant: bool = False

    @property
    def focal(self) -> float:
        return float(self.matrix[0, 0])

    @property
    def centre(self) -> Array:
        return self.pose[:3, 3]

    @cached_property
    def lens(self) -> Array:
        """The form that kernels take: see `lens`."""
        k, distortion = self.matrix, np.pad(np.array(self.distortion, float), (0, 8 - len(self.distortion)))
        inner = [k[0, 0], k[1, 1], k[0, 2], k[1, 2], *distortion, self.equidistant]
        widest = widest_radius(distortion, self.equidistant)
        return np.array([*inner, widest, *self.pose[:3, :3].ravel(), *self.centre], float)

    def moved(self, pose: Array) -> Camera:
        return replace(self, pose=pose @ self.pose)

    def rays(self, pixels: ArrayLike) -> Array:
        """Unit directions (n, 3) from `centre` through raw pixels (n, 2), given as x, y."""
        pixels = np.array(pixels, float, order="C").reshape(-1, 2)
        rays = np.empty((len(pixels), 3))
        fill_rays(self.lens, pixels, rays)
        return rays

    def project(self, points: ArrayLike) -> Array:
        """Raw pixels (n, 2) of points (n, 3); NaN for those behind the camera."""
        points = np.array(points, float, order="C").reshape(-1, 3)
        pixels = np.empty((len(points), 2))
        fill_pixels(self.lens, points, pixels)
        return pixels


@dataclass(frozen=True, eq=False)
class Rig:
    """The left camera and maybe the right, placed in the rectified left optical frame.

    Whoever supplies pairs keeps one Rig for as long as the calibration stands: another one starts afresh.
    """

    cameras: tuple[Camera, ...]

    @property
    def metric(self) -> bool:
        return len(self.cameras) == 2

    @cached_property
    def baseline(self) -> float:
        return float(np.linalg.norm(self.cameras[-1].centre - self.cameras[0].centre))


def pinhole_rig(width: int, height: int, focal: float, baseline: float = 0.0) -> Rig:
    """An ideal rig with central principal points; one camera where the baseline is zero."""
    matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]], float)
    offsets = (0.0, baseline) if baseline else (0.0,)
    return Rig(tuple(Camera(width, height, matrix, make_pose((x, 0, 0))) for x in offsets))


@dataclass(frozen=True, eq=False)
class StereoPair:
    """One frame: an image for each camera of the rig, and where the rig was."""

    stamp: float
    images: tuple[Array, ...]  # raw uint8, (height, width, 3) as blue, green, red, or (height, width, 1)
    rig: Rig
    frame_id: str = "camera"  # the fixed frame
    pose: Array = field(default_factory=make_pose)  # the fixed frame from the rig's
    # What the fixed frame is: the robot's, with z up; the root of the camera driver's own frames, whose z is
    # up only if the camera is level; or the rig's own.
    anchor: Literal["world", "driver", "camera"] = "camera"
    masks: tuple[
        Array, ...
    ] = ()  # for `mask:` targets: left and maybe right, uint8 (height, width), 0 outside
    # A depth camera's image (height, width), pixel for pixel with the raw left one, along its optical axis:
    # uint16 in millimetres or float32 in metres. Zero and NaN mean no reading.
    depth: Array | None = None
    # For an eye (0 or 1), float32 (height, width), pixel for pixel with its raw image: the robot's depth
    # along the optical axis, widened by its margin; infinite where there is none; 0 under `ignore_mask`.
    # The first call for an eye does the work, in any thread. Do not write to the result, which is kept.
    ignored: Callable[[int], Array] | None = None
    cut: bool = False  # it begins another take, so tracking starts afresh
    gripper: Array | None = None  # the fixed frame from the one that a held thing should keep still in

    @property
    def metric(self) -> bool:
        """Whether it shows lengths in metres."""
        return self.rig.metric or self.depth is not None

    def at(self, pose: Array) -> StereoPair:
        """With the rig where it proved to be."""
        return self if pose is self.pose or np.array_equal(pose, self.pose) else replace(self, pose=pose)

    @cached_property
    def cameras(self) -> tuple[Camera, ...]:
        """The rig's cameras, placed in the fixed frame."""
        return tuple(camera.moved(self.pose) for camera in self.rig.cameras)
