"""Observations and structure, carried from one frame into another."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .geometry import Array, inverse, transform
from .observation import Group, Observation, TrackedPart
from .structure import Structure


def carried_observation(observation: Observation, pose: Array, drift: Array | None) -> Observation:
    """`pose` is the new frame from the old."""
    turn, setting, light = pose[:3, :3], observation.setting, observation.light
    support = setting.support and setting.support.moved(pose)
    return replace(
        observation,
        camera_pose=pose @ observation.camera_pose,
        setting=replace(setting, up=turn @ setting.up, support=support),
        groups=tuple(_carried_group(group, pose) for group in observation.groups),
        light=light and replace(light, direction=turn @ light.direction),
        drift=drift,
        gripper=None if observation.gripper is None else pose @ observation.gripper,
    )


def steadied(observation: Observation) -> Observation:
    """In the frame in which the background stands still."""
    if observation.drift is None:
        return observation
    steady = carried_observation(observation, observation.drift, None)
    return replace(steady, camera_pose=steady.camera_pose.round(9))  # so that a camera at rest stays so


def unsteadied(structure: Structure, observation: Observation) -> Structure:
    """Back in the observation's own frame."""
    if observation.drift is None:
        return structure
    pose = inverse(observation.drift)
    joints = (
        replace(
            joint,
            axis=tuple((pose[:3, :3] @ joint.axis).tolist()),
            point=tuple(transform(pose, joint.point).tolist()),
        )
        for joint in structure.joints
    )
    return Structure(tuple(replace(one, pose=pose @ one.pose) for one in structure.objects), tuple(joints))


def _carried_group(group: Group, pose: Array) -> Group:
    turn = np.kron(np.eye(2), pose[:3, :3])
    parts = tuple(_carried_part(tracked, pose) for tracked in group.parts)
    return replace(group, parts=parts, pose=pose @ group.pose, covariance=turn @ group.covariance @ turn.T)


def _carried_part(tracked: TrackedPart, pose: Array) -> TrackedPart:
    turn = pose[:3, :3]
    return replace(
        tracked,
        part=tracked.part.moved(pose),
        position_std=np.sqrt(turn**2 @ tracked.position_std**2),
        own_position=transform(pose, tracked.own_position),
        own_covariance=turn @ tracked.own_covariance @ turn.T,
    )
