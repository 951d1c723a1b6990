import json

import numpy as np
import pytest
from click.testing import CliRunner
from known_results import UP, known_result, write_frames
from PIL import Image

from eea_perception import InputError, Lift, Push, Release, simulate
from eea_perception.cli.simulate import command
from eea_perception.experiments.filming_scenes import LYING, dumbbell, hammer, moved, solid, stack
from eea_perception.scene.geometry import Plane, make_pose, rotation_from_vector
from eea_perception.scene.structure import Joint


@pytest.fixture
def out(tmp_path):
    return lambda things, **more: write_frames(tmp_path, known_result(things, **more))


def blocks(offset=0.0):
    return {n: [block] for n, block in enumerate(stack(offset=offset), 1)}


@pytest.mark.parametrize("scale", [0.2, 1, 25])
def test_a_slightly_wrong_model_stays_at_rest_and_lands_at_its_height(out, scale):
    *balls, rod = dumbbell(0.07 * scale, 0.026 * scale, 0.18 * scale)
    off = np.array((0, 0.002, 0.001)) * scale
    folder = out({1: moved([*balls, *moved([rod], off)], -off)})
    resting, dropped = simulate(folder)[1], simulate(folder, Release(1, 0.1 * scale))[1]
    assert (resting.moved, resting.on, resting.at_rest) == (False, "ground", True)
    assert resting.distance < 0.0005 * scale
    assert (dropped.moved, dropped.at_rest) == (True, True)
    assert dropped.height == pytest.approx(0.035 * scale, rel=0.02)


@pytest.mark.parametrize(("offset", "stands"), [(0, True), (0.04, True), (0.07, False)])
def test_a_stack_stands_while_its_weight_is_over_its_base(out, offset, stands):
    outcome = simulate(out(blocks(offset)))
    assert outcome.stands is stands
    assert outcome[2].on == (1 if stands else "ground")
    assert str(outcome).endswith("stands." if stands else "falls.")


@pytest.mark.parametrize("error", [-0.003, 0.003])
def test_a_small_gap_or_overlap_is_a_contact(out, error):
    things = blocks()
    outcome = simulate(out(things | {2: moved(things[2], (0, 0, error))}))
    assert outcome[2].seated == pytest.approx(-error, abs=2e-4)
    assert (outcome.stands, outcome[2].moved) == (True, False)


def test_what_stands_on_a_thing_goes_with_it(out):
    folder = out(blocks() | {3: moved(hammer(), (0, 0.4, 0))})
    lifted, pushed = simulate(folder, Lift(1, 0.12)), simulate(folder, Push(1, "left", 0.05))
    assert [fate.distance for fate in lifted.objects] == pytest.approx([0.12, 0.12, 0], abs=0.001)
    assert [(fate.moved, fate.at_rest) for fate in pushed.objects] == [
        (True, True),
        (True, True),
        (False, True),
    ]
    assert (lifted.stands, pushed.stands) == (True, True)
    assert -0.051 < pushed[1].end[0] < -0.03  # it also turns, and the fingertip slips
    assert [fate.moved for fate in simulate(folder, Lift(2)).objects] == [False, True, False]
    assert simulate(folder, Push(2)).stands is False


def test_the_answer_does_not_depend_on_the_frame_of_the_results(out):
    world = make_pose((1, -2, 0.5), rotation_from_vector((2, 0.3, -1)))
    plain = simulate(out({1: hammer()}), Push(1, "right"))[1]
    for way in ("right", tuple(world[:3, 0])):
        turned = simulate(out({1: hammer()}, world=world), Push(1, way))[1]
        assert turned.end == pytest.approx((world @ (*plain.end, 1))[:3], abs=0.002)
        assert turned.motion @ (*turned.start, 1) == pytest.approx((*turned.end, 1))


@pytest.mark.parametrize("support", [Plane(UP, 0.0), None])
def test_what_is_in_the_air_is_held_until_it_is_released(tmp_path, support):
    raised = known_result(
        {1: moved(dumbbell(), (0, 0, 0.1), (0, 0.3, 0))}, 2, states={1: "lifted"}, support=support
    )
    rising = known_result({1: moved(dumbbell(), (0, 0, 0.008))}, 1, support=support)
    folder = write_frames(tmp_path, known_result({1: dumbbell()}, support=support), rising, raised)
    held, released = simulate(folder)[1], simulate(folder, Release(1))[1]
    assert (held.held, held.moved, held.on) == (True, False, None)
    assert (released.on, released.end[2]) == ("ground", pytest.approx(0.035, abs=0.001))
    assert not simulate(folder, Release(1), frame=0)[1].moved


def test_a_hinge_holds_until_its_lever_is_released(out):
    pivot = (0.035, 0, 0.073)  # the lever rubs on the base
    lever = moved([solid("capsule", (0.028, 0.028, 0.15), (0.061, 0, 0), LYING)], pivot, (0, -0.6, 0))
    base = [solid("box", (0.09, 0.07, 0.06), (0, 0, 0.03))]
    folder = out({1: base, 2: lever}, joints=[Joint("revolute", (1, 2), (0, 1, 0), pivot)])
    assert not simulate(folder)[2].moved
    swung = simulate(folder, Release(2))
    assert (swung[1].moved, swung[2].turn) == (False, pytest.approx(0.7, abs=0.25))
    assert np.linalg.norm(np.subtract(swung[2].end, pivot)) == pytest.approx(0.061, abs=0.001)


def test_the_command_answers_in_words_json_and_pictures(out):
    folder = out(blocks())
    words = CliRunner().invoke(
        command, [str(folder), "--push", "2", "--direction", "1,0,0", "--seconds", "1.2"]
    )
    assert "object 1 stays on the ground" in words.output
    assert Image.open(folder / "simulations" / "001-push-2.gif").n_frames > 10
    CliRunner().invoke(command, [str(folder), "--no-animation"])
    told = json.loads((folder / "simulations" / "002-alone.json").read_text())
    assert (told["format_version"], told["stands"], told["objects"][1]["on"]) == (1, True, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--push 7", "no object 7: choose from 1, 2"),
        ("--frame 5", "no frame 5: choose from 0 to 0"),
        ("--push 1 --lift 2", "one action at a time"),
        ("--push 1 --height 0.1", "goes with --release ID or --lift ID"),
        ("--push 1 --direction up", "not a direction"),
        ("--push 1 --direction 1,0", "not a direction"),
        ("--push 1 --direction 0,0,1", "vertical"),
        ("--lift 1 --height nan", "give metres"),
        ("--seconds 1e9", "at most 60"),
        ("--friction -1", "friction"),
    ],
)
def test_what_cannot_be_simulated_is_refused(out, arguments, message):
    folder = out(blocks())
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(command, [str(folder), *arguments.split()], catch_exceptions=False)
    assert not (folder / "simulations").exists()


def test_a_folder_without_objects_or_results_is_refused(out, tmp_path):
    with pytest.raises(InputError, match="eea track"):
        simulate(tmp_path)
    with pytest.raises(InputError, match="no object was modelled"):
        simulate(out({}))
