"""The colours of a thing, as a coarse histogram: to look for it elsewhere, and to know it again."""

from __future__ import annotations

import cv2
import numpy as np

from ..scene.geometry import Array
from .masks import bounds_of, grown, slices_of, widened

_BINS = 16  # of each channel, finer in the dark
_BIN_OF = (_BINS * ((np.arange(256) + 0.5) / 256) ** 0.7).astype(np.int16)
_LIGHTS = (0.5, 0.63, 0.8, 1.0, 1.25, 1.55)
_RARE = 3e-4  # share of a histogram


def _cells(colours: Array) -> Array:
    blue, green, red = np.moveaxis(np.broadcast_to(_BIN_OF[colours], (*colours.shape[:-1], 3)), -1, 0)
    return (blue * _BINS + green) * _BINS + red


def histogram_of(colours: Array) -> Array:
    """Of uint8 colours (..., channels), blurred so that a little shade changes little. It sums to one."""
    counts: Array = np.bincount(_cells(colours).ravel(), minlength=_BINS**3)
    counts = counts.reshape((_BINS,) * 3).astype(np.float32)
    for _ in range(3):
        counts = (
            cv2.GaussianBlur(counts.reshape(-1, _BINS), (3, 1), 0.6).reshape(counts.shape).transpose(1, 2, 0)
        )
    return counts.ravel() / max(counts.sum(), 1)


def in_any_light(colours: Array) -> Array:
    """The histogram of colours (n, channels) as shade and brighter light would change them."""
    some = colours[:: 1 + len(colours) // 3000]
    return histogram_of(np.concatenate([cv2.convertScaleAbs(some, alpha=gain) for gain in _LIGHTS]))


def strangers_in(image: Array, histogram: Array) -> Array:
    """The pixels whose colours it all but lacks."""
    return histogram[_cells(image)] < _RARE


def is_shade_of(colours: Array, lit: Array) -> Array:
    """Whether each is the same colour, only darker."""
    shares = (colours + 5.0) / (lit + 5.0)
    dimming = shares.mean(-1)
    return (dimming > 0.25) & (dimming < 0.85) & (np.ptp(shares, axis=-1) < 0.2 * dimming)


def shade_in(image: Array, mask: Array) -> Array:
    """The pixels of a mask that could be a shadow on what lies round it."""
    shade, window = np.zeros_like(mask), slices_of(widened(bounds_of(mask), 9))
    own, image = mask[window], image[window]
    if len(around := image[grown(own, 9) & ~grown(own, 3)]):
        shade[window][own] = is_shade_of(image[own], np.quantile(around, 0.7, axis=0))
    return shade


def similarity(first: Array, second: Array) -> float:
    """Of two histograms, from 0 to 1."""
    return float(np.sqrt(first * second).sum())


def odds_in(image: Array, thing: Array, others: Array) -> Array:
    """For each pixel, from 0 to 1: whether its colour is rather of the first histogram than the second."""
    return (thing / (thing + others + 1e-6))[_cells(image)]


def likeness_to(example: Array, mask: Array, image: Array) -> Array:
    """`odds_in` an image, for the thing under a mask of an example."""
    return odds_in(image, histogram_of(example[mask]), histogram_of(example[::4, ::4][~mask[::4, ::4]]))
