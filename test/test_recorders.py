"""Bags as real recorders write them."""

import struct

import numpy as np
import pytest
from camera_messages import (
    LEFT,
    RIGHT,
    STORE,
    K,
    encoded,
    header,
    image,
    info,
    make,
    picture,
    stereo,
    tf,
    write_bag,
)
from test_bags import numbers, read, stored

from eea_perception.errors import InputError

COLOUR, DEPTH = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"


def viewer_stream(name, pixels, encoding, x=0.0, tail=b""):
    """`x` is where the device's origin is, seen from this stream."""
    lens = info(p=0 * K, r=0 * K, d=[0] * 5, model="Inverse Brown Conrady")
    placing = tf("", "", position=(x, 0, 0)).transforms[0].transform
    entries = [(f"{name}/info/camera_info", 0, lens), (f"{name}/tf/0", 0, placing)]
    for n in range(3):
        message, kind = image(pixels, encoding), "sensor_msgs/msg/Image"
        message.header = header(100 + n / 30, "1")
        data = bytes(STORE.cdr_to_ros1(STORE.serialize_cdr(message, kind), kind))
        entries.append((f"{name}/image/data", 1 + n / 30, (kind, data + tail)))
    return entries


@pytest.mark.parametrize("tail", [b"", bytes(4)])
def test_the_realsense_viewers_infrared_pair(tmp_path, caplog, tail):
    left, right = (
        viewer_stream(f"/device_0/sensor_0/Infrared_{n}", picture(1, 1), "8UC1", x, tail)
        for n, x in ((1, 0), (2, -0.05))
    )
    pairs = read(write_bag(tmp_path / "viewer.bag", left + right))
    assert len(pairs) == 3 and not caplog.records
    assert np.allclose(pairs[0].rig.cameras[1].centre, (0.05, 0, 0))


@pytest.mark.parametrize("new", [False, True])
def test_the_realsense_viewers_depth_is_scaled_and_registered(tmp_path, caplog, new):
    wall = np.tile(10_000 * (np.arange(64) >= 32), (48, 1)).astype(np.uint16)
    entries = viewer_stream(COLOUR, picture(), "rgb8", 0.05, bytes(4 * new))
    entries += viewer_stream(DEPTH, wall, "mono16", tail=struct.pack("<f", 1e-4) * new)
    if not new:
        entries += [("/device_0/sensor_0/option/Depth Units/value", 0, make("std_msgs/Float32", 1e-4))]
    pairs = read(write_bag(tmp_path / "viewer.bag", entries))
    assert np.allclose(pairs[2].depth[20], np.arange(64) >= 35) and not caplog.records


def test_ros1_parts_are_one_recording_though_each_has_its_date(tmp_path, caplog):
    entries = stereo(12)
    for n in range(12):
        write_bag(
            tmp_path / f"run_2025-06-15-15-06-{10 + n}_{n}.bag", entries[2 * n + 2 if n else 0 : 2 * n + 4]
        )
    assert numbers(read(tmp_path)) == list(range(12)) and not caplog.records
    next(tmp_path.glob("*_4.bag")).unlink()
    assert len(read(tmp_path)) == 11 and "files missing (part 4)" in caplog.text
    write_bag(tmp_path / "run_2025-06-15-16-00-00_0.bag", entries)
    with pytest.raises(InputError, match="several recordings"):
        read(tmp_path)


def test_last_parts_that_only_the_metadata_knows_are_named(tmp_path, caplog):
    bag = write_bag(tmp_path / "run", stereo())
    stored(bag).rename(bag / "run_0.mcap")
    (bag / "metadata.yaml").write_text("relative_file_paths: [run_0.mcap, run_1.mcap, run_2.mcap]")
    assert len(read(bag)) == 10 and "files missing (part 1 to 2)" in caplog.text


@pytest.mark.parametrize("form, reordered", [("h264", False), ("h264", True), ("h265", False)])
def test_video_is_decoded_through_frames_that_are_not_used(tmp_path, caplog, form, reordered):
    entries = stereo(0)
    for topic, start in ((LEFT, 2), (RIGHT, 0)):  # the left was joined after its first key frame
        for sent, (n, data) in list(enumerate(encoded(form, 24, reordered)))[start:]:
            message = make(
                "sensor_msgs/CompressedImage", header(100 + n / 10), form, np.frombuffer(data, "B")
            )
            entries.append((f"{topic}/compressed", 100 + sent / 10, message))
    pairs = read(write_bag(tmp_path / "bag", entries))
    assert [round(10 * (pair.stamp - 100)) for pair in pairs][-16:] == list(range(8, 24))
    for pair in pairs:
        assert np.allclose(pair.images, 100 * (pair.stamp - 100), atol=6)
    assert "before the first key frame" in caplog.text
