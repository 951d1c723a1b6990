"""Printed things: what each pixel shows of a part, and labels to put there."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ..camera.rig import Camera
from ..rendering.genes import genes_of
from ..rendering.shade import bundle, cast
from ..scene.geometry import Array
from ..scene.parts import Colour, Part, Shape
from .filming import TABLE

Print = Callable[[Array], Array]  # blue, green and red (n, 3) at points (n, 3) along a part's own axes

_FARTHEST = 9.0  # metres
_DOT = 0.001  # metres: about a pixel, so that a label is not drawn ragged
_PAPER = (236, 242, 244)


def hits_of(parts: Sequence[Part], camera: Camera) -> tuple[Array, Array, Array]:
    """For each pixel: the part that it shows or -1, the point there or on the table, and that one's depth."""
    y, x = np.indices((camera.height, camera.width))
    directions = camera.rays(np.column_stack([x.ravel(), y.ravel()]))
    hits = cast(genes_of(parts), bundle(camera.centre, directions), TABLE)
    offsets = (directions * np.where(hits.depth < _FARTHEST, hits.depth, 0)[:, None]).reshape(*x.shape, 3)
    return hits.index.reshape(x.shape), camera.centre + offsets, offsets @ camera.pose[:3, 2]


def overprint(image: Array, camera: Camera, parts: Sequence[Part], prints: Sequence[Print]) -> Array:
    """Paint each print on its part. Parts beyond the last print only hide the others."""
    shown, points, _ = hits_of(parts, camera)
    for n, (part, colours_at) in enumerate(zip(parts, prints, strict=False)):
        image[shown == n] = colours_at((points[shown == n] - part.position) @ part.rotation)
    return image


def label(part: Part, name: str, ground: Colour, ink: Colour) -> Print:
    """For an upright can or carton, facing along its -y: a name on a band, an emblem and small print."""
    is_can = part.shape is Shape.CYLINDER
    sheet = _sheet(round(part.size[0] / _DOT), round(part.size[2] / _DOT), name, ground, ink)
    height, width = sheet.shape[:2]

    def colours_at(points: Array) -> Array:
        x, y, z = points.T
        across = np.arctan2(x, -y) * part.size[0] / 2 if is_can else x + np.sign(x) * (y + part.size[1] / 2)
        rows = np.clip((height / 2 - z / _DOT).astype(int), 0, height - 1)
        return sheet[rows, np.floor(width / 2 + across / _DOT).astype(int) % width]

    return colours_at


def _sheet(width: int, height: int, name: str, ground: Colour, ink: Colour) -> Array:
    """Drawn large and then shrunk, for smooth letters."""
    w, h, font = 4 * width, 4 * height, cv2.FONT_HERSHEY_DUPLEX
    dark, bright = ([round(255 * level) for level in colour[::-1]] for colour in (ground, ink))
    sheet = np.full((h, w, 3), dark, np.uint8)
    sheet[round(0.2 * h) : round(0.45 * h)] = _PAPER
    (long, tall), _ = cv2.getTextSize(name, font, 1, 1)
    scale = min(0.8 * w / long, 0.2 * h / tall)
    corner = round((w - scale * long) / 2), round(0.32 * h + scale * tall / 2)
    cv2.putText(sheet, name, corner, font, scale, dark, round(2.5 * scale))
    for x in (0.3, 0.5, 0.7):
        cv2.circle(sheet, (round(x * w), round(0.6 * h)), min(w, h) // 12, bright, -1)
    for y, length in ((0.77, 0.3), (0.86, 0.2)):
        left, right = ((round((0.5 + side * length) * w), round(y * h)) for side in (-1, 1))
        cv2.line(sheet, left, right, _PAPER, 6)
    return cv2.resize(sheet, (width, height), interpolation=cv2.INTER_AREA)
