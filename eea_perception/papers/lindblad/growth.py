"""Local minimisation (section II.F.1): learning during an individual's life."""

from __future__ import annotations

import numpy as np

from ...scene.geometry import unit
from .fitness import Judge, Sampling
from .graph import COLOUR, COLUMNS, CONNECTION, SHIFT, TURN, Individual
from .operators import Breeder

_FIXED_WHEN_FLAT = (SHIFT + 2, TURN, TURN + 1)


def parabola_step(before: float, here: float, after: float) -> float:
    """Where the parabola through values at -1, 0 and 1 is least, trusted as far as it was sampled."""
    curvature = before - 2 * here + after
    if curvature <= 0:
        return float(np.sign(before - after))
    return min(max((before - after) / (2 * curvature), -1.0), 1.0)


def grow(individual: Individual, sampling: Sampling, judge: Judge, breeder: Breeder) -> None:
    """One step of age: a random parameter moves to the minimum of a quadratic through three renderings."""
    individual.age += 1
    rng, rows = breeder.rng, individual.rows
    node = int(rng.random() * (len(rows) + (breeder.light is None)))
    if node == len(rows):
        if breeder.light is None:
            _grow_light(individual, sampling, judge, int(rng.random() * 4))
        return
    columns = range(SHIFT, COLUMNS if breeder.evolve_colours else COLOUR)
    free = [c for c in columns if not (rows[node, CONNECTION] % 2 and c in _FIXED_WHEN_FLAT)]
    column = free[int(rng.random() * len(free))]
    start, step = rows.copy(), breeder.usual_step(column) * rng.uniform(0.3, 1)

    def move(steps: float) -> Individual:
        rows[:] = start
        rows[node, column] += steps * step
        breeder.keep_in_range(rows[node])
        return individual

    move(parabola_step(*(judge(move(steps), sampling).fitness for steps in (-1, 0, 1))))


def _grow_light(individual: Individual, sampling: Sampling, judge: Judge, parameter: int) -> None:
    """Parameters 0 to 2 are the direction's, and 3 is the intensity."""
    direction, diffuse, change = individual.direction, individual.diffuse, 0.1 * np.eye(4)[parameter]

    def move(steps: float) -> Individual:
        individual.direction = unit(direction + steps * change[:3])
        individual.diffuse = np.maximum(diffuse + steps * change[3], 0)
        return individual

    move(parabola_step(*(judge(move(steps), sampling).fitness for steps in (-1, 0, 1))))
