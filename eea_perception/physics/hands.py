"""How each action is carried out in pybullet."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError
from ..scene.geometry import Array, make_pose, unit
from ..scene.parts import Part, Shape
from .actions import DIRECTIONS, Action, Lift, Release
from .stage import GRAVITY, STEP, Link, Stage

_SLOWEST = 20.0  # seconds that a move may take

Hand = Callable[[float], Sequence[Part]]  # acts at a time, and returns what there is to see of it


def hand_for(stage: Stage, action: Action | None, level: Array) -> tuple[Hand, float]:
    """What carries out the action, and how long it takes."""
    if action is None:
        return lambda _: (), 0.0
    link = stage.links[action.object]
    stage.free_joint(link)
    if isinstance(action, Release):
        stage.raise_by(link.uid, action.height)
        return lambda _: (), 0.0
    if isinstance(action, Lift):
        return _lifting(stage, link, action.height)
    way = (
        DIRECTIONS[action.direction]
        if isinstance(action.direction, str)
        else level[:3, :3] @ action.direction
    )
    if math.hypot(way[0], way[1]) < 0.1 * abs(way[2]):
        raise InputError(f"a push along {action.direction} is vertical: give a direction along the ground")
    return _pushing(stage, link, unit((way[0], way[1], 0)), action.distance)


def _eased(length: float, span: float) -> tuple[Callable[[float], float], float]:
    """A move that is slow enough for inertia to matter little: the distance by time, and its duration."""
    duration = min(max(1.0, 1.5 * length / span, math.sqrt(60 * length / GRAVITY)), _SLOWEST)
    return lambda time: length * (1 - math.cos(math.pi * min(time / duration, 1))) / 2, duration


def _lifting(stage: Stage, link: Link, height: float) -> tuple[Hand, float]:
    grip, (x, y, z) = stage.grip(link), stage.pose_of(link)[:3, 3].tolist()
    risen, duration = _eased(height, link.span)
    strength = stage.strength()

    def hand(time: float) -> Sequence[Part]:
        stage.world.changeConstraint(grip, (x, y, z + risen(time)), maxForce=strength)
        return ()

    return hand, duration


def _pushing(stage: Stage, link: Link, way: Array, distance: float) -> tuple[Hand, float]:
    world, radius = stage.world, 0.06 * link.span
    start = _first_touch(stage, link, way, radius)
    # So heavy that nothing turns it aside; it touches only the object.
    finger = world.createMultiBody(
        stage.strength(), world.createCollisionShape(world.GEOM_SPHERE, radius=radius)
    )
    for uid, index in [(stage.floor, -1), *((other.uid, other.index) for other in stage.links.values())]:
        world.setCollisionFilterPair(finger, uid, -1, index, (uid, index) == (link.uid, link.index))
    world.changeDynamics(finger, -1, lateralFriction=0.3)
    gone, duration = _eased(distance, link.span)

    def hand(time: float) -> Sequence[Part]:
        at = start + way * gone(time)
        if time > duration:
            world.resetBasePositionAndOrientation(finger, (0, 0, -1e3), (0, 0, 0, 1))
            return ()
        world.resetBasePositionAndOrientation(finger, at, (0, 0, 0, 1))
        world.resetBaseVelocity(finger, way * (gone(time + STEP) - gone(time)) / STEP, (0, 0, 0))
        return (Part(Shape.SPHERE, make_pose(at), np.full(3, 2 * radius), (0.2, 0.22, 0.28)),)

    return hand, duration


def _first_touch(stage: Stage, link: Link, way: Array, radius: float) -> Array:
    """Where a ball that comes along `way` meets the object: aimed at its centre or, failing that, a part."""
    parts = [part.moved(stage.motion_of(link)) for part in link.body.parts]
    aims = (stage.pose_of(link)[:3, 3], max(parts, key=lambda part: part.volume).position)
    path = np.concatenate([aim + np.linspace(-1.2, 1, 2200)[:, None] * link.span * way for aim in aims])
    touching = np.min([part.distance(path) for part in parts], 0) <= radius
    return path[touching.argmax() - 1]
