import math

import numpy as np
import pytest
from camera_messages import LEVEL, K, info, picture, right_info, tf

from eea_perception.camera.assembly import Assembler
from eea_perception.camera.links import LateTransformError
from eea_perception.camera.topics import info_topic_of, partner_of
from eea_perception.camera.transforms import TransformHistory
from eea_perception.errors import InputError
from eea_perception.parameters import Parameters
from eea_perception.scene.geometry import rotation_from_vector, rotation_vector, transform

IMAGES = (picture(1), picture(2))


def calibrated(topic="", **parameters):
    assembler = Assembler(Parameters(**parameters), topic)
    assembler.calibrate(0, info())
    assembler.calibrate(1, right_info())
    return assembler


def about_z(angle):
    return 0, 0, math.sin(angle / 2), math.cos(angle / 2)


def test_a_chain_of_static_and_moving_frames_is_interpolated():
    history = TransformHistory()
    history.add(tf("/wrist", "/optical", position=(1, 0, 0)), static=True)
    history.add(tf("base", "table", position=(0, 0, 1)), static=True)
    history.add(tf("base", "wrist", 10.4, (0, 4, 0), -np.array(about_z(2.0))))
    history.add(tf("base", "wrist", 10.0))
    pose = history.pose("table", "optical", 10.1)
    assert np.allclose(rotation_vector(pose), (0, 0, 0.5))
    assert np.allclose(pose[:3, 3], (math.cos(0.5), 1 + math.sin(0.5), -1))


def test_the_root_is_odom_rather_than_map():
    history = TransformHistory()
    for parent, child in (
        ("map", "r1/odom"),
        ("r1/odom", "base"),
        ("base", "optical"),
        ("a", "b"),
        ("b", "a"),
    ):
        history.add(tf(parent, child))
    assert [history.root_of(frame) for frame in ("optical", "alone", "a")] == ["r1/odom", "alone", "b"]


def test_a_missing_or_late_transform_is_never_the_identity():
    assembler = calibrated()
    for stamp, x in ((10, 1), (10.1, 2), (12, 3), (12.1, math.nan)):
        assembler.transforms.add(tf("odom", "optical", stamp, (x, 0, 0), LEVEL))
    for stamp, late in ((9.9, False), (11, False), (12.05, True)):
        with pytest.raises(InputError, match="'odom' to 'optical'") as caught:
            assembler.assemble(stamp, "optical", IMAGES)
        assert isinstance(caught.value, LateTransformError) == late
    with pytest.raises(LateTransformError, match="does not join 'world'"):
        calibrated(fixed_frame="world").assemble(10, "optical", IMAGES)


def test_a_jump_back_forgets_the_future():
    assembler = calibrated()
    for stamp in np.arange(10, 13, 0.1):
        assembler.transforms.add(tf("odom", "optical", stamp, (1, 0, 0), LEVEL))
    assembler.assemble(12.5, "optical", IMAGES)
    with pytest.raises(LateTransformError):
        assembler.assemble(10, "optical", IMAGES)
    assembler.transforms.add(tf("odom", "optical", 10, (2, 0, 0), LEVEL))
    assert assembler.assemble(10, "optical", IMAGES).pose[0, 3] == 2


def test_history_does_not_grow():
    history = TransformHistory()
    for stamp in np.arange(0, 100, 0.1):
        history.add(tf("odom", "base", stamp, (stamp, 0, 0)))
    history.pose("odom", "base", 91)
    with pytest.raises(InputError):
        history.pose("odom", "base", 70)


@pytest.mark.parametrize(
    "root, position, turn, static, anchor",
    [
        ("camera_link", (0, 0.06, 0), LEVEL, True, "driver"),
        ("camera_link", (0, 0.06, 0), LEVEL, False, "driver"),
        ("world", (0, 0, 0), LEVEL, True, "driver"),
        ("odom", (0, 0, 0), LEVEL, False, "world"),
        ("base_link", (0.1, 0, 0.8), LEVEL, True, "world"),
        ("right_optical", (-0.1, 0, 0), (0, 0, 0, 1), True, "camera"),
    ],
)
def test_only_a_robots_tree_is_trusted_for_gravity(root, position, turn, static, anchor):
    assembler = calibrated()
    assembler.transforms.add(tf(root, "optical", 1, position, turn), static)
    pair = assembler.assemble(1, "optical", IMAGES)
    assert (pair.frame_id, pair.anchor) == (root, anchor)


def test_a_body_frame_on_the_images_is_noticed_and_can_be_overridden(caplog):
    for frame, warned in (("optical", False), ("", True)):
        assembler = calibrated(camera_frame=frame)
        assembler.transforms.add(tf("base", "body", position=(0, 0, 1)), static=True)
        assembler.transforms.add(tf("body", "optical", turn=LEVEL), static=True)
        assembler.assemble(1, "body", IMAGES)
        assert ("may not be an optical frame" in caplog.text) == warned


@pytest.mark.parametrize("topic", ["/left/image_raw", "/left/image_rect_color"])
def test_tf_places_the_camera_of_the_images_so_r_turns_only_raw_ones(topic):
    assembler, turn = calibrated(topic), rotation_from_vector((0, 0.1, 0))
    assembler.calibrate(0, info(r=turn))
    assembler.transforms.add(tf("base", "optical", position=(0, 0, 1), turn=LEVEL), static=True)
    pair = assembler.assemble(1, "optical", IMAGES)
    assert np.allclose(transform(pair.cameras[0].pose, (0, 0, 1)), (1, 0, 1))
    assert np.allclose(pair.rig.cameras[0].pose[:3, :3], np.eye(3) if "rect" in topic else turn)


def test_the_rig_is_rebuilt_only_when_calibration_changes():
    assembler = Assembler(Parameters())
    with pytest.raises(InputError, match="no calibration for the left"):
        assembler.assemble(0, "optical", IMAGES)
    assembler.calibrate(0, info(k=0 * K, p=0 * K))
    assembler.calibrate(1, right_info())
    with pytest.raises(InputError, match="uncalibrated"):
        assembler.assemble(0, "optical", IMAGES)
    rigs = []
    for k in (K, K, K + 1, K + 1):
        assembler.calibrate(0, info(k=k))
        rigs.append(assembler.assemble(1, "optical", IMAGES).rig)
    assert rigs[0] is rigs[1] is not rigs[2] is rigs[3]


def test_one_uncalibrated_camera_is_guessed_and_not_metric():
    pair = Assembler(Parameters(field_of_view=math.pi / 2)).assemble(0, "", [picture(0, 1)])
    assert not pair.rig.metric and pair.rig.cameras[0].focal == pytest.approx(32)
    assert (pair.frame_id, pair.anchor, pair.images[0].shape) == ("camera", "camera", (48, 64, 1))


def test_side_by_side_is_split_with_its_mask():
    mask = np.hstack([np.zeros((24, 32), np.uint8), np.full((24, 32), 255, np.uint8)])
    pair = calibrated().assemble(0, "optical", [np.hstack(IMAGES)], [mask])
    assert pair.rig.metric and np.array_equal(pair.images, IMAGES)
    assert [(half.shape, half.mean()) for half in pair.masks] == [((48, 64), 0), ((48, 64), 255)]
    with pytest.raises(InputError, match="mask of 64x24"):
        calibrated().assemble(0, "optical", IMAGES, [mask])


def test_topic_names():
    assert partner_of("/zed/left_raw/image_raw_color") == "/zed/right_raw/image_raw_color"
    assert partner_of("/left_arm/camera/left/image") == "/left_arm/camera/right/image"
    assert partner_of("/left_arm/camera/infra1/image_rect_raw") == "/left_arm/camera/infra2/image_rect_raw"
    assert partner_of("/cleft/image") is partner_of("/cam_left_wrist/image") is None
    assert info_topic_of("/stereo/left/image_raw/compressed") == "/stereo/left/camera_info"
