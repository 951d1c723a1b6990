"""What the target's uncovered pixels are: a thing that is back, a part that was missed, or something new."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..evolution.specimen import Specimen
from ..rendering.miss import miss_at
from ..scene.geometry import Array, transform
from ..segmentation.target import Target
from .acquisition import find_again
from .following import Follower
from .frame import Frame
from .search import is_within, scan, spacing_of, specimens_in, uncovered_cells
from .track import Track

_BETWEEN_SURVEYS, _DISMISSED_FOR, _CLUTTER_FOR = 0.15, 1.0, 10.0  # seconds


@dataclass(frozen=True, eq=False)
class Finding:
    specimen: Specimen
    touches: Track | None  # None for a new thing


class Lookout:
    """For one target."""

    def __init__(self, target: Target, frame: Frame, workspace: Sequence[float]) -> None:
        camera = frame.cameras[0]
        self.target, self.workspace, self.spacing = target, workspace, spacing_of(camera)
        self.dismissed: Array = np.zeros(
            (-(-camera.height // self.spacing), -(-camera.width // self.spacing)), np.uint8
        )
        self.surveyed = -math.inf
        # What is being modelled, or was clutter: where, and until when.
        self.taken: dict[Specimen, tuple[Array, float]] = {}

    def is_due(self, frame: Frame, tracks: Sequence[Track], covering: Array) -> bool:
        """At the start; when a track has just gone missing; and when the coarse grid meets something."""
        since = frame.stamp - self.surveyed
        if since == math.inf or any(t.presence != "seen" and t.seen_at >= self.surveyed for t in tracks):
            return True
        if since < _BETWEEN_SURVEYS:
            return False
        if since > _DISMISSED_FOR and since - frame.interval <= _DISMISSED_FOR:
            self.dismissed[:] = 0
        return scan(frame, self.target, covering, self.dismissed)

    def survey(
        self, frame: Frame, followers: Sequence[Follower], covering: Array, rng: np.random.Generator
    ) -> Iterator[Finding]:
        """Resumes the missing tracks that it finds, and yields the rest."""
        lattices = uncovered_cells(frame, self.target, covering)
        self.surveyed, self.dismissed = frame.stamp, cv2.dilate(lattices[0], np.ones((3, 3), np.uint8))
        self.taken = {specimen: place for specimen, place in self.taken.items() if place[1] > frame.stamp}
        for specimen in specimens_in(frame, self.target, lattices):
            missing = [follower for follower in followers if follower.track.presence != "seen"]
            missing.sort(key=lambda follower: math.dist(follower.last[:3, 3], specimen.centre))
            is_sliver = specimen.patches[0].thickness.max() < self.spacing
            if is_sliver or not is_within(self.workspace, frame, specimen):
                continue
            if any(
                find_again(follower, specimen, rng)
                for follower in missing[:3]
                if _might_be(follower, specimen)
            ):
                continue
            touched = next((f.track for f in followers if f.track.may_grow and _touches(f, specimen)), None)
            is_glimpse = any(_is_glimpse(follower, specimen) for follower in missing)
            if touched or not (self.target.single or is_glimpse or self._is_taken(frame, specimen)):
                yield Finding(specimen, touched)

    def take(self, frame: Frame, specimen: Specimen) -> None:
        """Do not yield this again for a while: it is being modelled, and may turn out to be clutter."""
        self.taken[specimen] = (transform(frame.pair.pose, specimen.centre), frame.stamp + _CLUTTER_FOR)

    def _is_taken(self, frame: Frame, specimen: Specimen) -> bool:
        centre = transform(frame.pair.pose, specimen.centre)
        return any(math.dist(centre, place) < 1.5 * other.radius for other, (place, _) in self.taken.items())


def _might_be(follower: Follower, specimen: Specimen) -> bool:
    """By size: in metres, or to one camera in pixels."""
    pixel = follower.pixel if follower.frame.setting.metric else specimen.pixel
    return 0.25 < specimen.radius / pixel / follower.radius < 2.2


def _is_glimpse(follower: Follower, specimen: Specimen) -> bool:
    """Whether it may be a piece of a hidden thing: smaller, and near where that was."""
    track = follower.track
    near = math.dist(follower.last[:3, 3], specimen.centre) < 3 * track.hints.radius
    return track.presence == "hidden" and near and specimen.radius < 0.8 * track.hints.radius


def _touches(follower: Follower, specimen: Specimen) -> bool:
    """In the left image, and at about its depth."""
    track, frame, patch = follower.track, follower.frame, specimen.patches[0]
    if track.presence != "seen":
        return False
    apart = math.dist(follower.last[:3, 3], specimen.centre) > 1.3 * (track.hints.radius + specimen.radius)
    adjacent = (
        miss_at(track.placed(frame.rig_from_fixed), patch.camera, patch.pixels).min() < 2.5 * patch.spacing
    )
    return bool(adjacent and not (apart and frame.setting.metric))
