"""The TF tree over the last few seconds. A missing or late transform is an error, never the identity."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any

from ..errors import Warnings
from ..scene.geometry import Array, inverse, make_pose
from .links import BRIEF_SILENCE, LONGEST_SILENCE, SAME_TIME, STEP_BACK, LateTransformError, Link, Wait
from .pairing import stamp_of


def frame_name(frame_id: str) -> str:
    """Without the slash that ROS 1 put first."""
    return frame_id.lstrip("/")


def is_world(frame: str) -> bool:
    return frame.rpartition("/")[2] in ("world", "map", "odom")


class TransformHistory:
    def __init__(self) -> None:
        self._links: dict[str, Link] = {}  # by child
        self._rivals: dict[str, str] = {}  # by child, a second parent that is not followed
        self._warn = Warnings()

    def add(self, message: Any, static: bool = False, heard: float = math.nan) -> None:
        """Take a TFMessage, which was recorded or received at the time `heard`."""
        for stamped in message.transforms:
            child, parent = frame_name(stamped.child_frame_id), frame_name(stamped.header.frame_id)
            if child == parent or not child or not parent:
                continue
            link = self._links.get(child)
            if link and link.parent != parent:
                if not self._gives_way(link, parent, stamp_of(stamped)):
                    self._rivals[child] = parent
                    continue
                self._rivals[child] = link.parent
            if link is None or link.parent != parent or link.static != static:
                link = self._links[child] = Link(parent, child, static)
            move, turn = stamped.transform.translation, stamped.transform.rotation
            sample = (stamp_of(stamped), move.x, move.y, move.z, turn.x, turn.y, turn.z, turn.w)
            if math.isfinite(sum(sample)) and math.hypot(*sample[4:]) > 0.1:
                link.add(sample, heard)

    def _gives_way(self, link: Link, parent: str, stamp: float) -> bool:
        """Following two parents in turn would start tracking afresh with every message."""
        silent = not link.static and bool(link.samples) and stamp > link.samples[-1][0] + LONGEST_SILENCE
        return silent or (is_world(self.root_of(parent)) and not is_world(self.root_of(link.parent)))

    def warn_of_second_parents(self, fixed: str, frame: str) -> None:
        for child in self._rivals.keys() & {*self.chain(fixed), *self.chain(frame)} - {fixed}:
            self._warn(
                f"The TF frame {child!r} has two parents, {self._links[child].parent!r} and "
                f"{self._rivals[child]!r}, and only the first is followed: publish one of them only"
            )

    def warn_if_apart(self, frame: str) -> None:
        """Of a camera whose own tree, if it has one, knows nothing of the world."""
        own = self.chain(frame)[-1]
        if others := {link.parent for link in self._links.values()} - self._links.keys() - {own}:
            self._warn(
                f"TF has a tree under {min(others)!r}, but it does not reach the camera's frame {frame!r}, "
                f"so it is not used: publish the transform that joins {own!r} to it, or set `camera_frame` "
                "to the camera's name in TF"
            )

    def step_back(self, stamp: float) -> None:
        """The images have gone back to this time: forget what moving frames did in the time that is over."""
        for link in self._links.values():
            in_future = link.samples and link.samples[-1][0] > stamp + STEP_BACK
            if in_future and not link.static and not link.stepped_back:
                link.samples.clear()
            link.stepped_back = False

    def forget_motion(self) -> None:
        """Keep only static transforms and the shape of the tree."""
        for link in self._links.values():
            if not link.static:
                link.samples.clear()

    @property
    def frames(self) -> frozenset[str]:
        return frozenset((*self._links, *(link.parent for link in self._links.values())))

    def newest(self, frame: str, default: float | None = None) -> float | None:
        """The last stamp at which the frame was placed in its parent; 0 if for all time; None if not yet."""
        if (link := self._links.get(frame)) is None:
            return default
        return None if not link.samples else 0.0 if link.static else link.samples[-1][0]

    def held_at(self, stamp: float) -> TransformHistory:
        """A cheap copy for this stamp alone. A transform that does not span it keeps its last value."""
        held = TransformHistory()
        for child, link in self._links.items():
            at = bisect_left(link.samples, (stamp + SAME_TIME,))
            if near := link.samples[max(at - 1, 0) : at + 1]:
                spans = len(near) == 2 and near[1][0] - near[0][0] <= BRIEF_SILENCE
                held._links[child] = Link(link.parent, child, not spans, near)
        return held

    def chain(self, frame: str) -> list[str]:
        """The frame and its ancestors, root last."""
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def root_of(self, frame: str) -> str:
        """The top of the frame's tree, or `odom` on the way there, since what is above it may jump."""
        frames = self.chain(frame)
        return next((name for name in frames if name.rpartition("/")[2] == "odom"), frames[-1])

    def is_static(self, fixed: str, frame: str) -> bool:
        return all(self._links[child].static for side in self._path(fixed, frame) for child in side)

    def pose(self, fixed: str, frame: str, stamp: float, wait: Wait | None = None) -> Array:
        """The fixed frame from this one, at that time."""
        poses = [make_pose(), make_pose()]  # their common ancestor from each
        for n, side in enumerate(self._path(fixed, frame)):
            for child in side:
                poses[n] = self._links[child].pose(stamp, wait or Wait(), self._warn) @ poses[n]
        return inverse(poses[0]) @ poses[1]

    def _path(self, fixed: str, frame: str) -> tuple[list[str], list[str]]:
        ups, downs = self.chain(fixed), self.chain(frame)
        common = next((name for name in downs if name in ups), None)
        if common is None:
            raise LateTransformError(
                f"TF does not join {fixed!r} to the camera's frame {frame!r}, whose root is {downs[-1]!r}: "
                "publish that transform, or correct `fixed_frame` or `camera_frame`"
            )
        return ups[: ups.index(common)], downs[: downs.index(common)]
