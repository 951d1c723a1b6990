import cv2
import numpy as np
import pytest

from eea_perception.camera.rig import Camera, Rig, pinhole_rig
from eea_perception.experiments.demo_arm import SECONDS, LiftingArm
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import dumbbell, gripper, look_at, moved, solid, stack
from eea_perception.parameters import Parameters
from eea_perception.readers.inputs import open_recording
from eea_perception.scene.geometry import make_pose, rotation_from_vector

SMALL = pinhole_rig(200, 150, 190, 0.12)


@pytest.mark.parametrize("turn", [0.0, 0.3, np.pi / 4])
def test_edges_are_true_to_a_tenth_of_a_pixel(turn):
    studio = Studio(SMALL, make_pose(), table=False, backdrop=(1, 1, 1), noise=0)
    for shift in np.linspace(0, 1, 7) / 190:
        plate = solid("box", (0.3, 0.3, 1e-5), (shift, -shift, 1), (0, 0, turn), (0, 0, 0))
        row = 1 - studio.film(0, [plate]).images[0][70, :, 0] / 255
        middle = 99.5 + 190 * shift - (70 - 74.5 + 190 * shift) * np.tan(turn)
        if turn < 0.7:
            assert row[100:].sum() + 99.5 == pytest.approx(middle + 28.5 / np.cos(turn), abs=0.1)
        else:
            assert row.sum() == pytest.approx(2 * (28.5 * np.sqrt(2) - abs(190 * shift - 4.5)), abs=0.2)


def test_drawing_only_what_moved_gives_the_whole_picture():
    studio, still = Studio(SMALL, noise=0), moved(stack(), (0.1, 0.1, 0))
    for n in range(4):
        parts = [*still, *moved(dumbbell() + gripper((0, 0, 0.035)), (0.02 * n, 0, 0.04 * n))][: 9 - n]
        pair = studio.film(n, parts)
    fresh = Studio(SMALL, noise=0).film(0, parts)
    assert np.abs(np.array(pair.images, int) - fresh.images).max() <= 2
    assert np.array_equal(studio.film(0, []).images, Studio(SMALL, noise=0).film(0, []).images)


def test_noise_is_new_in_each_frame_and_follows_the_seed():
    studio = Studio(SMALL, noise=3, grey=True)
    first, second = (studio.film(0, []).images[0] for _ in range(2))
    assert first.shape == (150, 200, 1)
    assert np.std(first.astype(int) - second) == pytest.approx(3 * np.sqrt(2), rel=0.05)
    assert np.array_equal(first, Studio(SMALL, noise=3, grey=True).film(0, []).images[0])


def test_the_table_matches_between_the_eyes():
    pair = Studio(noise=0).film(0, [])
    points = np.column_stack([np.random.default_rng(0).uniform(-0.15, 0.15, (300, 2)), np.zeros(300)])
    left, right = (
        cv2.remap(image, camera.project(points)[None].astype(np.float32), None, cv2.INTER_LINEAR)[0, :, 1]
        for image, camera in zip(pair.images, pair.cameras, strict=True)
    )
    assert np.corrcoef(left, right)[0, 1] > 0.95


@pytest.mark.parametrize("jpeg", [None, 95])
def test_a_bag_gives_back_its_pairs(tmp_path, jpeg):
    poses = [
        make_pose((x, 0, 0), rotation_from_vector((0, turn, 0))) for x, turn in ((0, 0.05), (0.12, -0.04))
    ]
    studio = Studio(
        Rig(tuple(Camera(200, 150, SMALL.cameras[0].matrix, pose, (-0.2, 0.05)) for pose in poses))
    )
    filmed = [
        studio.film(100 + n / 30, dumbbell(), look_at((0.01 * n, -0.6, 0.3), (0, 0, 0))) for n in range(3)
    ]
    read = list(open_recording(write_bag(tmp_path / "bag", filmed, jpeg), Parameters()))
    assert [pair.stamp for pair in read] == pytest.approx([pair.stamp for pair in filmed])
    for before, after in zip(filmed, read, strict=True):
        assert np.abs(np.array(before.images, int) - after.images).mean() <= (3 if jpeg else 0)
        for a, b in zip(before.cameras, after.cameras, strict=True):
            assert a.project((0.2, 0.1, 0)) == pytest.approx(b.project((0.2, 0.1, 0)), abs=1e-3)


def test_the_panda_lifts_the_dumbbell_and_puts_it_down():
    arm = LiftingArm()
    heights = [arm.advance(time)[2].position[2] - 0.035 for time in (1.0, 2.0, SECONDS)]
    assert heights == pytest.approx([0, 0.12, 0], abs=0.003)
