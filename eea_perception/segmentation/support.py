"""The surface that things stand on.

In rectified views a plane's disparity is linear in x and y, so planes are handled here as three coefficients.
Dense stereo fills plain places in, so a plane of its is believed only where the eyes really match on it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, unit
from .depth import DepthView, overview_of
from .masks import pixel_grid

NEAR_UP = math.cos(math.radians(15))
# With no up, a surface must face the top of the picture this much: a wall ahead does not.
FACING_UP, MOST_ROLL = 0.25, 0.5
CLEARLY_UP, LARGE_SHARE = (
    0.55,
    0.2,
)  # one that faces it less clearly must be large, as a table seen from above is
TILE = 12  # small pixels
ON_PLANE = 0.5  # small pixels of disparity
LEAST_MATCH = 0.4  # correlation of a tile's gradients
LEAST_SHARE = 0.06  # of the tiles
MOST_BULGE = 0.12  # small pixels of disparity that a curved surface would explain better
BIAS = 0.03  # small pixels of disparity that no averaging removes


@dataclass(frozen=True)
class _Tiles:
    """The tiles that lie on a plane."""

    rays: Array  # (n, 3) through their middles, with z = 1
    disparities: Array  # (n,) above that of infinity

    def fit(self, normal: Array | None = None) -> tuple[Array, float]:
        """The best coefficients, with this normal if one is given, and the scatter about them."""
        basis = np.eye(3) if normal is None else normal[:, None]
        plane = basis @ np.linalg.lstsq(self.rays @ basis, self.disparities, rcond=None)[0]
        return plane, float(np.sqrt(np.mean((self.rays @ plane - self.disparities) ** 2)))


def find_support(pair: StereoPair, up: Array | None) -> Plane | None:
    """The largest upward-facing surface, in the fixed frame; None unless one is well measured."""
    return next(iter(find_surfaces(pair, up)), None)


def find_surfaces(pair: StereoPair, up: Array | None) -> list[Plane]:
    """The well-measured upward-facing surfaces in the fixed frame, largest first."""
    if not pair.metric or min(pair.images[0].shape[:2]) < 4 * TILE:
        return []
    depth = overview_of(pair)
    seen_up = None if up is None else unit(up) @ (pair.pose @ depth.camera.pose)[:3, :3]
    found = [_tiles_on(depth, proposal) for proposal in _proposals(depth, seen_up)]
    found.sort(key=lambda tiles: -len(tiles.rays))
    planes = (_plane_through(tiles, depth, seen_up) for tiles in found if _is_surface(tiles, depth, seen_up))
    return [plane.moved(pair.pose) for plane in planes]


def _is_surface(tiles: _Tiles, depth: DepthView, up: Array | None) -> bool:
    share = len(tiles.rays) * TILE**2 / depth.disparity.size
    if len(tiles.rays) < 12 or share < LEAST_SHARE:
        return False
    plane = tiles.fit()[0]
    may_be_upright = up is None and unit(plane)[1] < CLEARLY_UP
    return (
        bool(_faces_up(plane, up)) and _is_flat(tiles, depth) and (share > LARGE_SHARE or not may_be_upright)
    )


def _faces_up(planes: Array, up: Array | None) -> Array:
    normals = -planes / (np.linalg.norm(planes, axis=-1, keepdims=True) + 1e-12)
    if up is None:
        return (-normals[..., 1] > FACING_UP) & (np.abs(normals[..., 0]) < MOST_ROLL)
    return normals @ up > NEAR_UP


def _is_flat(tiles: _Tiles, depth: DepthView) -> bool:
    """Not a mere line, such as an edge, which many planes hold; and not the cap of something round."""
    if np.linalg.eigvalsh(np.cov(tiles.rays[:, :2].T))[0] < (TILE / depth.camera.focal) ** 2:
        return False
    x, y, _ = tiles.rays.T
    terms = np.column_stack([tiles.rays, x * x, x * y, y * y])
    curved = terms @ np.linalg.lstsq(terms, tiles.disparities, rcond=None)[0]
    return bool(np.std(curved - tiles.rays @ tiles.fit()[0]) < MOST_BULGE)


def _rays(depth: DepthView, x: Array, y: Array) -> Array:
    k = depth.camera.matrix
    return np.column_stack([(x - k[0, 2]) / k[0, 0], (y - k[1, 2]) / k[0, 0], np.ones(len(x))])


def _proposals(depth: DepthView, up: Array | None) -> list[Array]:
    """Up to three planes that many matches lie on, by random sample consensus."""
    y, x = (6 * index for index in np.nonzero(np.isfinite(depth.disparity[::6, ::6])))
    rays, disparities = _rays(depth, x, y), depth.disparity[y, x]
    if len(x) < 30:
        return []
    random = np.random.default_rng(0)
    # Points near each other are likelier to share a surface.
    corners = (random.integers(len(x), size=(400, 1)) + random.integers(len(x) // 4, size=(400, 3))) % len(x)
    corners = corners[np.abs(np.linalg.det(rays[corners])) > 1e-4]
    planes = np.linalg.solve(rays[corners], disparities[corners][..., None])[..., 0]
    planes = planes[_faces_up(planes, up)].astype(np.float32)
    holds = np.abs(planes @ rays.T.astype(np.float32) - disparities) < ON_PLANE
    proposals: list[Array] = []
    least = LEAST_SHARE * depth.disparity.size / 36
    while len(planes) and len(proposals) < 3:
        held = holds[np.count_nonzero(holds, axis=1).argmax()]
        if held.sum() < least:
            break
        plane = _Tiles(rays[held], disparities[held]).fit()[0]
        proposals.append(plane)
        least = max(least, held.sum() / 3)
        holds &= np.abs(rays @ plane - disparities) > 2 * ON_PLANE
    return proposals


def _tiles_on(depth: DepthView, plane: Array) -> _Tiles:
    """Measure how far each tile is off the plane, and fit again."""
    y, x = pixel_grid(depth.disparity.shape)
    rays = _rays(depth, _tile_means(x), _tile_means(y))
    for tolerance in (2 * ON_PLANE, ON_PLANE, 0.7 * ON_PLANE):
        a, b, c = (plane @ np.linalg.inv(depth.camera.matrix)).tolist()
        expected = a * x + b * y + c
        shift = _matched_shifts(depth, x - expected, y) if depth.details else _sensed_shifts(depth, expected)
        held = np.abs(shift) < tolerance
        tiles = _Tiles(rays[held], (rays @ plane + shift)[held])
        if held.sum() < 6:
            break
        plane = tiles.fit()[0]
    return tiles


def _tile_means(image: Array) -> Array:
    rows, columns = (side // TILE for side in image.shape)
    whole = image[: rows * TILE, : columns * TILE].astype(np.float32)
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA).ravel()


def _matched_shifts(depth: DepthView, x: Array, y: Array) -> Array:
    """For each tile, what is left of the disparity once the right view is warped; infinite for no match."""
    left, right = depth.details[0], cv2.remap(depth.details[1], x, y, cv2.INTER_LINEAR)
    ours, theirs = (cv2.Sobel(detail, -1, 1, 0, ksize=1, scale=0.5) for detail in (left, right))
    shared = _tile_means(ours * theirs)
    matches = shared > LEAST_MATCH * np.sqrt(_tile_means(ours * ours) * _tile_means(theirs * theirs)) + 1e-3
    return np.where(
        matches, _tile_means((ours + theirs) * (right - left)) / (2 * np.maximum(shared, 1e-6)), np.inf
    )


def _sensed_shifts(depth: DepthView, expected: Array) -> Array:
    errors, known = np.nan_to_num(depth.disparity - expected), _tile_means(depth.trusted) + 1e-6
    is_even = (known > LEAST_MATCH) & (_tile_means(np.abs(errors)) < 2 * ON_PLANE * known)
    return np.where(is_even, _tile_means(errors) / known, np.inf)


def _plane_through(tiles: _Tiles, depth: DepthView, up: Array | None) -> Plane:
    plane, scatter = tiles.fit()
    if up is not None:
        level, level_scatter = tiles.fit(up)
        if level_scatter < 1.8 * scatter + BIAS:
            plane, scatter = level, level_scatter
    camera_height = depth.scale / float(np.linalg.norm(plane))
    # Neighbouring tiles err together, so they count as a few measurements only.
    error = math.hypot(scatter / math.sqrt(len(tiles.rays) / 12), BIAS)
    std = camera_height * error / float(tiles.disparities.mean())
    return Plane(-unit(plane), -camera_height, std).moved(depth.camera.pose)
