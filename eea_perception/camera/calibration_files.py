"""Calibration files of ROS camera_calibration, OpenCV and Kalibr."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np

from ..errors import InputError
from ..parameters.loading import parse_yaml, read_text
from ..scene.geometry import Array, inverse, make_pose, rotation_from_vector
from .calibration import Calibration

_FORMATS = (
    "ROS camera_calibration (left.yaml, right.yaml, ost.txt, .ini), OpenCV FileStorage (YAML or XML with "
    "M1 D1 M2 D2 R T, or camera_matrix and distortion_coefficients) or a Kalibr camchain"
)
# OpenCV leaves the names to whoever writes the file. These are matched in lower case without underscores.
_MATRIX = "m|k|cm|mtx|cameramatrix|intrinsics?|intrinsicmatrix"
_DISTORTION = "d|dist|distcoeffs?|distortion|distortioncoeffs|distortioncoefficients"
_EYES = ("1|l|left", "2|r|right")
_NO_MODEL = "The calibration names no lens model, and its four coefficients are taken for %s: if wrong, %s"
Document = dict[str, Any]
Rectification = tuple[tuple[tuple[float, ...], tuple[float, ...]], ...]  # R and P of each eye

logger = logging.getLogger(__name__)


class _Contents(NamedTuple):
    """What one file says."""

    cameras: list[Calibration]
    right_from_left: Array | None = None
    rectification: Rectification = ()


def read_calibration(paths: Sequence[str | Path]) -> tuple[Calibration, ...]:
    """The left camera and maybe the right, from one file or from several that share the job."""
    contents = [_contents(Path(path).expanduser()) for path in paths]
    eyes = [eye for one in contents for eye in one.cameras]
    if paths and not 1 <= len(eyes) <= 2:
        names = ", ".join(map(str, paths))
        raise InputError(f"found {len(eyes)} cameras in {names}: give one or two, as {_FORMATS}")
    rectification = next((one.rectification for one in contents if one.rectification), ())
    poses = [one.right_from_left for one in contents if one.right_from_left is not None]
    if len(eyes) == 1 or not (rectification or poses):
        return tuple(eyes)
    if rectification:
        left, right = (replace(eye, r=r, p=p) for eye, (r, p) in zip(eyes, rectification, strict=True))
    else:
        left, right = _placed(eyes[0], eyes[1], poses[0])
    x, y, _ = right.offset - left.offset
    if x < -abs(y):
        logger.warning(
            "The calibration's second camera stands left of its first, so it is taken for the left"
        )
        return right, left
    return left, right


def _contents(path: Path) -> _Contents:
    try:
        contents = _parsed(read_text(path).strip(), path)
    except (KeyError, ValueError, TypeError, ElementTree.ParseError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"cannot read the calibration {path}: {problem}") from error
    if not (contents.cameras or contents.rectification) and contents.right_from_left is None:
        raise InputError(f"{path} is not a calibration in a known format: use {_FORMATS}")
    return contents


def _parsed(text: str, path: Path) -> _Contents:
    if re.search(r"(?m)^\s*\[image\]", text):
        return _Contents(_ini_cameras(text))
    if text.startswith("<"):
        document: Any = {node.tag: _xml_value(node) for node in ElementTree.fromstring(text)}
    else:
        document = parse_yaml(text, path) if path.suffix.lower() != ".txt" else None
    if not isinstance(document, dict) or "T_BS" in document:  # EuRoC's, with OpenCV's names for other things
        return _Contents([])
    if "cam0" in document:
        return _Contents(*_kalibr(document))
    document = {str(key).lower().replace("_", ""): value for key, value in document.items()}
    return _Contents(_matrix_cameras(document), _opencv_pose(document), _opencv_rectification(document))


def _xml_value(node: ElementTree.Element) -> Any:
    return node.findtext("data", node.text or "").strip()


def _numbers(value: Any, name: str, *counts: int) -> tuple[float, ...]:
    """Of a list, a list of rows, words, or a matrix with its `data`."""
    value = value["data"] if isinstance(value, dict) else value
    words = value.split() if isinstance(value, str) else np.ravel(value).tolist()
    try:
        numbers = tuple(float(word) for word in words)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name} must hold only numbers ({error})") from error
    if counts and len(numbers) not in counts:
        raise ValueError(f"{name} has {len(numbers)} numbers, not {' or '.join(map(str, counts))}")
    if not np.isfinite(numbers).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return numbers


def _distortion(value: Any) -> tuple[float, ...]:
    return _numbers(value, "the distortion", 0, 4, 5, 8, 12, 14)


def _find(document: Document, names: str, eye: str = "") -> Any:
    pattern = f"({names})({eye})|({eye})({names})"
    return next((value for key, value in document.items() if re.fullmatch(pattern, key)), None)


def _matrix_cameras(document: Document) -> list[Calibration]:
    """ROS's YAML is OpenCV's with two more matrices."""
    size = _find(document, "imagesize|size") or [
        _find(document, f"(image)?{n}") or 0 for n in ("width", "height")
    ]
    width, height = (round(side) for side in _numbers(size, "the image size", 2))
    fisheye = document.get("fisheyemodel") == "1"
    model = str(document.get("distortionmodel", "equidistant" if fisheye else "plumb_bob"))
    cameras = []
    for eye in _EYES if _find(document, _MATRIX, _EYES[0]) else ("",):
        if (matrix := _find(document, _MATRIX, eye)) is None:
            continue
        if (distortion := _find(document, _DISTORTION, eye)) is None:
            raise KeyError("distortion_coefficients")
        k, d = _numbers(matrix, "the camera matrix", 9), _distortion(distortion)
        camera = Calibration(width, height, k, d, model=model)
        if "projectionmatrix" in document or "rectificationmatrix" in document:
            r = _numbers(document.get("rectificationmatrix", ()), "rectification_matrix", 9)
            camera = replace(
                camera, r=r, p=_numbers(document.get("projectionmatrix", ()), "projection_matrix", 12)
            )
        cameras.append(camera)
    if {"distortionmodel", "fisheyemodel"}.isdisjoint(document) and any(
        len(camera.d) == 4 and any(camera.d) for camera in cameras
    ):
        logger.warning(_NO_MODEL, "plumb_bob", "add `distortion_model: equidistant` for a fisheye")
    return cameras


def _opencv_pose(document: Document) -> Array | None:
    rotation, translation = (
        _find(document, "r|rot|rotation(matrix)?"),
        _find(document, "t|trans|translation(vector)?"),
    )
    if rotation is None or translation is None:
        return None
    turn = _numbers(rotation, "R", 3, 9)
    matrix = rotation_from_vector(turn) if len(turn) == 3 else np.reshape(turn, (3, 3))
    return make_pose(_numbers(translation, "T", 3), matrix)


def _opencv_rectification(document: Document) -> Rectification:
    if not {"r1", "r2", "p1", "p2"} <= document.keys():
        return ()
    return tuple(
        (_numbers(document[f"r{n}"], f"R{n}", 9), _numbers(document[f"p{n}"], f"P{n}", 12)) for n in "12"
    )


def _ini_cameras(text: str) -> list[Calibration]:
    """Headings, each followed by its numbers; once for each camera."""
    cameras = []
    for section in re.sub(r"[#;].*", "", text).split("[image]")[1:]:
        fields = {
            name.strip(): rest
            for name, rest in re.findall(r"(?m)^\s*([a-z][a-z ]+)\s*$([-+.\deE\s]+$)", section)
        }
        width, height = (round(_numbers(fields[name], name, 1)[0]) for name in ("width", "height"))
        counts = {"camera matrix": 9, "rectification": 9, "projection": 12}
        k, r, p = (_numbers(fields[name], name, count) for name, count in counts.items())
        d = _distortion(fields["distortion"])
        # The format names no lens model, but the calibrator writes four coefficients only for a fisheye.
        cameras.append(Calibration(width, height, k, d, r, p, "equidistant" if len(d) == 4 else "plumb_bob"))
    if any(camera.model == "equidistant" for camera in cameras):
        logger.warning(_NO_MODEL, "a fisheye's (equidistant)", "give the YAML files, which name it")
    return cameras


def _kalibr(chain: Document) -> tuple[list[Calibration], Array | None]:
    entries, cameras = [chain[name] for name in ("cam0", "cam1") if name in chain], []
    for entry in entries:
        if str(entry["camera_model"]).lower() != "pinhole":
            raise ValueError(
                f"the camera model {entry['camera_model']!r} is not supported; calibrate as pinhole"
            )
        fx, fy, cx, cy = _numbers(entry["intrinsics"], "intrinsics", 4)
        width, height = (round(side) for side in _numbers(entry["resolution"], "resolution", 2))
        k, d = (
            (fx, 0, cx, 0, fy, cy, 0, 0, 1),
            _numbers(entry["distortion_coeffs"], "distortion_coeffs", 0, 1, 4, 5),
        )
        cameras.append(Calibration(width, height, k, d, model=str(entry["distortion_model"])))
    if len(entries) == 1:
        return cameras, None

    def pose(eye: int, name: str) -> Array:
        return np.reshape(_numbers(entries[eye][name], name, 16), (4, 4))

    if "T_cn_cnm1" not in entries[1] and "T_cam_imu" in entries[1]:
        return cameras, pose(1, "T_cam_imu") @ inverse(pose(0, "T_cam_imu"))
    if "T_cn_cnm1" not in entries[1] and "T_imu_cam" in entries[1]:
        return cameras, inverse(pose(1, "T_imu_cam")) @ pose(0, "T_imu_cam")
    return cameras, pose(1, "T_cn_cnm1")


def _placed(left: Calibration, right: Calibration, right_from_left: Array) -> tuple[Calibration, ...]:
    """With the R and P that ROS would give them. R is that of OpenCV's stereoRectify."""
    rotation, translation = right_from_left[:3, :3].copy(), right_from_left[:3, 3].copy()
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or not translation.any():
        raise InputError("the calibration's R is not a rotation, or its T is zero: calibrate the pair again")
    k = np.reshape(left.k, (3, 3)).astype(float)
    rectified = cv2.stereoRectify(k, np.zeros(5), k, np.zeros(5), (640, 480), rotation, translation[:, None])
    eyes = []
    for eye, r, offset in zip(
        (left, right), rectified, (np.zeros(3), rectified[1] @ translation), strict=False
    ):
        p = np.column_stack([k, k @ (*offset[:2], 0)])
        eyes.append(
            replace(eye, r=tuple(np.ravel(np.array(r)).tolist()), p=tuple(p.ravel().tolist()), raw_only=True)
        )
    return tuple(eyes)
