"""What a run turned down, each thing once however often it came up."""

from __future__ import annotations

import re

import msgspec

from ..scene.observation import Observation, Rectangle

MOST_REJECTIONS = 100  # and beyond them, those that stand at the end
_Kind = tuple[str, str]  # the target, and the reason less its measured values


class Rejected(msgspec.Struct, eq=False):
    target: str
    bbox: Rectangle | None
    reason: str
    first_frame: int
    count: int = 0
    standing: bool = False  # at the end, so the target is not met


class RejectionList:
    def __init__(self) -> None:
        self._listed: dict[Rejected, _Kind] = {}
        self._standing: dict[Rejected, _Kind] = {}
        self._total = 0

    def add(self, observation: Observation) -> None:
        before, self._standing = self._standing, {}
        for entry in before:
            entry.standing = False
        for rejection in observation.rejections:
            kind, bbox = (rejection.target, re.sub(r"[-+.\d]+", "", rejection.reason)), rejection.bbox
            if bbox is not None:
                bbox = int(bbox[0]), int(bbox[1]), int(bbox[2]), int(bbox[3])  # they may be NumPy's
            alike = (one for one, its in (self._listed | before).items() if its == kind)
            entry = next(
                (one for one in alike if _same_place(one.bbox, bbox)),
                Rejected(rejection.target, bbox, rejection.reason, observation.frame),
            )
            entry.count += 1
            self._total += 1
            if len(self._listed) < MOST_REJECTIONS:
                self._listed[entry] = kind
            if rejection.standing:
                entry.standing, self._standing[entry] = True, kind

    @property
    def entries(self) -> list[Rejected]:
        return list(self._listed | self._standing)

    @property
    def omitted(self) -> int:
        """Rejections that are in no entry's count."""
        return self._total - sum(entry.count for entry in self.entries)


def _same_place(a: Rectangle | None, b: Rectangle | None) -> bool:
    """They share half of the larger."""
    if a is None or b is None:
        return a is b
    width, height = (max(min(a[n] + a[n + 2], b[n] + b[n + 2]) - max(a[n], b[n]), 0) for n in (0, 1))
    return a == b or 2 * width * height > max(a[2] * a[3], b[2] * b[3])
