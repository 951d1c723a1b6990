"""The TF tree over the last few seconds. A missing or late transform is an error, never the identity."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import InputError
from ..scene.geometry import Array, inverse, make_pose, rotation_from_quaternion
from .pairing import stamp_of

_KEPT = 10.0  # seconds
_SAME_TIME = 0.001
_STEP_BACK = 0.5  # a smaller step back is a message out of order
_LONGEST_GAP = 0.5  # between two different poses; what happened in a longer one is not known
Sample = tuple[float, ...]  # stamp, position, quaternion


class LateTransformError(InputError):
    """TF has not reached the image's stamp. It may yet."""


@dataclass
class _Link:
    parent: str
    static: bool
    samples: list[Sample] = field(default_factory=list)
    stepped_back: bool = False  # ahead of the images


def frame_name(frame_id: str) -> str:
    """Without the slash that ROS 1 put first."""
    return frame_id.lstrip("/")


class TransformHistory:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by child

    def add(self, message: Any, static: bool = False) -> None:
        """Take a TFMessage."""
        for stamped in message.transforms:
            child, parent = frame_name(stamped.child_frame_id), frame_name(stamped.header.frame_id)
            if child == parent or not child or not parent:
                continue
            link = self._links.get(child)
            if link is None or link.parent != parent or link.static != static:
                link = self._links[child] = _Link(parent, static)
            move, turn = stamped.transform.translation, stamped.transform.rotation
            sample = (stamp_of(stamped), move.x, move.y, move.z, turn.x, turn.y, turn.z, turn.w)
            if math.isfinite(sum(sample)) and math.hypot(*sample[4:]) > 0.1:
                _insert(link, sample)

    def step_back(self, stamp: float) -> None:
        """The images have gone back to this time: forget what moving frames did in the time that is over."""
        for link in self._links.values():
            in_future = link.samples and link.samples[-1][0] > stamp + _STEP_BACK
            if in_future and not link.static and not link.stepped_back:
                link.samples.clear()
            link.stepped_back = False

    def forget_motion(self) -> None:
        """Keep only static transforms and the shape of the tree."""
        self._links = {
            child: link if link.static else _Link(link.parent, False) for child, link in self._links.items()
        }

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
            at = bisect_left(link.samples, (stamp + _SAME_TIME,))
            if near := link.samples[max(at - 1, 0) : at + 1]:
                spans = len(near) == 2 and near[1][0] - near[0][0] <= _LONGEST_GAP
                held._links[child] = _Link(link.parent, not spans, near)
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

    def pose(self, fixed: str, frame: str, stamp: float) -> Array:
        """The fixed frame from this one, at that time."""
        poses = [make_pose(), make_pose()]  # their common ancestor from each
        for n, side in enumerate(self._path(fixed, frame)):
            for child in side:
                poses[n] = _pose_at(child, self._links[child], stamp) @ poses[n]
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


def _insert(link: _Link, sample: Sample) -> None:
    samples = link.samples
    if link.static or (samples and sample[0] < samples[-1][0] - _STEP_BACK):
        samples.clear()
        link.stepped_back = True
    at = bisect_left(samples, sample[:1])
    if at < len(samples) and samples[at][0] == sample[0]:
        samples[at] = sample
    else:
        insort(samples, sample, at)
    if samples[0][0] < sample[0] - 2 * _KEPT:
        del samples[: bisect_left(samples, (sample[0] - _KEPT,)) - 1]


def _pose_at(child: str, link: _Link, stamp: float) -> Array:
    samples = link.samples
    at = 0 if link.static else bisect_left(samples, (stamp - _SAME_TIME,))
    if at == len(samples):
        raise LateTransformError(
            f"TF from {link.parent!r} to {child!r} does not reach the image's stamp: check that it is "
            f"published, on the camera's clock, or set `fixed_frame` to {child!r} if that frame stands still"
        )
    after = np.array(samples[at])
    if not link.static and after[0] > stamp + _SAME_TIME:
        before = np.array(samples[at - 1])
        moved = not np.allclose(before[1:], after[1:], atol=1e-4)
        if at == 0 or (moved and after[0] - before[0] > _LONGEST_GAP):
            raise InputError(
                f"TF from {link.parent!r} to {child!r} starts after the image's stamp, or has a gap there: "
                "check that it is published steadily, on the camera's clock"
            )
        after = _between(before, after, stamp)
    return make_pose(after[1:4], rotation_from_quaternion(after[4:]))


def _between(before: Array, after: Array, stamp: float) -> Array:
    """Along the straight line and the shorter arc."""
    share = (stamp - before[0]) / (after[0] - before[0])
    cosine = float(before[4:] @ after[4:])
    arc = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    sample = before + share * (after - before)
    sample[4:] = (
        math.sin((1 - share) * arc) * before[4:] + math.copysign(math.sin(share * arc), cosine) * after[4:]
    )
    return sample
