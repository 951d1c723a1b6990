"""The motion of one camera that sweeps over its scene, as on a wrist: too fast and blurred for corners."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, transform
from ..scene.observation import Setting
from ..segmentation.masks import pixel_grid
from .background import depths_along, pose_by

_WIDTH, _CELLS = 72, 9  # pixels across the small pictures; cells across and down them
_CHANGE, _CHANGED = 5, 0.3  # grey levels; the share of the picture that must have changed by more
_MOST, _OUTVOTES = 0.21, 0.6  # of the cells, that the motion must explain; for each cell that stayed
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)


def pose_after(last: StereoPair, pair: StereoPair, setting: Setting) -> Array | None:
    """Where the camera has gone from its pose in `last`; None unless most of the picture has moved as one."""
    stride = max(pair.images[0].shape[1] // 24, 1)
    changes = cv2.absdiff(*(np.ascontiguousarray(one.images[0][::stride, ::stride]) for one in (last, pair)))
    if np.mean(changes > _CHANGE) < _CHANGED:
        return None
    scale = max(pair.images[0].shape) / _WIDTH
    then, now = (_small(one.images[0], scale) for one in (last, pair))
    now *= (then.mean() + 1) / (now.mean() + 1)
    if (warp := _warp_between(then, now)) is None:
        return None
    camera, places = pair.rig.cameras[0], pixel_grid(now.shape)[::-1, 4::8, 4::8].reshape(2, -1).T
    rays = camera.rays((places + 0.5) * scale - 0.5)
    points = transform(last.pose, rays / rays[:, 2:] * depths_along(last, setting, rays)[:, None])
    found = (places @ warp[:, :2].T + warp[:, 2] + 0.5) * scale - 0.5
    return pose_by(camera, points, found, 5 * scale, last.pose)[0]


def _warp_between(then: Array, now: Array) -> Array | None:
    """A caption stays in the picture, and so does the camera's own gripper: they have no say."""
    stayed = cv2.blur(cv2.absdiff(then, now), (5, 5))
    warp: Array = np.eye(2, 3, dtype=np.float32)
    heeded = stayed > 0.3 * np.median(stayed) + 0.5
    try:
        for blur in (9, 3):
            warp = cv2.findTransformECC(
                then, now, warp, cv2.MOTION_AFFINE, _UNTIL, heeded.view(np.uint8), blur
            )[1]
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            back = cv2.warpAffine(now, warp, now.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
            moved = cv2.blur(cv2.absdiff(then, back), (5, 5))
            heeded &= moved < 1.5 * stayed
    except cv2.error:  # it did not converge
        return None
    stayed, moved = (
        cv2.resize(one, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA) + 1 for one in (stayed, moved)
    )
    explained, against = moved < 0.7 * stayed, np.mean(stayed < 0.7 * moved)
    sides = min(explained[:, : _CELLS // 3].mean(), explained[:, -_CELLS // 3 :].mean())  # an arm is on one
    return warp if sides > _MOST and explained.mean() > max(_MOST, _OUTVOTES * against) else None


def _small(image: Array, scale: float) -> Array:
    small = cv2.resize(image, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    return np.atleast_3d(small).mean(2, dtype=np.float32)
