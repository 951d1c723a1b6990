"""What the report keeps of a run of any length: samples that thin out as it goes on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import msgspec
import numpy as np

from ..messages.overlay import outlines, spaced
from ..physics.bodies import level_axes
from ..scene.geometry import Array

if TYPE_CHECKING:
    from ..perception import Result

MOST_SHOTS, MOST_SPANS = 72, 400
MOST_BYTES = 5_000_000  # of pictures
_WIDEST, _NARROWEST = 640, 160
_DOT_SPACING, _MOST_QUERIED = 1 / 128, 600  # of the picture's longer side; in a frame
_OUTLINE_ERROR = 0.25  # pixels

_Point = tuple[float, float]  # height, time


class Trace:
    """Height against time. Each span of frames keeps its least and greatest, so no lift is thinned away."""

    def __init__(self) -> None:
        self._width = 1
        self._spans: dict[int, tuple[_Point, _Point]] = {}

    def add(self, frame: int, time: float, height: float) -> None:
        self._include(frame // self._width, (height, time))
        while len(self._spans) > MOST_SPANS:
            spans, self._spans, self._width = self._spans, {}, 2 * self._width
            for number, points in spans.items():
                for point in points:
                    self._include(number // 2, point)

    def lines(self) -> list[list[tuple[float, float]]]:
        """Runs of (time, height), broken where the object was not seen."""
        lines: list[list[tuple[float, float]]] = []
        for number, points in self._spans.items():
            if number - 1 not in self._spans:
                lines.append([])
            lines[-1] += sorted({(round(time, 3), round(height, 4)) for height, time in points})
        return lines

    def _include(self, number: int, point: _Point) -> None:
        least, most = self._spans.get(number, (point, point))
        self._spans[number] = min(least, point), max(most, point)


class Moment(NamedTuple):
    """A frame, which costs nothing to hold until it proves worth a picture."""

    number: int  # its place in the run
    time: float
    result: Result
    heights: Mapping[int, float]  # of the objects that are not lost


class Album:
    """Evenly spaced frames, and every one that it is told to keep, each with its model."""

    def __init__(self) -> None:
        self._even: list[dict[str, Any]] = []
        self._kept: dict[int, dict[str, Any]] = {}
        self._spacing = 0.06  # seconds: every other frame at 30 a second
        self._headings: dict[int, Array] = {}  # each epoch's first camera pose

    def offer(self, moment: Moment) -> None:
        observation = moment.result.observation
        self._headings.setdefault(observation.epoch, observation.camera_pose)
        if not self._even or moment.time - self._even[-1]["time"] >= self._spacing:
            self._even.append(self._shot(moment))
            if len(self._even) > MOST_SHOTS:
                self._even = self._even[::2]
                self._spacing = 0.95 * float(np.median(np.diff([shot["time"] for shot in self._even])))

    def keep(self, moment: Moment) -> None:
        if moment.number not in self._kept:
            self._kept[moment.number] = self._shot(moment)

    def shots(self, best: int | None = None) -> list[dict[str, Any]]:
        """In order. Where there are many, all but the `best` are made smaller, and none is left out."""
        shots = {shot["number"]: shot for shot in self._even} | self._kept
        if (share := MOST_BYTES / (sum(len(shot["jpeg"]) for shot in shots.values()) or 1)) < 1:
            _shrink((shot for number, shot in shots.items() if number != best), share)
        return [shots[number] for number in sorted(shots)]

    def _shot(self, moment: Moment) -> dict[str, Any]:
        result = moment.result
        observation, camera = result.observation, result.pair.cameras[0]
        axes = level_axes(observation.setting.up, self._headings[observation.epoch])
        support = observation.setting.support
        queried = result.insight.queried[0] if result.insight.queried else np.empty((0, 2))
        queried = spaced(queried, _DOT_SPACING * max(camera.width, camera.height))
        objects = [thing for thing in result.structure.objects if thing.state != "lost"]
        floor = None
        if support is not None and objects:
            above = objects[0].pose[:3, 3]
            floor = float(above @ axes[:, 2] - support.height_of(above))
        return {
            "number": moment.number,
            "frame": observation.frame,
            "time": round(moment.time, 3),
            "size": (camera.width, camera.height),
            "jpeg": jpeg_of(result.pair.images[0]),
            "queried": _packed(np.rint(queried[:: 1 + len(queried) // _MOST_QUERIED]).astype(int).tolist()),
            "pixels": int(observation.pixels),
            "ms": round(result.ms, 2),
            "floor": floor,
            "states": {thing.id: (thing.state, moment.heights[thing.id]) for thing in objects},
            "rejected": [list(map(int, one.bbox)) for one in observation.rejections if one.bbox],
            "parts": _packed(_parts(result, axes)),
        }


def _packed(data: object) -> msgspec.Raw:
    """As JSON, numbers take a tenth of the memory."""
    return msgspec.Raw(msgspec.json.encode(data))


def _shrink(shots: Iterable[dict[str, Any]], share: float) -> None:
    """To about this share of their bytes, which fall more slowly than a picture's area."""
    for shot in shots:
        image = cv2.imdecode(np.frombuffer(shot["jpeg"], np.uint8), cv2.IMREAD_UNCHANGED)
        if image is not None and (side := max(image.shape)) > _NARROWEST:
            shot["jpeg"] = jpeg_of(image, max(round(side * share**0.7), _NARROWEST))


def jpeg_of(image: Array, widest: int = _WIDEST, quality: int = 60) -> bytes:
    if (scale := widest / max(image.shape[:2])) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    quality = quality if scale < 2 else 92  # a small image is shown enlarged
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def _parts(result: Result, axes: Array) -> list[dict[str, Any]]:
    """Placed along these level axes, and outlined in the left image."""
    owners = {part: thing.id for thing in result.structure.objects for part in thing.parts}
    return [
        {
            "object": owners.get(tracked.id),
            "hidden": group.presence == "hidden",
            "shape": tracked.part.shape,
            "position": rounded(tracked.part.position @ axes, 4),
            "axes": rounded(tracked.part.rotation.T @ axes, 3),
            "size": rounded(tracked.part.size, 4),
            "colour": rounded(tracked.part.colour, 2),
            "outlines": [_corners(loop) for loop in outlines(tracked.part, result.pair.cameras[0])],
        }
        for group in result.observation.groups
        if group.presence != "lost"
        for tracked in group.parts
    ]


def _corners(loop: Array) -> Any:
    return rounded(cv2.approxPolyDP(loop.astype(np.float32), _OUTLINE_ERROR, True)[:, 0], 1)


def rounded(values: Any, digits: int) -> Any:
    return np.asarray(values, float).round(digits).tolist()
