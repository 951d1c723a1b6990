"""Finding a known thing's mask again: near where it should be, or where its colours have appeared."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.observation import Rectangle
from .histograms import histogram_of, in_any_light, odds_in, shade_in, similarity, strangers_in
from .masks import (
    bounds_of,
    box_overlap,
    centred,
    clipped,
    grown,
    islands,
    middle_of,
    resized,
    share_in,
    shrunk,
    slices_of,
    tidied,
    widened,
)
from .segmenters import Example, Segment, Segmenter, window_round

_RECENT = 3  # masks that are remembered besides the first
_THUMBNAIL = 160  # pixels across
_ELSEWHERE = 2  # windows that one search tries
_ALIKE_NEAR, _ALIKE_FAR = 0.45, 0.7  # similarity of colours
_SURE = 0.9  # of a mask: then a change of exposure is likelier than another thing
_SAME_COLOUR = 20  # grey levels
_INSIDE = 0.3
_MOST_GROWTH, _LONGEST = 3.0, 1.5  # of its area, and of its length


@dataclass(frozen=True, eq=False)
class Recollection:
    """How a thing has looked."""

    examples: tuple[Example, ...]  # the first, then the latest ones from the newest back
    colours: tuple[Array, Array]  # histograms, the first and the latest
    palette: Array  # the histogram of all the colours that it could take
    scene: Array  # a thumbnail of the latest frame
    mask: Array  # in that
    may_pass_for_shade: bool  # of what was round it at first

    @classmethod
    def of(cls, pair: StereoPair, segment: Segment) -> Recollection:
        colours = histogram_of(pair.images[0][segment.mask])
        return cls(
            (segment.example,) if segment.example else (),
            (colours, colours),
            in_any_light(pair.images[0][segment.mask]),
            _thumbnail(pair),
            segment.mask,
            pair.metric or share_in(segment.mask, shade_in(pair.images[0], segment.mask)) > _INSIDE,
        )

    def and_now(self, pair: StereoPair, segment: Segment, is_whole: bool) -> Recollection:
        now = Recollection.of(pair, segment)
        examples = self.examples[:1] + (now.examples + self.examples[1:])[:_RECENT]
        palette = np.maximum(self.palette, now.palette) if is_whole else self.palette
        colours = self.colours[0], now.colours[0]
        return replace(
            self, examples=examples, colours=colours, palette=palette, scene=now.scene, mask=now.mask
        )

    def without_strangers(self, pair: StereoPair, segment: Segment, expected: Array) -> Segment:
        """The network takes in the fingers that hold a thing, and would remember them as part of it.

        A side that has just turned into view has new colours too, but they end at the outline.
        """
        window, mask = slices_of(widened(bounds_of(segment.mask), 6)), segment.mask.copy()
        image, own = pair.images[0][window], segment.mask[window]
        width = max(round(math.sqrt(np.count_nonzero(mask)) / 30), 1)
        strange = strangers_in(image, self.palette) & own
        if not self.may_pass_for_shade:  # without depth, its shadow would be followed in its place
            strange |= shade_in(image, own)
        for piece in islands(shrunk(strange, width), most=8):
            beyond = image[grown(piece, width + 5) & ~grown(own, 2)]
            goes_on = np.abs(beyond - np.median(image[piece], 0)).max(1) < _SAME_COLOUR
            if not len(beyond) or goes_on.mean() > 0.15 or share_in(piece, expected[window]) < _INSIDE:
                mask[window] &= ~grown(piece, width + 1)
        mask[window] = tidied(mask[window])
        if segment.example is None or share_in(segment.mask, mask) < 0.3:
            return segment
        return segment.cut_to(mask)


@dataclass(frozen=True, eq=False)
class Query:
    """Masks are of the left image."""

    pair: StereoPair
    segmenter: Segmenter
    known: Recollection
    window: Rectangle
    expected: Array  # where its model would be
    size: tuple[int, int]  # of that, were it all in the image
    area: float  # likewise
    others: Sequence[Array]  # where other things are seen to be
    widely: bool

    def segment(self) -> Segment | None:
        if min(clipped(self.window, self.expected.shape)[2:]) and (
            near := self._within(self.window, _ALIKE_NEAR)
        ):
            return near
        found = (self._within(window, _ALIKE_FAR) for window in self._likely_windows()) if self.widely else ()
        return next(filter(None, found), None)

    def _within(self, window: Rectangle, least_similarity: float) -> Segment | None:
        segment = self.segmenter.follow(self.pair, window, self.expected, self.known.examples)
        if segment and box_overlap(box := bounds_of(segment.mask), _common(box, widened(window, -2))) < 1:
            window = centred(middle_of(box), *window[2:])  # it runs out of the window
            segment = self.segmenter.follow(self.pair, window, self.expected, self.known.examples)
        if segment is None or np.count_nonzero(segment.mask) > _MOST_GROWTH * self.area:
            return None
        if any(
            share_in(segment.mask, other) > 0.6
            and (share_in(other, segment.mask) > 0.5 or not (segment.mask & self.expected).any())
            for other in self.others
        ):
            return None
        if not (segment := self._without_twins(segment)):
            return None
        segment = self.known.without_strangers(self.pair, segment, self.expected)
        colours = histogram_of(self.pair.images[0][segment.mask])
        if self._is_shadow(segment.mask, colours):
            return None
        least_similarity /= 1 + (segment.quality > _SURE and least_similarity == _ALIKE_NEAR)
        is_alike = max(similarity(colours, known) for known in self.known.colours) > least_similarity
        return segment if is_alike or self.segmenter.is_given else None

    def _is_shadow(self, mask: Array, colours: Array) -> bool:
        return (
            not (self.known.may_pass_for_shade or self.segmenter.is_given)
            and similarity(colours, self.known.colours[0]) < _ALIKE_FAR
            and share_in(mask, shade_in(self.pair.images[0], mask)) > 0.8
        )

    def _without_twins(self, segment: Segment) -> Segment | None:
        """Pieces apart from the largest must lie near where the thing is expected, and within its length."""
        if not (pieces := [piece for piece in islands(segment.mask) if not self._has_stood_by(piece)]):
            return None
        largest, *rest = pieces
        near = widened(bounds_of(largest | self.expected), max(self.size) // 10)
        rest = [piece for piece in rest if box_overlap(bounds_of(piece), near)]
        rest = [piece for piece in rest if max(bounds_of(largest | piece)[2:]) < _LONGEST * max(self.size)]
        return segment.cut_to(np.any([largest, *rest], 0))

    def _has_stood_by(self, piece: Array) -> bool:
        """What looks as it did while the thing was elsewhere is not the thing."""
        if share_in(piece, self.known.mask) > _INSIDE or self.segmenter.is_given:
            return False
        return share_in(piece, resized(self._changed, piece.shape)) < _INSIDE

    @cached_property
    def _scene(self) -> Array:
        return _thumbnail(self.pair)

    @cached_property
    def _changed(self) -> Array:
        return np.atleast_3d(cv2.absdiff(self._scene, self.known.scene)).max(2) > _SAME_COLOUR

    def _likely_windows(self) -> Iterator[Rectangle]:
        now = self._scene
        scale = self.expected.shape[1] / now.shape[1]
        odds = odds_in(now, np.mean(self.known.colours, 0), histogram_of(now)) * self._changed
        width, height = (max(round(side / scale), 1) for side in self.size)
        scores = cv2.blur(odds, (width, height), borderType=cv2.BORDER_CONSTANT)
        for _ in range(_ELSEWHERE):
            _, best, _, (x, y) = cv2.minMaxLoc(scores)
            if best < 0.2:
                return
            scores[max(y - height, 0) : y + height, max(x - width, 0) : x + width] = 0
            yield window_round(centred(scale * np.array((x + 0.5, y + 0.5)), *self.size))


def _common(box: Rectangle, other: Rectangle) -> Rectangle:
    x, y, width, height = clipped((box[0] - other[0], box[1] - other[1], *box[2:]), other[:1:-1])
    return x + other[0], y + other[1], width, height


def _thumbnail(pair: StereoPair) -> Array:
    height, width = pair.images[0].shape[:2]
    return np.atleast_3d(
        cv2.resize(
            pair.images[0], (_THUMBNAIL, max(_THUMBNAIL * height // width, 1)), interpolation=cv2.INTER_AREA
        )
    )
