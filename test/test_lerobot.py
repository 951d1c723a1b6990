import json

import numpy as np
import pytest
from test_track import QUICK, contents, eea, table
from videos import FRONT, WRIST, ball, write_data_set

from eea_perception import InputError, Parameters, open_recording, recordings_in

LEVELS = [[20, 35, 50], [70, 85, 100, 115, 130], [160, 175, 190, 205]]
EPISODES = [[np.full((64, 64, 3), level, np.uint8) for level in levels] for levels in LEVELS]
VIDEO, TABLE = f"videos/{FRONT}/chunk-000/file-001.mp4", "meta/episodes/chunk-000/file-000.parquet"
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


@pytest.mark.parametrize(
    ("version", "form"),
    [
        ("v2.1", {}),
        ("v2.1", {"dtype": "image"}),
        ("v3.0", {"dtype": "image"}),
        ("v3.0", {"codec": "libx264", "g": "7"}),
        ("v3.0", {"codec": "libsvtav1", "g": "2", "crf": "10", "preset": "12"}),
    ],
)
def test_each_episode_has_its_own_frames_at_the_data_sets_rate(tmp_path, version, form):
    episodes = recordings_in(write_data_set(tmp_path, EPISODES, version, **form))
    assert [path.name for path in episodes] == [f"episode_00000{n}" for n in range(3)]
    for path, levels in zip(episodes, LEVELS, strict=True):
        pairs = list(open_recording(path))
        assert [pair.images[0].mean() for pair in pairs] == pytest.approx(levels, abs=5)
        assert [pair.stamp for pair in pairs] == pytest.approx(np.arange(len(levels)) / 5)


def test_a_fixed_camera_is_preferred_and_the_others_are_named(tmp_path, caplog):
    episode = write_data_set(tmp_path, EPISODES, "v2.1") / "episode_1"
    with open_recording(episode, Parameters(left="front")) as pairs:
        assert FRONT in pairs.description and not caplog.text
    with open_recording(episode):
        assert f"{FRONT} is used" in caplog.text and caplog.text.endswith(f"give --left {WRIST}\n")
    for path, left, cause in (
        (tmp_path, "side", f"give --left {WRIST} or --left {FRONT}"),
        (episode, "cam_wrist", "episode_000001.mp4 is missing"),
        (tmp_path / "episode_3", "", "from 0 to 2"),
        (tmp_path, "", "such as .*episode_000000"),
    ):
        with pytest.raises(InputError, match=cause):
            open_recording(path, Parameters(left=left))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        (VIDEO, lambda data: POINTER, "git lfs pull"),
        (VIDEO, lambda data: data[:100], "is damaged"),
        (TABLE, lambda data: POINTER, "git lfs pull"),
        (TABLE, lambda data: data[:-9], "cut short"),
        ("meta/info.json", lambda data: data[:-9], "meta is damaged"),
        ("meta/info.json", lambda data: data.replace(b"v3.0", b"v2.1"), "lists no episodes"),
        ("meta/info.json", lambda data: data.replace(b"v3.0", b"v1.6"), "convert it"),
        ("meta/info.json", lambda data: data.replace(b'"video"', b'"int64"'), "has no camera"),
    ],
)
def test_what_cannot_be_read_gets_one_line(tmp_path, capfd, name, change, cause):
    file = write_data_set(tmp_path, EPISODES) / name
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(InputError, match=cause):
        list(open_recording(recordings_in(tmp_path)[-1]))
    assert all("data set's cameras" in line for line in capfd.readouterr().err.splitlines())


def test_episodes_are_tracked_resumed_and_inspected(tmp_path):
    root, out = write_data_set(tmp_path / "set", [ball(), ball(frames=2)], "v2.1"), tmp_path / "out"
    words = ("track", root, "-o", out, "--resume", *QUICK)
    assert eea(*words).output.count(f"--left {WRIST}") == 1
    assert [run["frames"] for run in table(out / "runs.csv")] == ["4", "2"]
    first = contents(out / "episode_000000")
    write_data_set(root, [ball(), ball(frames=3), ball(frames=1)], "v2.1")
    assert "episode_000001 was tracked with another" in eea(*words).output
    assert "(2 kept" in eea(*words, "--overwrite").output and contents(out / "episode_000000") == first
    assert "inside the input" in eea("track", root / "episode_0", "-o", root / "out", *QUICK).output
    eea("track", root / "episode_1", "-o", tmp_path / "one", *QUICK)
    assert json.loads((tmp_path / "one" / "summary.json").read_text())["frames"] == 3
    said = eea("inspect", root, "-o", tmp_path, "--target", "red").output
    assert "episode_000000" in said and "object 1" in said


def test_resume_notices_an_episode_that_moved_within_its_file(tmp_path):
    words = ("track", tmp_path / "set" / "episode_0", "-o", tmp_path / "out", "--resume", *QUICK)
    for first, cause in ((2, "Verdict"), (3, "another episode")):
        write_data_set(tmp_path / "set", [ball(frames=first), ball(frames=5 - first)])
        assert cause in eea(*words).output
