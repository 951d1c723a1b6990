"""Scenes and checks that the tests of targets share."""

import numpy as np
from shapes import volume_overlap

from eea_perception.camera.rig import Camera, Rig, pinhole_rig
from eea_perception.experiments.filming_scenes import (
    BLUE,
    GREEN,
    solid,
)
from eea_perception.modeling.modeler import Modeler
from eea_perception.parameters import Parameters
from eea_perception.scene.geometry import make_pose, rotation_from_vector

UP = np.array((0.0, 0.0, 1.0))
CAN = solid("cylinder", (0.06, 0.06, 0.11), (-0.16, 0.05, 0.055), colour=GREEN)
BRICK = solid("box", (0.09, 0.06, 0.05), (0.17, 0.08, 0.025), (0, 0, 0.6), BLUE)
CARTON = solid("box", (0.12, 0.08, 0.09), (0, 0, 0.045), (0, 0, 0.5), (0.55, 0.55, 0.55))
ONE_EYE = pinhole_rig(640, 480, 600)
SMALL = pinhole_rig(400, 300, 375, 0.12)


def verged_rig():
    matrix = np.array([[560, 0, 330], [0, 560, 228], [0, 0, 1.0]])
    poses = [
        make_pose((x, 0, 0), rotation_from_vector(turn))
        for x, turn in ((0, (0, 0.07, 0)), (0.12, (0.03, -0.08, 0.01)))
    ]
    return Rig(tuple(Camera(640, 480, matrix, pose, (-0.25, 0.08, 0.001, 0)) for pose in poses))


def modeler_of(*targets, live=False, **more):
    return Modeler(Parameters(target=targets, **more), live)


def assert_models(observation, things, least=0.8):
    """One group for each thing, and no other."""
    groups = [[one.part for one in group.parts] for group in observation.groups if group.presence != "lost"]
    assert len(groups) == len(things)
    for parts in things:
        assert max(volume_overlap(group, parts) for group in groups) > least
