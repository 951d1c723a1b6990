"""Optical flow that is checked by following it back."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from ..scene.geometry import Array

_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)


def flow_of(
    then: Array, now: Array, corners: Array, guesses: Array, side: int, levels: int, tolerance: float
) -> tuple[Array, Array]:
    """Where each float32 corner of one grey picture is in another, and whether it leads back from there."""
    options: dict[str, Any] = {"winSize": (side, side), "maxLevel": levels, "criteria": _UNTIL}
    options["flags"] = cv2.OPTFLOW_USE_INITIAL_FLOW
    found, there, _ = cv2.calcOpticalFlowPyrLK(then, now, corners, guesses.copy(), **options)
    back, home, _ = cv2.calcOpticalFlowPyrLK(now, then, found, found - guesses + corners, **options)
    return found, np.logical_and(there, home).ravel() & (np.abs(back - corners).max(1) < tolerance)
