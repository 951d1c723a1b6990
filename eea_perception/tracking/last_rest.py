"""While little of a thing shows, the landmarks of its plain views are tried again: that is cheap."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..scene.geometry import Array, inverse
from ..segmentation.reacquiring import Recollection
from .follower import Follower
from .pose_step import Fix
from .track import Track

PLAIN_VIEW = 0.7  # of the thing
_ENOUGH, _CLEARLY = 0.5, 0.12  # likewise


def recognised_at(pose: Array, follower: Follower, fix: Fix | None, at_most: float = 1.0) -> Fix | None:
    """Moves the track to a pose in the rig's frame, if clearly more of it shows there than in `fix`.

    That counts as showing `at_most` this share of the thing.
    """
    track = follower.track
    reference = track.appearance.reference_for(pose)
    is_here = fix is not None and pose is fix.pose
    if is_here and reference is track.appearance.landmarks:
        return None
    there = follower if is_here else Follower(track, follower.frame)
    there.cues = list(reference.cues)
    found = there.look(pose, there.narrow, stiffness=1 if is_here else 1e4)
    if found.closeness * reference.share < max(_ENOUGH, min(track.share_seen(fix), at_most) + _CLEARLY):
        return None
    track.appearance.take(reference)
    there.accept(found)
    return found


class LastRest(NamedTuple):
    """Where it last stood in plain view. A covered thing is still there, wherever its track went."""

    pose: Array  # of its reported frame in the fixed one, which no change of shape moves
    known: Recollection

    @classmethod
    def of(cls, track: Track, known: Recollection) -> LastRest:
        return cls(track.reported, known)

    def resume(self, follower: Follower, fix: Fix | None) -> Fix | None:
        pose = follower.frame.rig_from_fixed @ self.pose @ inverse(follower.track.motion.anchor)
        # Clear of the place, the track may be following anything.
        return recognised_at(pose, follower, fix, _ENOUGH if self.is_left_by(follower.track) else 1.0)

    def is_left_by(self, track: Track) -> bool:
        return math.dist(track.reported[:3, 3], self.pose[:3, 3]) > track.shape.hints.radius
