"""Mass and inertia of parts that may overlap."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ..scene.geometry import Array, transform
from ..scene.parts import Part


class Inertia(NamedTuple):
    mass: float
    centre: Array
    tensor: Array  # (3, 3) about the centre


def inertia_of(parts: Sequence[Part], density: float) -> Inertia:
    """Of the parts' union, to about 1%: a point inside n of them counts 1/n in each."""
    clouds, weights = [], []
    for part in parts:
        cloud = transform(part.pose, _even_points() * part.size)
        cloud = cloud[part.distance(cloud) <= 0]
        sharing = np.ones(len(cloud))
        for other in parts:
            if other is not part:
                sharing += other.distance(cloud) <= 0
        clouds.append(cloud)
        weights.append(density * part.volume / len(cloud) / sharing)
    points, masses = np.concatenate(clouds), np.concatenate(weights)
    centre = masses @ points / masses.sum()
    spread = (points - centre).T * masses @ (points - centre)
    return Inertia(float(masses.sum()), centre, np.trace(spread) * np.eye(3) - spread)


@cache
def _even_points() -> Array:
    """Fill the unit cube, mirrored in each axis so that a symmetric object stays balanced.

    A grid would err by a whole layer at a face; in this Korobov lattice no two points share a layer.
    """
    octant = (np.arange(1021)[:, None] * (1, 76, 76**2) % 1021 + 0.5) / 1021
    return np.concatenate([octant * signs for signs in product((-0.5, 0.5), repeat=3)])
