"""What would happen: one action on a modelled scene, run as rigid bodies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..scene.geometry import Array, Plane, inverse, make_pose, rotation_vector, transform, unit
from ..scene.parts import Part
from ..scene.structure import Joint
from .actions import Action, Lift
from .bodies import Body, level_axes, mechanisms_of, span_of
from .hands import Hand, hand_for
from .outcome import SHOTS_A_SECOND, Fate, Outcome
from .stage import FRICTION, SLACK, STEP, Link, Stage, Support

LONGEST = 60.0  # seconds
_STEPS_A_SHOT = round(1 / (SHOTS_A_SECOND * STEP))
_PATIENCE = 10.0  # seconds after which what still moves is reported as moving


@dataclass(frozen=True, eq=False)
class Scene:
    """One frame's objects and surroundings, all in the frame of the results."""

    bodies: Sequence[Body]
    up: Array
    camera: Array  # its pose
    support: Plane | None = None
    joints: Sequence[Joint] = ()
    metric: bool = True
    frame: int = 0


def what_if(
    scene: Scene,
    action: Action | None = None,
    seconds: float | None = None,
    friction: float = FRICTION,
) -> Outcome:
    """Run for `seconds`, or else for two at least and until all is at rest. No action: does it stand?"""
    _check(scene, action, seconds, friction)
    level = inverse(floor_frame(scene))
    stage = Stage([one.moved(level) for one in mechanisms_of(scene.bodies, scene.joints)], friction)
    with stage.world:
        links = stage.links.items()
        held = _seat(stage, stage.links[action.object] if action else None)
        seats = {n: (stage.below(link)[0], float(stage.motion_of(link)[2, 3])) for n, link in links}
        hand, busy = hand_for(stage, action, level)
        starts = {n: stage.motion_of(link) for n, link in links}
        shots, resting = _run(stage, hand, busy, seconds)
        if isinstance(action, Lift):
            held.add(stage.links[action.object].uid)
        fates = [
            _fate(stage, link, level, starts[n], seats[n], resting[n], link.uid in held) for n, link in links
        ]
    duration = (len(shots) - 1) / SHOTS_A_SECOND
    return Outcome(scene.frame, action, duration, scene.metric, tuple(fates), tuple(shots))


def _fate(
    stage: Stage,
    link: Link,
    level: Array,
    start: Array,
    seat: tuple[Support, float],
    at_rest: bool,
    held: bool,
) -> Fate:
    end, modelled, centre = stage.motion_of(link), link.start[:3, 3], stage.pose_of(link)[:3, 3]
    return Fate(
        id=link.body.id,
        name=link.body.name,
        moved=_travel(link, start, end) > 0.02 * link.span,
        at_rest=at_rest,
        held=held,
        was_on=seat[0],
        on=stage.below(link, SLACK / 8)[0],
        jointed=link.index >= 0,
        seated=seat[1],
        distance=float(np.linalg.norm(centre - transform(start, modelled))),
        turn=float(np.linalg.norm(rotation_vector(end @ inverse(start)))),
        tilt=float(np.arccos(np.clip(end[2, :3] @ start[2, :3], -1, 1))),
        height=float(centre[2]),
        start=tuple(transform(inverse(level), modelled).tolist()),
        end=tuple(transform(inverse(level), centre).tolist()),
        motion=inverse(level) @ end @ level,
    )


def floor_frame(scene: Scene) -> Array:
    """A frame on the floor below the camera: z up, y the way that the camera looks."""
    up = unit(scene.up)
    origin = scene.camera[:3, 3] + up * (_floor_height(scene, up) - scene.camera[:3, 3] @ up)
    return make_pose(origin, level_axes(up, scene.camera))


def _floor_height(scene: Scene, up: Array) -> float:
    """That of the feet of what rests on the surface, which place it better than stereo on the surface."""
    lowest = min(scene.bodies, key=lambda body: body.lowest(up))
    if scene.support is None or scene.support.normal @ up < 0.9:
        return lowest.lowest(up)
    feet, surfaces = [], []
    for body in scene.bodies:
        point = body.parts[0].position
        surfaces.append(float(point @ up - scene.support.height_of(point) / (scene.support.normal @ up)))
        if body.state not in ("lifted", "falling") and body.lowest(up) - surfaces[-1] < SLACK * span_of(
            body.parts
        ):
            feet.append(body.lowest(up))
    return float(np.median(feet)) if feet else min(float(np.median(surfaces)), lowest.lowest(up))


def _check(scene: Scene, action: Action | None, seconds: float | None, friction: float) -> None:
    ids = [body.id for body in scene.bodies]
    if not ids:
        raise InputError(f"frame {scene.frame} holds no object to simulate: choose another frame")
    if action and action.object not in ids:
        raise InputError(
            f"frame {scene.frame} has no object {action.object}: choose from {', '.join(map(str, ids))}"
        )
    if seconds is not None and not 0 < seconds <= LONGEST:
        raise InputError(f"cannot simulate {seconds:g} s: give more than 0 and at most {LONGEST:g}")
    if not 0 <= friction <= 10:
        raise InputError(f"a friction coefficient of {friction:g} cannot be simulated: give 0 to 10")


def _seat(stage: Stage, acted: Link | None) -> set[int]:
    """From the bottom up, stand each mechanism on what it touches. Returns those held by something unseen."""
    mechanisms: dict[int, list[Link]] = {}
    for link in sorted(stage.links.values(), key=lambda link: link.body.lowest(np.eye(3)[2])):
        mechanisms.setdefault(link.uid, []).append(link)
    held = set()
    for uid, links in mechanisms.items():
        support, gap = min((stage.below(link) for link in links), key=lambda found: found[1])
        states = {link.body.state for link in links}
        # What was lifted together with its support rides on it; what was lifted alone is in a gripper.
        riding = isinstance(support, int) and stage.links[support].body.state == "lifted"
        carried = states == {"lifted"} and not riding
        if gap < 0 or (support is not None and not carried and "falling" not in states):
            stage.raise_by(uid, -gap)
        if (support is None or carried) and "falling" not in states and not (acted and acted.uid == uid):
            stage.grip(links[0])
            held.add(uid)
    return held


def _run(
    stage: Stage, hand: Hand, busy: float, seconds: float | None
) -> tuple[list[tuple[Part, ...]], dict[int, bool]]:
    """The parts at each shot, and whether each object has come to rest."""
    shots: list[tuple[Part, ...]] = []
    history: list[dict[int, Array]] = []
    time, seen = 0.0, hand(0.0)
    while True:
        history.append(now := {n: stage.motion_of(link) for n, link in stage.links.items()})
        shots.append(
            (*(part.moved(now[n]) for n, link in stage.links.items() for part in link.body.parts), *seen)
        )
        resting = {
            n: all(_travel(link, then[n], now[n]) < 0.002 * link.span for then in history[-10:-1:4])
            for n, link in stage.links.items()
        }
        settled = time >= max(2.0, busy + 0.5) - STEP and (all(resting.values()) or time >= busy + _PATIENCE)
        if settled if seconds is None else time >= seconds - STEP:
            return shots, resting
        for _ in range(_STEPS_A_SHOT):
            time += STEP
            seen = hand(time)
            stage.world.stepSimulation()


def _travel(link: Link, start: Array, end: Array) -> float:
    """About the farthest that a point of it went between two motions."""
    centre = link.start[:3, 3]
    shift = np.linalg.norm(transform(end, centre) - transform(start, centre))
    return float(shift + np.linalg.norm(rotation_vector(end @ inverse(start))) * link.span / 4)
