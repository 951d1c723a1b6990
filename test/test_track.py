import csv
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera_messages import ros_yaml
from click.testing import CliRunner

from eea_perception.camera.rig import pinhole_rig
from eea_perception.cli.job import Job
from eea_perception.cli.main import main
from eea_perception.cli.workers import _in_processes
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import RED, eased, solid
from eea_perception.parameters import Parameters

QUICK = ("--target", "red", "-p", "report:=false", "-p", "mcap:=false")
UNUSED_DEPTH = np.zeros((240, 320), np.uint16)
RIG = pinhole_rig(320, 240, 300, 0.12)


def eea(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def pairs():
    """A ball rises by 8 cm from 0.6 s, and is back at 2.2 s."""
    studio = Studio(RIG)
    heights = (eased(n / 15, (0.6, 1.3, 1.5, 2.2), (0, 0.08, 0.08, 0)) for n in range(45))
    balls = (solid("sphere", 0.08, (0, 0, 0.04 + float(height)), colour=RED) for height in heights)
    return [studio.film(50 + n / 15, [ball]) for n, ball in enumerate(balls)]


@pytest.fixture(scope="module")
def bags(pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    (folder / "ruined.mcap").write_text("nothing")
    return (
        write_bag(folder / "lift" / "bag", pairs),
        write_bag(folder / "still" / "bag", [replace(pair, depth=UNUSED_DEPTH) for pair in pairs[:5]]),
        folder / "ruined.mcap",
    )


@pytest.fixture
def stills(pairs, tmp_path):
    for eye, side in enumerate(("left", "right")):
        (tmp_path / "in" / side).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "in" / side / "0.jpg"), pairs[0].images[eye])
        (tmp_path / f"{side}.yaml").write_text(ros_yaml(-36 * eye, (320, 240), RIG.cameras[0].matrix))
    return tmp_path / "in"


def test_a_bag_gives_its_lift_in_every_file_and_the_same_again(bags, tmp_path):
    done = eea("track", bags[0], "-o", tmp_path / "a", "--target", "red")
    assert done.exit_code == 0 and "Lift     object 1 at 0." in done.output
    assert {"report.html", "results.mcap", "urdf"} < {path.name for path in (tmp_path / "a").iterdir()}
    frames, events = lines(tmp_path / "a" / "frames.jsonl"), lines(tmp_path / "a" / "events.jsonl")
    assert [frame["frame"] for frame in frames] == list(range(45))
    assert [event["type"] for event in events if event["type"] in ("lift", "place")] == ["lift", "place"]
    (lift,) = table(tmp_path / "a" / "lifts.csv")
    measured = [float(lift[name]) for name in ("onset", "seconds", "duration")]
    assert measured == pytest.approx([50.65, 0.65, 1.5], abs=0.25) and lift["ended_by"] == "place"
    assert float(lift["peak_height"]) == pytest.approx(0.08, abs=0.005)
    summary = json.loads((tmp_path / "a" / "summary.json").read_text())
    expected = {
        "format_version": 1,
        "status": "done",
        "frames": 45,
        "frames_tracked": 45,
        "objects": 1,
        "metric": True,
    }
    assert summary.items() >= expected.items() and summary["parameters"]["target"] == ["red"]

    eea("track", bags[0], "-o", tmp_path / "b", *QUICK)
    assert [frame | {"ms": 0} for frame in lines(tmp_path / "b" / "frames.jsonl")] == [
        f | {"ms": 0} for f in frames
    ]


def test_a_jump_back_in_mid_lift_ends_it_and_raises_no_other(pairs, tmp_path):
    (bag := tmp_path / "bag").mkdir()
    for n, piece in enumerate((pairs[:20], pairs[:8], pairs[:8])):
        next(write_bag(tmp_path / str(n), piece).glob("*.mcap")).rename(bag / f"loop_{n}.mcap")
    eea("track", bag, "-o", tmp_path / "out", *QUICK)
    assert len(lines(tmp_path / "out" / "frames.jsonl")) == 36
    assert [lift["ended_by"] for lift in table(tmp_path / "out" / "lifts.csv")] == ["reset"]


def test_calibration_files_follow_one_option_and_options_beat_the_file(stills, tmp_path):
    (tmp_path / "p.yml").write_text("target: blue\nbaseline: 0.24")
    files = (tmp_path / "left.yaml", tmp_path / "right.yaml")
    eea(
        "track",
        "--calibration",
        *files,
        stills,
        "-o",
        tmp_path / "out",
        "--params",
        tmp_path / "p.yml",
        *QUICK,
    )
    (part,) = lines(tmp_path / "out" / "frames.jsonl")[0]["parts"]
    assert np.mean(part["size"]) == pytest.approx(0.16, rel=0.05)
    assert "not metric" in eea("track", stills / "left", "-o", tmp_path / "one", *QUICK).output


def test_results_are_replaced_only_on_request_and_by_a_run_that_starts(bags, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    eea("track", bags[1], "-o", tmp_path, "--target", "red")
    before = contents(tmp_path)
    for words, cause in (
        ((bags[0], *QUICK), "--overwrite"),
        ((bags[0], bags[1], *QUICK), "--overwrite"),
        ((bags[1], "--resume", "--target", "blue"), "another target"),
        ((bags[2], "--overwrite"), "ruined.mcap"),
        ((bags[0], "--overwrite", "--target", "rde"), "red"),
        ((bags[0], "--overwrite", "-p", "sed:=1"), "`seed`"),
        ((bags[0], "--overwrite", "-p", "seed"), "NAME:=VALUE"),
        ((tmp_path / "results.mcap", "--overwrite"), "one of the results"),
    ):
        refused = eea("track", *words, "-o", tmp_path)
        assert refused.exit_code == 1 and cause in refused.output and refused.output.count("\n") == 1
    assert eea("track", bags[1], "-o", tmp_path, "--target", "red", "--resume").exit_code == 0
    assert contents(tmp_path) == before
    eea("track", bags[0], "-o", tmp_path, "--overwrite", *QUICK)
    assert len(lines(tmp_path / "frames.jsonl")) == 45
    assert (tmp_path / "notes.txt").exists() and not (tmp_path / "report.html").exists()


def test_depth_that_is_not_used_reaches_the_terminal_and_the_summary(pairs, tmp_path):
    bag = write_bag(tmp_path / "bag", [replace(pairs[0], depth=UNUSED_DEPTH)])
    said = eea("track", bag, "-o", tmp_path / "a", *QUICK).output
    (warning,) = json.loads((tmp_path / "a" / "summary.json").read_text())["warnings"]
    assert "/stereo/depth/image_raw is not used" in warning and warning in said
    said = eea("track", bag, "-o", tmp_path / "b", "--depth", "/stereo/depth/image_raw", *QUICK).output
    assert "with /stereo/depth/image_raw" in said and "not used" not in said


def test_a_batch_that_saw_nothing_does_not_read_as_one_without_lifts(pairs, tmp_path):
    bags = [write_bag(tmp_path / name, pairs[:1]) for name in "ab"]
    said = eea("track", *bags, "-o", tmp_path / "out", "--target", "green", *QUICK[2:]).output
    assert "a: nothing was modelled" in said and "never modelled in 2 of them" in said
    assert "says nothing about lifts" in table(tmp_path / "out" / "runs.csv")[0]["warnings"]


def assert_tables(out):
    runs = table(out / "runs.csv")
    assert [(run["status"], run["share_tracked"], run["lifts"], run["folder"]) for run in runs] == [
        ("done", "1.0", "1", "lift_bag"),
        ("done", "1.0", "0", "still_bag"),
        ("failed", "", "", "ruined"),
    ]
    assert [run["verdict"] for run in runs] == ["lift", "none", "unsure"] and not runs[0]["warnings"]
    (warning,) = json.loads((out / "still_bag" / "summary.json").read_text())["warnings"]
    assert "is not used" in warning and warning == runs[1]["warnings"]
    assert "ruined.mcap is damaged" in runs[2]["error"]
    assert [lift["input"] for lift in table(out / "lifts.csv")] == [runs[0]["input"]]


def test_one_bad_input_does_not_stop_the_rest_and_a_batch_resumes(bags, tmp_path):
    assert eea("track", *bags, "-o", tmp_path, "--jobs", 2, *QUICK).exit_code == 1
    assert_tables(tmp_path)
    finished, summary = contents(tmp_path / "lift_bag"), tmp_path / "still_bag" / "summary.json"
    summary.write_text(summary.read_text().replace('"done"', '"interrupted"'))
    assert "1 kept" in eea("track", *bags, "-o", tmp_path, "--resume", *QUICK).output
    assert_tables(tmp_path)
    assert eea("track", bags[1], "-o", tmp_path, "--resume", *QUICK).exit_code == 0
    assert len(table(tmp_path / "runs.csv")) == 2 and contents(tmp_path / "lift_bag") == finished
    eea("track", bags[1], "-o", tmp_path, "--overwrite", *QUICK)
    assert not (tmp_path / "lift_bag").exists() and not (tmp_path / "runs.csv").exists()


class Crashing(Job):
    def attempt(self):
        return os._exit(1) if self.recording == "fatal" else self.recording


def test_a_process_that_dies_fails_only_its_own_input():
    work = [Crashing(name, None, Parameters()) for name in ("fatal", "fine")]
    outcomes = {job.recording: outcome for job, outcome in _in_processes(work, 2)}
    assert outcomes["fine"] == "fine" and "crashed" in outcomes["fatal"]


def test_the_same_jobs_on_a_dask_cluster(bags, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "threads_per_worker": 2}
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        assert eea("track", *bags, "-o", tmp_path, "--dask", cluster.scheduler_address, *QUICK).exit_code == 1
    assert_tables(tmp_path)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_whole_lines(stills, tmp_path, stop):
    for n in range(1, 5000):
        os.link(stills / "left" / "0.jpg", stills / "left" / f"{n}.jpg")
    words = [sys.executable, "-m", "eea_perception", "track", stills / "left", "-o", tmp_path / "out", *QUICK]
    frames = tmp_path / "out" / "frames.jsonl"
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (frames.exists() and frames.stat().st_size):
            time.sleep(0.01)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1] and process.returncode == 1
    assert 0 < len(lines(frames)) < 5000
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["status"] == "interrupted"


def test_help_imports_nothing_heavy():
    for words in (["--help"], ["track", "--help"]):
        command = [sys.executable, "-X", "importtime", "-m", "eea_perception", *words]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "Usage: eea" in done.stdout and "click" in done.stderr and "numpy" not in done.stderr


def test_a_numba_that_cannot_be_imported_names_the_remedy(bags, tmp_path):
    """Whether an old coverage package breaks numba depends on both their versions, so a stand-in fails."""
    (tmp_path / "numba.py").write_text("raise AttributeError('coverage.types has no attribute Tracer')")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    command = [sys.executable, "-m", "eea_perception", "track", bags[1], "-o", tmp_path / "out", *QUICK]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "upgrade coverage" in done.stderr
