from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from eea_perception.errors import InputError
from eea_perception.parameters import Parameters
from eea_perception.parameters.loading import load_parameters
from eea_perception.parameters.reference import declarations, reference_page

EXPECTED = Parameters(target=("red,yellow",), up=(0.0, -1.0, 0.0), baseline=1.0, rectified="true", seed=3)
FLAT = "target: red,yellow\nup: 0,-1,0\nbaseline: 1\nrectified: true\nseed: 3.0\n"
WILDCARD = """/**:
  ros__parameters:
    use_sim_time: true
    target: ["red,yellow"]
    up: [0.0, -1, 0]
    baseline: 1e0
    rectified: "True"
    seed: 3
"""
BY_NODE = """eea:
  modeler:
    ros__parameters: {target: "red,yellow", up: [0, -1, 0], seed: 3}
  stereo_subscriber:
    ros__parameters: {baseline: 1., rectified: yes}
  motion_inference:
    ros__parameters:
/**:
  ros__parameters: {seed: 7}
"""


@pytest.mark.parametrize("text", [FLAT, WILDCARD, BY_NODE, "format_version: 1\n" + FLAT])
@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_files_as_people_save_them(tmp_path, text, encoding, newline):
    (tmp_path / "p.yaml").write_text(text, encoding, newline=newline)
    assert load_parameters(tmp_path / "p.yaml") == EXPECTED
    assert load_parameters(tmp_path / "p.yaml", {"seed": "4"}).seed == 4


@pytest.mark.parametrize(
    "up", ["0,-1,0", "[0, -1, 0]", "0 -1 0", (0, -1, 0), np.array([0, -1, 0], np.float32)]
)
def test_a_vector_may_be_text_or_a_list(up):
    assert load_parameters(overrides={"up": up}).up == (0, -1, 0)


def test_a_target_may_be_one_or_a_list():
    given = ["#ff0000", "box:1,2,30,40", "[red, dark]", ("red", "box:1,2,30,40")]
    expected = [("#ff0000",), ("box:1,2,30,40",), ("red", "dark"), ("red", "box:1,2,30,40")]
    assert [load_parameters(overrides={"target": one}).target for one in given] == expected


def test_no_number_may_be_absurd():
    tiny = {"fps": 1e-300, "baseline": 1e-300, "rate": 1e-300, "lindblad_camera_height": 1e-300}
    absurd = [*tiny.items(), ("up", "0,1e-300,0"), ("lindblad_light", "0,1e-300,0,1")]
    for name, one in declarations().items():
        for value in ("nan", "inf", "-inf", "1e300", "-1e300") * (one.kind in (int, float)):
            absurd.append((name, f"1,1,{value}" if one.is_list else value))
    for name, value in absurd:
        with pytest.raises(InputError, match=f"`{name}` is"):
            load_parameters(overrides={name: value})


def test_every_default_passes_its_own_checks():
    assert load_parameters(overrides=asdict(Parameters())) == Parameters()


@pytest.mark.parametrize(
    "text, words",
    [
        ("basline: 0.1", "no parameter `basline`: the nearest is `baseline`"),
        ("baseline: 0,12", "`baseline` is '0,12'.*number from 1e-05"),
        ("baseline: nan", "`baseline`"),
        ("seed: 1.5", "whole number"),
        ("method: quick", "one of fast"),
        ("target: #ff0000", "quotes"),
        ("up: [0, 0, 0]", "direction"),
        ("workspace: 0,0,0,1,-1,1", "greater"),
        ("seed: 1\nseed: 2", "line 2.*duplicate"),
        ("a:\n\tseed: 1", "line 2"),
        ("- seed", "name: value"),
        ("format_version: 2", "upgrade"),
        ("a: {ros__parameters: {seed: 1}}\nb: {ros__parameters: {seed: 2}}", "different values"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_cause(tmp_path, text, words):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=words) as caught:
        load_parameters(tmp_path / "p.yaml")
    assert "\n" not in str(caught.value)


def test_the_reference_page_is_current():
    page = Path(__file__).parents[1] / "docs" / "parameters.md"
    command = "python -m eea_perception.parameters.reference > docs/parameters.md"
    assert page.read_text().strip() == reference_page(), f"run: {command}"
