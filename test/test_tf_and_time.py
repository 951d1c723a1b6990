"""Recordings whose TF or stamps are slow, doubled or on another clock."""

import numpy as np
import pytest
from camera_messages import LEVEL, header, info, stereo, tf, write_bag
from test_bags import numbers, read


def mount(parent="world", topic="/tf_static", time=100):
    return topic, time, tf(parent, "optical", time, (0, 0, 1), LEVEL)


def driving(times, topic="/tf", speed=1.0, child="optical"):
    return [(topic, t, tf("odom", child, t, (speed * (t - 100), 0, 1), LEVEL)) for t in times]


def restamped(entries, change):
    for _, time, message in entries[2:]:
        message.header = header(change(time))
    return entries


def test_a_fixed_pose_repeated_slowly_serves_every_frame(tmp_path, caplog):
    pairs = read(write_bag(tmp_path / "bag", stereo(60) + driving([100.5, 102.5, 104.5], speed=0)))
    assert numbers(pairs) == list(range(60)) and {pair.frame_id for pair in pairs} == {"odom"}
    assert not caplog.records


def test_slow_motion_is_interpolated_however_many_frames_wait(tmp_path, caplog):
    entries = [(topic, 100 + (time - 100) / 10, message) for topic, time, message in stereo(110, skew=0)]
    entries = restamped(entries, lambda time: time) + driving([100, 100.52, 101.1])
    pairs = read(write_bag(tmp_path / "bag", entries))
    assert np.allclose([pair.pose[0, 3] for pair in pairs], np.arange(110) / 100) and not caplog.records


def test_a_still_frame_whose_tf_stops_is_held_and_named(tmp_path, caplog):
    pairs = read(write_bag(tmp_path / "bag", stereo(20) + driving([100, 100.1, 100.2], speed=0)))
    assert len(pairs) == 20 and "taken to stand still" in caplog.text


def test_a_device_clock_is_named_and_matched_by_time_of_recording(tmp_path, caplog):
    entries = restamped(stereo(), lambda time: time + 5000) + driving(np.arange(99.95, 101.1, 0.1))
    pairs = read(write_bag(tmp_path / "bag", entries))
    assert np.allclose([pair.pose[0, 3] for pair in pairs], np.arange(10) / 10)
    assert len(caplog.records) == 1 and "clock is +5000.0 s" in caplog.text


def test_tf_without_stamps_takes_the_time_of_recording(tmp_path, caplog):
    poses = driving(np.arange(99.75, 101.1, 0.1))
    for _, _, message in poses:
        message.transforms[0].header = header(0, "odom")
    pairs = read(write_bag(tmp_path / "bag", stereo() + poses))
    assert np.allclose([pair.pose[0, 3] for pair in pairs], np.arange(10) / 10) and not caplog.records


@pytest.mark.parametrize("other", ["/robot2", ""])
def test_another_robots_frames_of_the_same_names_are_left_alone(tmp_path, caplog, other):
    entries, times = stereo(10, "/robot1/left/image", "/robot1/right/image"), np.arange(100, 101, 0.05)
    entries += [mount("base", "/robot1/tf_static"), mount("base", f"{other}/tf_static")]
    pairs = read(write_bag(tmp_path / "bag", entries + driving(times, f"{other}/tf", child="base")))
    assert [(pair.frame_id, pair.pose[0, 3]) for pair in pairs] == [("base", 0)] * 10
    assert ("place the same frames" in caplog.text) == (not other)


def test_namespaces_that_place_different_frames_are_one_tree(tmp_path, caplog):
    entries = [*stereo(), mount("base"), *driving(np.arange(100, 101, 0.05), "/robot/tf", child="base")]
    assert read(write_bag(tmp_path / "bag", entries))[0].frame_id == "odom" and not caplog.records


@pytest.mark.parametrize("parents", [("world", "camera_link"), ("camera_link", "world")])
def test_of_two_parents_one_is_followed_and_both_are_named(tmp_path, caplog, parents):
    poses = [mount(parents[n % 2], "/tf", 100 + n / 40) for n in range(40)]
    assert [pair.frame_id for pair in read(write_bag(tmp_path / "bag", stereo() + poses))] == ["world"] * 10
    assert len(caplog.records) == 1 and "two parents, 'world' and 'camera_link'" in caplog.text


@pytest.mark.parametrize("driver", [[], [("/tf_static", 100, tf("camera_link", "optical", turn=LEVEL))]])
def test_tf_that_does_not_reach_the_camera_is_named(tmp_path, caplog, driver):
    assert (
        len(read(write_bag(tmp_path / "bag", stereo() + driver + driving([100, 101], child="wrist")))) == 10
    )
    assert len(caplog.records) == 1 and "under 'odom', but it does not reach the camera" in caplog.text


@pytest.mark.parametrize(
    "start, step, words",
    [
        (100.45, 0.9, "gap of 1.00 s in the frames, 0.40 s in"),
        (100.05, 60, "gap of 60.10 s in the frames, 0.00 s in"),
        (100.45, -3, "clock steps back by 2.90 s, 0.40 s in"),
    ],
)
def test_a_jump_in_the_stamps_is_named(tmp_path, caplog, start, step, words):
    entries = restamped(stereo(), lambda time: time + step * (time > start))
    assert len(read(write_bag(tmp_path / "bag", entries))) == 10
    assert len(caplog.records) == 1 and words in caplog.text


def test_a_slow_camera_has_no_gaps(tmp_path, caplog):
    read(write_bag(tmp_path / "bag", restamped(stereo(skew=0), lambda time: 20 * time)))
    assert not caplog.records


def test_a_late_eye_and_a_vertical_baseline_are_named(tmp_path, caplog):
    entries, below = stereo(skew=0.02), info()
    below.p[7] = -6
    entries[1] = (*entries[1][:2], below)
    assert np.allclose(read(write_bag(tmp_path / "bag", entries))[9].rig.cameras[1].centre, (0, 0.1, 0))
    assert "right images are stamped 20 ms late" in caplog.text and "baseline is vertical" in caplog.text
