"""Serialised ROS messages: the nodes publish the same bytes that results.mcap holds."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from rosbags.typesys import Stores, get_typestore

from ..scene.geometry import Array, quaternion_of
from .markers import Marker

if TYPE_CHECKING:
    from ..camera.rig import Camera  # it imports numba, which motion inference can do without

MARKERS = "visualization_msgs/msg/MarkerArray"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
INFO = "sensor_msgs/msg/CameraInfo"
JOINTS = "sensor_msgs/msg/JointState"
STRING = "std_msgs/msg/String"
BOOL = "std_msgs/msg/Bool"

TYPESTORE = get_typestore(Stores.ROS2_JAZZY)  # these types are laid out alike in Humble
_TYPES: dict[str, Any] = {
    name.rpartition("/")[2]: kind
    for name, kind in TYPESTORE.types.items()
    if name.startswith(("builtin_", "geometry_", "sensor_", "std_", "tf2_", "visualization_"))
}
_Vector3, _Quaternion = _TYPES["Vector3"], _TYPES["Quaternion"]


def nanoseconds(stamp: float) -> int:
    """The fraction is scaled on its own, since a double cannot count the nanoseconds since 1970."""
    seconds, fraction = divmod(stamp, 1)
    return int(seconds) * 10**9 + round(1e9 * fraction)


def _header(time: int, frame_id: str) -> Any:
    return _TYPES["Header"](_TYPES["Time"](*divmod(time, 10**9)), frame_id)


def marker_array(markers: Sequence[Marker], time: int, frame_id: str) -> bytes:
    """`time` is in nanoseconds. Packed here, since rosbags takes as long over it as tracking does."""
    header = struct.pack("<iI", *divmod(time, 10**9)) + _text(frame_id)
    data = bytearray(struct.pack("<I", len(markers)))
    for marker in markers:
        data += bytes(-len(data) % 4)
        data += header + _text(marker.ns) + struct.pack("<3i", marker.id, marker.kind, marker.action)
        data += bytes(-len(data) % 8)
        looks = (*marker.position, *marker.orientation, *marker.scale, *marker.colour)
        points = [value for point in marker.points for value in point]
        # Between them lie `lifetime` and `frame_locked`.
        data += struct.pack(f"<10d4f12xI{len(points)}d", *looks, len(marker.points), *points)
        data += _NO_TEXTURE + _text(marker.text) + _NO_MESH
    return _LITTLE_ENDIAN_CDR + data


def _text(text: str) -> bytes:
    """With its closing zero, and padded for the 32-bit field that follows."""
    utf8 = text.encode()
    return struct.pack("<I", len(utf8) + 1) + utf8 + bytes(4 - len(utf8) % 4)


_LITTLE_ENDIAN_CDR = b"\0\1\0\0"
_NO_TEXTURE = bytes(4) + _text("") + bytes(8) + 2 * _text("") + bytes(8)  # `colors` to `uv_coordinates`
_NO_MESH = 2 * _text("") + bytes(5)  # `mesh_resource` to the end


def transforms(poses: Mapping[str, Array], stamp: float, frame_id: str) -> bytes:
    """Each named frame as a child of `frame_id`."""
    header = _header(nanoseconds(stamp), frame_id)
    stamped = [_TYPES["TransformStamped"](header, child, _transform(pose)) for child, pose in poses.items()]
    return _serialise(TRANSFORMS, stamped)


def _transform(pose: Array) -> Any:
    return _TYPES["Transform"](_Vector3(*pose[:3, 3].tolist()), _Quaternion(*quaternion_of(pose)))


def camera_info(camera: Camera, time: int, frame_id: str) -> bytes:
    """Of a rig's camera, for its images as they are: with no binning or cropping left to apply."""
    count = 4 if camera.equidistant else 8 if len(camera.distortion) > 5 else 5
    model = {4: "equidistant", 5: "plumb_bob", 8: "rational_polynomial"}[count]
    projection = np.column_stack([camera.matrix, -camera.matrix.diagonal() * camera.centre])
    arrays = ((*camera.distortion, *[0] * count)[:count], camera.matrix, camera.pose[:3, :3], projection)
    d, k, r, p = (np.array(values, float).ravel() for values in arrays)
    whole = _TYPES["RegionOfInterest"](0, 0, 0, 0, False)
    return _serialise(
        INFO, _header(time, frame_id), camera.height, camera.width, model, d, k, r, p, 0, 0, whole
    )


def string(utf8: bytes) -> bytes:
    return _serialise(STRING, utf8.decode())


def boolean(value: bool) -> bytes:
    return _serialise(BOOL, value)


def _serialise(name: str, *fields: Any) -> bytes:
    return bytes(TYPESTORE.serialize_cdr(TYPESTORE.types[name](*fields), name))
