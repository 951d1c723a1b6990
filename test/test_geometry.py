import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from shapes import random_part

from eea_perception.camera.rig import Camera
from eea_perception.rendering.genes import farthest_point, genes_of, moved, parts_of
from eea_perception.scene.contact import Solid, touch
from eea_perception.scene.geometry import (
    Plane,
    inverse,
    make_pose,
    quaternion_of,
    rotation_from_quaternion,
    rotation_from_vector,
    rotation_vector,
    transform,
    unit,
)
from eea_perception.scene.parts import Shape

MATRIX = np.array([[520.0, 0, 330], [0, 515, 236], [0, 0, 1]])


def test_rotations_agree_with_scipy_at_every_angle():
    rng = np.random.default_rng(0)
    for angle in (0, 1e-9, 0.3, 2, np.pi - 1e-7, *rng.uniform(0, np.pi, 30)):
        vector = angle * unit(rng.normal(size=3))
        rotation = Rotation.from_rotvec(vector).as_matrix()
        assert rotation_from_vector(vector) == pytest.approx(rotation, abs=1e-12)
        assert rotation_vector(rotation) == pytest.approx(vector, abs=1e-7)
        assert rotation_from_quaternion(quaternion_of(rotation)) == pytest.approx(rotation, abs=1e-12)


def test_heights_do_not_depend_on_the_frame():
    rng = np.random.default_rng(1)
    plane, points = Plane(unit(rng.normal(size=3)), 0.4), rng.normal(size=(9, 3))
    pose = make_pose(rng.normal(size=3), rotation_from_vector(rng.normal(size=3)))
    assert plane.moved(pose).height_of(transform(pose, points)) == pytest.approx(plane.height_of(points))
    assert inverse(pose) @ pose == pytest.approx(np.eye(4))


@pytest.mark.parametrize("shape", Shape)
def test_reach_volume_and_distance_describe_one_solid(shape):
    rng = np.random.default_rng(2)
    for _ in range(5):
        part, direction = random_part(rng, shape), unit(rng.normal(size=3))
        tip = np.array(farthest_point(genes_of([part])[0], tuple(direction)))
        assert (tip - part.position) @ direction == pytest.approx(part.reach(direction))
        assert part.distance(np.array([tip, tip + 0.02 * direction])) == pytest.approx([0, 0.02], abs=1e-9)
        inside = part.distance(transform(part.pose, rng.uniform(-0.5, 0.5, (20000, 3)) * part.size)) <= 0
        assert inside.mean() * part.size.prod() == pytest.approx(part.volume, rel=0.03)


@pytest.mark.parametrize("shape", Shape)
def test_genes_move_as_parts_do(shape):
    rng = np.random.default_rng(3)
    part, pose = random_part(rng, shape), random_part(rng, shape).pose
    (carried,) = parts_of(moved(genes_of([part]), pose))
    assert carried.shape is shape
    assert carried.pose == pytest.approx(part.moved(pose).pose)
    assert carried.size == pytest.approx(part.size)


@pytest.mark.parametrize("shape", Shape)
def test_the_gap_to_a_ball_is_its_distance_less_its_radius(shape):
    rng = np.random.default_rng(4)
    for _ in range(10):
        part, ball = random_part(rng, shape), random_part(rng, Shape.SPHERE, rng.normal((0, 0, 0.7), 0.07))
        gap = max(part.distance(ball.position[None])[0] - ball.size[0] / 2, 0)
        solids = [Solid(part)], [Solid(ball)]
        assert touch(*solids, gap + 0.003) and (gap < 0.003 or not touch(*solids, gap - 0.003))


@pytest.mark.parametrize(
    ("distortion", "equidistant"),
    [((), False), ((-0.35, 0.15, 0.002, -0.001, -0.02), False), ((0.8, 0.1, 0, 0, 0, 1.1, 0.3, 0.01), False),
     ((-0.02, 0.03, -0.02, 0.004), True)],
)  # fmt: skip
def test_lenses_project_as_opencv_does_and_rays_undo_that(distortion, equidistant):
    rng = np.random.default_rng(5)
    pose = make_pose((0.1, 0, 0.02), rotation_from_vector((0.02, -0.2, 0.01)))
    camera, own = (
        Camera(640, 480, MATRIX, pose, distortion, equidistant),
        rng.uniform((-1, -1, 2), (1, 1, 3), (50, 3)),
    )
    model = cv2.fisheye if equidistant else cv2
    expected = model.projectPoints(
        own[None], np.zeros(3), np.zeros(3), MATRIX, np.array(distortion or [0.0] * 4)
    )[0]
    pixels = camera.project(transform(pose, own))
    assert pixels == pytest.approx(expected.reshape(-1, 2), abs=1e-6)
    assert camera.rays(pixels) == pytest.approx(unit(own) @ pose[:3, :3].T, abs=1e-6)


def test_nothing_appears_from_behind_or_from_where_a_lens_model_folds_back():
    camera = Camera(640, 480, MATRIX, distortion=(-0.3,))
    assert np.isnan(camera.project([(0, 0, -1), (1.8, 0, 1)])).all()
