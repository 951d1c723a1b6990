"""Whether things touch, and whether one stands on another."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from .parts import Part, Shape
from .structure import Vector
from .vectors import ZERO, Triple, carried, carried_back, dot, minus, origin, plus, split

STEEPEST = 0.6  # cosine of the steepest face that can bear a thing


def radius_of(part: Part) -> float:
    """Of a ball about the part's centre that holds it."""
    x, y, z = part.size.tolist()
    across = {Shape.BOX: x * x + y * y, Shape.CYLINDER: x * x}.get(part.shape, 0.0)
    return (across + z * z) ** 0.5 / 2


class Solid:
    """A part in plain floats."""

    def __init__(self, part: Part) -> None:
        self.shape, self.pose, self.half = part.shape, part.pose.tolist(), (part.size / 2).tolist()
        self.centre, self.radius = origin(self.pose), radius_of(part)

    def nearest(self, point: Triple) -> Vector:
        """Its nearest point, which for a point inside is that point."""
        (x, y, z), (a, b, c) = carried_back(self.pose, point), self.half
        if self.shape is Shape.BOX:
            return carried(self.pose, (_within(x, a), _within(y, b), _within(z, c)))
        flat = self.shape is Shape.CYLINDER
        along = _within(z, c if flat else max(c - a, 0.0))
        distance, outward = split((x, y, 0.0 if flat else z - along))
        return carried(self.pose, plus((0.0, 0.0, along), outward, min(distance, a)))


def touch(these: Sequence[Solid], those: Sequence[Solid], tolerance: float) -> bool:
    return any(True for _ in _gaps(these, those, tolerance))


def stands_on(upper: Sequence[Solid], lower: Sequence[Solid], up: Triple, tolerance: float) -> bool:
    """Models may overlap a little, so the upper one is raised first: the gap must then point up."""
    for gap, between in _gaps(upper, lower, 2 * tolerance, plus(ZERO, up, tolerance)):
        length, direction = split(gap)
        if dot(direction if length > 0.05 * tolerance else split(between)[1], up) > STEEPEST:
            return True
    return False


def _gaps(
    these: Sequence[Solid], those: Sequence[Solid], most: float, shift: Triple = ZERO
) -> Iterator[tuple[Vector, Vector]]:
    """For each close pair, the shortest step from that to this, and the step between their centres."""
    for this in these:
        for that in those:
            between = minus(plus(this.centre, shift), that.centre)
            if math.hypot(*between) < this.radius + that.radius + most:
                gap = _gap(this, that, shift, most / 500)
                if math.hypot(*gap) <= most:
                    yield gap, between


def _gap(this: Solid, that: Solid, shift: Triple, precision: float) -> Vector:
    """Projecting onto two convex solids in turn converges on their nearest points."""
    here = plus(this.centre, shift)
    for _ in range(20):
        there = that.nearest(here)
        before, here = here, plus(this.nearest(minus(there, shift)), shift)
        if math.dist(before, here) < precision:
            break
    return minus(here, there)


def _within(value: float, most: float) -> float:
    return max(-most, min(value, most))
