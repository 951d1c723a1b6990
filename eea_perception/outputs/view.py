"""One frame laid out for choosing a target, as `eea inspect` and the report of a fruitless run show it."""

from __future__ import annotations

import json
import math
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..camera.rig import Camera
from ..messages.overlay import name_of, outlines
from ..parameters import Parameters
from ..physics.bodies import level_axes
from ..scene.observation import Observation, Rectangle, Rejection
from ..scene.parts import Part, Shape
from ..scene.structure import Object
from .page import legible
from .report_samples import jpeg_of, rounded
from .summary import UP_SOURCES

if TYPE_CHECKING:
    from ..perception import Result

_WIDEST, _QUALITY = 1600, 88
_CELLS = 4  # of the support's grid, each way from its middle
_CELL = 0.05  # of the range to that middle


class Found(msgspec.Struct):
    id: int
    name: str
    parts: list[str]  # each one's shape and size
    bbox: Rectangle | None
    outlines: list[Any]


class View(msgspec.Struct):
    """Places are in raw left pixels, however large the picture is sent."""

    size: tuple[int, int]
    jpeg: bytes
    found: list[Found]
    rejections: list[Rejection]
    up: str
    support: str
    grid: list[Any]  # lines on the support
    arrow: list[Any]  # up from its middle
    command: str  # lacks only the target


def view_of(result: Result, command: str) -> View:
    observation, camera = result.observation, result.pair.cameras[0]
    rejections = [
        Rejection(one.target, _plain(one.bbox), one.reason, one.standing) for one in observation.rejections
    ]
    return View(
        (camera.width, camera.height),
        jpeg_of(result.pair.images[0], _WIDEST, _QUALITY),
        [_found(thing, observation, camera) for thing in result.structure.objects],
        rejections,
        _up_in_words(observation),
        _support_in_words(observation),
        *_grid_and_arrow(observation, camera),
        legible(command),
    )


def track_command(recording: Path, out: Path, parameters: Parameters) -> str:
    """For a POSIX shell, with every parameter that was changed but the target."""
    words, defaults = ["eea", "track", str(recording), "-o", str(out)], Parameters()
    for name, value in asdict(parameters).items():
        if name != "target" and value != getattr(defaults, name):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            words += ["-p", f"{name}:={text}"]
    return shlex.join(words)


def _found(thing: Object, observation: Observation, camera: Camera) -> Found:
    groups = [group for group in observation.groups if group.parts[0].id in thing.parts]
    parts = [tracked.part for group in groups for tracked in group.parts]
    return Found(
        thing.id,
        name_of(thing.id, thing.name),
        [_part_in_words(part, observation.setting.metric) for part in parts],
        _plain(groups[0].bbox),
        [rounded(loop, 1) for part in parts for loop in outlines(part, camera)],
    )


def _plain(bbox: Rectangle | None) -> Rectangle | None:
    """Its numbers may be NumPy's."""
    return bbox and (int(bbox[0]), int(bbox[1]), int(bbox[2]), int(bbox[3]))


def _part_in_words(part: Part, metric: bool) -> str:
    sides = part.size[{Shape.BOX: [0, 1, 2], Shape.SPHERE: [0]}.get(part.shape, [0, 2])]
    size = " x ".join(f"{1e3 * side:.0f}" if metric else f"{side:.3g}" for side in sides)
    return f"{part.shape.value} {size} {'mm' if metric else 'units'}"


def _up_in_words(observation: Observation) -> str:
    setting = observation.setting
    dip = round(-math.degrees(math.asin(np.clip(setting.up @ observation.camera_pose[:3, 2], -1, 1))))
    return (
        f"{','.join(f'{value + 0:g}' for value in rounded(setting.up, 3))} in {observation.frame_id}, "
        f"{UP_SOURCES[setting.up_source]}"
    ) + f"; the camera looks {abs(dip)} degrees {'up' if dip < 0 else 'down'}" * bool(dip)


def _support_in_words(observation: Observation) -> str:
    support = observation.setting.support
    if not observation.setting.metric:
        return "not measured: with one camera, lengths are only up to scale"
    if support is None:
        return "none was found"
    return f"{float(support.height_of(observation.camera_pose[:3, 3])):.3f} m below the camera"


def _grid_and_arrow(observation: Observation, camera: Camera) -> tuple[list[Any], list[Any]]:
    """Low in the picture, where a table is. With no support there, the arrow alone."""
    up, support = observation.setting.up, observation.setting.support
    ray = camera.rays(np.array([(camera.width / 2, 0.7 * camera.height)]))[0]
    reach, lines = 1.0, []
    if support is not None and ray @ support.normal < -0.05:
        reach = float(support.height_of(camera.centre) / -(ray @ support.normal))
        across, along, _ = _CELL * reach * level_axes(support.normal, observation.camera_pose).T
        steps = np.arange(-_CELLS, _CELLS + 1)
        knots = steps[:, None, None] * across + steps[:, None] * along
        lines = [*knots, *knots.swapaxes(0, 1)]
    middle = camera.centre + reach * ray
    seen = (camera.project(middle + line) for line in (*lines, np.outer((0, 2 * _CELL * reach), up)))
    *grid, arrow = (rounded(line[np.isfinite(line).all(1)], 1) for line in seen)
    return grid, arrow
