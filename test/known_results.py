"""Results made from the truth, for testing what consumes them apart from the modeler."""

from types import SimpleNamespace

import numpy as np

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.experiments.filming_scenes import look_at
from eea_perception.messages.records import frame_line
from eea_perception.scene.geometry import Plane, make_pose
from eea_perception.scene.observation import Group, Insight, Observation, Setting, TrackedPart
from eea_perception.scene.structure import Object, Structure

UP = np.array((0.0, 0.0, 1.0))
RIG = pinhole_rig(160, 120, 150, 0.12)
CAMERA = look_at((0, -0.64, 0.36), (0, 0, 0.06))


def known_result(
    things,
    frame=0,
    *,
    pair=None,
    states=None,
    joints=(),
    events=(),
    name=None,
    world=None,
    rejections=(),
    **setting,
):
    """`things` gives each object's parts by its id. `world` carries all into another fixed frame."""
    world = make_pose() if world is None else world
    pair = pair or StereoPair(
        frame / 30, (np.full((120, 160, 3), 128, np.uint8),) * 2, RIG, "world", world @ CAMERA
    )
    groups, objects = [], []
    for n, parts in things.items():
        parts = [part.moved(world) for part in parts]
        small, state = np.full(3, 1e-4), (states or {}).get(n, "resting")
        tracked = tuple(
            TrackedPart(10 * n + k, p, small, small, p.position, np.diag(small), 1.0)
            for k, p in enumerate(parts)
        )
        pose = make_pose(np.mean([part.position for part in parts], 0), parts[0].rotation)
        groups.append(Group(n, "red", tracked, pose, np.eye(6), "lost" if state == "lost" else "seen"))
        on = "ground" if state == "resting" else None
        objects.append(
            Object(n, tuple(part.id for part in tracked), "red", "yes", on, state, 0.0, 0.97, pose, name)
        )
    usual = {"up": world[:3, 2], "up_source": "tf", "support": Plane(UP, 0.0).moved(world), "metric": True}
    observation = Observation(
        0,
        frame,
        pair.stamp,
        "world",
        pair.pose,
        Setting(**usual | setting),
        tuple(groups),
        900,
        rejections=tuple(rejections),
    )
    structure, insight = (
        Structure(tuple(objects), tuple(joints)),
        Insight((np.array([[20.0, 30.0], [50.0, 9.0]]),)),
    )
    return SimpleNamespace(
        pair=pair, observation=observation, structure=structure, events=tuple(events), insight=insight, ms=0.5
    )


def write_frames(folder, *results):
    folder.mkdir(exist_ok=True)
    lines = (frame_line(result.observation, result.structure, result.ms) + b"\n" for result in results)
    (folder / "frames.jsonl").write_bytes(b"".join(lines))
    return folder
