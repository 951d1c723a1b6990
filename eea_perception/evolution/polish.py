"""Learning during life: damped Gauss-Newton steps on a model's numbers and its pose in each later view."""

from __future__ import annotations

import math

import numpy as np

from ..compiled import kernel, plain
from ..rendering.genes import CENTRE, HALF, STEP, along_axes, dot, keep_shape, moved, plus, take_step, triple
from ..scene.geometry import Array
from .algebra import eliminate, product, transposed, twist_to_step, twisted
from .evidence import Evidence
from .hints import Hints, add_hints, hint_loss
from .scoring import linearise, step_units, view_loss

_DEEPEST = 0.35  # of the way from a part's middle to the camera


@kernel
def total_loss(genes: Array, poses: Array, evidence: Evidence, hints: Hints, noise: float) -> float:
    loss = hint_loss(genes, hints)
    for view in range(len(poses)):
        loss += view_loss(moved(genes, poses[view]), evidence, view, noise)
    return loss


@kernel
def _add(system: Array, block: Array, row: int, column: int) -> None:
    """Add a block whose last row and column, the errors', belong in the system's last."""
    rows, columns, last = block.shape[0] - 1, block.shape[1] - 1, len(system) - 1
    for i in range(rows):
        for j in range(columns):
            system[row + i, column + j] += block[i, j]
            if row != column:
                system[column + j, row + i] += block[i, j]
        if row == column:
            system[row + i, last] += block[i, columns]


@kernel
def normal_equations(
    genes: Array, poses: Array, evidence: Evidence, hints: Hints, noise: float, slack: float
) -> tuple[Array, Array]:
    """[J'J J'r] over each part's step and each later view's twist, and the pixel unit of each unknown."""
    first_pose = STEP * len(genes)
    unknowns = first_pose + 6 * (len(poses) - 1)
    system, units = np.zeros((unknowns + 1, unknowns + 1)), np.empty(unknowns)
    for view in range(len(poses)):
        placed, twist = moved(genes, poses[view]), first_pose + 6 * (view - 1)
        blocks = linearise(placed, evidence, view, noise * slack, plain(STEP))
        if view == 0:
            add_hints(genes, placed, hints, evidence.eyes[0], slack, blocks)
        for k in range(len(genes)):
            _add(system, blocks[k], STEP * k, STEP * k)
            own = step_units(placed[k], evidence.eyes[0])
            for n in range(6 if view else STEP):
                units[(twist if view else STEP * k) + n] = own[n]
            if view:
                chain = twist_to_step(placed[k], poses[view])
                mixed = product(blocks[k], chain)
                _add(system, mixed, STEP * k, twist)
                _add(system, product(transposed(chain), mixed), twist, twist)
    return system, units


@kernel
def _confine(gene: Array, hints: Hints, pixel: float) -> None:
    """A part that runs off, or a plate through the camera, would fit every ray."""
    for n in range(3):
        gene[CENTRE + n] = min(max(gene[CENTRE + n], -2 * hints.radius), 2 * hints.radius)
        gene[HALF + n] = min(max(gene[HALF + n], 0.7 * pixel), 2 * hints.radius)
    sight = plus(triple(gene, CENTRE), -1.0, triple(hints.eye, 0))
    x, y, z = along_axes(gene, sight)
    depth = abs(x) * gene[HALF] + abs(y) * gene[HALF + 1] + abs(z) * gene[HALF + 2]
    for n in range(3):
        gene[HALF + n] *= min(_DEEPEST * dot(sight, sight) / depth, 1.0)
    keep_shape(gene)


@kernel
def polish(
    genes: Array, poses: Array, evidence: Evidence, hints: Hints, noise: float, slack: float, steps: int
) -> tuple[Array, Array, float]:
    """The best genes and poses met, and their loss. The noise starts out `slack` times as large."""
    genes, poses = genes.copy(), poses.copy()
    for k in range(len(genes)):
        _confine(genes[k], hints, math.sqrt(dot(triple(hints.eye, 0), triple(hints.eye, 0))) / hints.eye[3])
    last = total_loss(genes, poses, evidence, hints, noise)
    best = (genes.copy(), poses.copy(), last)
    damping, tighten = 0.02, slack ** (-1.5 / steps)
    for _ in range(steps):
        system, units = normal_equations(genes, poses, evidence, hints, noise, slack)
        unknowns = len(units)
        for n in range(unknowns):
            system[n, n] += damping / (units[n] * noise * slack) ** 2
        eliminate(system, unknowns)
        step, stride = np.empty(unknowns), 0.2 * hints.radius / units[0]
        for n in range(unknowns):
            step[n] = -1.3 * system[n, unknowns]  # reweighting falls short of the robust loss's own step
            step[n] = 0.0 if math.isnan(step[n]) else min(max(step[n], -stride * units[n]), stride * units[n])
        for k in range(len(genes)):
            take_step(genes[k], step[STEP * k :], genes[k])
            _confine(genes[k], hints, units[STEP * k])
        for view in range(1, len(poses)):
            pose = twisted(poses[view], step[STEP * len(genes) + 6 * (view - 1) :])
            for n in range(12):
                poses[view, n // 4, n % 4] = pose[n // 4, n % 4]
        loss = total_loss(genes, poses, evidence, hints, noise)
        if loss < best[2]:
            best = (genes.copy(), poses.copy(), loss)
        if slack == 1 and abs(last - loss) < 0.02:
            break
        damping = 4 * damping if loss > last else max(damping / 2, 0.002)
        last, slack = loss, max(slack * tighten, 1.0)
    return best
