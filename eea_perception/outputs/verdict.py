"""Whether anything was lifted. `none` needs all to have been seen: any way to miss a lift is `unsure`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..motion.inference import GAP_FRAMES, GAP_SECONDS
from ..scene.geometry import Array, unit
from ..scene.observation import Observation
from ..scene.structure import Object
from ..segmentation.reasons import PASSED_OVER
from .summary import Summary

if TYPE_CHECKING:
    from ..perception import Result

BLINK = 0.25  # seconds unseen in which nothing much can happen
LONG = 1.0  # seconds unseen in which a thing can be lifted and put back
GLIMPSE = 0.1  # of a thing: so little in view may as well be a piece of the gripper
MANY_DROPPED = 0.2  # of the frames
MOVED = 0.025  # of a thing's range: more than tracking errs by under a gripper
_MOST_REASONS = 10
_AMBIGUOUS = "moved in a way that one camera cannot tell from a lift"
_HIGHER = "was not seen to be lifted, yet was higher than it began"


@dataclass
class _Watched:
    home: Array  # where it was first seen
    seen: Array  # where it was last seen
    sighted: float  # and when
    unseen: float = 0.0  # seconds
    aloft: Array | None = None  # where it was first seen on nothing known, while that lasts


class Witness:
    """Notes, frame by frame, each way in which a lift could have gone untold."""

    def __init__(self) -> None:
        self._doubts: dict[object, str] = {}  # the first of each object, and of each other kind
        self._things: dict[int, _Watched] = {}
        self._last: Observation | None = None
        self._period = np.inf
        self._shaken = self._unmet = 0.0  # seconds

    def add(self, result: Result, seconds: float) -> None:
        """`seconds` into the recording."""
        observation, when = result.observation, f"at {seconds:.2f} s"
        if doubt := self._of_time(observation):
            self._doubts.setdefault(doubt, f"{doubt} {when}")
        for event in result.events:
            if event.type == "lost":
                self._doubt(event.object, f"was lost {when}" + f": {event.reason}" * bool(event.reason))
            elif event.type == "change" and event.evidence.get("parameter") == "position":
                self._doubt(event.object, f"turned up elsewhere {when}")
        if any(one.reason == PASSED_OVER for one in observation.rejections):
            self._doubts.setdefault(
                PASSED_OVER, f"something that is not modelled moved or was covered {when}"
            )
        for thing in result.structure.objects:
            if doubt := self._of_thing(thing, observation):
                self._doubt(thing.id, f"{doubt} {when}")
        for _, swung in (joint.objects for joint in result.structure.joints):  # which explains its rise
            if _HIGHER in self._doubts.get(swung, ""):
                del self._doubts[swung]

    def judge(self, summary: Summary, others: Sequence[str] = ()) -> None:
        """Give the finished summary its verdict. `others` are doubts from elsewhere."""
        for number, watched in self._things.items():
            if watched.unseen > BLINK:
                self._doubt(number, "was hidden, and not seen again")
        unmet = dict.fromkeys(one.target for one in summary.rejections if one.standing)
        dropped = sum(summary.frames_dropped.values())
        doubts = [
            *["the run did not reach the end of the recording"] * (summary.status != "done"),
            *["nothing was modelled"] * (not summary.objects),
            *(f"the target {target} is not met" for target in unmet),
            *[f"a target went unmet for {self._unmet:.1f} s"] * (self._unmet > LONG and not unmet),
            *["a single frame shows no motion"] * (summary.frames == 1),
            *[f"{dropped} frames were dropped"] * (dropped > MANY_DROPPED * (dropped + summary.frames)),
            *[f"the camera's own motion hid all other for {self._shaken:.1f} s"] * (self._shaken > LONG),
            *others,
            *self._doubts.values(),
        ]
        lifts = [f"object {lift.object} was lifted at {lift.seconds:.2f} s" for lift in summary.lifts]
        summary.verdict = "lift" if lifts else "unsure" if doubts else "none"
        summary.verdict_reasons = (lifts or doubts)[:_MOST_REASONS] or [
            "every object was seen, and none rose"
        ]

    def _doubt(self, number: int, what: str) -> None:
        self._doubts.setdefault(number, f"object {number} {what}")

    def _of_time(self, now: Observation) -> str | None:
        last, self._last = self._last or now, now
        step = now.stamp - last.stamp
        if step < 0 or (now.epoch, now.frame_id) != (last.epoch, last.frame_id):
            self._things.clear()
            return "tracking started afresh"
        self._shaken += step * now.shaken
        self._unmet += step * any(one.standing for one in last.rejections)
        period, self._period = self._period, step or self._period
        return (
            "a gap in the frames ended" if step > min(max(GAP_SECONDS, GAP_FRAMES * period), LONG) else None
        )

    def _of_thing(self, thing: Object, observation: Observation) -> str | None:
        place, setting = thing.pose[:3, 3].copy(), observation.setting
        watched = self._things.setdefault(thing.id, _Watched(place, place, observation.stamp))
        unseen, watched.unseen = watched.unseen, observation.stamp - watched.sighted
        if thing.unseen or thing.state == "lost" or thing.visible < GLIMPSE:
            return f"had been hidden for over {LONG:g} s" if watched.unseen > LONG else None
        watched.sighted, watched.unseen = observation.stamp, 0.0
        ray = place - observation.camera_pose[:3, 3]
        limit, step = MOVED * np.linalg.norm(ray), place - watched.home
        before, watched.seen = watched.seen, place
        aloft = watched.aloft if watched.aloft is not None else place
        watched.aloft = aloft if thing.state == "unknown" or thing.on is None else None
        if unseen > BLINK and np.linalg.norm(place - before) > limit:
            return "turned up elsewhere"
        if thing.state == "unknown" and np.linalg.norm(place - aloft) > limit:
            return "was seen in the air, and moved"
        if setting.up_source in ("level", "picture") and np.linalg.norm(step) > limit:
            return "may have risen, since up is only guessed: it moved"
        elevations = (group.elevation for group in observation.groups if group.id == thing.id)
        if not setting.metric and any(one and one.is_doubtful for one in elevations):
            return _AMBIGUOUS
        if step @ setting.up > limit:
            return _HIGHER
        # To one camera, whatever goes up the picture may be rising rather than going away.
        if not setting.metric and (step - (step @ unit(ray)) * unit(ray)) @ setting.up > limit / 2:
            return _AMBIGUOUS
        return None
