"""How badly a model explains the evidence, and the slope of that."""

from __future__ import annotations

import math

import numpy as np

from ..compiled import inlined, kernel
from ..rendering.gap import gap_at
from ..rendering.genes import CENTRE, FREE, HALF, SHAPE, STEP, dot, take_step, triple
from ..rendering.miss import FAR, ONE, ZERO, f32, fill_capped_miss, fill_miss
from ..scene.geometry import Array
from .evidence import FIELDS, INSIDE, KIND, OFFSET, OUTSIDE, PIXEL, RANGE, SCALE, SURFACE, WEIGHT, Evidence

NUDGE = 0.05  # pixels, for finite differences


@inlined
def residual(miss: float, kind: float) -> float:
    """By how many pixels the model breaks what a ray says. Inside and outside are known to a pixel only."""
    if kind == INSIDE:
        return max(miss - ONE, ZERO)
    return min(miss + ONE, ZERO) if kind == OUTSIDE else miss


@kernel
def fill_errors(gene: Array, eye: Array, rays: Array, count: int, errors: Array) -> None:
    """One part's miss of each ray, or its gap where the ray has a range, less the known offset."""
    fill_miss(gene, eye, rays, count, errors)
    offsets, kinds, ranged = rays[OFFSET], rays[KIND], ZERO
    for n in range(count):
        errors[n] -= offsets[n]
        ranged += ONE if kinds[n] == SURFACE else ZERO
    for n in range(count if ranged else 0):  # this loop cannot be vectorised
        if rays[KIND, n] == SURFACE:
            gap = gap_at(gene, triple(eye, 0), (rays[0, n], rays[1, n], rays[2, n]), rays[RANGE, n])
            errors[n] = gap * rays[SCALE, n] - rays[OFFSET, n]


@kernel
def least_errors(genes: Array, eye: Array, rays: Array, count: int) -> tuple[Array, Array]:
    """For each ray of a bundle, the least error of any part, and which part that is."""
    least, owner, errors = np.empty(count, np.float32), np.empty(count, np.int32), np.empty(count, np.float32)
    for n in range(count):
        least[n], owner[n] = FAR, -1
    for k in range(len(genes)):
        fill_errors(genes[k], eye, rays, count, errors)
        for n in range(count):
            nearer = errors[n] < least[n]
            owner[n] = np.int32(k) if nearer else owner[n]
            least[n] = errors[n] if nearer else least[n]
    return least, owner


@inlined
def _softened(error: float) -> float:
    return math.sqrt(math.sqrt(ONE + error * error))


@kernel
def _fill_least_gaps(genes: Array, eye: Array, rays: Array, count: int, least: Array) -> None:
    """For the rays that have a range, in place of their miss."""
    for n in range(count):
        if rays[KIND, n] == SURFACE:
            gap, ray = math.inf, (rays[0, n], rays[1, n], rays[2, n])
            for k in range(len(genes)):
                gap = min(gap, gap_at(genes[k], triple(eye, 0), ray, rays[RANGE, n]))
            least[n] = gap * rays[SCALE, n]


@kernel
def view_loss(genes: Array, evidence: Evidence, view: int, noise: float) -> float:
    """Half the squared error, in units of the noise, while that is small.

    Object outside the model costs ever more. Model where no object was seen costs two at most, since
    something may stand in front, and so does a range that is off, since shiny things give false ones.
    """
    total, scale = ZERO, f32(1 / noise)
    misses = np.empty((len(genes) + 1, evidence.rays.shape[3]), np.float32)  # row k: the least of k parts
    least = misses[-1]
    for eye in range(len(evidence.eyes)):
        rays, count = evidence.rays[view, eye], evidence.counts[view, eye]
        offsets, kinds, weights, ranged = rays[OFFSET], rays[KIND], rays[WEIGHT], False
        for n in range(count):
            misses[0, n] = FAR
            ranged |= kinds[n] == SURFACE
        for k in range(len(genes)):
            fill_capped_miss(genes[k], evidence.eyes[eye], rays, count, misses[k], misses[k + 1])
        if ranged:
            _fill_least_gaps(genes, evidence.eyes[eye], rays, count, least)
        for n in range(count):
            error = residual(least[n] - offsets[n], kinds[n]) * scale
            soft = _softened(error)
            total += weights[n] * (soft - ONE) / (ONE if (error > ZERO) & (kinds[n] != SURFACE) else soft)
    return 2.0 * total


@kernel
def step_units(gene: Array, eye: Array) -> Array:
    """For each number of a step, the change that moves the outline by about a pixel."""
    centre = triple(gene, CENTRE)
    units = np.full(STEP, math.sqrt(dot(centre, centre)) / eye[3])
    for n in range(3, 6):
        units[n] /= max(gene[HALF], gene[HALF + 1], gene[HALF + 2])
    return units


@kernel
def add_products(slopes: Array, count: int, block: Array) -> None:
    for i in range(STEP + 1):
        for j in range(i + 1):
            total, first, second = ZERO, slopes[i], slopes[j]
            for n in range(count):
                total += first[n] * second[n]
            block[i, j] += total
            block[j, i] = block[i, j]


@kernel
def linearise(genes: Array, evidence: Evidence, view: int, noise: float, numbers: int) -> Array:
    """For each part, [J r]'[J r] over the rays that it is nearest to, reweighted for the loss.

    J holds the slopes of the errors r by the first `numbers` of the part's step.
    """
    blocks, room = np.zeros((len(genes), STEP + 1, STEP + 1)), evidence.rays.shape[3]
    own, slopes = np.empty((FIELDS, room), np.float32), np.zeros((STEP + 1, room), np.float32)
    step, nudged, before, roots = np.zeros(STEP), genes[0].copy(), own[PIXEL], own[PIXEL + 1]
    for e in range(len(evidence.eyes)):
        eye, rays = evidence.eyes[e], evidence.rays[view, e]
        miss, owner = least_errors(genes, eye, rays, evidence.counts[view, e])
        for k in range(len(genes)):
            count = 0
            for n in range(len(miss)):
                error = residual(miss[n], rays[KIND, n]) / noise if owner[n] == k else 0.0
                if error != 0:
                    soft = _softened(error)
                    root = math.sqrt(rays[WEIGHT, n] / soft) / (
                        soft if error > 0 and rays[KIND, n] != SURFACE else soft * soft
                    )
                    for field in range(PIXEL):
                        own[field, count] = rays[field, n]
                    before[count], roots[count], slopes[STEP, count] = miss[n], root / noise, root * error
                    count += 1
            units = step_units(genes[k], eye)
            for number in range(numbers):
                step[number] = NUDGE * units[number]
                row, scale = slopes[number], ZERO
                if FREE[int(genes[k, SHAPE]), number]:
                    take_step(genes[k], step, nudged)
                    fill_errors(nudged, eye, own, count, row)
                    scale = f32(1 / step[number])
                for n in range(count):
                    row[n] = (row[n] - before[n]) * roots[n] * scale
                step[number] = 0
            add_products(slopes, count, blocks[k])
    return blocks
