"""Fits a hinge or a slider to the paths of a thing's landmarks, in the frame of what it is joined to."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..scene.geometry import Array, frame_along, transform, unit
from .form import Form

FEWEST, MOST = 5, 48  # places on a path
LEAST_SWING = math.radians(20)
LEAST_STROKE = 3.0  # tolerances
RETURN = 0.3  # share of its stroke by which a slider must have come back


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    type: Literal["revolute", "prismatic"]
    axis: Array
    point: Array
    extent: float  # of the motion so far, in radians or metres
    residual: float  # root mean square distance of the landmarks from where the joint puts them


class Paths:
    """Places that a thing's landmarks have been at, a step apart and thinned out when they are many."""

    def __init__(self) -> None:
        self.points = np.empty((0, 0, 3))
        self.form: Form | None = None

    def add(self, form: Form, pose: Array, step: float) -> bool:
        """Returns whether it has gone a step further."""
        if form is not self.form:
            self._reshape(form)
        now = transform(pose, form.landmarks)
        if len(self.points) and np.abs(now - self.points[-1]).max() < step:
            return False
        self.points = np.concatenate([self.points[:: 1 + len(self.points) // MOST], now[None]])
        return True

    def _reshape(self, form: Form) -> None:
        """Give the new landmarks as blends of the old, which no unseen turn since then can spoil."""
        if self.form and len(self.form.landmarks) >= len(form.landmarks):
            middle = np.mean(self.form.landmarks, 0)
            blends = (form.landmarks - middle) @ np.linalg.pinv(self.form.landmarks - middle, 1e-6)
            middles = self.points.mean(1, keepdims=True)
            self.points = middles + blends @ (self.points - middles)
        else:
            self.points = np.empty((0, len(form.landmarks), 3))
        self.form = form


def fit_joint(paths: Array, tolerance: float) -> Fit | None:
    """The joint that explains paths of shape (times, landmarks, 3), if one does."""
    if len(paths) < FEWEST:
        return None
    centred = paths - paths.mean(0)
    (across, _, along), thickness = _directions(centred)
    if paths.shape[1] == 2:  # most levers are square to their axis, which then shows far more exactly
        (square, _, _), flatness = _directions(paths - paths.mean((0, 1)))
        across = square if flatness < thickness + tolerance / 6 else across
    elif paths.shape[1] > 2:  # its orientation alone shows the axis, free of the noise in its depth
        spokes = unit(paths - paths.mean(1, keepdims=True))
        across = _directions(spokes - spokes.mean(0))[0][0]
    fits = [_slider(paths, along, tolerance), _hinge(paths, across)]
    most = min(tolerance / 2, 0.2 * _rms(centred))
    return min(
        (fit for fit in fits if fit and fit.residual < most), key=lambda fit: fit.residual, default=None
    )


def _slider(paths: Array, axis: Array, tolerance: float) -> Fit | None:
    """Anything may be pushed in a straight line once, so a slider must also come back along it."""
    centred = paths - paths.mean(0)
    travel = centred.mean(1) @ axis
    stroke = float(np.ptp(travel))
    out = np.maximum.accumulate(travel) - travel, travel - np.minimum.accumulate(travel)
    if stroke < LEAST_STROKE * tolerance or min(way.max() for way in out) < max(RETURN * stroke, tolerance):
        return None
    axis = axis if travel[np.abs(travel - travel[0]).argmax()] > travel[0] else -axis
    residual = _rms(centred - (centred.mean(1) @ axis)[:, None, None] * axis)
    return Fit("prismatic", axis, paths[0].mean(0), stroke, residual)


def _hinge(paths: Array, axis: Array) -> Fit | None:
    """In the plane of the swing, taken as complex numbers, each landmark is at pivot + turn * arm."""
    frame = frame_along(axis)
    local = paths @ frame
    points, heights = local[..., 0] + 1j * local[..., 1], local[..., 2]
    centres = points.mean(1)
    spokes = points - centres[:, None]
    angles = np.unwrap(np.angle(spokes @ spokes[0].conj()))
    if np.ptp(angles) < LEAST_SWING:
        return None
    turns = np.exp(1j * angles)
    pivot = np.linalg.lstsq(np.column_stack([np.ones_like(turns), turns]), centres, rcond=None)[0][0]
    arms = (points - pivot) / turns[:, None]
    errors = np.stack([np.abs(arms - arms.mean(0)), heights - heights.mean(0)], axis=-1)
    sign = math.copysign(1, angles[np.abs(angles).argmax()])
    point = frame @ (pivot.real, pivot.imag, heights.mean())
    return Fit("revolute", sign * axis, point, float(np.ptp(angles)), _rms(errors))


def _directions(centred: Array) -> tuple[Array, float]:
    """Those in which points spread, the least first, and how far they spread in that."""
    flat = centred.reshape(-1, 3)
    variances, directions = np.linalg.eigh(flat.T @ flat / len(flat))
    return directions.T, math.sqrt(abs(variances[0]))


def _rms(vectors: Array) -> float:
    return math.sqrt(float((vectors * vectors).sum(-1).mean()))
