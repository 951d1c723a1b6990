"""No command harms a file that is not its own, and no result passes for more than it is."""

import json
import logging
import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager

import cv2
import pytest
from camera_messages import ros_yaml
from test_track import QUICK, RIG, contents, eea, lines, table

from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import RED, solid
from eea_perception.outputs.logged import warnings_into
from eea_perception.outputs.summary import Summary, read_summary, write_summary
from eea_perception.outputs.writing import write_table


@pytest.fixture(scope="module")
def pair():
    return Studio(RIG).film(0, [solid("sphere", 0.08, (0, 0, 0.04), colour=RED)])


@pytest.fixture
def clip(pair, tmp_path):
    for eye, side in enumerate(("left", "right")):
        (tmp_path / "in" / side).mkdir(parents=True)
        for n in range(12):
            cv2.imwrite(str(tmp_path / "in" / side / f"{n}.jpg"), pair.images[eye])
        (tmp_path / "in" / f"{side}.yaml").write_text(ros_yaml(-36 * eye, (320, 240), RIG.cameras[0].matrix))
    return tmp_path / "in"


@pytest.fixture
def out(clip, tmp_path):
    assert "Verdict  none" in eea("track", clip, "-o", tmp_path / "out", *QUICK).output
    return tmp_path / "out"


@contextmanager
def room_for(size):
    """As on a full disk, a write takes what fits and the next one fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def refusal(*words):
    done = eea(*words)
    assert done.exit_code == 1
    return done.output


def test_overwrite_deletes_only_what_a_run_wrote(clip, out):
    eea("simulate", out, "--no-animation", "--seconds", 0.1)
    shutil.copy(out / "urdf" / "object_1.urdf", out / "urdf" / "object_1_edited.urdf")
    mine = ["urdf/my_robot.urdf", "simulations/1-notes.json", "overlay.mp4", "report.html", "runs.csv"]
    for name in mine:
        (out / name).write_text("mine")
    assert eea("track", clip, "-o", out, "--overwrite", *QUICK).exit_code == 0
    assert all((out / name).read_text() == "mine" for name in mine)
    assert (out / "urdf/object_1_edited.urdf").exists() and not (out / "simulations/001-alone.json").exists()
    assert "report.html is not from an earlier run" in refusal("track", clip, "-o", out, "--overwrite")
    assert "not a remembered" in refusal("remember", out, "--as", "summary", "--library", out, "--overwrite")


def test_nothing_is_written_into_an_input(clip, tmp_path):
    (tmp_path / "link").symlink_to(clip)
    before = contents(clip)
    for words in (
        ("track", clip, "-o", clip),
        ("track", clip, "-o", tmp_path / "link" / "new" / "out"),
        ("track", clip / "left", "--right", clip / "right", "-o", clip / "right"),
        ("track", clip / "left", clip / "right", "-o", clip),
        ("inspect", clip, "-o", clip),
    ):
        assert "inside the input" in refusal(*words)
    assert contents(clip) == before and not (clip / "new").exists()


def test_a_folder_has_one_writer_until_that_is_killed(clip, tmp_path):
    out = tmp_path / "out"
    script = "import sys, pathlib\nfrom eea_perception.outputs.writing import held\n"
    script += "with held(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script, out], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        for words in (("track", clip), ("track", clip, clip), ("demo",), ("reproduce", "kaipa2009")):
            assert "another run is writing" in refusal(*words, "-o", out)
        other.kill()
    assert eea("track", clip, "-o", out, *QUICK).exit_code == 0


def test_resume_notices_new_content_but_not_a_copy(clip, out, tmp_path):
    words = ("track", clip / "left", "--right", clip / "right", "-o", tmp_path / "sides", "--resume", *QUICK)
    eea(*words)
    os.utime(clip / "left" / "0.jpg")
    assert eea(*words).exit_code == 0
    (clip / "right.yaml").write_text((clip / "right.yaml").read_text().replace("-36", "-37"))
    assert "another calibration" in refusal(*words)
    assert "another input" in refusal("track", clip, "-o", out, "--resume", *QUICK)
    assert eea(*words, "--overwrite").exit_code == eea(*words).exit_code == 0
    (clip / "left" / "11.jpg").unlink()
    assert "another input" in refusal(*words)


def test_a_result_of_the_first_release_resumes_as_unsure(clip, out):
    summary = json.loads((out / "summary.json").read_text())
    for name in ("verdict", "verdict_reasons", "fingerprints"):
        del summary[name]
    del summary["parameters"]["robot_margin"]
    (out / "summary.json").write_text(json.dumps(summary))
    words, before = ("track", clip, "-o", out, "--resume", *QUICK), contents(out)
    assert "Verdict  unsure" in eea(*words).output and contents(out) == before
    assert "another robot_margin" in refusal(*words, "-p", "robot_margin:=0.1")
    os.utime(clip / "left.yaml", (2e9, 2e9))
    assert "Verdict  none" in eea(*words).output


def test_a_full_disk_leaves_whole_lines_and_a_failed_run(clip, out):
    with room_for(7000):
        said = refusal("track", clip, "-o", out, "--overwrite", *QUICK)
    summary = read_summary(out)
    assert "frames.jsonl" in said and "make room" in said
    assert (summary.status, summary.verdict) == ("failed", "unsure")
    assert 0 < len(lines(out / "frames.jsonl")) == summary.frames < 12
    assert "incomplete" in eea("remember", out, "--as", "ball", "--library", out).output
    before = contents(out)
    with room_for(50):
        refusal("remember", out, "--as", "ball", "--library", out, "--overwrite")
        refusal("simulate", out, "--seconds", 0.1)
    assert contents(out) == before


def test_a_run_with_no_room_at_all_says_so_and_resumes(clip, tmp_path):
    with room_for(100):
        assert "make room" in refusal("track", clip, "-o", tmp_path / "out", *QUICK)
    assert "Verdict  none" in eea("track", clip, "-o", tmp_path / "out", "--resume", *QUICK).output


def test_the_status_is_written_with_no_room_for_a_new_file(tmp_path):
    write_summary(tmp_path, summary := Summary(input="bag"))
    summary.status, summary.verdict, summary.warnings = "done", "none", ["long " * 2000]
    with room_for((tmp_path / "summary.json").stat().st_size), pytest.raises(OSError):
        write_summary(tmp_path, summary)
    assert (read_summary(tmp_path).status, read_summary(tmp_path).verdict) == ("failed", "unsure")


def test_tables_hold_verdicts_and_no_formulas(clip, tmp_path):
    eea("track", clip.rename(tmp_path / "=1+1"), tmp_path / "@gone", "-o", tmp_path / "out", *QUICK)
    rows = table(tmp_path / "out" / "runs.csv")
    assert [(row["folder"], row["verdict"]) for row in rows] == [("1+1", "none"), ("gone", "unsure")]
    write_table(tmp_path / "a.csv", "abc", [("=1", " -x", -1.5)])
    assert table(tmp_path / "a.csv") == [{"a": "'=1", "b": "' -x", "c": "-1.5"}]


def test_a_push_needs_a_direction_that_can_be_scaled(tmp_path):
    assert "not a direction" in refusal("simulate", tmp_path, "--push", 1, "--direction", "1e-300,0,0")


def test_each_warning_is_kept_once_however_quiet_the_log(caplog):
    caplog.set_level(logging.ERROR)
    logger, warnings = logging.getLogger("eea_perception.modeling"), []
    with warnings_into(warnings) as logged:
        for n in range(100):
            logger.warning("Frame %d is late", n // 2)
        logger.warning("An eye is frozen", extra={"unsure": True})
    assert warnings == [*(f"Frame {n} is late" for n in range(5)), *logged.blinding] and logged.blinding
