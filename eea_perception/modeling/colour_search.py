"""What the target's uncovered pixels are: a thing that is back, a part that was missed, or something new."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..evolution.silhouette import Patch, Silhouette
from ..rendering.miss import miss_at
from ..scene.geometry import Array, transform
from ..segmentation.colour_table import ColourTable
from ..segmentation.masks import bounds_round, values_at
from ..segmentation.plain_things import PlainThing
from ..tracking.follower import Follower
from ..tracking.frame import Frame
from ..tracking.track import Track
from .acquisition import UNKNOWN_RANGE, find_again, why_left_out
from .agenda import Agenda
from .colour_patches import joined_behind, scan, silhouettes_in, uncovered_cells

_BETWEEN_SURVEYS, _DISMISSED_FOR, _CLUTTER_FOR = 0.15, 1.0, 10.0  # seconds


@dataclass(frozen=True, eq=False)
class Finding:
    silhouette: Silhouette
    touches: Track | None  # None for a new thing


class ColourSearch:
    """For one colour. Unless the user has `named` it, new things are taken only if they are `wanted`."""

    dismissed: Array  # cells of the lattice that the last survey dealt with

    def __init__(
        self, target: ColourTable, workspace: Sequence[float], agenda: Agenda, named: bool = True
    ) -> None:
        self.target, self.workspace, self._named = target, workspace, named
        self.wanted: list[PlainThing] = []
        self.agenda, self.surveyed = agenda, -math.inf
        # What is being modelled, or was clutter: where, and until when.
        self.taken: dict[Silhouette, tuple[Array, float]] = {}

    def is_due(self, frame: Frame, tracks: Sequence[Track], covering: Array) -> bool:
        """At the start; when a track has just gone missing; and when the coarse grid meets something."""
        since = frame.stamp - self.surveyed
        if (
            since == math.inf
            or self.wanted
            or any(not t.is_seen and t.presence.seen_at >= self.surveyed for t in tracks)
        ):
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
        self.taken = {silhouette: place for silhouette, place in self.taken.items() if place[1] > frame.stamp}
        silhouettes, unmatched = silhouettes_in(frame, self.target, lattices)
        wanted, self.wanted = self.wanted, []
        for cover in (thing.cover for thing in wanted if len(thing.cover)):
            silhouettes = joined_behind(cover, silhouettes, frame, self.target)

        def is_wanted(patch: Patch) -> bool:
            return self._named or any(values_at(one.mask, patch.pixels).mean() > 0.1 for one in wanted)

        for patch in filter(is_wanted, unmatched):
            self.agenda.reject(
                self.target.spec, bounds_round(patch.pixels), UNKNOWN_RANGE[frame.depth is not None]
            )
        for silhouette in silhouettes:
            missing = [follower for follower in followers if not follower.track.is_seen]
            missing.sort(key=lambda follower: math.dist(follower.last[:3, 3], silhouette.centre))
            is_sliver = silhouette.patches[0].thickness.max() < silhouette.patches[0].spacing
            if is_sliver:
                continue
            if reason := why_left_out(self.workspace, frame, silhouette):
                self.agenda.reject(self.target.spec, silhouette.bounds, reason)
                continue
            if any(
                find_again(follower, silhouette, rng)
                for follower in missing[:3]
                if _might_be(follower, silhouette)
            ):
                continue
            touched = next((f.track for f in followers if _touches(f, silhouette)), None)
            is_glimpse = any(_is_glimpse(follower, silhouette) for follower in missing)
            is_new = is_wanted(silhouette.patches[0]) and not (
                is_glimpse or self._is_taken(frame, silhouette)
            )
            if touched or is_new:
                yield Finding(silhouette, touched)

    def take(self, frame: Frame, silhouette: Silhouette) -> None:
        """Do not yield this again for a while: it is being modelled, and may turn out to be clutter."""
        self.taken[silhouette] = (transform(frame.pair.pose, silhouette.centre), frame.stamp + _CLUTTER_FOR)

    def _is_taken(self, frame: Frame, silhouette: Silhouette) -> bool:
        centre = transform(frame.pair.pose, silhouette.centre)
        return any(math.dist(centre, place) < 1.5 * other.radius for other, (place, _) in self.taken.items())


def _might_be(follower: Follower, silhouette: Silhouette) -> bool:
    """By size: in metres, or to one camera in pixels."""
    pixel = follower.pixel if follower.frame.setting.metric else silhouette.pixel
    return 0.25 < silhouette.radius / pixel / follower.radius < 2.2


def _is_glimpse(follower: Follower, silhouette: Silhouette) -> bool:
    """Whether it may be a piece of a hidden thing: smaller, and near where that was."""
    track = follower.track
    near = math.dist(follower.last[:3, 3], silhouette.centre) < 3 * track.shape.hints.radius
    return track.presence.state == "hidden" and near and silhouette.radius < 0.8 * track.shape.hints.radius


def _touches(follower: Follower, silhouette: Silhouette) -> bool:
    """In the left image, and at about its depth."""
    track, frame, patch = follower.track, follower.frame, silhouette.patches[0]
    if not track.is_seen:
        return False
    apart = math.dist(follower.last[:3, 3], silhouette.centre) > 1.3 * (
        track.shape.hints.radius + silhouette.radius
    )
    adjacent = (
        miss_at(track.placed(frame.rig_from_fixed), patch.camera, patch.pixels).min() < 2.5 * patch.spacing
    )
    return bool(adjacent and not (apart and frame.setting.metric))
