"""The kinds of episode. Each draws its things, their places and their motion from a random generator."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from eea_perception.experiments.filming_scenes import (
    BLUE,
    GREEN,
    LYING,
    RED,
    YELLOW,
    dumbbell,
    eased,
    gripper,
    hammer,
    moved,
    solid,
)
from eea_perception.scene.geometry import Array, make_pose, rotation_from_vector, unit
from eea_perception.scene.parts import Part

from .episode_scoring import Body, Episode, Path

UP = np.array((0.0, 0.0, 1.0))
PIVOT = (0.035, 0, 0.075)  # of the hinge, in the frame of its base
START = 0.6  # seconds: when things begin to move


def lift(rng: Generator) -> Episode:
    """Up, aside, turned, held and set down."""
    aside, turn = rng.uniform(-0.04, 0.04, 2), rng.uniform(-0.4, 0.4)
    top = (*aside, rng.uniform(0.05, 0.13), 0, 0, turn)
    path = _path(_spot(rng), (0.7, *top), (1.0, *top), (1.7, *aside, 0, 0, 0, turn))
    return _handled(Body(_thing(rng), path, ("lift", "place")), 3.2)


def lift_without_tf(rng: Generator) -> Episode:
    return replace(lift(rng), tf=False)


def slow_lift(rng: Generator) -> Episode:
    """Two centimetres in two seconds."""
    return _handled(Body(_thing(rng), _path(_spot(rng), (2, 0, 0, 0.02)), ("lift",)), 2.8)


def drop(rng: Generator) -> Episode:
    top, release = rng.uniform(0.1, 0.14), START + rng.uniform(0.9, 1.0)
    held = Body(_thing(rng, 4), _path(_spot(rng), (0.7, 0, 0, top)))

    def path(time: float) -> Array:
        return make_pose((0, 0, -min(4.905 * max(time - release, 0) ** 2, top))) @ held.path(time)

    return replace(_handled(held, 2.8), bodies=[Body(held.parts, path, ("lift", "drop"))])


def stack(rng: Generator) -> Episode:
    height, base = rng.uniform(0.04, 0.06), _spot(rng, 0.08)
    start = _spot(rng, -0.09)
    over = base[:2, 3] - start[:2, 3]
    path = _path(start, (0.5, 0, 0, 0.11), (1.1, *over, 0.11), (1.7, *over, height))
    below = Body([solid("box", (0.11, 0.09, height), (0, 0, height / 2), colour=YELLOW)], _path(base))
    return _handled(Body(_block(rng), path, ("lift", "place")), 3.2, below, target=("red", "yellow"))


def one_of_two(rng: Generator) -> Episode:
    """A block is lifted from beside a ball of its colour, which it touches."""
    block, across, start = _block(rng), rng.uniform(0.05, 0.07), _spot(rng, -0.03, 0.2)
    ball = Body([solid("sphere", across, ((block[0].size[0] + across) / 2, 0, across / 2))], _path(start))
    return _handled(Body(block, _path(start, (0.9, -0.02, 0, 0.1)), ("lift",)), 2.0, ball)


def two_colours(rng: Generator) -> Episode:
    """A hammer whose head and handle are found by different targets."""
    head, handle = hammer()
    episode = lift(rng)
    body = replace(episode.bodies[0], parts=[replace(head, colour=YELLOW), handle])
    return _handled(body, episode.seconds, target=("red", "yellow"))


def slide(rng: Generator) -> Episode:
    """Mostly away from the camera, so that it rises in the image."""
    start = make_pose((0, -0.08, 0)) @ _spot(rng)
    path = _path(
        start, (1.2, rng.uniform(-0.08, 0.08), rng.uniform(0.1, 0.18), 0, 0, 0, rng.uniform(-0.3, 0.3))
    )
    return _handled(Body(_thing(rng), path, ("slide",)), 2.2)


def slide_without_tf(rng: Generator) -> Episode:
    return replace(slide(rng), tf=False)


def passing_arm(rng: Generator) -> Episode:
    """It hides a still thing in passing, while the light dims."""
    height = rng.uniform(0.0, 0.05)
    return Episode(
        [Body(_thing(rng), _path(_spot(rng)))],
        2.4,
        hand=lambda time: gripper((float(eased(time, (0.2, 2.2), (-0.22, 0.22))), -0.14, height), 0.01),
        brightness=lambda time: float(eased(time, (0.8, 1.6), (1, 0.65))),
    )


def grasp_alone(rng: Generator) -> Episode:
    """A hand takes hold of a thing, which does not move."""
    return _handled(Body(_thing(rng), _path(_spot(rng))), 1.6)


def one_camera(rng: Generator) -> Episode:
    return replace((lift, slide, passing_arm)[rng.integers(3)](rng), stereo=False)


def removal(rng: Generator) -> Episode:
    """A thing vanishes, and is back elsewhere."""
    places = [_spot(rng, -0.05), make_pose((0, -9, 0)), _spot(rng, 0.05)]
    return Episode([Body(_thing(rng), lambda time: places[(time > START) + (time > 1.6)])], 3.0)


def first_seen_in_the_air(rng: Generator) -> Episode:
    """It goes on rising, and is then set down. That is told if depth has shown free space beneath it."""
    path = _path(make_pose((0, 0, 0.04)) @ _spot(rng), (0.6, 0, 0, 0.05), (1.4, 0, 0, -0.04))
    return _handled(Body(_thing(rng), lambda time: path(time + START), optional=("place",)), 2.2)


def hinge(rng: Generator) -> Episode:
    base, length = _spot(rng, -0.06, 0.4), rng.uniform(0.13, 0.16)
    lever = [solid("capsule", (0.03, 0.03, length), (length / 2 - 0.015, 0, 0), LYING)]
    swing = _path(np.eye(4), (1.1, 0, 0, 0, 0, -rng.uniform(0.9, 1.3), 0), (1.8, 0, 0, 0, 0, -0.4, 0))
    block = Body([solid("box", (0.09, 0.07, 0.06), (0, 0, 0.03))], _path(base))
    return Episode([block, Body(lever, lambda time: base @ make_pose(PIVOT) @ swing(time))], 2.6)


def wrist_camera(rng: Generator) -> Episode:
    """TF is one degree and five millimetres off, and twenty milliseconds late. Nothing else moves."""
    stops = [(t, *rng.uniform(-0.08, 0.08, 3), *rng.uniform(-0.1, 0.1, 3)) for t in (0.6, 1.2)]
    shift, turn = unit(rng.normal(size=(2, 3)))
    error = make_pose(0.005 * shift, rotation_from_vector(math.radians(1) * turn))
    still = Body(_thing(rng), _path(_spot(rng)))
    return Episode([still], 2.2, sway=_path(np.eye(4), *stops), tf_delay=0.02, hand_eye=error)


def camera_without_tf(rng: Generator) -> Episode:
    """It sinks and tilts down, so that a still thing rises in its frame."""
    sway = _path(np.eye(4), (1.0, 0, rng.uniform(0, 0.05), 0, -rng.uniform(0.03, 0.1), 0, 0))
    return Episode([Body(_thing(rng), _path(_spot(rng)))], 1.9, sway=sway, tf=False)


def crowd(rng: Generator) -> Episode:
    """Ten things of four colours, which hide each other in part. One is lifted."""
    bodies = []
    for n in range(10):
        colour, place = (
            (RED, YELLOW, GREEN, BLUE)[n % 4],
            (0.11 * (n % 5 - 2) + 0.03 * (n // 5), 0.16 * (n // 5) - 0.06, 0),
        )
        parts = [replace(part, colour=colour, size=0.7 * part.size) for part in _thing(rng, 3)]
        parts = moved(parts, (0, 0, -0.3 * parts[0].position[2]))
        bodies.append(Body(parts, _path(make_pose(place) @ _spot(rng, within=0.005))))
    chosen = bodies.pop(rng.integers(10))
    chosen = Body(chosen.parts, _path(chosen.path(0), (0.8, 0, 0, 0.1)), ("lift",))
    return _handled(chosen, 1.6, *bodies, target=("red", "yellow", "green", "blue"))


def still_scene(rng: Generator, seconds: float = 600) -> Episode:
    """Three things, under a light that wavers."""
    things = [(dumbbell(), (0, -0.05, 0)), (_block(rng), (-0.12, 0.14, 0)), (_thing(rng, 3), (0.12, 0.14, 0))]
    bodies = [Body(parts, _path(make_pose(place) @ _spot(rng))) for parts, place in things]
    return Episode(bodies, seconds, brightness=lambda time: 0.9 + 0.1 * math.cos(time / 7))


def _handled(body: Body, seconds: float, *others: Body, target: tuple[str, ...] = ("red",)) -> Episode:
    """A hand comes down on the body's last part before it moves, and stays with it."""
    held = body.parts[-1]
    grip = held.position + UP * max(held.reach(UP) - 0.015, 0)
    gap = 2 * held.reach(np.array([0.0, 1, 0]))

    def hand(time: float) -> list[Part]:
        above = float(eased(time, (0, START - 0.1), (0.1, 0)))
        return [part.moved(body.path(time)) for part in gripper(grip + UP * above, gap)]

    return Episode([body, *others], seconds, target, hand)


def _block(rng: Generator) -> list[Part]:
    size = rng.uniform((0.06, 0.045, 0.05), (0.1, 0.06, 0.07))
    return [solid("box", size, (0, 0, size[2] / 2))]


def _thing(rng: Generator, among: int = 6) -> list[Part]:
    across, length = rng.uniform(0.05, 0.07), rng.uniform(0.09, 0.12)
    makers: Sequence[Callable[[], list[Part]]] = (
        lambda: _block(rng),
        lambda: [solid("sphere", across, (0, 0, across / 2))],
        lambda: [solid("cylinder", (across, across, length), (0, 0, length / 2))],
        lambda: [solid("capsule", (0.7 * across, 0.7 * across, 1.3 * length), (0, 0, 0.35 * across), LYING)],
        lambda: dumbbell(1.15 * across, rng.uniform(0.022, 0.03), rng.uniform(0.15, 0.2)),
        lambda: hammer(0.8 * across, rng.uniform(0.024, 0.03), rng.uniform(0.16, 0.2)),
    )
    return makers[int(rng.integers(among))]()


def _spot(rng: Generator, x: float = 0.0, yaw: float = 0.6, within: float = 0.02) -> Array:
    place = (x + rng.uniform(-within, within), rng.uniform(-within, within), 0)
    return make_pose(place, rotation_from_vector((0, 0, rng.uniform(-yaw, yaw))))


def _path(start: Array, *stops: Sequence[float]) -> Path:
    """Through stops of seconds after START, a shift and maybe a rotation vector, relative to the start."""
    rows = np.array([(*stop, 0, 0, 0)[:7] for stop in ((0, 0, 0, 0), *(stops or [(1, 0, 0, 0)]))])

    def at(time: float) -> Array:
        step = eased(time - START, rows[:, 0].tolist(), rows[:, 1:])
        return make_pose(start[:3, 3] + step[:3], rotation_from_vector(step[3:]) @ start[:3, :3])

    return at
