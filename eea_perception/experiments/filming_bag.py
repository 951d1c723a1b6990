"""Pairs written as a rosbag2, as a camera's driver would publish them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
from rosbags.rosbag2 import StoragePlugin, Writer

from ..camera.encodings import encoding_of
from ..camera.rig import StereoPair
from ..messages import wire
from ..scene.geometry import Array, inverse

OPTICAL_FRAME, GRIPPER_FRAME = "stereo_left_optical_frame", "gripper"


def write_bag(path: Path | str, pairs: Iterable[StereoPair], jpeg: int | None = 92) -> Path:
    """A new MCAP bag folder. `jpeg` is the quality, or None for raw images. Pairs in a world get /tf."""
    connections = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        for pair in pairs:
            for topic, kind, data in _messages(pair, jpeg):
                if topic not in connections:
                    connections[topic] = bag.add_connection(topic, kind, typestore=wire.TYPESTORE)
                bag.write(connections[topic], wire.nanoseconds(pair.stamp), data)
    return Path(path)


def _messages(pair: StereoPair, jpeg: int | None) -> Iterator[tuple[str, str, bytes]]:
    """Topic, type and bytes."""
    if pair.anchor != "camera":
        yield (
            "/tf",
            wire.TRANSFORMS,
            wire.transforms({OPTICAL_FRAME: pair.cameras[0].pose}, pair.stamp, pair.frame_id),
        )
    if pair.gripper is not None:
        in_camera = {GRIPPER_FRAME: inverse(pair.cameras[0].pose) @ pair.gripper}
        yield "/tf", wire.TRANSFORMS, wire.transforms(in_camera, pair.stamp, OPTICAL_FRAME)
    time = wire.nanoseconds(pair.stamp)
    for side, camera, image in zip(("left", "right"), pair.rig.cameras, pair.images, strict=False):
        yield f"/stereo/{side}/camera_info", wire.INFO, wire.camera_info(camera, time, OPTICAL_FRAME)
        yield f"/stereo/{side}/image_raw{'/compressed' if jpeg else ''}", *_image(image, time, jpeg)
    if pair.depth is not None:
        yield (
            "/stereo/depth/camera_info",
            wire.INFO,
            wire.camera_info(pair.rig.cameras[0], time, OPTICAL_FRAME),
        )
        yield "/stereo/depth/image_raw", *_image(pair.depth, time, None)


def _image(image: Array, time: int, jpeg: int | None) -> tuple[str, bytes]:
    encoding = encoding_of(image)
    kind, fields = wire.IMAGE, [*image.shape[:2], encoding, 0, image[0].nbytes, image.ravel().view("u1")]
    if jpeg:
        data = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, jpeg))[1].ravel()
        kind, fields = wire.COMPRESSED_IMAGE, [f"{encoding}; jpeg compressed {encoding}", data]
    types: Any = wire.TYPESTORE.types
    header = types["std_msgs/msg/Header"](
        types["builtin_interfaces/msg/Time"](*divmod(time, 10**9)), OPTICAL_FRAME
    )
    return kind, bytes(wire.TYPESTORE.serialize_cdr(types[kind](header, *fields), kind))
