import functools
import json

import pytest
from click.testing import CliRunner
from PIL import Image

from eea_perception import parameters
from eea_perception.cli.main import main
from eea_perception.experiments import demo, demo_gif


def eea_demo(out):
    return CliRunner().invoke(main, ["demo", "-o", str(out)])


def test_the_demo_models_four_things_finds_one_lift_and_films_only_once(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "demo_pairs", functools.partial(demo.demo_pairs, fps=5))
    assert eea_demo(tmp_path).exit_code == 0
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]
    told = [(event["type"], len(event["parts"])) for event in events if event["type"] != "change"]
    assert sorted(told) == [*[("appear", 1)] * 3, ("appear", 3), ("compound", 3), ("lift", 3), ("place", 3)]
    assert {event["object"] for event in events if len(event["parts"]) == 3} == {4}  # as in the docs
    assert all(
        (tmp_path / name).stat().st_size for name in ("report.html", "overlay.mp4", "urdf/object_1.urdf")
    )

    monkeypatch.delattr(demo, "demo_pairs")
    by_colour = functools.partial(parameters.Parameters, target=("red",))  # spares two more first looks
    for module in (parameters, demo_gif):
        monkeypatch.setattr(module, "Parameters", by_colour)
    assert "1 lift" in eea_demo(tmp_path).output
    CliRunner().invoke(
        demo_gif.main, [str(tmp_path / "a.gif"), "--demo", str(tmp_path)], catch_exceptions=False
    )
    assert Image.open(tmp_path / "a.gif").n_frames == 10


@pytest.mark.parametrize("name", ["frames.jsonl", "bag/metadata.yaml"])
def test_the_demo_leaves_other_results_and_bags_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    done = eea_demo(tmp_path)
    assert (done.exit_code, "not the demo's" in done.output) == (1, True)
    assert (tmp_path / name).read_text() == "mine"


def test_an_interrupted_filming_leaves_no_bag(tmp_path, monkeypatch):
    pairs = demo.demo_pairs()

    def interrupted():
        yield next(pairs)
        raise KeyboardInterrupt

    monkeypatch.setattr(demo, "demo_pairs", interrupted)
    assert eea_demo(tmp_path).exit_code == 1
    assert not list(tmp_path.iterdir())
