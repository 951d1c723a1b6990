"""One thing to be modelled: a coarse patch in each eye, and the images to ask for more."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import Camera
from ..rendering.genes import parts_of
from ..rendering.outline import STATION
from ..scene.geometry import Array, unit
from .evidence import EDGE, FIELDS, INSIDE, KIND, OUTSIDE, PIXEL, WEIGHT, bundle_of
from .parsimony import LEAST_NOISE
from .probe import probe

_FIRST_EDGES = 70  # in each eye; the committee asks for the rest
_FIRST_CELLS = 40
_DOUBTED = 0.2
_MARGIN = 3  # empty cells kept round a patch


@dataclass(frozen=True, eq=False)
class Patch:
    """Cells of a lattice over one image."""

    camera: Camera
    mask: Array  # uint8, cropped
    corner: Array  # the pixel x, y of the mask's first cell
    spacing: int

    @classmethod
    def of_cells(cls, camera: Camera, pixels: Array, spacing: int) -> Patch:
        corner = pixels.min(0) - _MARGIN * spacing
        columns, rows = ((pixels - corner) // spacing).T
        mask = np.zeros((rows.max() + _MARGIN + 1, columns.max() + _MARGIN + 1), np.uint8)
        mask[rows, columns] = 1
        return cls(camera, mask, corner, spacing)

    @classmethod
    def of_mask(cls, camera: Camera, mask: Array, spacing: int) -> Patch | None:
        """From a mask of the whole image; nothing if too little of it falls on the lattice."""
        cells = np.argwhere(mask[::spacing, ::spacing])[:, ::-1]
        return cls.of_cells(camera, cells * spacing, spacing) if len(cells) >= 4 else None

    def _pixels_of(self, mask: Array) -> Array:
        return np.argwhere(mask)[:, ::-1] * self.spacing + self.corner

    @cached_property
    def pixels(self) -> Array:
        return self._pixels_of(self.mask)

    @cached_property
    def slopes(self) -> Array:
        """Of each cell's ray in the rig's frame, x / z and y / z: the second is alike in both eyes."""
        rays = self.camera.rays(self.pixels)
        return rays[:, :2] / rays[:, 2:]

    @cached_property
    def bounds(self) -> list[list[float]]:
        """The least slopes, then the greatest."""
        return [self.slopes.min(0).tolist(), self.slopes.max(0).tolist()]

    @cached_property
    def middle(self) -> float:
        return float(self.slopes[:, 0].mean())

    @cached_property
    def thickness(self) -> Array:
        """From each cell to the patch's edge, in pixels."""
        return (cv2.distanceTransform(self.mask, cv2.DIST_L2, 5)[self.mask > 0] - 0.4) * self.spacing

    @cached_property
    def _cells_away(self) -> Array:
        return cv2.distanceTransform(1 - self.mask, cv2.DIST_C, 3)

    def cut_at(self, side: int) -> bool:
        """Whether it reaches the image's left (0) or right (1) border."""
        columns = self.pixels[:, 0]
        return bool(columns.max() >= self.camera.width - self.spacing if side else columns.min() == 0)

    @property
    def cut_by_border(self) -> bool:
        return self.cut_at(0) or self.cut_at(1)

    def joined(self, other: Patch) -> Patch:
        return Patch.of_cells(self.camera, np.vstack([self.pixels, other.pixels]), self.spacing)

    def is_near(self, pixels: Array, margin: int = 2) -> Array:
        """Within `margin` cells."""
        cells = np.rint((pixels - self.corner) / self.spacing).astype(int)
        columns, rows = np.clip(cells, 0, np.array(self.mask.shape[::-1]) - 1).T
        return self._cells_away[rows, columns] <= margin

    def stations(self, count: int) -> Array:
        """Evenly round the patch, with outward normals; more than `count` if its outline is intricate."""
        rims = cv2.findContours(self.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        cells = np.concatenate([rim[:, 0] for rim in rims])
        along = np.concatenate([np.roll(rim[:, 0], -2, 0) - np.roll(rim[:, 0], 2, 0) for rim in rims])
        normals = unit(along[:, ::-1] * (-1, 1) + 1e-6)
        places = np.zeros((len(cells), STATION))
        places[:, :2], places[:, 2:4] = (cells + normals / 2) * self.spacing + self.corner, normals
        intricacy = min(max(len(cells) / np.sqrt(self.mask.sum()) / 6, 1), 2)  # 1 up to about a dumbbell's
        return places[np.unique(np.linspace(0, len(places) - 1, round(count * intricacy)).astype(int))]


class Specimen:
    """Answers queries about one thing in one frame, and counts the pixels that this took."""

    def __init__(self, patches: Sequence[Patch], views: Sequence[tuple[Array, Array]], depth: float) -> None:
        self.patches, self.views = patches, views
        self.occluders: list[tuple[int, Patch]] = []  # each with its eye
        self.surface = np.zeros((0, 3))  # points on it, where its texture shows them
        self.first_edges = _FIRST_EDGES
        self.is_partly_hidden = False  # by those, as far as has been read
        self.least_noise = LEAST_NOISE
        self.pixels_read = 0
        left = patches[0]
        self.cloud = left.camera.centre + np.column_stack([left.slopes, np.ones(len(left.slopes))]) * depth
        self.centre = self.cloud.mean(0)
        self.pixel = float(np.linalg.norm(self.centre)) / left.camera.focal  # metres
        self.radius = (
            float(np.linalg.norm(self.cloud - self.centre, axis=1).max()) + left.spacing * self.pixel
        )

    @property
    def is_cut(self) -> bool:
        """Whether it reaches a border of any image."""
        sizes = [
            np.array([patch.camera.width, patch.camera.height]) - patch.spacing for patch in self.patches
        ]
        return any(
            ((p.pixels == 0) | (p.pixels >= size)).any() for p, size in zip(self.patches, sizes, strict=True)
        )

    def ask(self, eye: int, places: Array, reach: float) -> Array:
        """The bundle of rays from probes at these stations. Another thing of the same look is no evidence."""
        patch, rays = self.patches[eye], np.empty((FIELDS, len(places)), np.float32)
        count, read = probe(
            *self.views[eye], patch.camera.lens, np.ascontiguousarray(places), float(reach), rays
        )
        self.pixels_read += read
        rays = rays[:, :count]
        rays = rays[:, (rays[WEIGHT] > 0) & ((rays[KIND] == OUTSIDE) | patch.is_near(rays[PIXEL:].T))]
        hidden = self.is_hidden(eye, rays[PIXEL:].T)
        self.is_partly_hidden |= bool((hidden & (rays[KIND] == EDGE)).any())
        doubtful = rays[:, hidden & (rays[KIND] == EDGE)]
        doubtful[WEIGHT] *= _DOUBTED  # what seems to hide it may be what it stands on
        rays[KIND, hidden & (rays[KIND] == EDGE)] = INSIDE
        return np.hstack([rays[:, ~hidden | (rays[KIND] == INSIDE)], doubtful])

    def is_hidden(self, eye: int, pixels: Array) -> Array:
        """Behind a known occluder, an edge is not this thing's, and absence says nothing."""
        hidden = np.zeros(len(pixels), bool)
        for occluder_eye, patch in self.occluders:
            if occluder_eye == eye:
                hidden |= patch.is_near(pixels, 1)
        return hidden

    def evened(self, bundle: Array) -> Array:
        """Weighted so that a spot asked about many times does not outvote the rest of the outline."""
        cells = np.rint(bundle[PIXEL:] / max(self.radius / self.pixel / 10, 1.5)).astype(int)
        _, cell, counts = np.unique(
            cells[0] * 8192 + cells[1] + bundle[KIND] / 4, return_inverse=True, return_counts=True
        )
        shares, edges, evened = 1 / counts[cell], bundle[KIND] == EDGE, bundle.copy()
        evened[WEIGHT] *= np.where(edges, shares * edges.sum() / max(shares[edges].sum(), 1), shares)
        return evened

    def surface_loss(self, placed: Array) -> float:
        """For each edge: how far the model's relief is from that of the points. Their depth may be off."""
        gaps = np.min([part.distance(self.surface) for part in parts_of(placed)], 0) / (0.05 * self.radius)
        return 0.3 * float(np.minimum((gaps - np.median(gaps)) ** 2, 4).mean())

    def first_look(self, rng: np.random.Generator) -> list[Array]:
        """For each eye: some edges all round the patch, and some cells well inside it."""
        bundles = []
        for eye, patch in enumerate(self.patches):
            cells = rng.permutation(patch.pixels[patch.thickness > patch.spacing])[:_FIRST_CELLS]
            inside = bundle_of(patch.camera, cells, np.full(len(cells), INSIDE), np.full(len(cells), 0.5))
            bundles.append(
                np.hstack([self.ask(eye, patch.stations(self.first_edges), patch.spacing + 2), inside])
            )
        return bundles
