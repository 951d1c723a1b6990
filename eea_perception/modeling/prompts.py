"""Targets that a segmenter has to find. Each stands until it is met, and says why it is not."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..errors import InputError
from ..scene.geometry import Array, transform
from ..scene.observation import Rejection
from ..segmentation.masks import bounds_of, centred, clipped, grown, islands, painted, share_in
from ..segmentation.network import network_in
from ..segmentation.plain_things import PlainThing
from ..segmentation.segmenters import LEAST_AREA, GivenMasks, LearnedSegmenter, Segment, Segmenter
from ..segmentation.sighting import Sighting, sighting_of, stands_out
from ..segmentation.specs import Spec
from ..tracking.frame import Frame
from ..tracking.stillness import Stillness, grid_over
from .departures import Departed

Finding = Sighting | Departed | PlainThing | Rejection
Outlines = Callable[[], list[Array]]  # in the left image, of the parts that are modelled or being modelled

_FIRST_WAIT = 0.15  # seconds
_LEAST_POINTS = 12


class Prompt:
    segmenter: Segmenter
    longest_wait = 2.0  # seconds between looks that find nothing

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._due, self._wait = -math.inf, _FIRST_WAIT

    def check(self, pair: StereoPair) -> None:
        """Refuse a frame in which it cannot be looked for."""

    def question(
        self, frame: Frame, outlines: Outlines, is_met: bool
    ) -> Callable[[], Sequence[Finding]] | None:
        """A look at this frame, which may be taken on another thread, if one is worth its cost."""
        if frame.stamp < self._due or not self._is_worth_a_look(frame, outlines, is_met):
            return None
        self._due, self._wait = frame.stamp + self._wait, min(2 * self._wait, self.longest_wait)
        frame.pixels = frame.area
        taken = painted(frame.images[0].shape, outlines())
        return lambda: self._look(frame, taken)

    def found(self) -> None:
        self._due, self._wait = -math.inf, _FIRST_WAIT

    def _is_worth_a_look(self, frame: Frame, outlines: Outlines, is_met: bool) -> bool:
        raise NotImplementedError

    def _look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        raise NotImplementedError

    def _sighting(self, frame: Frame, segment: Segment) -> Sighting:
        return sighting_of(frame.pair, segment, self.segmenter, frame.setting.support, frame.dotted, True)


class PlacePrompt(Prompt):
    """The one thing in a rectangle, or under a pixel. With `must_rise`, an outline alone will not do."""

    segmenter: LearnedSegmenter

    def __init__(self, spec: Spec, model: str, must_rise: bool = False) -> None:
        super().__init__(spec)
        self._must_rise = must_rise
        self.segmenter = LearnedSegmenter(network_in(model))
        self._place: Stillness | None = None

    def check(self, pair: StereoPair) -> None:
        (height, width), box = pair.images[0].shape[:2], self.spec.rectangle
        if math.prod(clipped(box, (height, width))[2:]) < math.prod(box[2:]) / 2:
            form = (
                "box:X,Y,W,H as the top left corner, the width and the height,"
                if self.spec.kind == "box"
                else "point:X,Y"
            )
            raise InputError(
                f"target {self.spec.text!r} lies outside the {width}x{height} image: "
                f"give {form} in raw left pixels"
            )

    def _is_worth_a_look(self, frame: Frame, outlines: Outlines, is_met: bool) -> bool:
        if is_met or (self._place and self._place.change(frame) < 1):
            return False
        box = self.spec.rectangle
        self._place = Stillness(
            frame, [grid_over(box if self.spec.kind == "box" else centred(np.array(box[:2]), 24, 24))]
        )
        return True

    def _look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        box, is_box = self.spec.rectangle, self.spec.kind == "box"
        segment = (
            self.segmenter.in_box(frame.pair, box)
            if is_box
            else self.segmenter.at_point(frame.pair, np.array(box[:2]))
        )
        if segment and stands_out(
            frame.pair, sighting := self._sighting(frame, segment), frame.setting.support
        ):
            if self._must_rise and _is_flat(sighting, frame):
                reason = "nothing there rises from the support: choose a thing that stands on it"
                return [Rejection(self.spec.text, box, reason)]
            return [sighting]
        remedy = (
            "draw the rectangle closely round the whole thing"
            if is_box
            else "give a pixel well within the thing"
        )
        return [
            Rejection(
                self.spec.text,
                box,
                f"nothing there differs from its surroundings: {remedy} in the left image",
            )
        ]


def _is_flat(sighting: Sighting, frame: Frame) -> bool:
    """As a table's grain or print is, by its depth."""
    if not (support := frame.setting.support) or len(sighting.points) < _LEAST_POINTS:
        return False
    heights = support.height_of(transform(frame.pair.pose, sighting.points))
    return bool(abs(np.quantile(heights, 0.8)) < 2 * sighting.error)


class MaskPrompt(Prompt):
    """Each separate patch of another program's masks."""

    segmenter = GivenMasks()
    _STEP = 4  # pixels between those that are watched

    def check(self, pair: StereoPair) -> None:
        if not pair.masks:
            raise InputError(
                f"target {self.spec.text!r} has no mask for this frame: supply one for each left image"
            )

    def _is_worth_a_look(self, frame: Frame, outlines: Outlines, is_met: bool) -> bool:
        if frame.number % 6:
            return False
        cells = frame.pair.masks[0][:: self._STEP, :: self._STEP] > 0
        frame.pixels += cells.size
        covered = grown(painted(cells.shape, [outline / self._STEP for outline in outlines()]), 1)
        return not frame.number or any(share_in(patch, covered) < 0.2 for patch in islands(cells))

    def _look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        patches = [patch for patch in islands(frame.pair.masks[0] > 0) if share_in(patch, taken) < 0.2]
        return [
            self._sighting(frame, Segment(patch))
            if np.count_nonzero(patch) >= LEAST_AREA
            else Rejection(self.spec.text, bounds_of(patch), f"it covers under {LEAST_AREA} pixels")
            for patch in patches
        ]
