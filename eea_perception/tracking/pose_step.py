"""Where a model of known shape is now: one robust fit to all that the cues have read."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel, plain
from ..evolution.algebra import carried, eliminate, twist_to_step, twisted
from ..evolution.evidence import EDGE, KIND, PIXEL, SURFACE, WEIGHT, Evidence
from ..evolution.scoring import least_errors, linearise
from ..rendering.genes import CENTRE, STEP, along_axes, cross, dot, moved, plus, triple
from ..scene.geometry import Array
from .cue import (
    AGREE,
    EXPECTED,
    FURTHER,
    INWARD,
    LEVEL,
    NORMAL,
    OUTWARD,
    OWNER,
    POINT,
    SQUARES,
    SUPPORT,
    TRUST,
    Readings,
    readings_of,
)
from .landmarks import posed

_LEAST_VISIBLE, _LEAST_EDGES = 0.15, 8
_MORE = 0.04  # of the support
_ALL_FOUND = 0.93
_FIXED, _RIGID = np.full(6, 1e14), 1e10  # priors
ANY_AXIS = np.zeros(3)
_SPIN, _SPIN_MORE = 2.0, 0.3  # things mostly turn about up: that much further, for that much of the evidence
_CLOSE = 0.9  # pixels
_TEXTURE_WEIGHT = 2.0  # of a sharp patch, against an edge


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
    support: float  # see `cue.SUPPORT`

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
def _plane_error(plane: Array, pose: Array) -> float:
    return dot(triple(plane, NORMAL), posed(pose, triple(plane, POINT))) - plane[LEVEL]


@kernel
def count_misses(genes: Array, pose: Array, readings: Readings, noise: float, tally: Array) -> float:
    """Add the readings to the tally. Returns how far the object has typically left the model behind."""
    evidence, placed = readings.evidence, moved(genes, pose)
    tolerance, excess, count = max(3 * noise, 1.0), 0.0, 1e-9
    for eye in range(len(evidence.eyes)):
        rays = evidence.rays[0, eye]
        miss, owner = least_errors(placed, evidence.eyes[eye], rays, evidence.counts[0, eye])
        for n in range(len(miss)):
            is_edge = rays[KIND, n] == EDGE
            if is_edge or rays[KIND, n] == SURFACE:
                # A range that is off tells of something in front, not of more of the thing.
                column = (
                    AGREE if abs(miss[n]) <= tolerance else OUTWARD if is_edge and miss[n] > 0 else INWARD
                )
                tally[owner[n], column] += 1
                tally[owner[n], SUPPORT] += rays[WEIGHT, n] / (1 + (miss[n] / _CLOSE) ** 2)
                tally[owner[n], SQUARES] += miss[n] ** 2 if column == AGREE else 0.0
                excess, count = (
                    excess + (max(miss[n], 0.0) if is_edge else min(abs(miss[n]), 9.0) / 3),
                    count + 1,
                )
    for n in range(0, readings.plane_count[0], 2):
        first, second = readings.planes[n], readings.planes[n + 1]
        errors = (
            _plane_error(first, pose) ** 2 + _plane_error(second, pose) ** 2 * second[TRUST] / first[TRUST]
        )
        tally[int(first[OWNER]), SUPPORT] += _TEXTURE_WEIGHT * first[TRUST] / (1 + errors / _CLOSE**2)
        if errors <= tolerance * tolerance:
            tally[int(first[OWNER]), AGREE] += 1
            tally[int(first[OWNER]), SQUARES] += errors
        excess, count = excess + math.sqrt(errors) / 3, count + 1
    return 3 * excess / count


@kernel
def _add_planes(placed: Array, pose: Array, readings: Readings, noise: float, blocks: Array) -> None:
    """To the blocks of `scoring.linearise`, under Cauchy's loss."""
    slopes = np.zeros(STEP + 1)
    for plane in readings.planes[: readings.plane_count[0]]:
        k, normal = int(plane[OWNER]), triple(plane, NORMAL)
        arm = plus(posed(pose, triple(plane, POINT)), -1.0, triple(placed[k], CENTRE))
        slopes[0], slopes[1], slopes[2] = along_axes(placed[k], normal)
        slopes[3], slopes[4], slopes[5] = along_axes(placed[k], cross(arm, normal))
        slopes[STEP] = _plane_error(plane, pose)
        weight = _TEXTURE_WEIGHT * plane[TRUST] / (noise * noise + slopes[STEP] ** 2)
        for i in range(STEP + 1):
            for j in range(STEP + 1):
                blocks[k, i, j] += weight * slopes[i] * slopes[j]


@kernel
def locate(
    genes: Array, start: Array, readings: Readings, noise: float, prior: Array, play: float, axis: Array
) -> tuple[Array, Array, Array, Array]:
    """The pose, the twist to it from `start`, the edges' information on that, and each part's blocks.

    `prior` is the information on each number of the twist. Only object that sticks out of the model shows
    that it has moved, so only that loosens the first steps: an occluder's edge cannot drag a still thing.
    `play` loosens them by that many pixels in any case. Unless `axis` is zero, it may turn only about that.
    """
    slack = max(count_misses(genes, start, readings, noise, readings.tally.copy()) / noise, play / noise, 1.0)
    pose, twist, step = start.copy(), np.zeros(6), np.zeros(6)
    for _ in range(10):
        placed, information = moved(genes, pose), np.zeros((7, 7))
        blocks = linearise(placed, readings.evidence, plain(0), noise * slack, plain(6))
        _add_planes(placed, pose, readings, noise * slack, blocks)
        for k in range(len(genes)):
            chain = twist_to_step(placed[k], pose)
            share = carried(blocks[k], chain)
            for n in range(49):
                information[n // 7, n % 7] += share[n // 7, n % 7]
        system, gain = information.copy(), 0.0
        for n in range(6):
            system[n, n] += prior[n] / (slack * slack)
            system[n, 6] += prior[n] / (slack * slack) * twist[n]
        for n in range(9 if axis.any() else 0):
            system[3 + n // 3, 3 + n % 3] += _RIGID * ((n // 3 == n % 3) - axis[n // 3] * axis[n % 3])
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
    count_misses(genes, pose, readings, noise, readings.tally)
    return pose, twist, information, blocks


def fix_from(
    genes: Array,
    start: Array,
    readings: Readings,
    noise: float,
    prior: Array,
    play: float = 0.0,
    axis: Array = ANY_AXIS,
) -> Fix:
    readings = readings._replace(tally=readings.tally.copy())
    pose, twist, information, blocks = locate(genes, start, readings, noise, prior, play, axis)
    evidence, tally = readings.evidence, readings.tally
    expected, agree, outward, _, squares, support = map(sum, zip(*tally.tolist(), strict=True))
    scatter = math.sqrt(squares / max(agree, 1))
    return Fix(
        pose, twist, information, blocks, evidence, tally, expected, agree, outward, scatter, noise, support
    )


def simplest_fix(
    genes: Array,
    start: Array,
    rest: Array,
    readings: Readings,
    noise: float,
    prior: Array,
    play: float,
    up: Array,
) -> Fix:
    """At `rest`, shifted from `start`, turned about `up` too, or freely: each must find clearly more support.

    What is left of a covered thing cannot then wander with the noise. The first steps have some `play`, or
    landmarks that cannot show a motion, such as the sides of a rising box, would outvote those that do.
    """
    unturned = np.concatenate([prior[:3], _FIXED[3:]])
    best = fix_from(genes, start, readings, noise, unturned)
    most = _MORE * best.support + 1
    if best.visible < _ALL_FOUND:
        loose = fix_from(genes, start, readings, noise, unturned / FURTHER**2, play)
        best = loose if loose.support > best.support + most else best
    shifted, spin = best, np.concatenate([prior[:3], prior[3:] / _SPIN**2])
    for turns, axis, more in ((spin, up, most * _SPIN_MORE), (prior, ANY_AXIS, most)):
        turned = fix_from(genes, best.pose, readings, noise, turns, play / 3, axis)
        if turned.support > best.support + more:
            turned.twist += best.twist
            best = turned
    if math.dist(best.pose[:3, 3].tolist(), rest[:3, 3].tolist()) * math.sqrt(prior[0]) < 2 * FURTHER:
        still = fix_from(genes, rest, readings, noise, _FIXED)
        if still.support > best.support - most * (1 + (best is not shifted)):
            still.pose = rest
            return still
    return best


def fix_on(
    genes: Array,
    start: Array,
    evidence: Evidence,
    noise: float,
    prior: Array = _FIXED,
    axis: Array = ANY_AXIS,
) -> Fix:
    """To rays that were read without the model's help. `visible` is then the share that it explains."""
    fix = fix_from(genes, start, readings_of(evidence, len(genes)), noise, prior, axis=axis)
    fix.tally[:, EXPECTED] = fix.tally[:, AGREE : INWARD + 1].sum(1)
    fix.expected = float(fix.tally[:, EXPECTED].sum())
    return fix
