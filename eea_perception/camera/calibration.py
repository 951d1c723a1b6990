"""From calibration as ROS states it to the rig that took the images."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import InputError
from ..scene.geometry import Array, make_pose
from .rig import Camera, Rig, pinhole_rig
from .topics import SIDES

PLAUSIBLE_BASELINES = (0.003, 5.0)  # metres
_WIDE_BASELINE = 1.5
_OFF_CENTRE = 0.2  # of the image's size: a principal point binned twice is off by 0.25
_POLYNOMIAL = ("plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "none", "")
_EQUIDISTANT = ("equidistant", "fisheye", "equi")
Size = tuple[int, int]  # width, height

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Calibration:
    """One eye, with the fields of CameraInfo. Matrices are by rows; zeros mean that a field is not known."""

    width: int = 0
    height: int = 0
    k: tuple[float, ...] = (0.0,) * 9
    d: tuple[float, ...] = ()
    r: tuple[float, ...] = (0.0,) * 9
    p: tuple[float, ...] = (0.0,) * 12
    model: str = "plumb_bob"
    binning: Size = (1, 1)
    roi: tuple[int, int, int, int] = (0, 0, 0, 0)  # x, y, width, height, before binning
    raw_only: bool = False  # R and P only place the cameras: no image was ever rectified with them

    @property
    def known(self) -> bool:
        return bool(self.k[0] or self.p[0])

    @property
    def image_size(self) -> Size:
        width, height = self.roi[2] or self.width, self.roi[3] or self.height
        return width // self.binning[0], height // self.binning[1]

    @property
    def rotation(self) -> Array:
        """The rectified camera from the physical one."""
        return _nearest_rotation(self.r).copy() if any(self.r) else np.eye(3)

    def rectifying(self, rectified: bool) -> Array:
        """The rectified camera from the frame in the images' header. Rectified images are in it already."""
        return make_pose() if rectified else make_pose(rotation=self.rotation)

    @property
    def offset(self) -> Array:
        """Where P puts this eye, in the rectified frame."""
        p = self.p
        return np.array([-p[3] / p[0], -p[7] / p[5], 0.0]) if p[0] and p[5] else np.zeros(3)


@lru_cache(maxsize=4)
def _nearest_rotation(rows: tuple[float, ...]) -> Array:
    """Files round it. camera_info repeats it with every frame."""
    u, _, vt = np.linalg.svd(np.reshape(rows, (3, 3)))
    return u @ vt


def calibration_of(info: Any) -> Calibration:
    """Of a CameraInfo message. It is checked when a rig is made from it."""
    names = "kdrp" if hasattr(info, "k") else "KDRP"  # ROS 1
    k, d, r, p = (tuple(np.asarray(getattr(info, name), float).tolist()) for name in names)
    binning = (info.binning_x or 1, info.binning_y or 1)
    roi = (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height)
    return Calibration(info.width, info.height, k, d, r, p, info.distortion_model, binning, roi)


def rig_of(
    calibrations: Sequence[Calibration], sizes: Sequence[Size], rectified: bool = False, baseline: float = 0.0
) -> Rig:
    """The cameras behind images of these sizes. A `baseline` replaces the calibration's."""
    for side, calibration, size in zip(SIDES, calibrations, sizes, strict=False):
        _check_numbers(side, calibration)
        _check_size(side, calibration, size)
    centres = [np.zeros(3)]
    if len(sizes) == 2:
        centres.append(_right_centre(calibrations[1].offset - calibrations[0].offset, baseline))
        if abs(centres[1][1]) > abs(centres[1][0]):
            logger.warning(
                "The baseline is vertical (P[7]), so the cameras are stacked or their images were turned: if "
                "the images' top is not up and there is no TF, set `up`"
            )
    eyes = zip(SIDES, calibrations, sizes, centres, strict=False)
    return Rig(tuple(_camera(side, eye, size, centre, rectified) for side, eye, size, centre in eyes))


def depth_camera(calibration: Calibration, size: Size, rectified: bool) -> Camera:
    """In its own rectified frame."""
    _check_numbers("depth", calibration)
    _check_size("depth", calibration, size)
    return _camera("depth", calibration, size, np.zeros(3), rectified)


def guessed_rig(size: Size, field_of_view: float) -> Rig:
    """One camera of which nothing is known."""
    return pinhole_rig(*size, focal=max(size) / 2 / math.tan(field_of_view / 2))


def _check_numbers(side: str, calibration: Calibration) -> None:
    k, r, p = calibration.k, calibration.r, calibration.p
    if not calibration.known:
        raise InputError(
            f"the {side} camera is uncalibrated (K and P are zero): calibrate it, or set `calibration`"
        )
    for name, values in zip("KDRP", (k, calibration.d, r, p), strict=True):
        if not all(abs(value) < 1e9 for value in values):
            raise InputError(f"{name} of the {side} calibration holds NaN or a huge number: calibrate again")
    for name, focals in (("K", (k[0], k[4])), ("P", (p[0], p[5]))):
        if focals[0] and min(focals) < 5:
            raise InputError(
                f"{name} of the {side} calibration has focal lengths {focals}: they must be in pixels"
            )
    if any(r) and (
        np.abs(calibration.rotation.ravel() - r).max() > 0.02 or np.linalg.det(calibration.rotation) < 0
    ):
        raise InputError(f"R of the {side} calibration is not a rotation: calibrate again")


def _check_size(side: str, calibration: Calibration, size: Size) -> None:
    width, height = calibration.image_size
    if width and height and max(abs(width - size[0]), abs(height - size[1])) > 1:
        reduced = calibration.image_size != (calibration.width, calibration.height)
        raise InputError(
            f"the {side} image is {size[0]}x{size[1]} but its calibration is for {width}x{height}"
            f"{' after binning and ROI' * reduced}: calibrate at this size, or correct the binning and ROI"
        )


def _right_centre(offset: Array, baseline: float) -> Array:
    length = float(np.linalg.norm(offset))
    along = np.array([0.0, np.sign(offset[1]), 0.0]) if abs(offset[1]) > abs(offset[0]) else np.eye(3)[0]
    if baseline:
        return baseline * along
    remedy = "set the parameter `baseline` in metres"
    if length < 1e-9:
        raise InputError(
            "the baseline is zero, as P[3] (Tx) is the same for both cameras: calibrate as a pair, or "
            f"{remedy}"
        )
    if offset @ along < 0:
        raise InputError(
            f"the baseline is {-length:.4g} m, as the right P[3] (Tx) is positive: if the cameras are "
            f"swapped, exchange left and right; if it is a sign error, {remedy}"
        )
    if not PLAUSIBLE_BASELINES[0] <= length <= PLAUSIBLE_BASELINES[1]:
        units = "in millimetres, centimetres or squares" if length > 1 else "not multiplied by fx in P[3]"
        raise InputError(f"a baseline of {length:.4g} m is implausible, and may be {units}: {remedy}")
    if length > _WIDE_BASELINE:
        logger.warning("The baseline is %.3g m: if the calibration is in other units, %s", length, remedy)
    return offset


def _camera(side: str, calibration: Calibration, size: Size, centre: Array, rectified: bool) -> Camera:
    if rectified:
        matrix = np.reshape(calibration.p, (3, 4))[:, :3] if calibration.p[0] else calibration.k
        return Camera(*size, _as_delivered(side, calibration, matrix, size), make_pose(centre))
    if not calibration.k[0]:
        raise InputError(
            f"K of the {side} camera is zero, so raw images cannot be used: if they are rectified, set "
            "`rectified` to true"
        )
    model = calibration.model.lower()
    if model not in _POLYNOMIAL + _EQUIDISTANT or any(calibration.d[8:]):
        raise InputError(
            f"the {side} distortion model {calibration.model!r} with {len(calibration.d)} coefficients is "
            "not supported: use plumb_bob, rational_polynomial (up to 8) or equidistant, or rectified images"
        )
    matrix, pose = (
        _as_delivered(side, calibration, calibration.k, size),
        make_pose(centre, calibration.rotation),
    )
    return Camera(*size, matrix, pose, calibration.d[:8], model in _EQUIDISTANT)


def _as_delivered(side: str, calibration: Calibration, full: Any, size: Size) -> Array:
    """The camera matrix after cropping and then binning."""
    matrix, binning = np.array(full, float).reshape(3, 3), np.array(calibration.binning)
    whole = np.array([calibration.width or size[0], calibration.height or size[1]])
    if np.abs(matrix[:2, 2] / whole - 0.5).max() > _OFF_CENTRE:
        logger.warning(
            "The %s principal point (%.0f, %.0f) is far from the centre of %dx%d: check that the "
            "calibration was made at this size, and that binning is not applied twice",
            side, *matrix[:2, 2], *whole,
        )  # fmt: skip
    matrix[:2, 2] = (matrix[:2, 2] - calibration.roi[:2] + 0.5) / binning - 0.5
    matrix[:2, :2] /= binning[:, None]
    return matrix
