import re
import shutil
import sqlite3
from functools import partial

import numpy as np
import pytest
from camera_messages import (
    LEFT,
    LEVEL,
    RIGHT,
    K,
    compressed,
    image,
    info,
    picture,
    right_info,
    stereo,
    tf,
    write_bag,
)

from eea_perception.errors import InputError
from eea_perception.parameters import Parameters
from eea_perception.readers.inputs import open_recording


def read(path, **parameters):
    return list(open_recording(path, Parameters(**parameters)))


def numbers(pairs):
    assert all(pair.images[0][0, 0, 0] == pair.images[-1][0, 0, 0] for pair in pairs)
    return [pair.images[0][0, 0, 0] for pair in pairs]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stored(bag):
    return next(path for path in bag.iterdir() if path.name != "metadata.yaml") if bag.is_dir() else bag


@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_every_rosbag2_reads_alike_and_is_left_unchanged(tmp_path, storage, compression):
    strange = ("/other", 100.05, ("custom/msg/Strange", b"\xff"))
    bag = write_bag(tmp_path / "bag", [*stereo(), strange], storage, compression)
    bag = bag.rename(tmp_path / "my bag #1 100%")
    assert open_recording(bag).length == 10
    (bag / "metadata.yaml").unlink()
    before = contents(bag)
    for path in (bag, stored(bag)):
        pairs = read(path)
        assert numbers(pairs) == list(range(10)) and np.array_equal(pairs[3].images[1], picture(3))
        assert (pairs[3].stamp, pairs[3].rig.baseline) == pytest.approx((100.3, 0.1))
        assert pairs[0].rig is pairs[9].rig and (pairs[0].frame_id, pairs[0].anchor) == ("optical", "camera")
    assert contents(bag) == before


def test_a_ros1_bag_with_tf(tmp_path):
    mount = ("/tf_static", 100.5, tf("/base", "/optical", position=(0, 0, 1), turn=LEVEL))
    pairs = read(write_bag(tmp_path / "old.bag", [*stereo(), mount]))
    assert numbers(pairs) == list(range(10)) and pairs[0].frame_id == "base" and pairs[0].rig.metric


@pytest.mark.parametrize("form", ["jpeg", "png"])
def test_compressed_topics_need_no_option(tmp_path, form):
    entries = stereo(3, f"{LEFT}/compressed", f"{RIGHT}/compressed", form=partial(compressed, form=form))
    bag = write_bag(tmp_path / "bag", entries)
    assert len(read(bag)) == len(read(bag, left=LEFT[1:])) == 3


def test_a_split_bag_is_read_in_order_and_a_ruined_last_file_is_left_out(tmp_path, caplog):
    entries, bag = stereo(11), tmp_path / "bag"
    bag.mkdir()
    for n in range(11):
        piece = entries[2 * n + 2 if n else 0 : 2 * n + 4]
        stored(write_bag(tmp_path / str(n), piece)).rename(bag / f"run_{n}.mcap")
    (bag / "run_11.mcap").write_bytes(b"")
    assert numbers(read(bag)) == list(range(11)) and "run_11.mcap is damaged" in caplog.text
    (bag / "run_11.mcap").rename(bag / "another.mcap")
    with pytest.raises(InputError, match="several recordings"):
        read(bag)


@pytest.mark.parametrize(
    "name, storage, compression",
    [
        ("bag", "MCAP", None),
        ("bag", "SQLITE3", None),
        *(("old.bag", None, kind) for kind in (None, "BZ2", "LZ4")),
    ],
)
def test_a_truncated_bag_gives_its_readable_part(tmp_path, caplog, name, storage, compression):
    bag = write_bag(tmp_path / name, stereo(200), storage, compression)
    whole = stored(bag).read_bytes()
    stored(bag).write_bytes(whole[: len(whole) * 7 // 10])
    found = numbers(read(bag))
    assert 100 < len(found) < 145 and found == list(range(len(found)))
    end = re.search(r"cut short.* read to ([\d.]+) s", caplog.text)[1]
    assert float(end) == pytest.approx(found[-1] / 10, abs=0.21)
    for ruin in (whole[:40], b"", bytes(5000)):
        stored(bag).write_bytes(ruin)
        with pytest.raises(InputError, match=f"{stored(bag).name} is damaged"):
            read(bag)


def test_an_old_database_with_messages_still_in_its_log(tmp_path):
    database = sqlite3.connect(stored(write_bag(tmp_path / "bag", stereo(), "SQLITE3")), isolation_level=None)
    database.executescript(
        "DROP TABLE message_definitions; DROP TABLE schema; CREATE TABLE held AS SELECT * FROM messages;"
        "DELETE FROM messages; PRAGMA journal_mode = WAL; INSERT INTO messages SELECT * FROM held;"
    )
    interrupted = shutil.copytree(tmp_path / "bag", tmp_path / "interrupted")
    database.close()
    before = contents(interrupted)
    assert numbers(read(interrupted)) == list(range(10)) and contents(interrupted) == before


def test_a_bag_without_a_camera_lists_what_it_has(tmp_path):
    with pytest.raises(InputError, match=r"no camera topic.*/tf \(tf2_msgs/msg/TFMessage\)"):
        read(write_bag(tmp_path / "bag", [("/tf", 1, tf("a", "b"))]))


def test_colour_comes_before_grey_and_rectified_before_raw(tmp_path):
    entries = [("/zed/rgb/image_rect_color", 100, image(picture()))]
    for form, channels in (("_raw/image_raw_color", 3), ("/image_rect_color", 3), ("/image_rect_gray", 1)):
        entries += stereo(2, f"/zed/left{form}", f"/zed/right{form}", channels=channels)
    recording = open_recording(write_bag(tmp_path / "bag", entries))
    assert recording.description == "/zed/left/image_rect_color and /zed/right/image_rect_color"


def test_several_cameras_are_listed_as_options(tmp_path):
    bag = write_bag(tmp_path / "bag", stereo(2) + stereo(3, "/hand/infra1/image", "/hand/infra2/image"))
    with pytest.raises(
        InputError, match=f"--left /hand/infra1/image --right /hand/infra2/image.*--left {LEFT} "
    ):
        read(bag)
    assert len(read(bag, left="/hand/infra1/image")) == 3 and len(read(bag, right=RIGHT)) == 2
    assert not read(bag, left=LEFT, right="none")[0].rig.metric
    with pytest.raises(InputError, match="both cameras"):
        read(bag, left=LEFT, right=LEFT)
    with pytest.raises(InputError, match=f"no Image messages on /nothing.*{LEFT}"):
        read(bag, left="/nothing")


def test_side_by_side_with_two_infos(tmp_path):
    both = image(np.hstack([picture(4), picture(4)]))
    bag = write_bag(tmp_path / "bag", [*stereo(0), ("/stereo/image_raw", 100, both)])
    assert read(bag, side_by_side=True)[0].rig.baseline == pytest.approx(0.1)
    assert read(bag)[0].rig.metric


def test_a_skew_past_the_tolerance_is_named(tmp_path):
    bag = write_bag(tmp_path / "bag", stereo(skew=0.04))
    with pytest.raises(InputError, match=r"\+40.0 ms.*max_skew"):
        read(bag)
    assert numbers(read(bag, max_skew=0.045)) == list(range(10))


def test_bad_frames_are_dropped_with_one_warning_for_each_cause(tmp_path, caplog):
    entries = stereo()
    for n in (2, 3):
        entries[2 + 2 * n][2].data = entries[2 + 2 * n][2].data[:-n]
    entries[2 + 2 * 5] = (LEFT, 100.5, ("sensor_msgs/msg/Image", b"\x00\x01\x00\x00rubbish"))
    del entries[3 + 2 * 7]
    recording = open_recording(write_bag(tmp_path / "bag", entries))
    assert numbers(list(recording)) == [0, 1, 4, 6, 8, 9]
    assert sorted(recording.dropped.values()) == [1, 1, 2] and len(caplog.records) == 3


def test_late_and_empty_camera_info(tmp_path):
    empty = [(topic, 100, info(k=0 * K, p=0 * K)) for topic, _, _ in stereo(0)]
    late = [(topic, 100.55, message) for topic, _, message in stereo(0)]
    assert len(read(write_bag(tmp_path / "late", empty + late + stereo()[2:]))) == 10
    with pytest.raises(InputError, match="uncalibrated"):
        read(write_bag(tmp_path / "empty", empty + stereo()[2:]))


def test_calibration_that_changes_takes_effect_at_its_frame(tmp_path):
    change = ("/stereo/right/camera_info", 100.45, right_info(k=K + 1))
    pairs = read(write_bag(tmp_path / "bag", [*stereo(), change]))
    assert [pair.rig is pairs[0].rig for pair in pairs] == [True] * 5 + [False] * 5


def test_frames_wait_for_late_tf_and_those_without_any_are_dropped(tmp_path):
    entries = [*stereo(20), ("/tf_static", 100, tf("base", "optical", position=(0, 0, 1), turn=LEVEL))]
    for time in np.arange(100.25, 101.7, 0.1):
        entries += [("/tf", time + 0.3, tf("odom", "base", time, (time - 100, 0, 0)))]
        entries += [("/tf", time, tf("map", "odom", time, (50, 0, 0)))]
    pairs = read(write_bag(tmp_path / "bag", entries))
    assert numbers(pairs) == list(range(3, 17)) and {pair.frame_id for pair in pairs} == {"odom"}
    assert np.allclose([pair.pose[0, 3] for pair in pairs], np.arange(3, 17) / 10)


@pytest.mark.parametrize("skew", [0.002, 0.01])
def test_a_recording_of_three_loops(tmp_path, skew):
    entries = []
    for loop in range(3):
        poses = [
            ("/tf", t, tf("odom", "optical", t, (loop, 0, 1), LEVEL)) for t in np.arange(100, 100.95, 0.1)
        ]
        entries += [(topic, time + loop, message) for topic, time, message in poses + stereo(skew=skew)]
    pairs = read(write_bag(tmp_path / "bag", entries))
    assert numbers(pairs) == list(range(10)) * 3
    assert [pair.pose[0, 3] for pair in pairs] == [0] * 10 + [1] * 10 + [2] * 10


def test_images_without_stamps_take_the_time_of_recording(tmp_path):
    bag = write_bag(tmp_path / "bag", stereo(form=lambda pixels, stamp: image(pixels)))
    assert [pair.stamp for pair in read(bag)] == pytest.approx(100 + np.arange(10) / 10)


def test_masks_come_from_a_late_topic(tmp_path):
    masks = [
        (
            f"/seg/{side}/image",
            100.35 + n / 10,
            image(np.full((48, 64), n // 2 % 2, np.uint8), stamp=100 + n / 10),
        )
        for side in ("left", "right")
        for n in range(0, 10, 2)
    ]
    pairs = read(write_bag(tmp_path / "bag", stereo() + masks), target=("mask:/seg/left/image",))
    assert numbers(pairs) == [0, 2, 4, 6, 8]
    assert [[mask.max() for mask in pair.masks] for pair in pairs[:2]] == [[0, 0], [255, 255]]
