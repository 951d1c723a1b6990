"""Changes to a model's structure. New parts go where the thing is still unexplained."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from ..rendering.genes import (
    AXES,
    BOX,
    CAPSULE,
    CENTRE,
    CYLINDER,
    GENES,
    HALF,
    SHAPE,
    SPHERE,
    STEP,
    axes_of,
    gene_of,
    moved,
    take_step,
)
from ..rendering.miss import as_rays, eye_of, least_miss
from ..scene.geometry import Array, inverse, transform, unit
from .hints import Hints
from .parsimony import filling
from .silhouette import Silhouette

_CELLS = 400  # of the patch, enough to direct mutations
_FACES, _FACE_POINTS = 5, 8
NO_PARTS = np.empty((0, GENES))


def _axes(third: Array, first: Array) -> Array:
    """Rows x, y, z, with z as given and x as near to `first` as can be."""
    z = third / math.sqrt(third @ third + 1e-30)
    x = first - (first @ z) * z
    x /= math.sqrt(x @ x + 1e-30)
    return np.array([x, z[[1, 2, 0]] * x[[2, 0, 1]] - z[[2, 0, 1]] * x[[1, 2, 0]], z])


class Mutator:
    """Makes children in the frame of the thing, which `pose` places in the silhouette's view."""

    def __init__(self, silhouette: Silhouette, pose: Array, hints: Hints, rng: np.random.Generator) -> None:
        patch = silhouette.patches[0]
        some = rng.permutation(len(silhouette.cloud))[:_CELLS]
        self.rng, self.pose, self.pixel = rng, pose, silhouette.pixel
        self.cloud = transform(inverse(pose), silhouette.cloud[some])
        self.cell = (
            len(patch.pixels) / len(some) * (patch.spacing * silhouette.pixel) ** 2
        )  # area, for each point
        self.thickness = patch.thickness[some] * silhouette.pixel
        self.eye, self.rays = eye_of(patch.camera), as_rays(patch.camera.rays(patch.pixels[some]))
        self.sight = unit(silhouette.centre) @ pose[:3, :3]
        self.surface = transform(inverse(pose), silhouette.surface)
        self.up = hints.up if hints.up.any() else -pose[1, :3]

    def child(self, genes: Array, fewest: int, most: int) -> Array:
        """A mutant that has between `fewest` and `most` parts."""
        count = len(genes)
        chances = {
            self.add: 3 * (count < most),
            self.twin: 1 * (count < most),
            self.split: 1.5 * (count < most),
            self.remove: 2 * (count > fewest),
            self.merge: 1.5 * (count > fewest),
            self.bridge: 1.5 * (1 < count < most),
            self.rebridge: 1 * (count > 2),
            self.replace: 2,
            self.reshape: 5,
            self.swell: 1.5,
            self.mirror: 0.7,
            self.perturb: 0.7,
        }
        odds = np.cumsum(list(chances.values()))
        return list(chances)[int(np.searchsorted(odds, self.rng.random() * odds[-1], "right"))](genes)

    def founder(self, fewest: int, most: int) -> Array:
        """A new model, grown a part at a time until it covers the patch."""
        genes, leave = self.add(NO_PARTS), self.rng.uniform(0.04, 0.2)
        if self.rng.random() < 0.3:
            genes = self.swell(genes)
        while len(genes) < fewest or (len(genes) < most and self._unexplained(genes, 3).mean() > leave):
            genes = self.add(genes)
        return genes

    def wholes(self) -> Iterator[Array]:
        """Where depth shows the surface: single parts round all of it, upright and along its flat faces."""
        if len(self.surface) < _FACE_POINTS:
            return
        points = np.vstack([self.surface, self.cloud])
        for third in (self.up, *self._face_normals()):
            flat = _axes(third, self.rng.normal(size=3))
            angle = math.radians(
                cv2.minAreaRect((self.surface @ flat[:2].T / self.pixel).astype(np.float32))[2]
            )
            for turn in angle + np.arange(3) * math.pi / 6:
                axes = _axes(third, math.cos(turn) * flat[0] + math.sin(turn) * flat[1])
                low, high = np.quantile(points @ axes.T, (0.01, 0.99), axis=0)
                box = (low + high) / 2 @ axes, axes, (high - low) / 2 + self.pixel
                yield filling(BOX, *box)[None]
                if turn == angle:
                    yield from (filling(CYLINDER, *box, along)[None] for along in range(3))

    def _face_normals(self) -> Iterator[Array]:
        """Of a few small patches of the surface."""
        for point in self.surface[:_FACES]:
            near = self.surface[
                np.argsort(((self.surface - point) ** 2).sum(1))[: max(len(self.surface) // 6, _FACE_POINTS)]
            ]
            yield np.linalg.eigh(np.cov(near.T))[1][:, 0]

    def add(self, genes: Array) -> Array:
        """A ball in the thickest unexplained place, or a part along the unexplained stretch around it."""
        left = self._unexplained(genes, 1)
        cloud, thickness = (
            (self.cloud[left], self.thickness[left]) if left.sum() > 2 else (self.cloud, self.thickness)
        )
        seed = int(
            np.argmax(thickness * self.rng.uniform(0.6 if self.rng.random() < 0.7 else 0, 1, len(cloud)))
        )
        if self.rng.random() < 0.35:
            part = gene_of(SPHERE, cloud[seed], np.eye(3), np.full(3, thickness[seed]))
        else:
            gaps = np.linalg.norm(cloud - cloud[seed], axis=1)
            reaches = thickness[seed] * np.exp(self.rng.uniform(0.4, 2.6, 3)) + 3 * self.pixel
            part = self._part_over(max((cloud[gaps < reach] for reach in reaches), key=self._solidity))
        if len(genes):  # neighbours know the depth better than the patch does
            nearest = genes[((genes[:, CENTRE:AXES] - part[CENTRE:AXES]) ** 2).sum(1).argmin(), CENTRE:AXES]
            depth = (nearest - part[CENTRE:AXES]) @ self.sight
            part[CENTRE:AXES] += self.rng.random() * depth * self.sight
        return np.vstack([genes, part])

    def twin(self, genes: Array) -> Array:
        """Made things repeat their parts: a copy of one, where something is unexplained."""
        child = self.add(genes)
        centre = child[-1, CENTRE:AXES].copy()
        child[-1] = genes[self.rng.integers(len(genes))]
        child[-1, CENTRE:AXES] = centre
        return child

    def split(self, genes: Array) -> Array:
        """A part that may span a gap keeps only its two ends, or gives way to two new ones."""
        k, axis, share = self.rng.integers(len(genes)), self.rng.integers(3), self.rng.uniform(0.2, 0.45)
        rest = np.delete(genes, k, 0)
        if genes[k, SHAPE] < BOX or self.rng.random() < 0.3:
            return self.add(self.add(rest))
        ends = genes[[k, k]]
        ends[:, CENTRE:AXES] += (
            np.outer((-1, 1), axes_of(genes[k])[axis]) * (1 - share) * genes[k, HALF + axis]
        )
        ends[:, HALF + axis] *= share
        child = np.vstack([rest, ends])
        return self.replace(child) if len(rest) and self.rng.random() < 0.5 else child

    def remove(self, genes: Array) -> Array:
        """Small parts go more readily."""
        return np.delete(
            genes, np.argmin(genes[:, HALF:].prod(1) ** (1 / 3) * self.rng.exponential(size=len(genes))), 0
        )

    def replace(self, genes: Array) -> Array:
        return self.add(self.remove(genes))

    def merge(self, genes: Array) -> Array:
        """Two neighbours become one part over what they explained."""
        first = self.rng.integers(len(genes))
        gaps = np.linalg.norm(genes[:, CENTRE:AXES] - genes[first, CENTRE:AXES], axis=1)
        pair = np.argsort(gaps * self.rng.uniform(0.5, 1, len(genes)))[:2]
        covered = self.cloud[~self._unexplained(genes[pair], 1)]
        rest = np.delete(genes, pair, 0)
        return np.vstack([rest, self._part_over(covered)]) if len(covered) > 2 else self.add(rest)

    def bridge(self, genes: Array) -> Array:
        """A rod from the middle of one part to the middle of another."""
        start, end = genes[self.rng.permutation(len(genes))[:2], CENTRE:AXES]
        middle, span = (start + end) / 2, end - start + 1e-6 * self.sight
        near = np.argsort(((self.cloud - middle) ** 2).sum(1))[:12]
        half = np.array([self.thickness[near].max(), 0, math.sqrt(span @ span) / 2])
        return np.vstack([genes, gene_of(CYLINDER, middle, _axes(span, self.rng.normal(size=3)), half)])

    def rebridge(self, genes: Array) -> Array:
        slimness = genes[:, HALF:].min(1) * self.rng.uniform(0.5, 1, len(genes))
        return self.bridge(np.delete(genes, slimness.argmin(), 0))

    def reshape(self, genes: Array) -> Array:
        """Another shape, or the same one another way round, of about the same extent."""
        child, k = genes.copy(), self.rng.integers(len(genes))
        child[k] = self._shaped(genes[k, CENTRE:AXES], axes_of(genes[k]), genes[k, HALF:], genes[k, SHAPE])
        return child

    def swell(self, genes: Array) -> Array:
        """One part takes in all that the others leave unexplained, as it must if some of it is hidden."""
        rest = self.remove(genes)
        cloud = self.cloud[self._unexplained(rest, 1)]
        if len(cloud) < 3:
            return self.add(rest)
        flat = _axes(self.sight, self.rng.normal(size=3))
        middle, radius = cv2.minEnclosingCircle(
            ((cloud - cloud[0]) @ flat[:2].T / self.pixel).astype(np.float32)
        )
        if self.rng.random() < 0.5:
            centre = cloud[0] + self.pixel * np.array(middle) @ flat[:2]
            return np.vstack([rest, gene_of(SPHERE, centre, flat, np.full(3, (radius + 1) * self.pixel))])
        part = self._part_over(cloud)
        part[HALF:] *= 1.25
        return np.vstack([rest, part])

    def mirror(self, genes: Array) -> Array:
        """An outline looks much the same mirrored in depth."""
        child, k = genes.copy(), self.rng.integers(len(genes))
        axes = axes_of(child[k])
        axes -= 2 * np.outer(axes @ self.sight, self.sight)
        axes[0] *= -1
        return child

    def perturb(self, genes: Array) -> Array:
        child, k = genes.copy(), self.rng.integers(len(genes))
        half, step = genes[k, HALF:], self.rng.normal(0, 0.25, STEP)
        step[:3] *= half.min()
        step[6:] = half * np.expm1(step[6:])
        take_step(genes[k], step, child[k])
        child[k, CENTRE:AXES] += self.rng.normal() * half.min() * self.sight
        return child

    def _unexplained(self, genes: Array, margin: float) -> Array:
        return least_miss(moved(genes, self.pose), self.eye, self.rays, len(self.cloud))[0] > margin

    def _solidity(self, points: Array) -> float:
        """High for many points that fill their rectangle, so that one part does not bridge a gap."""
        offsets = points - points.mean(0)
        spreads = np.abs(np.linalg.eigvalsh(offsets.T @ offsets / len(points))[1:]) + self.cell / 12
        return len(points) * min(len(points) * self.cell / (12 * math.sqrt(spreads.prod())), 0.95) ** 6

    def _part_over(self, points: Array) -> Array:
        centre = points.mean(0)
        spreads, directions = np.linalg.eigh((points - centre).T @ (points - centre) / len(points))
        half = 1.8 * np.sqrt(np.abs(spreads[[1, 1, 2]])) + self.pixel
        return self._shaped(centre, _axes(directions[:, 2], self.sight + 1e-3), half, -1)

    def _shaped(self, centre: Array, axes: Array, half: Array, was: float) -> Array:
        """A random shape about as large as this box: lying along it, or standing upright at any heading."""
        shape = (SPHERE, CAPSULE, CYLINDER, CYLINDER, BOX, BOX, BOX, BOX)[self.rng.integers(8)]
        if shape == SPHERE or (shape != was and self.rng.random() < (0.25 if shape >= BOX else 0.7)):
            return filling(shape, centre, axes, half)
        heading = _axes(self.up, self.rng.normal(size=3))
        upright = heading if shape >= BOX or self.rng.random() < 0.6 else heading[[1, 2, 0]]
        extent = np.sqrt((upright @ axes.T) ** 2 @ half**2) * self.rng.uniform(0.65, 1, 3)
        return gene_of(shape, centre, upright, extent)
