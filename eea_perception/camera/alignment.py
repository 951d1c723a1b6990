"""Whether a stereo pair's pictures bear its calibration out, by the places that both show."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ..scene.geometry import Array, make_pose, rotation_from_vector, unit
from .rig import Rig, StereoPair

_WIDTH = 640  # pixels: wider pictures are shrunk, and the pixels below are of that size
_LEAST_MATCHES = 16
_ABOVE_NOISE = 4e-4  # a corner's strength: two sensors may share a pattern of noise
_IN_LINE = 0.35  # pixels


class Alignment(NamedTuple):
    rig: Rig  # with the right eye turned so that the rows line up
    drop: float  # pixels by which they were out of line
    scatter: float  # that remains
    plain_scatter: float  # that would, were the pictures rectified already
    noise: float  # that would under any smooth warp, so that it is the matches' own
    behind: float  # the share of the places that lie beyond infinity


def alignment_of(pair: StereoPair) -> Alignment | None:
    """None if the pictures show too little."""
    scale = max(pair.images[0].shape[1] / _WIDTH, 1.0)
    matches = _matches(pair, scale)
    if matches is None:
        return None
    left, right = pair.rig.cameras
    along = unit(right.centre - left.centre)
    down = unit(np.cross(left.pose[:3, 2], along))
    axes, focal = np.column_stack([along, down, np.cross(along, down)]), left.focal / scale
    ours, theirs = (
        camera.rays(pixels) @ axes for camera, pixels in zip(pair.rig.cameras, matches, strict=True)
    )
    (x, y), (own_x, own_y) = (ours[:, :2] / ours[:, 2:]).T, (theirs[:, :2] / theirs[:, 2:]).T
    # A turn about the baseline, and one about the line of sight. One about the third axis passes for depth.
    terms = focal * np.column_stack([1 + own_y**2, -own_x])
    errors, d = focal * (own_y - y), x - own_x
    warps = np.column_stack(
        [terms, *(focal * term for term in (y, x * y, x * x, d, d * y, d * x * y, x * x * y))]
    )
    warp, noise = _robust_fit(warps, errors)
    true = np.abs(errors - warps @ warp) < 3 * noise + _IN_LINE
    (pitch, roll), scatter = _robust_fit(terms[true], errors[true])
    drop, rig = float(np.abs(terms @ (pitch, roll)).mean()), pair.rig
    if drop > _IN_LINE + scatter:
        turned = rotation_from_vector(axes @ (pitch, 0, roll)) @ right.pose[:3, :3]
        rig = Rig((left, replace(right, pose=make_pose(right.centre, turned))))
    plain = _robust_fit(terms[true], (matches[1] - matches[0])[true, 1] / scale)[1]
    return Alignment(rig, drop, scatter, plain, noise, float(np.mean(focal * d < -2)))


def _robust_fit(terms: Array, errors: Array) -> tuple[Array, float]:
    """The coefficients, and the error that half of the matches stay within."""
    fitted = np.median(errors / terms[:, 0]) * np.eye(terms.shape[1])[0]
    for leeway in _IN_LINE * np.array((8, 4, 2, 1, 1)):
        weights = 1 / np.hypot(1, (errors - terms @ fitted) / leeway) ** 2
        fitted = np.linalg.lstsq(terms * weights[:, None], errors * weights, rcond=None)[0]
    return fitted, float(np.median(np.abs(errors - terms @ fitted)))


def _matches(pair: StereoPair, scale: float) -> tuple[Array, Array] | None:
    """Raw pixels in each eye."""
    greys = [
        cv2.resize(
            image.mean(2, dtype=np.float32), None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA
        )
        for image in pair.images
    ]
    if greys[0].shape != greys[1].shape or min(greys[0].shape) < 100:
        return None
    greys = [cv2.convertScaleAbs(grey - cv2.blur(grey, (21, 21)), alpha=2, beta=128) for grey in greys]
    clear = [cv2.cornerMinEigenVal(cv2.blur(grey, (3, 3)), 5) > _ABOVE_NOISE for grey in greys]
    places = [
        cv2.goodFeaturesToTrack(grey, 400, 0.02, 9, mask=own.view(np.uint8))
        for grey, own in zip(greys, clear, strict=True)
    ]
    if any(own is None for own in places):
        return None
    describer = cv2.ORB.create(edgeThreshold=16)
    (ours, looks), (theirs, their_looks) = (
        describer.compute(grey, [cv2.KeyPoint(x, y, 31, 0) for x, y in own[:, 0].tolist()])
        for grey, own in zip(greys, places, strict=True)
    )
    if min(len(ours), len(theirs)) < _LEAST_MATCHES:
        return None
    rivals = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(looks, their_looks, 2)
    best = [first for first, second in rivals if first.distance < 0.65 * second.distance]
    if len(best) < _LEAST_MATCHES:
        return None
    left = np.array([ours[match.queryIdx].pt for match in best], np.float32)
    right = np.array([theirs[match.trainIdx].pt for match in best], np.float32)
    exact = cv2.calcOpticalFlowPyrLK(
        greys[0], greys[1], left, right, winSize=(11, 11), maxLevel=0, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )[0]
    return (left + 0.5) * scale - 0.5, (exact + 0.5) * scale - 0.5
