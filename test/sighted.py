"""Scenes and checks that the tests of targets share."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from shapes import volume_overlap

from eea_perception.camera.rig import Camera, Rig, pinhole_rig
from eea_perception.experiments.filming import TABLE
from eea_perception.experiments.filming_scenes import (
    BLUE,
    GREEN,
    solid,
)
from eea_perception.modeling.modeler import Modeler
from eea_perception.parameters import Parameters
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.miss import miss_at
from eea_perception.rendering.shade import cast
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


def silhouette(parts, camera):
    y, x = np.indices((camera.height, camera.width))
    return (miss_at(genes_of(parts), camera, np.column_stack([x.ravel(), y.ravel()])) <= 0).reshape(x.shape)


def modeler_of(*targets, live=False, **more):
    return Modeler(Parameters(target=targets, **more), live)


def assert_models(observation, things, least=0.8):
    """One group for each thing, and no other."""
    groups = [[one.part for one in group.parts] for group in observation.groups if group.presence != "lost"]
    assert len(groups) == len(things)
    for parts in things:
        assert max(volume_overlap(group, parts) for group in groups) > least


def hits_of(parts, camera):
    """Each pixel's direction, and its range to the parts or the table."""
    y, x = np.indices((camera.height, camera.width))
    directions = camera.rays(np.column_stack([x.ravel(), y.ravel()]))
    rays = np.vstack([np.tile(camera.centre[:, None], x.size), directions.T]).astype(np.float32, order="C")
    return directions.reshape(*x.shape, 3), cast(genes_of(parts), rays, TABLE).depth.reshape(x.shape)


def with_depth(pair, parts):
    """The left image alone, with a depth camera's millimetres."""
    camera = pair.cameras[0]
    directions, ranges = hits_of(parts, camera)
    metres = np.nan_to_num(ranges, posinf=0) * (directions @ camera.pose[:3, 2])
    millimetres = 1000 * metres + np.random.default_rng(0).normal(0, 1, metres.shape)
    depth = np.where((metres > 0) & (metres < 4), millimetres, 0).astype(np.uint16)
    return replace(pair, images=pair.images[:1], rig=left_eye_of(pair.rig), depth=depth)


@cache
def left_eye_of(rig):
    return Rig(rig.cameras[:1])


def rectangle_round(parts, pair, margin=3):
    x, y, width, height = cv2.boundingRect(silhouette(parts, pair.cameras[0]).view(np.uint8))
    return f"box:{x - margin},{y - margin},{width + 2 * margin},{height + 2 * margin}"


def printed(studio, part, others=(), stamp=0.0):
    """A film of the part with patches of many colours, which move with it."""
    images = studio.draw([part, *others])
    palette = np.random.default_rng(0).integers(10, 250, (64, 3))
    for image, camera in zip(images, (eye.moved(studio.pose) for eye in studio.rig.cameras), strict=True):
        directions, ranges = hits_of([part, *others], camera)
        points = camera.centre + directions * ranges.clip(0, 9)[..., None]
        own = (part.distance(points.reshape(-1, 3)) < 1e-4).reshape(ranges.shape)
        cells = np.floor((points[own] - part.position) @ part.rotation / 0.017 + 0.25).astype(int)
        image[own] = palette[cells @ (1, 5, 11) % 64]
    return studio.develop(stamp, images)
