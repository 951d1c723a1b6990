"""The things that are found with no hint, at the start and later."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from sighted import (
    BRICK,
    CAN,
    CARTON,
    ONE_EYE,
    assert_finds,
    follow,
    look,
    overlap,
    printed,
    rectangle_round,
    setting_of,
    verged_rig,
)

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.errors import InputError
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import (
    BLUE,
    GREEN,
    dumbbell,
    gripper,
    look_at,
    solid,
    stack,
)
from eea_perception.segmentation.finder import Finder


@pytest.mark.parametrize("rig", [None, verged_rig(), ONE_EYE], ids=["plain", "verged", "one"])
def test_auto_finds_each_thing_and_not_the_arm(rig):
    pair = Studio(rig).film(0, [CAN, BRICK, *dumbbell(), *gripper((0.02, -0.02, 0.12))])
    assert_finds(look("auto", pair), [[CAN], [BRICK], dumbbell()], pair, 0.85)


@pytest.mark.parametrize("grey", [False, True])
def test_auto_leaves_out_an_arm_that_touches_the_table(grey):
    pair = Studio(grey=grey).film(0, gripper((0, 0, 0.011), gap=0.06))
    assert look("auto", pair) == []


def test_auto_leaves_out_a_hand_on_the_table():
    skin = (0.85, 0.62, 0.5)
    hand = solid("capsule", (0.05, 0.05, 0.14), (0.1, 0, 0.025), (0, np.pi / 2, 0), skin)
    sleeve = solid("cylinder", (0.08, 0.08, 0.6), (0.43, 0, 0.12), (0, 1.25, 0), (0.2, 0.2, 0.22))
    pair = Studio().film(0, [CAN, hand, sleeve])
    assert_finds(look("auto", pair), [[CAN]], pair)


def test_auto_leaves_out_flat_prints_and_what_is_beyond_the_workspace():
    sticker = solid("box", (0.1, 0.1, 0.0005), (0, -0.05, 0))
    pair = Studio().film(0, [CAN, BRICK, sticker])
    assert_finds(look("auto", pair), [[CAN], [BRICK]], pair)
    assert_finds(look("auto", pair, (0, -1, -1, 1, 1, 1)), [[BRICK]], pair)


@pytest.mark.parametrize("grey", [False, True])
def test_auto_finds_a_printed_thing_whole(grey):
    pair = printed(Studio(grey=grey), CARTON)
    assert_finds(look("auto", pair), [[CARTON]], pair, 0.8 if grey else 0.9)


@pytest.mark.parametrize("colour", [(0.55, 0.55, 0.55), (0.1, 0.1, 0.1), (0.95, 0.95, 0.95)])
def test_auto_finds_colourless_things(colour):
    carton = replace(CARTON, colour=colour)
    pair = Studio().film(0, [carton, CAN])
    assert_finds(look("auto", pair), [[carton], [CAN]], pair, 0.9)


def test_auto_finds_things_from_straight_above():
    pair = Studio(pose=look_at((0, -0.05, 0.75), (0, 0, 0), 0.12)).film(0, [CAN, BRICK])
    assert_finds(look("auto", pair), [[CAN], [BRICK]], pair, 0.9)


@pytest.mark.parametrize(("spec", "table"), [("auto", True), ("scene", True), ("scene", False)])
def test_stacked_things_of_different_colours_come_apart(spec, table):
    lower, upper = stack()
    pair = Studio(table=table).film(0, [lower, upper])
    sightings = look(spec, pair)
    assert len(sightings) == 2
    for eye, camera in enumerate(pair.cameras):
        masks = [sighting.masks[eye] for sighting in sightings]
        assert overlap(masks[0] | masks[1], [lower, upper], camera) > 0.93
        assert (masks[0] & masks[1]).sum() < 0.03 * masks[0].sum()


def test_a_thing_that_another_cuts_in_two_is_one_and_two_apart_are_two():
    bar = solid("box", (0.2, 0.04, 0.04), (0, 0.06, 0.02))
    post = solid("box", (0.025, 0.025, 0.12), (0, 0, 0.06), colour=GREEN)
    assert len(look("scene", Studio().film(0, [bar, post]))) == 2
    halves = [solid("box", (0.08, 0.04, 0.04), (x, 0.06, 0.02)) for x in (-0.055, 0.055)]
    assert len(look("scene", Studio().film(0, halves))) == 2


@pytest.mark.parametrize("table", [True, False])
def test_open_ground_and_shadows_hide_nothing(table):
    for sighting in look("scene", Studio(table=table).film(0, [CAN, BRICK, *stack()[:1]])):
        assert not any(
            (mask & hidden).any() for mask, hidden in zip(sighting.masks, sighting.hidden, strict=False)
        )


def test_auto_does_not_repeat_what_another_target_names():
    pair = Studio().film(0, [CAN, BRICK, solid("sphere", 0.07, (0, 0, 0.035))])
    finder = Finder(["auto", "red", rectangle_round([CAN], pair)])
    sightings = finder.look(pair, setting_of(pair), lambda: [[], []])
    assert_finds(sightings, [[CAN], [BRICK]], pair)


@pytest.mark.parametrize(
    ("rig", "grey"), [(None, False), (ONE_EYE, False), (None, True)], ids=["two", "one", "grey"]
)
def test_a_later_arrival_is_learnt_once_and_cheaply(rig, grey):
    studio = Studio(rig, grey=grey)
    pairs = [studio.film(n, [CAN, BRICK] if n > 8 else [CAN]) for n in range(60)]
    found, pixels = follow(Finder(["auto"]), pairs, [CAN])
    assert_finds(found, [[BRICK]], pairs[-1], 0.7 if grey else 0.93)
    assert sum(count > 0.01 * 640 * 480 for count in pixels) == 2


def test_a_passing_arm_and_dimming_light_teach_nothing():
    studio = Studio()
    arm = [gripper((0.2 - 0.006 * min(n, 30), -0.1, 0.02)) for n in range(60)]
    pairs = [studio.film(n, [CAN, *arm[n]], brightness=1 - n / 150) for n in range(60)]
    found, pixels = follow(Finder(["auto"]), pairs, [CAN])
    assert not found and max(pixels[1:]) < 0.01 * 640 * 480


@pytest.mark.parametrize("rig", [None, ONE_EYE], ids=["two", "one"])
def test_coloured_fingers_that_come_later_are_not_things(rig):
    studio, arm = Studio(rig), gripper((0.05, 0, 0.011), gap=0.05)
    arm = [replace(part, size=part.size * (2, 1, 1), colour=BLUE) for part in arm[:2]] + arm[2:]
    pairs = [studio.film(n, [CAN, *arm * (n > 2)]) for n in range(40)]
    assert follow(Finder(["auto"]), pairs, [CAN])[0] == []


def test_a_thing_that_the_arm_brings_is_learnt_once_the_arm_has_left():
    studio, arm = Studio(), gripper((0.17, 0.08, 0.04), gap=0.07)
    pairs = [studio.film(n, [CAN, *[BRICK] * (n > 2), *arm * (2 < n < 25)]) for n in range(70)]
    assert_finds(follow(Finder(["auto"]), pairs, [CAN])[0], [[BRICK]], pairs[-1])


def clutter(ball_at=None):
    patches = np.random.default_rng(3).integers(30, 220, (40, 54, 1)) * np.ones(3)
    image = cv2.resize(patches.astype(np.uint8), (320, 240), interpolation=cv2.INTER_NEAREST)
    if ball_at:
        cv2.circle(image, ball_at, 20, (30, 30, 200), -1)
    return StereoPair(0, (image,), pinhole_rig(320, 240, 300))


def test_with_one_camera_in_clutter_what_moves_is_learnt():
    found, _ = follow(Finder(["auto"]), [clutter((80, 120))] * 3 + [clutter((200, 110))] * 70)
    assert len(found) == 1
    assert np.argwhere(found[0].masks[0]).mean(axis=0) == pytest.approx((110, 200), abs=1)


def test_with_one_camera_in_still_clutter_the_user_is_told_what_to_give():
    with pytest.raises(InputError, match="--target box:"):
        follow(Finder(["auto"]), [clutter()] * 70)


@pytest.mark.parametrize("size", [(8, 6), (64, 48), (333, 77), (320, 240)])
@pytest.mark.parametrize("channels", [1, 3])
def test_blank_and_garbage_frames_give_nothing(size, channels):
    random, rig = np.random.default_rng(4), pinhole_rig(*size, size[0], 0.1)
    shape = (size[1], size[0], channels)
    noise = [tuple(random.integers(0, 256, shape, np.uint8) for _ in range(2)) for _ in range(2)]
    blanks = [(np.full(shape, level, np.uint8),) * 2 for level in (0, 255)]
    for frames in (blanks + noise, noise + blanks):
        pairs = [StereoPair(0, images, rig) for images in frames for _ in range(14)]
        assert follow(Finder(["auto"]), pairs)[0] == []
