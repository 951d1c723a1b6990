"""Tells a free fall from being lowered."""

from __future__ import annotations

import math
from itertools import pairwise

from ..scene.vectors import dot
from .displacement import Meter, Reading
from .history import Finding, History

GRAVITY = 9.81
SPACING = 0.03  # seconds between the sights that give an acceleration, at least


def fall_in_flight(history: History, meter: Meter) -> Finding | None:
    """A drop, if it is speeding downwards as only a falling thing does."""
    last = history[-1]
    middle = _before(history, last)
    first = middle and _before(history, middle)
    if not (first and middle):
        return None
    early, late = meter.shift(first, middle), meter.shift(middle, last)
    if late.rise > -1.5 * late.rise_limit:
        return None
    speed = -late.rise / (last.stamp - middle.stamp)
    gain = speed + early.rise / (middle.stamp - first.stamp)
    acceleration, gravity = 2 * gain / (last.stamp - first.stamp), _gravity(meter)
    # One bad reading also looks like an acceleration, but has no descent before it.
    if not (0.6 * gravity < acceleration < 1.6 * gravity and early.rise < -3 * early.rise_noise):
        return None
    onset = (last.stamp + middle.stamp) / 2 - speed / gravity
    return Finding("drop", max(onset, history[0].stamp), {"speed": speed, "acceleration": acceleration})


def fall_in_hindsight(history: History, meter: Meter) -> Finding | None:
    """A drop, if it has just landed sooner than anything is put down. Few frames show a short fall."""
    last = history[-1]
    limit, rest = meter.shift(last, last).rise_limit, dot(last.position, meter.up)
    recent = [(r.stamp, dot(r.position, meter.up) - rest) for r in history if r.stamp > last.stamp - 2]
    for (released, height), (below, next_height) in pairwise(recent):
        if height < 3 * limit or next_height > 0.9 * height:
            continue
        free = math.sqrt(2 * height / _gravity(meter))
        landed = next(stamp for stamp, h in recent if stamp > released and h < 0.1 * height)
        in_flight = max(stamp for stamp, _ in recent if stamp < landed) - below
        if in_flight <= 0.85 * free and landed - released <= 3 * free:
            return Finding("drop", released, {"fall": height, "seconds": landed - released})
        return None
    return None


def _gravity(meter: Meter) -> float:
    """One camera gives no scale, so the thing is taken to be about a metre away."""
    return GRAVITY if meter.setting.metric else GRAVITY * meter.range


def _before(history: History, reading: Reading) -> Reading | None:
    return next((earlier for earlier in reversed(history) if earlier.stamp <= reading.stamp - SPACING), None)
