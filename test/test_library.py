import json

import numpy as np
import pytest
from click.testing import CliRunner
from known_results import UP, known_result, write_frames

from eea_perception import InputError
from eea_perception.cli.remember import command
from eea_perception.experiments.filming_scenes import dumbbell, hammer, moved
from eea_perception.modeling.library import load_library, remembered, save
from eea_perception.scene.geometry import make_pose, rotation_from_vector


def remember(out, library, *arguments):
    return CliRunner().invoke(
        command, [str(out), "--library", str(library), *arguments], catch_exceptions=False
    )


def test_an_object_is_saved_about_its_centroid_as_it_rested(tmp_path):
    world = make_pose((0.3, 1, 2), rotation_from_vector((1.9, 0.2, 0.1)))
    in_the_air = moved(hammer(), (0, 0, 0.1), (0.5, 0.4, 0))
    results = (
        known_result({4: hammer()}, world=world),
        known_result({4: in_the_air}, 1, states={4: "lifted"}, world=world),
    )
    done = remember(write_frames(tmp_path / "out", *results), tmp_path / "my things", "--as", "Müller no. 2")
    assert f"-p 'library:={tmp_path / 'my things'}'" in done.output
    (thing,) = load_library(tmp_path / "my things")
    assert thing.name == "Müller no. 2"
    assert sum(part.volume * part.position for part in thing.parts) == pytest.approx(0, abs=1e-8)
    assert np.ptp([part.position[2] - part.reach(UP) for part in thing.parts]) < 1e-5
    for part, true in zip(thing.parts, hammer(), strict=True):
        assert (part.shape, part.colour, part.size) == (true.shape, true.colour, pytest.approx(true.size))


def test_a_saved_object_is_replaced_only_on_request(tmp_path):
    out, library = (
        write_frames(tmp_path / "out", known_result({1: dumbbell(), 2: hammer()})),
        tmp_path / "library",
    )
    with pytest.raises(InputError, match="--object 1, --object 2"):
        remember(out, library, "--as", "tool")
    remember(out, library, "--as", "tool", "--object", "1")
    with pytest.raises(InputError, match="--overwrite"):
        remember(out, library, "--as", "tool", "--object", "2")
    assert len(load_library(library)[0].parts) == 3
    remember(out, library, "--as", "tool", "--object", "2", "--overwrite")
    assert len(load_library(library)[0].parts) == 2


def test_sizes_from_one_camera_are_not_remembered(tmp_path):
    with pytest.raises(InputError, match="one camera"):
        remember(write_frames(tmp_path, known_result({1: hammer()}, metric=False)), tmp_path, "--as", "tool")


@pytest.mark.parametrize("name", ["", "../tool", "a/b", ".hidden", "tool\n", "x" * 61])
def test_a_name_must_serve_as_a_file_name(tmp_path, name):
    with pytest.raises(InputError, match="cannot name"):
        save(tmp_path / "library", remembered(name, hammer(), UP))
    assert not list(tmp_path.iterdir())


def test_a_file_saved_by_a_windows_editor_reads_the_same(tmp_path):
    path = save(tmp_path, remembered("tool", hammer(), UP))
    before = load_library(tmp_path)[0].parts[0].pose
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b"1.0", b"1"))
    assert np.array_equal(load_library(tmp_path)[0].parts[0].pose, before)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda stored: stored.update(format_version=2, parts="new"), "library format 2"),
        (lambda stored: stored.update(parts=[]), "parts"),
        (lambda stored: stored["parts"][0].update(shape="cone"), "cone"),
        (lambda stored: stored["parts"][0].update(size=[1, 0, 1]), "size"),
        (lambda stored: stored["parts"][0].update(orientation=[0, 0, 0, 0]), "zeros"),
        (lambda stored: stored["parts"][1].update(size=[1, 2, 3]), "diameter"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, spoil, message):
    path = save(tmp_path, remembered("tool", hammer(), UP))
    stored = json.loads(path.read_text())
    spoil(stored)
    path.write_text(json.dumps(stored))
    with pytest.raises(InputError, match=f"tool.json.*{message}"):
        load_library(tmp_path)


def test_no_library_is_empty_and_a_missing_one_is_refused(tmp_path):
    assert load_library("") == []
    with pytest.raises(InputError, match="not a folder"):
        load_library(tmp_path / "misspelt")
