"""A bottle's far side is hidden, but its neck stands over its middle."""

from __future__ import annotations

import numpy as np

from ..rendering.genes import CYLINDER, ROUNDED_BOX, gene_of
from ..scene.geometry import Array, unit
from .hints import Hints
from .silhouette import Silhouette

_TOP, _NARROW, _TALL = 0.13, 0.72, 1.7  # of its height; of its width; its height over its width
_LEAST_POINTS = 3


def neck_of(silhouette: Silhouette, up: Array) -> Array | None:
    """In the rig's frame, a point on the axis of a tall thing's narrow top, if depth shows one."""
    if len(silhouette.surface) < 10 * _LEAST_POINTS or abs(unit(silhouette.centre) @ up) > 0.8:
        return None
    across = unit(np.cross(up, silhouette.centre))
    behind, heights, sides = np.cross(across, up), silhouette.cloud @ up, silhouette.cloud @ across
    level = heights.max() - _TOP * np.ptp(heights)
    top, points = sides[heights > level], silhouette.surface[silhouette.surface @ up > level - 0.005]
    is_neck = np.ptp(top) < _NARROW * np.ptp(sides) and abs(top.mean() - sides.mean()) < 0.2 * np.ptp(sides)
    if not is_neck or np.ptp(heights) < _TALL * np.ptp(sides) or len(points) < _LEAST_POINTS:
        return None
    return np.median(points, 0) + 0.35 * np.ptp(top) * behind


def bottle_on(cloud: Array, hints: Hints) -> Array:
    """Genes of a body and its cap, for a cloud in the thing's frame. Chance seldom finds both."""
    across = unit(np.cross(hints.up, hints.neck - hints.eye[:3]))
    axes = np.array([across, np.cross(hints.up, across), hints.up])
    (left, front, foot), (right, _, top) = np.quantile((cloud - hints.neck) @ axes.T, (0.01, 0.99), axis=0)
    shoulder, width = top - 1.5 * _TOP * (top - foot), (right - left) / 2
    body = (
        ((left + right) / 2, 0, (foot + shoulder) / 2),
        (width, max(-front, 0.3 * width), (shoulder - foot) / 2),
    )
    cap = (0, 0, (top + shoulder) / 2), (0.4 * width, 0.4 * width, (top - shoulder) / 2)
    return np.array(
        [
            gene_of(shape, hints.neck + centre @ axes, axes, np.array(half))
            for shape, (centre, half) in ((ROUNDED_BOX, body), (CYLINDER, cap))
        ]
    )
