import json

import cv2
import numpy as np
import pytest
from test_track import QUICK, eea, lines
from videos import write_video

from eea_perception import Parameters, open_recording
from eea_perception.readers.cuts import with_cuts


def texture(seed, size=(240, 180), levels=(40, 200)):
    cells = np.random.default_rng(seed).integers(*levels, (size[1] // 12, size[0] // 12, 3), np.uint8)
    return cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)


def frame(arm=10, pan=0, room=0, passer=None, gain=1):
    scene = texture(room)
    scene[:70, arm : arm + 24] = texture(7, (24, 70), (0, 60))
    view = scene[:120, pan : pan + 160].copy()
    if passer is not None:
        view[:, passer : passer + 72] = texture(passer, (72, 120))[:, : 160 - passer]
    return cv2.convertScaleAbs(view, alpha=gain)


def take(start=10, speed=2, **others):
    return [frame(start + speed * n, **others) for n in range(6)]


@pytest.mark.parametrize(
    ("frames", "cuts"),
    [
        pytest.param(take() + take(room=1) + take(room=2), [6, 12], id="other rooms"),
        pytest.param(take() + take(110), [6], id="only the arm jumps"),
        pytest.param([frame(pan=9 * (n % 6), room=n // 6) for n in range(12)], [6], id="between pans"),
        pytest.param(take(speed=25), [], id="sped up"),
        pytest.param([one for one in take(speed=25) for _ in range(6)], [], id="repeated frames"),
        pytest.param([frame(pan=pan) for pan in (0, 0, 0, 0, 12, 12, 12, 12)], [], id="a jolt"),
        pytest.param([frame(pan=pan) for pan in (0, 15, 4, 30, 45, 25, 50)], [], id="hand-held"),
        pytest.param(take() + take(22, gain=1.7) + take(34, gain=0.5), [], id="exposure"),
        pytest.param([*take(), frame(passer=0), frame(passer=80), *take(22)], [], id="a passer"),
    ],
)
def test_only_a_cut_is_taken_for_one(frames, cuts):
    told = list(with_cuts(range(len(frames)), frames.__getitem__))
    assert told == [(n, n in cuts) for n in range(len(frames))]


def test_a_cut_starts_afresh_and_is_named(tmp_path):
    frames = []
    for y in (70, 30):
        frames += [cv2.circle(np.full((96, 128, 3), 150, np.uint8), (64, y), 16, (30, 30, 220), -1)] * 6
    video = write_video(tmp_path / "a.mp4", frames)
    eea("track", video, "-o", tmp_path / "out", "--up", "0,-1,0", *QUICK)
    epochs = [frame["epoch"] for frame in lines(tmp_path / "out" / "frames.jsonl")]
    assert epochs == [epochs[0]] * 6 + [epochs[6]] * 6 and epochs[0] != epochs[6]
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert not summary["lifts"] and "a cut at frame 6, 0.60 s in" in " ".join(summary["warnings"])
    assert not any(pair.cut for pair in open_recording(video, Parameters(cuts=False)))


def test_a_rectangle_is_in_doubt_after_a_cut(tmp_path, caplog):
    list(
        open_recording(
            write_video(tmp_path / "a.mp4", take() + take(room=1)), Parameters(target=("box:1,2,9,9",))
        )
    )
    assert "box:1,2,9,9 may now be on another thing" in caplog.text
