"""pybullet's opinion of a model: its rendering against the camera's view, over the thing's whole region."""

from __future__ import annotations

import numpy as np

from ..rendering.bullet import BulletRenderer
from ..rendering.genes import parts_of
from ..rendering.outline import polygons
from ..scene.geometry import Array
from .silhouette import Patch, Silhouette

_MOST_CELLS = 4000


def overlap(renderer: BulletRenderer, placed: Array, silhouette: Silhouette) -> float:
    """Intersection over union of the two, over all eyes: the first paper's objective error, as a share."""
    both = either = 0
    for eye, patch in enumerate(silhouette.patches):
        pixels, seen = _region(placed, patch)
        drawn = renderer.index_along(parts_of(placed), patch.camera, pixels) >= 0
        drawn &= seen | ~silhouette.is_hidden(eye, pixels)
        both, either = both + int((drawn & seen).sum()), either + int((drawn | seen).sum())
    return both / max(either, 1)


def _region(placed: Array, patch: Patch) -> tuple[Array, Array]:
    """Lattice pixels in the rectangle round the patch and the model, and whether each is the patch's."""
    corners = np.vstack([patch.pixels, *polygons(placed, patch.camera)])
    limit = np.array([patch.camera.width, patch.camera.height]) - 1
    first, last = (
        np.clip(corner, 0, limit).astype(int) // patch.spacing for corner in (corners.min(0), corners.max(0))
    )
    seen = np.zeros(last - first + 1, bool)
    seen[tuple((patch.pixels // patch.spacing - first).T)] = True
    thin = 1 + int(np.sqrt(seen.size / _MOST_CELLS))
    seen = seen[::thin, ::thin]
    return (np.argwhere(np.ones_like(seen)) * thin + first) * patch.spacing, seen.ravel()
