"""Things that a rectangle, a pixel or a mask points out, cut out by the real network."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from shapes import parts_in
from sighted import BRICK, CAN, CARTON, SMALL, assert_models, modeler_of, verged_rig

from benchmarks.footage import printed, rectangle_round, silhouette, with_depth
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import hammer, moved, solid
from eea_perception.segmentation.edges import has_dots


@pytest.mark.parametrize("camera", ["stereo", "verged", "grey", "depth"])
def test_a_rectangle_gives_a_printed_can_as_one_cylinder(camera):
    studio = Studio(verged_rig() if camera == "verged" else None, grey=camera == "grey")
    pair = printed(studio, [CAN], [BRICK])
    pair = with_depth(pair, [CAN, BRICK]) if camera == "depth" else pair
    seen = modeler_of(rectangle_round([CAN], pair)).update(pair)
    assert [part.shape for part in parts_in(seen)] == [CAN.shape]
    assert_models(seen, [[CAN]], 0.85)
    assert not seen.rejections


def test_a_grey_hammer_comes_out_as_two_parts():
    parts = [replace(part, colour=(0.35,) * 3) for part in moved(hammer(), turn=(0, 0, 0.3))]
    pair = Studio().film(0, parts)
    seen = modeler_of(rectangle_round(parts, pair)).update(pair)
    assert len(parts_in(seen)) == 2
    assert_models(seen, [parts], 0.7)


def test_a_pixel_gives_the_whole_thing_under_it():
    pair = printed(Studio(), [CARTON])
    x, y = pair.cameras[0].project(CARTON.position)[0]
    seen = modeler_of(f"point:{x},{y}").update(pair)
    assert_models(seen, [[CARTON]])
    true_box = [int(number) for number in rectangle_round([CARTON], pair, 0)[4:].split(",")]
    assert seen.groups[0].bbox == pytest.approx(true_box, abs=3)


def test_a_rectangle_picks_one_of_two_alike_however_the_eyes_are_exposed():
    balls = [solid("sphere", 0.06, (x, 0, 0.03)) for x in (-0.05, 0.05)]
    pair = Studio().film(0, balls)
    pair = replace(pair, images=(pair.images[0], (0.7 * pair.images[1]).astype(np.uint8)))
    assert_models(modeler_of(rectangle_round(balls[1:], pair)).update(pair), [balls[1:]])


def test_a_rectangle_round_nothing_says_so_and_stands_until_it_is_met():
    studio = Studio(SMALL, table=False)
    spec = rectangle_round([BRICK], studio.film(0, [BRICK]))
    modeler = modeler_of(spec)
    seen = [modeler.update(studio.film(n / 30, [BRICK] * (n > 4))) for n in range(40)]
    (rejection,) = seen[4].rejections
    assert (rejection.target, rejection.standing) == (spec, True)
    assert "differs from its surroundings" in rejection.reason
    assert not seen[-1].rejections
    assert_models(seen[-1], [[BRICK]], 0.7)


def test_a_thing_with_no_depth_readings_or_beyond_the_workspace_is_turned_down_with_the_reason():
    pair = with_depth(Studio(SMALL).film(0, [BRICK]), [BRICK])
    spec = rectangle_round([BRICK], pair)
    blind = modeler_of(spec).update(replace(pair, depth=0 * pair.depth))
    beyond = modeler_of(spec, workspace=(-1, -1, -1, 0, 1, 1)).update(pair)
    assert not blind.groups and "no readings" in blind.rejections[0].reason
    assert not beyond.groups and "workspace" in beyond.rejections[0].reason


def test_a_colour_is_placed_by_a_depth_camera():
    pair = with_depth(Studio(SMALL).film(0, [BRICK]), [BRICK])
    assert_models(modeler_of("blue").update(pair), [[BRICK]], 0.85)


@pytest.mark.parametrize("eyes", [1, 2])
def test_each_patch_of_a_mask_is_a_thing_also_when_it_comes_later(eyes):
    studio, modeler = Studio(SMALL), modeler_of("mask:folder")

    def film(parts):
        pair = studio.film(0, [BRICK, *parts])
        masks = tuple(silhouette(parts, camera).astype(np.uint8) for camera in pair.cameras[:eyes])
        return replace(pair, masks=masks)

    pairs = [film([CAN])] * 4 + [film([CAN, CARTON])] * 40
    seen = [modeler.update(replace(pair, stamp=n / 30)) for n, pair in enumerate(pairs)]
    assert_models(seen[0], [[CAN]])
    assert_models(seen[-1], [[CAN], [CARTON]], 0.7)


@pytest.mark.parametrize("brightness", [0, 25, 120])
def test_a_projector_s_dots_are_known_however_faint(brightness):
    image = printed(Studio(grey=True), [CARTON]).images[0] // 2
    dots = cv2.GaussianBlur((np.random.default_rng(0).random(image.shape[:2]) < 0.02) * 4.0, (0, 0), 0.8)
    lit = (image + brightness * dots[..., None]).clip(0, 255).astype(np.uint8)
    assert has_dots(lit) == (brightness > 0)


@pytest.mark.parametrize("size", [(0.05, 0.09, 0.15), (0.09, 0.05, 0.15)], ids=["narrow side", "broad side"])
def test_a_bottles_neck_shows_how_deep_it_is(size):
    bottle = [solid("box", size, (0, 0, 0.075)), solid("cylinder", (0.025, 0.025, 0.05), (0, 0, 0.175))]
    pair = printed(Studio(), bottle)
    assert_models(modeler_of(rectangle_round(bottle, pair)).update(pair), [bottle], 0.75)
