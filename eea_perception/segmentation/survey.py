"""One look at a picture for whatever stands in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from ..scene.observation import Setting
from .arms import leave_out_arms, without_fingers
from .candidate import Candidate
from .choosing import judge, judge_closely
from .masks import bounds_of, grown, resized, share_in
from .plain_things import without_shadow
from .proposals import CELLS, proposals_in, whole_picture
from .reasons import ARM, ATTACHED, FLAT, GAP, IN_THE_AIR, TOO_THIN, TOO_WIDE, UNMEASURED
from .segmenters import LearnedSegmenter
from .standing import standing_patches
from .support import find_surfaces
from .wholes import sharpened, wholes_of, with_top

_GROUND, _TRAY = 0.22, 0.025  # of the picture: what covers more is a table or a wall; may bear things


@dataclass(eq=False)
class Survey:
    """`taken` masks what is modelled already, and `is_named` says what another target would take."""

    segmenter: LearnedSegmenter
    pair: StereoPair
    setting: Setting
    taken: Array
    is_named: Callable[[Array], bool]

    def __post_init__(self) -> None:
        self._crop = whole_picture(self.segmenter.network, self.pair.images[0])
        self._support = self.setting.support if self.pair.metric else None
        self._patches = standing_patches(self.pair, self._support) if self._support else []

    def candidates(self, where: Array, takes_held: bool) -> list[Candidate]:
        """Those that lie in the mask `where`, each with its reason if it is no thing.

        A mask of a tray or of a small table takes in what stands on it, so those are searched again.
        """
        pair, support, candidates = self.pair, self._support, list[Candidate]()
        others = find_surfaces(pair, self.setting.up)[1:] if support else []
        wanted = resized(where, (CELLS, CELLS))
        where = grown(wanted, CELLS // 6) & ~resized(
            self.taken, (CELLS, CELLS)
        )  # an arm shows by its next link
        for largest in (_GROUND, _TRAY):
            boxes = [
                bounds_of(patch)
                for patch in self._patches
                if share_in(resized(patch, where.shape), where) > 0.5
            ]
            proposals = proposals_in(self._crop, pair, support, where, boxes, largest)
            found = [Candidate(self._crop.mask_of(one.cut), pair, one.score) for one in proposals]
            covered = np.any([self.taken, *(one.mask for one in candidates if not _is_tray(one))], 0)
            candidates += [
                one
                for one in found
                if one.area and share_in(one.mask, covered) < 0.3 and not self.is_named(one.mask)
            ]
            judge(candidates, support, others)
            if not (trays := [one.cells for one in candidates if _is_tray(one)]):
                break
            where &= np.any(trays, 0)
        leave_out_arms(candidates, support, takes_held)
        candidates = [
            one if one.reason else without_fingers(without_shadow(one), candidates) for one in candidates
        ]
        return [one for one in candidates if share_in(one.cells, wanted) > 0.3]

    def looked_at_closely(self, things: list[Candidate], candidates: list[Candidate]) -> list[Candidate]:
        """Each whole, and with a reason if it proves to be no thing."""
        scraps = [
            one
            for one in candidates
            if one.reason in (FLAT, GAP, IN_THE_AIR, TOO_THIN, UNMEASURED) and not one.is_cut
        ]
        wholes = wholes_of(things, scraps, self._patches, self._crop, self.segmenter)
        if self._support:
            wholes = [with_top(one, self.segmenter, self._support) for one in wholes]
        judge_closely(wholes, self._support)
        arm = np.any([np.zeros_like(self.taken), *(one.mask for one in candidates if one.reason in ARM)], 0)
        for one in wholes:
            if share_in(one.mask, arm) > 0.4 and not one.is_marked:  # it has grown into the arm
                one.reason = ATTACHED
        return [
            one if one.reason else without_fingers(sharpened(one, self.segmenter), candidates)
            for one in wholes
        ]


def _is_tray(one: Candidate) -> bool:
    if not one.pair.metric:  # nothing says what is flat
        return one.area > 2 * _TRAY * CELLS**2 and not one.hangs
    return one.reason in (FLAT, TOO_WIDE) and one.area > _TRAY * CELLS**2
