"""Small operations on boolean masks, and fitting one to the edges of an image."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, reduce

import cv2
import numpy as np

from ..scene.geometry import Array

Window = tuple[slice, slice]  # rows, columns
LEAST_CONTRAST = 14.0  # grey levels across an edge that is worth following


def _bytes(mask: Array) -> Array:
    return np.ascontiguousarray(mask).view(np.uint8)


@cache
def _disc(radius: int) -> Array:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (x * x + y * y <= radius * radius + radius).astype(np.uint8)


def grown(mask: Array, radius: int) -> Array:
    return cv2.dilate(_bytes(mask), _disc(radius)).view(bool)


def shrunk(mask: Array, radius: int) -> Array:
    return cv2.erode(_bytes(mask), _disc(radius)).view(bool)


def bounds_of(mask: Array) -> tuple[int, int, int, int]:
    x, y, width, height = cv2.boundingRect(_bytes(mask))
    return x, y, width, height


def window_of(mask: Array, margin: int) -> Window:
    x, y, width, height = bounds_of(mask)
    return (
        slice(max(y - margin, 0), min(y + height + margin, mask.shape[0])),
        slice(max(x - margin, 0), min(x + width + margin, mask.shape[1])),
    )


def ring_of(mask: Array, gap: int, reach: int) -> Array:
    """The pixels that are more than `gap` from the mask, and within `reach` of it."""
    ring, window = np.zeros_like(mask), window_of(mask, reach)
    ring[window] = grown(mask[window], reach) & ~grown(mask[window], gap)
    return ring


def pixels_of(mask: Array, most: int | None = None) -> Array:
    """The mask's pixels (n, 2) as x, y; or an even choice of them."""
    rows, columns = window_of(mask, 0)
    y, x = np.nonzero(mask[rows, columns])
    pixels = np.column_stack([x + columns.start, y + rows.start])
    return pixels if most is None or len(x) <= most else pixels[np.random.default_rng(0).choice(len(x), most)]


def distances_from(mask: Array) -> Array:
    return cv2.distanceTransform(_bytes(~mask), cv2.DIST_L2, 3)


def radius_of(mask: Array) -> float:
    """Of the largest disc that fits in the mask."""
    return float(cv2.distanceTransform(_bytes(np.pad(mask[window_of(mask, 0)], 1)), cv2.DIST_L2, 3).max())


def union_of(masks: Iterable[Array], shape: tuple[int, ...]) -> Array:
    return reduce(np.logical_or, masks, np.zeros(shape[:2], bool))


def touching(mask: Array, other: Array) -> Array:
    """The connected pieces of the mask that overlap the other."""
    count, labels = cv2.connectedComponents(_bytes(mask), connectivity=8)
    touches = np.zeros(count, bool)
    touches[labels[other].astype(int)] = True
    return touches[labels.astype(np.intp)] & mask


def reaching_border(mask: Array) -> Array:
    border = np.ones_like(mask)
    border[1:-1, 1:-1] = False
    return touching(mask, border)


def run_down(mask: Array, through: Array, rows: int) -> Array:
    """The mask continued straight down for as far as `through` lets it, up to so many rows."""
    mask = mask.copy()
    for _ in range(rows):
        mask[1:] |= mask[:-1] & through[1:]
    return mask


def outlines_of(mask: Array) -> list[Array]:
    return list(cv2.findContours(_bytes(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def painted(shape: tuple[int, ...], polygons: list[Array]) -> Array:
    mask = np.zeros(shape[:2], np.uint8)
    for polygon in polygons:
        if len(corners := polygon.reshape(-1, 2)[np.isfinite(polygon.reshape(-1, 2)).all(axis=1)]):
            cv2.fillPoly(mask, [np.rint(corners.clip(-1e5, 1e5)).astype(np.int32)], (1,))
    return mask.view(bool)


def filled(mask: Array) -> Array:
    return painted(mask.shape, outlines_of(mask))


def hull_of(mask: Array) -> Array:
    outlines = outlines_of(mask)
    return painted(mask.shape, [cv2.convexHull(np.vstack(outlines))] if outlines else [])


def islands(mask: Array, least: float = 1, most: int = 40) -> list[Array]:
    """The connected pieces of at least this area, largest first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(_bytes(mask), connectivity=8)
    areas = stats[1:, cv2.CC_STAT_AREA]
    return [labels == n + 1 for n in np.argsort(-areas, kind="stable")[:most] if areas[n] >= least]


def on_border(mask: Array) -> int:
    """How many of its pixels are at the edge of the picture."""
    return int(mask[[0, -1]].sum() + mask[:, [0, -1]].sum())


def share_in(mask: Array, other: Array) -> float:
    return cv2.countNonZero(_bytes(mask & other)) / max(cv2.countNonZero(_bytes(mask)), 1)


def resized(mask: Array, shape: tuple[int, ...]) -> Array:
    return (
        cv2.resize(_bytes(mask) * np.uint8(255), (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR) > 127
    )


def sampled(image: Array, places: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    """The image between its pixels, at float32 places (rows, columns, 2) given as x, y."""
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=border)  # type: ignore


def in_colour(image: Array) -> Array:
    return image if image.shape[2] == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def snapped(image: Array, mask: Array, reach: int = 2) -> Array:
    """The outline moved, by up to `reach`, to where the colours on its two sides are evenly mixed."""
    if not mask.any():
        return mask
    window = window_of(mask, 3 * reach)
    crop, rough = in_colour(image[window]).astype(np.float32), mask[window]
    inner, outer = shrunk(rough, reach), ~grown(rough, reach)
    band = np.nonzero(~inner & ~outer)
    sides, known = [], np.ones(len(band[0]), bool)
    for side in (inner, outer):
        weights = side.astype(np.float32)
        weighted = cv2.merge([crop * weights[..., None], weights])
        near = cv2.GaussianBlur(weighted, (4 * reach + 3,) * 2, 0.6 * reach)[band]
        sides.append(near[:, :3] / np.maximum(near[:, 3:], 1e-12))
        known &= near[:, 3] > 1e-6
    across = sides[0] - sides[1]
    known &= (across * across).sum(axis=1) > LEAST_CONTRAST**2
    inside = ((crop[band] - (sides[0] + sides[1]) / 2) * across).sum(axis=1) > 0
    fitted = rough.copy()
    fitted[band] = np.where(known, inside, rough[band])
    result = np.zeros_like(mask)
    result[window] = cv2.medianBlur(_bytes(fitted), 3)
    return result
