"""An image divided into regions of one material each, whatever light and shade do to them."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..compiled import inlined, kernel
from ..scene.geometry import Array
from .masks import distances_from, grown, hull_of, in_colour, on_border, radius_of, resized, share_in

AREA = 110_000  # pixels that a larger image is shrunk towards
MOST_PIECES = 80
NOISE = 4.0  # grey levels of chroma
DEEPEST_SHADE = 3.0  # a lit surface is at most this many times as bright as in shadow


@inlined
def _chroma(blue: float, green: float, red: float) -> tuple[float, float, float]:
    """A vector whose angle is the hue and whose length is near the saturation; and the brightness."""
    brightness = max(blue, green, red) + 6
    return (red - (green + blue) / 2) / brightness, 0.866 * (green - blue) / brightness, brightness


@kernel
def difference(b1: float, g1: float, r1: float, b2: float, g2: float, r2: float) -> float:
    """Under one where two colours could be one material. Gloss pales a colour, and shade darkens it."""
    x1, y1, bright1 = _chroma(b1, g1, r1)
    x2, y2, bright2 = _chroma(b2, g2, r2)
    length1, length2 = math.sqrt(x1 * x1 + y1 * y1), math.sqrt(x2 * x2 + y2 * y2)
    vivid, dimmer = min(length1, length2), min(bright1, bright2)
    slack = 0.045 + NOISE / dimmer
    paler = (length1 - length2) ** 2
    turned = (x1 - x2) ** 2 + (y1 - y2) ** 2 - paler
    colour = paler / (slack + 0.4 * vivid) ** 2 + turned / (slack + 0.13 * vivid) ** 2
    shade = (max(bright1, bright2) + 12) / (dimmer + 12) - 1
    return max(math.sqrt(max(colour, 0.0)), shade / (DEEPEST_SHADE - 1 + 3 * vivid))


@kernel
def fill_differences(first: Array, second: Array, differences: Array) -> None:
    for n in range(len(first)):
        a, b = first[n], second[n]
        differences[n] = difference(a[0], a[1], a[2], b[0], b[1], b[2])


def differences(first: Array, second: Array) -> Array:
    """`difference` for colours (..., 3) or grey levels (..., 1), which are broadcast together."""
    shape = np.broadcast_shapes(first.shape, second.shape, (3,))
    flat = [
        np.array(np.broadcast_to(side, shape), np.float32, order="C").reshape(-1, 3)
        for side in (first, second)
    ]
    result = np.empty(len(flat[0]), np.float32)
    fill_differences(flat[0], flat[1], result)
    return result.reshape(shape[:-1])


def is_vivid(colours: Array) -> Array:
    """Whether colours (..., 3) are unlike those of most robots, which are grey, and of hands."""
    blue, green, red = np.moveaxis(colours.astype(np.float32), -1, 0)
    most, least = colours.max(axis=-1), colours.min(axis=-1)
    saturation = (most - least) / (most + 20.0)
    skin = (red > green) & (green >= blue) & (green - blue < 0.65 * (red - blue)) & (saturation < 0.56)
    return (saturation > 0.33) & ~skin


@inlined
def _root(parents: Array, n: int) -> int:
    while parents[n] != n:
        parents[n] = parents[parents[n]]
        n = parents[n]
    return n


@kernel
def _merge(firsts: Array, seconds: Array, means: Array, counts: Array, parents: Array) -> None:
    """Join the regions on the two sides of each link in turn, if their mean colours are one material's."""
    for link in range(len(firsts)):
        a, b = _root(parents, firsts[link]), _root(parents, seconds[link])
        if (
            a != b
            and difference(means[a, 0], means[a, 1], means[a, 2], means[b, 0], means[b, 1], means[b, 2]) < 1
        ):
            if counts[a] < counts[b]:
                a, b = b, a
            parents[b] = a
            counts[a] += counts[b]
            for channel in range(3):
                means[a, channel] += (means[b, channel] - means[a, channel]) * counts[b] / counts[a]
    for n in range(len(parents)):
        parents[n] = _root(parents, n)


@dataclass(frozen=True, eq=False)
class Piece:
    """One region."""

    mask: Array
    colour: Array
    vivid: bool


def joined(pieces: list[Piece], ground: Array) -> list[Piece]:
    """Pieces of one hue as one, where they touch or only something in front parts them.

    Gloss can pale one face of a thing far more than the next, so regions alone do not join them.
    """
    wholes: list[Piece] = []
    for piece in pieces:
        for n, whole in enumerate(wholes):
            if _same_hue(piece.colour, whole.colour) and _are_one(piece.mask, whole.mask, ground):
                seam = grown(piece.mask, 1) & grown(whole.mask, 1)
                wholes[n] = replace(whole, mask=whole.mask | piece.mask | seam)
                break
        else:
            wholes.append(piece)
    return wholes


def _are_one(first: Array, second: Array, ground: Array) -> bool:
    if (grown(first, 2) & second).any():
        return True
    both = first | second
    reach = round(0.5 * math.sqrt(np.count_nonzero(both)))
    gap = (distances_from(first) + distances_from(second) < reach) & hull_of(both) & ~both
    return bool(gap.any()) and share_in(gap, ground) < 0.2


def _same_hue(first: Array, second: Array) -> bool:
    ours, theirs = (
        complex(red - (green + blue) / 2, 0.866 * (green - blue)) for blue, green, red in (first, second)
    )
    faintest = min(abs(ours), abs(theirs))
    return faintest > 2 * NOISE and abs(cmath.phase(ours / theirs)) < 0.12 + NOISE / faintest


@dataclass(frozen=True, eq=False)
class Regions:
    """Numbered from the largest."""

    shrink: int  # raw pixels along the side of each of these
    image: Array  # shrunk, in three channels
    labels: Array
    areas: Array
    colours: Array  # (regions, 3) means

    def raw_pixels(self, pixels: Array) -> Array:
        return (pixels + 0.5) * self.shrink - 0.5

    def small_pixels(self, pixels: Array) -> Array:
        return (pixels + 0.5) / self.shrink - 0.5

    def raw_mask(self, mask: Array, shape: tuple[int, ...]) -> Array:
        large = resized(mask, (mask.shape[0] * self.shrink, mask.shape[1] * self.shrink))
        return np.pad(large, [(0, shape[axis] - large.shape[axis]) for axis in (0, 1)], "edge")

    def small_mask(self, mask: Array) -> Array:
        middle = self.shrink // 2
        return mask[middle :: self.shrink, middle :: self.shrink][: len(self.labels), : self.labels.shape[1]]

    @property
    def least_radius(self) -> float:
        """Anything thinner is a line, a letter or a speck."""
        return max(2.5, 0.011 * math.sqrt(self.labels.size))

    def pieces(self) -> list[Piece]:
        """The regions that have the size and the body of a thing, largest first."""
        sized = (self.areas > 4 * self.least_radius**2) & (self.areas < 0.3 * self.labels.size)
        # Under a coloured light a grey robot is vivid too, but so is much of the room.
        room = self.colours[self.areas > 0.15 * self.labels.size]
        pieces = []
        for n in np.flatnonzero(sized)[:MOST_PIECES]:
            vivid = is_vivid(self.colours[n]) and np.all(differences(self.colours[n], room) > 1.5)
            pieces.append(Piece(self.labels == n, self.colours[n], bool(vivid)))
        return [piece for piece in pieces if self.has_body(piece.mask)]

    def has_body(self, mask: Array) -> bool:
        """Thick enough, and at most slightly cut by the edge of the picture."""
        return radius_of(mask) >= self.least_radius and on_border(mask) < math.sqrt(np.count_nonzero(mask))


def regions_of(image: Array) -> Regions:
    """Statistical region merging (Nock and Nielsen): neighbours that are most alike are joined first."""
    shrink = max(1, round(math.sqrt(image.shape[0] * image.shape[1] / AREA)))
    height, width = (side // shrink for side in image.shape[:2])
    whole = in_colour(image)[: height * shrink, : width * shrink]
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    index = np.arange(height * width).reshape(height, width)
    firsts = np.concatenate([index[:, :-1], index[:-1]], axis=None)
    seconds = np.concatenate([index[:, 1:], index[1:]], axis=None)
    steps = np.concatenate(
        [differences(small[:, :-1], small[:, 1:]), differences(small[:-1], small[1:])], axis=None
    )
    order = np.argsort(np.minimum(steps * 40, 255).astype(np.uint8), kind="stable")
    means, counts, parents = small.reshape(-1, 3).astype(np.float32), np.ones(index.size), index.ravel()
    _merge(firsts[order], seconds[order], means, counts, parents)
    roots = np.flatnonzero(parents == np.arange(index.size))
    roots = roots[np.argsort(-counts[roots], kind="stable")]
    numbers = np.zeros(index.size, np.int32)
    numbers[roots] = np.arange(len(roots))
    return Regions(shrink, small, numbers[parents].reshape(height, width), counts[roots], means[roots])
