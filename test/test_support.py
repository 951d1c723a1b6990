"""The surface that things stand on."""

import numpy as np
import pytest
from sighted import BRICK, CAN, ONE_EYE, UP, verged_rig

from benchmarks.footage import with_depth
from eea_perception.camera.rig import pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import look_at, moved, solid, stack
from eea_perception.scene.geometry import make_pose, rotation_from_vector
from eea_perception.segmentation.support import find_support


@pytest.mark.parametrize(
    "rig", [None, verged_rig(), pinhole_rig(1280, 720, 900, 0.06)], ids=["plain", "verged", "large"]
)
@pytest.mark.parametrize("up", [UP, None, (0.1, 0, 1)], ids=["known", "unknown", "wrong"])
def test_the_surface_is_measured_within_its_stated_error(rig, up):
    support = find_support(Studio(rig).film(0, [CAN, *stack()]), None if up is None else np.array(up))
    assert np.degrees(np.arccos(min(support.normal @ UP, 1))) < 0.5
    assert abs(support.height_of((0, 0, 0))) < 3 * support.std < 0.005


def test_no_surface_is_better_than_a_wrong_one():
    assert find_support(Studio(ONE_EYE).film(0, stack()), UP) is None
    for up in (UP, None):
        assert find_support(Studio(table=False).film(0, [CAN, *stack()]), up) is None
    facing = Studio(pose=look_at((0, -0.02, 0.7), (0, 0, 0)), anchor="camera").film(0, [])
    assert find_support(facing, None) is None
    assert find_support(facing, np.array((0, -1.0, 0))) is None


def test_a_depth_camera_measures_a_table_with_no_texture():
    support = find_support(with_depth(Studio(table=False).film(0, [CAN]), [CAN]), None)
    assert support.normal == pytest.approx(UP, abs=0.01)
    assert abs(support.height_of((0, 0, 0))) < 0.002


@pytest.mark.parametrize("roll", [np.pi, np.pi / 2], ids=["upside down", "on its side"])
@pytest.mark.parametrize("claim", [None, -UP], ids=["no up", "z down"])
def test_things_show_their_support_however_the_camera_is_turned(roll, claim):
    studio = Studio()
    pose = studio.pose @ make_pose((0.1, 0, 0), rotation_from_vector((0, 0, roll)))
    support = find_support(studio.film(0, [CAN, BRICK, *stack()], pose), claim)
    assert support.normal == pytest.approx(UP, abs=0.02)


def test_things_show_their_support_from_straight_above():
    pair = Studio(pose=look_at((0, -0.02, 0.7), (0, 0, 0), 0.12), anchor="camera").film(0, [CAN, BRICK])
    assert find_support(pair, None).offset == pytest.approx(-0.7, abs=0.01)


def test_a_small_table_with_things_on_it_is_preferred_to_the_floor():
    table = solid("box", (0.3, 0.24, 0.32), (0, 0, 0.16))
    scene = [table, *moved([CAN], (0.2, -0.02, 0.32))]
    studio = Studio(pose=look_at((0, -0.6, 0.85), (0, 0, 0.3)))
    assert find_support(with_depth(studio.film(0, scene), scene), UP).offset == pytest.approx(0.32, abs=0.005)
