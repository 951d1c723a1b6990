"""With depth: what stands on a surface, and is neither printed on it nor part of something larger."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane
from .backdrop import Backdrop
from .depth import FATTENING, depth_of
from .masks import (
    bounds_of,
    filled,
    grown,
    hull_of,
    islands,
    on_border,
    outlines_of,
    painted,
    pixels_of,
    radius_of,
    ring_of,
    share_in,
    shrunk,
    touching,
    union_of,
)
from .regions import Piece, differences
from .thing import Thing

TALLEST, WIDEST = 0.5, 0.7  # metres; anything larger is a robot, a person or furniture


class Surface:
    """A plane, and the part of the picture where it is seen. Masks have the size of the regions'."""

    def __init__(self, pair: StereoPair, plane: Plane, backdrop: Backdrop) -> None:
        regions = backdrop.regions
        self.pair, self.plane, self.regions, self.depth = pair, plane, regions, depth_of(pair)
        self._rise = self.depth.rise(plane, self.depth.points)
        patches = islands(shrunk(np.abs(self._rise) < 1, 2))
        broad = [patch for patch in patches if patch.sum() > 0.3 * patches[0].sum()]
        seen = self._in_regions(union_of(broad, self._rise.shape))
        self.label = int(np.bincount(regions.labels[seen], minlength=1).argmax())
        # Depth misses the plain parts, and a strip that one eye alone sees: colour shows how far they go.
        off = shrunk(self.depth.textured & (np.abs(self._rise) > 2), 1)
        same = regions.labels == self.label
        if share_in(same, seen) > 0.4:
            seen |= same
        elif self.label == backdrop.label and share_in(backdrop.open, self._in_regions(off)) < 0.1:
            seen |= backdrop.open
        self.extent = grown(hull_of(seen), 2 * FATTENING)

    def may_hold(self, mask: Array, stacked: bool) -> bool:
        """A quick test that spares most of a cluttered room the exact ones."""
        if not stacked and not (mask & self.extent).any():
            return False
        points = self.depth.points_at(self.pair.cameras[0], self.regions.raw_pixels(pixels_of(mask, 100)))
        elsewhere = (self.depth.rise(self.plane, points) < -2) | (self.plane.height_of(points) > TALLEST)
        return bool(elsewhere.mean() < 0.7)

    def raises(self, thing: Thing) -> bool:
        """Whether the thing is higher than a print and lower than furniture."""
        if not (found := thing.match):
            return False
        radius = radius_of(thing.mask) * found.depth / self.pair.cameras[0].focal
        error = 0.4 * self.depth.height_error(self.plane, found.centre)
        high_enough = (
            self.plane.height_of(found.centre) - self._level_round(thing.mask) > 0.25 * radius + error
        )
        width = max(bounds_of(thing.mask)[2:]) * found.depth / self.pair.cameras[0].focal
        return bool(high_enough and width < WIDEST and self._outline_heights(thing).max() < TALLEST)

    def _level_round(self, mask: Array) -> float:
        """The height of the surface itself round this raw mask: it errs with the thing, or is a mat."""
        near = ring_of(self.depth.small_mask(mask), FATTENING, 3 * FATTENING) & (np.abs(self._rise) < 1.5)
        return float(np.median(self.plane.height_of(self.depth.points[near]))) if near.sum() > 20 else 0.0

    def is_stain(self, piece: Piece) -> bool:
        """Whether a dull piece has nearly the surface's colour, or dense stereo finds it on the surface."""
        points = self.depth.points_at(
            self.pair.cameras[0], self.regions.raw_pixels(pixels_of(piece.mask, 100))
        )
        flat = np.mean(np.abs(self.depth.rise(self.plane, points)) < 1) > 0.8
        alike = differences(piece.colour, self.regions.colours[self.label]) < 1.4
        return bool((flat or alike) and not piece.vivid)

    def bears(self, thing: Thing) -> bool:
        """Whether the thing reaches down to the surface. From above, it hides its own foot."""
        if not (found := thing.match):
            return False
        steepness = float(self.plane.normal @ self.pair.pose[:3, 2]) ** 2
        hidden = found.size * (0.2 + 1.5 * steepness) + self.depth.height_error(self.plane, found.centre)
        return bool(self._outline_heights(thing).min() < hidden) and self.lies_below(thing.mask)

    def lies_below(self, mask: Array) -> bool:
        """Unless dense stereo sees something else than the surface just under this raw mask."""
        own = self.depth.small_mask(mask)
        below = np.roll(own, 2 * FATTENING, axis=0) & ~grown(own, FATTENING)
        return share_in(below, self.depth.textured & (np.abs(self._rise) > 2)) < 0.35

    def is_alone(self, thing: Thing, others: Array) -> bool:
        """Whether nothing but these other things is joined to it, as an arm is to a hand or to its base."""
        if not (found := thing.match):
            return False
        depths = (self.depth.points - self.depth.camera.centre) @ self.pair.pose[:3, 2]
        alongside = (self._rise > 1.5) & (np.abs(depths - found.depth) < found.size + 0.08 * found.depth)
        own = grown(self.regions.small_mask(thing.mask), 2 * FATTENING)
        raised = self._in_regions(
            union_of(islands(alongside & self.depth.textured, 10, 100), alongside.shape)
        )
        raised = grown(raised, FATTENING) & ~grown(others, 2 * FATTENING)
        joined = touching(raised | own, own)
        return share_in(joined, own) > 0.6

    def is_clear_above(self, thing: Thing) -> bool:
        """Whether what shows just over its top lies behind it, so that it cannot go on out of sight."""
        if not (found := thing.match) or on_border(thing.mask):
            return False
        camera = self.pair.cameras[0]
        pixels = pixels_of(thing.mask, 400)
        outline = np.vstack(outlines_of(thing.mask))[:, 0]
        top = camera.project(found.centre + 1e-3 * self.plane.normal)[0] - camera.project(found.centre)[0]
        upward = top / (np.linalg.norm(top) + 1e-12)
        reach = (2 * FATTENING + 2) * camera.focal / self.depth.camera.focal
        crest = pixels + upward * ((outline @ upward).max() - pixels @ upward)[:, None]
        for steps in (1, 2):
            points = self.depth.points_at(camera, crest + steps * reach * upward)
            beyond = (points - camera.centre) @ self.pair.pose[:3, 2] > found.depth + found.size
            if np.mean(beyond | (self.depth.rise(self.plane, points) < 1)) < 0.6:
                return False
        return True

    def lumps(self) -> list[Array]:
        """Connected raised patches that rest on the surface and end within the picture."""
        raised = grown(shrunk((self._rise > 1.5) & self.depth.smooth, 1), 1)
        lumps = []
        for patch in islands(raised, (3 * FATTENING) ** 2):
            low, high = np.percentile(self.plane.height_of(self.depth.points[patch]), (3, 97))
            foot = 3 * float(self.depth.height_error(self.plane, self.depth.points[patch]).mean())
            margin = grown(patch, 2)
            inside = self.depth.rectifier.filled[0][margin].all() and not on_border(margin)
            if inside and 1.5 * foot < high < TALLEST and low < foot + 0.6 * high:
                lump = self._in_regions(filled(patch))
                if share_in(lump, self.extent) > 0.25:
                    lumps.append(lump)
        return lumps

    def _outline_heights(self, thing: Thing) -> Array:
        assert thing.match
        return self.plane.height_of(thing.match.points(np.vstack(outlines_of(thing.mask))))

    def _in_regions(self, mask: Array) -> Array:
        """A mask of the small rectified view, carried to the regions' pixels."""
        outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        camera = self.pair.cameras[0]
        raw = [camera.project(camera.centre + self.depth.camera.rays(outline)) for outline in outlines]
        return painted(self.regions.labels.shape, [self.regions.small_pixels(outline) for outline in raw])
