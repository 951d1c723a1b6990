"""Which parts touch, and what a thing stands on."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..rendering.genes import HALF, parts_of
from ..scene.contact import Solid, touch
from ..scene.geometry import Array, Plane
from ..scene.parts import Part


def touching_sets(genes: Array, tolerance: float) -> list[list[int]]:
    """The parts, divided into sets that hang together. Where one ends behind another is poorly known."""
    labels, solids = np.arange(len(genes)), [Solid(part) for part in parts_of(genes)]
    for a, b in combinations(range(len(genes)), 2):
        leeway = max(tolerance, np.median(genes[[a, b], HALF:], axis=1).min())
        if labels[a] != labels[b] and touch([solids[a]], [solids[b]], leeway):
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
