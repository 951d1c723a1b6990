import cv2
import numpy as np
import pytest
from camera_messages import BASELINE, HEIGHT, WIDTH, K, info, right_info, ros_yaml

from eea_perception.camera.assembly import Assembler
from eea_perception.camera.calibration import calibration_of, rig_of
from eea_perception.camera.calibration_files import read_calibration
from eea_perception.errors import InputError
from eea_perception.parameters import Parameters
from eea_perception.scene.geometry import inverse, make_pose, rotation_from_vector, transform

POINTS = np.random.default_rng(0).uniform((-0.2, -0.2, 0.8), (0.2, 0.2, 1.2), (20, 3))  # in the left camera
RIGHT_FROM_LEFT = make_pose((-0.1, 0.004, 0.01), rotation_from_vector((0.02, 0.15, -0.01)))
D = np.array([-0.2, 0.05, 0.001, -0.002])
ZERO = np.zeros((3, 3))


def rig(*infos, size=(WIDTH, HEIGHT), **options):
    return rig_of([calibration_of(one) for one in infos], [size] * len(infos), **options)


def write_opencv(path, matrices):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, matrix in matrices.items():
        storage.write(key, matrix.copy())
    storage.release()
    return path


def assert_sees_as_opencv_does(made, d=D, fisheye=False):
    placed = transform(made.cameras[0].pose, POINTS)
    for camera, pose in zip(made.cameras, (np.eye(4), RIGHT_FROM_LEFT), strict=True):
        project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
        expected = project(transform(pose, POINTS)[None], np.zeros(3), np.zeros(3), K, d)[0].reshape(-1, 2)
        assert np.allclose(camera.project(placed), expected, atol=1e-3)
    assert np.allclose(made.cameras[1].centre[1:], 0) and made.cameras[1].centre[0] > 0


@pytest.mark.parametrize(
    "model, d",
    [("plumb_bob", D), ("rational_polynomial", np.array([*D, 0.01, 0.1, 0.02, 0.01])), ("equidistant", D)],
)
def test_a_raw_verged_pair(model, d):
    turn, shift = RIGHT_FROM_LEFT[:3, :3].copy(), RIGHT_FROM_LEFT[:3, 3:].copy()
    r1, r2, p1, p2, *_ = cv2.stereoRectify(K, 0 * D, K, 0 * D, (WIDTH, HEIGHT), turn, shift)
    infos = (info(p[0, 3], p=p[:, :3], d=d, r=r, model=model) for r, p in ((r1, p1), (r2, p2)))
    assert_sees_as_opencv_does(rig(*infos), d, model == "equidistant")


def test_rectified_images_use_p_alone_with_each_principal_point():
    shifted = K + np.array([[0, 0, 5], [0, 0, 0], [0, 0, 0]])
    infos = info(k=ZERO, d=D), right_info(k=ZERO, p=shifted, d=D)
    made = rig(*infos, rectified=True)
    assert np.allclose([camera.project((0, 0, 1))[0, 0] for camera in made.cameras], [31.5, 31.5 - 6 + 5])
    with pytest.raises(InputError, match=r"K of the left.*rectified"):
        rig(*infos)


def test_binning_and_roi_look_along_the_same_rays():
    whole = rig(info(d=D), right_info(d=D))
    reduced = {"d": D, "binning": 2, "roi": (8, 4, 40, 36)}
    small = rig(info(**reduced), right_info(**reduced), size=(20, 18))
    assert small.baseline == pytest.approx(BASELINE)
    assert np.allclose(small.cameras[1].rays((3, 5)), whole.cameras[1].rays((8 + 6.5, 4 + 10.5)))


def test_the_baseline_is_the_difference_of_the_two_tx():
    assert rig(info(3), info(-3)).baseline == pytest.approx(0.1)


@pytest.mark.parametrize(
    "left, right, words",
    [
        (0, 6, "-0.1 m.*swapped.*sign"),
        (0, 0, r"P\[3\]"),
        (-6, -6, "same"),
        (0, -3600, "60 m.*millimetres"),
        (0, -0.1, "fx"),
    ],
)
def test_a_wrong_baseline_is_refused_until_it_is_set(left, right, words):
    with pytest.raises(InputError, match=f"{words}.*`baseline`"):
        rig(info(left), info(right))
    assert np.allclose(rig(info(left), info(right), baseline=0.06).cameras[1].centre, (0.06, 0, 0))


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"k": ZERO, "p": ZERO}, "uncalibrated"),
        ({"k": K * np.nan}, "K of the right calibration holds NaN"),
        ({"d": [np.inf] * 5}, "D of the right"),
        ({"r": np.eye(3) * 2}, "not a rotation"),
        ({"k": K / 64}, "pixels"),
        ({"model": "double_sphere"}, "double_sphere"),
        ({"size": (128, 96)}, "64x48 but its calibration is for 128x96"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(fields, words):
    with pytest.raises(InputError, match=words):
        rig(info(), right_info(**fields))


def test_intrinsics_binned_twice_give_a_warning(caplog):
    rig(info(size=(128, 96), binning=2))
    assert "binning" in caplog.text


@pytest.mark.parametrize("suffix", [".yml", ".xml"])
def test_opencv_files_in_either_order(tmp_path, suffix):
    contents = {
        "extrinsics": {"R": RIGHT_FROM_LEFT[:3, :3], "T": RIGHT_FROM_LEFT[:3, 3:]},
        "intrinsics": {"M1": K, "D1": D, "M2": K, "D2": D},
    }
    for name, matrices in contents.items():
        write_opencv(tmp_path / f"{name}{suffix}", matrices)
    for paths in (sorted(tmp_path.iterdir()), sorted(tmp_path.iterdir(), reverse=True)):
        assert_sees_as_opencv_does(rig_of(read_calibration(paths), [(WIDTH, HEIGHT)] * 2))


def test_rectified_images_need_the_projections_that_made_them(tmp_path):
    turn, shift = RIGHT_FROM_LEFT[:3, :3].copy(), RIGHT_FROM_LEFT[:3, 3:].copy()
    made = dict(
        zip(("R1", "R2", "P1", "P2"), cv2.stereoRectify(K, D, K, D, (64, 48), turn, shift), strict=False)
    )
    lenses, images = {"M1": K, "D1": D, "M2": K, "D2": D}, [np.zeros((48, 64, 1), np.uint8)] * 2
    projected = read_calibration([write_opencv(tmp_path / "p.yml", lenses | made)])
    assert_sees_as_opencv_does(rig_of(projected, [(64, 48)] * 2))
    pair = Assembler(Parameters(), "/left/image_rect", projected).assemble(0, "", images)
    assert np.allclose(pair.rig.cameras[1].matrix, made["P2"][:, :3])

    placed = read_calibration([write_opencv(tmp_path / "t.yml", lenses | {"R": turn, "T": shift})])
    assert_sees_as_opencv_does(
        Assembler(Parameters(), "/left/image_rect", placed).assemble(0, "", images).rig
    )
    with pytest.raises(InputError, match="no P1 and P2"):
        Assembler(Parameters(rectified="true"), "", placed)


LEFT_FROM_IMU = make_pose((0.1, 0.2, 0.3), rotation_from_vector((1, 2, 0)))


@pytest.mark.parametrize(
    "key, poses",
    [
        ("T_cn_cnm1", (np.eye(4), RIGHT_FROM_LEFT)),
        ("T_cn_cnm1", (np.eye(4), inverse(RIGHT_FROM_LEFT))),  # cam0 is the right camera
        ("T_cam_imu", (LEFT_FROM_IMU, RIGHT_FROM_LEFT @ LEFT_FROM_IMU)),
        ("T_imu_cam", (inverse(LEFT_FROM_IMU), inverse(RIGHT_FROM_LEFT @ LEFT_FROM_IMU))),
    ],
)
def test_kalibr_chains(tmp_path, key, poses):
    (tmp_path / "chain.yaml").write_text(
        "%YAML:1.0\n"
        + "".join(
            f"cam{n}:\n  camera_model: pinhole\n  intrinsics: [60, 60, 31.5, 23.5]\n  resolution: [64, 48]\n"
            f"  distortion_model: equidistant\n  distortion_coeffs: {D.tolist()}\n  {key}: {pose.tolist()}\n"
            for n, pose in enumerate(poses)
        )
    )
    assert_sees_as_opencv_does(
        rig_of(read_calibration([tmp_path / "chain.yaml"]), [(64, 48)] * 2), fisheye=True
    )


SECTION = (
    "# oST version 5.0\n\n[image]\n\nwidth\n64\n\nheight\n48\n\n[narrow_stereo/x]\n\ncamera matrix\n"
    "60 0 31.5\n0 60 23.5\n0 0 1\n\ndistortion\n0 0 0 0 0\n\nrectification\n1 0 0\n0 1 0\n0 0 1\n\n"
    "projection\n60 0 31.5 {}\n0 60 23.5 0\n0 0 1 0\n"
)


def test_ros_yaml_and_ini_agree_however_they_are_saved(tmp_path):
    texts = {"ost.txt": SECTION.format(0) + SECTION.format(-6), "l.yaml": ros_yaml(), "r.yaml": ros_yaml(-6)}
    for name, text in texts.items():
        (tmp_path / name).write_text(
            text.replace(".0,", ",").replace("-6", "-6e0"), "utf-8-sig", newline="\r\n"
        )
    expected = tuple(calibration_of(one) for one in (info(d=[0] * 5), right_info(d=[0] * 5)))
    assert read_calibration([tmp_path / "ost.txt"]) == expected
    assert read_calibration([tmp_path / "l.yaml", tmp_path / "r.yaml"]) == expected


def test_four_coefficients_with_no_model_are_a_fisheye_in_ost_and_a_doubt_elsewhere(tmp_path, caplog):
    (tmp_path / "ost.txt").write_text(SECTION.format(0).replace("0 0 0 0 0", "0.1 0 0 0"))
    assert read_calibration([tmp_path / "ost.txt"])[0].model == "equidistant"
    assert read_calibration([write_opencv(tmp_path / "a.yml", {"K": K, "D": D})])[0].model == "plumb_bob"
    assert ["fisheye" in message for message in caplog.messages] == [True, True]


@pytest.mark.parametrize(
    "text, words",
    [
        ("cam0=[1 0 0; 0 1 0]\nbaseline=193", "ROS camera_calibration.*OpenCV.*Kalibr"),
        ("", "known format"),
        (ros_yaml().replace("31.5", "31,5"), "10 numbers, not 9"),
        (ros_yaml().replace("31.5", ".nan"), "only numbers"),
        (ros_yaml().split("distortion_coefficients")[0], "distortion_coefficients. is missing"),
        ("cam0: 3", "cannot read"),
        ("<opencv_storage><a>", "cannot read"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, words):
    (tmp_path / "camera.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_calibration([tmp_path / "camera.yaml"])
