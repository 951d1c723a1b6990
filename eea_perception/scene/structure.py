"""What motion inference concludes. Field names are those of the result files."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .geometry import Array
from .observation import Rectangle

Vector = tuple[float, float, float]
State = Literal["resting", "sliding", "lifted", "falling", "lost", "unknown"]
EventType = Literal[
    "lift",
    "place",
    "drop",
    "slide",
    "compound",
    "separate",
    "joint",
    "change",
    "appear",
    "lost",
    "found",
    "slip",
]
Outcome = Literal["held", "slipped", "dropped", "placed", "missed", "unseen"]


@dataclass(frozen=True, slots=True, eq=False)
class Object:
    id: int
    parts: tuple[int, ...]
    target: str
    rigid: Literal["yes", "unknown"]
    on: Literal["ground"] | int | None
    state: State
    height: float  # above where it last rested
    fit: float
    pose: Array  # fixed in the object at its first centroid
    name: str | None = None
    bbox: Rectangle | None = None  # of its visible part, while it is seen
    visible: float = 1.0  # the share of it in view
    unseen: float = 0.0  # seconds since it was last seen
    held: bool = False  # aloft, and keeping its place at `gripper_frame`


@dataclass(frozen=True, slots=True)
class Joint:
    type: Literal["revolute", "prismatic"]
    objects: tuple[int, int]  # the one that stayed, then the one that moved
    axis: Vector
    point: Vector


@dataclass(frozen=True, slots=True, eq=False)
class Structure:
    objects: tuple[Object, ...] = ()
    joints: tuple[Joint, ...] = ()


@dataclass(frozen=True, slots=True)
class Event:
    """`frame` and `stamp` say when it was recognised, `onset` when it began."""

    type: EventType
    frame: int
    stamp: float
    onset: float
    object: int
    parts: tuple[int, ...]
    height: float = 0.0
    objects: tuple[int, ...] = ()  # both, for `separate` and `joint`
    name: str | None = None
    evidence: dict[str, float | str] = field(default_factory=dict)
    reason: str | None = None  # of a `lost`


@dataclass(frozen=True, slots=True)
class GraspVerdict:
    verdict: Outcome
    object: int | None
    success: bool  # it is seen to be in the gripper now
    evidence: dict[str, float | str] = field(default_factory=dict)
    reason: str = ""  # why it is `unseen`
