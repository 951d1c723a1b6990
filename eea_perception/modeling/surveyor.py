"""From the candidates in a frame to the findings of `auto` and `scene`, with any camera."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rejection
from ..segmentation.arms import cover_of
from ..segmentation.candidate import Candidate
from ..segmentation.colour_table import EVEN, ColourTable, odds_of
from ..segmentation.masks import (
    bounds_of,
)
from ..segmentation.plain_things import PlainThing, plain_among
from ..segmentation.segmenters import LearnedSegmenter
from ..segmentation.sighting import sighting_of
from ..segmentation.survey import Survey
from ..tracking.frame import Frame
from .prompts import Finding

MOST_A_LOOK = 24
_TOO_MANY = f"one look takes {MOST_A_LOOK} things at most: set `workspace`, or name it"


class Surveyor:
    """It leaves out what has one of the `named` colours."""

    def __init__(self, target: str, segmenter: LearnedSegmenter, named: Sequence[ColourTable]) -> None:
        self.target, self.segmenter, self._named = target, segmenter, named

    def survey(self, frame: Frame, taken: Array) -> Survey:
        return Survey(self.segmenter, frame.pair, frame.setting, taken, partial(self.is_named, frame))

    def choose(
        self, frame: Frame, survey: Survey, candidates: list[Candidate], taken: Array
    ) -> tuple[list[Finding], list[Candidate]]:
        """The findings, rejections last, and the candidates that were segmented again and kept."""
        things, findings = [one for one in candidates if not one.reason], list[Finding]()
        for colour, alike in plain_among(self.target, candidates, taken):
            findings += [PlainThing(colour, one.mask, cover_of(one, candidates)) for one in alike]
            things = [one for one in things if one not in alike]
        things.sort(key=lambda one: -one.clarity - (0 if frame.setting.metric else one.clearance))
        for one in things[MOST_A_LOOK:]:
            one.reason = _TOO_MANY
        wholes = survey.looked_at_closely(things[:MOST_A_LOOK], candidates)
        kept = [one for one in wholes if not one.reason]
        findings += [self.finding(frame, one, candidates) for one in kept]
        refused = [one for one in (*candidates, *wholes) if one.reason]
        return findings + [Rejection(self.target, bounds_of(one.mask), one.reason) for one in refused], kept

    def is_named(self, frame: Frame, mask: Array) -> bool:
        named = (odds_of(frame.views(colour)[0][1], frame.images[0][mask]) > EVEN for colour in self._named)
        return any(pixels.mean() > 0.5 for pixels in named)

    def finding(self, frame: Frame, one: Candidate, others: Sequence[Candidate] = ()) -> Finding:
        assert one.segment
        seen = sighting_of(
            frame.pair, one.segment, self.segmenter, frame.setting.support, frame.dotted, False
        )
        return replace(seen, occluders=np.vstack([seen.occluders, cover_of(one, others)]))
