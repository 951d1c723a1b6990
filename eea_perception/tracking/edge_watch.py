"""Whether edges are where they were, while shadows and arms pass over them: three pixels an edge."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..compiled import kernel
from ..scene.geometry import Array
from ..scene.vectors import Rows
from ..segmentation.edges import LEAST_CONTRAST, readable

_REACH = 2  # pixels to either side of an edge
_SAME_PLACE = 0.13  # of an edge's step: about a third of a pixel
_SAME_LEVEL = 9  # grey levels
_ENOUGH, _FEWEST = 0.35, 4.0  # of the edges, and a count, that face the worst direction
# Columns of an edge: its middle pixel, the step to its neighbours, its normal, then the three colours.
_AT, _STRIDE, _NORMAL, _COLOURS, _EDGE = 0, 1, 2, 4, 13


class EdgeWatch:
    """Where the middle pixel's colour lies between its neighbours' shows the edge's place in any light."""

    def __init__(self, images: Sequence[Array], pixels: Sequence[Array]) -> None:
        """`pixels` (n, 2) lie on edges, in each eye."""
        self._edges = [
            _edges_at(_in_a_row(image), image.shape[1], np.array(own, float, order="C"))
            for image, own in zip(images, pixels, strict=True)
        ]
        normals = np.vstack(self._edges)[:, _NORMAL:_COLOURS]
        self._count, self._needed = (
            len(normals),
            max(_ENOUGH * _weakest((normals.T @ normals).tolist()), _FEWEST),
        )
        self.pixels = 3 * self._count  # that a look reads

    def share_kept(self, images: Sequence[Array]) -> float:
        """Of its edges. Zero unless enough are kept to rule out a shift in any direction."""
        spreads = np.zeros((2, 2, 2))
        for image, edges in zip(images, self._edges, strict=True):
            _add_kept(_in_a_row(image), edges, spreads)
        placed, alike = spreads.tolist()
        # Chance keeps some edges in their place, but hardly one with its very colours.
        is_held = _weakest(placed) > self._needed or _weakest(alike) > _FEWEST + 0.06 * _count_in(alike)
        return _count_in(placed) / self._count if is_held else 0.0


def _in_a_row(image: Array) -> Array:
    return readable(image).reshape(-1, image.shape[2])


def _count_in(spread: Rows) -> float:
    return spread[0][0] + spread[1][1]


def _weakest(spread: Rows) -> float:
    (a, b), (_, c) = spread
    return (a + c) / 2 - math.hypot((a - c) / 2, b)


@kernel
def _edges_at(levels: Array, width: int, pixels: Array) -> Array:
    height, channels = len(levels) // width, levels.shape[1]
    edges, count = np.zeros((len(pixels), _EDGE)), 0
    for n in range(len(pixels)):
        x, y = int(pixels[n, 0] + 0.5), int(pixels[n, 1] + 0.5)
        if not (_REACH <= x < width - _REACH and _REACH <= y < height - _REACH):
            continue
        at, across, down = y * width + x, 0.0, 0.0
        for c in range(channels):
            dx = float(levels[at + _REACH, c]) - float(levels[at - _REACH, c])
            dy = float(levels[at + _REACH * width, c]) - float(levels[at - _REACH * width, c])
            if dx * dx + dy * dy > across * across + down * down:
                across, down = dx, dy
        step = math.sqrt(across * across + down * down)
        if step > 2 * LEAST_CONTRAST:
            stride = _REACH if abs(across) > abs(down) else _REACH * width
            edge = edges[count]
            edge[_AT], edge[_STRIDE], edge[_NORMAL], edge[_NORMAL + 1] = (
                at,
                stride,
                across / step,
                down / step,
            )
            for k in range(3 * channels):
                edge[_COLOURS + k] = levels[at + (k % 3 - 1) * stride, k // 3]
            count += 1
    return edges[:count]


@kernel
def _add_kept(levels: Array, edges: Array, spreads: Array) -> None:
    """The normals' products: of the edges that are in place, and of those that also have their colours."""
    for edge in edges:
        at, stride = int(edge[_AT]), int(edge[_STRIDE])
        shared = power = middle = old_power = old_middle = change = 0.0
        for c in range(levels.shape[1]):
            low, mid, high = (
                float(levels[at - stride, c]),
                float(levels[at, c]),
                float(levels[at + stride, c]),
            )
            old_low, old_mid, old_high = (
                edge[_COLOURS + 3 * c],
                edge[_COLOURS + 3 * c + 1],
                edge[_COLOURS + 3 * c + 2],
            )
            step, old_step = high - low, old_high - old_low
            shared, power, old_power = shared + step * old_step, power + step**2, old_power + old_step**2
            middle, old_middle = middle + (mid - low) * step, old_middle + (old_mid - old_low) * old_step
            change = max(change, abs(low - old_low), abs(mid - old_mid), abs(high - old_high))
        if shared > 0.3 * old_power and abs(middle / power - old_middle / old_power) < _SAME_PLACE:
            entries = 4 if change > _SAME_LEVEL else 8
            for k in range(entries):
                spreads[k // 4, k // 2 % 2, k % 2] += edge[_NORMAL + k // 2 % 2] * edge[_NORMAL + k % 2]
