"""What one camera's pictures say of a thing's height, given its true outline."""

from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks.footage import printed
from eea_perception.camera.rig import pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import gripper, look_at, moved, solid
from eea_perception.motion.one_camera import shows_on
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.outline import polygons
from eea_perception.scene.geometry import inverse, make_pose, rotation_from_vector
from eea_perception.segmentation.verticals import up_in
from eea_perception.tracking.altimeter import Altimeter
from eea_perception.tracking.co_motion import Shot

RIG, UP, FPS = pinhole_rig(320, 240, 300), np.array((0.0, 0, 1)), 10
CARTON = solid("box", (0.08, 0.05, 0.06), (0, 0, 0.03), (0, 0, 0.3))
HOME, ABOVE, ALOFT = (0, 0, 0), (0, 0, 0.3), (0, 0, 0.1)


@cache
def studio_at(pitch):
    return Studio(
        RIG, look_at(0.7 * np.array((0, -np.cos(np.radians(pitch)), np.sin(np.radians(pitch)))), HOME)
    )


@cache
def shot_of(place, hand, pitch):
    """`hand` is the gripper's place. Its palm is printed too, as a real one has corners."""
    studio, (carton,) = studio_at(pitch), moved([CARTON], place)
    *fingers, palm, wrist = moved(gripper((0, 0, 0.04), gap=0.06), hand)
    pair = printed(studio, [carton, palm], [*fingers, wrist])
    (outline,) = polygons(genes_of([carton]), pair.cameras[0])
    return Shot(0.0, pair.images[0], pair.cameras[0], outline)


def held(start, end, frames=8):
    return [(place, place) for place in map(tuple, np.linspace(start, end, frames + 1)[1:].round(4))]


def let_go(place, frames=7):
    return [(place, tuple(np.add(place, (0, 0, 0.08 * min(n, 3))))) for n in range(frames)]


GRASP = [(HOME, ABOVE), (HOME, HOME)]


def watch(script, pitch=35, is_named=True):
    """The altimeter, and its elevation in each frame."""
    first, *rest = (shot_of(*step, pitch)._replace(stamp=n / FPS) for n, step in enumerate(script))
    altimeter, elevations = Altimeter(first, CARTON.position + script[0][0], UP), []
    altimeter.attachment = None if is_named else altimeter.attachment
    for shot in rest:
        altimeter.update(shot)
        elevations.append(altimeter.elevation)
    return altimeter, elevations


@pytest.mark.parametrize("pitch", [20, 35, 55])
def test_a_lift_is_measured_and_dated(pitch):
    last = watch([*GRASP, *held(HOME, ALOFT)], pitch)[1][-1]
    assert last.is_aloft
    assert last.height == pytest.approx(0.1, abs=0.035)
    assert last.left_at == pytest.approx(0.1, abs=0.11)


def test_a_lift_that_goes_down_the_picture_after_its_start_is_one():
    script = [*GRASP, *held(HOME, (0, 0, 0.03), 3), *held((0, 0, 0.03), (0, -0.16, 0.1))]
    assert shot_of(*script[-1], 35).middle[1] > shot_of(*script[4], 35).middle[1]
    assert watch(script)[1][-1].is_aloft


@pytest.mark.parametrize("pitch", [20, 35, 55])
@pytest.mark.parametrize("to", [(0, 0.2, 0), (0.12, 0.12, 0), (-0.15, 0, 0), (0, -0.14, 0)])
def test_a_thing_that_is_dragged_any_way_is_never_aloft(to, pitch):
    assert not any(one.is_aloft for one in watch([*GRASP, *held(HOME, to)], pitch)[1])


def test_a_camera_that_only_seems_to_rise_lifts_nothing():
    still = shot_of(HOME, HOME, 35)
    altimeter = Altimeter(still, CARTON.position, UP)
    altimeter.attachment = None
    for n in range(1, 16):
        altimeter.update(
            still._replace(stamp=n / FPS, camera=still.camera.moved(make_pose((0, 0, 0.015 * n))))
        )
        assert not altimeter.elevation.is_aloft


def test_it_stays_aloft_while_it_hangs_in_the_gripper():
    assert watch([*GRASP, *held(HOME, ALOFT), *[(ALOFT, ALOFT)] * 15])[1][-1].is_aloft


@pytest.mark.parametrize("level", [0, 0.06])
def test_it_is_placed_where_it_is_let_go(level):
    there = (0.05, 0, level)
    last = watch([*GRASP, *held(HOME, ALOFT), *held(ALOFT, there, 6), *let_go(there, 9)])[1][-1]
    assert not (last.is_aloft or last.has_fallen)
    assert last.level == pytest.approx(level, abs=0.025)
    assert last.landed_at == pytest.approx(1.5, abs=0.11)


def test_what_goes_down_without_its_hand_has_fallen():
    fall = [((0, 0, height), ALOFT) for height in (0.06, 0, 0, 0, 0, 0)]
    last = watch([*GRASP, *held(HOME, ALOFT), *fall])[1][-1]
    assert last.has_fallen and not last.is_aloft


def test_what_nobody_named_is_lifted_only_after_something_has_come_to_it():
    assert watch([*GRASP, *held(HOME, ALOFT)], is_named=False)[1][-1].is_aloft
    altimeter, elevations = watch([(HOME, HOME)] * 2 + held(HOME, ALOFT), is_named=False)
    assert altimeter.attachment.is_attached
    assert not any(one.is_aloft for one in elevations)


def test_what_has_moved_by_itself_is_not_lifted_after_it_has_come_home():
    aside = (0.1, 0, 0)
    alone = [(place, ABOVE) for place, _ in held(aside, HOME)]
    script = [(HOME, (0.05, 0, 0)), *[(p, (p[0] + 0.05, 0, 0)) for p, _ in held(HOME, aside)], *alone, *GRASP]
    assert not any(one.is_aloft for one in watch([*script, *held(HOME, ALOFT)], is_named=False)[1])


@pytest.mark.parametrize(("pitch", "roll"), [(15, 0), (30, 5), (50, -4), (65, 0)])
def test_up_is_found_from_the_lines_of_a_room(pitch, roll):
    camera, random = pinhole_rig(640, 480, 550).cameras[0], np.random.default_rng(pitch)
    pose = studio_at(pitch).pose @ make_pose(rotation=rotation_from_vector((0, 0, np.radians(roll))))
    image, ways = np.full((480, 640, 3), 200, np.uint8), rotation_from_vector((0, 0, 0.5)).T
    for n, start in enumerate(random.uniform((-0.35, -0.2, 0), (0.35, 0.3, 0.05), (36, 3))):
        ends = camera.moved(pose).project(np.array([start, start + 0.14 * ways[n % 3]]))
        cv2.line(image, *np.rint(16 * ends).astype(int).tolist(), (40, 40, 40), 2, cv2.LINE_AA, 4)
    assert up_in(image, camera) @ inverse(pose)[:3, 2] > np.cos(np.radians(4))


def test_a_blank_picture_is_taken_to_look_down():
    up = up_in(np.full((240, 320, 3), 128, np.uint8), RIG.cameras[0])
    assert np.degrees(np.arcsin(-up[2])) == pytest.approx(41, abs=3)


@pytest.mark.parametrize(
    ("thing", "is_raised", "is_on"),
    [
        ((110, 70, 40, 40), True, True),  # stacked
        ((110, 95, 40, 40), False, True),  # in a bowl
        ((110, 70, 40, 40), False, False),  # behind
        ((110, 140, 40, 40), False, False),  # before
        ((170, 95, 40, 40), True, False),  # beside
    ],
)
def test_a_thing_is_on_what_shows_under_its_foot(thing, is_raised, is_on):
    assert shows_on(thing, (100, 100, 60, 60), is_raised) == is_on
