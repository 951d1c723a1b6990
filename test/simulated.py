"""Observations of scripted things, as a noisy modeler would give them."""

from dataclasses import dataclass, field, replace

import numpy as np

from eea_perception.motion.inference import MotionInference
from eea_perception.scene.geometry import Plane, inverse, make_pose, rotation_from_vector, transform, unit
from eea_perception.scene.observation import Group, Observation, Setting, TrackedPart
from eea_perception.scene.parts import Part, Shape

EPOCH = 1.7e9
MOTIONS = ("lift", "place", "drop", "slide")
UP = np.array([0.0, 0.0, 1.0])
TABLE = Setting(UP, "tf", Plane(UP, 0.0), True)


def pose(x=0.0, y=0.0, z=0.0, *turn):
    return make_pose((x, y, z), rotation_from_vector(turn or (0, 0, 0)))


CAMERA = pose(0, -0.65, 0.35, -2.05, 0, 0)


def box(x=0.08, y=0.05, z=0.06, at=(0, 0, 0)):
    return Part(Shape.BOX, pose(*at), np.array([x, y, z]))


def ball(across=0.06, at=(0, 0, 0)):
    return Part(Shape.SPHERE, pose(*at), np.full(3, across))


def rod(length=0.18, across=0.025, at=(0, 0, 0), shape=Shape.CYLINDER):
    """Lying along x."""
    return Part(shape, pose(*at, 0, np.pi / 2, 0), np.array([across, across, length]))


def dumbbell():
    return [ball(at=(-0.09, 0, 0)), ball(at=(0.09, 0, 0)), rod()]


def path(*keys):
    """Eases through rows of time, x, y, z and maybe a rotation vector."""
    rows = np.array([(*key, 0, 0, 0)[:7] for key in keys], float)

    def at(t):
        n = np.interp(t, rows[:, 0], np.arange(len(rows)))
        first, u = int(n), n % 1
        last = min(first + 1, len(rows) - 1)
        return pose(*(rows[first, 1:] + (rows[last, 1:] - rows[first, 1:]) * u * u * (3 - 2 * u)))

    return at


def resting(x=0.0, y=0.0, z=0.03):
    return path((0, x, y, z))


def up_and_down(x=0.0, y=0.0, z=0.03, by=0.12):
    """Leaves at 1 s and is back at 3.2 s."""
    return path((1, x, y, z), (1.8, x, y, z + by), (2.4, x, y, z + by), (3.2, x, y, z))


@dataclass
class Thing:
    parts: list
    path: object
    presence: object = lambda t: "seen"  # None leaves it out
    edit: object = lambda t, group: group


def observe(things, seconds, fps=30, noise=0.0003, depth_noise=0.0008, setting=TABLE, seed=0, **cameras):
    """`camera` gives the camera's true pose by time, and `told` the one that TF reports."""
    rng = np.random.default_rng(seed)
    camera = cameras.get("camera", lambda t: CAMERA)
    told = cameras.get("told", camera)
    for frame in range(round(seconds * fps)):
        t, groups = frame / fps, []
        error = told(t) @ inverse(camera(t))
        for number, thing in enumerate(things, 1):
            if thing.presence(t):
                true = error @ thing.path(t)
                ray = unit(true[:3, 3] - told(t)[:3, 3])
                spread = noise * np.eye(3) + depth_noise * np.outer(ray, ray)
                group = _measure(number, thing.parts, true, spread, rng)
                groups.append(thing.edit(t, replace(group, presence=thing.presence(t))))
        yield Observation(0, frame, EPOCH + t, "world", told(t), setting, tuple(groups))


def _measure(number, parts, true, spread, rng):
    size = max(np.linalg.norm(part.position) + part.size.max() / 2 for part in parts)
    turn_std = np.full(3, spread.trace() / 6 / size)
    if all(part.shape is not Shape.BOX for part in parts):
        turn_std[: 3 if len(parts) == 1 and parts[0].shape is Shape.SPHERE else 1] = 1.0
    found = true @ pose(0, 0, 0, *rng.normal(0, np.where(turn_std < 1, turn_std, 0)))
    found = found @ pose(0, 0, 0, *rng.normal(0, np.where(turn_std < 1, 0, turn_std)))
    found[:3, 3] += spread @ rng.normal(size=3)
    covariance = np.zeros((6, 6))
    covariance[:3, :3], covariance[3:, 3:] = spread @ spread, true[:3, :3] * turn_std**2 @ true[:3, :3].T
    std, alone = np.sqrt(covariance.diagonal()[:3]), 1.5 * spread
    tracked = []
    for index, part in enumerate(parts):
        own = transform(true, part.position) + alone @ rng.normal(size=3)
        tracked.append(TrackedPart(10 * number + index, part.moved(found), std, std, own, alone @ alone, 1.0))
    return Group(number, "red", tuple(tracked), found, covariance)


@dataclass
class Run:
    structures: list = field(default_factory=list)
    events: list = field(default_factory=list)

    def of(self, *types):
        return [event for event in self.events if event.type in types]

    @property
    def types(self):
        return [event.type for event in self.events]

    @property
    def motions(self):
        return [event.type for event in self.of(*MOTIONS)]

    @property
    def objects(self):
        return self.structures[-1].objects


def infer(observations):
    inference, run = MotionInference(), Run()
    for observation in observations:
        structure, events = inference.update(observation)
        run.structures.append(structure)
        run.events += events
    return run
