"""The targets `auto` and `scene`: all that stands in the first frame, and whatever arrives later."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rejection
from ..segmentation.candidate import Candidate
from ..segmentation.choosing import FLAT, TOO_WIDE, joined, judge
from ..segmentation.colour_table import EVEN, ColourTable, odds_of
from ..segmentation.masks import bounds_of, box_overlap, grown, resized, share_in, widened
from ..segmentation.network import Crop, network_in
from ..segmentation.plain_things import PlainThing, plain_among
from ..segmentation.proposals import CELLS, proposals_in, whole_picture
from ..segmentation.segmenters import LearnedSegmenter
from ..segmentation.sighting import stands_out
from ..segmentation.specs import Spec
from ..segmentation.support import find_surfaces
from ..tracking.frame import Frame
from .arrivals import Arrivals
from .prompts import Finding, Outlines, Prompt

_GROUND, _TRAY = 0.22, 0.025  # of the picture: what covers more is a table or a wall; may bear things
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
        crop = whole_picture(self.segmenter.network, frame.images[0])
        candidates = self._judged(frame, crop, taken)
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

    def _judged(self, frame: Frame, crop: Crop, taken: Array) -> list[Candidate]:
        """A mask of a tray or of a small table takes in what stands on it, so those are searched again."""
        pair, support = frame.pair, frame.setting.support
        surfaces = [support, *find_surfaces(pair, frame.setting.up)[1:]] if support and pair.metric else []
        where, candidates = self._where & ~resized(taken, (CELLS, CELLS)), list[Candidate]()
        for largest in (_GROUND, _TRAY):
            found = [
                Candidate(one, crop.mask_of(one.cut), pair)
                for one in proposals_in(crop, pair, support, where, largest)
            ]
            covered = np.any([taken, *(one.mask for one in candidates if not _is_tray(one))], 0)
            candidates += [one for one in found if one.mask.any() and self._is_free(frame, one.mask, covered)]
            if candidates:
                judge(candidates, surfaces, takes_held=not frame.number)
            if not (trays := [one.proposal.cells for one in candidates if _is_tray(one)]):
                break
            where &= np.any(trays, 0)
        return candidates

    def _is_free(self, frame: Frame, mask: Array, taken: Array) -> bool:
        named = (odds_of(frame.views(colour)[0][1], frame.images[0][mask]) > EVEN for colour in self._named)
        return share_in(mask, taken) < 0.3 and all(pixels.mean() < 0.5 for pixels in named)

    def _finding(self, frame: Frame, candidate: Candidate) -> Finding:
        box = bounds_of(candidate.mask)
        segment = self.segmenter.in_box(frame.pair, widened(box, 1))
        if segment and box_overlap(bounds_of(segment.mask), box) > 0.5:
            sighting = self._sighting(frame, segment)
            if stands_out(frame.pair, sighting, frame.setting.support):
                return sighting
        return Rejection(self.spec.text, box, "it has no clear outline")


def _is_tray(one: Candidate) -> bool:
    return one.reason in (FLAT, TOO_WIDE) and one.proposal.area > _TRAY * CELLS**2
