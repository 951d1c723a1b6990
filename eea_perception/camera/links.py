"""Where one TF frame has been in its parent, and where it was at an image's stamp."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_low
from typing import Literal, NamedTuple

import numpy as np

from ..errors import InputError
from ..scene.geometry import Array, make_pose, rotation_from_quaternion

SAME_TIME = 0.001  # seconds
STEP_BACK = 0.5  # a smaller step back is a message out of order
LONGEST_SILENCE = 5.0  # of a publisher that is merely slow
_KEPT = 10.0
BRIEF_SILENCE = 0.5  # a silence that even a fast publisher is forgiven
Sample = tuple[float, ...]  # stamp, position, quaternion


class LateTransformError(InputError):
    """TF has not reached the image's stamp. It may yet."""


class Wait(NamedTuple):
    """How an image stands towards TF."""

    heard: float = math.nan  # when it was recorded or received
    # For which TF it will still wait. Live, a slow repeat of a pose that never changes is not worth it.
    awaits: Literal["all", "news", "none"] = "all"


@dataclass
class Link:
    parent: str
    child: str
    static: bool
    samples: list[Sample] = field(default_factory=list)
    stepped_back: bool = False  # ahead of the images
    has_moved: bool = False
    zeros: int = 0  # stamps in a row. One is only the start of a simulation
    lag: float = math.nan  # from the newest stamp to when it was heard

    def __str__(self) -> str:
        return f"TF from {self.parent!r} to {self.child!r}"

    @property
    def reach(self) -> float:
        """The longest silence that is usual. What happened in a longer one is not known."""
        steps = [after[0] - before[0] for before, after in pairwise(self.samples[-8:])]
        return min(max(2.5 * median_low(steps), BRIEF_SILENCE), LONGEST_SILENCE) if steps else LONGEST_SILENCE

    def add(self, sample: Sample, heard: float) -> None:
        self.zeros = 0 if sample[0] else self.zeros + 1
        if self.zeros > 1 and math.isfinite(heard):
            sample = (heard, *sample[1:])
        samples, self.lag = self.samples, heard - sample[0]
        self.has_moved = self.has_moved or (bool(samples) and _differ(samples[0], sample))
        if self.static or (samples and sample[0] < samples[-1][0] - STEP_BACK):
            samples.clear()
            self.stepped_back = True
        at = bisect_left(samples, sample[:1])
        if at < len(samples) and samples[at][0] == sample[0]:
            samples[at] = sample
        else:
            insort(samples, sample, at)
        if samples[0][0] < sample[0] - 2 * _KEPT:
            del samples[: bisect_left(samples, (sample[0] - _KEPT,)) - 1]

    def pose(self, stamp: float, wait: Wait, warn: Callable[[str], None]) -> Array:
        """The parent from the child."""
        if not self.samples:
            raise self._late()
        if self.static:
            sample = self.samples[0]
        else:
            stamp += self._clock_offset(stamp, wait.heard, warn)
            sample = (
                self._within(stamp) if self._beyond(stamp) <= SAME_TIME else self._held(stamp, wait, warn)
            )
        return make_pose(sample[1:4], rotation_from_quaternion(sample[4:]))

    def _beyond(self, stamp: float) -> float:
        return max(self.samples[0][0] - stamp, stamp - self.samples[-1][0])

    def _clock_offset(self, stamp: float, heard: float, warn: Callable[[str], None]) -> float:
        """Messages that come together but are stamped far apart are on two clocks."""
        offset = heard - stamp - self.lag
        if not (abs(offset) > LONGEST_SILENCE and self._beyond(stamp) > LONGEST_SILENCE):
            return 0.0
        warn(
            f"The images' clock is {-offset:+.1f} s from that of {self}, so they are matched by time of "
            "arrival, which misplaces a moving camera: have the driver stamp images with ROS time"
        )
        return offset

    def _within(self, stamp: float) -> Sample:
        at = bisect_left(self.samples, (stamp - SAME_TIME,), hi=len(self.samples) - 1)
        before, after = self.samples[at - 1], self.samples[at]
        if at == 0 or after[0] <= stamp + SAME_TIME:
            return after
        if (gap := after[0] - before[0]) > BRIEF_SILENCE and _differ(before, after) and gap > self.reach:
            raise InputError(f"{self} has a gap at the image's stamp: check that it is published steadily")
        return tuple(_between(np.array(before), np.array(after), stamp))

    def _held(self, stamp: float, wait: Wait, warn: Callable[[str], None]) -> Sample:
        """Before the first sample or after the last, a frame that stood still there is taken to stay."""
        early = stamp < self.samples[0][0]
        nearest = self.samples[:2] if early else self.samples[:-3:-1]
        beyond, reach = self._beyond(stamp), self.reach
        is_slow = (len(nearest) == 2 and reach > BRIEF_SILENCE) or beyond > LONGEST_SILENCE
        may_learn = not early or len(nearest) == 1
        if may_learn and (
            wait.awaits == "all" or (wait.awaits == "news" and (self.has_moved or not is_slow))
        ):
            raise self._late()
        if _differ(nearest[0], nearest[-1]) or (self.has_moved and beyond > reach):
            if early:
                raise InputError(f"{self} starts after the image's stamp: start its publisher first")
            raise self._late()
        if beyond > reach:
            warn(
                f"{self} is silent at the images' stamps, and is taken to stand still as it has so far: if "
                "it does, publish it on /tf_static, or else check its publisher and its clock"
            )
        return nearest[0]

    def _late(self) -> LateTransformError:
        return LateTransformError(
            f"{self} does not reach the image's stamp: check that it is published, on the camera's clock, "
            f"or set `fixed_frame` to {self.child!r} if that frame stands still"
        )


def _differ(one: Sample, other: Sample) -> bool:
    return math.dist(one[1:], other[1:]) > 2e-4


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
