"""The robot's mask, from a URDF and joint positions."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from robots import BASE, KUKA, PANDA, POSE, RIG, assert_shows, joints_at, links_at, pair_at, true_depth

import eea_perception as eea
from eea_perception.scene.geometry import make_pose

ARM = eea.Robot(KUKA)
ORIGIN = np.eye(4)


def urdf(folder, *geometries, more=""):
    visuals = "".join(f"<visual>{geometry}</visual>" for geometry in geometries)
    (folder / "robot.urdf").write_text(f'<robot name="r"><link name="base">{visuals}{more}</link></robot>')
    return folder / "robot.urdf"


def shape(element, xyz="0 0 1"):
    return f'<origin xyz="{xyz}"/><geometry><{element}/></geometry>'


def seen(path, margin=0.0):
    """From the base itself."""
    return eea.Robot(path, margin).seen_in(pair_at(pose=ORIGIN), {}, base=ORIGIN).ignored(0)


def test_each_eye_of_each_pair_from_any_thread():
    pairs = [ARM.seen_in(pair_at(), joints_at(n / 10), **{BASE: ORIGIN}) for n in range(4)]
    with ThreadPoolExecutor(4) as threads:
        depths = list(threads.map(lambda pair: [pair.ignored(eye) for eye in (0, 1)], pairs))
    for n, pair in enumerate(pairs):
        for eye in (0, 1):
            assert_shows(depths[n][eye], true_depth(joints_at(n / 10), pair.cameras[eye]))
            assert pair.ignored(eye) is depths[n][eye]


def test_a_panda_placed_by_its_hand_with_a_finger_that_mimics(capfd):
    joints = {f"panda_joint{n}": angle for n, angle in enumerate((0, 0.2, 0, -2, 0, 2.2, 0.8), 1)}
    joints["panda_finger_joint1"] = 0.04
    both = {**joints, "panda_finger_joint2": 0.04}
    hand, robot = links_at(both, PANDA)["panda_hand"], eea.Robot(PANDA, 0.002)
    capfd.readouterr()
    for pose in (POSE, hand @ make_pose((0.06, 0, -0.04))):  # afar, and on the wrist
        pair = robot.seen_in(pair_at(pose=pose), joints, panda_hand=hand)
        assert_shows(pair.ignored(0), true_depth(both, pair.cameras[0], PANDA), slack=1.3)
    within = pair_at(pose=hand @ make_pose((0, 0, 0.02)))  # behind the rails inside the hand's mesh
    assert np.isfinite(eea.Robot(PANDA).seen_in(within, joints, panda_hand=hand).ignored(0)).mean() < 0.2
    assert capfd.readouterr() == ("", "")


def test_distortion_is_respected():
    ideal, bent = RIG.cameras[0], (-0.35, 0.1, 0.002, 0.0)
    pose = POSE @ make_pose((0.6, 0, 0))  # the arm near the rim
    pair = pair_at(rig=eea.Rig((replace(ideal, distortion=bent),)), pose=pose)
    wide = eea.pinhole_rig(480, 360, 240).cameras[0].moved(pose)
    pixels = np.indices((240, 320), np.float32)[::-1].reshape(2, -1).T.copy()
    places = cv2.undistortPoints(pixels, ideal.matrix, np.array(bent), P=wide.matrix).reshape(240, 320, 2)
    truth = cv2.remap(true_depth(joints_at(0), wide), places, None, cv2.INTER_NEAREST)
    assert_shows(ARM.seen_in(pair, joints_at(0), **{BASE: ORIGIN}).ignored(0), truth)


@pytest.mark.parametrize("distance", [0.3, 1.2])
def test_the_margin_is_in_metres(tmp_path, distance):
    depth = seen(urdf(tmp_path, shape('box size="0.1 0.1 0.002"', f"0 0 {distance}")), margin=0.02)
    assert np.isfinite(depth[120]).sum() == pytest.approx(0.14 * 240 / distance, abs=2)
    assert depth[np.isfinite(depth)] == pytest.approx(distance, abs=0.003)


@pytest.mark.parametrize("form", ["stl", "stl_ascii", "obj", "dae"])
def test_mesh_formats(tmp_path, form):
    file = tmp_path / f"part.{form[:3]}"
    data = trimesh.creation.box((400, 200, 20)).export(file_type=form)
    file.write_bytes(data.encode() if isinstance(data, str) else data)
    scale = "-0.001 0.001 0.001"
    if form == "dae":  # ROS honours its unit, but not its up axis
        file.write_text(file.read_text().replace("<up_axis>", '<unit name="mm" meter="0.001"/><up_axis>'))
        scale = "1 1 1"
    depth = seen(urdf(tmp_path, shape(f'mesh filename="{file.name}" scale="{scale}"')))
    assert depth[120, 160] == pytest.approx(0.99, abs=0.002)
    assert (np.isfinite(depth[120]).sum(), np.isfinite(depth[:, 160]).sum()) == pytest.approx((97, 48), abs=2)


@pytest.mark.parametrize(
    ("variable", "home"), [("AMENT_PREFIX_PATH", "a/share/arm"), ("ROS_PACKAGE_PATH", "a/arm"), ("X", "arm")]
)
def test_packages_are_found(tmp_path, monkeypatch, variable, home):
    monkeypatch.setenv(variable, f"/nowhere:{tmp_path / 'a'}")
    (tmp_path / home).mkdir(parents=True)
    trimesh.creation.box((0.2, 0.2, 0.2)).export(tmp_path / home / "part.stl")
    for address in ("package://arm/part.stl", "file:///elsewhere/install/share/arm/part.stl"):
        assert np.isfinite(seen(urdf(tmp_path, shape(f'mesh filename="{address}"')))[120, 160])


def test_missing_and_damaged_meshes_warn_once_each_and_the_rest_is_drawn(tmp_path, caplog):
    (tmp_path / "bad.dae").write_text("<COLLADA")
    meshes = [shape(f'mesh filename="{name}"') for name in ("package://a/1.stl", "2.stl", "bad.dae")]
    depth = seen(urdf(tmp_path, *meshes, shape('cylinder radius="0.1" length="0.2"')))
    assert depth[120, 160] == pytest.approx(0.9, abs=0.002)
    missing, damaged = caplog.messages
    assert "package://a/1.stl" in missing and "ROS_PACKAGE_PATH" in missing and "bad.dae" in damaged


def test_collision_shapes_stand_in_for_a_missing_mesh(tmp_path, caplog):
    ball = shape('sphere radius="0.1"')
    depth = seen(urdf(tmp_path, shape('mesh filename="gone.stl"'), more=f"<collision>{ball}</collision>"))
    assert depth[120, 160] == pytest.approx(0.9, abs=0.002) and not caplog.messages


@pytest.mark.parametrize("hollow", [False, True])
def test_a_camera_inside_a_link_sees_out(tmp_path, hollow):
    housing, cavity = (trimesh.creation.box([side] * 3) for side in (0.1, 0.09))
    cavity.invert()
    (housing + cavity if hollow else housing).export(tmp_path / "housing.stl")
    depth = seen(urdf(tmp_path, shape('mesh filename="housing.stl"', "0 0 0"), shape('sphere radius="0.1"')))
    assert depth[120, 160] == pytest.approx(0.9, abs=0.002) and np.isfinite(depth).mean() < 0.03


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("arm.urdf.xacro", "<robot/>", "xacro FILE"),
        ("arm.urdf", '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/></robot>', "xacro FILE"),
        ("arm.urdf", "<robot><link", "not a usable URDF"),
        ("arm.urdf", "<sdf/>", "no <robot>"),
        ("arm.urdf", '<robot><link name="a"/><joint name="j" type="fixed"/></robot>', "'link' is missing"),
        ("arm.urdf", None, "cannot read"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, name, text, words):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(eea.InputError, match=words) as refusal:
        eea.Robot(tmp_path / name)
    assert "\n" not in str(refusal.value)


def test_a_plain_mask_joins_the_robot_in_either_order():
    mask = np.zeros((120, 160), bool)
    mask[:20, :30] = True
    placed = {"joints": joints_at(0), BASE: ORIGIN}
    first, last = ARM.seen_in(eea.ignoring(pair_at(), mask), **placed), ARM.seen_in(pair_at(), **placed)
    for pair in (first, eea.ignoring(last, mask)):
        assert (pair.ignored(0)[:40, :60] == 0).all() and (pair.ignored(0) == 0).sum() == 40 * 60
        assert np.array_equal(pair.ignored(0)[40:], last.ignored(0)[40:]) and pair.ignored(1).min() > 1
