"""Scenes and checks that the tests of targets share."""

import cv2
import numpy as np

from eea_perception.camera.rig import Camera, Rig, pinhole_rig
from eea_perception.experiments.filming_scenes import (
    BLUE,
    GREEN,
    solid,
)
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.miss import miss_at
from eea_perception.rendering.shade import cast
from eea_perception.scene.geometry import make_pose, rotation_from_vector
from eea_perception.scene.observation import Setting
from eea_perception.segmentation.finder import Finder
from eea_perception.segmentation.support import find_support

UP = np.array((0.0, 0.0, 1.0))
CAN = solid("cylinder", (0.06, 0.06, 0.11), (-0.16, 0.05, 0.055), colour=GREEN)
BRICK = solid("box", (0.09, 0.06, 0.05), (0.17, 0.08, 0.025), (0, 0, 0.6), BLUE)
CARTON = solid("box", (0.12, 0.08, 0.09), (0, 0, 0.045), (0, 0, 0.5), (0.55, 0.55, 0.55))
ONE_EYE = pinhole_rig(640, 480, 600)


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


def outlines(parts, pair):
    return [
        [cv2.convexHull(cv2.findNonZero(silhouette([part], camera).view(np.uint8)))[:, 0] for part in parts]
        for camera in pair.cameras
    ]


def setting_of(pair):
    return Setting(UP, "tf", find_support(pair, UP), pair.rig.metric)


def look(spec, pair, workspace=()):
    return Finder([spec], workspace).look(pair, setting_of(pair), lambda: [[], []])


def follow(finder, pairs, tracked=()):
    """What is learnt after the first frame, and the pixels read in each frame."""
    found, pixels, setting, claimed = [], [], None, None
    for pair in pairs:
        setting = setting or setting_of(pair)
        found += finder.look(pair, setting, lambda known=claimed or [[], []]: known)
        pixels.append(finder.pixels)
        claimed = claimed or outlines(tracked, pair)
    return found[len(tracked) :], pixels


def overlap(mask, parts, camera):
    truth = silhouette(parts, camera)
    return (mask & truth).sum() / (mask | truth).sum()


def assert_finds(sightings, things, pair, least=0.93):
    assert len(sightings) == len(things)
    for parts in things:
        best = max(sightings, key=lambda sighting: overlap(sighting.masks[0], parts, pair.cameras[0]))
        for mask, camera in zip(best.masks, pair.cameras, strict=True):
            assert overlap(mask, parts, camera) > least


def rectangle_round(parts, pair, margin=3):
    x, y, width, height = cv2.boundingRect(silhouette(parts, pair.cameras[0]).view(np.uint8))
    return f"box:{x - margin},{y - margin},{width + 2 * margin},{height + 2 * margin}"


def printed(studio, part, others=()):
    """A film of the part with patches of many colours."""
    images = studio.draw([part, *others])
    palette = np.random.default_rng(0).integers(10, 250, (64, 3))
    for image, camera in zip(
        images, (camera.moved(studio.pose) for camera in studio.rig.cameras), strict=True
    ):
        y, x = np.nonzero(silhouette([part], camera))
        directions = camera.rays(np.column_stack([x, y]))
        rays = np.vstack([np.tile(camera.centre[:, None], len(x)), directions.T]).astype(
            np.float32, order="C"
        )
        points = camera.centre + directions * cast(genes_of([part]), rays, None).depth.clip(0, 9)[:, None]
        image[y, x] = palette[np.floor(points / 0.017).astype(int) @ (1, 5, 11) % 64]
    return studio.develop(0, images)
