"""Printed things, followed by their edges, texture and depth, with key frames where those leave doubt."""

import threading
import time
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from shapes import parts_in, volume_overlap
from sighted import CARTON, SMALL, modeler_of

from benchmarks.footage import left_eye_of, printed, rectangle_round, with_depth
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import BLUE, moved, solid
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception
from eea_perception.segmentation.edges import readable
from eea_perception.segmentation.network import Network
from eea_perception.tracking.follower import Follower
from eea_perception.tracking.patches import best_match, sample_print

STUDIO = Studio(SMALL)
SCREEN = solid("box", (0.4, 0.01, 0.22), (0, -0.12, 0.11), colour=BLUE)
ROD = solid("box", (0.07, 0.01, 0.2), (-0.04, -0.07, 0.1), colour=BLUE)
LIFT = [((0.002 * n, 0, 0.004 * n), (0, 0, 0.015 * n)) for n in range(14)]


@cache
def carton_at(shift=(0, 0, 0), turn=(0, 0, 0)):
    """The part and a film of it."""
    (part,) = moved([CARTON], shift, turn)
    return part, printed(STUDIO, [part])


def spec():
    return rectangle_round([CARTON], carton_at()[1])


def play(update, pairs):
    return [update(replace(pair, stamp=n / 30)) for n, pair in enumerate(pairs)]


@pytest.mark.parametrize("camera", ["stereo", "depth"])
def test_a_lift_is_followed_and_told_once(camera):
    films = [carton_at()] * 8 + [carton_at(*step) for step in LIFT]
    pairs = [with_depth(pair, [part]) if camera == "depth" else pair for part, pair in films]
    results = play(Perception(Parameters(target=(spec(),))).update, pairs)
    told = [event.type for result in results for event in result.events]
    assert [kind for kind in told if kind not in ("compound", "change")] == ["appear", "lift"]
    for (part, _), result in zip(films, results, strict=True):
        assert parts_in(result.observation)[0].position == pytest.approx(part.position, abs=0.004)
    assert np.median([result.observation.pixels for result in results]) < 0.1 * 2 * 400 * 300


def test_a_thing_at_rest_costs_no_key_frame_and_few_pixels(monkeypatch):
    modeler = modeler_of(spec())
    modeler.update(carton_at()[1])
    monkeypatch.delattr(Network, "run")
    seen = [modeler.update(printed(STUDIO, [CARTON], stamp=n / 30)) for n in range(1, 5)]
    assert max(observation.pixels for observation in seen) < 0.01 * 2 * 400 * 300


def test_a_depth_camera_is_sure_of_the_range_of_a_half_covered_thing():
    scenes = [moved([CARTON, ROD], (0.004 * n, 0, 0)) for n in range(8)]
    pairs = [with_depth(printed(STUDIO, parts[:1], parts[1:]), parts) for parts in [[CARTON], *scenes]]
    (group,) = play(modeler_of(spec()).update, pairs)[-1].groups
    assert group.visible < 0.75
    assert np.sqrt(np.trace(group.covariance[:3, :3])) < 0.003


@pytest.mark.parametrize("blind", [0, 1])
def test_one_eye_is_enough_to_keep_a_track(blind):
    films = [carton_at((0.002 * n, 0, 0)) for n in range(7)]
    pairs = [
        replace(
            pair, images=tuple(0 * image if eye == blind else image for eye, image in enumerate(pair.images))
        )
        for _, pair in films
    ]
    seen = play(modeler_of(spec()).update, [films[0][1], *pairs])
    assert {observation.groups[0].presence for observation in seen} == {"seen"}
    assert parts_in(seen[-1])[0].position == pytest.approx(films[-1][0].position, abs=0.004)


@pytest.mark.parametrize("covered", [0, 8], ids=["jumps", "comes out from cover"])
def test_a_thing_is_found_again_with_its_ids(covered):
    part, elsewhere = carton_at((0.19, 0.03, 0), (0, 0, 0.3))
    pairs = [carton_at()[1]] * 2 + [STUDIO.film(0, [SCREEN])] * covered + [elsewhere] * 12
    seen = play(modeler_of(spec()).update, pairs)
    assert {(group.id, group.parts[0].id) for one in seen for group in one.groups} == {(1, 1)}
    hidden = [one.groups[0] for one in seen[2 : 2 + covered]]
    assert all((group.presence, group.bbox, group.visible) == ("hidden", None, 0) for group in hidden)
    assert volume_overlap(parts_in(seen[-1]), [part]) > 0.75


@pytest.mark.parametrize("target", ["box", "blue"])
def test_a_thing_that_leaves_the_picture_is_lost_at_once_with_the_reason(target):
    places = [0.0, 0.0, *np.cumsum(np.minimum(0.004 * np.arange(1, 27), 0.028))]
    pairs = [STUDIO.film(0, moved([replace(CARTON, colour=BLUE)], (-x, 0, 0))) for x in places]
    results = play(Perception(Parameters(target=(spec() if target == "box" else target,))).update, pairs)
    (lost,) = [event for result in results for event in result.events if event.type == "lost"]
    assert lost.reason == "left the image"


def test_a_screen_that_slides_over_a_thing_does_not_carry_it_off():
    screen = solid("box", (0.16, 0.01, 0.2), (0, -0.06, 0.1), colour=(0.5, 0.5, 0.55))
    pairs = [printed(STUDIO, [CARTON], moved([screen], (x, 0, 0))) for x in np.linspace(-0.2, 0.2, 21)]
    results = play(Perception(Parameters(target=(spec(),))).update, pairs)
    assert {event.type for result in results for event in result.events} == {"appear"}
    assert parts_in(results[-1].observation)[0].position == pytest.approx(CARTON.position, abs=0.004)


def test_to_one_camera_a_half_covered_thing_that_is_pushed_away_is_not_lifted():
    studio = Studio(left_eye_of(SMALL))
    pairs = [printed(studio, [CARTON])] * 6
    for way in [*np.linspace(0, 0.2, 20), 0.2, 0.2, 0.2]:
        pairs.append(printed(studio, moved([CARTON], (0, way, 0)), moved([ROD], (0, way, 0))))
    results = play(Perception(Parameters(target=(rectangle_round([CARTON], pairs[0]),))).update, pairs)
    assert results[-1].observation.groups[0].presence == "seen"
    assert "lift" not in {event.type for result in results for event in result.events}


def test_a_live_modeler_does_not_wait_for_a_key_frame(monkeypatch):
    modeler, (part, elsewhere) = modeler_of(spec(), live=True), carton_at((0.19, 0.03, 0), (0, 0, 0.3))
    modeler.update(carton_at()[1])
    allowed, run = threading.Event(), Network.run
    monkeypatch.setattr(Network, "run", lambda *given, **inputs: allowed.wait(30) and run(*given, **inputs))
    waiting = [modeler.update(replace(elsewhere, stamp=n / 30)) for n in range(1, 4)]
    assert all(observation.groups[0].presence != "seen" for observation in waiting)
    allowed.set()
    for n in range(4, 2000):
        if (seen := modeler.update(replace(elsewhere, stamp=0.1 + n / 1000))).groups[0].presence == "seen":
            break
        time.sleep(0.02)
    assert volume_overlap(parts_in(seen), [part]) > 0.7


def test_a_hand_that_stops_before_half_of_a_resting_thing_costs_no_key_frame_each_frame(monkeypatch):
    modeler, graphs, run = modeler_of(spec()), [], Network.run
    modeler.update(carton_at()[1])
    monkeypatch.setattr(
        Network, "run", lambda *given, **inputs: graphs.append(given[1]) or run(*given, **inputs)
    )
    hand = replace(ROD, size=ROD.size * (1.4, 1, 1))
    seen = play(modeler.update, [carton_at()[1]] + [printed(STUDIO, [CARTON], [hand])] * 20)
    assert seen[-1].groups[0].visible < 0.7 and graphs.count("recaller") <= 2
    assert all(np.allclose(one.groups[0].pose, seen[0].groups[0].pose) for one in seen)


def test_a_thing_in_plain_view_is_followed_by_a_share_of_its_landmarks():
    seen = play(modeler_of(spec()).update, [carton_at()[1], *(carton_at(*step)[1] for step in LIFT)])
    setting_out, *under_way = (observation.pixels for observation in seen[2:])
    assert np.median(under_way) < 0.7 * setting_out


def test_a_print_is_matched_through_a_projectors_dots():
    rng = np.random.default_rng(0)
    face = cv2.GaussianBlur(np.kron(rng.uniform(30, 130, (8, 8)), np.ones((8, 8))), (3, 3), 0)
    dots = 120 * cv2.dilate((rng.random(face.shape) < 0.025).astype(np.uint8), np.ones((2, 2), np.uint8))
    then, now = ((np.roll(face, shift, 0) + dots).astype(np.uint8)[..., None] for shift in (0, 3))
    found = []
    for x, y in np.mgrid[16:49:8, 16:49:8].reshape(2, -1).T.astype(float):
        wanted, region = (
            sample_print(readable(image), (x, y, 1.0, 0.0, 0.0, 1.0), more, True)
            for image, more in ((then, 0), (now, 5))
        )
        found.append(best_match(wanted.ravel().astype(float), region)[:2])
    assert np.mean(np.abs(np.subtract(found, (0, 3))).max(1) < 0.7) > 0.6


def test_a_resting_thing_of_a_named_colour_is_watched_and_its_least_move_is_seen():
    brick = replace(CARTON, colour=BLUE)
    pairs = [STUDIO.film(0, moved([brick], (0.0015 * (n > 8), 0, 0))) for n in range(10)]
    *_, earlier, resting, nudged = play(modeler_of("blue").update, pairs)
    assert np.array_equal(earlier.groups[0].pose, resting.groups[0].pose)
    assert (nudged.groups[0].pose - resting.groups[0].pose)[0, 3] == pytest.approx(0.0015, abs=0.0005)


def test_a_second_look_at_a_moving_thing_does_not_take_it_to_rest():
    modeler = modeler_of(spec())
    play(modeler.update, [carton_at()[1], *(carton_at(*step)[1] for step in LIFT[:8])])
    (track,), frame = modeler._method.tracks.all, modeler._method.frame
    Follower(track, frame).look_again(3.0)
    assert track.motion.footing is None and track.motion.stillness is None
