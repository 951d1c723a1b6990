"""Initial individuals, the five mutations, crossover and directed mutation (sections II.E and II.F.4)."""

from __future__ import annotations

import math

import numpy as np

from ...rendering import genes
from ...scene.geometry import Array, rotation_vector, unit
from .fitness import Sampling, Verdict
from .graph import (
    COLOUR,
    COLUMNS,
    CONNECTION,
    DEPTH,
    FREE,
    HALF,
    MOST_BLOCKS,
    NEAR_PARENT,
    ON_GROUND,
    ON_PARENT,
    SHIFT,
    TURN,
    Individual,
    cut,
    graft,
    place,
    subtree_end,
)

FIRST_BLOCKS = 2
CHANCES = (0.15, 0.6, 0.08, 0.1, 0.15)  # of add, alter, attach, prune and relight in each mutation
CHANCE_OF_MORE = 0.3  # that another mutation follows
CHANCE_OF_FLAT = 0.8  # that a new connection is a flat one
PORTION = 0.1  # of the picture's width: the expected side of a new block
SQUARE = 4  # visited pixels in the side of one square of the error map


class Focus:
    """Where mutations act: anywhere alike or, given the parent's verdict, in proportion to its error."""

    def __init__(self, sampling: Sampling, rng: np.random.Generator, verdict: Verdict | None = None) -> None:
        self.sampling, self.rng, self.verdict = sampling, rng, verdict
        self._accumulated: Array | None = None

    def pixel(self) -> int:
        camera = self.sampling.camera
        if self.verdict is None:
            return int(self.rng.random() * camera.width * camera.height)
        # Drawing a pixel by its error draws its square by the square's error.
        y, x = divmod(self._drawn(self.verdict.differences), camera.width)
        y, x = (at // SQUARE * SQUARE + int(self.rng.random() * SQUARE) for at in (y, x))
        return min(y, camera.height - 1) * camera.width + min(x, camera.width - 1)

    def node(self, rows: Array) -> int:
        """A block that shows in an erring square. Crossover renumbers blocks, so it is found by its place."""
        if self.verdict is not None:
            for _ in range(8):
                if (block := self.verdict.shown[self.pixel()]) >= 0:
                    offsets = (place(rows) - self.verdict.blocks[block])[:, genes.CENTRE : genes.AXES]
                    return int((offsets * offsets).sum(1).argmin())
        return int(self.rng.random() * len(rows))

    def _drawn(self, errors: Array) -> int:
        if self._accumulated is None:
            self._accumulated = errors.cumsum()
        return int(self._accumulated.searchsorted(self.rng.random() * self._accumulated[-1]))


class Breeder:
    """The genetic operators. Each changes the individual that it is given."""

    def __init__(self, rng: np.random.Generator, evolve_colours: bool) -> None:
        self.rng, self.evolve_colours = rng, evolve_colours
        self.light: tuple[Array, Array] | None = None  # direction and diffuse colour, where they are fixed
        self.span = 1.0
        self.mutations = (self.add, self.alter, self.attach, self.prune, self.relight)

    def newcomer(self, sampling: Sampling) -> Individual:
        """The light more likely points down and is more likely grey."""
        rng = self.rng
        diffuse = (rng.uniform(0.1, 1) + rng.normal(0, 0.08, 3)).clip(0, 2)
        light = self.light or (unit(rng.normal((0, 0, -1.2))), diffuse)
        individual = Individual(np.empty((0, COLUMNS)), rng.random(3), *light)
        for _ in range(FIRST_BLOCKS):
            self.add(individual, Focus(sampling, rng))
        return individual

    def mutate(self, individual: Individual, focus: Focus) -> None:
        while True:
            *draws, more = self.rng.random(len(CHANCES) + 1).tolist()
            for mutation, draw, chance in zip(self.mutations, draws, CHANCES, strict=True):
                if draw < chance:
                    mutation(individual, focus)
            if more >= CHANCE_OF_MORE:
                return

    def add(self, individual: Individual, focus: Focus) -> None:
        """A new tree of one block within the frustum, the larger the farther."""
        if len(individual.rows) == MOST_BLOCKS:
            return
        rng, camera, row = self.rng, focus.sampling.camera, np.zeros(COLUMNS)
        origin, ray = focus.sampling.rays[:, focus.pixel()].reshape(2, 3)
        half_by_range = PORTION * camera.width / camera.focal / 2 * rng.gamma(8, 1 / 8, 3)
        flat = rng.random() < CHANCE_OF_FLAT
        resting = origin[2] / max(half_by_range[2] - ray[2], 0.1)
        distance = resting if flat else resting * rng.uniform(0.5, 1)
        row[CONNECTION], row[SHIFT:TURN] = ON_GROUND if flat else FREE, origin + distance * ray
        row[TURN:HALF], row[HALF:COLOUR] = rng.uniform(-1.6, 1.6, 3), distance * half_by_range
        row[COLOUR:] = rng.random(3)
        individual.rows = np.concatenate([individual.rows, row[None]])

    def alter(self, individual: Individual, focus: Focus) -> None:
        """A bell-shaped change to a block's place, rotation, size or, where they evolve, colour."""
        if not len(individual.rows):
            return
        row = individual.rows[focus.node(individual.rows)]
        start = (SHIFT, TURN, HALF, COLOUR)[int(self.rng.random() * (3 + self.evolve_colours))]
        row[start : start + 3] += self.usual_step(start) * self._bell()
        self.keep_in_range(row)

    def attach(self, individual: Individual, focus: Focus) -> None:
        """Make an independent tree the child of another block, as near to where it was as that allows."""
        rows = individual.rows
        roots = (rows[:, DEPTH] == 0).nonzero()[0]
        if len(roots) < 2:
            return
        root = roots[int(self.rng.random() * len(roots))]
        tree, rest = cut(rows, root)
        parent = focus.node(rest)
        _reposition(tree[0], place(rows)[root], place(rest)[parent])
        tree[0, CONNECTION] = ON_PARENT if self.rng.random() < CHANCE_OF_FLAT else NEAR_PARENT
        individual.rows = graft(rest, parent + 1, tree, rest[parent, DEPTH] + 1)

    def prune(self, individual: Individual, focus: Focus) -> None:
        """At an object node, remove the subtree; at a position node, make it independent."""
        rows = individual.rows
        if not len(rows):
            return
        node = focus.node(rows)
        tree, individual.rows = cut(rows, node)
        if self.rng.random() < 0.5:
            _reposition(tree[0], place(rows)[node], None)
            tree[0, CONNECTION] = ON_GROUND if self.rng.random() < CHANCE_OF_FLAT else FREE
            individual.rows = graft(individual.rows, len(individual.rows), tree, 0)

    def relight(self, individual: Individual, _: Focus) -> None:
        if self.evolve_colours:
            individual.ground = (individual.ground + self.usual_step(COLOUR) * self._bell()).clip(0, 1)
        if self.light is None:
            individual.direction = unit(individual.direction + 0.2 * self._bell())
            individual.diffuse = (individual.diffuse + 0.08 * self._bell()[0] + 0.02 * self._bell()).clip(
                0, 2
            )

    def cross(self, first: Individual, second: Individual) -> None:
        """Swap the subtrees at two position nodes or at two object nodes, if both have room."""
        if not len(first.rows) or not len(second.rows):
            return
        a, b = (int(self.rng.random() * len(one.rows)) for one in (first, second))
        growth = (subtree_end(second.rows, b) - b) - (subtree_end(first.rows, a) - a)
        if max(len(first.rows) + growth, len(second.rows) - growth) > MOST_BLOCKS:
            return
        (tree_a, rest_a), (tree_b, rest_b) = cut(first.rows, a), cut(second.rows, b)
        if self.rng.random() < 0.5:
            tree_a[0, CONNECTION:HALF], tree_b[0, CONNECTION:HALF] = (
                second.rows[b, CONNECTION:HALF],
                first.rows[a, CONNECTION:HALF],
            )
        first.rows = graft(rest_a, a, tree_b, tree_a[0, DEPTH])
        second.rows = graft(rest_b, b, tree_a, tree_b[0, DEPTH])

    def usual_step(self, column: int) -> float:
        return (0.015 * self.span, 0.25, 0.008 * self.span, 0.1)[(column - SHIFT) // 3]

    def keep_in_range(self, row: Array) -> None:
        np.maximum(row[HALF:COLOUR], 0.004 * self.span, out=row[HALF:COLOUR])
        if self.evolve_colours:
            row[COLOUR:] = row[COLOUR:].clip(0, 1)

    def _bell(self) -> Array:
        """Three normal values of a common random scale, so that both large and fine steps occur."""
        return self.rng.standard_normal(3) * math.exp(self.rng.uniform(-1.5, 0.7))


def _reposition(row: Array, block: Array, parent: Array | None) -> None:
    """Give a position node the values that put it at a placed block, under a placed parent or under none."""
    centre, rotation = block[genes.CENTRE : genes.AXES], genes.axes_of(block).T
    if parent is not None:
        axes = genes.axes_of(parent)
        centre, rotation = axes @ (centre - parent[genes.CENTRE : genes.AXES]), axes @ rotation
    row[SHIFT:TURN], row[TURN:HALF] = centre, rotation_vector(rotation)
