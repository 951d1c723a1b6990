"""One thing to be modelled: a coarse patch in each eye, and the images to ask for more."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import Camera
from ..compiled import kernel
from ..rendering.miss import eye_of
from ..rendering.outline import STATION, stations
from ..scene.geometry import Array
from ..scene.observation import Rectangle
from ..segmentation.colour_table import BY_LEVEL
from ..segmentation.edges import readable
from ..segmentation.masks import bounds_round, pixels_of, rim_of
from ..segmentation.sighting import Sighting
from .evidence import EDGE, FIELDS, INSIDE, KIND, OUTSIDE, PIXEL, SURFACE, WEIGHT, bundle_of, surface_bundle
from .parsimony import LEAST_NOISE
from .probe import probe

_FIRST_EDGES = 70  # in each eye; the committee asks for the rest
_FIRST_CELLS = 40
_DOUBTED = 0.2
_LEAST_POINTS = 10
# Weights of a mask's edge, of the right eye's beside measured depths, and of a depth.
_MASK_TRUST, _RIGHT_TRUST, _POINT_TRUST = 0.4, 0.35, 1.2
_PART_PRICE = 0.45  # of the usual one, since a mask's edges weigh less
_STRAY, _STRAY_COST, _STRAY_STATIONS = 0.12, 3.0, 50  # a share of the thing's radius; loss; round its outline
_HIDDEN_REACH = 1.2  # the same share, behind an occluder
_CELLS_ACROSS = 30
_MASK_NOISE, _ROUGHNESS = 0.7, 0.011  # pixels; a share of the thing's size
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
    def of_pixels(cls, camera: Camera, pixels: Array, spacing: int) -> Patch:
        """The cells nearest to these pixels."""
        return cls.of_cells(camera, np.rint(pixels / spacing).astype(int) * spacing, spacing)

    @classmethod
    def of_points(cls, camera: Camera, points: Array, spacing: int) -> Patch:
        pixels = np.nan_to_num(camera.project(points)).clip(0, (camera.width, camera.height))
        return cls.of_pixels(camera, pixels, spacing)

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
        cells, normals = rim_of(self.mask)
        places = np.zeros((len(cells), STATION))
        places[:, :2], places[:, 2:4] = (cells + normals / 2) * self.spacing + self.corner, normals
        intricacy = min(max(len(cells) / np.sqrt(self.mask.sum()) / 6, 1), 2)  # 1 up to about a dumbbell's
        return places[np.unique(np.linspace(0, len(places) - 1, round(count * intricacy)).astype(int))]


class Silhouette:
    """Answers queries about one thing in one frame, and counts the pixels that this took."""

    def __init__(self, patches: Sequence[Patch], views: Sequence[tuple[Array, Array]], depth: float) -> None:
        self.patches, self.views = patches, views
        self.occluders: list[tuple[int, Patch]] = []  # each with its eye
        self.rims: Sequence[Array] = ()  # for each eye, its exact outline, where the views show only a mask
        self.surface, self.surface_error = np.zeros((0, 3)), 0.0  # measured points on it; metres
        self.is_partly_hidden = False  # by those, as far as has been read
        self.least_noise = LEAST_NOISE
        self.trust = 1.0  # in each edge
        self.first_edges, self.pixels_read = _FIRST_EDGES, 0
        left = patches[0]
        self.cloud = left.camera.centre + np.column_stack([left.slopes, np.ones(len(left.slopes))]) * depth
        self.centre = self.cloud.mean(0)
        self.pixel = float(np.linalg.norm(self.centre)) / left.camera.focal  # metres
        self.radius = (
            float(np.linalg.norm(self.cloud - self.centre, axis=1).max()) + left.spacing * self.pixel
        )

    def add_depth(self, points: Array, error: float) -> None:
        """Each cell then lies a little behind the measured point nearest to it, as deep as it is thick."""
        left = self.patches[0]
        self.surface, self.surface_error = points, error
        if len(points) >= _LEAST_POINTS:
            nearest = _nearest(left.pixels, left.camera.project(points))
            depths = points[nearest, 2] + 0.7 * left.thickness * self.pixel
            self.cloud = self.cloud * (depths / self.cloud[:, 2])[:, None]
            self.centre = self.cloud.mean(0)
            self.radius = max(
                self.radius, float(np.quantile(np.linalg.norm(self.cloud - self.centre, axis=1), 0.95))
            )

    @property
    def part_price(self) -> float:
        return _PART_PRICE if self.rims else 1.0

    @property
    def bounds(self) -> Rectangle:
        return bounds_round(self.patches[0].pixels)

    @cached_property
    def hull(self) -> Array:
        """Its convex outline (n, 2) in the left image."""
        return cv2.convexHull(self.patches[0].pixels.astype(np.float32))[:, 0]

    @property
    def is_cut(self) -> bool:
        """Whether it reaches a border of any image."""
        sizes = [
            np.array([patch.camera.width, patch.camera.height]) - patch.spacing for patch in self.patches
        ]
        return any(
            ((p.pixels < p.spacing) | (p.pixels >= size)).any()
            for p, size in zip(self.patches, sizes, strict=True)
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
        if self.rims and (edges := rays[KIND] == EDGE).any():
            rim = self.rims[eye][:, :2]
            exact = rim[_nearest(rays[PIXEL:, edges].T, rim)]
            rays[:3, edges], rays[PIXEL:, edges] = patch.camera.rays(exact).T, exact.T
        rays[WEIGHT] *= self.trust * (
            _RIGHT_TRUST if eye and self.rims and len(self.surface) >= _LEAST_POINTS else 1
        )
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
        shares[bundle[KIND] == SURFACE] = 1
        evened[WEIGHT] *= np.where(edges, shares * edges.sum() / max(shares[edges].sum(), 1), shares)
        return evened

    def stray_loss(self, placed: Array) -> float:
        """For each edge, where a mask is known: the length of outline that lies well beyond it, in the open.

        A thin part could otherwise run on between the places that were read.
        """
        if not self.rims:
            return 0.0
        left, spacing = self.patches[0], len(self.rims[0]) / _STRAY_STATIONS
        places = stations(placed, left.camera.lens, self._eye, spacing, 0.5, 8 * _STRAY_STATIONS)
        return _STRAY_COST * _sum_at(*self._strayness, places) / _STRAY_STATIONS

    @cached_property
    def _eye(self) -> Array:
        return eye_of(self.patches[0].camera)

    @cached_property
    def _strayness(self) -> tuple[Array, float]:
        """Over the image, from 0 near the mask to 1, and slowly behind occluders; and its cells' side."""
        left = self.patches[0]
        cell = max(left.spacing, 2)
        clear = np.ones((left.camera.height // cell + 1, left.camera.width // cell + 1), np.uint8)
        away = []
        for patches in ([left], [patch for eye, patch in self.occluders if eye == 0]):
            cells = clear.copy()
            for patch in patches:
                cells[tuple(np.minimum(patch.pixels[:, ::-1] // cell, np.array(cells.shape) - 1).T)] = 0
            away.append(
                cv2.distanceTransform(cells, cv2.DIST_L2, 3).clip(0, 1e4) * cell * self.pixel / self.radius
            )
        leeway = np.where(away[1] > away[0], _STRAY, _HIDDEN_REACH)
        return np.clip(away[0] / leeway - 0.5, 0, 1).astype(np.float32), float(cell)

    def first_look(self, rng: np.random.Generator) -> list[Array]:
        """For each eye: edges all round the patch, and cells well inside it. The left has the depths."""
        bundles = []
        for eye, patch in enumerate(self.patches):
            cells = rng.permutation(patch.pixels[patch.thickness > patch.spacing])[:_FIRST_CELLS]
            inside = bundle_of(patch.camera, cells, np.full(len(cells), INSIDE), np.full(len(cells), 0.5))
            bundles.append(
                np.hstack([self.ask(eye, patch.stations(self.first_edges), patch.spacing + 2), inside])
            )
        scale = self.least_noise / np.hypot(self.surface_error, self.least_noise * self.pixel)
        bundles[0] = np.hstack([bundles[0], surface_bundle(self.patches[0].camera, self.surface, scale)])
        bundles[0][WEIGHT, bundles[0][KIND] == SURFACE] = _POINT_TRUST
        return bundles


def _nearest(pixels: Array, others: Array) -> Array:
    """For each pixel, the index of the nearest of the others."""
    pixels, others = (np.ascontiguousarray(rows, np.float32) for rows in (pixels, others))
    return cv2.batchDistance(pixels, others, cv2.CV_32F, K=1)[1][:, 0]


@kernel
def _sum_at(image: Array, cell: float, places: Array) -> float:
    total = 0.0
    for n in range(len(places)):
        x, y = places[n, 0] / cell, places[n, 1] / cell
        if 0 <= x < image.shape[1] and 0 <= y < image.shape[0]:
            total += image[int(y), int(x)]
    return total


def silhouette_of(sighting: Sighting, cameras: Sequence[Camera], depth: float) -> Silhouette:
    """Read from masks. No real thing is quite a primitive, so the larger it is, the rougher its edges."""
    size = math.sqrt(np.count_nonzero(sighting.masks[0]))
    spacing = max(round(size / _CELLS_ACROSS), 1)
    patches = [
        Patch.of_pixels(camera, _lattice(mask, spacing), spacing)
        for camera, mask in zip(cameras, sighting.masks, strict=False)
    ]
    views = [(readable(255 * mask.view(np.uint8)[..., None]), readable(BY_LEVEL)) for mask in sighting.masks]
    silhouette = Silhouette(patches, views, depth)
    silhouette.rims, silhouette.least_noise = sighting.rims, max(_MASK_NOISE, _ROUGHNESS * size)
    silhouette.trust = _MASK_TRUST
    silhouette.add_depth(sighting.points, sighting.error)
    for eye, camera in enumerate(cameras[: len(patches)] if len(sighting.occluders) else ()):
        silhouette.occluders.append((eye, Patch.of_points(camera, sighting.occluders, max(spacing, 2))))
    return silhouette


def _lattice(mask: Array, spacing: int) -> Array:
    cells = pixels_of(np.ascontiguousarray(mask[::spacing, ::spacing])) * spacing
    return cells if len(cells) > 3 else pixels_of(mask)
