"""The support surface, and the things that are learnt from rectangles, masks and no hint at all."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from eea_perception.camera.rig import Camera, Rig, StereoPair, pinhole_rig
from eea_perception.errors import InputError
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import (
    BLUE,
    GREEN,
    dumbbell,
    gripper,
    look_at,
    moved,
    solid,
    stack,
)
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.miss import miss_at
from eea_perception.rendering.shade import cast
from eea_perception.scene.geometry import make_pose, rotation_from_vector
from eea_perception.scene.observation import Setting
from eea_perception.targets.finder import Finder
from eea_perception.targets.masks import grown, ring_of, share_in
from eea_perception.targets.surface import find_support
from eea_perception.targets.target import EVEN, odds_of

UP = np.array((0.0, 0.0, 1.0))
CAN = solid("cylinder", (0.06, 0.06, 0.11), (-0.16, 0.05, 0.055), colour=GREEN)
BRICK = solid("box", (0.09, 0.06, 0.05), (0.17, 0.08, 0.025), (0, 0, 0.6), BLUE)
CARTON = solid("box", (0.12, 0.08, 0.09), (0, 0, 0.045), (0, 0, 0.5), (0.55, 0.55, 0.55))
ONE_EYE = pinhole_rig(640, 480, 600)


def verged_rig():
    matrix = np.array([[560, 0, 330], [0, 560, 228], [0, 0, 1.0]])
    poses = [
        make_pose((x, 0, 0), rotation_from_vector(turn))
        for x, turn in ((0, (0, 0.07, 0)), (0.12, (0.03, -0.08, 0.01)))
    ]
    return Rig(tuple(Camera(640, 480, matrix, pose, (-0.25, 0.08, 0.001, 0)) for pose in poses))


def silhouette(parts, camera):
    y, x = np.indices((camera.height, camera.width))
    return (miss_at(genes_of(parts), camera, np.column_stack([x.ravel(), y.ravel()])) <= 0).reshape(x.shape)


def outlines(parts, pair):
    return [
        [cv2.convexHull(cv2.findNonZero(silhouette([part], camera).view(np.uint8)))[:, 0] for part in parts]
        for camera in pair.cameras
    ]


def setting_of(pair):
    return Setting(UP, "tf", find_support(pair, UP), pair.rig.metric)


def look(spec, pair, workspace=()):
    return Finder([spec], workspace).look(pair, setting_of(pair), lambda: [[], []])


def follow(finder, pairs, tracked=()):
    """What is learnt after the first frame, and the pixels read in each frame."""
    found, pixels, setting, claimed = [], [], None, None
    for pair in pairs:
        setting = setting or setting_of(pair)
        found += finder.look(pair, setting, lambda known=claimed or [[], []]: known)
        pixels.append(finder.pixels)
        claimed = claimed or outlines(tracked, pair)
    return found[len(tracked) :], pixels


def overlap(mask, parts, camera):
    truth = silhouette(parts, camera)
    return (mask & truth).sum() / (mask | truth).sum()


def assert_finds(sightings, things, pair, least=0.93):
    assert len(sightings) == len(things)
    for parts in things:
        best = max(sightings, key=lambda sighting: overlap(sighting.masks[0], parts, pair.cameras[0]))
        for mask, camera in zip(best.masks, pair.cameras, strict=True):
            assert overlap(mask, parts, camera) > least


def rectangle_round(parts, pair, margin=3):
    x, y, width, height = cv2.boundingRect(silhouette(parts, pair.cameras[0]).view(np.uint8))
    return f"box:{x - margin},{y - margin},{width + 2 * margin},{height + 2 * margin}"


def printed(studio, part, others=()):
    """A film of the part with patches of many colours."""
    images = studio.draw([part, *others])
    palette = np.random.default_rng(0).integers(10, 250, (64, 3))
    for image, camera in zip(
        images, (camera.moved(studio.pose) for camera in studio.rig.cameras), strict=True
    ):
        y, x = np.nonzero(silhouette([part], camera))
        directions = camera.rays(np.column_stack([x, y]))
        rays = np.vstack([np.tile(camera.centre[:, None], len(x)), directions.T]).astype(
            np.float32, order="C"
        )
        points = camera.centre + directions * cast(genes_of([part]), rays, None).depth.clip(0, 9)[:, None]
        image[y, x] = palette[np.floor(points / 0.017).astype(int) @ (1, 5, 11) % 64]
    return studio.develop(0, images)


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
