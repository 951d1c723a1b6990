"""While little of a thing shows, the landmarks of its plain views are tried again: that is cheap."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..scene.geometry import Array, inverse
from ..segmentation.reacquiring import Recollection
from .appearance import Landmarks
from .follower import Follower
from .pose_step import Fix
from .track import Track

PLAIN_VIEW = 0.7  # of the thing
_ENOUGH, _CLEARLY = 0.5, 0.12  # likewise


def recognised_in(fix: Fix, follower: Follower) -> Fix | None:
    """A better fix near this one, if clearly more of a plain view shows."""
    track = follower.track
    reference = track.appearance.reference_for(fix.pose)
    if reference is track.appearance.landmarks:
        return None
    return _moved_to(fix.pose, reference, follower, track.share_seen(fix), 1)


def _moved_to(pose: Array, reference: Landmarks, there: Follower, rival: float, stiffness: float) -> Fix | None:
    """Moves the track to a pose in the rig's frame, if clearly more than the share `rival` shows there."""
    there.cues = list(reference.cues)
    found = there.look(pose, there.narrow, stiffness=stiffness)
    if found.closeness * reference.share < max(_ENOUGH, rival + _CLEARLY):
        return None
    there.track.appearance.take(reference)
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
        """Once the track is clear of the place, what it follows may be anything: that is no rival."""
        track = follower.track
        pose = follower.frame.rig_from_fixed @ self.pose @ inverse(track.motion.anchor)
        rival = min(track.share_seen(fix), _ENOUGH if self.is_left_by(track) else 1)
        return _moved_to(pose, track.appearance.reference_for(pose), Follower(track, follower.frame), rival, 1e4)

    def is_left_by(self, track: Track) -> bool:
        return math.dist(track.reported[:3, 3], self.pose[:3, 3]) > track.shape.hints.radius
