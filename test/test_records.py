"""The JSON of result files and topics."""

import json
from dataclasses import replace

import jsonschema
import numpy as np
import pytest
from simulated import UP, Thing, box, dumbbell, infer, observe, resting, up_and_down

from eea_perception.errors import InputError
from eea_perception.messages import records
from eea_perception.messages.schemas import FOLDER, schema_files
from eea_perception.scene.observation import Light, Rejection

LIGHT = Light(-UP, 0.4, (0.5, 0.5, 0.5), (0.7, 0.6, 0.5))
REJECTIONS = (Rejection("auto", (1, 2, 30, 40), "too flat"), Rejection("red", None, "none is in view", True))


@pytest.fixture(scope="module")
def seen():
    things = [
        Thing(dumbbell(), up_and_down()),
        Thing([box()], resting(0.3), lambda t: "lost" if t > 2 else "seen"),
    ]
    return [
        replace(observation, light=LIGHT, rejections=REJECTIONS) for observation in observe(things, 4, 10)
    ]


@pytest.fixture(scope="module")
def run(seen):
    return infer(seen)


def test_the_shipped_schemas_are_current():
    for path, text in schema_files().items():
        assert json.loads(path.read_bytes()).keys() == json.loads(text).keys()
        for name, shipped in json.loads(path.read_bytes())["$defs"].items():
            current = json.loads(text)["$defs"][name]
            assert shipped.get("properties", {}).keys() == current.get("properties", {}).keys()
            assert shipped.get("required") == current.get("required")


def test_lines_keep_to_the_shipped_schemas(seen, run):
    lines = {
        "frame": [records.frame_line(seen[n], run.structures[n], 0.5) for n in (0, 15, -1)],
        "structure": [records.structure_line(seen[-1], run.structures[-1])],
        "event": map(records.event_line, run.events),
    }
    for name, texts in lines.items():
        validator = jsonschema.Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_bytes()))
        for text in texts:
            validator.validate(json.loads(text))
        assert not validator.is_valid({"frame": 0})


def test_frames_read_back_and_lost_objects_have_no_parts(seen, run, tmp_path):
    path = tmp_path / "frames.jsonl"
    path.write_bytes(records.frame_line(seen[-1], run.structures[-1], 0.5) + b"\r\n\r\n")
    (frame,) = records.read_frames(path)
    assert (frame.stamp, frame.ms, frame.light.ambient) == (seen[-1].stamp, 0.5, 0.4)
    assert [(thing.id, thing.state) for thing in frame.as_structure().objects] == [
        (1, "resting"),
        (2, "lost"),
    ]
    for record, tracked in zip(frame.parts, seen[-1].groups[0].parts, strict=True):
        assert (record.id, record.shape) == (tracked.id, tracked.part.shape)
        np.testing.assert_allclose(record.as_part().pose, tracked.part.pose, atol=1e-5)


def test_rectangles_reasons_and_rejections_travel_and_older_lines_do_without(seen, run, tmp_path):
    shown, gone = run.structures[-1].objects
    objects = replace(shown, bbox=tuple(np.arange(4)), visible=np.float32(0.5)), replace(gone, unseen=1.5)
    groups = (replace(seen[-1].groups[0], bbox=(0, 1, 2, 3)), replace(seen[-1].groups[1], reason="covered"))
    carried = records.decode_observation(records.encode_observation(replace(seen[-1], groups=groups)))
    assert (carried.groups[0].bbox, carried.rejections) == ((0, 1, 2, 3), REJECTIONS)
    line = json.loads(records.frame_line(carried, replace(run.structures[-1], objects=objects), 0.5))
    added = ("bbox", "visible", "unseen", "reason")
    older = {**line, "objects": [{k: v for k, v in o.items() if k not in added} for o in line["objects"]]}
    del older["rejections"]
    (tmp_path / "frames.jsonl").write_text(f"{json.dumps(line)}\n{json.dumps(older)}")
    new, old = records.read_frames(tmp_path / "frames.jsonl")
    assert (new.objects[0].bbox, new.objects[0].visible, new.objects[0].reason) == ((0, 1, 2, 3), 0.5, None)
    assert (new.objects[1].bbox, new.as_structure().objects[1].unseen) == (None, 1.5)
    assert (new.objects[1].reason, new.rejections, old.rejections) == ("covered", REJECTIONS, ())
    assert old.objects[0].bbox is None and old.parts == new.parts
    assert b"rejections" not in records.structure_line(replace(carried, rejections=()), run.structures[-1])


def test_events_read_back(run, tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_bytes(b"\n".join(map(records.event_line, run.events)))
    assert list(records.read_events(path)) == run.events


def test_inference_gives_the_same_events_across_a_topic(seen, run):
    carried = (records.decode_observation(records.encode_observation(o).decode()) for o in seen)
    assert infer(carried).events == run.events


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda line: line[:-9], "Line 1 of"),
        (lambda line: line.replace(b'"version":1', b'"version":2'), "format 2"),
    ],
)
def test_a_cut_or_newer_file_is_refused_by_name(seen, run, tmp_path, spoil, cause):
    path = tmp_path / "frames.jsonl"
    with pytest.raises(InputError, match="Cannot read"):
        list(records.read_frames(path))
    path.write_bytes(spoil(records.frame_line(seen[0], run.structures[0], 0.5)))
    with pytest.raises(InputError, match=cause):
        list(records.read_frames(path))


def test_a_message_that_is_no_observation_is_refused():
    with pytest.raises(InputError, match="model message"):
        records.decode_observation("{}")
