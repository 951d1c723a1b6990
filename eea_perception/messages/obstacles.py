"""What a motion planner should know of the scene."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..scene.geometry import Array, frame_along, inverse, make_pose
from ..scene.parts import Part, Shape
from .records import ObjectRecord, StructureRecord
from .topics import OBJECT_FRAME

SUPPORT = "eea_support"
_THICKNESS = 0.02  # metres, of the support
_CLEARANCE = (
    0.005  # by which that is lowered, so that a robot's base or a thing being set down is clear of it
)
_SAME = 0.002  # metres


class Obstacle(NamedTuple):
    frame: str
    pose: Array
    pieces: list[Part]  # in its own frame; none is a capsule
    is_attached: bool = False
    rests: bool = True

    def is_like(self, other: Obstacle) -> bool:
        shapes, others = ([piece.shape for piece in one.pieces] for one in (self, other))
        if (self.frame, self.is_attached, shapes) != (other.frame, other.is_attached, others):
            return False
        return bool(np.abs(self._spans() - other._spans()).max() < _SAME)

    def _spans(self) -> Array:
        """Each piece's centre and half axes."""
        return np.array([self.pose @ piece.pose * (*piece.size / 2, 1) for piece in self.pieces])


class Obstacles:
    """`link` is the gripper's, if there is one. The support reaches `margin` beyond the things."""

    def __init__(self, prefix: str, link: str, margin: float) -> None:
        self._prefix, self._link, self._margin = prefix, link, margin
        self.all: dict[str, Obstacle] = {}
        self._stood: dict[int, Array] = {}  # by epoch: the least and greatest place along the support

    def update(self, scene: StructureRecord) -> None:
        """One camera's lengths are not metres, so its scene is empty."""
        found = {}
        for thing in scene.objects if scene.metric else ():
            name = f"{self._prefix}{OBJECT_FRAME}{thing.id}"
            if obstacle := self._of(thing, scene, self.all.get(name)):
                found[name] = obstacle
        if scene.metric and self._margin and (support := self._support(scene)):
            found[self._prefix + SUPPORT] = support
        self.all = found

    def _of(self, thing: ObjectRecord, scene: StructureRecord, before: Obstacle | None) -> Obstacle | None:
        if thing.state == "lost":  # what the camera has turned away from is still there
            return before if before and before.rests and thing.reason == "left the image" else None
        back, was_attached = inverse(thing.pose), bool(before and before.is_attached)
        parts = (part.as_part().moved(back) for part in scene.parts if part.id in thing.parts)
        if not (pieces := [piece for part in parts for piece in part.pieces()]):
            return before
        is_held = thing.held or (thing.state == "lifted" and (was_attached or not scene.gripper))
        if not (is_held and self._link):
            return Obstacle(scene.frame_id, thing.pose, pieces, False, thing.state == "resting")
        if scene.gripper and thing.held:
            return Obstacle(self._link, inverse(scene.gripper.pose) @ thing.pose, pieces, True, False)
        # The planner places it by where it has the gripper now, which is nearest the truth at the start.
        return before if was_attached else Obstacle(scene.frame_id, thing.pose, pieces, True, False)

    def _support(self, scene: StructureRecord) -> Obstacle | None:
        """A slab, since a whole plane may cut through the robot."""
        if not scene.support:
            return None
        axes = frame_along(scene.support.normal)
        places = [np.array(thing.position) @ axes[:, :2] for thing in scene.objects if thing.on == "ground"]
        if not (places := [*places, *self._stood.get(scene.epoch, ())]):
            return None
        least, most = np.min(places, 0), np.max(places, 0)
        self._stood = {scene.epoch: np.array((least, most))}
        centre = axes @ (*(least + most) / 2, scene.support.offset - _CLEARANCE - _THICKNESS / 2)
        slab = Part(Shape.BOX, make_pose(), np.append(most - least + 2 * self._margin, _THICKNESS))
        return Obstacle(scene.frame_id, make_pose(centre, axes), [slab])
