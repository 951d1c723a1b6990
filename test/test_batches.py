"""What makes a batch, each input's own parameters, and the batch's page."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlparse

import cv2
import pytest
from known_results import known_result
from test_report import BALL, data_of
from test_track import QUICK, contents, eea, table
from videos import ball, write_video

from eea_perception import InputError, Parameters, recordings_in
from eea_perception.cli.job import Job
from eea_perception.cli.plan import recordings_of
from eea_perception.outputs.peak import PeakWriter
from eea_perception.outputs.runs import Run, write_runs
from eea_perception.outputs.summary import Lift, Summary

ODD = "<i>a #1 %20 'é\""


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ("10.mp4 9.MOV notes.txt .hidden.mp4 day/a.mp4", "9.MOV 10.mp4 day/a.mp4"),
        ("a.bag b.bag c/metadata.yaml c/x.db3 d/s_0.bag d/s_1.bag", "a.bag b.bag c d"),
        ("a/left.mp4 a/right.mp4 b/left/0.png b/depth/0.png c/0.png", "a b c"),
        ("a.mp4 a.jpg b.mp4 b.jpg", "a.mp4 b.mp4"),
        ("a.mp4 old/frames.jsonl old/overlay.mp4 old/results.mcap", "a.mp4"),
        ("left.mp4 right.mp4 other.mp4", "."),
        ("0.png 1.png preview.mp4 masks/0.png more/0.png", "."),
        ("run_0.bag run_1.bag", "."),
        ("a.mcap preview.mp4", "."),
        ("notes.txt", "."),
    ],
)
def test_what_a_folder_holds(tmp_path, files, found):
    for name in files.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert recordings_in(tmp_path) == [tmp_path / name for name in found.split()]


@pytest.mark.parametrize(
    "text",
    [
        'input,target,up,fps,calibration\nday/a.mp4,"red;box:1,2,30,40","0,-0.5,-1",7.5,c.yaml\n',
        "\ufeffsep=;\r\nMy runs;;\r\nNotes;Input;Target 1;Target 2;Up;FPS;Calibration\r\n;;;\r\n"
        '"two\r\nlines";day\\a.mp4;red;box:1,2,30,40;0 -0,5 -1;7,5;c.yaml;\r\n',
        "input\ttargets\tup\tfps\tcalibration\nday/a.mp4\tred box:1,2,30,40\t(0, -0.5, -1)\t7.5\tc.yaml",
        'input, target, up, fps, calibration\nday/a.mp4, red\n./day/a.mp4, "box:1,2,30,40", , 7.5\n'
        "day, blue, 0 -0.5 -1, 30, c.yaml",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (tmp_path / "day").mkdir()
    for name in ("day/a.mp4", "c.yaml"):
        (tmp_path / name).touch()
    (tmp_path / "t.csv").write_bytes(text.encode())
    own = {"target": ("red", "box:1,2,30,40"), "up": (0, -0.5, -1), "calibration": (f"{tmp_path}/c.yaml",)}
    wanted = recordings_of([tmp_path / "t.csv"], Parameters(seed=3, fps=1))
    assert wanted == {tmp_path / "day/a.mp4": Parameters(seed=3, fps=7.5, **own)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.mp4,red", "no column `input`"),
        ("input,target", "lists no inputs"),
        ("input,traget\na.mp4,red", "call it `target`"),
        ("input,target\na.mp4,box:1,2,30,40", "line 2, has more cells"),
        ("input,target\n\na.mp4,rde", "line 3: unknown target"),
        ("input,target\n,red", "line 2: give one recording"),
        ("input;fps\na.mp4;1,000", "line 2: `fps`"),
        ("input,fps\na.mp4,5\na.mp4,6", "line 3: a.mp4 has another `fps`"),
    ],
)
def test_a_bad_table_is_refused_by_line(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        recordings_of([tmp_path / "t.csv"], Parameters())


@pytest.fixture
def videos(tmp_path):
    for name in (f"{ODD}.mp4", "b.mp4"):
        write_video(tmp_path / "in" / name, ball(frames=2))
    return tmp_path / "in"


def test_a_folder_with_a_table_gets_a_page_that_leads_to_each_report(videos, tab, tmp_path):
    (tmp_path / "t.csv").write_text("input,target\nin/b.mp4,blue")
    out = tmp_path / "out"
    words = ("track", videos, tmp_path / "t.csv", "-o", out, "--target", "red", "-p", "mcap:=false")
    assert eea(*words).exit_code == 0 and "2 kept" in eea(*words, "--resume").output
    assert [run["verdict"] for run in table(out / "runs.csv")] == ["none", "unsure"]
    tab.open(out / "runs.html", width=360)
    assert tab.text("h1") == "2 episodes: 1 unsure, 1 none" and tab.text(".name a") == ODD
    assert tab.value("document.images[0].decode().then(() => document.images[0].naturalWidth)") == 128
    assert tab.value("!document.querySelector('i') && document.body.scrollWidth <= innerWidth")
    tab.open(Path(unquote(urlparse(tab.value("document.links[0].href")).path)))
    assert "1 object" in tab.text("h1")

    (out / "b" / "peak.jpg").write_bytes(b"mine")
    assert "peak.jpg is not from an earlier run" in eea(*words, "--overwrite").output
    eea("track", videos / "b.mp4", "-o", out, "--overwrite", *QUICK)
    assert not (out / ODD).exists() and not (out / "runs.html").exists()
    assert [*contents(out / "b")] == [out / "b" / "peak.jpg"]


def test_a_batch_harms_neither_its_inputs_nor_a_page_of_the_users(videos, tmp_path):
    assert "inside the input" in eea("track", videos, "-o", videos / "out", *QUICK).output
    (tmp_path / "runs.html").write_text("mine")
    assert "not from an earlier run" in eea("track", videos, "-o", tmp_path, "--overwrite", *QUICK).output
    assert not (videos / "out").exists() and (tmp_path / "runs.html").read_text() == "mine"


def test_an_interrupted_batch_has_its_page(videos, tmp_path, monkeypatch):
    def attempt(job):
        if job.out.name == "b":
            raise KeyboardInterrupt
        return job.run()

    monkeypatch.setattr(Job, "attempt", attempt)
    assert eea("track", videos, "-o", tmp_path / "out", *QUICK).exit_code == 1
    assert [row["state"] for row in data_of(tmp_path / "out" / "runs.html")["rows"]] == ["none", "pending"]


def test_the_picture_is_of_the_highest_lift_or_else_the_first_frame(tmp_path):
    for state, expected in (("lifted", 100), ("resting", 0)):
        writer = PeakWriter(tmp_path, Parameters())
        for n, height in enumerate((0, 0.02, 0.08, 0.03)):
            result = known_result({1: BALL}, n, states={1: state})
            thing = replace(result.structure.objects[0], height=height)
            result.structure = replace(result.structure, objects=(thing,))
            result.pair.images[0][:] = 50 * n
            writer.add(result)
        writer.close()
        assert cv2.imread(str(tmp_path / "peak.jpg"))[0, 0, 0] == pytest.approx(expected, abs=3)


def test_thousands_of_rows_sort_by_mouse_and_keyboard_and_filter(tab, tmp_path):
    def run(n):
        lifts = [Lift("", 1, 0, 30 - n / 100, 0.1, 1, "place", True)] * (n % 1000 == 7)
        told = {"verdict": "lift" if lifts else "none", "verdict_reasons": ["no lift"], "lifts": lifts}
        return Run(Path(f"/in/{n}.mp4"), tmp_path / f"e{n}", Summary(input="", frames=1, **told))

    def first():
        return tab.value(
            "[...document.querySelectorAll('.name b')].slice(0, 3).map((one) => one.textContent)"
        )

    write_runs(tmp_path, [run(n) for n in range(2000)])
    tab.open(tmp_path / "runs.html")
    tab.mouse(tab.place("th.lifts button"))
    assert first() == ["e1007", "e7", "e0"]
    assert tab.text("#runs .lifts") == "19.9 to 20.9 s 10.0 cm, then place"
    tab.keys("Enter")
    assert first() == ["e7", "e1007", "e0"]
    tab.value("document.querySelector('th.name button').focus()")
    tab.keys("Enter", "Enter")
    assert first() == ["e1999", "e1998", "e1997"]
    tab.mouse(tab.place("#more"))
    assert tab.text("#count") == "400 of 2000 shown"
    tab.mouse(tab.place("#filter"))
    tab.call("Input.insertText", text="Lift")
    assert first() == ["e1007", "e7"]
