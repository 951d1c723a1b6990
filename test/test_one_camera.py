"""One camera's video through the whole of perception, with nothing said about up."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.footage import printed, rectangle_round
from eea_perception import Parameters, Perception
from eea_perception.camera.rig import pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import BLUE, gripper, look_at, moved, solid
from eea_perception.segmentation import survey
from eea_perception.segmentation.histograms import shade_in
from eea_perception.segmentation.masks import bounds_of, box_overlap
from eea_perception.tracking.sweep import pose_after

STUDIO = Studio(pinhole_rig(320, 240, 300), look_at((0, -0.55, 0.42), (0, 0, 0.04)), anchor="camera", noise=0)
CARTON = solid("box", (0.08, 0.05, 0.06), (-0.1, 0, 0.03), (0, 0, 0.3))
BLOCK = solid("box", (0.12, 0.1, 0.05), (0.12, 0, 0.025), colour=BLUE)
HOME, AWAY, ALOFT, OVER, ON = (0, 0, 0), (0, 0, 0.4), (0, 0, 0.11), (0.22, 0, 0.11), (0.22, 0, 0.05)


@cache
def film(place, hand):
    """`place` is None before the carton is there."""
    *fingers, palm, wrist = moved(gripper((-0.1, 0, 0.04), gap=0.06), hand)
    return printed(STUDIO, [*moved([CARTON] * bool(place), place or HOME), palm], [BLOCK, *fingers, wrist])


def held(start, end, frames):
    return [(place, place) for place in map(tuple, np.linspace(start, end, frames + 1)[1:].round(4))]


GRASP = [(HOME, AWAY), (HOME, AWAY), (HOME, (0, 0, 0.05)), (HOME, HOME)]
STACKING = [*GRASP, *held(HOME, ALOFT, 6), *held(ALOFT, OVER, 8), *held(OVER, ON, 4)]
STACKING += [(ON, (0.22, 0, height)) for height in (0.05, 0.12, *[0.4] * 6)]


def box_round(part):
    return rectangle_round([part], replace(film(HOME, AWAY), pose=STUDIO.pose))


def play(script, *targets):
    perception = Perception(Parameters(target=targets))
    results = [perception.update(replace(film(*step), stamp=n / 10)) for n, step in enumerate(script)]
    return results, [event for result in results for event in result.events]


def of_motion(events):
    return [event.type for event in events if event.type in ("lift", "place", "drop")]


def id_of(part, result):
    box = tuple(map(int, box_round(part)[4:].split(",")))
    (number,) = (one.id for one in result.structure.objects if one.bbox and box_overlap(one.bbox, box) > 0.5)
    return number


@pytest.mark.parametrize("is_named", [True, False])
def test_a_thing_set_on_another_is_lifted_once_and_placed_on_it(is_named, caplog):
    results, events = play(STACKING, *(map(box_round, (CARTON, BLOCK)) if is_named else ["auto"]))
    carton, block = (id_of(part, results[0]) for part in (CARTON, BLOCK))
    assert of_motion(events) == ["lift", "place"]
    (lift,) = (event for event in events if event.type == "lift")
    assert lift.object == carton and lift.onset == pytest.approx(0.35, abs=0.16)
    assert [(one.state, one.on) for one in results[-1].structure.objects if one.id == carton] == [
        ("resting", block)
    ]
    assert results[0].observation.setting.up_source == "picture" and "Up is guessed" in caplog.text


def test_a_thing_that_is_whisked_off_another_is_on_it_no_longer():
    place = (0.08, -0.05, 0)
    results, _ = play([*STACKING, *[(place, AWAY)] * 6], *map(box_round, (CARTON, BLOCK)))
    assert [results[n].structure.objects[0].on for n in (len(STACKING) - 1, -1)] in ([2, "ground"], [2, None])


def test_a_push_away_is_no_lift():
    results, events = play([*GRASP, *held(HOME, (0, 0.2, 0), 10)], box_round(CARTON))
    assert not of_motion(events) and id_of(*moved([CARTON], (0, 0.2, 0)), results[-1]) == 1


def test_a_push_across_is_a_slide():
    _, events = play([*GRASP, *held(HOME, (0.08, -0.04, 0), 8)], box_round(CARTON))
    assert not of_motion(events) and "slide" in [event.type for event in events]


def test_a_thing_that_was_passed_over_is_picked_up_once_it_has_moved(monkeypatch):
    monkeypatch.setattr(survey, "proposals_in", lambda *_: [])
    results, events = play(STACKING[:24], "auto")
    assert not results[0].structure.objects
    (lift,) = (event for event in events if event.type == "lift")
    assert lift.onset == pytest.approx(0.35, abs=0.16) and lift.stamp > 0.9


def test_a_thing_that_comes_later_is_modelled():
    results, _ = play([(None, AWAY)] * 2 + [(HOME, AWAY)] * 14, "auto")
    assert id_of(CARTON, results[-1]) not in [one.id for one in results[0].structure.objects]


def test_a_shadow_in_a_mask_is_told_from_the_thing():
    image, mask = np.full((60, 60, 3), (150, 180, 200), np.uint8), np.zeros((60, 60), bool)
    image[15:30, 20:40], image[30:45, 20:40], mask[15:45, 20:40] = (200, 60, 40), (75, 90, 100), True
    assert bounds_of(shade_in(image, mask)) == (20, 30, 20, 15)


def test_a_sweep_of_the_camera_is_measured_and_a_passing_arm_is_none():
    setting = play(GRASP[:1], "none")[0][0].observation.setting
    first, turn = film(HOME, AWAY), 9
    blurred = (
        np.random.default_rng(0).integers(0, 256, (12, 18, 3)).repeat(20, 0).repeat(20, 1).astype(np.uint8)
    )
    then, now = (replace(first, images=(blurred[:, x : x + 320].copy(),)) for x in (0, turn))
    camera = first.rig.cameras[0].moved(pose_after(then, now, setting))
    ahead = setting.support.offset / setting.up[2] * np.array((0, 0, 1))
    assert camera.project(ahead)[0] == pytest.approx((159.5 - turn, 119.5), abs=2)
    assert pose_after(first, film(HOME, HOME), setting) is None
