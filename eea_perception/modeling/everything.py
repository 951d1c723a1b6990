"""The targets `auto` and `scene`: all that stands in the first frame, and whatever arrives later."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rejection
from ..segmentation.candidate import Candidate
from ..segmentation.choosing import FLAT, joined, judge
from ..segmentation.colour_table import EVEN, ColourTable, odds_of
from ..segmentation.masks import bounds_of, grown, overlap, resized, share_in, widened
from ..segmentation.network import network_in
from ..segmentation.plain_things import PlainThing, plain_among
from ..segmentation.proposals import CELLS, proposals_in, whole_picture
from ..segmentation.segmenters import LearnedSegmenter
from ..segmentation.sighting import stands_out
from ..segmentation.specs import Spec
from ..segmentation.support import find_surfaces
from ..tracking.frame import Frame
from .arrivals import Arrivals
from .prompts import Finding, Outlines, Prompt

_MOST_A_LOOK = 16
_TOO_MANY = f"one look takes {_MOST_A_LOOK} things at most: set `workspace`, or name it"


class EverythingPrompt(Prompt):
    """It leaves out what has one of the `named` colours."""

    segmenter: LearnedSegmenter

    def __init__(self, spec: Spec, model: str, named: Sequence[ColourTable]) -> None:
        super().__init__(spec)
        self.segmenter, self._named = LearnedSegmenter(network_in(model)), named
        self._arrivals: Arrivals | None = None
        self._where = np.ones((CELLS, CELLS), bool)

    def _is_worth_a_look(self, frame: Frame, outlines: Outlines, is_met: bool) -> bool:
        if self._arrivals is None:
            self._arrivals = Arrivals(frame)
            return True
        if (changed := self._arrivals.settled_changes(frame, outlines)) is None:
            return False
        self._where = grown(resized(changed, (CELLS, CELLS)), 4)
        return True

    def _look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        pair, setting = frame.pair, frame.setting
        crop, support = whole_picture(self.segmenter.network, pair.images[0]), setting.support
        proposals = proposals_in(crop, pair, support, self._where & ~resized(taken, (CELLS, CELLS)))
        candidates = [Candidate(one, crop.mask_of(one.cut), pair) for one in proposals]
        candidates = [one for one in candidates if one.mask.any() and self._is_free(frame, one.mask, taken)]
        if candidates:
            measured = [support, *find_surfaces(pair, setting.up)[1:]] if support and pair.metric else []
            judge(candidates, measured, takes_held=not frame.number)
        findings: list[Finding] = [
            Rejection(self.spec.text, bounds_of(one.mask), one.reason) for one in candidates if one.reason
        ]
        things = [one for one in candidates if not one.reason]
        for colour, alike in plain_among(self.spec.text, things, taken):
            findings += [PlainThing(colour, one.mask) for one in alike]
            things = [one for one in things if one not in alike]
        flat = [one for one in candidates if one.reason == FLAT and not one.proposal.is_cut]
        things = sorted(joined(things, flat, crop), key=lambda one: -one.proposal.score)
        findings += [self._finding(frame, one) for one in things[:_MOST_A_LOOK]]
        return findings + [
            Rejection(self.spec.text, bounds_of(one.mask), _TOO_MANY) for one in things[_MOST_A_LOOK:]
        ]

    def _is_free(self, frame: Frame, mask: Array, taken: Array) -> bool:
        named = (odds_of(frame.views(colour)[0][1], frame.images[0][mask]) > EVEN for colour in self._named)
        return share_in(mask, taken) < 0.3 and all(pixels.mean() < 0.5 for pixels in named)

    def _finding(self, frame: Frame, candidate: Candidate) -> Finding:
        box = bounds_of(candidate.mask)
        segment = self.segmenter.in_box(frame.pair, widened(box, 1))
        if segment and overlap(segment.mask, candidate.mask) > 0.5:
            sighting = self._sighting(frame, segment)
            if stands_out(frame.pair, sighting, frame.setting.support):
                return sighting
        return Rejection(self.spec.text, box, "it has no clear outline")
