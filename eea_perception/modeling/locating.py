"""Where a model of known shape is now: probe across its expected outline, and move it onto the edges."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel, plain
from ..evolution.algebra import carried, eliminate, twist_to_step, twisted
from ..evolution.evidence import EDGE, FIELDS, INSIDE, KIND, PIXEL, WEIGHT, Evidence
from ..evolution.probe import probe
from ..evolution.scoring import linearise
from ..rendering.genes import moved
from ..rendering.miss import least_miss
from ..rendering.outline import PART, stations
from ..scene.geometry import Array

ROOM = 640  # stations in each eye
GOLDEN = 0.618  # steps the stations along the outline, so that no frame repeats another's
_LEAST_VISIBLE, _LEAST_EDGES = 0.15, 8
# Columns of a tally, which has a row for each part.
EXPECTED, AGREE, OUTWARD, INWARD, SQUARES, TALLY = range(6)


@dataclass(slots=True, eq=False)
class Fix:
    """A pose, and how well the edges bear it out."""

    pose: Array  # the rig's frame from the thing's
    twist: Array  # from where the search started
    information: Array  # that the edges hold on the twist, in its first six rows and columns
    blocks: Array  # the same for each part on its own: see `scoring.linearise`
    evidence: Evidence
    tally: Array
    expected: float
    agree: float
    outward: float  # stations where the object goes on beyond the model
    scatter: float  # of the edges that agree, in pixels
    noise: float  # that was expected of them

    @property
    def visible(self) -> float:
        return self.agree / max(self.expected, 1)

    @property
    def closeness(self) -> float:
        """The visible share, less for edges that agree only roughly."""
        return self.visible / (1 + (self.scatter / (2 * self.noise)) ** 2)

    @property
    def misfit(self) -> float:
        return self.outward / max(self.expected, 1)

    @property
    def merit(self) -> float:
        return self.visible - 2 * self.misfit

    @property
    def is_convincing(self) -> bool:
        return self.agree >= max(_LEAST_EDGES, 1.2 * self.outward) and self.visible >= _LEAST_VISIBLE

    def queried(self, eye: int) -> Array:
        return self.evidence.bundle(0, eye)[PIXEL:].T


@kernel
def read_outline(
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
    places = stations(placed, lens, origin, spacing, phase, rays.shape[1])
    for n in range(len(places)):
        tally[int(places[n, PART]), EXPECTED] += 1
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


@kernel
def count_misses(placed: Array, evidence: Evidence, noise: float, tally: Array) -> float:
    """Add the edges to the tally. Returns how far the object typically sticks out, where it does."""
    tolerance, excess, edges = max(3 * noise, 1.0), 0.0, 1e-9
    for eye in range(len(evidence.eyes)):
        rays = evidence.rays[0, eye]
        miss, owner = least_miss(placed, evidence.eyes[eye], rays, evidence.counts[0, eye])
        for n in range(len(miss)):
            if rays[KIND, n] == EDGE:
                column = OUTWARD if miss[n] > tolerance else INWARD if miss[n] < -tolerance else AGREE
                tally[owner[n], column] += 1
                tally[owner[n], SQUARES] += miss[n] ** 2 if column == AGREE else 0.0
                excess, edges = excess + max(miss[n], 0.0), edges + 1
    return 3 * excess / edges


@kernel
def locate(
    genes: Array, start: Array, evidence: Evidence, noise: float, prior: Array, tally: Array
) -> tuple[Array, Array, Array, Array]:
    """The pose, the twist to it from `start`, the edges' information on that, and each part's blocks.

    `prior` is the information on each number of the twist. Only object that sticks out of the model shows
    that it has moved, so only that loosens the first steps: an occluder's edge cannot drag a still thing.
    """
    slack = max(count_misses(moved(genes, start), evidence, noise, tally.copy()) / noise, 1.0)
    pose, twist, step = start.copy(), np.zeros(6), np.zeros(6)
    for _ in range(10):
        placed, information = moved(genes, pose), np.zeros((7, 7))
        blocks = linearise(placed, evidence, plain(0), noise * slack, plain(6))
        for k in range(len(genes)):
            chain = twist_to_step(placed[k], pose)
            share = carried(blocks[k], chain)
            for n in range(49):
                information[n // 7, n % 7] += share[n // 7, n % 7]
        system, gain = information.copy(), 0.0
        for n in range(6):
            system[n, n] += prior[n] / (slack * slack)
            system[n, 6] += prior[n] / (slack * slack) * twist[n]
        slope = system.copy()
        eliminate(system, plain(6))
        for n in range(6):
            step[n] = 0.0 if math.isnan(system[n, 6]) else -1.2 * system[n, 6]
            twist[n] += step[n]
            gain -= step[n] * slope[n, 6]
        pose = twisted(pose, step)
        if slack == 1 and gain < 0.3:
            break
        slack = max(slack / 2, 1.0)
    count_misses(moved(genes, pose), evidence, noise, tally)
    return pose, twist, information, blocks


def fix_from(genes: Array, start: Array, evidence: Evidence, noise: float, prior: Array, tally: Array) -> Fix:
    pose, twist, information, blocks = locate(genes, start, evidence, noise, prior, tally)
    expected, agree, outward, _, squares = map(sum, zip(*tally.tolist(), strict=True))
    scatter = math.sqrt(squares / max(agree, 1))
    return Fix(pose, twist, information, blocks, evidence, tally, expected, agree, outward, scatter, noise)


def empty_evidence(eyes: Array) -> Evidence:
    return Evidence(
        np.empty((1, len(eyes), FIELDS, ROOM), np.float32), np.zeros((1, len(eyes)), np.int64), eyes
    )
