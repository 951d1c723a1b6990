"""What can be done to an object in simulation. Lengths are in metres."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..errors import InputError
from ..scene.structure import Vector

FARTHEST = 100.0
# Along the ground, as the camera sees them: x to its right, y away from it.
DIRECTIONS = {"right": (1, 0, 0), "left": (-1, 0, 0), "away": (0, 1, 0), "towards": (0, -1, 0)}


@dataclass(frozen=True)
class Release:
    """Let go of an object, from `height` above where it is."""

    object: int
    height: float = 0.0

    def __post_init__(self) -> None:
        _check_length("height", self.height)


@dataclass(frozen=True)
class Lift:
    """Grip an object at its centre of mass, raise it by `height` and hold it there."""

    object: int
    height: float = 0.1

    def __post_init__(self) -> None:
        _check_length("height", self.height)


@dataclass(frozen=True)
class Push:
    """Move a fingertip level through `distance`, from where it meets the object on a line to its centre.

    `direction` is right, left, away or towards as the camera sees them, or a vector in the results' frame.
    """

    object: int
    direction: str | Vector = "right"
    distance: float = 0.1

    def __post_init__(self) -> None:
        _check_length("distance", self.distance)
        way = self.direction
        if not (
            way in DIRECTIONS if isinstance(way, str) else len(way) == 3 and 1e-9 < math.hypot(*way) < 1e12
        ):
            raise InputError(f"{way!r} is not a direction: give {', '.join(DIRECTIONS)} or X,Y,Z")


Action = Release | Lift | Push


def _check_length(name: str, metres: float) -> None:
    if not 0 <= metres <= FARTHEST:
        raise InputError(f"a {name} of {metres:g} cannot be simulated: give metres, from 0 to {FARTHEST:g}")
