"""The model drawn over the camera's image."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import product

import cv2
import numpy as np

from ..camera.rig import Camera, StereoPair
from ..scene.geometry import Array, frame_along, transform
from ..scene.observation import Insight, Observation
from ..scene.parts import Part, Shape
from ..scene.structure import Object, Structure
from .palette import colour_of
from .words import height_text

# Blue, green, red
WHITE, QUERIED = (255, 255, 255), (255, 200, 0)

_ANGLES = np.linspace(0, 2 * np.pi, 40, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) / 2
_SQUARE = np.linspace(_CORNERS[:-1], _CORNERS[1:], 4, endpoint=False, axis=1).reshape(-1, 2)
_FACES = {(axis, side): np.insert(_SQUARE, axis, side / 2, 1) for axis, side in product(range(3), (-1, 1))}
_CROSS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
_FRACTION_BITS = 4
_DOT_SPACING = 10  # pixels
_FEW = 4  # objects whose labels all have room in full


def draw_overlay(
    pair: StereoPair,
    observation: Observation,
    insight: Insight,
    structure: Structure | None = None,
    eye: int = 0,
    zoom: int = 1,
) -> Array:
    """One eye's image as BGR, with each part's outline and the pixels read; with `structure`, labels too."""
    camera, image = pair.at(observation.camera_pose).cameras[eye], colour_image(pair.images[eye], zoom)
    objects = structure.objects if structure else ()
    owners = {part: thing for thing in objects for part in thing.parts}
    shown: dict[int, list[Array]] = {}
    for group in (group for group in observation.groups if group.presence != "lost"):
        for tracked in group.parts:
            loops = [(loop + 0.5) * zoom - 0.5 for loop in outlines(tracked.part, camera)]
            owner = owners.get(tracked.id)
            ink = ink_of(owner.id if owner else group.id)
            faded = [(value + 128) // 2 for value in ink]
            weight = 2 if owner and owner.state in ("lifted", "falling") else 1
            _trace(image, loops, faded if group.presence == "hidden" else ink, weight)
            if owner and loops:
                shown.setdefault(owner.id, []).extend(loops)
    if eye < len(insight.queried):
        _dot(image, (insight.queried[eye] + 0.5) * zoom - 0.5)
    for thing in (thing for thing in objects if thing.id in shown):
        points = np.concatenate(shown[thing.id])
        is_brief = len(shown) > _FEW and thing.state == "resting"
        label = str(thing.id) if is_brief else label_of(thing, observation.setting.metric)
        write_label(image, label, (points[:, 0].min(), points[:, 1].max() + 20), colour=ink_of(thing.id))
    return image


def ink_of(number: int) -> tuple[int, ...]:
    """An object's colour as blue, green and red."""
    return colour_of(number)[::-1]


def colour_image(image: Array, zoom: int = 1) -> Array:
    """A BGR copy."""
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST) if zoom > 1 else image
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.shape[2:] != (3,) else image.copy()


def label_of(thing: Object, metric: bool) -> str:
    height = f" {height_text(thing.height)}" if metric and thing.state in ("lifted", "falling") else ""
    return f"{name_of(thing.id, thing.name)}: {thing.state}{height}"


def name_of(number: int, name: str | None) -> str:
    return f"{name} ({number})" if name else f"object {number}"


def write_label(
    image: Array, text: str, corner: Sequence[float], scale: float = 0.45, colour: Sequence[int] = ()
) -> None:
    """White on dark, or black on a `colour`, from its lower left corner, and kept inside the image."""
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), descent = cv2.getTextSize(text, font, scale, 1)
    x = int(max(min(corner[0], image.shape[1] - width - 4), 4))
    y = int(max(min(corner[1], image.shape[0] - descent - 2), height + 4))
    ground = image[y - height - 4 : y + descent + 1, x - 4 : x + width + 4]
    ground[:] = colour or ground // 4
    cv2.putText(image, text, (x, y), font, scale, (0, 0, 0) if colour else WHITE, 1, cv2.LINE_AA)


def draw_outlines(image: Array, parts: Iterable[Part], camera: Camera, colour: Sequence[int] = WHITE) -> None:
    _trace(image, [loop for part in parts for loop in outlines(part, camera)], colour)


def outlines(part: Part, camera: Camera) -> list[Array]:
    """Closed loops (n, 2) of raw pixels: the part's silhouette, and the edges of it that face the camera."""
    eye = (camera.centre - part.position) @ part.rotation
    radius, _, half = (part.size / 2).tolist()
    if part.shape is Shape.BOX:
        facing = [face for (axis, side), face in _FACES.items() if side * eye[axis] > part.size[axis] / 2]
        return [loop for face in facing for loop in _projected(face * part.size, part, camera)]
    if part.shape is Shape.CYLINDER:
        rims = [radius * _CIRCLE + (0, 0, end) for end in (-half, half)]
        cap = _projected(rims[int(eye[2] > 0)], part, camera) if abs(eye[2]) > half else []
    else:
        rims, cap = (
            [_horizon(np.array((0, 0, end)), radius, eye) for end in {radius - half, half - radius}],
            [],
        )
    loops = _projected(np.concatenate(rims), part, camera)
    return [cv2.convexHull(loop.astype(np.float32))[:, 0] for loop in loops] + cap


def _horizon(centre: Array, radius: float, eye: Array) -> Array:
    """The circle on a sphere at which rays from the eye graze it."""
    towards = eye - centre
    sine = min(radius / math.hypot(*towards), 1.0)
    return (
        centre + (radius * math.sqrt(1 - sine**2) * _CIRCLE + (0, 0, radius * sine)) @ frame_along(towards).T
    )


def _projected(points: Array, part: Part, camera: Camera) -> list[Array]:
    """One loop, or none where too little of it is in front of the camera."""
    pixels = camera.project(transform(part.pose, points))
    pixels = pixels[(np.abs(pixels) < 1e4).all(1)]
    return [pixels] if len(pixels) > 2 else []


def _trace(image: Array, loops: Sequence[Array], colour: Sequence[int], weight: int = 1) -> None:
    fixed_point = [np.rint(loop * 2**_FRACTION_BITS).astype(np.int32) for loop in loops]
    width = weight * max(1, image.shape[1] // 640)
    cv2.polylines(image, fixed_point, True, colour, width, cv2.LINE_AA, _FRACTION_BITS)


def spaced(pixels: Array, spacing: float) -> Array:
    """Of pixels (n, 2), one in each square of this side."""
    return pixels[np.unique(pixels // spacing @ (1, 2**16), return_index=True)[1]]


def _dot(image: Array, pixels: Array) -> None:
    """Small crosses, since a lone pixel would hardly show. Only some, or they would bury a small outline."""
    pixels = spaced(pixels, _DOT_SPACING)
    x, y = (np.rint(pixels).astype(int).reshape(-1, 1, 2) + _CROSS).reshape(-1, 2).T
    inside = (x >= 0) & (x < image.shape[1]) & (y >= 0) & (y < image.shape[0])
    image[y[inside], x[inside]] = QUERIED
