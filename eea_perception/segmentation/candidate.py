"""What can be measured of a proposal: its place, size and colour, and what it touches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, transform
from .depth import DepthView, close_view
from .edges import without_dots
from .histograms import is_shade_of
from .masks import (
    bounds_of,
    evenly,
    grown,
    resized,
    rim_of,
    share_in,
    shifted,
    shrunk,
    slices_of,
    touches_border,
    values_at,
)
from .proposals import CELLS
from .reasons import FLAT, WIDEST
from .segmenters import Segment
from .support import RELIEF

LEAST_POINTS = 8
BORNE = 0.7  # the leeway within which a thing in the air touches what bears it
_FAINT = 12.0  # grey levels
_PRINT_SIZE, _PRINTED = 48, 0.3  # pixels across a thing as it is judged; of its face
_VIVID, GREY = 0.5, 0.15  # saturations: skin, wood and most robots are not vivid


def chroma_of(colours: Array) -> Array:
    """Free of the light's strength."""
    return colours / (colours.max(-1, keepdims=True) + 10.0)


@dataclass(eq=False)
class Candidate:
    """Points and planes are in the fixed frame."""

    mask: Array
    pair: StereoPair
    clarity: float  # how sure the network is of it
    reason: str = ""  # why it is no thing
    segment: Segment | None = None  # once it has been looked at closely

    @cached_property
    def cells(self) -> Array:
        """Its mask, as coarse as the network's answers for the whole picture."""
        return cv2.resize(self.mask.view(np.uint8) * 255, (CELLS, CELLS), interpolation=cv2.INTER_AREA) > 100

    @cached_property
    def area(self) -> int:
        """In cells."""
        return int(np.count_nonzero(self.cells))

    @property
    def is_cut(self) -> bool:
        """By the picture's border."""
        return touches_border(self.cells)

    @property
    def hangs(self) -> bool:
        """From the top of the picture, as most arms do."""
        return bool(self.cells[0].any())

    @cached_property
    def pixels_thick(self) -> float:
        return 2 * float(
            cv2.distanceTransform(np.pad(self._own_crop, 1).view(np.uint8), cv2.DIST_L2, 3).max()
        )

    @property
    def thickness(self) -> float:
        return self.pixels_thick / self.pair.rig.cameras[0].focal * self.range

    @cached_property
    def print_share(self) -> float:
        return self.roughness(20, 0.15)

    @property
    def is_printed(self) -> bool:
        """Strong edges cover much of its face, as they do no arm's."""
        return self.print_share > _PRINTED

    def roughness(self, levels: float, share: float) -> float:
        """How much of its face has steps of more than these grey levels and this share of its brightness."""
        window, shrink = slices_of(bounds_of(self.mask)), min(_PRINT_SIZE / self.pixels_thick, 1.0)
        image = self.pair.images[0][window]
        if self.pair.images[0].shape[2] == 1:  # it may bear a projector's dots
            image = without_dots(image)
        image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        image = cv2.bilateralFilter(image, 5, 40, 2)
        steps = np.atleast_3d(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))).max(2)
        core = shrunk(np.pad(resized(self._own_crop, image.shape), 1), 3)[1:-1, 1:-1]
        return share_in(core, steps > levels + share * self.colour.max())

    @property
    def is_skin(self) -> bool:
        """Of any complexion: red over green over blue, but not vividly so."""
        blue, green, red = np.broadcast_to(self.colour, 3).tolist()
        return (
            0.2 < self.saturation < 0.6
            and 0.1 < (green - blue) / (red - blue + 1e-6) < 0.6
            and red > green
            and not self.is_printed
        )

    @cached_property
    def is_motley(self) -> bool:
        """Of several colours, whatever the light."""
        colours = evenly(self.pair.images[0][shrunk(self.mask, 2)], 300).astype(float)
        tints = colours / (colours.max(1, keepdims=True) + 20) - self.colour / (self.colour.max() + 20)
        return bool(np.count_nonzero(np.ptp(tints, axis=1) > 2 * GREY) > 0.15 * len(colours))

    def blends_in(self, things: Sequence[Candidate]) -> bool:
        """Whether much that is near it, apart from these, has its very colour."""
        near = grown(self.mask, 20 + round(1.5 * self.pixels_thick)) & ~grown(
            np.any([self.mask, *(one.mask for one in things)], 0), 3
        )
        colours = evenly(self.pair.images[0][near], 400) + 1.0
        if self.saturation > GREY:  # a tint is telling in any light
            colours *= np.clip(self.colour.max() / colours.max(1, keepdims=True), 0.6, 1.6)
        return bool(self.matches(colours).sum() > 0.06 * len(colours))

    @property
    def clearance(self) -> float:
        """The share of what lies round it that is of one colour, as a table is and a background is not."""
        around = evenly(self.pair.images[0][grown(self.mask, 12) & ~grown(self.mask, 4)], 300)
        return float(np.mean(np.abs(around - np.median(around, 0)).max(1) < 2 * _FAINT))

    def matches(self, colours: Array) -> Array:
        return np.abs(colours - self.colour).max(-1) < 8 + 0.1 * self.colour.max()

    def step_along(self, direction: Array) -> Array:
        """In the picture, of a small move in a direction of the fixed frame."""
        here, there = self.pair.cameras[0].project(
            self.points.mean(0) + np.outer((0, 0.018 * self.range), direction)
        )
        return there - here

    def beside(self, direction: Array) -> Array:
        """The strip of the picture that is next to it in a direction of the fixed frame."""
        return shifted(self.mask, self.step_along(direction)) & ~grown(self.mask, 2)

    @property
    def is_marked(self) -> bool:
        return self.saturation > GREY or self.is_printed

    @cached_property
    def is_faint(self) -> bool:
        """Whether a third of its outline has hardly any contrast."""
        (rim, normals), image = rim_of(self.mask), self.pair.images[0]
        inner, outer = (
            sum(values_at(image, rim + side * step * normals).astype(float) for step in (2, 3, 4)) / 3
            for side in (-1, 1)
        )
        return bool(np.quantile(np.abs(inner - outer).max(1), 0.3) < _FAINT)

    @cached_property
    def relief(self) -> tuple[float, float]:
        """The shares of what is round it that lie behind it, and before it."""
        view = self.view
        if view is None or not self.measured.any():
            return 0.0, 0.0
        ring = view.disparity[grown(self.own, 8) & ~grown(self.own, 2) & np.isfinite(view.disparity)]
        steps = np.append(ring - np.median(view.disparity[self.measured]), 0)
        return float(np.mean(steps < -RELIEF)), float(np.mean(steps > RELIEF))

    @cached_property
    def _own_crop(self) -> Array:
        return self.mask[slices_of(bounds_of(self.mask))].copy()

    @cached_property
    def view(self) -> DepthView | None:
        return close_view(self.pair, self.mask) if self.pair.metric else None

    @cached_property
    def own(self) -> Array:
        assert self.view
        return self.view.covered_by(self.mask)

    @cached_property
    def measured(self) -> Array:
        """A plain thing is matched along its outline alone."""
        assert self.view
        core = shrunk(self.own, 2) & self.view.trusted
        return (
            core
            if np.count_nonzero(core) > 0.1 * np.count_nonzero(self.own)
            else self.own & self.view.trusted
        )

    @cached_property
    def points(self) -> Array:
        if self.view is None:
            return np.zeros((0, 3))
        points = evenly(self.view.points[self.measured], 300)
        is_near = np.abs(points[:, 2] / np.median(points[:, 2] if len(points) else 1) - 1) < 1.5 * self._angle
        return transform(self.pair.pose, points[is_near])

    @cached_property
    def range(self) -> float:
        return float(np.median(np.linalg.norm(self.points - self.pair.pose[:3, 3], axis=1)))

    @property
    def depth(self) -> float | None:
        """Along the left eye's axis."""
        if len(self.points) < LEAST_POINTS:
            return None
        return float(np.median((self.points - self.pair.pose[:3, 3]) @ self.pair.pose[:3, 2]))

    @property
    def width(self) -> float:
        return self._angle * self.range

    @cached_property
    def colour(self) -> Array:
        return np.median(evenly(self.pair.images[0][self.mask], 500), 0)

    @property
    def saturation(self) -> float:
        return float(np.ptp(self.colour) / (self.colour.max() + 10))

    @property
    def is_vivid(self) -> bool:
        return self.saturation > _VIVID

    @cached_property
    def is_shade(self) -> bool:
        """Whether it has the colour of its surroundings, only darker."""
        around = evenly(self.pair.images[0][grown(self.mask, 9) & ~grown(self.mask, 3)], 300)
        return bool(is_shade_of(self.colour, around).mean() > 0.2)

    @cached_property
    def may_be_shadow(self) -> bool:
        """Evenly dark."""
        levels = self.pair.images[0][self.mask].mean(1)
        return self.is_shade and bool(np.ptp(np.quantile(levels, (0.1, 0.7))) < 0.15 * levels.mean())

    @property
    def has_depth_within(self) -> bool:
        return self.view is not None and share_in(shrunk(self.own, 5), self.view.trusted) > 0.5

    def is_like(self, other: Candidate) -> bool:
        """In colour, whatever the light."""
        return bool(np.ptp(chroma_of(self.colour) - chroma_of(other.colour)) < GREY)

    def height_above(self, plane: Plane) -> float:
        return float(np.median(plane.height_of(self.points)))

    def gap_above(self, plane: Plane) -> float:
        """Beneath the lowest that its outline allows. From above, little shows of how tall it is."""
        eye = self.pair.pose[:3, 3]
        rays = self.pair.rig.cameras[0].rays(evenly(rim_of(self.mask)[0], 60)) @ self.pair.pose[:3, :3].T
        steepest = float((rays @ -plane.normal).max())
        return float(plane.height_of(eye)) - steepest * (self.range + (0.6 + 3 * steepest**4) * self.width)

    def is_on_bench(self, other: Candidate, support: Plane) -> bool:
        """Such as a belt, which is too plain or too narrow to be measured as a surface."""
        if not (self.depth and other.depth) or other.width < WIDEST or other.hangs or other.reason == FLAT:
            return False
        is_lower = 0 < self.height_above(support) - other.height_above(support) < self.width
        return is_lower and share_in(self.beside(-support.normal), other.mask) > 0.35

    def adjoins(self, other: Candidate, cells: int = 2) -> bool:
        """In the picture."""
        return bool((grown(self.cells, cells) & other.cells).any())

    def touches(self, other: Candidate, leeway: float = 0.25) -> bool:
        """`leeway` is a share of its width, since only the near sides are measured."""
        if not self.adjoins(other):
            return False
        if min(len(self.points), len(other.points)) < LEAST_POINTS:
            return not self.pair.metric
        gap = np.linalg.norm(self.points[::2, None] - other.points[::2], axis=2).min()
        return bool(gap < 0.02 * self.range + leeway * self.width)

    def steps_from(self, other: Candidate) -> bool:
        """Whether their measured surfaces do not meet. Each mask may lap over the other's thing."""
        small, large = sorted((self, other), key=lambda one: one.area)
        ours, theirs = (
            one.points[~values_at(grown(beside.mask, 2), one.pair.cameras[0].project(one.points))]
            for one, beside in ((small, large), (large, small))
        )
        if min(len(ours), len(theirs)) < LEAST_POINTS:
            return False
        gaps = np.linalg.norm(ours[:, None] - theirs, axis=2)
        gap = max(np.quantile(gaps.min(1), 0.05), np.quantile(gaps.min(0), 0.02))
        return bool(gap > 0.03 * self.range + 0.05 * small.width)

    @cached_property
    def _angle(self) -> float:
        return max(bounds_of(self.mask)[2:]) / self.pair.rig.cameras[0].focal
