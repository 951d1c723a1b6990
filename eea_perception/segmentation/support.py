"""Which flat surface things stand on. That also shows which way is up, however the camera is turned."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, unit
from .depth import DepthView, overview_of
from .masks import bounds_of, grown, islands, share_in, shrunk, values_at
from .planes import FlatSurface, surfaces_in

NEAR_UP = math.cos(math.radians(15))
RELIEF = 0.7  # pixels of disparity, by which a thing is nearer than what it would be printed on
# With no up, a surface that faces the top of the picture this much may be a table: a wall ahead does not.
_FACING_UP, _MOST_ROLL = 0.25, 0.5
_CLEARLY_UP = 0.55  # one that faces it less clearly must be large, as a table seen from above is
_USUAL, _LARGE = 0.06, 0.2  # shares of the view
_TALL = 0.12  # metres: what is higher above a surface says less of whether it stands there
_TABLE = 0.25  # metres: a surface so far above another is no mere box on it
_LEAST_THING = 40  # small pixels
_ALL_ROUND = 0.65  # of what is round a thing: its shadow and the far side may hold no depth
_FARTHEST = 3.0  # metres beneath the camera


@dataclass(frozen=True, eq=False)
class _Bearing:
    surface: FlatSurface
    load: float  # the share of the view that stands on it, the lower the weightier
    surrounded: int  # things that it lies all round


def relief_at(disparity: Array) -> Array:
    """A depth camera resolves steps that are smaller than a table is warped."""
    return np.maximum(RELIEF, 0.012 * disparity)


def find_support(pair: StereoPair, up: Array | None) -> Plane | None:
    """In the fixed frame; None unless one is well measured."""
    return next((surface.plane for surface in find_surfaces(pair, up)), None)


def find_surfaces(pair: StereoPair, up: Array | None) -> list[FlatSurface]:
    """The support, and then the surfaces that are parallel to it, in the fixed frame.

    `up` is only what is expected: things that plainly stand on a surface overrule it.
    """
    if not pair.metric:
        return []
    view, seen_up = overview_of(pair), None if up is None else unit(up) @ pair.pose[:3, :3]
    surfaces = [one for one in surfaces_in(view, seen_up) if -one.plane.offset < _FARTHEST]
    merits = {one.surface: _merit_of(one, seen_up) for one in _bearings(view, surfaces)}
    ranked = [one for one in sorted(surfaces, key=lambda one: -merits[one]) if merits[one] > 0]
    level = [one for one in ranked if one.plane.normal @ ranked[0].plane.normal > NEAR_UP]
    return [replace(one, plane=one.plane.moved(pair.pose)) for one in level]


def _merit_of(bearing: _Bearing, up: Array | None) -> float:
    normal, share = bearing.surface.plane.normal, bearing.surface.share
    if up is None:
        is_level, is_wall = -normal[1] > _FACING_UP and abs(normal[0]) < _MOST_ROLL, False
        is_plain = -normal[1] > _CLEARLY_UP
    else:
        is_level, is_wall, is_plain = float(normal @ up) > NEAR_UP, float(normal @ up) > -NEAR_UP, True
    if is_level and (share > _LARGE or (is_plain and (share > _USUAL or bearing.load > share / 4))):
        return bearing.load * (1 + bool(bearing.surrounded)) + share / 100
    return (
        bearing.load if bearing.surrounded > is_wall and share > _LARGE / 2 else 0.0
    )  # a wall may bear a switch


def _bearings(view: DepthView, surfaces: Sequence[FlatSurface]) -> list[_Bearing]:
    """Each point that is on no surface stands on the nearest one beneath it."""
    if not surfaces:
        return []
    heights = np.array([one.plane.height_of(view.points) for one in surfaces])
    rises = np.array([view.rises_above(one.plane) for one in surfaces])
    relief = relief_at(view.disparity)
    is_on = (np.abs(rises) < relief) & [one.extent for one in surfaces]
    is_above = (rises > relief) & view.trusted
    for n, one in enumerate(surfaces):
        feet = view.camera.project(
            view.points[is_above[n]] - np.outer(heights[n, is_above[n]], one.plane.normal)
        )
        is_above[n, is_above[n]] = values_at(one.extent, feet)
        # The top of a box is a surface too, but a wall or a table is no load.
        larger = [other.share > one.share / 2 and other is not one for other in surfaces]
        is_above[n] = grown(shrunk(is_above[n] & ~is_on[larger].any(0), 1), 1) & is_above[n]
    for (n, one), (top, other) in permutations(enumerate(surfaces), 2):
        is_over = (
            other.plane.normal @ one.plane.normal > NEAR_UP and other.plane.offset > one.plane.offset + _TABLE
        )
        if is_over and np.count_nonzero(is_above[top]) > _LEAST_THING:  # nor are a laden table's legs
            for piece in islands(grown(is_above[n] | is_on[top], 2)):
                is_above[n] &= ~(piece & (piece & is_on[top]).any())
    nearest = np.where(is_above, heights, np.inf).argmin(0)
    return [
        _Bearing(
            one,
            float(np.exp(-heights[n, is_above[n] & (nearest == n)] / _TALL).sum()) / nearest.size,
            _count_surrounded(view, heights[n], is_above[n], is_on[n]),
        )
        for n, one in enumerate(surfaces)
    ]


def _count_surrounded(view: DepthView, heights: Array, load: Array, is_on: Array) -> int:
    """Things that are neither mere bumps nor far above it."""
    count = 0
    for thing in islands(grown(load, 2), 2 * _LEAST_THING, 16):
        own, ring = thing & load, grown(thing, 6) & ~grown(thing, 1)
        if np.count_nonzero(own) >= _LEAST_THING and share_in(ring, is_on) > _ALL_ROUND:
            pixel = float(np.median(view.points[own][:, 2])) / view.camera.focal
            lowest, highest = np.quantile(heights[own], (0.1, 0.9)) / (pixel * max(bounds_of(own)[2:]))
            count += bool(lowest < 0.8 and highest > 0.22)
    return count
