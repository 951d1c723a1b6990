import math
from xml.etree import ElementTree

import numpy as np
import pytest
from known_results import known_result

from eea_perception.experiments.filming_scenes import LYING, dumbbell, hammer, moved, solid
from eea_perception.outputs.urdf_folder import UrdfWriter
from eea_perception.parameters import Parameters
from eea_perception.physics.inertia import inertia_of
from eea_perception.physics.urdf import urdf_of
from eea_perception.physics.world import World
from eea_perception.scene.geometry import make_pose, quaternion_of, rotation_from_vector, transform
from eea_perception.scene.structure import Joint

BASE = [solid("box", (0.09, 0.07, 0.06), (0, 0, 0.03), (0, 0, 0.4))]
LEVER = [solid("capsule", (0.028, 0.028, 0.15), (0.1, 0, 0.075), LYING, (0.1, 0.2, 0.9))]
PIVOT = (0.04, 0.0, 0.075)


def urdfs(things, **more):
    result = known_result(things, **more)
    return urdf_of(result.observation, result.structure), [thing.pose for thing in result.structure.objects]


def loaded(world, tmp_path, xml, pose):
    (tmp_path / "a.urdf").write_text(xml)
    return world.loadURDF(
        str(tmp_path / "a.urdf"), pose[:3, 3], quaternion_of(pose), flags=world.URDF_USE_IMPLICIT_CYLINDER
    )


@pytest.mark.parametrize(
    ("shape", "size", "moments"),
    [
        ("sphere", (2, 2, 2), (0.4, 0.4, 0.4)),
        ("box", (1, 2, 3), (13 / 12, 10 / 12, 5 / 12)),
        ("cylinder", (2, 2, 3), (1, 1, 0.5)),
    ],
)
def test_inertia_of_a_primitive(shape, size, moments):
    part = solid(shape, size, (1, 2, 3), (0.3, 0.5, -1))
    mass, centre, tensor = inertia_of([part], 5.0)
    assert mass == pytest.approx(5 * part.volume)
    assert centre == pytest.approx((1, 2, 3))
    assert part.rotation.T @ tensor @ part.rotation / mass == pytest.approx(np.diag(moments), abs=0.01)


@pytest.mark.parametrize("shift", [0.0, 0.13, 0.5, 0.9])
def test_overlaps_count_once(shift):
    cubes = inertia_of([solid("box", 1, (x, 0, 0)) for x in (0, shift)], 1.0)
    whole = inertia_of([solid("box", (1 + shift, 1, 1), (shift / 2, 0, 0))], 1.0)
    assert cubes.mass == pytest.approx(1 + shift, rel=0.01)
    assert cubes.tensor == pytest.approx(whole.tensor, abs=0.01)
    lens = math.pi * (2 + shift) * (1 - shift) ** 2 / 12
    balls = inertia_of([solid("sphere", 1, (x, 0, 0)) for x in (0, shift)], 1.0)
    assert balls.mass == pytest.approx(math.pi / 3 - lens, rel=0.01)


@pytest.mark.parametrize("parts", [dumbbell(), hammer(), BASE + LEVER, moved(BASE + LEVER, turn=(1, 2, 0.5))])
def test_pybullet_finds_the_surface_where_it_was_modelled(tmp_path, parts):
    xml, (pose,) = urdfs({1: parts})
    with World() as world:
        loaded(world, tmp_path, xml["object_1"], pose)
        starts = np.random.default_rng(0).normal(size=(40, 3)) + 0.001
        starts *= 0.5 / np.linalg.norm(starts, axis=1, keepdims=True)
        for part in parts:
            hits = np.array([hit[3] for hit in world.rayTestBatch(starts, [part.position] * 40)])
            assert np.abs(np.min([other.distance(hits) for other in parts], 0)).max() < 0.0012


@pytest.mark.parametrize("kind", ["revolute", "prismatic"])
def test_a_joint_moves_its_link_about_the_axis_that_was_found(tmp_path, kind):
    xml, poses = urdfs({1: BASE, 2: LEVER}, joints=[Joint(kind, (1, 2), (0, 0.6, 0.8), PIVOT)])
    assert set(xml) == {"object_1", "object_2", "objects_1_2"}
    with World() as world:
        body = loaded(world, tmp_path, xml["objects_1_2"], poses[0])
        world.resetJointState(body, 0, 0.1)
        step = np.array((0, 0.06, 0.08))
        turned = transform(make_pose(PIVOT, rotation_from_vector(step)), LEVER[0].position - PIVOT)
        expected = turned if kind == "revolute" else LEVER[0].position + step
        assert world.getLinkState(body, 0)[0] == pytest.approx(expected, abs=1e-5)


def test_a_loop_of_joints_becomes_a_tree():
    joints = [Joint("revolute", pair, (0, 0, 1), PIVOT) for pair in ((1, 2), (3, 2), (3, 1), (2, 9))]
    xml, _ = urdfs({1: BASE, 2: LEVER, 3: hammer()}, joints=joints)
    robot = ElementTree.fromstring(next(text for name, text in xml.items() if name.startswith("objects")))
    assert len(robot.findall("link")) == 3
    assert len({child.get("link") for child in robot.iter("child")}) == len(robot.findall("joint")) == 2


def test_mujoco_loads_mass_colour_and_joint():
    mujoco = pytest.importorskip("mujoco")
    xml, _ = urdfs({1: dumbbell(), 2: LEVER}, joints=[Joint("revolute", (1, 2), (0, 1, 0), PIVOT)])
    alone, joined = (mujoco.MjModel.from_xml_string(xml[name]) for name in ("object_1", "objects_1_2"))
    assert alone.body("object_1").mass[0] == pytest.approx(inertia_of(dumbbell(), 700).mass, rel=1e-3)
    assert np.isclose(alone.geom_rgba, (0.8, 0.1, 0.1, 1)).all(1).any()
    assert list(joined.jnt_type) == [mujoco.mjtJoint.mjJNT_HINGE]
    mujoco.mj_step(joined, mujoco.MjData(joined))


def test_a_name_stays_text_and_one_camera_is_declared():
    name = '"><link name="x"/> -- é'
    xml, _ = urdfs({1: BASE}, name=name, metric=False)
    robot = ElementTree.fromstring(xml["object_1"])
    assert (robot.get("name"), len(robot.findall("link"))) == (name, 1)
    assert "Not metric" in xml["object_1"]


def test_the_folder_holds_each_object_as_last_seen(tmp_path):
    writer = UrdfWriter(tmp_path, Parameters(density=1000))
    writer.add(known_result({1: hammer(), 2: LEVER, 3: moved(BASE, (0, 0.3, 0))}))
    writer.add(known_result({1: BASE, 2: LEVER}, states={2: "lost"}))
    writer.close()
    assert sorted(path.stem for path in (tmp_path / "urdf").iterdir()) == ["object_1", "object_2", "object_3"]
    mass = ElementTree.parse(tmp_path / "urdf" / "object_1.urdf").find(".//mass").get("value")
    assert float(mass) == pytest.approx(0.378)
