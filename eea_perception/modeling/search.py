"""Looking for what no model covers: a share of a coarse grid each frame, a finer lattice when that hits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import permutations

import cv2
import numpy as np

from ..camera.lens import ray_of
from ..camera.rig import Camera
from ..compiled import kernel
from ..evolution.probe import lattice_of, odds_at, readable
from ..evolution.specimen import Patch, Specimen
from ..rendering.miss import least_miss, miss_at
from ..scene.geometry import Array, transform, unit
from ..segmentation.target import LEVELS, Sighting, Target
from .frame import Frame
from .matching import disparity_of, match

_LATTICE_COLUMNS = 210
_GRID = 3  # lattice cells between the points of the coarse grid
_LEAST_CELLS, _LEAST_PIXELS = 12, 30
_MOST_PATCHES = 24  # in each eye, the largest
_MASK_NOISE = 0.5  # pixels
_FILLS_THE_VIEW = 0.7
NOMINAL_RANGE = 1.0  # metres, for one camera with nothing to scale by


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


def scan(frame: Frame, target: Target, covering: Array, dismissed: Array) -> bool:
    """Whether this frame's share of the left grid meets the target, away from models and dismissed cells."""
    camera, (image, table) = frame.cameras[0], frame.views(target)[0]
    spacing = spacing_of(camera)
    turns = 4 if spacing > 1 else 12
    uncovered, read = _scan(
        image, table, camera.lens, frame.eyes[0], covering, dismissed, spacing, frame.number, turns
    )
    frame.pixels += read
    return uncovered > 0


def uncovered_cells(frame: Frame, target: Target, placed: Array) -> list[Array]:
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


def specimens_in(frame: Frame, target: Target, lattices: Sequence[Array]) -> list[Specimen]:
    """The things that every eye shows."""
    patches = [patches_in(lattice, camera) for lattice, camera in zip(lattices, frame.cameras, strict=True)]
    things = match(*patches) if len(patches) == 2 and all(patches) else zip(*patches, strict=False)
    return [Specimen(thing, frame.views(target), depth_of(frame, thing)) for thing in things]


def specimen_of(frame: Frame, sighting: Sighting) -> Specimen | None:
    """A thing that has been pointed out is read from its masks, which know more than its colours do."""

    def patches_of(masks: Sequence[Array]) -> dict[int, Patch]:
        patches = (
            Patch.of_mask(eye, mask, spacing_of(eye)) for eye, mask in zip(frame.cameras, masks, strict=False)
        )
        return {eye: patch for eye, patch in enumerate(patches) if patch}

    patches = list(patches_of(sighting.masks).values())
    if len(patches) < len(frame.cameras) or (depth := depth_of(frame, patches)) <= 0:
        return None
    by_brightness = readable(np.broadcast_to(np.arange(0, 256, 256 // LEVELS, dtype=np.uint8), (LEVELS,) * 3))
    images = [readable(cv2.blur(mask.astype(np.uint8) * 255, (3, 3))[..., None]) for mask in sighting.masks]
    specimen = Specimen(patches, [(image, by_brightness) for image in images], depth)
    specimen.least_noise = max(_MASK_NOISE, sighting.error)
    # On a narrow thing, dense stereo only spreads the depth of its edges.
    if patches[0].thickness.max() > 0.1 * frame.cameras[0].height:
        points = sighting.points[:: 1 + len(sighting.points) // 100]
        specimen.surface = transform(frame.rig_from_fixed, points)
    specimen.occluders += patches_of(sighting.hidden).items()
    return specimen


def note_occluders(specimens: Sequence[Specimen], up: Array) -> None:
    """Of things in one frame, each may be hidden by those above it, and by nearer ones that are not below."""
    for specimen, other in permutations(specimens, 2):
        rise = (other.centre - specimen.centre) @ up / (other.radius + specimen.radius)
        nearer = np.linalg.norm(other.centre) < np.linalg.norm(specimen.centre)
        close = np.linalg.norm(unit(other.centre) - unit(specimen.centre)) * specimen.centre[2] < 1.5 * (
            other.radius + specimen.radius
        )
        if close and rise > (-0.3 if nearer else 0.3):
            specimen.occluders += enumerate(other.patches)


def depth_of(frame: Frame, patches: Sequence[Patch]) -> float:
    """By disparity. With one camera, where the thing would be if it stood on the support."""
    if len(patches) == 2:
        return frame.pair.rig.baseline / (disparity_of(*patches) or -1)
    if frame.setting.support is None:
        return NOMINAL_RANGE
    floor, slopes = frame.setting.support.moved(frame.rig_from_fixed), patches[0].slopes
    directions = np.column_stack([slopes, np.ones(len(slopes))])
    if (unit(directions) @ floor.normal).min() > -0.07:  # too near the horizon to tell
        return NOMINAL_RANGE
    return float(floor.offset / (directions @ floor.normal).min())


def is_within(workspace: Sequence[float], frame: Frame, specimen: Specimen) -> bool:
    centre = transform(frame.pair.pose, specimen.centre)
    return not workspace or bool((centre >= workspace[:3]).all() and (centre <= workspace[3:]).all())
