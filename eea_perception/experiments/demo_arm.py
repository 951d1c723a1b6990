"""pybullet's Panda picks a thing up. Only friction holds it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pybullet_data

from ..camera.rig import Camera
from ..physics.bodies import Body, Mechanism
from ..physics.stage import STEP, Stage
from ..rendering.bullet import OPTICAL_TO_OPENGL, depth_from, projection
from ..rendering.genes import genes_of
from ..rendering.shade import bundle, cast
from ..rendering.window import enclosing, stretched, window_of
from ..scene.geometry import (
    Array,
    inverse,
    make_pose,
    quaternion_of,
    rotation_from_quaternion,
    rotation_from_vector,
)
from ..scene.parts import Part
from .filming_scenes import dumbbell, eased, moved

_PANDA = Path(pybullet_data.getDataPath()) / "franka_panda" / "panda.urdf"
_YAW = 0.3  # of the dumbbell
_JOINTS, _FINGERS, _GRASP = range(7), (9, 10), 11
_READY = (0.0, 0.2, 0.0, -2.3, 0.0, 2.5, 0.8)
_NEAR, _FAR = 0.1, 5.0
_OPEN, _SHUT = 0.035, 0.008
# Time; where the fingertips are; the hand's turn about z; each finger's opening.
_PLAN = np.array(
    [
        (0.0, 0.00, 0.00, 0.17, _YAW, _OPEN),
        (0.2, 0.00, 0.00, 0.17, _YAW, _OPEN),
        (0.8, 0.00, 0.00, 0.03, _YAW, _OPEN),
        (1.1, 0.00, 0.00, 0.03, _YAW, _SHUT),
        (1.9, 0.02, 0.00, 0.15, 0.05, _SHUT),
        (2.1, 0.02, 0.00, 0.15, 0.05, _SHUT),
        (2.9, 0.04, 0.00, 0.03, -0.2, _SHUT),
        (3.1, 0.04, 0.00, 0.03, -0.2, _SHUT),
        (3.3, 0.04, 0.00, 0.03, -0.2, _OPEN),
        (3.8, 0.04, 0.02, 0.17, -0.2, _OPEN),
    ]
)
SECONDS = 4.0


class LiftingArm:
    """The simulation, in the table's frame. By default it lifts a dumbbell, turns it and puts it down."""

    def __init__(self, parts: Sequence[Part] = (), plan: Array = _PLAN) -> None:
        self._parts, self.plan = parts or moved(dumbbell(), turn=(0, 0, _YAW)), plan
        self._stage = Stage([Mechanism((Body(1, tuple(self._parts), make_pose()),))], friction=1)
        self._world = world = self._stage.world
        self._time = 0.0
        for body in (self._stage.floor, self._stage.links[1].uid):  # the studio draws these, more finely
            world.changeVisualShape(body, -1, rgbaColor=(1, 1, 1, 0))
        facing = world.getQuaternionFromEuler((0, 0, -1.1))
        self._arm = world.loadURDF(str(_PANDA), (-0.24, 0.47, 0.001), facing, useFixedBase=True)
        angles: Sequence[float] = _READY
        for _ in range(4):  # inverse kinematics starts from where the arm is
            for joint, angle in zip((*_JOINTS, *_FINGERS), (*angles, _OPEN, _OPEN), strict=True):
                world.resetJointState(self._arm, joint, angle)
            angles = self._angles()
        # As on the real hand, the fingers are geared together.
        left, right = _FINGERS
        gear = world.createConstraint(
            self._arm, left, self._arm, right, world.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
        )
        world.changeConstraint(gear, gearRatio=-1, erp=0.1, maxForce=50)

    def advance(self, time: float) -> list[Part]:
        """Run until this time, and return the thing."""
        world = self._world
        while self._time < time:
            opening = eased(self._time, self.plan[:, 0], self.plan[:, -1])
            targets, forces = (*self._angles(), opening, opening), (*[200] * 7, 25, 25)
            world.setJointMotorControlArray(
                self._arm, (*_JOINTS, *_FINGERS), world.POSITION_CONTROL, targets, forces=forces
            )
            for _ in range(4):
                world.stepSimulation()
                self._time += STEP
        return [part.moved(self._stage.motion_of(self._stage.links[1])) for part in self._parts]

    @property
    def gripper(self) -> Array:
        """The pose of the link between the fingertips, panda_grasptarget."""
        position, orientation = self._world.getLinkState(self._arm, _GRASP, computeForwardKinematics=True)[
            4:6
        ]
        return make_pose(position, rotation_from_quaternion(orientation))

    def knock(self, down: float) -> None:
        """Shift the thing, whatever holds it."""
        self._stage.raise_by(self._stage.links[1].uid, -down)

    def paint(self, image: Array, camera: Camera, light: Array, parts: Sequence[Part]) -> None:
        """Put pybullet's rendering of the arm over an image, wherever these parts do not hide it."""
        boxes = np.array([self._world.getAABB(self._arm, link) for link in range(-1, _GRASP)])
        cubes = (stretched(make_pose((least + most) / 2), most - least + 0.01) for least, most in boxes)
        rows, columns = enclosing([window for cube in cubes if (window := window_of(cube, camera))])
        width, height = columns.stop - columns.start, rows.stop - rows.start
        _, _, colours, buffer, _ = self._world.getCameraImage(
            width,
            height,
            (OPTICAL_TO_OPENGL @ inverse(camera.pose)).T.ravel().tolist(),
            projection(camera.matrix, (columns.start, rows.start, width, height), _NEAR, _FAR),
            lightDirection=(-light).tolist(),
            lightAmbientCoeff=0.5,
            lightDiffuseCoeff=0.55,
            renderer=self._world.ER_TINY_RENDERER,
            flags=self._world.ER_NO_SEGMENTATION_MASK,
        )
        depth = depth_from(np.reshape(buffer, (height, width)), _NEAR, _FAR)
        y, x = np.nonzero(depth < np.inf)
        rays = camera.rays(np.column_stack([x + columns.start, y + rows.start]))
        hidden_beyond = cast(genes_of(parts), bundle(camera.centre, rays)).depth * (rays @ camera.pose[:3, 2])
        y, x = np.array((y, x))[:, depth[y, x] < hidden_beyond]
        image[rows, columns][y, x] = np.asarray(colours, np.uint8).reshape(height, width, 4)[y, x, 2::-1]

    def _angles(self) -> Sequence[float]:
        *position, yaw, _ = eased(self._time, self.plan[:, 0], self.plan[:, 1:])
        downwards = quaternion_of(rotation_from_vector((0, 0, yaw)) @ rotation_from_vector((math.pi, 0, 0)))
        return self._world.calculateInverseKinematics(
            self._arm, _GRASP, position, downwards, residualThreshold=1e-5
        )[:7]
