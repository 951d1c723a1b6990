"""Pairs written as a rosbag2, as a stereo camera's driver would publish them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from ..camera.rig import Camera, Rig, StereoPair
from ..scene.geometry import Array, quaternion_of

OPTICAL_FRAME = "stereo_left_optical_frame"

_types = cache(lambda: get_typestore(Stores.ROS2_HUMBLE))


def write_bag(path: Path | str, pairs: Iterable[StereoPair], jpeg: int | None = 92) -> Path:
    """A new MCAP bag folder. `jpeg` is the quality, or None for raw images. Pairs in a world get /tf."""
    connections = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        for pair in pairs:
            for topic, message in _messages(pair, jpeg):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = bag.add_connection(topic, kind, typestore=_types())
                bag.write(connections[topic], _nanoseconds(pair.stamp), _types().serialize_cdr(message, kind))
    return Path(path)


def _messages(pair: StereoPair, jpeg: int | None) -> Iterator[tuple[str, Any]]:
    if pair.anchor != "camera":
        yield "/tf", _transform(pair)
    header = _header(pair.stamp, OPTICAL_FRAME)
    for side, camera, image in zip(("left", "right"), pair.rig.cameras, pair.images, strict=False):
        yield f"/stereo/{side}/camera_info", _info(header, camera, pair.rig)
        yield f"/stereo/{side}/image_raw{'/compressed' if jpeg else ''}", _image(header, image, jpeg)


def _make(kind: str, *fields: Any) -> Any:
    return _types().types[kind.replace("/", "/msg/")](*fields)


def _nanoseconds(stamp: float) -> int:
    return 1000 * round(stamp * 1e6)  # a float that counts from 1970 holds no more


def _header(stamp: float, frame_id: str) -> Any:
    return _make(
        "std_msgs/Header", _make("builtin_interfaces/Time", *divmod(_nanoseconds(stamp), 10**9)), frame_id
    )


def _transform(pair: StereoPair) -> Any:
    left = pair.cameras[0].pose
    shift = _make("geometry_msgs/Vector3", *left[:3, 3].tolist())
    pose = _make("geometry_msgs/Transform", shift, _make("geometry_msgs/Quaternion", *quaternion_of(left)))
    stamped = _make("geometry_msgs/TransformStamped", _header(pair.stamp, pair.frame_id), OPTICAL_FRAME, pose)
    return _make("tf2_msgs/TFMessage", [stamped])


def _info(header: Any, camera: Camera, rig: Rig) -> Any:
    rational = len(camera.distortion) > 5
    model, count = (
        ("equidistant", 4)
        if camera.equidistant
        else ("rational_polynomial", 8)
        if rational
        else ("plumb_bob", 5)
    )
    distortion = np.array((*camera.distortion, *[0.0] * 8)[:count], float)
    rectified = rig.cameras[0].matrix @ np.column_stack([np.eye(3), -camera.centre])
    matrices = (np.ravel(matrix).astype(float) for matrix in (camera.matrix, camera.pose[:3, :3], rectified))
    whole = _make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    return _make(
        "sensor_msgs/CameraInfo",
        header,
        camera.height,
        camera.width,
        model,
        distortion,
        *matrices,
        0,
        0,
        whole,
    )


def _image(header: Any, image: Array, jpeg: int | None) -> Any:
    height, width, channels = image.shape
    encoding = "bgr8" if channels == 3 else "mono8"
    if jpeg:
        data = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, jpeg))[1].ravel()
        return _make("sensor_msgs/CompressedImage", header, f"{encoding}; jpeg compressed {encoding}", data)
    return _make("sensor_msgs/Image", header, height, width, encoding, 0, width * channels, image.ravel())
