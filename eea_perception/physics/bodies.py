"""Objects with their solids, and the mechanisms that joints make of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..scene.geometry import Array, transform, unit
from ..scene.observation import Observation
from ..scene.parts import Part
from ..scene.structure import Joint, Object, State, Structure


@dataclass(frozen=True, slots=True, eq=False)
class Body:
    """One object. Its parts and its own frame, `pose`, are given in the same frame."""

    id: int
    parts: tuple[Part, ...]
    pose: Array
    state: State = "resting"
    name: str | None = None

    @property
    def label(self) -> str:
        return f"object_{self.id}"

    def moved(self, pose: Array) -> Body:
        return replace(self, parts=tuple(part.moved(pose) for part in self.parts), pose=pose @ self.pose)

    def lowest(self, up: Array) -> float:
        return min(float(part.position @ up) - part.reach(up) for part in self.parts)


@dataclass(frozen=True, slots=True, eq=False)
class Mechanism:
    """A tree of bodies, its root first. Joint n joins an earlier body to body n + 1."""

    bodies: tuple[Body, ...]
    joints: tuple[Joint, ...] = ()

    @property
    def label(self) -> str:
        ids = "_".join(str(body.id) for body in self.bodies)
        return f"objects_{ids}" if self.joints else self.bodies[0].label

    def moved(self, pose: Array) -> Mechanism:
        joints = (
            replace(joint, axis=tuple(pose[:3, :3] @ joint.axis), point=tuple(transform(pose, joint.point)))
            for joint in self.joints
        )
        return Mechanism(tuple(body.moved(pose) for body in self.bodies), tuple(joints))


def bodies_of(objects: Iterable[Object], parts: Mapping[int, Part]) -> list[Body]:
    """The objects that are not lost, given the parts by id."""
    return [
        Body(thing.id, solids, thing.pose, thing.state, thing.name)
        for thing in objects
        if thing.state != "lost" and (solids := tuple(parts[n] for n in thing.parts if n in parts))
    ]


def observed_bodies(observation: Observation, structure: Structure) -> list[Body]:
    parts = {tracked.id: tracked.part for group in observation.groups for tracked in group.parts}
    return bodies_of(structure.objects, parts)


def mechanisms_of(bodies: Sequence[Body], joints: Sequence[Joint]) -> list[Mechanism]:
    """Each body in one tree. A joint that would close a loop is left out, since URDF holds none."""
    moved = {joint.objects[1] for joint in joints}
    waiting = {body.id: body for body in sorted(bodies, key=lambda body: body.id in moved)}
    mechanisms = []
    while waiting:
        tree, branches = [waiting.pop(next(iter(waiting)))], []
        for parent in tree:  # which grows meanwhile
            for joint in joints:
                for a, b in (joint.objects, joint.objects[::-1]):
                    if a == parent.id and b in waiting:
                        tree.append(waiting.pop(b))
                        branches.append(replace(joint, objects=(a, b)))
        mechanisms.append(Mechanism(tuple(tree), tuple(branches)))
    return mechanisms


def level_axes(up: Array, camera: Array) -> Array:
    """As columns: level to the right of a camera with this pose, level away from it, and up."""
    right = camera[:3, 0] if abs(camera[:3, 0] @ up) < 0.9 else camera[:3, 1]
    right = unit(right - up * (right @ up))
    return np.column_stack([right, np.cross(up, right), up])


def bounds_of(parts: Sequence[Part]) -> tuple[Array, Array]:
    """The least and greatest corners of the box round the parts."""
    centres = np.array([part.position for part in parts])
    reaches = np.array([[part.reach(axis) for axis in np.eye(3)] for part in parts])
    return (centres - reaches).min(0), (centres + reaches).max(0)


def span_of(parts: Sequence[Part]) -> float:
    least, most = bounds_of(parts)
    return float(np.linalg.norm(most - least))
