"""Serialised ROS messages: the nodes publish the same bytes that results.mcap holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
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
_Point, _Vector3, _Quaternion = _TYPES["Point"], _TYPES["Vector3"], _TYPES["Quaternion"]


def nanoseconds(stamp: float) -> int:
    """The fraction is scaled on its own, since a double cannot count the nanoseconds since 1970."""
    seconds, fraction = divmod(stamp, 1)
    return int(seconds) * 10**9 + round(1e9 * fraction)


def _header(time: int, frame_id: str) -> Any:
    return _TYPES["Header"](_TYPES["Time"](*divmod(time, 10**9)), frame_id)


_UNUSED_BY_MARKERS = {
    "lifetime": _TYPES["Duration"](0, 0),
    "frame_locked": False,
    "colors": [],
    "texture_resource": "",
    "texture": _TYPES["CompressedImage"](_header(0, ""), "", np.empty(0, np.uint8)),
    "uv_coordinates": [],
    "mesh_resource": "",
    "mesh_file": _TYPES["MeshFile"]("", np.empty(0, np.uint8)),
    "mesh_use_embedded_materials": False,
}


def marker_array(markers: Iterable[Marker], time: int, frame_id: str) -> bytes:
    """`time` is in nanoseconds."""
    header = _header(time, frame_id)
    return _serialise(MARKERS, [_marker(marker, header) for marker in markers])


def _marker(marker: Marker, header: Any) -> Any:
    return _TYPES["Marker"](
        header=header,
        ns=marker.ns,
        id=marker.id,
        type=marker.kind,
        action=marker.action,
        pose=_TYPES["Pose"](_Point(*marker.position), _Quaternion(*marker.orientation)),
        scale=_Vector3(*marker.scale),
        color=_TYPES["ColorRGBA"](*marker.colour),
        points=[_Point(*point) for point in marker.points],
        text=marker.text,
        **_UNUSED_BY_MARKERS,
    )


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
