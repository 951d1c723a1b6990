"""The JSON that result files and topics hold. Each encoder gives one line, without its line end."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ..errors import InputError
from ..scene.geometry import Array, Plane, make_pose, quaternion_of, rotation_from_quaternion
from ..scene.observation import Answer, Light, Observation, Rectangle, Rejection, TrackedPart, UpSource
from ..scene.parts import Colour, Part, Shape
from ..scene.structure import Event, GraspVerdict, Joint, Object, State, Structure, Vector

FORMAT_VERSION = 1

Quaternion = Annotated[tuple[float, float, float, float], Meta(description="x, y, z, w")]
Record = TypeVar("Record")


class Posed(Struct, frozen=True):
    position: Vector
    orientation: Quaternion

    @property
    def pose(self) -> Array:
        return make_pose(self.position, rotation_from_quaternion(self.orientation))


class PartRecord(Posed, frozen=True):
    """A solid. `size` is its full extent along its own axes, caps included; a long axis is z."""

    id: int
    shape: Shape
    size: Vector
    position_std: Vector
    colour: Colour

    def as_part(self) -> Part:
        return Part(self.shape, self.pose, np.array(self.size), self.colour)


class ObjectRecord(Posed, frozen=True):
    """Parts that are taken to belong together. Its pose is a frame fixed in it at its first centroid."""

    id: int
    parts: tuple[int, ...]
    target: str
    rigid: Literal["yes", "unknown"]
    on: Literal["ground"] | int | None
    state: State
    height: float
    fit: float
    name: str | None
    bbox: Annotated[Rectangle, Meta(description="x, y, width, height in the raw left image")] | None = None
    visible: float = 1.0
    unseen: float = 0.0
    reason: str | None = None
    held: bool = False

    def as_object(self) -> Object:
        told = (self.id, self.parts, self.target, self.rigid, self.on, self.state, self.height, self.fit)
        return Object(*told, self.pose, self.name, self.bbox, self.visible, self.unseen, self.held)


class PlaneRecord(Struct, frozen=True):
    """The points whose dot product with `normal` is `offset`."""

    normal: Vector
    offset: float

    def as_plane(self) -> Plane:
        return Plane(np.array(self.normal), self.offset)


class LightRecord(Struct, frozen=True):
    """`direction` is that in which the light travels; `floor` is the colour of the floor."""

    direction: Vector
    ambient: float
    diffuse: Colour
    floor: Colour

    def as_light(self) -> Light:
        return Light(np.array(self.direction), self.ambient, self.diffuse, self.floor)


class StructureRecord(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The scene at one frame, in the frame `frame_id`. Lost objects are listed, but not their parts."""

    version: int
    frame: int
    stamp: float
    frame_id: str
    epoch: int
    metric: bool
    up: Vector
    up_source: UpSource
    support: PlaneRecord | None
    camera: Posed
    parts: tuple[PartRecord, ...]
    objects: tuple[ObjectRecord, ...]
    joints: tuple[Joint, ...]
    light: LightRecord | None = None
    rejections: tuple[Rejection, ...] = ()
    gripper: Posed | None = None

    def as_structure(self) -> Structure:
        return Structure(tuple(thing.as_object() for thing in self.objects), self.joints)


class FrameRecord(StructureRecord, frozen=True, kw_only=True):
    """A line of frames.jsonl: the scene at one frame, and what it cost."""

    pixels: int
    ms: float


class _Model(Struct):
    version: int
    observation: Observation


def frame_line(observation: Observation, structure: Structure, ms: float) -> bytes:
    scene = _scene_fields(observation, structure)
    return _encode(FrameRecord(**scene, pixels=int(observation.pixels), ms=round(ms, 3)))


def structure_line(observation: Observation, structure: Structure) -> bytes:
    return _encode(StructureRecord(**_scene_fields(observation, structure)))


def event_line(event: Event | Answer | GraspVerdict) -> bytes:
    return _encode(event)


def rejection_text(target: str, bbox: Rectangle | None, reason: str) -> str:
    """For a person, with the rectangle as a target that can be pasted."""
    place = f"box:{','.join(map(str, bbox))}" if bbox else target
    return f"{target}{f' at {place}' * (place != target)}: {reason}"


def encode_observation(observation: Observation) -> bytes:
    """At full precision, so that inference gives the same result on either side of a topic."""
    return _encode(_Model(FORMAT_VERSION, observation))


def decode_observation(data: bytes | str) -> Observation:
    return _decode(data, _Model, "The model message").observation


def decode_structure(data: bytes | str) -> StructureRecord:
    return _decode(data, StructureRecord, "The structure message")


def read_frames(path: Path | str) -> Iterator[FrameRecord]:
    """The lines of a frames.jsonl, one at a time."""
    return _read(Path(path), FrameRecord)


def read_events(path: Path | str) -> Iterator[Event]:
    """The lines of an events.jsonl, one at a time."""
    return _read(Path(path), Event)


def _read(path: Path, kind: type[Record]) -> Iterator[Record]:
    try:
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _decode(line, kind, f"Line {number} of {path}")
    except OSError as error:
        raise InputError(
            f"Cannot read {path} ({error.strerror}): give a folder that `eea track` wrote"
        ) from error


def _decode(data: bytes | str, kind: type[Record], what: str) -> Record:
    remedy = "make it again with this version of eea_perception"
    try:
        record = msgspec.json.decode(data, type=kind, dec_hook=lambda _, values: np.array(values, float))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{what} is not in format {FORMAT_VERSION} ({error}): {remedy}") from error
    if (version := getattr(record, "version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(f"{what} is in format {version}, not {FORMAT_VERSION}: {remedy}")
    return record


_encode = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist()).encode


def _rounded(values: Any) -> Any:
    """To a micrometre, which halves the length of a line."""
    return np.asarray(values, float).round(6).tolist()


def _placed(pose: Array) -> tuple[Vector, Quaternion]:
    return _rounded(pose[:3, 3]), _rounded(quaternion_of(pose))


def _part_record(tracked: TrackedPart) -> PartRecord:
    part = tracked.part
    size, std, colour = _rounded((part.size, tracked.position_std, part.colour))
    return PartRecord(*_placed(part.pose), tracked.id, part.shape, size, std, colour)


def _object_record(thing: Object, reasons: dict[int, str]) -> ObjectRecord:
    placed, told = _placed(thing.pose), (thing.id, thing.parts, thing.target, thing.rigid, thing.on)
    measured = thing.state, round(thing.height, 6), round(thing.fit, 4), thing.name
    reason = next((reasons[part] for part in thing.parts if part in reasons), None)
    seen = thing.bbox, round(thing.visible, 3), round(thing.unseen, 3), None if thing.bbox else reason
    return ObjectRecord(*placed + told + measured + seen, thing.held)


def _scene_fields(observation: Observation, structure: Structure) -> dict[str, Any]:
    setting, support, light = observation.setting, observation.setting.support, observation.light
    present = (group for group in observation.groups if group.presence != "lost")
    reasons = {part.id: group.reason for group in observation.groups if group.reason for part in group.parts}
    return {
        "version": FORMAT_VERSION,
        "frame": observation.frame,
        "stamp": observation.stamp,
        "frame_id": observation.frame_id,
        "epoch": observation.epoch,
        "metric": setting.metric,
        "up": _rounded(setting.up),
        "up_source": setting.up_source,
        "support": support and PlaneRecord(_rounded(support.normal), _rounded(support.offset)),
        "camera": Posed(*_placed(observation.camera_pose)),
        "parts": tuple(_part_record(tracked) for group in present for tracked in group.parts),
        "objects": tuple(_object_record(thing, reasons) for thing in structure.objects),
        "joints": structure.joints,
        "light": light and LightRecord(_rounded(light.direction), light.ambient, light.diffuse, light.floor),
        "rejections": observation.rejections,
        "gripper": None if observation.gripper is None else Posed(*_placed(observation.gripper)),
    }
