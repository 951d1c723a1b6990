"""The genotype (section II.A): trees of blocks and a general state, in a frame with the ground at z = 0.

A row is a position node together with its object node. Rows are in depth-first order and hold their depth, so
a subtree is a slice and the entry points are the rows of depth 0.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...compiled import kernel
from ...rendering import genes
from ...scene.geometry import Array, Plane
from ...scene.observation import Light
from ...scene.parts import Part

DEPTH, CONNECTION, SHIFT, TURN, HALF, COLOUR, COLUMNS = 0, 1, 2, 5, 8, 11, 14
# The second of each pair is flat; the second pair is for blocks that have a parent.
FREE, ON_GROUND, NEAR_PARENT, ON_PARENT = range(4)
MOST_BLOCKS = 15  # the paper's thirty nodes
AMBIENT = 0.4  # fixed, since only its ratio to the diffuse light shows
GROUND = Plane(np.array((0.0, 0.0, 1.0)), 0.0)


@dataclass(eq=False)
class Individual:
    rows: Array  # (blocks, COLUMNS)
    ground: Array  # red, green, blue
    direction: Array  # in which the light travels
    diffuse: Array  # red, green, blue
    age: int = 0

    def copy(self) -> Individual:
        return replace(self, rows=self.rows.copy(), ground=self.ground.copy())


def parts_in(individual: Individual) -> list[Part]:
    blocks = zip(genes.parts_of(place(individual.rows)), individual.rows[:, COLOUR:].tolist(), strict=True)
    return [replace(part, colour=tuple(colour)) for part, colour in blocks]


def light_of(individual: Individual) -> Light:
    diffuse, ground = individual.diffuse.tolist(), individual.ground.tolist()
    return Light(individual.direction, AMBIENT, tuple(diffuse), tuple(ground))


def subtree_end(rows: Array, node: int) -> int:
    end = node + 1
    while end < len(rows) and rows[end, DEPTH] > rows[node, DEPTH]:
        end += 1
    return end


def cut(rows: Array, node: int) -> tuple[Array, Array]:
    """The subtree at a node, and the rest."""
    end = subtree_end(rows, node)
    return rows[node:end].copy(), np.concatenate([rows[:node], rows[end:]])


def graft(rows: Array, at: int, subtree: Array, depth: float) -> Array:
    """Insert a subtree. Its connection stays flat or loose, and becomes the kind that its depth allows."""
    subtree = subtree.copy()
    subtree[:, DEPTH] += depth - subtree[0, DEPTH]
    subtree[0, CONNECTION] = subtree[0, CONNECTION] % 2 + (NEAR_PARENT if depth else FREE)
    return np.concatenate([rows[:at], subtree, rows[at:]])


@kernel
def _comply(row: Array, parent: Array) -> None:
    """Make a position obey its connection. `parent` is the placed block that it is relative to."""
    if row[CONNECTION] == NEAR_PARENT:
        shift, own, other = (
            genes.triple(row, SHIFT),
            genes.triple(row, HALF),
            genes.triple(parent, genes.HALF),
        )
        reach = math.sqrt(genes.dot(own, own)) + math.sqrt(genes.dot(other, other))
        scale = min(1.0, reach / math.sqrt(genes.dot(shift, shift) + 1e-30))
        for n in range(3):
            row[SHIFT + n] *= scale
    elif row[CONNECTION] != FREE:
        row[TURN], row[TURN + 1], row[SHIFT + 2] = 0.0, 0.0, parent[genes.HALF + 2] + row[HALF + 2]
    if row[CONNECTION] == ON_PARENT:
        for n in range(2):
            row[SHIFT + n] = min(max(row[SHIFT + n], -parent[genes.HALF + n]), parent[genes.HALF + n])


@kernel
def place(rows: Array) -> Array:
    """The list of blocks with their absolute transformations. The rows are made to comply on the way."""
    blocks, latest = np.empty((len(rows), genes.GENES)), np.empty(len(rows) + 1, np.int64)
    world = np.zeros(genes.GENES)
    world[genes.SHAPE] = genes.BOX
    for n in range(3):
        world[genes.AXES + 4 * n] = 1.0
    for node in range(len(rows)):
        row, depth = rows[node], int(rows[node, DEPTH])
        parent, latest[depth] = blocks[latest[depth - 1]] if depth else world, node
        _comply(row, parent)
        genes.take_step(parent, row[SHIFT:COLOUR], blocks[node])
        for n in range(3):
            blocks[node, genes.HALF + n] = row[HALF + n]
    return blocks
