"""The things that are found with no hint, at the start and later."""

from dataclasses import replace

import numpy as np
import pytest
from sighted import BRICK, CAN, CARTON, ONE_EYE, SMALL, assert_models, modeler_of, verged_rig

from benchmarks.footage import printed, rectangle_round, silhouette, with_depth
from eea_perception import ignoring
from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_prints import hits_of
from eea_perception.experiments.filming_scenes import BLUE, dumbbell, gripper, look_at, moved, solid, stack
from eea_perception.segmentation.candidate import Candidate
from eea_perception.segmentation.masks import grown


def reasons_in(observation):
    return " ".join(rejection.reason for rejection in observation.rejections)


def watch(pairs):
    modeler = modeler_of("auto")
    return [modeler.update(replace(pair, stamp=n / 30)) for n, pair in enumerate(pairs)]


@pytest.mark.parametrize("camera", ["stereo", "verged", "depth", "one"])
def test_each_thing_is_found_and_not_the_arm(camera):
    scene = [CAN, BRICK, *dumbbell(), *gripper((0.02, -0.02, 0.12))]
    pair = Studio({"verged": verged_rig(), "one": ONE_EYE}.get(camera)).film(0, scene)
    (seen,) = watch([with_depth(pair, scene) if camera == "depth" else pair])
    if camera == "one":
        assert sorted(len(group.parts) for group in seen.groups) == [1, 1, 3]
    else:
        assert_models(seen, [[CAN], [BRICK], dumbbell()])


@pytest.mark.parametrize("grey", [False, True])
def test_an_arm_that_touches_the_table_is_left_out_and_that_is_said(grey):
    (seen,) = watch([Studio(grey=grey).film(0, gripper((0, 0, 0.011), gap=0.06))])
    assert not seen.groups
    assert "reaches in" in reasons_in(seen) and seen.rejections[-1].standing


def test_a_hand_on_the_table_is_left_out():
    hand = solid("capsule", (0.05, 0.05, 0.14), (0.1, 0, 0.025), (0, np.pi / 2, 0), (0.85, 0.62, 0.5))
    sleeve = solid("cylinder", (0.08, 0.08, 0.6), (0.43, 0, 0.12), (0, 1.25, 0), (0.2, 0.2, 0.22))
    assert_models(watch([Studio().film(0, [CAN, hand, sleeve])])[0], [[CAN]])


def test_flat_prints_and_what_is_beyond_the_workspace_are_turned_down():
    pair = Studio().film(0, [CAN, BRICK, solid("box", (0.1, 0.1, 0.0005), (0, -0.05, 0))])
    seen = modeler_of("auto", workspace=(0, -1, -1, 1, 1, 1)).update(pair)
    assert_models(seen, [[BRICK]])
    assert "flat" in reasons_in(seen) and "workspace" in reasons_in(seen)


@pytest.mark.parametrize("grey", [False, True])
def test_a_printed_thing_is_found_whole(grey):
    assert_models(watch([printed(Studio(grey=grey), [CARTON])])[0], [[CARTON]])


def test_things_with_a_like_print_are_found_apart():
    things = [CARTON, CAN, *moved([CAN], (0.35, 0, 0))]
    assert_models(watch([printed(Studio(), things)])[0], [[thing] for thing in things])


def test_black_grey_and_white_things_are_found():
    things = [
        replace(part, colour=(level,) * 3) for part, level in ((CAN, 0.1), (CARTON, 0.55), (BRICK, 0.95))
    ]
    assert_models(watch([Studio().film(0, things)])[0], [[thing] for thing in things], 0.7)


def test_things_are_found_from_straight_above():
    pair = Studio(pose=look_at((0, -0.05, 0.75), (0, 0, 0), 0.12)).film(0, [CAN, BRICK])
    assert_models(watch([pair])[0], [[CAN], [BRICK]])


@pytest.mark.parametrize(("spec", "table"), [("auto", True), ("scene", False)])
def test_stacked_things_of_different_colours_come_apart(spec, table):
    assert_models(modeler_of(spec).update(Studio(table=table).film(0, stack())), [[part] for part in stack()])


def test_what_another_target_names_is_not_repeated():
    ball = solid("sphere", 0.07, (0, 0, 0.035))
    pair = Studio().film(0, [CAN, BRICK, ball])
    targets = ["auto", "red", rectangle_round([CAN], pair)]
    seen = modeler_of(*targets).update(pair)
    assert sorted(group.target for group in seen.groups) == sorted(targets)
    assert_models(seen, [[CAN], [BRICK], [ball]])


@pytest.mark.parametrize("late", [BRICK, CARTON], ids=["vivid", "grey"])
def test_a_later_arrival_is_modelled_within_a_second_for_one_more_look(late):
    studio = Studio(SMALL)
    seen = watch([studio.film(0, [CAN, late] if n > 8 else [CAN]) for n in range(45)])
    assert_models(seen[39], [[CAN], [late]], 0.7)
    assert sum(observation.pixels == 2 * 400 * 300 for observation in seen) == 2


def test_a_passing_arm_and_dimming_light_cost_no_look():
    studio = Studio(SMALL)
    arm = [gripper((0.2 - 0.004 * n, -0.1, 0.02)) for n in range(45)]
    seen = watch([studio.film(0, [CAN, *arm[n]], brightness=1 - n / 150) for n in range(45)])
    assert_models(seen[-1], [[CAN]])
    assert not any(observation.rejections for observation in seen[1:])
    assert np.median([observation.pixels for observation in seen]) < 0.02 * 2 * 400 * 300


def test_coloured_fingers_that_come_later_are_not_things():
    studio, arm = Studio(SMALL), gripper((0.05, 0, 0.011), gap=0.05)
    arm = [replace(part, size=part.size * (2, 1, 1), colour=BLUE) for part in arm[:2]] + arm[2:]
    assert_models(watch([studio.film(0, [CAN])] * 3 + [studio.film(0, [CAN, *arm])] * 70)[-1], [[CAN]])


def test_a_thing_that_the_arm_brings_is_modelled_once_the_arm_has_left():
    studio, arm = Studio(SMALL), gripper((0.17, 0.08, 0.04), gap=0.07)
    scenes = [([CAN], 3), ([CAN, BRICK, *arm], 22), ([CAN, BRICK], 40)]
    pairs = [pair for parts, frames in scenes for pair in [studio.film(0, parts)] * frames]
    assert_models(watch(pairs)[-1], [[CAN], [BRICK]])


@pytest.mark.parametrize(("size", "channels"), [((8, 6), 3), ((64, 48), 1), ((333, 77), 3)])
def test_blank_and_garbage_frames_give_nothing(size, channels):
    random, rig = np.random.default_rng(4), pinhole_rig(*size, size[0], 0.1)
    shape = (size[1], size[0], channels)
    frames = [tuple(random.integers(0, 256, (2, *shape), np.uint8)), (np.zeros(shape, np.uint8),) * 2]
    seen = watch([StereoPair(0, images, rig) for images in frames for _ in range(45)])
    assert not any(observation.groups for observation in seen)
    assert "picture is black" in reasons_in(seen[-1])


def test_vivid_fingers_on_the_table_at_the_start_are_not_things():
    arm = gripper((0.05, 0, 0.011), gap=0.06)
    arm = [replace(part, size=part.size * (2, 1, 1), colour=BLUE) for part in arm[:2]] + arm[2:]
    assert_models(watch([Studio().film(0, [CAN, *moved(arm, turn=(0, 0, 1.2))])])[0], [[CAN]])


def test_a_carton_that_the_arm_leans_on_is_found():
    assert_models(watch([printed(Studio(), [CARTON], gripper((0, 0.03, 0.1), gap=0))])[0], [[CARTON]], 0.7)


def test_a_grey_dumbbell_is_one_thing():
    (group,) = watch([Studio(grey=True).film(0, dumbbell())])[0].groups
    assert sorted(one.part.shape for one in group.parts) == sorted(part.shape for part in dumbbell())


def test_a_thing_is_modelled_within_a_second_while_the_arm_that_brought_it_moves_beside_it():
    studio = Studio(SMALL)
    arms = [gripper((0.17 - 0.002 * n, 0.08, 0.06 + 0.003 * n), gap=0.09) for n in range(30)]
    scenes = [[CAN]] * 3 + [[CAN, BRICK, *arm] for arm in arms]
    assert_models(watch(studio.film(0, parts) for parts in scenes)[-1], [[CAN], [BRICK]], 0.7)


@pytest.mark.parametrize("target", ["auto", "blue"])
def test_what_the_robots_mask_covers_is_no_thing_whatever_the_target(target):
    pair = Studio().film(0, [CAN, BRICK])
    seen = modeler_of(target).update(ignoring(pair, silhouette([BRICK], pair.cameras[0])))
    assert_models(seen, [[CAN]] * (target == "auto"))
    assert "the robot's" in reasons_in(seen)


def test_a_thing_in_front_of_the_robot_is_kept():
    pair = Studio().film(0, [CAN])
    behind = replace(pair, ignored=lambda eye: np.full((480, 640), 1.2, np.float32))
    assert_models(watch([behind])[0], [[CAN]])


def test_an_arm_is_left_out_where_no_support_shows():
    arm = [replace(part, colour=(0.3, 0.3, 0.3)) for part in gripper((0.02, -0.02, 0.03), gap=0.05)]
    scene = [CAN, BRICK, *arm]
    assert_models(watch([Studio(table=False).film(0, scene)])[0], [[CAN], [BRICK]])


@pytest.mark.parametrize("span", [0.18, None], ids=["dumbbell", "two balls"])
def test_the_pieces_on_either_side_of_a_gripper_are_one_thing_only_if_they_meet(span):
    balls = [solid("sphere", 0.07, (x, 0, 0.035)) for x in (-0.055, 0.055)]
    fingers = gripper((0, 0, 0.011), gap=0.03)
    fingers = [replace(part, size=part.size * (2, 1, 1)) for part in fingers[:2]] + fingers[2:]
    (seen,) = watch([Studio().film(0, [*(dumbbell(span=span) if span else balls), *fingers])])
    assert_models(seen, [dumbbell(span=span)] if span else [[ball] for ball in balls])


@pytest.mark.parametrize(("behind", "steps"), [(0.0, False), (0.1, True)])
def test_depth_tells_two_things_in_a_row_from_two_pieces_of_one_face(behind, steps):
    things = [solid("box", (0.08, 0.05, 0.1), at) for at in ((-0.04, 0, 0.05), (0.04, behind, 0.05))]
    pair = with_depth(Studio().film(0, things), things)
    owners = hits_of(things, pair.cameras[0])[0]
    left, right = (Candidate(grown(owners == n, 2), pair, 1.0) for n in range(2))
    assert left.steps_from(right) == right.steps_from(left) == steps
