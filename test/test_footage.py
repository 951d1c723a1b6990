from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import videos
from camera_messages import picture, ros_yaml, stereo, write_bag

from eea_perception.errors import InputError
from eea_perception.parameters import Parameters
from eea_perception.readers.inputs import open_recording


def read(path, **parameters):
    return list(open_recording(path, Parameters(**parameters)))


def write_images(folder, names, pixels=picture):
    folder.mkdir(parents=True, exist_ok=True)
    for n, name in enumerate(names):
        if name:
            (folder / name).write_bytes(cv2.imencode(".png", pixels(n))[1].tobytes())


def write_video(path, width=64, frames=30):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 15, (width, 48))
    for n in range(frames):
        video.write(np.full((48, width, 3), 8 * n, np.uint8) + np.arange(width, dtype=np.uint8)[:, None] % 2)
    video.release()
    return path


def numbers(pairs):
    return [tuple(image[0, 0, 0] for image in pair.images) for pair in pairs]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "left.yaml").write_text(ros_yaml())
    (tmp_path / "right.yaml").write_text(ros_yaml(-6))
    return tmp_path


@pytest.mark.parametrize(
    "left, right",
    [
        ("{}.png", "{}.png"),
        ("left{}.PNG", "right{:03}.png"),
        ("café {}.png", "x{}.png"),
        ("1700000000{:02}0001.png", "1700000000{:02}0002.png"),
    ],
)
def test_frame_ten_follows_frame_nine(folder, left, right):
    write_images(folder / "left", map(left.format, range(12)))
    write_images(folder / "right", map(right.format, range(12)))
    (folder / "left" / "._0.png").write_text("not an image")
    (folder / "left" / "Thumbs.db").write_text("nor this")
    pairs = read(folder, fps=4)
    assert numbers(pairs) == [(n, n) for n in range(12)]
    assert pairs[11].stamp == pytest.approx(2.75, abs=1e-3) and pairs[0].rig.baseline == pytest.approx(0.1)


def test_a_missing_or_damaged_image_loses_only_its_own_frame(folder, caplog):
    write_images(folder / "left", [f"l{n}.png" for n in range(5)])
    write_images(folder / "right", ["r0.png", None, "r2.png", "r3.png", "r4.png"])
    (folder / "left" / "l3.png").write_bytes(b"")
    pairs = read(folder, fps=1)
    assert numbers(pairs) == [(0, 0), (2, 2), (4, 4)] and [pair.stamp for pair in pairs] == [0, 2, 4]
    assert "l1.png has no right image" in caplog.text and "l3.png: an image is damaged" in caplog.text


@pytest.mark.parametrize(
    "name",
    [
        lambda ns: f"{ns}.png",
        lambda ns: f"{ns // 10**3}.png",
        lambda ns: f"{ns / 1e9:.6f}.png",
        lambda ns: f"cam_{ns // 10**9}_{ns % 10**9:09}.png",
    ],
)
def test_files_named_by_stamp_pair_by_stamp(folder, name):
    times = [1_700_000_000_800_000_000 + n * 50_000_000 for n in range(10)]
    for side, late, lost in (("left", 0, 2), ("right", 200_000, 7)):
        write_images(folder / side, [name(time + late) * (n != lost) for n, time in enumerate(times)])
    pairs, kept = read(folder), [0, 1, 3, 4, 5, 6, 8, 9]
    assert numbers(pairs) == [(n, n) for n in kept]
    assert [pair.stamp for pair in pairs] == pytest.approx([times[n] / 1e9 for n in kept], abs=1e-5, rel=0)


@pytest.mark.parametrize(
    "names, stamps",
    [
        (["f12_cam0", "f15_cam0", "f21_cam0"], [0, 0.1, 0.3]),
        (["0", "50", "101", "150"], [0, 0.05, 0.101, 0.15]),
        (["IMG_20250615_150658", "IMG_20250615_150659", "IMG_20250615_150700"], [0, 1 / 30, 2 / 30]),
    ],
)
def test_frames_keep_the_times_that_their_names_give(tmp_path, names, stamps):
    write_images(tmp_path, [f"{name}.png" for name in names])
    assert [pair.stamp for pair in read(tmp_path)] == pytest.approx(stamps)


@pytest.mark.parametrize(
    "name", ["{n:04}_{side}.png", "{side}-{n:04}.png", "{side}{n}.png", "{n}{side[0]}.png"]
)
def test_both_cameras_in_one_folder(folder, name):
    for side, first in (("left", 0), ("right", 10)):
        names = [name.format(n=n, side=side) for n in range(3)]
        write_images(folder, names, lambda n, first=first: picture(first + n))
    assert numbers(read(folder)) == [(0, 10), (1, 11), (2, 12)] and read(folder)[0].rig.metric
    assert numbers(read(folder, right="none")) == [(0,), (1,), (2,)]


def test_colour_and_depth_in_one_folder(tmp_path):
    write_images(tmp_path, ["0.color.png", "1.color.png"])
    write_images(tmp_path, ["0.depth.png", "1.depth.png"], lambda n: np.full((48, 64), 500 + n, np.uint16))
    assert [pair.depth[0, 0] for pair in read(tmp_path)] == [500, 501]


@pytest.mark.parametrize("count, first", [(40, (0, 0)), (38, (12, 0))])
def test_counters_that_start_apart_are_named(folder, caplog, count, first):
    write_images(folder / "left", [f"{n}.png" for n in range(40)])
    write_images(folder / "right", [f"{n + 12}.png" for n in range(count)])
    assert numbers(read(folder))[0] == first and "start 12 apart" in caplog.text


def test_images_that_cannot_be_matched_are_refused(folder):
    write_images(folder / "left", ["a.png", "b.png"])
    write_images(folder / "right", ["c.png"])
    with pytest.raises(InputError, match=r"has 2 images.*has 1"):
        read(folder)


def test_single_pairs_and_single_cameras(folder):
    write_images(folder, ["left.png", "right.png"])
    assert (
        numbers(read(folder))
        == numbers(read(folder / "left.png", right=str(folder / "right.png")))
        == [(0, 1)]
    )
    assert read(folder, right="none")[0].rig.cameras[0].focal == 60
    write_images(folder / "grey", ["1.5.png", "1.25.png"], lambda n: picture(n, 1))
    pairs = read(folder / "grey")
    assert (
        numbers(pairs) == [(1,), (0,)] and pairs[0].images[0].shape == (48, 64, 1) and not pairs[0].rig.metric
    )


def test_videos_in_pairs_or_side_by_side(folder):
    calibration = (str(folder / "left.yaml"), str(folder / "right.yaml"))
    two = read(
        write_video(folder / "a.avi"), right=str(write_video(folder / "b.avi")), calibration=calibration
    )
    for pairs in (two, read(write_video(folder / "both.avi", 128), calibration=calibration)):
        assert np.allclose(numbers(pairs), 8 * np.arange(30)[:, None], atol=3)
        assert pairs[15].stamp == pytest.approx(1)
        assert pairs[0].rig.metric and pairs[0].images[1].shape == (48, 64, 3)


@pytest.mark.parametrize("short", ["left", "right"])
def test_a_video_that_ends_before_its_partner_is_named(folder, caplog, short):
    for side in ("left", "right"):
        write_video(folder / f"{side}.avi", frames=10 if side == short else 20)
    assert len(read(folder)) == 10 and f"{short}.avi ends early, at frame 10" in caplog.text


def test_a_video_that_lost_frames_keeps_its_times(tmp_path, caplog):
    kept = [*range(10), *range(30, 35)]
    with av.open(str(tmp_path / "a.mp4"), "w") as video:
        stream = video.add_stream("mpeg4", 20, width=64, height=48)
        for n in kept:
            frame = av.VideoFrame.from_ndarray(picture(n), "bgr24")
            frame.pts, frame.time_base = n, Fraction(1, 20)
            video.mux(stream.encode(frame))
        video.mux(stream.encode(None))
    assert [20 * pair.stamp for pair in read(tmp_path / "a.mp4")] == pytest.approx(kept)
    assert "gap of 1.05 s" in caplog.text


def test_a_phone_video_is_turned_upright(tmp_path):
    frame = np.zeros((48, 64, 3), np.uint8)
    frame[:16, :16] = 255
    data = videos.write_video(tmp_path / "a.mp4", [frame]).read_bytes()
    matrix, clockwise = data.index(b"tkhd") + 44, np.array([0, 1, 0, -1, 0]) * 2**16
    (tmp_path / "a.mp4").write_bytes(data[:matrix] + clockwise.astype(">i4").tobytes() + data[matrix + 20 :])
    (image,) = read(tmp_path / "a.mp4")[0].images
    assert image.shape == (64, 48, 3) and image[:8, -8:].min() > 200


def test_a_truncated_video_says_where_it_ended(tmp_path, caplog):
    video = write_video(tmp_path / "a.avi")
    video.write_bytes(video.read_bytes()[:-4000])
    count = len(read(video))
    assert 0 < count < 28 and f"frame {count} of 30" in caplog.text


def test_masks_from_a_folder_follow_names_or_frame_numbers(folder):
    def mask(n):
        return np.pad(np.ones((48, n), np.uint8), ((0, 0), (0, 64 - n)))

    for side in ("left", "right"):
        write_images(folder / side, [f"{n}.png" for n in range(4)])
        write_images(folder / "masks" / side, ["m0.png", "m1.png", None, "m3.png"], mask)
    for recording in (folder, write_bag(folder / "bag", stereo(4))):
        pairs = read(recording, target=(f"mask:{folder / 'masks'}",))
        assert [tuple(np.count_nonzero(m[0]) for m in pair.masks) for pair in pairs] == [
            (0, 0),
            (1, 1),
            (3, 3),
        ]


@pytest.mark.parametrize(
    "name, words",
    [
        ("nothing", "does not exist"),
        ("notes.txt", "not a recording"),
        ("empty", "not a recording"),
        ("", "give one, such as .*a.mp4"),
        ("a/a.mp4", "damaged"),
    ],
)
def test_what_is_no_recording_is_refused(tmp_path, name, words):
    for folder in ("a", "empty"):
        (tmp_path / folder).mkdir()
    for junk in ("notes.txt", "a/a.mp4"):
        (tmp_path / junk).write_text("hello")
    with pytest.raises(InputError, match=words):
        read(tmp_path / name)
