"""The answer to a what-if, as values, words and JSON."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field

import msgspec

from ..scene.geometry import Array
from ..scene.parts import Part
from ..scene.structure import Vector
from .actions import Action, Lift, Push, Release
from .stage import Support

OUTCOME_VERSION = 1
SHOTS_A_SECOND = 30
_TOPPLED = math.radians(20)


@dataclass(frozen=True, slots=True, eq=False)
class Fate:
    """What became of one object. Positions are of its centre of mass, in the frame of the results."""

    id: int
    name: str | None
    moved: bool
    at_rest: bool
    held: bool  # at the end, by the action or by something that was not modelled
    was_on: Support
    on: Support
    jointed: bool  # it hangs from another object by a joint
    seated: float  # how far up it was put at first, so as to touch its support exactly
    distance: float  # from where it was seated to where it ended
    turn: float  # radians, likewise
    tilt: float  # the share of that turn which is not about the vertical
    height: float  # at the end, above the floor
    start: Vector  # as modelled
    end: Vector
    motion: Array  # (4, 4) carries its parts from where they were modelled to where they ended

    @property
    def fell(self) -> bool:
        """It stood on another object, and has left it or toppled."""
        return (
            isinstance(self.was_on, int)
            and not self.held
            and (self.on != self.was_on or self.tilt > _TOPPLED)
        )


@dataclass(frozen=True, eq=False)
class Outcome:
    """`str()` tells it in words."""

    frame: int
    action: Action | None
    seconds: float
    metric: bool
    objects: tuple[Fate, ...]
    shots: tuple[tuple[Part, ...], ...] = field(repr=False)  # all parts, with z up from the floor

    @property
    def stands(self) -> bool | None:
        """Whether all that stood on another object, and is not held, still does; None where nothing did."""
        stacked = [fate for fate in self.objects if isinstance(fate.was_on, int) and not fate.held]
        return not any(fate.fell for fate in stacked) if stacked else None

    def __getitem__(self, object_id: int) -> Fate:
        return {fate.id: fate for fate in self.objects}[object_id]

    def __str__(self) -> str:
        lines = [f"Frame {self.frame}, {self._deed()}. After {self.seconds:.1f} s:"]
        lines += [f"  {self._told(fate)}" for fate in self.objects]
        if self.stands is not None:
            lines.append("The stack stands." if self.stands else "The stack falls.")
        if not self.metric:
            lines.append("One camera saw this, so lengths and times are right only up to scale.")
        return "\n".join(lines)

    def to_json(self) -> bytes:
        told = {
            "format_version": OUTCOME_VERSION,
            "frame": self.frame,
            "action": self.action and {"type": type(self.action).__name__.lower(), **asdict(self.action)},
            "seconds": self.seconds,
            "metric": self.metric,
            "stands": self.stands,
            "objects": self.objects,
        }
        return msgspec.json.format(msgspec.json.encode(told, enc_hook=lambda array: array.round(6).tolist()))

    def _length(self, metres: float) -> str:
        return f"{1e3 * metres:.0f} mm" if self.metric else f"{metres:.3f} units"

    def _deed(self) -> str:
        match self.action:
            case Release(object=n, height=height):
                return f"releasing object {n}" + (f" from {self._length(height)} higher" if height else "")
            case Lift(object=n, height=height):
                return f"lifting object {n} by {self._length(height)}"
            case Push(object=n, direction=way, distance=distance):
                heading = way if isinstance(way, str) else f"along {way}"
                return f"pushing object {n} {heading} by {self._length(distance)}"
        return "left alone"

    def _told(self, fate: Fate) -> str:
        who = f"object {fate.id}" + (f" ({fate.name})" if fate.name else "")
        where = (
            "in the air"
            if fate.on is None
            else "on the ground"
            if fate.on == "ground"
            else f"on object {fate.on}"
        )
        if fate.jointed and fate.on is None:
            where = "at its joint"
        if not fate.moved:
            return f"{who} stays {where}" + (", held until it is released" if fate.held else "")
        turn = f", turns {math.degrees(fate.turn):.0f} degrees" if fate.turn > math.radians(3) else ""
        ending = "is held" if fate.held else "comes to rest" if fate.at_rest else "is still moving"
        height = f"its centre {self._length(fate.height)} above the ground"
        return f"{who} moves {self._length(fate.distance)}{turn} and {ending} {where}, {height}"
