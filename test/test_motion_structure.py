"""Compounds, separation, joints and what stands on what, on simulated observations."""

from dataclasses import replace

import numpy as np
import pytest
from simulated import (
    EPOCH,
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

from eea_perception.scene.contact import Solid, stands_on, touch
from eea_perception.scene.geometry import make_pose, transform, unit
from eea_perception.scene.parts import Part, Shape

PIVOT = pose(0, 0, 0, 0, 0, 0.4) @ pose(0.035, 0, 0.074)
BASE = Thing([box()], lambda t: pose(0, 0, 0.03, 0, 0, 0.4))


def as_one_until(observations, seconds):
    """The first two groups as one, whose pose a tracker drags half way after the second."""
    start = None
    for observation in observations:
        first, second = observation.groups
        start = start or observation.groups
        if observation.stamp - EPOCH >= seconds:
            yield replace(observation, groups=(replace(first, revision=1), replace(second, split_from=1)))
            continue
        drag = make_pose((second.pose[:3, 3] - start[1].pose[:3, 3]) / 2)
        pairs = zip(first.parts + second.parts, start[0].parts + start[1].parts, strict=True)
        parts = tuple(replace(now, part=then.part.moved(drag)) for now, then in pairs)
        yield replace(observation, groups=(replace(first, parts=parts, pose=drag @ start[0].pose),))


@pytest.mark.parametrize("motion", [up_and_down(), path((1, 0, 0, 0.03), (2, 0.15, 0, 0.03))])
def test_parts_are_a_compound_only_once_they_have_moved_together(motion):
    def blind_along_the_rod(t, group):
        *balls, handle = group.parts
        return replace(group, parts=(*balls, replace(handle, own_covariance=np.diag([1, 1e-7, 1e-7]))))

    run = infer(observe([Thing(dumbbell(), motion, edit=blind_along_the_rod)], 4))
    (compound,) = run.of("compound")
    assert compound.parts == (10, 11, 12)
    assert compound.stamp - EPOCH > 1.1
    assert [s.objects[0].rigid for s in run.structures].index("yes") == compound.frame
    assert run.objects[0].rigid == "yes"


def test_a_part_that_is_never_seen_is_not_called_rigid():
    def covered(t, group):
        *others, last = group.parts
        return replace(group, parts=(*others, replace(last, own_covariance=np.eye(3), visible=0.0)))

    run = infer(observe([Thing(dumbbell(), up_and_down(), edit=covered)], 4))
    assert run.types == ["appear", "lift", "place"]
    assert run.objects[0].rigid == "unknown"


@pytest.mark.parametrize("split", [1.1, 1.4])
def test_things_modelled_as_one_come_apart_and_only_the_one_that_rose_is_lifted(split):
    things = [Thing([box()], resting()), Thing([ball()], up_and_down(0.07))]
    run = infer(as_one_until(observe(things, 4), split))
    assert [(e.type, e.object) for e in run.events] == [
        ("appear", 1),
        ("separate", 2),
        ("lift", 2),
        ("place", 2),
    ]
    assert run.of("separate")[0].objects == (1, 2)
    assert run.of("lift")[0].onset - EPOCH == pytest.approx(1, abs=0.12)
    assert [(o.parts, o.rigid, o.on) for o in run.objects] == [
        ((10,), "unknown", "ground"),
        ((20,), "yes", "ground"),
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fps", [5, 30])
def test_groups_that_move_as_one_are_one_object_with_one_lift(seed, fps):
    motion = up_and_down()
    things = [Thing([rod()], lambda t: motion(t) @ pose(-0.13, 0, -0.0175)), Thing([box()], motion)]
    run = infer(observe(things, 4.2, fps, seed=seed))
    assert run.types == ["appear", "appear", "lift", "compound", "place"]
    assert [(o.id, set(o.parts), o.rigid, o.state, o.on) for o in run.objects] == [
        (2, {10, 20}, "yes", "resting", "ground")
    ]


def test_things_that_move_alike_without_touching_stay_two():
    run = infer(observe([Thing([box()], up_and_down()), Thing([box()], up_and_down(0.12))], 4))
    assert run.motions == ["lift", "lift", "place", "place"]
    assert len(run.objects) == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_still_thing_never_shares_the_motion_of_one_that_stops_beside_it(seed):
    def reshaped(t, group):
        return replace(group, revision=int(t > 2))

    arrives = path((1, -0.2, 0, 0.03), (2, -0.081, 0, 0.03), (2.3, -0.081, 0, 0.03), (3, -0.081, 0, 0.15))
    things = [Thing([box(0.08, 0.08)], resting()), Thing([box()], arrives, edit=reshaped)]
    run = infer(observe(things, 3, seed=seed))
    assert [(event.type, event.parts) for event in run.of("slide", "lift")] == [
        ("slide", (20,)),
        ("lift", (20,)),
    ]
    assert {len(structure.objects) for structure in run.structures} == {2}


def test_a_thing_that_was_pushed_along_is_separate_once_it_is_left():
    pushed = path((1, 0, 0, 0.03), (2, 0.1, 0, 0.03))
    pusher = path((1, -0.08, 0, 0.03), (2, 0.02, 0, 0.03), (3, 0.02, 0, 0.03), (4, -0.1, 0, 0.03))
    run = infer(observe([Thing([box()], pushed), Thing([box()], pusher)], 5))
    assert len(run.of("separate")) == 1
    assert len(run.objects) == 2
    assert not run.of("joint")


def test_a_block_is_stacked_and_taken_off_again():
    stops = [
        (1, 0, 0, 0.03),
        (1.6, 0, 0, 0.15),
        (2.3, 0.2, 0, 0.15),
        (3, 0.2, 0, 0.09),
        (4, 0.2, 0, 0.09),
        (5, 0.2, 0, 0.2),
    ]
    run = infer(observe([Thing([box()], path(*stops)), Thing([box(0.11, 0.09)], resting(0.2))], 5))
    assert run.motions == ["lift", "place", "lift"]
    assert [o.on for o in run.structures[115].objects] == [2, "ground"]
    assert [(o.on, o.rigid) for o in run.objects] == [(None, "yes"), ("ground", "unknown")]
    assert [event.objects for event in run.of("separate", "joint")] == [(2, 1)]


def test_what_stands_on_what_is_known_from_one_frame():
    places = [(0, 0, 0.152), (0.01, 0, 0.088), (0, 0, 0.03), (0.081, 0, 0.03), (-0.2, 0, 0.15)]
    run = infer(observe([Thing([box()], resting(*place)) for place in places], 1 / 30))
    assert [o.on for o in run.objects] == [2, 3, "ground", "ground", None]
    assert [o.state for o in run.objects] == ["resting"] * 4 + ["unknown"]


@pytest.mark.parametrize("split", [0, 1.3])
@pytest.mark.parametrize(
    "lever", [rod(0.16, 0.028, shape=Shape.CAPSULE), box(0.16, 0.04, 0.028)], ids=["capsule", "box"]
)
def test_a_hinge_is_found_with_its_axis(lever, split):
    swing = path((1, 0, 0, 0), (2.1, 0, 0, 0, 0, -1.1, 0), (3, 0, 0, 0, 0, -0.35, 0))
    observations = observe([BASE, Thing([lever], lambda t: PIVOT @ swing(t) @ pose(0.066))], 3.5)
    run = infer(as_one_until(observations, split) if split else observations)
    (joint,) = run.structures[-1].joints
    assert (joint.type, joint.objects) == ("revolute", (1, 2))
    assert abs(np.dot(joint.axis, PIVOT[:3, 1])) > np.cos(np.radians(2))
    assert np.linalg.norm(np.cross(joint.point - PIVOT[:3, 3], PIVOT[:3, 1])) < 0.004
    assert [event.objects for event in run.of("joint")] == [(1, 2)]
    assert not run.motions
    assert not run.of("compound")


def test_a_lever_whose_tilt_is_tracked_late_is_not_lifted():
    swing = path((1, 0, 0, 0), (2.1, 0, 0, 0, 0, -1.1, 0))

    def lagging(t):
        return make_pose((PIVOT @ swing(t) @ pose(0.066))[:3, 3], (PIVOT @ swing(t - 0.06))[:3, :3])

    assert not infer(observe([BASE, Thing([rod(0.16, 0.028, shape=Shape.CAPSULE)], lagging)], 2.5)).motions


def test_a_joint_goes_along_with_its_base():
    swing, carry = path((1, 0, 0, 0), (2, 0, 0, 0, 0, -1, 0)), path((3, 0, 0, 0), (4, 0.1, 0, 0.1, 0, 0, 0.5))
    base = Thing([box()], lambda t: carry(t) @ BASE.path(t))
    run = infer(
        observe([base, Thing([rod(0.16, 0.028)], lambda t: carry(t) @ PIVOT @ swing(t) @ pose(0.066))], 4.5)
    )
    (joint,), pivot = run.structures[-1].joints, carry(5) @ PIVOT
    assert np.linalg.norm(np.cross(joint.point - pivot[:3, 3], joint.axis)) < 0.006
    assert [(event.type, event.object) for event in run.of("lift", "slide")] == [("lift", 1)]
    assert [o.state for o in run.objects] == ["lifted", "lifted"]


@pytest.mark.parametrize("back, joints", [(0.06, []), (0.01, ["prismatic"])])
def test_a_slider_is_a_joint_once_it_has_also_come_back(back, joints):
    drawer = path((1, 0, 0, 0.075), (2, 0.06, 0, 0.075), (3, 0.06, 0, 0.075), (4, back, 0, 0.075))
    run = infer(observe([Thing([box(0.15, 0.1)], resting()), Thing([box(z=0.03)], drawer)], 4.5))
    assert [joint.type for joint in run.structures[-1].joints] == joints
    assert all(joint.axis[0] > 0.998 for joint in run.structures[-1].joints)


def test_a_small_lift_beside_a_neighbour_is_no_joint():
    run = infer(observe([Thing([box()], up_and_down(by=0.04)), Thing([box()], resting(0.08))], 4))
    assert run.motions == ["lift", "place"]
    assert not run.of("joint", "compound")


@pytest.mark.parametrize("shape", Shape)
def test_the_nearest_point_is_as_far_as_the_part_says(shape):
    rng = np.random.default_rng(1)
    size = {Shape.BOX: (0.3, 0.5, 0.8), Shape.SPHERE: (0.3, 0.3, 0.3)}.get(shape, (0.3, 0.3, 0.8))
    part, points = Part(shape, pose(*rng.normal(size=6)), np.array(size)), rng.normal(0, 0.4, (200, 3))
    points = transform(part.pose, points)
    gaps = [np.linalg.norm(point - Solid(part).nearest(point.tolist())) for point in points]
    np.testing.assert_allclose(gaps, np.maximum(part.distance(points), 0), atol=1e-9)


def test_crossed_rods_touch_and_the_upper_stands_on_the_lower():
    lower, upper = Solid(rod()), Solid(rod().moved(pose(0.05, 0.04, 0.026, *unit((0, 0, 1)))))
    assert touch([upper], [lower], 0.002)
    assert not touch([upper], [lower], 0.0005)
    assert stands_on([upper], [lower], UP, 0.004)
    assert not stands_on([lower], [upper], UP, 0.004)
