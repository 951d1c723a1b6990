"""Which parts touch, and what a thing stands on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..rendering.genes import AXES, CENTRE, HALF, farthest_point, parts_of
from ..scene.geometry import Array, Plane
from ..scene.parts import Part


def gap_between(first: Array, second: Array) -> float:
    """Between two parts' genes, by the Frank-Wolfe method on their difference; zero where they meet."""
    nearest = first[CENTRE:AXES] - second[CENTRE:AXES]
    for _ in range(24):
        corner = np.subtract(farthest_point(first, tuple(-nearest)), farthest_point(second, tuple(nearest)))
        towards = corner - nearest
        nearest = nearest + np.clip(-(nearest @ towards) / (towards @ towards + 1e-30), 0, 1) * towards
    return math.sqrt(nearest @ nearest)


def touching_sets(genes: Array, tolerance: float) -> list[list[int]]:
    """The parts, divided into sets that hang together. Where one ends behind another is poorly known."""
    labels = np.arange(len(genes))
    for a, b in combinations(range(len(genes)), 2):
        leeway = max(tolerance, np.median(genes[[a, b], HALF:], axis=1).min())
        if labels[a] != labels[b] and gap_between(genes[a], genes[b]) < leeway:
            labels[labels == labels[b]] = labels[a]
    return [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]


def extent_along(parts: Sequence[Part], up: Array) -> tuple[float, float]:
    spans = [(float(part.position @ up), part.reach(up)) for part in parts]
    return min(middle - reach for middle, reach in spans), max(middle + reach for middle, reach in spans)


def top_beneath(genes: Array, others: Sequence[Array], up: Array, std: float) -> Plane | None:
    """The top of another thing, if that lies right under this one."""
    parts = parts_of(genes)
    lowest, highest = extent_along(parts, up)
    for below in (part for other in others for part in parts_of(other)):
        top = extent_along([below], up)[1]
        feet = np.array([part.position - (part.position @ up - top + std) * up for part in parts])
        if (
            abs(top - lowest) < 0.3 * (highest - lowest)
            and below.distance(feet).min() < 0.2 * below.size.min()
        ):
            return Plane(up, top, std)
    return None
