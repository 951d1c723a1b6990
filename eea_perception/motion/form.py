"""A group's shape in its own frame, and which of its turns can be seen."""

from __future__ import annotations

import numpy as np

from ..scene.contact import radius_of
from ..scene.geometry import Array, inverse
from ..scene.observation import Group
from ..scene.parts import Part, Shape
from ..scene.structure import Vector
from ..scene.vectors import Rows, Triple, angle_between, arccos, carried, dot, turned, turned_back

# Parts that stray from a point or a line by less than this share of the radius turn about it unseen.
ROUNDNESS = 0.12


class Form:
    """`landmarks` are points fixed in the thing that no unseen turn moves: one, two on its axis, or six."""

    def __init__(self, group: Group) -> None:
        back = inverse(group.pose)
        self.revision, self.ids = group.revision, tuple(tracked.id for tracked in group.parts)
        self.parts = {tracked.id: tracked.part.moved(back) for tracked in group.parts}
        parts = list(self.parts.values())
        volumes = np.array([part.volume for part in parts]) + 1e-30
        centre = volumes @ np.array([part.position for part in parts]) / volumes.sum()
        self.volume = float(volumes.sum())
        self.centre: Vector = tuple(centre.tolist())
        self.radius = max(float(np.linalg.norm(part.position - centre)) + radius_of(part) for part in parts)

        skeleton = np.vstack([_skeleton(part) for part in parts]) - centre
        axes = np.linalg.eigh(skeleton.T @ skeleton)[1].T[::-1]
        spread = np.abs(skeleton @ axes.T).max(0) > ROUNDNESS * self.radius
        shown = axes if spread[1:].any() else axes[: int(spread[0])]
        self.axes: list[Vector] = shown.tolist()
        ends = [centre + side * self._reach(side * axis) * axis for axis in shown for side in (-1, 1)]
        self.landmarks: list[Vector] = np.array(ends or [centre]).tolist()

    def describes(self, group: Group) -> bool:
        return group.revision == self.revision and tuple([tracked.id for tracked in group.parts]) == self.ids

    def reach(self, pose: Rows, direction: Triple) -> float:
        """How far it extends from its centre along a direction of the fixed frame, when it has this pose."""
        return self._reach(np.array(turned_back(pose, direction)))

    def landmarks_at(self, pose: Rows) -> list[Vector]:
        return [carried(pose, point) for point in self.landmarks]

    def turn(self, before: Rows, after: Rows) -> float:
        """The angle between two poses, as far as outlines show it."""
        if len(self.axes) == 1:
            return arccos(dot(turned(before, self.axes[0]), turned(after, self.axes[0])))
        return angle_between(before, after) if self.axes else 0.0

    def _reach(self, direction: Array) -> float:
        farthest = max(
            float(part.position @ direction) + part.reach(direction) for part in self.parts.values()
        )
        return farthest - dot(self.centre, direction.tolist())


def _skeleton(part: Part) -> Array:
    """Points that cannot move unless the part's outline does."""
    if part.shape is Shape.BOX:
        arms = (part.rotation * part.size / 2).T
    else:
        length = part.size[2] if part.shape is Shape.CYLINDER else part.size[2] - part.size[0]
        arms = part.rotation.T[2:] * length / 2
    return part.position + np.vstack([arms, -arms])
