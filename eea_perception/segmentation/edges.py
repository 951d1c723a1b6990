"""A thing's edge to a fraction of a pixel, by the colours on its two sides at that place."""

from __future__ import annotations

import math

import cv2
import numpy as np

from ..compiled import inlined, kernel
from ..rendering.genes import Triple, dot, plus, triple
from ..scene.geometry import Array, unit

LEAST_CONTRAST = 7.0  # grey levels
_STRONG_CONTRAST = 60.0  # beyond this, a stronger edge is no likelier to be the thing's
MOST_UNLIKE = 30.0
_DIMMEST = 0.55  # of its brightness, in shadow
_SIDE = 3  # pixels read on either side of the range that is searched
_DOT = 3.0  # pixels: wider than a projector's dot
_RUN = 9  # pixels along the outline over which one correction must hold


def readable(image: Array) -> Array:
    """In the one array type that the kernels are compiled for."""
    view = np.ascontiguousarray(image).view()
    view.setflags(write=False)
    return view


def has_dots(image: Array) -> bool:
    """Whether a projector lights it: small bright spots then outweigh dark ones, all over the picture."""
    if image.shape[2] > 1:
        return False
    spots = image[..., 0].astype(np.float32) - cv2.medianBlur(image, 7)
    bright, dark = (
        cv2.resize(np.maximum(side, 0) ** 2, (8, 6), interpolation=cv2.INTER_AREA) for side in (spots, -spots)
    )
    return bool(np.mean(bright > 1.6 * dark + 0.1) > 0.55)


def without_dots(image: Array) -> Array:
    return cv2.morphologyEx(image, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))


@inlined
def level_at(image: Array, x: float, y: float, channel: int) -> float:
    """Between pixels; beyond the border, the border's."""
    x, y = min(max(x, 0.0), image.shape[1] - 1.001), min(max(y, 0.0), image.shape[0] - 1.001)
    column, row = int(x), int(y)
    right, down = x - column, y - row
    above = (1 - right) * image[row, column, channel] + right * image[row, column + 1, channel]
    below = (1 - right) * image[row + 1, column, channel] + right * image[row + 1, column + 1, channel]
    return (1 - down) * above + down * below


@kernel
def colour_at(image: Array, x: float, y: float, normal_x: float, normal_y: float, dotted: bool) -> Triple:
    """A dot only adds light, so under a projector the darkest of three places along the edge is taken."""
    first = level_at(image, x, y, 0)
    if image.shape[2] == 3:
        return first, level_at(image, x, y, 1), level_at(image, x, y, 2)
    if dotted:
        for side in (-_DOT, _DOT):
            first = min(first, level_at(image, x - side * normal_y, y + side * normal_x, 0))
    return first, first, first


@inlined
def _apart(a: Triple, b: Triple) -> float:
    difference = plus(a, -1.0, b)
    return math.sqrt(dot(difference, difference) / 3)


@kernel
def unlikeness(colour: Triple, known: Triple) -> float:
    """In grey levels. What a shadow or a brighter light could explain counts for little."""
    gain = min(max(dot(colour, known) / (dot(known, known) + 1), _DIMMEST), 1 / math.sqrt(_DIMMEST))
    return _apart(colour, plus((0.0, 0.0, 0.0), gain, known)) + 0.2 * _apart(colour, known)


@kernel
def find_edge(
    image: Array, place: tuple[float, float, float, float], reach: int, known: Triple, dotted: bool
) -> tuple[float, float, Triple]:
    """How far out from a place (x, y, outward normal) the edge lies, its contrast, and the colour within.

    `known` is the colour that was within it before, or negative. The contrast is zero if there is no edge.
    """
    x, y, normal_x, normal_y = place
    line = np.empty((2 * (reach + _SIDE) + 1, 3))
    for n in range(len(line)):
        out = n - reach - _SIDE
        line[n, 0], line[n, 1], line[n, 2] = colour_at(
            image, x + out * normal_x, y + out * normal_y, normal_x, normal_y, dotted
        )
    best, at = 0.0, -1
    for n in range(_SIDE, len(line) - _SIDE):
        inner, outer = triple(line[n - 2], 0), triple(line[n + 2], 0)
        contrast = min(_apart(inner, outer), 1.6 * _apart(triple(line[n - 1], 0), triple(line[n + 1], 0)))
        score = _STRONG_CONTRAST * contrast / (contrast + _STRONG_CONTRAST)
        if known[0] >= 0:
            stray = unlikeness(inner, known)
            score -= 0.5 * stray if stray < min(0.6 * _apart(outer, known), MOST_UNLIKE) else score
        score *= 1 - 0.5 * abs(n - reach - _SIDE) / (reach + 1)
        if contrast > LEAST_CONTRAST and score > best:
            best, at = score, n
    if at < 0:
        return 0.0, 0.0, known
    inner, outer = triple(line[at - 2], 0), triple(line[at + 2], 0)
    step, covered = plus(inner, -1.0, outer), -1.5
    for n in range(at - 1, at + 2):
        covered += min(max(dot(plus(triple(line[n], 0), -1.0, outer), step) / dot(step, step), 0.0), 1.0)
    return at - reach - _SIDE + covered, _apart(inner, outer), inner


@kernel
def find_edges(image: Array, places: Array, reach: int, dotted: bool) -> Array:
    """`find_edge` at each row of places, with no colour known, as rows of five numbers."""
    found = np.empty((len(places), 5))
    for n in range(len(places)):
        place = places[n, 0], places[n, 1], places[n, 2], places[n, 3]
        found[n, 0], found[n, 1], colour = find_edge(image, place, reach, (-1.0, -1.0, -1.0), dotted)
        found[n, 2], found[n, 3], found[n, 4] = colour
    return found


def exact_rim(image: Array, mask: Array, dotted: bool) -> Array:
    """Places all round a mask (x, y, outward normal), moved onto the image's edge where one runs close by."""
    rims, reach = [], min(max(round(math.sqrt(np.count_nonzero(mask)) / 50), 2), 4)
    for contour in cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        pixels = _windows(contour[:, 0], 5).mean(-1)
        normals = unit((np.roll(pixels, -2, 0) - np.roll(pixels, 2, 0))[:, ::-1] * (-1, 1) + 1e-6)
        places = np.hstack([pixels + normals / 2, normals])
        shifts = find_edges(readable(image), places, reach, dotted)[:, 0]
        usual = np.median(_windows(shifts, _RUN), -1)
        places[:, :2] += normals * np.where(np.abs(shifts - usual) < 0.6, shifts, usual)[:, None]
        rims.append(places)
    return np.vstack(rims)


def _windows(loop: Array, length: int) -> Array:
    """Each row of a closed loop with its neighbours, along a new last axis."""
    return np.stack([np.roll(loop, n - length // 2, 0) for n in range(length)], -1)
