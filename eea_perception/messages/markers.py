"""What RViz is given to draw. Each kind of thing has a namespace, by which it can be switched off."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..scene.geometry import Array, frame_along, make_pose, quaternion_of, unit
from ..scene.observation import Insight, Observation, TrackedPart
from ..scene.parts import Part, Shape
from ..scene.structure import Joint, Object, Structure, Vector
from .palette import colour_of
from .words import height_text

Rgba = tuple[float, float, float, float]

TRAIL_POINTS = 60
GHOSTS = 60  # parts of rival models drawn at most
INTERVAL = 1.96  # standard deviations on each side of a 95% interval


class Kind(IntEnum):
    """With the values of visualization_msgs/Marker."""

    ARROW = 0
    CUBE = 1
    SPHERE = 2
    CYLINDER = 3
    LINE_STRIP = 4
    LINE_LIST = 5
    TEXT = 9


_KINDS = {Shape.BOX: Kind.CUBE, Shape.SPHERE: Kind.SPHERE, Shape.CYLINDER: Kind.CYLINDER}


class Action(IntEnum):
    ADD = 0
    DELETE = 2
    DELETE_ALL = 3


class Marker(NamedTuple):
    ns: str
    id: int
    kind: Kind = Kind.CUBE
    scale: Vector = (1.0, 1.0, 1.0)
    colour: Rgba = (1.0, 1.0, 1.0, 1.0)
    position: Vector = (0.0, 0.0, 0.0)
    orientation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    points: tuple[Vector, ...] = ()
    text: str = ""
    action: Action = Action.ADD


class Sheet:
    """Remembers what a viewer shows, so that only what has vanished is deleted and nothing flickers."""

    def __init__(self) -> None:
        self._shown: set[tuple[str, int]] | None = None

    def update(self, markers: Iterable[Marker]) -> list[Marker]:
        """One array for the viewer. The first also clears whatever an earlier run left there."""
        drawn = [marker for marker in markers if math.isfinite(sum(marker.scale) + sum(marker.position))]
        before, self._shown = self._shown, {(marker.ns, marker.id) for marker in drawn}
        if before is None:
            return [Marker("", 0, action=Action.DELETE_ALL), *drawn]
        return [Marker(*key, action=Action.DELETE) for key in sorted(before - self._shown)] + drawn


def model_markers(observation: Observation, insight: Insight) -> Iterator[Marker]:
    """The parts, a shell that holds each one's 95% interval of position, and the rival models."""
    for group in observation.groups:
        for tracked in group.parts if group.presence != "lost" else ():
            part = tracked.part
            yield from _solid("parts", tracked.id, part, 1.0 if group.presence == "seen" else 0.5)
            yield from _solid("uncertainty", tracked.id, _shell(tracked), 0.3)
    rivals = [part for model in insight.committee for part in model]
    for number, part in enumerate(rivals[:GHOSTS]):
        yield from _solid("committee", number, part, 0.12)


def _solid(ns: str, number: int, part: Part, opacity: float) -> Iterator[Marker]:
    """Marker has no capsule, so each part has three ids: for its body and for two caps."""
    colour, orientation = (*part.colour, opacity), quaternion_of(part.pose)
    for n, piece in enumerate(part.pieces(), 3 * number):
        yield Marker(
            ns, n, _KINDS[piece.shape], _vector(piece.size), colour, _vector(piece.position), orientation
        )


def _shell(tracked: TrackedPart) -> Part:
    part = tracked.part
    std_along_own_axes = np.sqrt(tracked.position_std**2 @ part.rotation**2)
    return Part(part.shape, part.pose, part.size + 2 * INTERVAL * std_along_own_axes, part.colour)


class StructureMarkers:
    """Labels, rigid links, joint axes, trails and the support surface, sized to suit the objects."""

    def __init__(self) -> None:
        self._trails: dict[tuple[int, int], deque[Vector]] = {}

    def draw(self, observation: Observation, structure: Structure) -> Iterator[Marker]:
        parts = {tracked.id: tracked.part for group in observation.groups for tracked in group.parts}
        earlier, self._trails = self._trails, {}
        spans = {}
        for thing in structure.objects:
            own = [parts[number] for number in thing.parts if number in parts]
            if thing.state == "lost" or not own:
                continue
            spans[thing.id] = span = _span(own)
            key = (observation.epoch, thing.id)
            self._trails[key] = earlier.get(key) or deque(maxlen=TRAIL_POINTS)
            yield from _annotations(thing, own, span, observation)
            yield from _trail(thing, self._trails[key], span)
        for number, joint in enumerate(structure.joints):
            if all(thing in spans for thing in joint.objects):
                yield _axis(number, joint, spans[joint.objects[1]])
        yield from _support(observation)


def _span(parts: list[Part]) -> float:
    """About the length of the whole, however it is turned."""
    centres = [(_vector(part.position), max(part.size.tolist()) / 2) for part in parts]
    return max(math.dist(a, b) + reach_a + reach_b for a, reach_a in centres for b, reach_b in centres)


def _ink(thing: Object, opacity: float = 1.0) -> Rgba:
    red, green, blue = colour_of(thing.id)
    return red / 255, green / 255, blue / 255, opacity


def _annotations(thing: Object, parts: list[Part], span: float, observation: Observation) -> Iterator[Marker]:
    up, centre, colour = observation.setting.up, thing.pose[:3, 3], _ink(thing)
    top = max(float((part.position - centre) @ up) + part.reach(up) for part in parts)
    # The label's size follows the distance too, so that a small thing's can still be read.
    letter = 0.04 * span + 0.012 * math.dist(centre, observation.camera_pose[:3, 3])
    hub = centre + (top + 1.5 * letter) * up
    # One word a line: some versions of rviz2 draw a space far too wide at this scale.
    lines = [thing.name or f"object_{thing.id}", thing.state]
    if thing.state in ("lifted", "falling") and observation.setting.metric:
        lines.append(height_text(thing.height).replace(" ", ""))
    place = _vector(hub + (0.75 * len(lines) + 0.3) * letter * up)
    yield Marker("labels", thing.id, Kind.TEXT, (0.0, 0.0, letter), colour, place, text="\n".join(lines))
    if thing.rigid == "yes" and len(parts) > 1:
        # Lines from part to part would be hidden inside them, so they meet under the label.
        ends = tuple(_vector(end) for part in parts for end in (hub, part.position))
        yield Marker(
            "links", thing.id, Kind.LINE_LIST, (0.08 * letter, 0.0, 0.0), (1, 0.85, 0.2, 1), points=ends
        )


def _trail(thing: Object, trail: deque[Vector], span: float) -> Iterator[Marker]:
    here = _vector(thing.pose[:3, 3])
    if not trail or math.dist(here, trail[-1]) > 0.04 * span:
        trail.append(here)
    if len(trail) > 1:
        width = (0.012 * span, 0.0, 0.0)
        yield Marker("trails", thing.id, Kind.LINE_STRIP, width, _ink(thing, 0.9), points=(*trail, here))


def _axis(number: int, joint: Joint, span: float) -> Marker:
    half = span * np.array(joint.axis)
    ends = (_vector(joint.point - half), _vector(joint.point + half))
    colour = (1.0, 0.3, 1.0, 1.0) if joint.type == "revolute" else (0.2, 1.0, 1.0, 1.0)
    return Marker("joints", number, Kind.ARROW, (0.05 * span, 0.13 * span, 0.2 * span), colour, points=ends)


def _support(observation: Observation) -> Iterator[Marker]:
    """A patch of the surface, around where the camera looks at it."""
    if not (plane := observation.setting.support):
        return
    eye, ahead = observation.camera_pose[:3, 3], observation.camera_pose[:3, 2]
    distance = abs(float(plane.height_of(eye))) / max(-float(ahead @ plane.normal), 0.25)
    centre, thickness = eye + distance * ahead, distance / 500
    centre = centre - (plane.height_of(centre) + thickness / 2) * plane.normal
    place = (_vector(centre), quaternion_of(_facing(ahead, plane.normal)))
    yield Marker("support", 0, Kind.CUBE, (distance, distance, thickness), (0.9, 0.9, 0.9, 0.5), *place)


def scene_pose(observation: Observation) -> Array:
    """A frame to look from: on the surface under the objects, with z up and x away from the camera."""
    camera, setting = observation.camera_pose, observation.setting
    centres = [group.pose[:3, 3] for group in observation.groups]
    origin = np.mean(centres, axis=0) if centres else camera[:3, 3] + camera[:3, 2]
    if setting.support:
        origin = origin - setting.support.height_of(origin) * setting.support.normal
    return make_pose(origin, _facing(camera[:3, 2], setting.up))


def _facing(ahead: Array, up: Array) -> Array:
    level = ahead - up * (ahead @ up)
    if level @ level < 1e-6:
        return frame_along(up)
    (a, b, c), (d, e, f) = unit(level).tolist(), up.tolist()
    return np.array([[a, e * c - f * b, d], [b, f * a - d * c, e], [c, d * b - e * a, f]])


def _vector(values: Array) -> Vector:
    x, y, z = values.tolist()
    return x, y, z
