"""What depth alone shows to stand on the support. It costs a hundredth of what the segmenter does."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, inverse
from .depth import overview_of
from .masks import grown, islands, painted, share_in, shrunk
from .reasons import HIGHEST
from .support import RELIEF, relief_at

_STEP = 0.025  # of the range, between neighbouring pixels of one surface
_LEAST_MATCHES = 12  # small pixels
_FOOT = 0.4  # of its height, within which it must come of the support


def rises_within(pair: StereoPair, support: Plane, where: Array) -> bool:
    """Whether a fair share of a mask of the left image is measured above the support."""
    view = overview_of(pair)
    own = view.covered_by(where)
    raised = _raised(pair, support) & own
    return share_in(own, raised) > 0.15 and bool(np.sum(raised & view.trusted) >= _LEAST_MATCHES)


def _raised(pair: StereoPair, support: Plane) -> Array:
    view, plane = overview_of(pair), support.moved(inverse(pair.pose))
    rises = np.nan_to_num(view.rises_above(plane)).astype(np.float32)
    return grown(shrunk(cv2.medianBlur(rises, 3) > relief_at(np.nan_to_num(view.disparity)), 1), 1)


def standing_patches(pair: StereoPair, support: Plane) -> list[Array]:
    """Masks of the left image, each of things that touch. What reaches in from the border is left out."""
    view, plane = overview_of(pair), support.moved(inverse(pair.pose))
    heights, disparity = plane.height_of(view.points), cv2.medianBlur(np.nan_to_num(view.disparity), 3)
    nearest = cv2.dilate(disparity, np.ones((3, 3), np.uint8))
    is_even = nearest - disparity < np.maximum(_STEP * disparity, RELIEF)
    patches = []
    for patch in islands(grown(shrunk(_raised(pair, support) & is_even, 1), 1), 2 * _LEAST_MATCHES, 32):
        if np.count_nonzero(measured := patch & view.trusted) < _LEAST_MATCHES:
            continue
        lowest, highest = np.quantile(heights[measured], (0.03, 0.97))
        outline = cv2.convexHull(view.raw[patch])[:, 0]
        is_clear = (outline > 4).all() and (outline < np.array(pair.images[0].shape[1::-1]) - 5).all()
        is_level = (pair.pose[:3, 2] @ support.normal) > -0.9  # from above, only the tops show
        if is_clear and highest < HIGHEST and (lowest < 0.02 + _FOOT * highest or not is_level):
            patches.append(painted(pair.images[0].shape, [outline]))
    return patches
