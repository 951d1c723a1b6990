"""Looking for what no model covers: a share of a coarse grid each frame, a finer lattice when that hits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from ..camera.lens import ray_of
from ..camera.rig import Camera
from ..compiled import kernel
from ..evolution.probe import lattice_of, odds_at
from ..evolution.silhouette import Patch, Silhouette
from ..rendering.miss import least_miss, miss_at
from ..scene.geometry import Array
from ..segmentation.colour_table import ColourTable
from ..segmentation.sighting import sensed_points
from ..tracking.frame import Frame
from .acquisition import depth_on_support
from .patch_pairs import disparity_of, match

_LATTICE_COLUMNS = 210
_GRID = 3  # lattice cells between the points of the coarse grid
_LEAST_CELLS, _LEAST_PIXELS = 12, 30
_MOST_PATCHES = 24  # in each eye, the largest
_FILLS_THE_VIEW = 0.7


def spacing_of(camera: Camera) -> int:
    return max(round(math.sqrt(camera.width * camera.height * 4 / 3) / _LATTICE_COLUMNS), 1)


@kernel
def _scan(
    image: Array,
    table: Array,
    lens: Array,
    eye: Array,
    genes: Array,
    ignored: Array,
    spacing: int,
    turn: int,
    turns: int,
) -> tuple[int, int]:
    """On every `turns`-th row of the grid: the object's pixels that no model covers, and the pixels read."""
    rays, count, read = np.empty((3, 256), np.float32), 0, 0
    for row in range(_GRID * (turn % turns), ignored.shape[0], _GRID * turns):
        for column in range(0, ignored.shape[1], _GRID):
            x, y, read = column * spacing, row * spacing, read + 1
            if count < rays.shape[1] and not ignored[row, column] and odds_at(image, table, x, y) > 0:
                rays[0, count], rays[1, count], rays[2, count] = ray_of(lens, float(x), float(y))
                count += 1
    uncovered = 0
    for miss in least_miss(genes, eye, rays, count)[0]:
        uncovered += miss > spacing + 1
    return uncovered, read


def scan(frame: Frame, target: ColourTable, covering: Array, dismissed: Array) -> bool:
    """Whether this frame's share of the left grid meets the target, away from models and dismissed cells."""
    camera, (image, table) = frame.cameras[0], frame.views(target)[0]
    spacing = spacing_of(camera)
    turns = 4 if spacing > 1 else 12
    uncovered, read = _scan(
        image, table, camera.lens, frame.eyes[0], covering, dismissed, spacing, frame.number, turns
    )
    frame.pixels += read
    return uncovered > 0


def uncovered_cells(frame: Frame, target: ColourTable, placed: Array) -> list[Array]:
    """For each eye, the lattice of the target's pixels, less those that these parts cover."""
    lattices = []
    for camera, view in zip(frame.cameras, frame.views(target), strict=True):
        spacing = spacing_of(camera)
        lattice = lattice_of(*view, spacing)
        frame.pixels += lattice.size
        if lattice.mean() > _FILLS_THE_VIEW:  # blinded or covered: there is no outline to learn from
            lattice[:] = 0
        if len(placed):
            rows, columns = np.nonzero(lattice)
            lattice[rows, columns] = (
                miss_at(placed, camera, np.column_stack([columns, rows]) * spacing) > spacing
            )
        lattices.append(lattice)
    return lattices


def patches_in(lattice: Array, camera: Camera) -> list[Patch]:
    """Its connected stretches that are large enough to model, largest first."""
    spacing = spacing_of(camera)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(lattice)
    areas, patches = stats[:, cv2.CC_STAT_AREA], []
    for label in 1 + np.argsort(-areas[1:], kind="stable")[:_MOST_PATCHES]:
        if areas[label] >= max(_LEAST_CELLS, _LEAST_PIXELS / spacing**2):
            x, y, width, height = stats[label, :4]
            cells = np.argwhere(labels[y : y + height, x : x + width] == label)[:, ::-1] + (x, y)
            patches.append(Patch.of_cells(camera, cells * spacing, spacing))
    return patches


def silhouettes_in(
    frame: Frame, target: ColourTable, lattices: Sequence[Array]
) -> tuple[list[Silhouette], list[Patch]]:
    """The things whose range can be told, and the left patches of the others."""
    patches = [patches_in(lattice, camera) for lattice, camera in zip(lattices, frame.cameras, strict=True)]
    things = match(*patches) if len(patches) == 2 and all(patches) else zip(*patches, strict=False)
    found = [silhouette_from(frame, target, thing, depth_of(frame, thing)) for thing in things]
    found = [one for one in found if len(one.patches) == 2 or len(one.surface) or not frame.setting.metric]
    unmatched = [
        patch for patch in patches[0] if not any(one.patches[0].is_near(patch.pixels[:1]) for one in found)
    ]
    return found, [patch for patch in unmatched if patch.thickness.max() >= patch.spacing]


def joined_behind(
    cover: Array, silhouettes: Sequence[Silhouette], frame: Frame, target: ColourTable
) -> list[Silhouette]:
    """Pieces that end at these points of an arm are modelled as one. Parts that do not meet then part."""
    covers = [Patch.of_points(camera, cover, spacing_of(camera)) for camera in frame.cameras]
    pieces = [one for one in silhouettes if covers[0].is_near(one.patches[0].pixels).any()]
    if not pieces:
        return list(silhouettes)
    patches = [reduce(Patch.joined, eye) for eye in zip(*(one.patches for one in pieces), strict=True)]
    whole = silhouette_from(frame, target, patches, float(np.mean([one.centre[2] for one in pieces])))
    whole.occluders += [*enumerate(covers), *(occluder for one in pieces for occluder in one.occluders)]
    return [whole, *(one for one in silhouettes if one not in pieces)]


def silhouette_from(frame: Frame, target: ColourTable, patches: Sequence[Patch], depth: float) -> Silhouette:
    """A depth camera's readings on it overrule `depth`."""
    points, error = np.zeros((0, 3)), 0.0
    if frame.depth is not None:
        mask = np.zeros(frame.depth.shape, np.uint8)
        mask[patches[0].pixels[:, 1], patches[0].pixels[:, 0]] = 1
        points, error = sensed_points(
            frame.pair, cv2.dilate(mask, np.ones((patches[0].spacing,) * 2, np.uint8)).view(bool)
        )
    silhouette = Silhouette(
        patches, frame.views(target), float(np.median(points[:, 2])) if len(points) else depth
    )
    silhouette.add_depth(points, error)
    return silhouette


def depth_of(frame: Frame, patches: Sequence[Patch]) -> float:
    """By disparity, or with one camera by the support."""
    if len(patches) == 2:
        return frame.pair.rig.baseline / (disparity_of(*patches) or -1)
    return depth_on_support(frame, patches[0].pixels)
