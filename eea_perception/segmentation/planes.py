"""The flat surfaces in view.

In rectified views a plane's disparity is linear in x and y, so planes are handled here as three coefficients.
Dense stereo fills plain places in, so a plane of its is believed only where the eyes really match on it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..scene.geometry import Array, Plane, unit
from .depth import DepthView
from .masks import grown, islands, painted, pixel_grid

TILE = 12  # small pixels
ON_PLANE = 0.5  # small pixels of disparity
LEAST_MATCH = 0.4  # correlation of a tile's gradients
LEAST_TILES, MOST_PLANES = 12, 5
MOST_BULGE = 0.12  # small pixels of disparity that a curved surface would explain better
BIAS = 0.03  # small pixels of disparity that no averaging removes
MOST_BEHIND = 0.45  # matches, for each that is on it: not every table is convex
FINEST = 50.0  # small pixels: a depth camera's planes are not flatter than ON_PLANE in so many


@dataclass(frozen=True, eq=False)
class FlatSurface:
    plane: Plane  # facing the camera
    extent: Array  # a convex mask of the view, which takes in what stands within it
    share: float  # of the view, that was measured on it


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


def surfaces_in(depth: DepthView, up: Array | None) -> list[FlatSurface]:
    """Those that are well measured, in the rig's frame. One that may as well be square to `up` is."""
    if min(depth.disparity.shape) < 4 * TILE or not depth.trusted.any():
        return []
    coarser = max(float(np.median(depth.disparity[depth.trusted])) / FINEST, 1.0) if not depth.details else 1
    depth = replace(depth, disparity=depth.disparity / coarser, scale=depth.scale / coarser)
    seen_up = None if up is None else unit(up) @ depth.camera.pose[:3, :3]
    found = [_tiles_on(depth, proposal) for proposal in _proposals(depth)]
    surfaces, taken = [], set[bytes]()
    for tiles in sorted(found, key=lambda tiles: -len(tiles.rays)):
        places = {ray.tobytes() for ray in tiles.rays}
        if len(places - taken) < max(LEAST_TILES, 0.6 * len(places)) or not _is_flat(tiles, depth):
            continue
        if _is_opaque(tiles, extent := _extent_of(tiles, depth), depth):
            share, taken = len(places) * TILE**2 / extent.size, taken | places
            surfaces.append(FlatSurface(_plane_through(tiles, depth, seen_up), extent, share))
    return surfaces


def _is_opaque(tiles: _Tiles, extent: Array, depth: DepthView) -> bool:
    """Some plane passes through any clutter, but then much shows behind it."""
    y, x = np.nonzero(extent & depth.trusted)
    rises = depth.disparity[y, x] - _rays(depth, x, y) @ tiles.fit()[0]
    return bool(np.sum(rises < -2 * ON_PLANE) < MOST_BEHIND * np.sum(np.abs(rises) < ON_PLANE))


def _extent_of(tiles: _Tiles, depth: DepthView) -> Array:
    middles = (tiles.rays @ depth.camera.matrix.T)[:, None, :2]
    corners = middles + TILE / 2 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
    return painted(depth.disparity.shape, [cv2.convexHull(corners.reshape(-1, 2).astype(np.float32))[:, 0]])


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


def _proposals(depth: DepthView) -> list[Array]:
    """Planes that many matches lie on, by random sample consensus."""
    known = np.isfinite(depth.disparity[::6, ::6])
    (y, x), random = np.nonzero(known), np.random.default_rng(0)
    if len(x) < 30:
        return []
    rays, disparities = _rays(depth, 6 * x, 6 * y), depth.disparity[6 * y, 6 * x]
    # Points near each other are likelier to share a surface.
    middles = np.column_stack([y, x])[random.integers(len(x), size=(1200, 1))]
    places = middles + random.normal(size=(1200, 3, 2)) * random.uniform(2, 12, (1200, 1, 1))
    rows, columns = np.rint(places).clip(0, np.array(known.shape) - 1).astype(int).transpose(2, 0, 1)
    corners = (known.cumsum().reshape(known.shape) - 1)[rows, columns][known[rows, columns].all(1)]
    corners = corners[np.abs(np.linalg.det(rays[corners])) > 1e-3]
    planes = np.linalg.solve(rays[corners], disparities[corners][..., None])[..., 0].astype(np.float32)
    holds = np.abs(planes @ rays.T.astype(np.float32) - disparities) < ON_PLANE
    proposals: list[Array] = []
    while len(planes) and len(proposals) < MOST_PLANES:
        held = holds[np.count_nonzero(holds, axis=1).argmax()]
        if held.sum() < LEAST_TILES * (TILE / 6) ** 2:
            break
        proposals.append(_Tiles(rays[held], disparities[held]).fit()[0])
        holds &= np.abs(rays @ proposals[-1] - disparities) > 2 * ON_PLANE
    return proposals


def _tiles_on(depth: DepthView, plane: Array) -> _Tiles:
    """Measure how far each tile is off the plane, and fit again."""
    y, x = pixel_grid(depth.disparity.shape)
    rays = _rays(depth, _tile_means(x), _tile_means(y))
    for tolerance in (2 * ON_PLANE, ON_PLANE, 0.7 * ON_PLANE):
        a, b, c = (plane @ np.linalg.inv(depth.camera.matrix)).tolist()
        expected = a * x + b * y + c
        shift = _matched_shifts(depth, x - expected, y) if depth.details else _sensed_shifts(depth, expected)
        held = _largest_patch(np.abs(shift) < tolerance, depth)
        tiles = _Tiles(rays[held], (rays @ plane + shift)[held])
        if held.sum() < 6:
            break
        plane = tiles.fit()[0]
    return tiles


def _largest_patch(held: Array, depth: DepthView) -> Array:
    """A plane also cuts through walls and furniture, apart from the surface itself."""
    grid = held.reshape(len(depth.disparity) // TILE, -1)
    patches = [patch & grid for patch in islands(grown(grid, 1))]
    return max(patches, key=np.count_nonzero, default=grid).ravel()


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
