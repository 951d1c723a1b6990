"""Depth, from messages and files to the StereoPair."""

import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera_messages import K, compressed, header, image, info, make, picture, ros_yaml, stereo, tf, write_bag

from eea_perception.camera.encodings import decode_depth
from eea_perception.camera.registration import registration
from eea_perception.camera.rig import pinhole_rig
from eea_perception.errors import InputError
from eea_perception.parameters import Parameters
from eea_perception.readers.inputs import open_recording
from eea_perception.scene.geometry import make_pose, rotation_from_vector

RAMP = (500 + np.arange(48 * 64).reshape(48, 64)).astype(np.uint16)
COLOUR, UNALIGNED = "/camera/color/image_raw", "/camera/depth/image_rect_raw"
ALIGNED = "/camera/aligned_depth_to_color/image_raw"
INFRARED = stereo(3, "/camera/infra1/image_rect_raw", "/camera/infra2/image_rect_raw", channels=1)
MOUNT = ("/tf_static", 100, tf("optical", "deep", position=(-0.05, 0, 0)))
WIDE = np.array([[20, 0, 15.5], [0, 20, 11.5], [0, 0, 1]])
# The right half of a wall 1 m away, for the wide camera on that mount and for the colour camera.
WALL, SEEN_WALL = np.tile(1000 * (np.arange(32) >= 16), (24, 1)), np.tile(np.arange(64) >= 29, (48, 1))


def read(path, **parameters):
    return list(open_recording(path, Parameters(**parameters)))


def stream(topic, pixels, encoding=None, frame="optical", calibration=None):
    entries = [(topic, 100 + n / 10, image(pixels, encoding)) for n in range(3)]
    for _, stamp, message in entries:
        message.header = header(stamp, frame)
    return [(f"{topic.rpartition('/')[0]}/camera_info", 100, calibration or info()), *entries]


def colour(topic=COLOUR):
    return stream(topic, picture())


def unaligned():
    return stream(UNALIGNED, WALL.astype(np.uint16), "16UC1", "deep", info(k=WIDE, p=WIDE, size=(32, 24)))


def compressed_depth(pixels, form, scale=0.0, offset=0.0):
    data = struct.pack("<iff", 0, scale, offset) + cv2.imencode(".png", pixels)[1].tobytes()
    return make("sensor_msgs/CompressedImage", header(100), form, np.frombuffer(data, np.uint8))


def test_every_form_of_depth_decodes():
    for message in (
        image(RAMP, "16UC1", padding=3),
        image(RAMP, "mono16", big=True),
        compressed(RAMP, "16UC1; png compressed "),
        compressed_depth(RAMP, "16UC1; compressedDepth"),
    ):
        assert decode_depth(message).dtype == np.uint16 and np.array_equal(decode_depth(message), RAMP)
    metres = (RAMP / 1000).astype(np.float32)
    inverse = np.rint(10100 / metres - 1009).astype(np.uint16)
    inverse[0, :4], metres[0, :4] = 0, (np.nan, np.inf, -np.inf, -1)
    for message in (
        image(metres, "32FC1", big=True),
        compressed_depth(inverse, "32FC1; compressedDepth png", 10100, -1009),
    ):
        depth = decode_depth(message)
        assert depth.dtype == np.float32 and not depth[0, :4].any()
        assert np.allclose(depth[1:], metres[1:], atol=1e-3)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (image(picture()), "are bgr8"),
        (compressed(picture(), "jpeg"), "a picture is not depth"),
        (compressed_depth(RAMP, "16UC1; compressedDepth rvl"), "`format` to png"),
        (replace(compressed_depth(RAMP, "32FC1; compressedDepth"), data=np.zeros(5, np.uint8)), "damaged"),
        (replace(image(RAMP, "16UC1"), height=50), "too few"),
    ],
)
def test_what_is_no_depth_is_refused(message, words):
    with pytest.raises(InputError, match=words):
        decode_depth(message)


def depth_seen_by(camera):
    """A steep wall, and a plate of 20 cm in front of it."""
    rays = camera.rays(np.indices((camera.height, camera.width))[::-1].reshape(2, -1).T)
    normal, centre = np.array([0.5, 0.2, 1]), camera.centre
    wall, plate = (1.5 - centre @ normal) / (rays @ normal), (0.6 - centre[2]) / rays[:, 2]
    on_plate = np.abs(centre + plate[:, None] * rays)[:, :2].max(1) < 0.1
    return (np.where(on_plate, plate, wall) * (rays @ camera.pose[:3, 2])).reshape(camera.height, -1)


@pytest.mark.parametrize("size", [(80, 60, 50), (400, 300, 250)], ids=["coarser", "finer"])
@pytest.mark.parametrize(
    ("roll", "lens"),
    [
        (0, {}),
        (0.7, {"distortion": (0.2, -0.1, 0, 0, 0)}),
        (0, {"distortion": (0.3, 0, 0, 0), "equidistant": True}),
    ],
)
def test_registered_depth_is_what_the_left_camera_would_measure(size, roll, lens):
    left = replace(pinhole_rig(160, 120, 220).cameras[0], **lens)
    source = replace(pinhole_rig(*size).cameras[0], distortion=(-0.05, 0, 0, 0, 0))
    pose = make_pose((0.06, 0, 0.01), rotation_from_vector((0.02, -0.03, roll)))
    measured = np.rint(1000 * depth_seen_by(source.moved(pose))).astype(np.uint16)
    registered, true = registration(source, left)(measured, pose), depth_seen_by(left)
    plate = (true < 0.7).astype(np.uint8)
    edge = cv2.morphologyEx(plate, cv2.MORPH_GRADIENT, np.ones((9, 9))) > 0
    hidden = (cv2.dilate(plate, np.ones((13, 41))) > plate) & (np.arange(160) < 80)  # from the depth camera
    assert np.allclose(registered[~edge & ~hidden], true[~edge & ~hidden], rtol=0.015)
    assert not registered[45:75, 36:39].any()


def test_a_realsense_bag_needs_no_options(tmp_path, caplog):
    everything = colour() + unaligned() + INFRARED + [MOUNT]
    recording = open_recording(write_bag(tmp_path / "unaligned", everything))
    assert recording.description == f"{COLOUR} with {UNALIGNED}"
    assert [np.array_equal(pair.depth, SEEN_WALL) and pair.metric for pair in recording] == [True] * 3
    bag = write_bag(tmp_path / "aligned", everything + stream(ALIGNED, RAMP, "16UC1"))
    assert np.array_equal(read(bag)[2].depth, RAMP)
    assert np.array_equal(read(bag, depth=UNALIGNED)[2].depth, SEEN_WALL)
    assert [(pair.rig.metric, pair.depth) for pair in read(bag, depth="none")] == [(True, None)] * 3
    assert not caplog.text


@pytest.mark.parametrize(
    ("entries", "words"),
    [(unaligned(), "supply TF between them"), ([*unaligned()[1:], MOUNT], "supply the camera_info of both")],
)
def test_depth_that_cannot_be_placed_is_left_out_with_the_cause_or_refused_if_asked_for(
    tmp_path, caplog, entries, words
):
    bag = write_bag(tmp_path / "bag", colour() + INFRARED + entries)
    assert [(pair.rig.metric, pair.depth) for pair in read(bag)] == [(True, None)] * 3
    (warning,) = caplog.messages
    assert f"{UNALIGNED} is not used" in warning and words in warning
    with pytest.raises(InputError, match=words):
        read(bag, depth=UNALIGNED)


def test_a_colour_pair_takes_its_depth_only_if_asked(tmp_path, caplog):
    metres = (RAMP / 1000).astype(np.float32)
    depth = stream("/zed/depth/depth_registered", metres, "32FC1")
    bag = write_bag(
        tmp_path / "bag", stereo(3, "/zed/left/image", "/zed/right/image") + colour("/zed/rgb/image") + depth
    )
    assert read(bag)[0].depth is None and "Set `depth` to /zed/depth/depth_registered" in caplog.text
    pair = read(bag, depth="zed/depth/depth_registered")[0]
    assert pair.rig.metric and np.array_equal(pair.depth, metres)


def test_depth_goes_with_its_own_camera_by_name_or_frame(tmp_path, caplog):
    simulated = colour("/depth_camera/image_raw") + stream(
        "/depth_camera/depth/image_raw", RAMP, "16UC1", "other"
    )
    by_frame = colour("/a/image") + stream("/b/depth", RAMP, "16UC1")
    packed = [
        *colour(),
        (f"{UNALIGNED}/compressedDepth", 100, compressed_depth(RAMP, "16UC1; compressedDepth")),
    ]
    for n, entries in enumerate((simulated, by_frame, packed)):
        assert np.array_equal(read(write_bag(tmp_path / str(n), entries))[0].depth, RAMP)
    assert "has no partner" in caplog.text and "not used" not in caplog.text
    assert read(write_bag(tmp_path / "apart", colour("/webcam/image") + unaligned()))[0].depth is None
    assert "another camera's than /webcam/image" in caplog.text
    with pytest.raises(InputError, match="only depth"):
        read(write_bag(tmp_path / "alone", unaligned()))


def test_rectified_depth_is_bent_to_a_raw_image(tmp_path):
    turn, lens = rotation_from_vector((0, 0.05, 0)), (0.3, 0, 0, 0, 0)
    rectified = pinhole_rig(64, 48, 60).cameras[0]
    calibration = info(k=1.2 * K - np.diag((0, 0, 0.2)), d=lens, r=turn)
    depth = stream(
        "/camera/depth/image_rect",
        depth_seen_by(rectified).astype(np.float32),
        "32FC1",
        calibration=calibration,
    )
    pair = read(write_bag(tmp_path / "bag", stream(COLOUR, picture(), calibration=calibration) + depth))[0]
    assert np.isclose(pair.depth, depth_seen_by(pair.rig.cameras[0]), rtol=0.01).mean() > 0.97


def write_folder(folder, **kinds):
    for name, files in kinds.items():
        (folder / name).mkdir(parents=True)
        for n, pixels in files.items():
            cv2.imwrite(str(folder / name / f"{name}_{n}.png"), pixels)
    (folder / "left.yaml").write_text(ros_yaml())
    (folder / "right.yaml").write_text(ros_yaml(-6))
    return folder


def test_a_folder_s_depth_follows_the_names_and_size_of_its_images(tmp_path, caplog):
    depths = {0: RAMP, 2: RAMP[::2, ::2], 3: RAMP[:, :40]}
    pairs = read(write_folder(tmp_path, left=dict.fromkeys(range(4), picture()), depth=depths))
    assert len(pairs) == 2 and np.array_equal(pairs[0].depth, RAMP)
    assert np.array_equal(pairs[1].depth, RAMP[::2, ::2].repeat(2, 0).repeat(2, 1))
    assert "has no depth image for frame 1" in caplog.text and "depth of 40x48 does not fit" in caplog.text
    assert not read(tmp_path, depth="none")[0].metric
    bag = write_bag(tmp_path / "elsewhere", colour())
    assert np.array_equal(read(bag, depth=str(tmp_path / "depth"))[0].depth, RAMP)


def test_a_folder_s_depth_is_never_left_out_in_silence(tmp_path, caplog):
    both = write_folder(tmp_path / "a", left={0: picture()}, right={0: picture()}, depth={0: RAMP})
    assert read(both)[0].depth is None and "the stereo pair is used instead" in caplog.text
    assert np.array_equal(read(both, depth=str(both / "depth"))[0].depth, RAMP)
    painted = write_folder(tmp_path / "b", left={0: picture()}, depth={0: picture()})
    assert read(painted)[0].depth is None and "a picture is not depth" in caplog.text
    with pytest.raises(InputError, match="a picture is not depth"):
        read(painted, depth=str(painted / "depth"))
    with pytest.raises(InputError, match="no folder of depth images at nowhere"):
        read(painted, depth="nowhere")
