"""Things to film. Each rests on the table at z = 0, about the origin and lengthwise along x."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..scene.geometry import Array, make_pose, rotation_from_vector, unit
from ..scene.parts import Colour, Part, Shape

RED, YELLOW, GREEN, BLUE = (0.8, 0.1, 0.1), (0.88, 0.78, 0.12), (0.13, 0.58, 0.22), (0.12, 0.25, 0.75)
GREY = (0.35, 0.35, 0.37)
LYING = (0, math.pi / 2, 0)  # turns a long axis from z to x


def solid(
    shape: Shape | str,
    size: ArrayLike,
    position: ArrayLike,
    turn: ArrayLike = (0, 0, 0),
    colour: Colour = RED,
) -> Part:
    """A part from plain numbers; one size will do for all three, and `turn` is a rotation vector."""
    return Part(
        Shape(shape), make_pose(position, rotation_from_vector(turn)), np.full(3, size, float), colour
    )


def dumbbell(ball: float = 0.07, rod: float = 0.026, span: float = 0.18, colour: Colour = RED) -> list[Part]:
    """`span` is between the centres of the balls; the other two are diameters."""
    balls = [solid("sphere", ball, (x, 0, ball / 2), colour=colour) for x in (-span / 2, span / 2)]
    return [*balls, solid("cylinder", (rod, rod, span), (0, 0, ball / 2), LYING, colour)]


def hammer(head: float = 0.046, rod: float = 0.026, length: float = 0.19, colour: Colour = RED) -> list[Part]:
    """A block on a handle, both of which lie on the table."""
    return [
        solid("box", (head, 2.2 * head, head), (length / 2, 0, head / 2), colour=colour),
        solid("cylinder", (rod, rod, length), (0, 0, rod / 2), LYING, colour),
    ]


def stack(colours: tuple[Colour, Colour] = (YELLOW, RED), offset: float = 0.0) -> list[Part]:
    """Two blocks, the lower first; the upper is `offset` along x from its middle."""
    return [
        solid("box", (0.11, 0.09, 0.05), (0, 0, 0.025), (0, 0, 0.5), colours[0]),
        solid("box", (0.07, 0.05, 0.06), (offset, 0, 0.08), (0, 0, 1.0), colours[1]),
    ]


def gripper(at: ArrayLike, gap: float = 0.026) -> list[Part]:
    """A grey hand that comes from above, with its fingertips on either side of a point along y."""
    fingers = [
        solid("box", (0.02, 0.012, 0.08), (0, y, 0.03), colour=GREY)
        for y in (-gap / 2 - 0.006, gap / 2 + 0.006)
    ]
    palm = solid("box", (0.05, 0.12, 0.04), (0, 0, 0.09), colour=(0.85, 0.85, 0.85))
    return moved([*fingers, palm, solid("cylinder", (0.06, 0.06, 0.3), (0, 0, 0.26), colour=palm.colour)], at)


def moved(parts: Iterable[Part], by: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0)) -> list[Part]:
    """Turned about the origin by a rotation vector, and then shifted."""
    pose = make_pose(by, rotation_from_vector(turn))
    return [part.moved(pose) for part in parts]


def eased(time: float, times: Sequence[float] | Array, values: ArrayLike) -> Array:
    """The value, or row of values, on a path that pauses smoothly at each of these times."""
    rows = np.asarray(values, float)
    place = float(np.interp(time, times, range(len(times))))
    n = min(int(place), len(times) - 2)
    return rows[n] + (rows[n + 1] - rows[n]) * (1 - math.cos(math.pi * (place - n))) / 2


def look_at(eye: ArrayLike, at: ArrayLike, baseline: float = 0.0) -> Array:
    """The pose of an upright rig whose middle is at `eye`."""
    forward = unit(np.subtract(at, eye))
    right = unit(np.cross(forward, (0, 0, 1)))
    return make_pose(
        np.asarray(eye) - right * baseline / 2, np.column_stack([right, np.cross(forward, right), forward])
    )
