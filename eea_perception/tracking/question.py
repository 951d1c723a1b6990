"""What the segmenter is asked about a tracked thing. Noting it down is cheap; only the answer is dear."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..rendering.genes import moved
from ..rendering.outline import polygons
from ..scene.geometry import Array
from ..scene.observation import Rectangle
from ..segmentation.masks import bounds_round, centred, middle_of, painted
from ..segmentation.reacquiring import Query, Recollection
from ..segmentation.segmenters import FOLLOWING, Segment, Segmenter, window_round
from .follower import Follower
from .pose_step import Fix
from .track import Track

DOUBTFUL = 0.65  # of the landmarks


@dataclass(frozen=True, eq=False)
class Question:
    """Outlines are in the left image."""

    pair: StereoPair
    outlines: list[Array]  # of its model
    box: Rectangle  # round those
    window: Rectangle  # to look in
    taken: list[list[Array]]  # the outlines of the other things
    is_missing: bool

    @classmethod
    def of(cls, follower: Follower, fix: Fix | None, others: Sequence[Track]) -> Question | None:
        """None if its model is out of sight."""
        genes, frame, camera = follower.track.genes, follower.frame, follower.frame.cameras[0]
        guess = fix.pose if fix else follower.expected
        outlines = polygons(moved(genes, guess), camera) or polygons(moved(genes, follower.last), camera)
        if not outlines:
            return None
        box = bounds_round(np.vstack(outlines))
        window = window_round(box, FOLLOWING if fix is None or fix.visible < DOUBTFUL else 0.8 * FOLLOWING)
        if fix is None:  # it may as well have stopped
            was = np.nan_to_num(camera.project(follower.last[:3, 3])[0])
            window = centred((middle_of(window) + was) / 2, *window[2:])
        taken = [polygons(other.placed(frame.rig_from_fixed), camera) for other in others]
        return cls(frame.pair, outlines, box, window, taken, fix is None)

    @cached_property
    def expected(self) -> Array:
        return painted(self.pair.images[0].shape, self.outlines)

    def answer(self, segmenter: Segmenter, known: Recollection) -> Segment | None:
        others = [painted(self.expected.shape, outlines) for outlines in self.taken]
        area = cv2.contourArea(cv2.convexHull(np.vstack(self.outlines).astype(np.float32)))
        where = self.window, self.expected, self.box[2:], area
        return Query(self.pair, segmenter, known, *where, others, self.is_missing).segment()
