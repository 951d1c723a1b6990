"""A thing that has risen or sunk with the gripper is expected to go on with it, seen or not."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..evolution.algebra import twist_between
from ..rendering.genes import moved, parts_of
from ..scene.geometry import Array, inverse, make_pose, rotation_vector
from .follower import Follower
from .frame import Frame
from .last_rest import recognised_at
from .track import Track

_STRIDE = 0.008  # metres of travel between verdicts, at least
_ASTRAY = 0.4  # of that travel
_SHIFT, _TURN = 0.005, 0.1  # metres and radians in the gripper, that its landmarks must bear out
_BETTER, _SOME = 0.03, 0.1  # shares of those
_BOUNCE = 16.0  # pixels
_GONE = "gone from its place"
_REACH = 0.3  # metres from the thing to the gripper's frame, which may be the flange


@dataclass(eq=False)
class _Hold:
    in_gripper: Array  # of its reported frame, when it was last seen
    start: Array  # where it was at the last verdict
    start_in_gripper: Array
    home: Array  # in the gripper, where its landmarks last bore it out


class Carrying:
    """Keeps each track's `gripped`. One camera has no metres in which to compare."""

    def __init__(self) -> None:
        self._holds: dict[Track, _Hold] = {}

    def predict(self, track: Track, frame: Frame) -> None:
        """Before it is looked for."""
        gripper, hold, motion = frame.pair.gripper, self._holds.get(track), track.motion
        if gripper is None or hold is None or not track.presence.gripped:
            return
        pose = gripper @ hold.in_gripper @ inverse(motion.anchor)
        if not track.is_seen:
            motion.pose = pose
        elif frame.interval:
            motion.velocity = (np.ravel(twist_between(motion.pose, pose)) / frame.interval).tolist()

    def check(self, track: Track, frame: Frame) -> None:
        """After it was looked for."""
        gripper, hold = frame.pair.gripper, self._holds.get(track)
        if gripper is None or hold is None or not (track.presence.gripped and track.appearance.landmarks):
            return
        if track.is_seen:
            _confirm(track, hold, gripper, frame)
        elif track.presence.state == "hidden" or track.presence.reason == _GONE:
            _look_beneath(track, frame)

    def note(self, tracks: list[Track], frame: Frame) -> None:
        """After all have been looked for."""
        if (gripper := frame.pair.gripper) is None or not frame.setting.metric:
            return
        back, before, self._holds = inverse(gripper), self._holds, {}
        for track in tracks:
            hold, pose, was_gripped = before.get(track), track.reported, track.presence.gripped
            is_near = math.dist(pose[:3, 3], gripper[:3, 3]) < _REACH + track.shape.hints.radius
            if not is_near or track.presence.reason == _GONE:
                track.presence.gripped, hold = False, None
            elif track.is_seen:
                in_gripper = back @ pose
                if hold is None or _judge(track, hold, gripper, frame):
                    hold = _Hold(in_gripper, pose[:, 3], in_gripper[:, 3], hold.home if hold else in_gripper)
                hold.in_gripper, hold.home = in_gripper, hold.home if was_gripped else in_gripper
            if hold:
                self._holds[track] = hold


def _judge(track: Track, hold: _Hold, gripper: Array, frame: Frame) -> bool:
    """Returns whether the gripper has gone far enough to tell. A push is level, and is no grip."""
    went, led = track.reported[:, 3] - hold.start, gripper @ hold.start_in_gripper - hold.start
    travel = math.hypot(*led)
    if travel < _STRIDE:
        return False
    if math.dist(went, led) < _ASTRAY * travel:
        track.presence.gripped |= bool(abs(went[:3] @ frame.setting.up) > _ASTRAY * travel)
    elif math.hypot(*went) < _ASTRAY * travel:
        track.presence.gripped = False
    return True


def _confirm(track: Track, hold: _Hold, gripper: Array, frame: Frame) -> None:
    """A mask that takes in a finger moves the track. It goes back unless the first view's landmarks agree."""
    home, now = gripper @ hold.home, track.reported
    if (
        math.dist(home[:3, 3], now[:3, 3]) < _SHIFT
        and math.hypot(*rotation_vector(inverse(home) @ now)) < _TURN
    ):
        return
    follower = Follower(track, frame)
    start = frame.rig_from_fixed @ home @ inverse(track.motion.anchor)
    reference = track.appearance.references[0]  # a later one may hold a finger too
    follower.cues = list(reference.cues)
    kept, moved_on = (follower.look(pose, follower.narrow, stiffness=1e4) for pose in (start, follower.last))
    if moved_on.closeness > kept.closeness + _BETTER:
        hold.home = inverse(gripper) @ now
    elif kept.closeness > _SOME:
        track.appearance.take(reference)
        follower.accept(kept)


def _look_beneath(track: Track, frame: Frame) -> None:
    """A fall outruns landmarks, so they are tried where it would have landed."""
    if not (support := frame.setting.support):
        return
    parts = parts_of(moved(track.genes, track.motion.pose))
    height = min(support.height_of(part.position) - part.reach(support.normal) for part in parts)
    landed = make_pose(-height * support.normal) @ track.motion.pose
    follower, start = Follower(track, frame), frame.rig_from_fixed @ landed
    follower.cues = list(track.appearance.reference_for(start).cues)
    is_there = recognised_at(follower.close_in(start, _BOUNCE).pose, follower, None)
    if not is_there and track.presence.reason == _GONE:  # key frames go on looking there
        track.motion.pose = landed
