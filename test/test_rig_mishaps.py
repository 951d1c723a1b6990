"""Rigs that sag, shake, freeze or are miscalibrated give the right answer, and say what is wrong."""

import re
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from eea_perception.camera.rig import Rig
from eea_perception.errors import InputError
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import BLUE, GREEN, eased, moved, solid
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception
from eea_perception.scene.geometry import make_pose, rotation_from_vector

BALL = solid("sphere", 0.07, (0, 0, 0.035))
CLUTTER = [
    solid("box", (0.04, 0.04, 0.03 + 0.01 * n), (x, y, 0.015), (0, 0, n), (BLUE, GREEN)[n % 2])
    for n, (x, y) in enumerate((x, y) for x in (-0.28, -0.17, 0.17, 0.28) for y in (-0.1, 0.2))
]
FRAMES = 30


@cache
def filmed(rise):
    studio, times = Studio(), np.arange(FRAMES) / 10
    heights = [round(float(eased(time, (0.5, 1.1, 1.4, 2), (0, rise, rise, 0))), 5) for time in times]
    drawn = {z: studio.draw([*moved([BALL], (0, 0, z)), *CLUTTER]) for z in set(heights)}
    return [studio.develop(time, drawn[z]) for time, z in zip(times.tolist(), heights, strict=True)]


def run(pairs):
    perception = Perception(Parameters(target="red"))
    results = [perception.update(pair) for pair in pairs]
    return [e.type for r in results for e in r.events if e.type != "appear"], results[-1]


def pitched(pair, degrees, eyes=(0, 1)):
    k = pair.rig.cameras[0].matrix
    warp = k @ rotation_from_vector((np.radians(degrees), 0, 0)) @ np.linalg.inv(k)
    images = [
        cv2.warpPerspective(image, warp, (640, 480), borderMode=cv2.BORDER_REFLECT) if eye in eyes else image
        for eye, image in enumerate(pair.images)
    ]
    return replace(pair, images=tuple(images))


def without_tf(pair):
    return replace(pair, pose=np.eye(4), anchor="camera", frame_id="camera")


def ball_in(result):
    return result.structure.objects[0].pose[:3, 3]


TILTS = {
    "sag": lambda n: 2 * n / FRAMES,
    "knock": lambda n: 2 * np.clip(n / 3 - 1, 0, 1),
    "swing": lambda n: 6 * np.sin(n / 3) ** 2,
}


@pytest.mark.parametrize("tilt", TILTS)
@pytest.mark.parametrize("rise", [0, 0.08])
def test_a_camera_that_moves_unknown_to_tf_neither_invents_a_lift_nor_hides_one(tilt, rise, caplog):
    events, last = run(pitched(pair, TILTS[tilt](n)) for n, pair in enumerate(filmed(rise)))
    assert events == ["lift", "place"] * bool(rise)
    assert ball_in(last) == pytest.approx(BALL.position, abs=0.004)
    assert caplog.text.count("TF disagrees") == 1


def test_without_tf_results_stay_in_the_cameras_frame(caplog):
    events, last = run(pitched(without_tf(pair), TILTS["knock"](n)) for n, pair in enumerate(filmed(0.08)))
    seen = np.linalg.inv(Studio().pose) @ (*BALL.position, 1)
    assert events == ["lift", "place"] and not caplog.text
    assert ball_in(last) == pytest.approx(rotation_from_vector((np.radians(2), 0, 0)) @ seen[:3], abs=0.004)


def test_a_wrist_camera_that_sees_its_own_gripper_is_believed_to_move():
    studio = Studio()
    marker = cv2.resize(
        np.random.default_rng(0).integers(0, 255, (8, 20, 3), np.uint8), (400, 120), interpolation=0
    )
    pairs = [
        studio.film(n / 10, [BALL, *CLUTTER], make_pose((0, 0, -0.006 * n)) @ studio.pose) for n in range(8)
    ]
    for image in (image for pair in pairs for image in pair.images):
        image[360:, 120:520] = marker
    events, last = run(pairs)
    assert not events
    assert ball_in(last) == pytest.approx(BALL.position, abs=0.004)


def test_an_eye_that_sees_nothing_of_what_moves_is_not_frozen(caplog):
    pair = filmed(0)[0]
    rights = [cv2.rectangle(pair.images[1].copy(), (600, 0), (640, 480), (20 * n,) * 3, -1) for n in range(6)]
    run(replace(pair, stamp=n / 10, images=(pair.images[0], right)) for n, right in enumerate(rights))
    assert not caplog.text


def test_odometry_that_drifts_upwards_is_no_lift():
    pairs = [replace(pair, pose=make_pose((0, 0, 0.002 * n)) @ pair.pose) for n, pair in enumerate(filmed(0))]
    events, last = run(pairs)
    assert not events
    assert ball_in(last)[2] == pytest.approx(0.035 + 0.002 * (FRAMES - 1), abs=0.003)


def test_a_sound_rig_raises_no_warning_though_the_light_changes_and_someone_passes(caplog):
    def spoilt(n, pair):
        images = [cv2.convertScaleAbs(image, alpha=0.7 if n > 22 else 1) for image in pair.images]
        for image in images if 24 < n < 28 else ():
            image[:, 100 * (n - 25) : 100 * (n - 22)] = 60
        return replace(pair, images=tuple(images))

    events, last = run(spoilt(n, pair) for n, pair in enumerate(filmed(0.08)))
    assert events == ["lift", "place"] and not caplog.text
    assert np.array_equal(last.observation.camera_pose, filmed(0.08)[0].pose)


def test_someone_who_passes_in_a_things_colour_changes_nothing():
    def passing(n, pair):
        images = [image.copy() for image in pair.images]
        for eye, image in enumerate(images):
            cv2.ellipse(image, (50 * n - 200 - 190 * eye, 240), (110, 480), 0, 0, 360, (30, 30, 190), -1)
        return replace(pair, images=tuple(images))

    events, last = run(passing(n, pair) for n, pair in enumerate(filmed(0)))
    assert not {"lift", "slide", "separate", "change"} & set(events)
    assert last.observation.groups[0].parts[0].part.size == pytest.approx(BALL.size, abs=0.003)


def test_an_exposure_that_starts_dark_hides_no_lift():
    gains = np.minimum(0.2 + 0.25 * np.arange(FRAMES), 1)
    dimmed = [
        replace(pair, images=tuple(cv2.convertScaleAbs(image, alpha=gain) for image in pair.images))
        for pair, gain in zip(filmed(0.08), gains.tolist(), strict=True)
    ]
    assert run(dimmed)[0] == ["lift", "place"]


def test_rows_that_are_out_of_line_are_allowed_for(caplog):
    events, last = run(pitched(pair, 0.3, [1]) for pair in filmed(0.08))
    assert events == ["lift", "place"] and re.search(r"3\.[1-4] pixels out of line", caplog.text)
    assert ball_in(last) == pytest.approx(BALL.position, abs=0.003)


@pytest.mark.parametrize(("eye", "side"), [(0, "left"), (1, "right")])
def test_a_frozen_eye_is_named_and_the_other_sees_the_lift(eye, side, caplog):
    pairs = filmed(0.08)
    held = pairs[1].images[eye]
    frozen = [replace(p, images=(p.images[0], held) if eye else (held, p.images[1])) for p in pairs[2:]]
    assert run(pairs[:2] + frozen)[0] == ["lift", "place"]
    assert f"{side} camera is frozen" in caplog.text


def test_a_late_eye_is_named(caplog):
    pairs = filmed(0.08)
    run(replace(p, images=(p.images[0], pairs[max(n - 1, 0)].images[1])) for n, p in enumerate(pairs))
    assert "right pictures are late" in caplog.text


def test_swapped_eyes_are_refused():
    pair = filmed(0)[0]
    with pytest.raises(InputError, match="swapped"):
        run([replace(pair, images=pair.images[::-1])])


def test_the_same_picture_twice_is_one_camera(caplog):
    _, last = run(replace(pair, images=pair.images[:1] * 2) for pair in filmed(0)[:3])
    assert not last.observation.setting.metric and len(last.structure.objects) == 1
    assert "same picture" in caplog.text


def test_a_lens_that_the_pictures_do_not_have_is_named(caplog):
    pair = filmed(0)[0]
    run([replace(pair, rig=Rig(tuple(replace(eye, distortion=(-0.35, 0.1)) for eye in pair.rig.cameras)))])
    assert "rectified already" in caplog.text


def test_a_lens_that_the_calibration_does_not_have_is_named(caplog):
    ideal = filmed(0)[0].rig
    bent = Rig(tuple(replace(eye, distortion=(-0.35, 0.1)) for eye in ideal.cameras))
    run([replace(Studio(bent).film(0, [BALL, *CLUTTER]), rig=ideal)])
    assert "not rectified" in caplog.text


def test_a_world_whose_z_points_down_is_overruled_by_the_support(caplog):
    down = make_pose(rotation=rotation_from_vector((np.pi, 0, 0)))
    events, last = run(replace(pair, pose=down @ pair.pose) for pair in filmed(0.08))
    assert events == ["lift", "place"] and "is not up" in caplog.text
    assert last.observation.setting.up == pytest.approx((0, 0, -1), abs=0.01)


def test_a_guess_at_up_is_a_warning(caplog):
    pair = without_tf(filmed(0)[0])
    run([replace(pair, images=pair.images[:1], rig=Rig(pair.rig.cameras[:1]))])
    assert "Up is guessed from the lines in the picture" in caplog.text


def test_eyes_of_different_heights_are_compared_while_something_moves():
    from eea_perception.camera.rig import Rig, StereoPair, pinhole_rig
    from eea_perception.camera.self_check import SelfCheck

    rig = Rig((pinhole_rig(320, 240, 300, 0.1).cameras[0], pinhole_rig(320, 200, 300, 0.1).cameras[1]))
    check, images = SelfCheck(rig), tuple(np.zeros((eye.height, 320, 3), np.uint8) for eye in rig.cameras)
    for n in range(10):
        check.note_motion(StereoPair(n / 30, images, rig), True)
    assert check.pixels == 10 * 2 * 60 * 46
