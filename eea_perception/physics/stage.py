"""A modelled scene rebuilt in pybullet, on a level floor at z = 0."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ..parameters.outputs import OutputParameters
from ..scene.geometry import Array, inverse, make_pose, quaternion_of, rotation_from_quaternion
from .bodies import Body, Mechanism, span_of
from .urdf import mechanism_urdf
from .world import World

GRAVITY = 9.81
STEP = 1 / 960
FRICTION = 0.5
# A model is a little off, as a share of its span. Within that, a gap or an overlap is a contact.
SLACK = 0.04
# Rolling resistance, as a share of the span. Without it a centre of mass that is a hair off would set a
# dumbbell rocking.
_ROLLING = 0.003

Support = Literal["ground"] | int | None


@dataclass(frozen=True, slots=True, eq=False)
class Link:
    """Where pybullet keeps a body."""

    body: Body
    uid: int
    index: int  # -1 for a mechanism's root
    span: float
    start: Array  # the pose of its centre of mass where it was modelled


class Stage:
    """The world, and each body's link in it by object id. All have one density, which then cancels."""

    def __init__(self, mechanisms: Sequence[Mechanism], friction: float = FRICTION) -> None:
        self.world = world = World()
        world.setGravity(0, 0, -GRAVITY)
        world.setPhysicsEngineParameter(
            fixedTimeStep=STEP, numSolverIterations=60, contactERP=0.05, deterministicOverlappingPairs=1
        )
        self._surface = math.sqrt(friction)  # pybullet multiplies those of the two surfaces
        self.floor = world.createMultiBody(0, world.createCollisionShape(world.GEOM_PLANE))
        world.changeDynamics(self.floor, -1, lateralFriction=self._surface)
        self.links: dict[int, Link] = {}
        for mechanism in mechanisms:
            self._load(mechanism)

    def pose_of(self, link: Link) -> Array:
        """Of its centre of mass."""
        return self._pose(link.uid, link.index)

    def motion_of(self, link: Link) -> Array:
        """Carries the body from where it was modelled to where it is."""
        return self.pose_of(link) @ inverse(link.start)

    def raise_by(self, uid: int, height: float) -> None:
        position, orientation = self.world.getBasePositionAndOrientation(uid)
        self.world.resetBasePositionAndOrientation(uid, np.add(position, (0, 0, height)), orientation)

    def grip(self, link: Link) -> int:
        """Fix it where it is; the constraint that is returned can move it."""
        pose, world = self.pose_of(link), self.world
        grip = world.createConstraint(
            link.uid, link.index, -1, -1, world.JOINT_FIXED, (0, 0, 0), (0, 0, 0), pose[:3, 3],
            childFrameOrientation=quaternion_of(pose),
        )  # fmt: skip
        world.changeConstraint(grip, maxForce=self.strength())
        return grip

    def strength(self) -> float:
        """A force that nothing in the scene resists."""
        masses = (self.world.getDynamicsInfo(link.uid, link.index)[0] for link in self.links.values())
        return 50 * GRAVITY * sum(masses)

    def free_joint(self, link: Link) -> None:
        """Joints hold their angle, as they did in the footage, until they are freed."""
        if link.index >= 0:
            self.world.setJointMotorControl2(link.uid, link.index, self.world.VELOCITY_CONTROL, force=0)

    def below(self, link: Link, slack: float = SLACK) -> tuple[Support, float]:
        """What it stands on, and the height by which it clears that; None where nothing is near."""
        others: list[tuple[Support, int, int]] = [("ground", self.floor, -1)]
        others += [(n, other.uid, other.index) for n, other in self.links.items() if other.uid != link.uid]
        gaps = [
            (name, point[8] / point[7][2])
            for name, uid, index in others
            for point in self.world.getClosestPoints(link.uid, uid, slack * link.span, link.index, index)
            if point[7][2] > 0.5  # the contact's normal points up
        ]
        return min(gaps, key=lambda gap: gap[1], default=(None, math.inf))

    def _pose(self, uid: int, index: int) -> Array:
        state = (
            self.world.getLinkState(uid, index)
            if index >= 0
            else self.world.getBasePositionAndOrientation(uid)
        )
        return make_pose(state[0], rotation_from_quaternion(state[1]))

    def _load(self, mechanism: Mechanism) -> None:
        world, pose = self.world, mechanism.bodies[0].pose
        flags = world.URDF_USE_INERTIA_FROM_FILE | world.URDF_USE_IMPLICIT_CYLINDER
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "mechanism.urdf"
            path.write_text(mechanism_urdf(mechanism, OutputParameters.density))
            uid = world.loadURDF(str(path), pose[:3, 3], quaternion_of(pose), flags=flags)
        indices = {world.getJointInfo(uid, n)[12].decode(): n for n in range(world.getNumJoints(uid))}
        for body in mechanism.bodies:
            index, span = indices.get(body.label, -1), span_of(body.parts)
            self.links[body.id] = Link(body, uid, index, span, self._pose(uid, index))
            resistance = _ROLLING * span / max(self._surface, 0.1)
            world.changeDynamics(
                uid, index, lateralFriction=self._surface, rollingFriction=resistance,
                spinningFriction=resistance, linearDamping=0, angularDamping=0,
            )  # fmt: skip
        for index in indices.values():
            world.setJointMotorControl2(uid, index, world.VELOCITY_CONTROL, force=self.strength())
        for body in mechanism.bodies[1:]:
            self._set_stops(self.links[body.id])

    def _set_stops(self, link: Link) -> None:
        """Stop a joint where its link would sink into its parent. Contacts would jam a hinge that rubs."""
        world, uid, index = self.world, link.uid, link.index
        joint = world.getJointInfo(uid, index)

        def overlap(position: float) -> float:
            world.resetJointState(uid, index, position)
            return -min(
                (point[8] for point in world.getClosestPoints(uid, uid, 0, index, joint[16])), default=0
            )

        allowed = overlap(0) + SLACK / 2 * link.span
        lower, upper = (
            next((at for at in np.linspace(0, limit, 181) if overlap(at) > allowed), limit)
            for limit in joint[8:10]
        )
        world.resetJointState(uid, index, 0)
        world.changeDynamics(uid, index, jointLowerLimit=lower, jointUpperLimit=upper)
