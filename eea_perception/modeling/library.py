"""The object library: a folder that holds a JSON file for each remembered object."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from ..errors import InputError
from ..scene.geometry import Array, frame_along, inverse, make_pose, quaternion_of, rotation_from_quaternion
from ..scene.parts import Part, Shape

LIBRARY_VERSION = 1
MOST_PARTS = 64

_Length = Annotated[float, msgspec.Meta(gt=0)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


@dataclass(frozen=True, slots=True, eq=False)
class Remembered:
    """An object's parts, in metres about their centroid, with z up as it rested."""

    name: str
    parts: tuple[Part, ...]


class _StoredPart(msgspec.Struct):
    shape: Shape
    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float]
    size: tuple[_Length, _Length, _Length]
    colour: tuple[_Share, _Share, _Share] = (0.5, 0.5, 0.5)

    def __post_init__(self) -> None:
        if not any(self.orientation):
            raise ValueError("`orientation` is all zeros, where no turn is [0, 0, 0, 1]")
        x, y, z = self.size
        if self.shape is not Shape.BOX and x != y:
            raise ValueError(f"the first two sizes of a {self.shape.value} are its diameter, but they differ")
        if (self.shape is Shape.SPHERE and z != x) or (self.shape is Shape.CAPSULE and z < x):
            raise ValueError(f"a {self.shape.value} {x} wide cannot be {z} long")

    def as_part(self) -> Part:
        pose = make_pose(self.position, rotation_from_quaternion(self.orientation))
        return Part(self.shape, pose, np.array(self.size), self.colour)


class _Versioned(msgspec.Struct):
    format_version: int


class _Stored(_Versioned):
    parts: Annotated[list[_StoredPart], msgspec.Meta(min_length=1, max_length=MOST_PARTS)]


def remembered(name: str, parts: Sequence[Part], up: Array) -> Remembered:
    """Parts as they were seen, moved into the library's frame."""
    centroid = np.average([part.position for part in parts], 0, [part.volume for part in parts])
    own_from_seen = inverse(make_pose(centroid, frame_along(up)))
    return Remembered(name, tuple(part.moved(own_from_seen) for part in parts))


def save(folder: str | Path, thing: Remembered, overwrite: bool = False) -> Path:
    """Write NAME.json into the folder, which is made if need be."""
    if not re.fullmatch(r"\w([\w .-]{0,58}\w)?", thing.name):
        raise InputError(
            f"{thing.name!r} cannot name an object: use up to 60 letters and digits, with spaces, dots, "
            "hyphens or underscores between them"
        )
    path = Path(folder).expanduser() / f"{thing.name}.json"
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists: choose another name, or replace it with --overwrite")
    rows = [(part.position, quaternion_of(part.pose), part.size, part.colour) for part in thing.parts]
    parts = [
        _StoredPart(part.shape, *(tuple(np.round(values, 6).tolist()) for values in row))
        for part, row in zip(thing.parts, rows, strict=True)
    ]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.format(msgspec.json.encode(_Stored(LIBRARY_VERSION, parts))) + b"\n")
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}): choose another library folder") from error
    return path


def load_library(folder: str | Path) -> list[Remembered]:
    """Every object in the folder, each named after its file. No folder ("") gives none."""
    if not folder:
        return []
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"the library {folder} is not a folder: give the one that `eea remember` saved into")
    return [_load(path) for path in sorted(folder.glob("[!.]*.json"))]


def _load(path: Path) -> Remembered:
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).format_version
        if version != LIBRARY_VERSION:
            raise InputError(
                f"{path} has library format {version}, and this release reads {LIBRARY_VERSION}: "
                "upgrade eea_perception, or save the object again"
            )
        stored = msgspec.json.decode(text, type=_Stored)
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise InputError(f"{path} is not a remembered object ({error}): mend it, or move it away") from error
    return Remembered(path.stem, tuple(part.as_part() for part in stored.parts))
