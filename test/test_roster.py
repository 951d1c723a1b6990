"""Objects that merge, part or vanish, in summary.json, urdf/ and the terminal."""

from dataclasses import replace

import pytest
from known_runs import BALL, HANDLE, HEAD, frame_of, hammer_lift, written

from eea_perception.cli.track import describe
from eea_perception.experiments.filming_scenes import moved, solid
from eea_perception.scene.structure import Joint

TWO = {1: [HEAD], 2: [HANDLE]}


def solids_in(folder):
    return {path.stem: path.read_text().count("<visual>") for path in (folder / "urdf").iterdir()}


def departures(summary):
    return [(one.object, one.frame, one.cause, one.into) for one in summary.departures]


def test_two_that_prove_to_be_one_are_counted_and_written_once(tmp_path):
    summary = written(tmp_path, hammer_lift())
    assert (summary.objects, solids_in(tmp_path)) == (2, {"object_1": 2, "object_3": 1})
    assert departures(summary) == [(3, 1, "withdrawn", None), (2, 2, "merged", 1)]
    assert [(lift.object, lift.peak_height, lift.ended_by) for lift in summary.lifts] == [(2, 0.08, "place")]
    assert "Merged   object 2 is part of object 1 from 0.07 s" in describe(summary, tmp_path)


def test_those_that_part_again_are_two(tmp_path):
    summary = written(tmp_path, [frame_of(TWO, 0), frame_of(TWO, 1, joined={2: 1}), frame_of(TWO, 2)])
    assert (summary.objects, summary.departures) == (2, [])
    assert solids_in(tmp_path) == {"object_1": 1, "object_2": 1}


@pytest.mark.parametrize("first", [1, 2])
def test_a_whole_that_is_lost_piece_by_piece_is_still_one(tmp_path, first):
    losing = [frame_of(TWO, 2, states={first: "lost"}), frame_of(TWO, 3, states={1: "lost", 2: "lost"})]
    summary = written(tmp_path, [frame_of(TWO, 0), frame_of(TWO, 1, joined={2: 1}), *losing])
    assert (summary.objects, solids_in(tmp_path)) == (1, {"object_1": 2})


def test_a_piece_follows_its_whole_into_another_and_leaves_no_jointed_file(tmp_path):
    three = TWO | {3: moved(BALL, (0, 0.2, 0))}
    hinged = frame_of(three, 0)
    hinged.structure = replace(hinged.structure, joints=(Joint("revolute", (3, 2), (0, 0, 1), (0, 0, 0)),))
    later = [frame_of(three, 1), frame_of(three, 2, joined={2: 1}), frame_of(three, 3, joined={2: 3, 1: 3})]
    summary = written(tmp_path, [hinged, *later])
    assert (summary.objects, solids_in(tmp_path)) == (1, {"object_3": 3})
    assert departures(summary) == [(2, 2, "merged", 3), (1, 3, "merged", 3)]


def test_a_shape_that_grows_over_a_thing_takes_it_over_but_one_that_held_it_does_not(tmp_path):
    large, beside = [solid("box", 0.3, (0, 0, 0))], moved(BALL, (0.1, 0, 0))
    for before, cause in ((BALL, "merged"), (large, "withdrawn")):
        summary = written(tmp_path, [frame_of({1: before, 2: beside}, 0), frame_of({1: large}, 1)])
        assert summary.departures[0].cause == cause


@pytest.mark.parametrize(("epoch", "cause", "ending"), [(0, "withdrawn", "lost"), (1, "reset", "reset")])
def test_what_vanishes_in_the_air_is_not_still_up_at_the_end(tmp_path, epoch, cause, ending):
    results = [frame_of({2: BALL}, 0, {2: 0.05}, [("lift", 2)]), frame_of({1: [HEAD]}, 1, epoch=epoch)]
    summary = written(tmp_path, results)
    assert (summary.objects, summary.departures[0].cause, summary.lifts[0].ended_by) == (2, cause, ending)
