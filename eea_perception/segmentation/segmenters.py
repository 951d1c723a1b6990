"""From a prompt to a mask: by the learned network, or from the masks of another program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.observation import Rectangle
from .histograms import likeness_to
from .masks import (
    bounds_of,
    box_overlap,
    centred,
    grown,
    islands,
    middle_of,
    overlap,
    share_in,
    slices_of,
    tidied,
    widened,
)
from .network import SIZE, Crop, Cut, Memory, Network

LEAST_AREA = 16  # pixels
FOLLOWING = 2.6  # a window in which a thing is followed, over the thing's size
_LARGEST = 0.4  # of the image
_SMALL = 36  # pixels across a thing
_CLOSE, _LEAST_WINDOW = 1.45, 48  # the same for one in which it is cut out; pixels
_AROUND = (1.6, 3.0)  # the same for one that is only roughly known, and for one that may be a piece
_VAGUE, _SURE = 0.5, 0.8  # clarities


def window_round(box: Rectangle, scale: float = FOLLOWING) -> Rectangle:
    """Nearly square, since the network knows things by their proportions too."""
    least = max(0.7 * max(box[2:]), _LEAST_WINDOW / scale)
    return centred(middle_of(box), scale * max(box[2], least), scale * max(box[3], least))


@dataclass(frozen=True, eq=False)
class Example:
    """A mask that the network may be reminded of. That costs time only when it first is."""

    crop: Crop
    mask: Array
    pointer: Array

    @cached_property
    def memory(self) -> Memory:
        return self.crop.memory_of(self.mask, self.pointer)


class Segment(NamedTuple):
    mask: Array
    quality: float = 1.0
    example: Example | None = None

    def cut_to(self, mask: Array) -> Segment:
        return self._replace(mask=mask, example=self.example and replace(self.example, mask=mask))


class Segmenter(Protocol):
    is_given: bool  # whether its masks come with each frame

    def follow(
        self, pair: StereoPair, window: Rectangle, expected: Array, examples: Sequence[Example]
    ) -> Segment | None:
        """A known thing in a window of the left image, if it is there."""

    def in_right_eye(self, pair: StereoPair, left: Array, expected: Array, closely: bool) -> Array:
        """The mask there of what the left one covers."""


class LearnedSegmenter:
    is_given = False

    def __init__(self, network: Network) -> None:
        self.network = network

    def in_box(self, pair: StereoPair, box: Rectangle) -> Segment | None:
        """The thing that fills a rectangle of the left image."""
        return self._segment(pair, *self._cut(pair.images[0], box, closely=True))

    def about(self, pair: StereoPair, rough: Array) -> Segment | None:
        """The thing that a rough mask is of. That may lack a piece, or have taken in a shadow."""
        box, answers = bounds_of(rough), list[tuple[float, Array, Cut]]()
        depths = cv2.distanceTransform(np.pad(rough[slices_of(box)], 1).view(np.uint8), cv2.DIST_L2, 3)
        middle = np.add(cv2.minMaxLoc(depths)[3], box[:2]) - 1
        for scale in _AROUND:
            crop = Crop(self.network, pair.images[0], window_round(box, scale))
            cuts = [crop.in_box(widened(box, 1))]
            if answers or cuts[0].clarity < _SURE:
                others = [crop.mask_of(cut) for cut in (cuts[0], *crop.at_point(middle))]
                boxes = [widened(bounds_of(mask), 1) for mask in others if overlap(mask, rough) > 0.3]
                cuts += [
                    cut
                    for cut in map(crop.in_box, [*boxes, widened(box, max(box[2:]) // 8)])
                    if not _fills(cut)
                ]
            masks = map(crop.mask_of, cuts)
            answers += [
                (cut.clarity * share_in(rough, mask) ** 0.7, mask, cut)
                for mask, cut in zip(masks, cuts, strict=True)
            ]
            _, mask, cut = max(answers, key=lambda answer: answer[0])
            if not _VAGUE < cut.clarity < _SURE:
                break
        return self._segment(pair, mask, cut)

    def _segment(self, pair: StereoPair, mask: Array, cut: Cut) -> Segment | None:
        if np.count_nonzero(mask) < LEAST_AREA:
            return None
        wider = Crop(self.network, pair.images[0], window_round(bounds_of(mask)))
        return Segment(mask, cut.clarity, Example(wider, mask, cut.pointer))

    def at_point(self, pair: StereoPair, pixel: Array) -> Segment | None:
        """The whole thing under a pixel. From afar, the network is least taken by its details."""
        for side in max(pair.images[0].shape) / np.array((1, 3)):
            crop = Crop(self.network, pair.images[0], centred(pixel, side, side), (2 * SIZE, 2 * SIZE))
            answers = [(crop.mask_of(cut), cut.merit) for cut in crop.at_point(pixel) if not _fills(cut)]
            if things := [(mask, merit) for mask, merit in answers if 0 < mask.mean() < _LARGEST]:
                mask, _ = max(things, key=lambda thing: thing[1])
                return self.in_box(pair, bounds_of(mask))
        return None

    def follow(
        self, pair: StereoPair, window: Rectangle, expected: Array, examples: Sequence[Example]
    ) -> Segment | None:
        crop = Crop(self.network, pair.images[0], window)
        cuts, is_there = crop.recalled([example.memory for example in examples])
        cut = max(cuts, key=lambda cut: cut.quality)
        mask = crop.mask_of(cut)
        if not is_there or np.count_nonzero(mask) < LEAST_AREA:
            return None
        return Segment(mask, cut.quality, Example(crop, mask, cut.pointer))

    def in_right_eye(self, pair: StereoPair, left: Array, expected: Array, closely: bool) -> Array:
        return self._cut(pair.images[1], bounds_of(expected), closely)[0]

    def _cut(self, image: Array, box: Rectangle, closely: bool) -> tuple[Array, Cut]:
        """`closely` takes four times as long, for a finer outline where the image has the pixels for one."""
        size = 2 * SIZE if closely and max(box[2:]) > _SMALL else SIZE
        crop = Crop(self.network, image, window_round(box, _CLOSE), (size, size))
        cut, allowed = crop.in_box(box), np.zeros(image.shape[:2], bool)
        allowed[slices_of(widened(box, 2 + max(box[2:]) // 25))] = True
        return crop.mask_of(cut) & allowed, cut


class GivenMasks:
    """Each separate patch is a thing. An eye with no masks goes by the colours that the other sees."""

    is_given = True

    def follow(
        self, pair: StereoPair, window: Rectangle, expected: Array, examples: Sequence[Example]
    ) -> Segment | None:
        def nearness(patch: Array) -> float:
            return -float(np.linalg.norm(middle_of(bounds_of(patch)) - middle_of(window)))

        patches = [
            patch for patch in islands(pair.masks[0] > 0, LEAST_AREA) if box_overlap(bounds_of(patch), window)
        ]
        return (
            Segment(
                _pieces_of(patches, expected)
                if any((patch & expected).any() for patch in patches)
                else max(patches, key=nearness)
            )
            if patches
            else None
        )

    def in_right_eye(self, pair: StereoPair, left: Array, expected: Array, closely: bool) -> Array:
        if len(pair.masks) == 2:
            return _pieces_of(islands(pair.masks[1] > 0, LEAST_AREA), expected)
        near = grown(expected, 2 + max(bounds_of(expected)[2:]) // 8)
        likeness = cv2.blur(likeness_to(pair.images[0], left, pair.images[1]), (3, 3))
        return tidied(near & (likeness > 0.5))


def _pieces_of(patches: Sequence[Array], expected: Array) -> Array:
    shares = [max(share_in(patch, expected), share_in(expected, patch)) for patch in patches]
    pieces = [patch for patch, share in zip(patches, shares, strict=True) if share > 0.6 * max(shares)]
    return np.any([np.zeros_like(expected), *pieces], 0)


def _fills(cut: Cut) -> bool:
    """Whether it runs out of the crop, as a table or a wall does."""
    return bool(max(np.mean(side > 0) for side in (*cut.logits[[0, -1]], *cut.logits.T[[0, -1]])) > 0.1)
