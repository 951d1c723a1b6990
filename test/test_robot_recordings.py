"""The robot's mask and `ignore_mask`, from bags and folders."""

import cv2
import numpy as np
import pytest
from camera_messages import write_bag
from robots import KUKA, URDF, arm_bag, assert_shows, joints_at, true_depth

import eea_perception as eea


def pairs_of(path, **parameters):
    return list(eea.open_recording(path, eea.load_parameters(overrides=parameters)))


def assert_follow_the_arm(pairs):
    assert len(pairs) == 4
    for n, pair in enumerate(pairs):
        assert_shows(pair.ignored(0), true_depth(joints_at(n / 10)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bag", {"tf": True}),
        ("bag", {"tf": True, "prefix": "arm/", "namespace": "/arm"}),
        ("bag", {"joints": True, "namespace": "/arm"}),
        ("ros1.bag", {"joints": True}),
    ],
)
def test_a_bag_needs_no_options(tmp_path, caplog, name, options):
    assert_follow_the_arm(pairs_of(write_bag(tmp_path / name, arm_bag(**options))))
    assert not caplog.messages


def test_a_file_with_the_camera_as_a_link_needs_no_tf(tmp_path):
    camera = """<link name="optical"/><joint name="mount" type="fixed"><parent link="lbr_iiwa_link_0"/>
    <child link="optical"/><origin xyz="0.2 -1.5 0.6" rpy="-1.570796 0 0"/></joint></robot>"""
    (tmp_path / "arm.urdf").write_text(URDF.replace("</robot>", camera))
    entries = [entry for entry in arm_bag(joints=True, urdf="<robot/>") if "tf" not in entry[0]]
    bag = write_bag(tmp_path / "bag", entries)
    assert_follow_the_arm(pairs_of(bag, robot_description=tmp_path / "arm.urdf"))
    assert pairs_of(bag, robot_description="none")[0].ignored is None


def test_a_bad_description_stops_only_a_run_that_asked_for_it(tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", arm_bag(tf=True, urdf="<robot"))
    assert [pair.ignored for pair in pairs_of(bag)] == [None] * 4
    assert len(caplog.messages) == 1 and "not a usable URDF" in caplog.text
    for topic, words in (("robot_description", "not a usable URDF"), ("/other", "it has /robot_description")):
        with pytest.raises(eea.InputError, match=words):
            pairs_of(bag, robot_description=topic)


@pytest.mark.parametrize(("prefix", "words"), [("", "set `joint_states`"), ("other_", "joined to it by TF")])
def test_links_that_cannot_be_placed_cost_one_warning_and_no_frame(tmp_path, caplog, prefix, words):
    pairs = pairs_of(write_bag(tmp_path / "bag", arm_bag(prefix=prefix)))
    assert len(pairs) == 4 and not caplog.messages  # nothing is worked out until it is asked for
    assert all(np.isfinite(pair.ignored(0)).any() == (not prefix) for pair in pairs)
    assert len(caplog.messages) == 1 and words in caplog.text


def test_ignore_masks_are_paired_by_stamp_apart_from_a_targets(tmp_path):
    bag = write_bag(tmp_path / "bag", arm_bag(tf=True, masks=("/hands", "/things")))
    pairs = pairs_of(bag, ignore_mask="/hands", target="mask:/things")
    assert [int((pair.ignored(0)[0] == 0).sum()) for pair in pairs] == [2, 4, 6, 8]
    assert [int(np.count_nonzero(pair.masks[0][0])) for pair in pairs] == [4, 8, 12, 16]


def test_folders(tmp_path, caplog):
    for name, sizes in (("left", [(48, 64)] * 2), ("hands", [(24, 32), (24, 24)])):
        (tmp_path / name).mkdir()
        for n, size in enumerate(sizes):
            cv2.imwrite(str(tmp_path / name / f"{n}.png"), np.full(size, 255, np.uint8))
    good, misfit = pairs_of(tmp_path, ignore_mask=tmp_path / "hands")
    assert not good.ignored(0).any() and np.isinf(misfit.ignored(0)).all()
    assert "`ignore_mask` is not used: a mask of 24x24" in caplog.text
    fixed = pairs_of(tmp_path, robot_description=KUKA, camera_frame="lbr_iiwa_link_0")[0]
    assert list(fixed.ignored.posture.links) == ["lbr_iiwa_link_0"]
    with pytest.raises(eea.InputError, match="give a URDF file"):
        pairs_of(tmp_path, robot_description="/robot_description")
