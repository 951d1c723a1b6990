"""Edges as a cue: those of a named colour, or those that a key frame showed round a thing."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..camera.lens import ray_of
from ..compiled import kernel
from ..evolution.evidence import EDGE, FIELDS, INSIDE, KIND, OFFSET, PIXEL, WEIGHT, Evidence
from ..evolution.probe import probe
from ..rendering import outline
from ..rendering.genes import normalised, plus, triple
from ..rendering.miss import least_miss
from ..scene.geometry import Array
from ..segmentation.colour_table import ColourTable
from ..segmentation.edges import find_edge, find_edges
from ..segmentation.masks import evenly
from .cue import EXPECTED, FURTHER, GOLDEN, OUTWARD, SHORT, Readings, Search
from .frame import Frame
from .landmarks import AT, ERROR, LOOK, PART, KeyView, is_within, landmarks_at, posed, seen_at

_RIM_LANDMARKS = 56  # in each eye
_FAINT = 15.0  # grey levels: an edge of this contrast counts half
_LONGEST_REACH = 24  # pixels


@dataclass(frozen=True)
class ColourEdges:
    table: ColourTable

    def read(self, frame: Frame, search: Search, readings: Readings) -> int:
        pattern, read = (search.spacing, frame.number * GOLDEN % 1, search.reach), 0
        for eye, (image, table) in enumerate(frame.views(self.table)):
            lens, evidence = frame.cameras[eye].lens, readings.evidence
            read += _read_outline(
                search.placed, search.neighbours, image, table, lens, evidence, eye, pattern, readings.tally
            )
        return read


@dataclass(eq=False)
class RimEdges:
    """Each landmark knows the colour just within it, so printed and grey things have edges too."""

    eye: int
    rows: Array
    in_masks: bool  # whether it reads another program's masks, where there are any
    scale: float = 0.0

    def read(self, frame: Frame, search: Search, readings: Readings) -> int:
        image = (frame.outlined if self.in_masks else frame.images)[self.eye]
        reach = min(round(search.reach), _LONGEST_REACH)
        lens, evidence = frame.cameras[self.eye].lens, readings.evidence
        return _read_rim(
            search.among(self.rows, frame),
            search.pose,
            search.placed,
            image,
            lens,
            evidence,
            self.eye,
            reach,
            frame.dotted,
            readings.tally,
        )


def rim_landmarks(view: KeyView, rim: Array, dotted: bool) -> Array:
    places = evenly(rim, _RIM_LANDMARKS)
    found = find_edges(view.image, places, 1, dotted)
    pixels, clear = places[:, :2] + found[:, :1] * places[:, 2:], found[:, 1] > 0
    return landmarks_at(view, pixels[clear], found[clear, 2:], places[clear, 2:])


@kernel
def _read_rim(
    rows: Array,
    pose: Array,
    placed: Array,
    image: Array,
    lens: Array,
    evidence: Evidence,
    eye: int,
    reach: int,
    dotted: bool,
    tally: Array,
) -> int:
    rays, origin, count, read = evidence.rays[0, eye], evidence.eyes[eye], evidence.counts[0, eye], 0
    sights = np.empty((3, len(rows)), np.float32)
    for n in range(len(rows)):
        sights[0, n], sights[1, n], sights[2, n] = normalised(
            plus(posed(pose, triple(rows[n], AT)), -1.0, triple(origin, 0))
        )
    misses = least_miss(placed, origin, sights, len(rows))[0]
    for n in range(len(rows)):
        x, y, out_x, out_y, _, _ = seen_at(rows[n], pose, lens)
        # As a round thing turns, its outline slides over it.
        length, slide = math.sqrt(out_x * out_x + out_y * out_y), rows[n, ERROR] - misses[n]
        out_x, out_y = out_x / length, out_y / length
        x, y = x + slide * out_x, y + slide * out_y
        tally[int(rows[n, PART]), EXPECTED] += 1
        if not is_within(image, x, y, 2.0):
            continue
        shift, contrast, _ = find_edge(image, (x, y, out_x, out_y), reach, triple(rows[n], LOOK), dotted)
        read += (2 * reach + 8) * (6 if dotted else 2)
        if contrast == 0 and reach <= SHORT:
            shift, contrast, _ = find_edge(
                image, (x, y, out_x, out_y), FURTHER * reach, triple(rows[n], LOOK), dotted
            )
            read += 2 * (FURTHER - 1) * reach * (6 if dotted else 2)
        if contrast > 0:
            x, y = x + shift * out_x, y + shift * out_y
            rays[0, count], rays[1, count], rays[2, count] = ray_of(lens, x, y)
            rays[KIND, count], rays[WEIGHT, count] = EDGE, contrast**2 / (contrast**2 + _FAINT**2)
            rays[OFFSET, count], rays[PIXEL, count], rays[PIXEL + 1, count] = rows[n, ERROR], x, y
            count += 1
    evidence.counts[0, eye] = count
    return read


@kernel
def _read_outline(
    placed: Array,
    neighbours: Array,
    image: Array,
    table: Array,
    lens: Array,
    evidence: Evidence,
    eye: int,
    pattern: tuple[float, float, float],
    tally: Array,
) -> int:
    """Put one eye's edges into the evidence, less those of look-alike neighbours.

    `pattern` is the stations' spacing and phase, and the probes' reach. Returns the pixels read.
    """
    spacing, phase, reach = pattern
    rays, origin = evidence.rays[0, eye], evidence.eyes[eye]
    places = outline.stations(placed, lens, origin, spacing, phase, rays.shape[1])
    for n in range(len(places)):
        tally[int(places[n, outline.PART]), EXPECTED] += 1
    count, read = probe(image, table, lens, places, reach, rays)
    apart, kept = least_miss(neighbours, origin, rays, count)[0], 0
    owner = least_miss(placed, origin, rays, count)[1]
    for n in range(count):
        if rays[KIND, n] == INSIDE and apart[n] > reach + 1 and rays[WEIGHT, n] > 0:
            tally[owner[n], OUTWARD] += (
                0.5  # half, for the line may have run along a corner into another part
            )
        if rays[KIND, n] == EDGE and apart[n] > 2:
            for field in range(FIELDS):
                rays[field, kept] = rays[field, n]
            kept += 1
    evidence.counts[0, eye] = kept
    return read
