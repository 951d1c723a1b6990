"""What release 0.1.0 stored still opens, and the commands and calls in its docs still run.

released/0.1.0 holds files that it wrote, trimmed: a result with five of its 120 frames, a batch's table, a
message of /eea/model, an object library and its parameter file. Never make them anew with later code.
"""

import csv
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import jsonschema
import msgspec
import pytest
from click.testing import CliRunner

import eea_perception as eea
from eea_perception.cli.main import main
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import dumbbell
from eea_perception.messages.records import decode_observation, encode_observation
from eea_perception.messages.schemas import FOLDER
from eea_perception.outputs.summary import read_summary

RELEASED = Path(__file__).parent / "released" / "0.1.0"
RESULT = RELEASED / "result"
OPTIONS = {
    "track": "-o --out --target --calibration --left --right --up --fps --seed --params -p --jobs --dask "
    "--resume --overwrite",
    "demo": "-o --out --film-only",
    "simulate": "--frame --release --lift --push --height --direction --distance --seconds --friction --json "
    "--no-animation",
    "remember": "--object --as --library --overwrite",
    "reproduce": "-o --out --trials --seed --effort --image",
}


def run(line):
    done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def as_stored(read, stored):
    """What was read, less the fields that have been added since."""
    if isinstance(stored, dict):
        return {name: as_stored(read[name], value) for name, value in stored.items()}
    if isinstance(stored, list):
        return [as_stored(*both) for both in zip(read, stored, strict=True)]
    return read


def assert_whole(encoded, text):
    assert as_stored(json.loads(encoded), json.loads(text)) == json.loads(text)


@pytest.fixture(scope="module")
def pair():
    return Studio(eea.pinhole_rig(320, 240, 400, 0.12)).film(0.0, dumbbell())


@pytest.fixture
def folder(pair, tmp_path, monkeypatch):
    """A copy to work in, with the bag that the result names."""
    write_bag(tmp_path / "bag", [pair])
    shutil.copytree(RELEASED, tmp_path / "old", copy_function=shutil.copyfile)  # so newer than the bag
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("kind", "read"), [("frame", eea.read_frames), ("event", eea.read_events)])
def test_every_field_of_its_records_is_read_and_fits_the_schema(kind, read):
    path = RESULT / f"{kind}s.jsonl"
    validator = jsonschema.Draft202012Validator(json.loads((FOLDER / f"{kind}.schema.json").read_text()))
    for record, line in zip(read(path), path.read_text().splitlines(), strict=True):
        assert_whole(msgspec.json.encode(record), line)
        validator.validate(json.loads(line))


def test_its_summary_and_its_model_message_are_read_whole():
    summary, model = read_summary(RESULT), (RELEASED / "model.json").read_text()
    assert_whole(msgspec.json.encode(summary), (RESULT / "summary.json").read_text())
    assert summary.verdict == "lift"
    assert_whole(encode_observation(decode_observation(model)), model)


def test_every_parameter_of_its_file_is_taken(tmp_path):
    stored = json.loads((RESULT / "summary.json").read_text())["parameters"]
    (tmp_path / "all.yaml").write_text(re.sub(r"# (?=\w+:)", "", (RELEASED / "eea.yaml").read_text()))
    assert eea.load_parameters(RELEASED / "eea.yaml").target == ("auto",)
    for loaded in (
        eea.load_parameters(tmp_path / "all.yaml", {"target": "red"}),
        eea.load_parameters(overrides=stored),
    ):
        assert_whole(msgspec.json.encode(loaded), json.dumps(stored))


@pytest.mark.parametrize("command", OPTIONS)
def test_every_option_is_still_there(command):
    assert set(OPTIONS[command].split()) <= set(re.findall(r"-[\w-]+", run(f"{command} --help")))


def test_its_result_is_simulated_and_remembered(folder):
    fallen = eea.simulate(RESULT, eea.Release(1), frame=60)[1]
    assert (fallen.start[2], fallen.end[2]) == pytest.approx((0.155, 0.035), abs=0.003)
    assert "object 1 stays on the ground" in run("simulate old/result --no-animation")
    run("remember old/result --object 1 --as dumbbell")
    again, stored = (json.loads(Path(one, "dumbbell.json").read_text()) for one in ("library", "old/objects"))
    assert [part["size"] for part in again["parts"]] == [part["size"] for part in stored["parts"]]


def test_its_results_are_kept_on_resuming_and_replaced_on_request(folder):
    assert "120 frames" in run("track bag -o old/result --target red --resume")
    assert "1 kept" in run("track bag -o old --target red --resume")
    (row,) = csv.DictReader(Path("old/runs.csv").read_text().splitlines())
    assert (row["folder"], row["frames"], row["verdict"]) == ("result", "120", "lift")
    run("track bag -o old/result --params old/eea.yaml -p target:=red -p library:=old/objects --overwrite")
    (frame,) = eea.read_frames("old/result/frames.jsonl")
    assert [thing.name for thing in frame.objects] == ["dumbbell"]


def test_the_calls_in_its_docs_give_a_model(folder, pair):
    parameters = eea.load_parameters("old/eea.yaml", {"target": "red"})
    cameras = (eea.Camera(c.width, c.height, c.matrix, c.pose, c.distortion) for c in pair.rig.cameras)
    own = eea.StereoPair(0.0, pair.images, eea.Rig(tuple(cameras)), "world", pair.pose, anchor="world")
    result = eea.Perception(parameters).update(own)
    (group,) = result.observation.groups
    assert sorted(tracked.part.shape.value for tracked in group.parts) == ["cylinder", "sphere", "sphere"]
    assert [(event.type, event.object) for event in result.events] == [("appear", 1)]
    assert list(eea.urdf_of(result.observation, result.structure)) == ["object_1"]
    image = eea.draw_overlay(result.pair, result.observation, result.insight, result.structure)
    assert image.shape[0] == 240
    with eea.open_recording("bag", parameters) as pairs:
        assert [one.stamp for one in pairs] == [pair.stamp]
    assert eea.track_recording("bag", "mine", replace(parameters, report=False)).objects == 1
