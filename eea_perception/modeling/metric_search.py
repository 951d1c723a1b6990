"""`auto` and `scene` in stereo or depth: the first frame, then wherever something has come to stand."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rectangle
from ..segmentation.candidate import Candidate
from ..segmentation.masks import (
    bounds_of,
    box_overlap,
    grown,
    resized,
    share_in,
)
from ..segmentation.reasons import ATTACHED, REACHES_IN
from ..segmentation.standing import rises_within, standing_patches
from ..tracking.frame import Frame
from .arrivals import Arrivals, Changes
from .prompts import Finding, Outlines
from .surveyor import MOST_A_LOOK, Surveyor


class MetricSearch:
    def __init__(self, surveyor: Surveyor) -> None:
        self._surveyor = surveyor
        self._arrivals: Arrivals | None = None
        self._changes: Changes | None = None  # since the look before
        self._tried: deque[tuple[Rectangle, Array]] = deque(maxlen=MOST_A_LOOK)  # with their colours
        self._arm_colours: deque[Array] = deque(maxlen=MOST_A_LOOK)

    def is_worth_a_look(self, frame: Frame, outlines: Outlines) -> bool:
        if self._arrivals is None:
            self._arrivals = Arrivals(frame)
            return True
        self._changes = self._arrivals.settled_changes(frame, outlines)
        return self._changes is not None

    def look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        where = self._where_new(frame, self._changes, taken) if self._changes else np.ones_like(taken)
        if not where.any():
            return []
        survey = self._surveyor.survey(frame, taken)
        candidates = survey.candidates(where, takes_held=not self._changes)
        self._arm_colours += [one.colour for one in candidates if one.reason in (ATTACHED, REACHES_IN)]
        return self._surveyor.choose(frame, survey, candidates, taken)[0]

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
