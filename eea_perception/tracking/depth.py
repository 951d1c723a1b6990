"""Depth as a cue: a few ranges on the thing, from a depth camera or by matching the two eyes there."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..camera.lens import CENTRE as EYE
from ..camera.lens import ROTATION, pixel_of
from ..compiled import kernel
from ..evolution.evidence import KIND, OFFSET, PIXEL, RANGE, SCALE, SURFACE, WEIGHT
from ..rendering.genes import CENTRE, dot, normalised, plus, triple
from ..rendering.outline import CORNERS, rim
from ..scene.geometry import Array
from ..segmentation.depth import metres_per_unit
from ..segmentation.edges import MOST_UNLIKE, colour_at, unlikeness
from ..segmentation.masks import evenly, pixels_of, shrunk, values_at
from .cue import EXPECTED, GOLDEN, Readings, Search
from .frame import Frame
from .landmarks import ACROSS, AT, ERROR, LOOK, PART, KeyView, is_within, landmarks_at, posed, seen_at
from .patches import HALF_PATCH, PATCH, best_match, sample_patch, stride_for

_LANDMARKS = 30
_DISPARITY_ERROR = 0.25  # pixels of disparity that count as one pixel across
_SENSOR_ERROR = 0.004  # metres at a range of one, likewise
_LONGEST_REACH = 12  # strides
_GATE = 2.0  # reaches beyond the expected range, or a third as many before it: that is something else


@dataclass(eq=False)
class SurfaceDepth:
    """At landmarks whose range was measured in the key frame."""

    rows: Array
    scale: float  # see `evidence.SCALE`
    eye: int = 0

    def read(self, frame: Frame, search: Search, readings: Readings) -> int:
        rows, lens = search.among(self.rows, frame), frame.cameras[0].lens
        ranges, read = _ranges(frame, rows, search.pose, search.reach)
        if not frame.dotted:
            _forget_covered(rows, search.pose, frame.images[0], lens, ranges)
        _add_rays(rows, search.pose, ranges, lens, self.scale, _GATE * search.reach, readings)
        return read


class ModelDepth:
    """From a depth camera, at places all over a model that is taken to be true to the thing."""

    def read(self, frame: Frame, search: Search, readings: Readings) -> int:
        if frame.depth is None:
            return 0
        rows, same = _rows_within(search.placed, frame.eyes[0], frame.number * GOLDEN % 1), np.eye(4)
        ranges, read = _ranges(frame, rows, same, search.reach)
        scale = depth_scale(frame, float(np.linalg.norm(search.pose[:3, 3])))
        _add_rays(rows, same, ranges, frame.cameras[0].lens, scale, math.inf, readings)
        return read


def depth_scale(frame: Frame, distance: float) -> float:
    focal = frame.cameras[0].focal
    error = _SENSOR_ERROR if frame.depth is not None else _DISPARITY_ERROR / (focal * frame.baseline)
    return 1 / math.hypot(error * distance * distance, distance / focal)


def surface_landmarks(frame: Frame, view: KeyView, reach: float) -> Array:
    """Those whose range can be measured, moved from the model to that range."""
    stride = stride_for(view.mask)
    pixels = evenly(pixels_of(shrunk(view.mask, round(HALF_PATCH * stride) + 1)), 3 * _LANDMARKS).astype(
        float
    )
    rows = landmarks_at(view, pixels, np.broadcast_to(values_at(view.image, pixels), (len(pixels), 3)))
    rows[:, ACROSS:PART] *= stride
    ranges = _ranges(frame, rows, np.eye(4), reach)[0]
    rows[:, AT:ACROSS] = view.camera.centre + view.camera.rays(pixels) * ranges[:, None]
    return evenly(rows[ranges > 0], _LANDMARKS)


def _ranges(frame: Frame, rows: Array, pose: Array, reach: float) -> tuple[Array, int]:
    """Along the left eye's ray to each landmark, or zero; and the pixels read."""
    lens = frame.cameras[0].lens
    if frame.depth is not None:
        return _sensed(rows, pose, frame.depth, lens, metres_per_unit(frame.depth)), 9 * len(rows)
    if len(frame.images) < 2:
        return np.zeros(len(rows)), 0
    return _matched(rows, pose, frame.images[0], frame.images[1], lens, frame.cameras[1].lens, reach)


@kernel
def _sensed(rows: Array, pose: Array, depth: Array, lens: Array, unit: float) -> Array:
    """The mean of the readings next to each pixel, since many sensors leave holes."""
    ranges, forward = np.zeros(len(rows)), (lens[ROTATION + 2], lens[ROTATION + 5], lens[ROTATION + 8])
    for n in range(len(rows)):
        point = posed(pose, triple(rows[n], AT))
        x, y = pixel_of(lens, point[0], point[1], point[2])
        total = count = 0.0
        for cell in range(9 if is_within(depth, x, y, 1.0) else 0):
            reading = depth[int(y + 0.5) + cell // 3 - 1, int(x + 0.5) + cell % 3 - 1]
            if 0 < reading < math.inf:
                total, count = total + reading, count + 1
        if count:
            ranges[n] = unit * total / count / dot(normalised(plus(point, -1.0, triple(lens, EYE))), forward)
    return ranges


@kernel
def _matched(
    rows: Array, pose: Array, left: Array, right: Array, lens: Array, other: Array, reach: float
) -> tuple[Array, int]:
    """A patch of this frame's left image is sought in the right, so a projector's dots serve too."""
    ranges, read = np.zeros(len(rows)), 0
    for n in range(len(rows)):
        here, there = seen_at(rows[n], pose, lens), seen_at(rows[n], pose, other)
        if not (
            is_within(left, here[0], here[1], HALF_PATCH) and is_within(right, there[0], there[1], HALF_PATCH)
        ):
            continue
        point = posed(pose, triple(rows[n], AT))
        sight = plus(point, -1.0, triple(lens, EYE))
        farther = plus(point, 0.01, sight)
        x, y = pixel_of(other, farther[0], farther[1], farther[2])
        # The grid may be turned, so the search is square.
        stride = math.sqrt(abs(there[2] * there[5] - there[3] * there[4]))
        cells = min(int(0.3 * reach / stride) + 2, _LONGEST_REACH)
        u, v, likeness = best_match(
            sample_patch(left, here, 0, 0).ravel().astype(np.float64),
            sample_patch(right, there, cells, cells),
        )
        read += int((PATCH * min(stride, 2.0) + 1) ** 2 + ((PATCH + 2 * cells) * min(stride, 2.0) + 1) ** 2)
        way_x, way_y, shift_x, shift_y = (
            x - there[0],
            y - there[1],
            u * there[2] + v * there[4],
            u * there[3] + v * there[5],
        )
        length = math.sqrt(way_x * way_x + way_y * way_y)
        if likeness > 0 and abs(shift_x * way_y - shift_y * way_x) < 1.5 * length:
            nearness = 1 - (shift_x * way_x + shift_y * way_y) / length**2 * 0.01 / 1.01
            ranges[n] = math.sqrt(dot(sight, sight)) / max(nearness, 0.1)
    return ranges, read


@kernel
def _forget_covered(rows: Array, pose: Array, image: Array, lens: Array, ranges: Array) -> None:
    """A finger lies as near as the face that it holds, but has another colour."""
    for n in range(len(rows)):
        x, y = seen_at(rows[n], pose, lens)[:2]
        if (
            ranges[n]
            and unlikeness(colour_at(image, x, y, 1.0, 0.0, False), triple(rows[n], LOOK)) > MOST_UNLIKE
        ):
            ranges[n] = 0


@kernel
def _add_rays(
    rows: Array, pose: Array, ranges: Array, lens: Array, scale: float, gate: float, readings: Readings
) -> None:
    rays, count = readings.evidence.rays[0, 0], readings.evidence.counts[0, 0]
    for n in range(min(len(rows), rays.shape[1] - count)):
        point = posed(pose, triple(rows[n], AT))
        sight = plus(point, -1.0, triple(lens, EYE))
        readings.tally[int(rows[n, PART]), EXPECTED] += 1
        if ranges[n] > 0 and -gate / 3 < (ranges[n] - math.sqrt(dot(sight, sight))) * scale < gate:
            rays[0, count], rays[1, count], rays[2, count] = normalised(sight)
            rays[KIND, count], rays[WEIGHT, count], rays[OFFSET, count] = SURFACE, 1.0, rows[n, ERROR]
            rays[RANGE, count], rays[SCALE, count] = ranges[n], scale
            rays[PIXEL, count], rays[PIXEL + 1, count] = pixel_of(lens, point[0], point[1], point[2])
            count += 1
    readings.evidence.counts[0, 0] = count


@kernel
def _rows_within(placed: Array, eye: Array, phase: float) -> Array:
    """Points between each part's middle and its outline."""
    rows = np.zeros((len(placed) * CORNERS, LOOK))
    for k in range(len(placed)):
        corners, middle = rim(placed[k], eye), triple(placed[k], CENTRE)
        for n in range(CORNERS):
            row, share = rows[k * CORNERS + n], 0.8 * math.sqrt((phase + n * GOLDEN) % 1)
            row[AT], row[AT + 1], row[AT + 2] = plus(middle, share, plus(triple(corners[n], 0), -1.0, middle))
            row[PART] = k
    return rows
