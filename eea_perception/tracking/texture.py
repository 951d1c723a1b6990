"""Texture as a cue: small patches from a key frame, found again as the model says that they now look."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..camera.lens import CENTRE
from ..compiled import kernel
from ..rendering.genes import cross, dot, normalised, plus, triple
from ..scene.geometry import Array
from ..segmentation.edges import without_dots
from ..segmentation.masks import bounds_of, shrunk, slices_of
from .cue import EXPECTED, FURTHER, LEVEL, NORMAL, OWNER, POINT, SHORT, TRUST, Readings, Search
from .frame import Frame
from .landmarks import ACROSS, AT, DOWN, LOOK, PART, KeyView, is_within, landmarks_at, posed, rotated, seen_at
from .patches import DOT_MARGIN, HALF_PATCH, LEAST_SLOPE, PATCH, best_match, sample_print, stride_for

_CELLS = 22  # over a thing, each of which may give a patch
_LONGEST_REACH = 9  # strides
_GRAZING = 0.2  # cosine to the line of sight, below which a patch is turned too far away
# After the patch: the direction of its strongest slopes, and how well it shows a shift along and across that.
_DIRECTION, _SHARPNESS = LOOK + PATCH * PATCH, LOOK + PATCH * PATCH + 2


@dataclass(eq=False)
class Texture:
    eye: int
    rows: Array
    scale: float = 0.0

    def read(self, frame: Frame, search: Search, readings: Readings) -> int:
        return _read_patches(
            search.among(self.rows, frame),
            search.pose,
            frame.images[self.eye],
            frame.cameras[self.eye].lens,
            search.reach,
            frame.dotted,
            readings,
        )


def texture_landmarks(view: KeyView, dotted: bool) -> Array:
    """The most distinct patch in each cell of a grid, if it has any slope to speak of."""
    box, area = bounds_of(view.mask), np.count_nonzero(view.mask)
    stride = stride_for(view.mask)
    grey: Array = view.image[slices_of(box)].mean(2, dtype=np.float32)
    grey = cv2.GaussianBlur(without_dots(grey) if dotted else grey, (3, 3), 0.6)
    dx, dy = (cv2.Sobel(grey, -1, *order, ksize=1, scale=stride / 2) for order in ((1, 0), (0, 1)))
    side = 2 * round(HALF_PATCH * stride) - 1
    xx, xy, yy = (cv2.blur(product, (side, side)) for product in (dx * dx, dx * dy, dy * dy))
    spread = np.hypot((xx - yy) / 2, xy)
    strong, weak = (xx + yy) / 2 + spread, (xx + yy) / 2 - spread
    score = (
        (weak + 0.1 * strong)
        * (strong > LEAST_SLOPE**2)
        * shrunk(np.pad(view.mask[slices_of(box)], 1), side // 2 + 2)[1:-1, 1:-1]
    )
    cell = max(round(math.sqrt(area / _CELLS)), side // 2 + 1)
    peaks = np.argwhere((score > 0) & (score == cv2.dilate(score, np.ones((cell, cell), np.uint8))))
    y, x = peaks[np.argsort(-score[tuple(peaks.T)])[:_CELLS]].T
    pixels, angles = np.column_stack([x, y]) + np.array(box[:2], float), np.arctan2(2 * xy, xx - yy)[y, x] / 2
    patches = [
        sample_print(view.image, (column, row, stride, 0.0, 0.0, stride), 0, dotted).ravel()
        for column, row in pixels.tolist()
    ]
    slopes = np.column_stack([strong[y, x], weak[y, x]])
    sharpness = slopes / (slopes + 2 * LEAST_SLOPE**2 + 0.1 * slopes[:, :1])
    rows = landmarks_at(
        view,
        pixels,
        np.column_stack(
            [np.reshape(patches, (-1, PATCH * PATCH)), np.cos(angles), np.sin(angles), sharpness]
        ),
    )
    rows[:, ACROSS:PART] *= stride
    return rows


@kernel
def _read_patches(
    rows: Array, pose: Array, image: Array, lens: Array, reach: float, dotted: bool, readings: Readings
) -> int:
    """Each match gives two planes through the eye, which meet along the ray to where the patch was found."""
    read, origin = 0, triple(lens, CENTRE)
    for row in rows:
        grid = seen_at(row, pose, lens)
        point, across, down = (
            posed(pose, triple(row, AT)),
            rotated(pose, triple(row, ACROSS)),
            rotated(pose, triple(row, DOWN)),
        )
        sight = plus(point, -1.0, origin)
        face = normalised(cross(across, down))
        readings.tally[int(row[PART]), EXPECTED] += 1
        if dot(face, normalised(sight)) < _GRAZING or not is_within(image, grid[0], grid[1], HALF_PATCH):
            continue
        stride = math.sqrt(abs(grid[2] * grid[5] - grid[3] * grid[4]))
        u = v = likeness = 0.0
        for times in (1, FURTHER):
            if likeness == 0 and (times == 1 or reach <= SHORT):
                cells = min(max(int(times * reach / stride + 0.7), 2), _LONGEST_REACH)
                u, v, likeness = best_match(row[LOOK:_DIRECTION], sample_print(image, grid, cells, dotted))
        read += int(((PATCH + 2 * (cells + DOT_MARGIN * dotted)) * min(stride, 2.0) + 1) ** 2)
        if likeness == 0:
            continue
        found, c, s = plus(plus(sight, u, across), v, down), row[_DIRECTION], row[_DIRECTION + 1]
        for side in range(2):
            along = plus(plus((0.0, 0.0, 0.0), c if side else -s, across), s if side else c, down)
            normal = plus(
                (0.0, 0.0, 0.0), lens[0] / math.sqrt(dot(sight, sight)), normalised(cross(found, along))
            )
            plane = readings.planes[readings.plane_count[0]]
            for n in range(3):
                plane[POINT + n], plane[NORMAL + n] = row[AT + n], normal[n]
            plane[LEVEL], plane[TRUST], plane[OWNER] = (
                dot(normal, origin),
                row[_SHARPNESS + side] * likeness,
                row[PART],
            )
            readings.plane_count[0] += 1
    return read
