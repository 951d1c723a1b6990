"""Lift, place, drop, slide and change, on simulated observations."""

from dataclasses import replace

import numpy as np
import pytest
from simulated import (
    EPOCH,
    TABLE,
    UP,
    Thing,
    ball,
    box,
    dumbbell,
    infer,
    observe,
    path,
    pose,
    resting,
    rod,
    up_and_down,
)

from eea_perception.scene.geometry import Plane
from eea_perception.scene.observation import Setting

RATES = pytest.mark.parametrize("fps", [5, 10, 30, 60])
SHAPES = pytest.mark.parametrize("parts", [[box()], [ball()], dumbbell()], ids=["box", "ball", "dumbbell"])
ONE_CAMERA = {"setting": Setting(UP, "parameter", Plane(UP, 0.0), False), "depth_noise": 0.006}


def tilted(degrees, source, support=None):
    return Setting(pose(0, 0, 0, np.radians(degrees), 0, 0)[:3, 2], source, support, True)


def displaced(by):
    """An error of tracking, given by time."""

    def edit(t, group):
        step = pose(*by(t))
        parts = [
            replace(p, part=p.part.moved(step), own_position=p.own_position + by(t)) for p in group.parts
        ]
        return replace(group, pose=step @ group.pose, parts=tuple(parts))

    return edit


@RATES
@SHAPES
def test_a_lift_and_its_place_are_told_once_and_promptly(parts, fps):
    motion = up_and_down()
    run = infer(observe([Thing(parts, motion)], 4.2, fps))
    assert run.motions == ["lift", "place"]
    lift, place = run.of("lift", "place")
    clear = next(n for n in range(999) if motion(n / fps)[2, 3] >= 0.04)
    assert lift.frame <= clear + 3
    assert lift.onset - EPOCH == pytest.approx(1.0, abs=0.1)
    assert lift.height == pytest.approx(motion(lift.frame / fps)[2, 3] - 0.03, abs=0.002)
    assert lift.evidence["rise"] > lift.evidence["limit"]
    assert 3.1 < place.stamp - EPOCH < 4.0
    assert place.onset - EPOCH == pytest.approx(3.2, abs=0.15)
    states = [run.structures[round(t * fps)].objects[0].state for t in (0, 2.3, 4)]
    assert states == ["resting", "lifted", "resting"]


@RATES
@pytest.mark.parametrize("seconds", [4, 12])
def test_a_slow_lift_of_two_centimetres_counts(fps, seconds):
    motion = path(
        (1, 0, 0, 0.03), (1 + seconds, 0, 0, 0.05), (2 + seconds, 0, 0, 0.05), (6 + seconds, 0, 0, 0.03)
    )
    run = infer(observe([Thing([box()], motion)], 7 + seconds, fps))
    assert run.motions == ["lift", "place"]
    assert motion((run.of("lift")[0].frame - 3) / fps)[2, 3] < 0.04
    assert motion(run.of("place")[0].frame / fps)[2, 3] < 0.032


def test_a_large_scene_needs_no_other_settings():
    parts = [ball(1.7, (-2, 0, 0)), ball(1.7, (2, 0, 0)), rod(4, 0.55)]
    thing = Thing(parts, lambda t: pose(0, 0, 2.5 + 0.5 * max(t - 0.8, 0)))
    far = {"camera": lambda t: pose(0, -8, 2.5, -np.pi / 2, 0, 0), "setting": replace(TABLE, support=None)}
    run = infer(observe([thing], 3, 5, noise=0.012, depth_noise=0.03, **far))
    assert run.types == ["appear", "lift", "compound"]
    assert run.of("lift")[0].frame <= 7


@pytest.mark.parametrize("noise", [0.0, 0.0003, 0.002])
def test_a_still_scene_raises_nothing_even_if_noisier_than_stated(noise):
    def overconfident(t, group):
        return replace(group, covariance=group.covariance / 25)

    thing = Thing(dumbbell(), resting(), edit=overconfident)
    run = infer(observe([thing], 20, noise=noise, depth_noise=2 * noise))
    assert run.types == ["appear"]
    assert (run.objects[0].state, run.objects[0].rigid, run.objects[0].on) == ("resting", "unknown", "ground")


@RATES
@pytest.mark.parametrize("seconds", [1.5, 10])
def test_a_slide_is_told_once(fps, seconds):
    run = infer(
        observe(
            [Thing(dumbbell(), path((1, 0, 0, 0.03), (1 + seconds, 0, 0.14, 0.03)))], 1.3 * seconds + 3, fps
        )
    )
    assert run.motions == ["slide"]
    assert run.of("slide")[0].onset - EPOCH == pytest.approx(1, abs=0.1 * seconds + 0.1)
    assert (run.objects[0].state, run.objects[0].on) == ("resting", "ground")


@pytest.mark.parametrize(
    "degrees, source", [(6, "parameter"), (-6, "parameter"), (5, "surface"), (-30, "level")]
)
def test_a_long_slide_is_no_lift_when_up_is_off_but_the_lift_after_it_is(degrees, source):
    motion = path((1, 0, 0, 0.03), (4, 0, 0.6, 0.03), (4.8, 0, 0.6, 0.15))
    run = infer(observe([Thing([box()], motion)], 5, setting=tilted(degrees, source)))
    assert run.motions == ["slide", "lift"]
    assert 4 < run.of("lift")[0].stamp - EPOCH < 4.5


def test_a_slanting_lift_is_no_slide():
    run = infer(observe([Thing([box()], path((1, 0, 0, 0.03), (2.5, 0.2, 0, 0.11)))], 3))
    assert run.motions == ["lift"]


@RATES
@pytest.mark.parametrize("release", [2.4, 2.47])
def test_a_free_fall_is_a_drop_and_its_bounce_no_lift(fps, release):
    def motion(t):
        landed = t - release - 0.175
        bounce = max(0.7 * landed - 4.9 * landed**2, 0)
        fallen = min(4.9 * max(t - release, 0) ** 2, 0.15)
        return pose(0, 0, bounce - fallen) @ up_and_down(by=0.15)(min(t, 2.4))

    run = infer(observe([Thing([ball()], motion)], 4, fps))
    assert run.motions == ["lift", "drop"]
    assert run.of("drop")[0].onset - EPOCH == pytest.approx(release, abs=max(0.06, 1 / fps))
    assert fps < 30 or "falling" in {structure.objects[0].state for structure in run.structures}
    assert run.objects[0].state == "resting"


@RATES
def test_a_brisk_setting_down_is_no_drop(fps):
    motion = path((1, 0, 0, 0.03), (1.8, 0, 0, 0.15), (2.4, 0, 0, 0.15), (3.0, 0, 0, 0.03))
    assert infer(observe([Thing([box()], motion)], 4, fps)).motions == ["lift", "place"]


def test_a_thing_lowered_and_held_is_still_lifted():
    motion = path((1, 0, 0, 0.03), (2, 0, 0, 0.2), (3, 0.2, 0, 0.06), (7, 0.2, 0, 0.06), (8, 0.2, 0, 0.2))
    assert infer(observe([Thing([box()], motion)], 8.5)).motions == ["lift"]


def test_a_thing_let_go_on_something_unmodelled_is_placed_and_can_be_lifted_again():
    def gripped(t, group):
        return replace(group, visible=0.7 if 0.8 < t < 3.4 or t > 5 else 0.95)

    motion = path((1, 0, 0, 0.03), (2, 0, 0, 0.2), (3, 0.2, 0, 0.09), (5.5, 0.2, 0, 0.09), (6, 0.2, 0, 0.2))
    assert infer(observe([Thing([box()], motion, edit=gripped)], 6.5)).motions == ["lift", "place", "lift"]


@pytest.mark.parametrize("support", [None, Plane(UP, 0.005), Plane(UP, -0.005), Plane(UP, -0.1)])
def test_a_missing_wrong_or_lower_support_does_not_hide_a_lift(support):
    run = infer(observe([Thing([box()], up_and_down())], 4, setting=replace(TABLE, support=support)))
    assert run.motions == ["lift", "place"]


def test_a_thing_first_seen_in_the_air_is_unknown_until_it_rests():
    motion = path(
        (-0.3, 0, 0, 0.03),
        (0.5, 0, 0, 0.2),
        (0.8, 0, 0, 0.2),
        (1.6, 0, 0, 0.03),
        (3, 0, 0, 0.03),
        (4, 0, 0, 0.2),
    )
    run = infer(observe([Thing([box()], motion)], 4))
    assert {structure.objects[0].state for structure in run.structures[:45]} == {"unknown"}
    assert run.motions == ["lift"]
    assert run.of("lift")[0].stamp - EPOCH > 3


def test_a_thing_on_a_belt_above_the_support_slides_and_can_be_lifted():
    raised = path((3, 0, 0, 0), (3.8, 0, 0, 0.12))
    run = infer(observe([Thing([box()], lambda t: raised(t) @ pose(0.1 * t - 0.2, 0, 0.13))], 4))
    assert run.motions == ["slide", "lift"]
    assert [(run.structures[n].objects[0].state, run.structures[n].objects[0].on) for n in (50, 80)] == [
        ("unknown", None),
        ("sliding", None),
    ]


def test_tipping_is_a_change_of_orientation_and_no_lift():
    tip = path((1, 0, 0, 0), (2, 0, 0, 0, 0, -0.7, 0))
    run = infer(observe([Thing([box(0.16, 0.05, 0.03)], lambda t: tip(t) @ pose(0.08, 0, 0.015))], 3))
    assert run.types == ["appear", "change"]
    assert run.events[1].evidence["parameter"] == "orientation"


def test_a_thing_that_is_modelled_too_thin_tips_over_without_a_lift():
    tip = path((1, 0, 0, 0), (2, 0, 0, 0, 0, -0.6, 0))
    run = infer(observe([Thing([box(0.04, 0.07, 0.18)], lambda t: tip(t) @ pose(0.055, 0, 0.09))], 3))
    assert "lift" not in run.types


@pytest.mark.parametrize(
    "error",
    [
        lambda t: (0, 0, 0.03 * (1 < t < 1.05)),
        lambda t: (0, 0, 0.015 * (t > 1)),
        lambda t: (0.015 * (t > 1), 0, 0),
        lambda t: (0, 0, -0.015 * np.clip(4 - t, 0, 1) * (t > 1)),
        lambda t: (0, 0, 0.02 * (t > 0)),
    ],
    ids=["spike", "step up", "step aside", "sinks and recovers", "poor first frame"],
)
def test_errors_of_tracking_are_no_motion(error):
    assert infer(observe([Thing([box()], resting(), edit=displaced(error))], 5)).types == ["appear"]


def test_stills_in_which_a_thing_is_suddenly_elsewhere_show_only_a_change():
    thing = Thing([ball()], lambda t: pose(0, 0.12 * (t > 5), 0.03))
    run = infer(observe([thing], 10, fps=1, setting=tilted(-3, "parameter")))
    assert run.types == ["appear", "change"]
    assert run.objects[0].state == "resting"


def test_a_lift_that_began_out_of_sight_is_told():
    thing = Thing([box()], up_and_down(), lambda t: "hidden" if 0.9 < t < 1.9 else "seen")
    assert infer(observe([thing], 4)).motions == ["lift", "place"]


@pytest.mark.parametrize("seed", range(3))
def test_one_camera_tells_a_lift_from_a_slide_away(seed):
    away = path((1, 0, 0, 0.03), (2.5, 0, 0.25, 0.03))
    assert infer(observe([Thing([box()], away)], 4, seed=seed, **ONE_CAMERA)).motions == ["slide"]
    assert infer(observe([Thing([box()], up_and_down())], 4.2, seed=seed, **ONE_CAMERA)).motions == [
        "lift",
        "place",
    ]


@pytest.mark.parametrize("visible", [0.5, 1.0])
def test_one_camera_distrusts_a_thing_that_only_grows(visible):
    nearer = path((1, 0, 0, 0.03), (2, 0, -0.26, 0.158))
    thing = Thing([ball()], nearer, edit=lambda t, group: replace(group, visible=visible))
    assert infer(observe([thing], 2.2, **ONE_CAMERA)).motions == []


@pytest.mark.parametrize("visible, types", [(0.5, ["appear"]), (1.0, ["appear", "change"])])
def test_a_mended_shape_is_no_event_but_a_thing_seen_to_grow_is_a_change(visible, types):
    def taller(t, group):
        if t < 1:
            return replace(group, visible=visible)
        part = box(z=0.12, at=(0, 0, 0.03)).moved(group.pose)
        return replace(
            group, revision=1, parts=(replace(group.parts[0], part=part, own_position=part.position),)
        )

    run = infer(observe([Thing([box()], resting(), edit=taller)], 3))
    assert run.types == types
    assert run.objects[0].rigid == "unknown"
