"""Loss and return, moving cameras, and clocks that misbehave."""

import gc
import tracemalloc
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from simulated import (
    CAMERA,
    EPOCH,
    Thing,
    ball,
    box,
    dumbbell,
    infer,
    observe,
    path,
    pose,
    resting,
    up_and_down,
)

from eea_perception.motion.inference import MotionInference
from eea_perception.scene.geometry import unit


def wrist(motion, seed):
    """TF that is one degree and five millimetres off, and twenty milliseconds late."""
    shift, turn = unit(np.random.default_rng(seed).normal(size=(2, 3)))
    error = pose(*0.005 * shift, *np.radians(1) * turn)
    return {"camera": lambda t: motion(t), "told": lambda t: motion(t - 0.02) @ error}


def test_a_hidden_thing_keeps_its_state_and_raises_nothing():
    run = infer(observe([Thing([box()], resting(), lambda t: "hidden" if 1 < t < 3 else "seen")], 4))
    assert run.types == ["appear"]
    assert {structure.objects[0].state for structure in run.structures} == {"resting"}


def test_a_removed_thing_is_lost_and_found_elsewhere_without_motion():
    thing = Thing([box()], lambda t: pose(0.2 * (t > 2), 0, 0.03), lambda t: "lost" if 1 < t < 3 else "seen")
    run = infer(observe([thing], 4))
    assert run.types == ["appear", "lost", "found"]
    assert [run.structures[n].objects[0].state for n in (60, -1)] == ["lost", "resting"]
    assert run.objects[0].rigid == "unknown"


@pytest.mark.parametrize("absence, types", [("lost", ["lost", "found"]), (None, ["appear"])])
def test_a_lift_is_not_ended_twice_after_loss_or_absorption(absence, types):
    run = infer(observe([Thing([box()], up_and_down(), lambda t: absence if 2 < t < 2.3 else "seen")], 4))
    assert run.types == ["appear", "lift", *types]
    assert run.objects[0].state == "resting"


@pytest.mark.parametrize("fps", [10, 30, 60])
@pytest.mark.parametrize("seed", range(2))
def test_a_wrist_camera_with_errors_in_tf_raises_nothing(fps, seed):
    rng = np.random.default_rng(seed)
    stops = [(0.5 + 0.7 * n, *rng.uniform(-0.15, 0.15, 3), *rng.uniform(-0.3, 0.3, 3)) for n in range(4)]
    wander = path(*stops, (4, *stops[-1][1:]), (5, *stops[0][1:]))
    things = [
        Thing(dumbbell(), resting()),
        Thing([box()], resting(0.16)),
        Thing([ball()], resting(0.16, 0, 0.09)),
    ]
    run = infer(observe(things, 5.5, fps, **wrist(lambda t: CAMERA @ wander(t), seed)))
    assert run.types == ["appear"] * 3
    assert [(o.rigid, o.state) for o in run.objects] == [("unknown", "resting")] * 3


@pytest.mark.parametrize("seed", range(3))
def test_a_wrist_camera_sees_its_own_hand_lift(seed):
    approach, lift = path((0, 0, 0, 0), (1, 0, 0.3, -0.15)), up_and_down(z=0)
    camera = wrist(lambda t: lift(t - 1) @ approach(t) @ CAMERA, seed)
    run = infer(observe([Thing([box()], lambda t: lift(t - 1) @ pose(z=0.03))], 5.2, **camera))
    assert run.motions == ["lift", "place"]
    assert run.of("lift")[0].height < 0.035


@pytest.mark.parametrize("jitter", [1e-9, 3e-5, 3e-4])
def test_lifts_count_while_tf_jitters(jitter):
    def told(t):
        return CAMERA @ pose(*np.random.default_rng(round(1e3 * t)).normal(0, jitter, 6))

    thing = Thing([box()], lambda t: up_and_down()(t % 4))
    assert infer(observe([thing], 8, told=told)).motions == ["lift", "place"] * 2


def test_a_camera_that_moves_without_tf_raises_nothing_and_later_lifts_count():
    tilt = path((0.5, 0, 0, 0), (1.5, 0, 0, 0, -0.15, 0, 0))
    thing = Thing(dumbbell(), lambda t: up_and_down()(t - 1.5))
    seen = observe([thing], 6, camera=lambda t: CAMERA @ tilt(t), told=lambda t: CAMERA)
    run = infer(replace(o, shaken=16 < o.frame < 45) for o in seen)
    assert run.types == ["appear", "lift", "compound", "place"]
    assert run.of("lift")[0].onset - EPOCH > 2.4


@pytest.mark.parametrize("seam", ["jump back", "reset", "new frame"])
def test_a_seam_starts_afresh(seam):
    first = list(observe([Thing([box()], resting())], 1))
    change = {"jump back": {}, "reset": {"epoch": 1}, "new frame": {"frame_id": "odom"}}[seam]
    later = bool(change)
    second = [
        replace(o, stamp=o.stamp + later, **change) for o in observe([Thing([box()], resting(z=0.1))], 1)
    ]
    assert infer(first + second).types == ["appear", "appear"]


def test_repeated_stamps_change_nothing():
    seen = list(observe([Thing(dumbbell(), up_and_down())], 4))
    assert infer(o for o in seen for _ in range(3)).events == infer(seen).events


@pytest.mark.parametrize("after", [(0.2, 0, 0.03), (0, 0, 0.03)])
def test_a_gap_raises_nothing(after):
    seen = observe([Thing([box()], path((1.5, 0, 0, 0.03), (2.5, *after)))], 4)
    assert infer(o for o in seen if not 30 < o.frame < 90).types == ["appear"]


@pytest.mark.parametrize("lost", [False, True])
def test_a_thing_found_in_the_air_after_a_gap_has_been_lifted(lost):
    seen = list(observe([Thing([box()], up_and_down())], 5))
    missing = [replace(seen[57], groups=(replace(seen[10].groups[0], presence="lost"),))] * lost
    run = infer([*seen[:20], *missing, *seen[58:]])
    assert run.motions == ["lift", "place"]
    assert run.of("lift")[0].onset == seen[19].stamp


def test_a_lift_still_ends_after_a_gap():
    seen = observe([Thing([box()], up_and_down())], 5)
    assert infer(o for o in seen if not 60 < o.frame < 120).motions == ["lift", "place"]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_each_lift_has_one_end_before_the_next(seed):
    rng = np.random.default_rng(seed)

    def erratic(x, parts):
        heights = rng.choice([0.03, 0.03, 0.05, 0.15], 20)
        stops = [(t, x + rng.choice([0, 0.05]), 0, z) for t, z in enumerate(heights)]
        presences = rng.choice(["seen", "hidden", "lost"], 50, p=(0.8, 0.1, 0.1))
        return Thing(
            parts,
            path(*[(t + dt, *at) for t, *at in stops for dt in (0, 0.6)]),
            lambda t: presences[int(2.3 * t)],
        )

    seen = observe([erratic(0, [box()]), erratic(0.4, dumbbell())], 20, 10)
    run = infer(replace(o, shaken=rng.random() < 0.01) for o in seen if not 80 < o.frame < 90)
    assert run.of("lift")
    for number in (1, 2):
        told = " ".join(e.type for e in run.of("lift", "place", "drop", "lost") if e.object == number)
        assert "lift lift" not in told
        assert told.count("place") == told.count("lift place")
    assert all(event.onset <= event.stamp for event in run.events)


def test_memory_does_not_grow():
    def visitor(t, group):
        return replace(group, id=2 + int(t))

    things = [Thing([box()], lambda t: up_and_down()(t % 4)), Thing([box()], resting(0.08), edit=visitor)]
    seen, inference, held = list(observe(things, 48, 10)), MotionInference(), []
    stream = iter(seen)
    tracemalloc.start()
    for _ in range(3):
        for observation in islice(stream, 160):
            inference.update(observation)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] < held[1] + 10_000


def test_a_thing_that_leaves_the_support_right_after_the_first_frame_is_lifted():
    def rising(t):
        return pose(0, 0, 0.03 + np.interp(t, (0, 0.4, 1, 1.6), (0, 0.12, 0.12, 0)))

    types = infer(observe([Thing([box()], rising)], 2.6)).types
    assert [kind for kind in types if kind != "compound"] == ["appear", "lift", "place"]
