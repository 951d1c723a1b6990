"""Models that were evolved from footage, simulated and remembered."""

import numpy as np
import pytest
from click.testing import CliRunner
from known_results import known_result, write_frames

from eea_perception import Parameters, Perception, Release, simulate
from eea_perception.cli.main import main
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import dumbbell, gripper, hammer, look_at, moved, stack

SCENES = {"dumbbell": [dumbbell()], "hammer": [hammer()], "stack": [[block] for block in stack()]}


def tracked(parts, studio=None, frames=12, **parameters):
    perception = Perception(Parameters(target=("red", "yellow"), **parameters))
    studio = studio or Studio()
    return [perception.update(studio.film(n / 30, parts)) for n in range(frames)]


@pytest.fixture(scope="module", params=SCENES)
def folders(request, tmp_path_factory):
    """Results from the footage, and results that hold the truth."""
    things = [moved(parts, turn=(0, 0, 0.3)) for parts in SCENES[request.param]]
    modelled = tracked([part for parts in things for part in parts])
    true = known_result(dict(enumerate(things, 1)))
    return write_frames(tmp_path_factory.mktemp("model"), *modelled), write_frames(
        tmp_path_factory.mktemp("true"), true
    )


def by_height(outcome):
    return sorted(outcome.objects, key=lambda fate: fate.start[2])


def test_a_model_stays_at_rest(folders):
    outcome, true = (simulate(folder, seconds=2) for folder in folders)
    assert (len(outcome.objects), outcome.stands) == (len(true.objects), true.stands)
    for fate in outcome.objects:
        assert not fate.held
        assert np.linalg.norm(np.subtract(fate.end, fate.start)) < 0.002


def test_a_model_released_from_the_air_rests_as_high_as_the_real_thing(folders):
    heights = []
    for folder in folders:
        top = by_height(simulate(folder, seconds=0.1))[-1].id
        fate = simulate(folder, Release(top, 0.05))[top]
        assert fate.at_rest
        heights.append(fate.end[2])
    assert heights[0] == pytest.approx(heights[1], abs=0.01)


def test_a_remembered_dumbbell_is_known_in_another_view_and_a_hammer_is_not(tmp_path):
    out, library = write_frames(tmp_path / "out", *tracked(dumbbell())), str(tmp_path / "library")
    assert (
        CliRunner().invoke(main, ["remember", str(out), "--as", "weight", "--library", library]).exit_code
        == 0
    )

    def first_names(parts):
        studio = Studio(pose=look_at((0.3, -0.5, 0.5), (0, 0, 0.05), 0.12), seed=1)
        results = tracked(
            moved(parts + gripper((0, 0, 0.03)), (0.03, 0.02, 0), (0, 0, 0.9)), studio, 3, library=library
        )
        return [thing.name for thing in results[-1].structure.objects], {
            e.name for r in results for e in r.events
        }

    assert first_names(dumbbell()) == (["weight"], {"weight"})
    objects, events = first_names(hammer())
    assert set(objects) == events == {None}
