"""The tracks of one epoch, and what each needs to know of the others."""

from __future__ import annotations

from collections.abc import Iterator

from ..rendering.outline import polygons
from ..scene.geometry import Array
from ..segmentation.colour_table import ColourTable
from ..tracking.follower import Follower
from ..tracking.frame import Frame
from ..tracking.track import Bearing, Track, placed_together
from .contacts import touching_sets
from .splitting import divided
from .targets import EVERYTHING

_MOST_LOST = 16  # that are remembered
_TOUCHING = 5.0  # pixels
_NEVER_FOUND = 3.0  # seconds for a thing that moved while it was being modelled to be found again


class TrackList:
    def __init__(self, ids: Iterator[int]) -> None:
        self.ids = ids
        self.all: list[Track] = []
        self.met: set[str] = set()  # the targets that have found something
        self.latest: dict[str, int] = {}  # the id that each target last found
        self.muted: set[int] = set()  # the ids of those that are followed but not reported
        self._claims: dict[int, set[str]] = {}  # by id, the targets that name it besides its own
        self._bearings: dict[Track, Bearing] = {}  # in this frame

    def seen(self) -> list[Track]:
        return [track for track in self.all if track.is_seen]

    def present(self) -> list[Track]:
        return [track for track in self.all if not track.is_lost]

    def shown(self) -> list[Track]:
        return [t for t in self.all if (t.presence.announced or t.is_seen) and t.id not in self.muted]

    def named(self, target: str) -> list[Track]:
        return [t for t in self.all if target == t.appearance.spec or target in self._claims.get(t.id, ())]

    def claim(self, track: Track, target: str) -> None:
        """A target names a thing that is modelled already. It keeps its id."""
        if track.id in self.muted or track.appearance.spec.lower() in EVERYTHING:
            track.appearance.spec = target
        self.muted.discard(track.id)
        self._claims.setdefault(track.id, set()).add(target)
        self.met.add(target)
        self.latest[target] = track.id

    def unname(self, target: str) -> list[Track]:
        """Returns those that are left with no target."""
        self.met.discard(target)
        self.latest.pop(target, None)
        unnamed = []
        for track in self.named(target):
            others = self._claims[track.id] = self._claims.get(track.id, set()) - {target}
            if track.appearance.spec == target and others:
                track.appearance.spec = min(others)
            elif track.appearance.spec == target:
                unnamed.append(track)
        return unnamed

    def of(self, colour: ColourTable) -> list[Track]:
        return [track for track in self.all if track.appearance.table is colour]

    def alike(self, track: Track) -> list[Track]:
        """The others in sight whose pixels cannot be told from its own."""
        others = [other for other in self.all if other is not track and other.is_seen]
        return [other for other in others if track.mistakes(other)]

    def follower(self, track: Track, frame: Frame) -> Follower:
        near = self.alike(track) if track.appearance.table else []
        if near:
            bearing = self._bearing(track, frame)
            near = [
                other for other in near if bearing.may_overlap(self._bearing(other, frame), frame.baseline)
            ]
        return Follower(track, frame, placed_together(near, frame.rig_from_fixed))

    def outlines(self, frame: Frame) -> list[Array]:
        """In the left image."""
        placed = placed_together(self.present(), frame.rig_from_fixed)
        return polygons(placed, frame.cameras[0])

    def add(self, track: Track, frame: Frame) -> None:
        track.first_spans = {other.id: track.span_to(other) for other in self.alike(track)}
        self.all.append(track)
        self.latest[track.appearance.spec] = track.id
        self.separate(track, frame)

    def separate(self, track: Track, frame: Frame) -> None:
        """What touched only in the picture is several things, though they may yet prove to be joined."""
        if not frame.setting.metric or track.shape.name or not track.appearance.table:
            return
        sets = touching_sets(track.genes, _TOUCHING * self.follower(track, frame).pixel)
        if len(sets) > 1:
            pieces = self.divide(track, sets, frame)
            for piece in pieces[1:]:
                piece.first_spans = {
                    other.id: piece.span_to(other) for other in pieces if other.id < piece.id
                }

    def divide(self, track: Track, sets: list[list[int]], frame: Frame) -> list[Track]:
        pieces, at = divided(track, sets, self.ids, frame.eyes), self.all.index(track)
        self.all[at : at + 1] = pieces
        if track.id in self.muted:
            self.muted.update(piece.id for piece in pieces)
        for piece in pieces:
            piece.shape.evolve_after = frame.stamp + piece.shape.evolve_wait
            self.follower(piece, frame).look_again(10.0)
        return pieces

    def remove(self, tracks: list[Track]) -> None:
        self.all = [track for track in self.all if track not in tracks]

    def end_frame(self, stamp: float) -> None:
        """Forget those not seen since they were modelled, and all but the latest of the lost."""
        self._bearings.clear()
        missing = [track for track in self.all if not track.is_seen]
        if missing:
            lost = sorted((t for t in missing if t.is_lost), key=lambda track: -track.presence.seen_at)
            never_found = [
                t for t in missing if not t.presence.announced and stamp - t.presence.seen_at > _NEVER_FOUND
            ]
            self.remove(lost[_MOST_LOST:] + never_found)

    def _bearing(self, track: Track, frame: Frame) -> Bearing:
        if track not in self._bearings:
            self._bearings[track] = track.bearing_from(frame.eye)
        return self._bearings[track]
