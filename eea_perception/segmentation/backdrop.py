"""Without depth: what stands out from a plain backdrop, or has moved in front of a busy one."""

from __future__ import annotations

import cv2
import numpy as np

from ..scene.geometry import Array
from .masks import filled, grown, islands, on_border, reaching_border, ring_of, share_in, shrunk, union_of
from .regions import Regions, differences

LEAST_OPEN, LEAST_PATCH = 0.25, 0.1  # shares of the picture
STEP = 8  # grey levels between neighbours that make an edge


class Backdrop:
    """The plain region that fills most of the lower picture. Masks have the size of the regions'."""

    def __init__(self, regions: Regions) -> None:
        self.regions = regions
        self.label = int(np.bincount(regions.labels[len(regions.labels) // 3 :].ravel()).argmax())
        self.mask = regions.labels == self.label
        # A white arm has a white table's colour, but edges fence it off from the open part.
        steps = _steps(cv2.blur(regions.image, (3, 3)))
        smooth = self.mask & (steps < np.clip(3 * np.median(steps[self.mask]), STEP, 3 * STEP))
        wide = union_of(islands(shrunk(smooth, 2), LEAST_PATCH * smooth.size), smooth.shape)
        self.open = grown(wide, 5) & self.mask
        self.is_plain = bool(self.open.mean() > LEAST_OPEN and on_border(self.open))

    def contact(self, mask: Array, others: Array) -> float:
        """The share of the mask's surroundings that is open backdrop, leaving aside these other things."""
        return share_in(ring_of(mask, 2, 4) & ~others, self.open)

    def holds(self, mask: Array, others: Array) -> bool:
        """Whether the backdrop is all round the mask, be it mostly in shadow."""
        return share_in(ring_of(mask, 2, 4) & ~others, self.mask) > 0.8 and self.contact(mask, others) > 0.1

    def lumps(self) -> list[Array]:
        """What the backdrop encloses, of any number of colours."""
        holes = islands(filled(self.mask) & ~self.mask, 4 * self.regions.least_radius**2)
        unlike = differences(self.regions.image, self.regions.colours[self.label]) > 1
        return [hole for hole in holes if self.regions.has_body(hole & unlike)]


def movers(regions: Regions, before: Array) -> list[Array]:
    """Masks of what has come since `before`, another of the regions' images, and is joined to no arm."""
    now, then = (cv2.blur(image, (3, 3)) for image in (regions.image, before))
    stirred = grown(cv2.absdiff(now, then).max(axis=2) > 2 * STEP, 3)
    changed = (differences(now, then) > 1) & stirred & ~reaching_border(stirred)
    edges = _steps(now).astype(float) - _steps(then)
    masks = [filled(mask) for mask in islands(shrunk(grown(changed, 3), 3), 4 * regions.least_radius**2)]
    # A place that has been left has changed too, but its outline is in the earlier image.
    return [
        mask for mask in masks if regions.has_body(mask) and edges[ring_of(shrunk(mask, 2), 0, 3)].mean() > 0
    ]


def _steps(image: Array) -> Array:
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
