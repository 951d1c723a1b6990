"""The support surface, and the things that rectangles and masks point out."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from sighted import (
    BRICK,
    CAN,
    CARTON,
    ONE_EYE,
    UP,
    assert_finds,
    follow,
    look,
    overlap,
    printed,
    rectangle_round,
    silhouette,
    verged_rig,
)

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.errors import InputError
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import (
    GREEN,
    dumbbell,
    look_at,
    moved,
    solid,
    stack,
)
from eea_perception.segmentation.finder import Finder
from eea_perception.segmentation.masks import grown, ring_of, share_in
from eea_perception.segmentation.support import find_support
from eea_perception.segmentation.colour_table import EVEN, odds_of


@pytest.mark.parametrize(
    "rig", [None, verged_rig(), pinhole_rig(1280, 720, 900, 0.06)], ids=["plain", "verged", "large"]
)
@pytest.mark.parametrize("up", [UP, None, (0.1, 0, 1)], ids=["known", "unknown", "wrong"])
def test_the_surface_is_measured_within_its_stated_error(rig, up):
    support = find_support(Studio(rig).film(0, [CAN, *stack()]), None if up is None else np.array(up))
    assert np.degrees(np.arccos(min(support.normal @ UP, 1))) < 0.5
    assert abs(support.height_of((0, 0, 0))) < 3 * support.std < 0.005


def test_no_surface_is_better_than_a_wrong_one():
    assert find_support(Studio(ONE_EYE).film(0, stack()), UP) is None
    for up in (UP, None):
        assert find_support(Studio(table=False).film(0, [CAN, *stack()]), up) is None
    facing = Studio(pose=look_at((0, -0.02, 0.7), (0, 0, 0)), anchor="camera").film(0, [])
    assert find_support(facing, None) is None
    assert find_support(facing, np.array((0, -1.0, 0))) is None


@pytest.mark.parametrize("rig", [None, verged_rig(), ONE_EYE], ids=["plain", "verged", "one"])
@pytest.mark.parametrize("parts", [dumbbell(), [CARTON]], ids=["dumbbell", "grey"])
def test_a_rectangle_gives_the_thing_without_its_shadow(rig, parts):
    pair = Studio(rig).film(0, [*parts, BRICK])
    assert_finds(look(rectangle_round(parts, pair), pair), [parts], pair)


def test_a_rectangle_gives_the_whole_of_a_printed_thing():
    pair = printed(Studio(), CARTON)
    assert_finds(look(rectangle_round([CARTON], pair), pair), [[CARTON]], pair)


def test_a_rectangle_picks_one_of_two_alike_in_both_eyes_however_they_are_exposed():
    balls = [solid("sphere", 0.06, (x, 0, 0.03)) for x in (-0.05, 0.05)]
    pair = Studio().film(0, balls)
    pair = replace(pair, images=(pair.images[0], cv2.convertScaleAbs(pair.images[1], alpha=0.7)))
    for ball in balls:
        assert_finds(look(rectangle_round([ball], pair), pair), [[ball]], pair)


def test_a_rectangle_round_nothing_is_refused():
    with pytest.raises(InputError, match="differs from its surroundings"):
        look("box:100,100,60,60", Studio(table=False).film(0, []))


def test_learnt_tables_find_the_thing_again_in_dimmer_light():
    studio = Studio()
    pair = studio.film(0, dumbbell())
    (sighting,) = look(rectangle_round(dumbbell(), pair), pair)
    raised = moved(dumbbell(), (0, 0.1, 0.15), (0, 0, 0.4))
    later = studio.film(1, raised, brightness=0.6)
    for (image, table), camera in zip(sighting.target.views(later), later.cameras, strict=True):
        assert overlap(odds_of(table, image) > EVEN, raised, camera) > 0.9


def test_most_of_an_occluders_edge_is_marked_and_the_true_outline_is_not():
    ball = solid("sphere", 0.16, (0, 0.08, 0.08))
    post = solid("box", (0.06, 0.03, 0.25), (-0.07, -0.05, 0.125), colour=GREEN)
    pair = printed(Studio(), post, [ball])
    (sighting,) = look(rectangle_round([ball], pair), pair)
    for mask, hidden, camera in zip(sighting.masks, sighting.hidden, pair.cameras, strict=True):
        rim = ring_of(mask, 0, 1)
        shared = rim & grown(silhouette([post], camera), 1)
        assert share_in(silhouette([post], camera), mask) < 0.05
        assert hidden[shared].mean() > 0.6 and hidden[rim & ~shared].mean() < 0.2


def card_on_clutter(shift, turn=0.0, scale=1.0, covered=0):
    """A grey patterned card before a background of the same greys, and its true mask."""
    random = np.random.default_rng(5)
    image = cv2.resize(random.integers(20, 240, (9, 12), np.uint8), (480, 360), interpolation=cv2.INTER_CUBIC)
    card = cv2.resize(random.integers(20, 240, (12, 12), np.uint8), (96, 96), interpolation=cv2.INTER_NEAREST)
    place = cv2.getRotationMatrix2D((48, 48), turn, scale)
    place[:, 2] += np.add((100, 150), shift)
    cv2.warpAffine(card, place, (480, 360), image, borderMode=cv2.BORDER_TRANSPARENT)
    image[:, :covered] = 90
    return image[..., None], cv2.warpAffine(np.full_like(card, 255), place, (480, 360)) > 127


def test_a_printed_thing_is_followed_by_its_pattern_hidden_and_found_again():
    rig = pinhole_rig(480, 360, 400)
    (sighting,) = look("box:100,150,96,96", StereoPair(0, card_on_clutter((0, 0))[:1], rig))

    def agreement(stamp, *placing, **more):
        image, truth = card_on_clutter(*placing, **more)
        seen, table = sighting.target.views(StereoPair(stamp, (image,), rig))[0]
        mask = odds_of(table, seen) > EVEN
        return (mask & truth).sum() / (mask | truth).sum()

    assert min(agreement(n, (8 * n, -5 * n), 2.0 * n, 1 + 0.02 * n) for n in range(1, 11)) > 0.88
    assert agreement(11, (80, -50), 20.0, 1.2, covered=480) == 0
    assert max(agreement(n, (200, 20), 20.0, 1.2) for n in range(12, 17)) > 0.88


@pytest.mark.parametrize("eyes", [1, 2])
def test_masks_are_read_where_given_and_learnt_where_not(eyes):
    studio = Studio()

    def film(parts):
        pair = studio.film(0, [BRICK, *parts])
        masks = tuple(silhouette(parts, camera).astype(np.uint8) for camera in pair.cameras[:eyes])
        return replace(pair, masks=masks)

    first, later = film([CAN]), film([CAN, CARTON])
    assert_finds(look("mask:folder", first), [[CAN]], first)
    found, pixels = follow(Finder(["mask:folder"]), [first] * 10 + [later] * 6, [CAN])
    assert_finds(found, [[CARTON]], later)
    assert max(pixels[1:10]) < 0.01 * 640 * 480
    for (image, table), camera in zip(found[0].target.views(later), later.cameras, strict=True):
        assert (odds_of(table, image) > EVEN)[silhouette([CARTON], camera)].mean() > 0.9
