"""The targets `auto` and `scene`: all that stands in the first frame, and whatever arrives later."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rectangle, Rejection
from ..segmentation.candidate import Candidate
from ..segmentation.colour_table import EVEN, ColourTable, odds_of
from ..segmentation.masks import bounds_of, box_overlap, grown, islands, resized, share_in
from ..segmentation.network import network_in
from ..segmentation.plain_things import PlainThing, plain_among
from ..segmentation.reasons import ATTACHED, REACHES_IN
from ..segmentation.segmenters import LearnedSegmenter
from ..segmentation.sighting import Sighting, sighting_of
from ..segmentation.specs import Spec
from ..segmentation.standing import rises_within, standing_patches
from ..segmentation.survey import Survey
from ..tracking.frame import Frame
from .arrivals import Arrivals, Changes
from .departures import Departed, Departures
from .prompts import Finding, Outlines, Prompt

_MOST_A_LOOK = 24
_TOO_MANY = f"one look takes {_MOST_A_LOOK} things at most: set `workspace`, or name it"


class EverythingPrompt(Prompt):
    """It leaves out what has one of the `named` colours."""

    segmenter: LearnedSegmenter
    longest_wait = 0.15

    def __init__(self, spec: Spec, model: str, named: Sequence[ColourTable]) -> None:
        super().__init__(spec)
        self.segmenter, self._named = LearnedSegmenter(network_in(model)), named
        self._arrivals: Arrivals | None = None
        self._departures: Departures | None = None
        self._left: Array | None = None  # the places that something has left
        self._changes: Changes | None = None  # since the look before
        self._tried: deque[tuple[Rectangle, Array]] = deque(maxlen=_MOST_A_LOOK)  # with their colours
        self._arm_colours: deque[Array] = deque(maxlen=_MOST_A_LOOK)

    def _is_worth_a_look(self, frame: Frame, outlines: Outlines, is_met: bool) -> bool:
        if self._arrivals is None:
            self._arrivals = Arrivals(frame)
            self._departures = None if frame.setting.metric else Departures(frame)
            return True
        self._left = self._departures and self._departures.places_left(frame)
        self._changes = self._arrivals.settled_changes(frame, outlines) if self._left is None else None
        return self._changes is not None or self._left is not None

    def _where_new(self, frame: Frame, changes: Changes, taken: Array) -> Array:
        """Most changes are shadows, or an arm. Depth says so for far less than the segmenter does."""
        apart, by_arm = (resized(small, taken.shape) for small in changes)
        support, taken = frame.setting.support, grown(taken, 4)
        around = resized(grown(changes.apart, 2), taken.shape)
        if self._departures:
            return around * self._departures.stands_out_in(frame, apart & ~taken)
        if not support:
            return around
        where = around & rises_within(frame.pair, support, apart & ~taken)
        for patch in standing_patches(frame.pair, support) if by_arm.any() else ():
            if (
                (patch & by_arm).any()
                and share_in(patch, taken) < 0.3
                and self._is_news(Candidate(patch, frame.pair, 0))
            ):
                where |= patch
        return where

    def _is_news(self, patch: Candidate) -> bool:
        """What may be more of the arm waits until that has left, and nothing is looked at twice."""
        box, is_tinted = bounds_of(patch.mask), patch.is_vivid or patch.is_motley
        if not (patch.is_printed or (is_tinted and not any(map(patch.matches, self._arm_colours)))):
            return False
        if any(box_overlap(box, other) > 0.3 and patch.matches(colour) for other, colour in self._tried):
            return False
        self._tried.append((box, patch.colour))
        return True

    def _look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        if self._departures and self._left is not None:
            return self._departed(self._departures, self._left)
        where = self._where_new(frame, self._changes, taken) if self._changes else np.ones_like(taken)
        findings = self._survey(frame, where, taken) if where.any() else []
        if self._departures and not self._changes:
            self._departures.rule_out([taken, *(one.masks[0] for one in findings if isinstance(one, Sighting))])
        return findings

    def _departed(self, departures: Departures, left: Array) -> Sequence[Finding]:
        first, findings = departures.first, list[Finding]()
        for place in islands(left):
            segment = self.segmenter.about(first.pair, place)
            if segment and departures.is_thing_of(segment, place):
                departures.rule_out([segment.mask])
                findings.append(Departed(sighting_of(first.pair, segment, self.segmenter, None, False, False), departures))
        return findings

    def _survey(self, frame: Frame, where: Array, taken: Array) -> Sequence[Finding]:
        survey = Survey(self.segmenter, frame.pair, frame.setting, taken, partial(self._is_named, frame))
        candidates = survey.candidates(where, takes_held=not self._changes)
        self._arm_colours += [one.colour for one in candidates if one.reason in (ATTACHED, REACHES_IN)]
        things, findings = [one for one in candidates if not one.reason], list[Finding]()
        for colour, alike in plain_among(self.spec.text, candidates, taken):
            findings += [PlainThing(colour, one.mask) for one in alike]
            things = [one for one in things if one not in alike]
        things.sort(key=lambda one: -one.clarity)
        for one in things[_MOST_A_LOOK:]:
            one.reason = _TOO_MANY
        wholes = survey.looked_at_closely(things[:_MOST_A_LOOK], candidates)
        findings += [self._finding(frame, one) for one in wholes if not one.reason]
        refused = [one for one in (*candidates, *wholes) if one.reason]
        return findings + [Rejection(self.spec.text, bounds_of(one.mask), one.reason) for one in refused]

    def _is_named(self, frame: Frame, mask: Array) -> bool:
        named = (odds_of(frame.views(colour)[0][1], frame.images[0][mask]) > EVEN for colour in self._named)
        return any(pixels.mean() > 0.5 for pixels in named)

    def _finding(self, frame: Frame, candidate: Candidate) -> Finding:
        assert candidate.segment
        return sighting_of(
            frame.pair, candidate.segment, self.segmenter, frame.setting.support, frame.dotted, False
        )
