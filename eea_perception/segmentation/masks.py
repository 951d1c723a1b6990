"""Masks, which are bool images, and the rectangles round them."""

from __future__ import annotations

import cv2
import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rectangle


def bounds_of(mask: Array) -> Rectangle:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return x, y, width, height


def bounds_round(pixels: Array) -> Rectangle:
    """Of pixels (n, 2), given as x, y."""
    x, y, width, height = cv2.boundingRect(np.add(pixels, 0.5, dtype=np.float32, order="C").clip(-1e6, 1e6))
    return x, y, width, height


def middle_of(box: Rectangle) -> Array:
    return np.array([box[0] + (box[2] - 1) / 2, box[1] + (box[3] - 1) / 2])


def centred(middle: Array, width: float, height: float) -> Rectangle:
    return round(middle[0] - width / 2), round(middle[1] - height / 2), round(width), round(height)


def widened(box: Rectangle, margin: int) -> Rectangle:
    return box[0] - margin, box[1] - margin, box[2] + 2 * margin, box[3] + 2 * margin


def clipped(box: Rectangle, shape: tuple[int, ...]) -> Rectangle:
    """To an image of this shape. It may be left with no width or height."""
    left, right = (min(max(x, 0), shape[1]) for x in (box[0], box[0] + box[2]))
    top, bottom = (min(max(y, 0), shape[0]) for y in (box[1], box[1] + box[3]))
    return left, top, right - left, bottom - top


def slices_of(box: Rectangle) -> tuple[slice, slice]:
    return slice(max(box[1], 0), max(box[1] + box[3], 0)), slice(max(box[0], 0), max(box[0] + box[2], 0))


def box_overlap(first: Rectangle, second: Rectangle) -> float:
    """Intersection over union."""
    _, _, width, height = clipped((first[0] - second[0], first[1] - second[1], *first[2:]), second[:1:-1])
    return width * height / max(first[2] * first[3] + second[2] * second[3] - width * height, 1)


def share_in(mask: Array, other: Array) -> float:
    return int(np.count_nonzero(mask & other)) / max(int(np.count_nonzero(mask)), 1)


def overlap(first: Array, second: Array) -> float:
    """Intersection over union."""
    return share_in(first | second, first & second)


def is_convex(mask: Array, least: float = 0.9) -> bool:
    """Nearly, as one thing mostly is and several that touch are not."""
    hull = painted(mask.shape, [cv2.convexHull(pixels_of(mask))[:, 0]])
    return share_in(hull, mask) > least


def touches_border(mask: Array) -> bool:
    return bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())


def grown(mask: Array, by: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)).view(bool)


def shrunk(mask: Array, by: int) -> Array:
    return cv2.erode(mask.view(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8)).view(bool)


def shifted(mask: Array, by: Array) -> Array:
    matrix = np.column_stack([np.eye(2), np.rint(by)])
    return cv2.warpAffine(mask.view(np.uint8), matrix, mask.shape[::-1], flags=cv2.INTER_NEAREST).view(bool)


def resized(mask: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(mask.view(np.uint8), shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT).view(bool)


def painted(shape: tuple[int, ...], outlines: list[Array]) -> Array:
    """The mask within these convex outlines (n, 2)."""
    mask = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(mask, np.rint(outline.clip(-1e5, 1e5)).astype(np.int32), (1,))
    return mask.view(bool)


def pixels_of(mask: Array) -> Array:
    """(n, 2) as x, y, row by row."""
    found = cv2.findNonZero(mask.view(np.uint8))
    return np.zeros((0, 2), np.int32) if found is None else found.reshape(-1, 2)


def values_at(image: Array, pixels: Array) -> Array:
    """At the nearest whole pixels; beyond the border, the border's."""
    x, y = np.rint(np.nan_to_num(pixels)).clip(0, np.array(image.shape[1::-1]) - 1).astype(int).T
    return image[y, x]


def pixel_grid(shape: tuple[int, ...]) -> Array:
    """Each pixel's y, and its x."""
    return np.indices(shape, np.float32)


def sampled(
    image: Array, places: Array, method: int = cv2.INTER_LINEAR, border: int = cv2.BORDER_CONSTANT
) -> Array:
    """The image at float32 places (rows, columns, 2), given as x, y."""
    return cv2.remap(image, places[..., 0], places[..., 1], method, borderMode=border)


def islands(mask: Array, least: float = 1, most: int = 64) -> list[Array]:
    """Its connected pieces of at least this many pixels, largest first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [labels == n + 1 for n in np.argsort(-areas, kind="stable")[:most] if areas[n] >= least]


def tidied(mask: Array) -> Array:
    """Without specks and pinholes."""
    least = 0.04 * np.count_nonzero(mask)
    for value in (True, False):
        _, labels, stats, _ = cv2.connectedComponentsWithStats((mask == value).view(np.uint8))
        small = stats[:, cv2.CC_STAT_AREA] < least
        small[0] = False
        mask = mask ^ small[labels]
    return mask


def rim_of(mask: Array) -> tuple[Array, Array]:
    """Its outermost pixels (n, 2) in order round it, and the outward normals there."""
    rims = [
        rim[:, 0] for rim in cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    ]
    along = np.concatenate([np.roll(rim, -2, 0) - np.roll(rim, 2, 0) for rim in rims])
    normals = along[:, ::-1] * (-1, 1) + 1e-6
    return np.concatenate(rims), normals / np.linalg.norm(normals, axis=1, keepdims=True)


def evenly(rows: Array, most: int) -> Array:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]
