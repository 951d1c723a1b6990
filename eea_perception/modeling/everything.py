"""The targets `auto` and `scene`: all that stands in the first frame, and whatever arrives later."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rectangle, Rejection
from ..segmentation.arms import cover_of
from ..segmentation.candidate import Candidate
from ..segmentation.choosing import CLEAR, judge, judge_closely
from ..segmentation.colour_table import EVEN, ColourTable, odds_of
from ..segmentation.masks import (
    bounds_of,
    box_overlap,
    grown,
    islands,
    overlap,
    resized,
    share_in,
    touches_border,
)
from ..segmentation.network import network_in
from ..segmentation.plain_things import PlainThing, plain_among
from ..segmentation.reasons import ARM, ATTACHED, PASSED_OVER, REACHES_IN, TOO_THIN
from ..segmentation.segmenters import LearnedSegmenter
from ..segmentation.sighting import sighting_of
from ..segmentation.specs import Spec
from ..segmentation.standing import rises_within, standing_patches
from ..segmentation.survey import Survey
from ..segmentation.wholes import looked_at
from ..tracking.frame import Frame
from .arrivals import Arrivals, Changes
from .departures import Departed, Departures, News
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
        self._news: News | None = None  # of one camera, since the look before
        self._changes: Changes | None = None  # since the look before
        self._tried: deque[tuple[Rectangle, Array]] = deque(maxlen=_MOST_A_LOOK)  # with their colours
        self._arm_colours: deque[Array] = deque(maxlen=_MOST_A_LOOK)

    def _is_worth_a_look(self, frame: Frame, outlines: Outlines, is_met: bool) -> bool:
        if not frame.setting.metric:
            if self._departures is None or self._departures.is_outdated:
                self._departures, self._news = Departures(frame), None
                return True
            self._news = self._departures.news(frame)
            return self._news is not None
        if self._arrivals is None:
            self._arrivals = Arrivals(frame)
            return True
        self._changes = self._arrivals.settled_changes(frame, outlines)
        return self._changes is not None

    def _where_new(self, frame: Frame, changes: Changes, taken: Array) -> Array:
        """Most changes are shadows, or an arm. Depth says so for far less than the segmenter does."""
        apart, by_arm = (resized(small, taken.shape) for small in changes)
        support, taken = frame.setting.support, grown(taken, 4)
        around = resized(grown(changes.apart, 2), taken.shape)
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
        if self._departures and self._news:
            return list(filter(None, self._follow_up(self._news, self._departures, frame, taken)))
        where = self._where_new(frame, self._changes, taken) if self._changes else np.ones_like(taken)
        return self._survey(frame, where, taken) if where.any() else []

    def _follow_up(
        self, news: News, departures: Departures, frame: Frame, taken: Array
    ) -> Iterator[Finding | None]:
        for place in news.left:
            yield self._departed(departures, place)
        for place in news.come:
            yield None if share_in(place, grown(taken, 4)) > 0.3 else self._arrived(frame, place, taken)
        for place in news.disturbed:
            yield Rejection(self.spec.text, bounds_of(place), PASSED_OVER)

    def _departed(self, departures: Departures, place: Array) -> Finding | None:
        first = departures.first
        segment = self.segmenter.about(first.pair, place)
        if segment and (self._is_named(first, segment.mask) or not departures.is_new(segment)):
            return None
        if (
            not segment
            or segment.quality < CLEAR
            or overlap(place, segment.mask) < 0.3
            or touches_border(segment.mask)
            or not departures.has_left(segment)
        ):
            return Rejection(self.spec.text, bounds_of(place), PASSED_OVER)
        if Candidate(segment.mask, first.pair, 0).may_be_shadow:
            return None
        departures.note_modelled([segment.mask])
        return Departed(sighting_of(first.pair, segment, self.segmenter, None, False, False), departures)

    def _arrived(self, frame: Frame, place: Array, taken: Array) -> Finding | None:
        one = looked_at(Candidate(place, frame.pair, 0), self.segmenter)
        if (
            not one
            or overlap(one.mask, place) < 0.4
            or share_in(one.mask, taken) > 0.3
            or self._is_named(frame, one.mask)
        ):
            return None
        judge([one], None, [])
        judge_closely([] if one.reason else [one], None)
        return (
            Rejection(self.spec.text, bounds_of(one.mask), one.reason)
            if one.reason
            else self._finding(frame, one)
        )

    def _survey(self, frame: Frame, where: Array, taken: Array) -> Sequence[Finding]:
        survey = Survey(self.segmenter, frame.pair, frame.setting, taken, partial(self._is_named, frame))
        candidates = survey.candidates(where, takes_held=not self._changes)
        self._arm_colours += [one.colour for one in candidates if one.reason in (ATTACHED, REACHES_IN)]
        things, findings = [one for one in candidates if not one.reason], list[Finding]()
        for colour, alike in plain_among(self.spec.text, candidates, taken):
            findings += [PlainThing(colour, one.mask, cover_of(one, candidates)) for one in alike]
            things = [one for one in things if one not in alike]
        things.sort(key=lambda one: -one.clarity - (0 if frame.setting.metric else one.clearance))
        for one in things[_MOST_A_LOOK:]:
            one.reason = _TOO_MANY
        wholes = survey.looked_at_closely(things[:_MOST_A_LOOK], candidates)
        findings += [self._finding(frame, one, candidates) for one in wholes if not one.reason]
        if self._departures:
            self._departures.note_modelled([*islands(taken), *(one.mask for one in wholes if not one.reason)])
            self._departures.note_passed_over(
                [one.mask for one in candidates if one.reason not in (*ARM, TOO_THIN)]
            )
        refused = [one for one in (*candidates, *wholes) if one.reason]
        return findings + [Rejection(self.spec.text, bounds_of(one.mask), one.reason) for one in refused]

    def _is_named(self, frame: Frame, mask: Array) -> bool:
        named = (odds_of(frame.views(colour)[0][1], frame.images[0][mask]) > EVEN for colour in self._named)
        return any(pixels.mean() > 0.5 for pixels in named)

    def _finding(self, frame: Frame, one: Candidate, others: Sequence[Candidate] = ()) -> Finding:
        assert one.segment
        seen = sighting_of(
            frame.pair, one.segment, self.segmenter, frame.setting.support, frame.dotted, False
        )
        return replace(seen, occluders=np.vstack([seen.occluders, cover_of(one, others)]))
