"""The eleven genes of a part (section 3.1) and their mutation (section 3.3).

A committee's genomes are an array (models, parts, 11). The three angles are a rotation vector. A sphere's
diameter is d1; a capsule is d1 wide and d3 long.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...compiled import inlined, kernel
from ...rendering import genes
from ...scene.geometry import Array

NAMES = ("shape", "X", "Y", "Z", "Rx", "Ry", "Rz", "d1", "d2", "d3", "luminosity")
SHAPE, POSITION, TURN, SIZE, LUMINOSITY, LENGTH = 0, 1, 4, 7, 10, 11
CUBOID, SPHERE, CAPSULE = range(3)
MOST_MUTATIONS = 5
_AS_ROW = (genes.BOX, genes.SPHERE, genes.CAPSULE)


@dataclass(frozen=True, eq=False)
class Arena:
    """The cube that parts stay in. It also scales their sizes and mutations, which the paper leaves open."""

    centre: Array
    reach: float  # half its side

    @cached_property
    def ranges(self) -> Array:
        """(3, 11): each gene's least and greatest value, and the standard deviation of its mutation."""
        c, r = self.centre, self.reach
        least = [0, *(c - r), *[-math.inf] * 3, *[0.08 * r] * 3, 0]
        greatest = [2, *(c + r), *[math.inf] * 3, *[2 * r] * 3, 254]
        return np.array([least, greatest, [0, *[0.15 * r] * 3, *[0.4] * 3, *[0.2 * r] * 3, 16]])

    def random_genomes(self, models: int, parts: int, rng: np.random.Generator) -> Array:
        c, r = self.centre, self.reach
        least = [0, *(c - 0.7 * r), *[-math.pi / 2] * 3, *[0.2 * r] * 3, 0]
        greatest = [3, *(c + 0.7 * r), *[math.pi / 2] * 3, *[0.8 * r] * 3, 254]
        genomes = rng.uniform(least, greatest, (models, parts, LENGTH))
        genomes[..., SHAPE] //= 1
        return genomes


@kernel
def express(genomes: Array) -> Array:
    """For each model, its parts as the rows that the renderers take."""
    rows, step = np.zeros((len(genomes), genomes.shape[1], genes.GENES)), np.empty(genes.STEP)
    for model in range(len(genomes)):
        for part in range(genomes.shape[1]):
            genome, row = genomes[model, part], rows[model, part]
            row[genes.SHAPE] = _AS_ROW[int(genome[SHAPE])]
            for n in range(3):
                row[genes.AXES + 4 * n] = 1
                step[n], step[3 + n], step[6 + n] = (
                    genome[POSITION + n],
                    genome[TURN + n],
                    genome[SIZE + n] / 2,
                )
            genes.take_step(row, step, row)
    return rows


@inlined
def _extents(shape: float, x: float, y: float, z: float) -> genes.Triple:
    if shape == CUBOID:
        return x, y, z
    return x, x, max(x, z) if shape == CAPSULE else x


@inlined
def _surface(shape: float, x: float, y: float, z: float) -> float:
    return 2 * (x * y + y * z + z * x) if shape == CUBOID else math.pi * x * z


@kernel
def change_shape(genome: Array, shape: float) -> None:
    """Keep the proportions where the new shape can, and the surface, which is four times the mean outline."""
    if shape == genome[SHAPE]:
        return
    x, y, z = _extents(genome[SHAPE], genome[SIZE], genome[SIZE + 1], genome[SIZE + 2])
    surface = _surface(genome[SHAPE], x, y, z)
    x, y, z = _extents(shape, x if shape == CUBOID else math.sqrt(x * y), y, z)
    scale = math.sqrt(surface / _surface(shape, x, y, z))
    genome[SHAPE], genome[SIZE], genome[SIZE + 1], genome[SIZE + 2] = shape, scale * x, scale * y, scale * z


@kernel
def mutate(genomes: Array, ranges: Array, uniform: Array, normal: Array) -> Array:
    """A child of each model, with one to five genes perturbed; a gene may be drawn more than once.

    The chance comes in as `uniform` (models, 3, 5) from 0 to 1 and standard `normal` (models, 5).
    """
    children = genomes.copy()
    for model in range(len(genomes)):
        for n in range(1 + int(MOST_MUTATIONS * uniform[model, 0, 0])):
            part, gene = divmod(int(uniform[model, 1, n] * genomes.shape[1] * LENGTH), LENGTH)
            genome = children[model, part]
            if gene == SHAPE:
                change_shape(genome, math.floor(3 * uniform[model, 2, n]) * 1.0)
            else:
                genome[gene] += ranges[2, gene] * normal[model, n]
            for gene in range(LENGTH):
                genome[gene] = min(max(genome[gene], ranges[0, gene]), ranges[1, gene])
    return children
