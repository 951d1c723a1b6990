"""What the report keeps of a run of any length: samples that thin out as it goes on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from ..messages.overlay import outlines
from ..physics.bodies import level_axes
from ..scene.geometry import Array

if TYPE_CHECKING:
    from ..perception import Result

MOST_SHOTS, MOST_EVENT_SHOTS, MOST_SPANS = 72, 24, 400
_WIDEST, _MOST_QUERIED = 640, 1200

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


class Album:
    """Evenly spaced frames, and those of the first events, each with its model."""

    def __init__(self) -> None:
        self.shots: list[dict[str, Any]] = []
        self._even: list[dict[str, Any]] = []
        self._eventful: list[dict[str, Any]] = []
        self._spacing = 0.06  # seconds: every other frame at 30 a second
        self._heading: tuple[int, Array] | None = None  # each epoch's first camera pose

    def offer(self, time: float, result: Result, eventful: bool) -> None:
        if eventful and len(self._eventful) < MOST_EVENT_SHOTS:
            self._eventful.append(self._shot(time, result))
        elif not self._even or time - self._even[-1]["time"] >= self._spacing:
            self._even.append(self._shot(time, result))
            if len(self._even) > MOST_SHOTS:
                self._even = self._even[::2]
                self._spacing = 0.95 * float(np.median(np.diff([shot["time"] for shot in self._even])))

    def finish(self, time: float, last: Result) -> None:
        shots = (*self._even, *self._eventful, self._shot(time, last))
        self.shots = [
            shot for _, shot in sorted({(shot["time"], shot["frame"]): shot for shot in shots}.items())
        ]

    def _shot(self, time: float, result: Result) -> dict[str, Any]:
        observation, camera = result.observation, result.pair.cameras[0]
        if self._heading is None or self._heading[0] != observation.epoch:
            self._heading = observation.epoch, observation.camera_pose
        axes, support = level_axes(observation.setting.up, self._heading[1]), observation.setting.support
        queried = result.insight.queried[0] if result.insight.queried else np.empty((0, 2))
        objects = [thing for thing in result.structure.objects if thing.state != "lost"]
        floor = None
        if support is not None and objects:
            above = objects[0].pose[:3, 3]
            floor = float(above @ axes[:, 2] - support.height_of(above))
        return {
            "frame": observation.frame,
            "time": round(time, 3),
            "size": (camera.width, camera.height),
            "jpeg": jpeg_of(result.pair.images[0]),
            "queried": np.rint(queried[:: 1 + len(queried) // _MOST_QUERIED]).astype(int).tolist(),
            "pixels": int(observation.pixels),
            "ms": round(result.ms, 2),
            "floor": floor,
            "states": {thing.id: (thing.state, float(thing.height)) for thing in objects},
            "rejected": [list(map(int, one.bbox)) for one in observation.rejections if one.bbox],
            "parts": _parts(result, axes),
        }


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
            "outlines": [rounded(loop, 1) for loop in outlines(tracked.part, result.pair.cameras[0])],
        }
        for group in result.observation.groups
        if group.presence != "lost"
        for tracked in group.parts
    ]


def rounded(values: Any, digits: int) -> Any:
    return np.asarray(values, float).round(digits).tolist()
