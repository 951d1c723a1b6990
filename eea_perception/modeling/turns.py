"""Which things a live modeler looks for in a frame. Searching for hidden ones is dear, and can wait."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..tracking.frame import Frame
from ..tracking.track import Track

_FRESH = 0.2  # seconds for which a thing that went out of sight may only have been blurred
_LONGEST_WAIT = 0.15  # seconds between searches
_QUIET = 2  # looks in a frame, after which it has no room for a search


class Turns:
    def __init__(self) -> None:
        self._last: dict[Track, float] = {}  # when each had its turn

    def of(self, tracks: Sequence[Track], frame: Frame) -> Iterator[Track]:
        """Each must be followed before the next is asked for, since what it cost decides who else goes."""
        last = self._last = {track: self._last.get(track, frame.stamp) for track in tracks}
        for track in sorted(last, key=lambda track: (_can_wait(track, frame), last[track])):
            is_due = frame.looks < _QUIET or frame.stamp > last[track] + _LONGEST_WAIT
            if is_due or not _can_wait(track, frame):
                last[track] = frame.stamp
                yield track


def _can_wait(track: Track, frame: Frame) -> bool:
    presence = track.presence
    is_long_hidden = not track.is_seen and frame.stamp > presence.seen_at + _FRESH
    return is_long_hidden and not (presence.gripped or track.appearance.table)
