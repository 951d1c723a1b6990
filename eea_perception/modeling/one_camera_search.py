"""`auto` and `scene` with one camera: the first frame, then whatever leaves its place or arrives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rejection
from ..segmentation.candidate import Candidate
from ..segmentation.choosing import CLEAR, judge, judge_closely
from ..segmentation.masks import (
    bounds_of,
    grown,
    islands,
    overlap,
    share_in,
    touches_border,
)
from ..segmentation.reasons import ARM, PASSED_OVER, TOO_THIN
from ..segmentation.sighting import sighting_of
from ..segmentation.wholes import looked_at
from ..tracking.frame import Frame
from .departures import Departed, Departures, News
from .prompts import Finding, Outlines
from .surveyor import Surveyor


class OneCameraSearch:
    def __init__(self, surveyor: Surveyor) -> None:
        self._surveyor = surveyor
        self._departures: Departures | None = None
        self._news: News | None = None  # since the look before

    def is_worth_a_look(self, frame: Frame, outlines: Outlines) -> bool:
        if self._departures is None or self._departures.is_outdated:
            self._departures, self._news = Departures(frame), None
            return True
        self._news = self._departures.news(frame)
        return self._news is not None

    def look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        assert self._departures
        if self._news:
            return list(filter(None, self._follow_up(self._news, self._departures, frame, taken)))
        survey = self._surveyor.survey(frame, taken)
        candidates = survey.candidates(np.ones_like(taken), takes_held=True)
        findings, kept = self._surveyor.choose(frame, survey, candidates, taken)
        self._departures.note_modelled([*islands(taken), *(one.mask for one in kept)])
        self._departures.note_passed_over(
            [one.mask for one in candidates if one.reason not in (*ARM, TOO_THIN)]
        )
        return findings

    def _follow_up(
        self, news: News, departures: Departures, frame: Frame, taken: Array
    ) -> Iterator[Finding | None]:
        for place in news.left:
            yield self._departed(departures, place)
        for place in news.come:
            yield None if share_in(place, grown(taken, 4)) > 0.3 else self._arrived(frame, place, taken)
        for place in news.disturbed:
            yield Rejection(self._surveyor.target, bounds_of(place), PASSED_OVER)

    def _departed(self, departures: Departures, place: Array) -> Finding | None:
        first = departures.first
        segment = self._surveyor.segmenter.about(first.pair, place)
        if segment and (self._surveyor.is_named(first, segment.mask) or not departures.is_new(segment)):
            return None
        if (
            not segment
            or segment.quality < CLEAR
            or overlap(place, segment.mask) < 0.3
            or touches_border(segment.mask)
            or not departures.has_left(segment)
        ):
            return Rejection(self._surveyor.target, bounds_of(place), PASSED_OVER)
        if Candidate(segment.mask, first.pair, 0).may_be_shadow:
            return None
        departures.note_modelled([segment.mask])
        return Departed(
            sighting_of(first.pair, segment, self._surveyor.segmenter, None, False, False), departures
        )

    def _arrived(self, frame: Frame, place: Array, taken: Array) -> Finding | None:
        one = looked_at(Candidate(place, frame.pair, 0), self._surveyor.segmenter)
        if (
            not one
            or overlap(one.mask, place) < 0.4
            or share_in(one.mask, taken) > 0.3
            or self._surveyor.is_named(frame, one.mask)
        ):
            return None
        judge([one], None, [])
        judge_closely([] if one.reason else [one], None)
        return (
            Rejection(self._surveyor.target, bounds_of(one.mask), one.reason)
            if one.reason
            else self._surveyor.finding(frame, one)
        )
