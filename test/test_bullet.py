import subprocess
import sys

import numpy as np
import pytest

from eea_perception.camera.rig import Camera
from eea_perception.experiments.filming_scenes import look_at, solid
from eea_perception.rendering.bullet import BulletRenderer
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.shade import bundle, cast, shade
from eea_perception.rendering.window import pixels_in
from eea_perception.scene.geometry import Plane, unit
from eea_perception.scene.observation import Light

MATRIX = np.array([[300.0, 0, 171.3], [0, 280, 92.6], [0, 0, 1]])
POSE = look_at((0.1, -0.7, 0.4), (0, 0, 0.05))
LENSES = {
    "pinhole": ((), False),
    "barrel": ((-0.3, 0.1, 0.002, -0.001), False),
    "fisheye": ((0.05, -0.02), True),
}
PARTS = [
    solid("sphere", 0.1, (-0.25, 0, 0.07), colour=(0.8, 0.2, 0.1)),
    solid("capsule", (0.05, 0.05, 0.2), (-0.1, 0, 0.1), (0.4, 0.9, 0), (0.1, 0.7, 0.2)),
    solid("box", (0.06, 0.1, 0.15), (0.04, 0.05, 0.1), (0.3, -0.5, 0.8), (0.2, 0.3, 0.9)),
    solid("cylinder", (0.09, 0.09, 0.12), (0.22, 0, 0.09), (1.0, 0.2, 0), (0.7, 0.7, 0.1)),
]
PIXELS = pixels_in((slice(0, 200), slice(0, 320))).reshape(-1, 2)


@pytest.fixture(scope="module")
def renderer():
    return BulletRenderer()


def test_a_plate_lands_where_it_projects(renderer):
    camera, rng, errors = Camera(320, 200, MATRIX), np.random.default_rng(0), []
    for _ in range(12):
        plate = solid(
            "box", (0.2, 0.15, 1e-4), (*rng.uniform(-0.15, 0.15, 2), 1), (0, 0, rng.uniform(0.2, 1.3))
        )
        covered = PIXELS[renderer.picture([plate], camera).index.ravel() == 0]
        errors.append(covered.mean(0) - camera.project(plate.position)[0])
    assert np.abs(errors).max() < 0.1


@pytest.mark.parametrize("radius", [12, 35, 90])
def test_a_sphere_has_its_true_size(renderer, radius):
    camera = Camera(320, 200, np.array([[300.0, 0, 160.2], [0, 300, 99.6], [0, 0, 1]]))
    ball = solid("sphere", 2 * radius / np.hypot(300, radius), (0, 0, 1), (0.3, 0.8, 0.1))
    area = (renderer.picture([ball], camera).index == 0).sum()
    assert np.sqrt(area / np.pi) == pytest.approx(radius, abs=0.1)


@pytest.mark.parametrize("lens", LENSES)
def test_a_picture_agrees_with_cast_rays(renderer, lens):
    camera = Camera(320, 200, MATRIX, POSE, *LENSES[lens])
    light, floor = (
        Light(unit((0.5, 0.3, -0.8)), 0.3, (0.7, 0.6, 0.5), (0.8, 0.8, 0.7)),
        Plane(np.eye(3)[2], 0.0),
    )
    picture, directions = renderer.picture(PARTS, camera, light, floor), camera.rays(PIXELS)
    rays = bundle(camera.centre, directions)
    hits, index = cast(genes_of(PARTS), rays, floor), picture.index.ravel()
    for n in range(len(PARTS)):
        assert ((index == n) & (hits.index == n)).sum() / ((index == n) | (hits.index == n)).sum() > 0.95
    both = (index >= 0) & (index == hits.index)
    assert np.median(np.abs(picture.depth.ravel() - hits.depth * (directions @ POSE[:3, 2]))[both]) < 1e-3
    expected = 255 * shade(genes_of(PARTS), [part.colour for part in PARTS], rays, light, floor)
    wrong = np.abs(picture.colour.reshape(-1, 3)[:, ::-1] - expected).max(1) > 10
    assert wrong[both].mean() < 0.05
    assert wrong[index < 0].mean() < 0.006
    assert np.array_equal(renderer.index_along(PARTS, camera, PIXELS[::37]), index[::37])


def test_parts_behind_the_camera_or_through_it(renderer):
    camera = Camera(320, 200, MATRIX)
    assert (renderer.picture([solid("sphere", 0.3, (0, 0, -1))], camera).index == -1).all()
    rail = solid("box", (0.1, 0.1, 3), (0.2, 0, 0))
    expected = cast(genes_of([rail]), bundle(camera.centre, camera.rays(PIXELS))).index
    assert (renderer.picture([rail], camera).index.ravel() == expected).mean() > 0.995
    assert len(renderer.index_along([rail], camera, np.empty((0, 2)))) == 0


def test_new_models_add_nothing_to_the_world():
    renderer, camera = BulletRenderer(), Camera(320, 200, MATRIX)
    for size in np.linspace(0.02, 0.05, 40):
        renderer.index_along(
            [solid("capsule", (size, size, 0.2), (0, 0, 1), (0, 1, 0))], camera, PIXELS[::50]
        )
    assert renderer._world.getNumBodies() == 2


def test_pybullet_prints_no_banner():
    code = "from eea_perception.physics.world import World; World(); import os; os.write(2, b'still open')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"", b"still open")
