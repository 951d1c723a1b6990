"""The light and the colours, found from pybullet's pictures of a known scene."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.evolution.light import estimate_light
from eea_perception.rendering.bullet import BulletRenderer
from eea_perception.scene.geometry import Plane, make_pose, rotation_from_vector, unit
from eea_perception.scene.observation import Light
from eea_perception.scene.parts import Part, Shape

FLOOR = Plane(np.array((0.0, 0, 1)), 0.0)
PARTS = [
    Part(
        Shape.BOX,
        make_pose((-0.1, 0, 0.06), rotation_from_vector((0, 0, 0.6))),
        np.full(3, 0.12),
        (0.8, 0.1, 0.1),
    ),
    Part(Shape.CYLINDER, make_pose((0.2, 0.1, 0.07)), np.array((0.1, 0.1, 0.14)), (0.1, 0.3, 0.7)),
]


def filmed(light, parts=PARTS, texture=0.0):
    rng = np.random.default_rng(0)
    view = make_pose((0, -0.8, 0.7), rotation_from_vector((-2.27, 0, 0)))
    pair, images = StereoPair(0.0, (), pinhole_rig(240, 180, 270, 0.1), pose=view), []
    for camera in pair.cameras:
        picture = BulletRenderer().picture(parts, camera, light, FLOOR)
        grain = 1 + texture * cv2.resize(rng.uniform(-1, 1, (30, 40)), (240, 180)) * (picture.index < 0)
        images.append((picture.colour * grain[..., None] + rng.normal(0, 2, (180, 240, 3))).clip(0, 255))
    return replace(pair, images=tuple(image.astype(np.uint8) for image in images))


def degrees_between(a, b):
    return np.degrees(np.arccos(min(a @ b, 1)))


@pytest.mark.parametrize("direction", [(0.6, 0.3, -0.7), (-0.5, -0.6, -0.6), (0.1, 0.5, -1)])
def test_the_light_and_the_colours_are_found(direction):
    light = Light(unit(direction), 0.4, (0.6,) * 3, (0.7, 0.7, 0.6))
    found, colours = estimate_light(filmed(light), [replace(p, colour=(0, 0, 0)) for p in PARTS], FLOOR)
    assert degrees_between(found.direction, light.direction) < 2
    assert (found.ambient, *found.diffuse) == pytest.approx((light.ambient, *light.diffuse), abs=0.04)
    assert np.array([found.floor, *colours]) == pytest.approx(
        np.array([light.floor, *(p.colour for p in PARTS)]), abs=0.04
    )


def test_a_textured_floor_and_geometry_some_millimetres_off_do_little_harm():
    light = Light(unit((0.5, -0.4, -0.7)), 0.4, (0.6,) * 3, (0.7, 0.6, 0.4))
    parts = [part.moved(make_pose((0.002, -0.003, 0.001))) for part in PARTS]
    found, _ = estimate_light(filmed(light, texture=0.3), parts, Plane(FLOOR.normal, 0.003))
    assert degrees_between(found.direction, light.direction) < 4


def test_a_bare_floor_shows_no_direction():
    light = Light(unit((0.5, -0.4, -0.7)), 0.4, (0.6,) * 3, (0.7, 0.6, 0.4))
    found, colours = estimate_light(filmed(light, []), [], FLOOR)
    assert (found.ambient, found.direction.tolist(), colours) == (1, [0, 0, -1], [])
