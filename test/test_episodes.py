"""Structure and motion from filmed scenes, through the whole of perception."""

import numpy as np
import pytest

from benchmarks import episode_scripts as scripts
from benchmarks.episode_scoring import Shoot, play
from eea_perception.camera.rig import pinhole_rig
from eea_perception.experiments.filming_scenes import look_at
from eea_perception.scene.geometry import transform

SHOOT = Shoot(pinhole_rig(320, 240, 320, 0.12), look_at((0, -0.6, 0.36), (0, 0, 0.07), 0.12), fps=10)


def played(script, seed=0):
    """The outcome, once each body has raised exactly the events of motion in its script."""
    outcome = play(script(np.random.default_rng(seed)), SHOOT)
    bodies = outcome.episode.bodies
    assert [outcome.types(number) for number in range(len(bodies))] == [body.motions for body in bodies]
    return outcome


def types(outcome):
    return [event.type for _, event in outcome.events]


@pytest.mark.parametrize("script", [scripts.lift, scripts.drop, scripts.slide, scripts.slide_without_tf])
def test_a_thing_that_moves_is_one_rigid_object(script):
    (thing,) = played(script).structure.objects
    assert thing.rigid == "yes"


def test_a_slow_lift_of_two_centimetres_counts():
    (thing,) = played(scripts.slow_lift).structure.objects
    assert (thing.state, thing.height) == ("lifted", pytest.approx(0.02, abs=0.002))


@pytest.mark.parametrize(
    "script", [scripts.passing_arm, scripts.grasp_alone, scripts.wrist_camera, scripts.camera_without_tf]
)
def test_a_still_thing_only_appears(script):
    outcome = played(script)
    assert types(outcome) == ["appear"]
    assert [(thing.state, thing.rigid) for thing in outcome.structure.objects] == [("resting", "unknown")]


def test_a_stacked_block_is_on_the_other():
    things = {thing.target: thing for thing in played(scripts.stack).structure.objects}
    assert (things["red"].on, things["yellow"].on) == (things["yellow"].id, "ground")


def test_touching_things_of_one_colour_come_apart():
    outcome = played(scripts.one_of_two)
    assert "separate" in types(outcome)
    assert {(thing.state, thing.rigid) for thing in outcome.structure.objects} == {
        ("lifted", "yes"),
        ("resting", "unknown"),
    }


def test_parts_of_two_colours_become_one_compound():
    outcome = played(scripts.two_colours)
    assert types(outcome).count("compound") == 1
    assert [(len(thing.parts), thing.rigid) for thing in outcome.structure.objects] == [(2, "yes")]


def test_a_removed_thing_is_recognised_when_it_returns():
    outcome = played(scripts.removal)
    assert [(event.type, event.object) for _, event in outcome.events] == [
        ("appear", 1),
        ("lost", 1),
        ("found", 1),
    ]


def test_a_thing_first_seen_in_the_air_comes_to_rest_without_a_lift():
    assert [thing.state for thing in played(scripts.first_seen_in_the_air).structure.objects] == ["resting"]


def test_a_hinge_is_found():
    outcome = played(scripts.hinge)
    (joint,), base = outcome.structure.joints, outcome.episode.bodies[0].path(0)
    assert abs(base[:3, 1] @ joint.axis) > np.cos(np.radians(5))
    assert np.linalg.norm(np.cross(transform(base, scripts.PIVOT) - joint.point, base[:3, 1])) < 0.01


def test_one_of_ten_is_lifted():
    states = [thing.state for thing in played(scripts.crowd).structure.objects]
    assert sorted(states) == ["lifted"] + ["resting"] * 9


def test_stated_intervals_hold_the_truth():
    errors = [error for seed in range(1, 4) for error in played(scripts.lift, seed).errors]
    assert np.mean(np.abs(errors) < 1.96) > 0.9
