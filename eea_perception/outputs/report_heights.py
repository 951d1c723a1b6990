"""For the report: how high each object is in each frame, and the frame at the top of each lift."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..scene.geometry import Array
from .lift_log import LiftLog
from .report_samples import Album, Moment

if TYPE_CHECKING:
    from ..perception import Result

MOST_LIFTS = 200


class Heights:
    """In the air, an object's own `height`, as in lifts.csv. Otherwise that is 0, and would hide a rise that
    was never told as a lift, so it is measured from where the object was first seen or last set down."""

    def __init__(self) -> None:
        self._homes: dict[int, Array] = {}
        self._epoch: int | None = None

    def of(self, result: Result) -> dict[int, float]:
        """Of the objects that are not lost."""
        observation, heights = result.observation, {}
        earlier = self._homes if observation.epoch == self._epoch else {}
        self._homes, self._epoch = {}, observation.epoch
        for thing in result.structure.objects:
            height, place = thing.height, thing.pose[:3, 3]
            if thing.state not in ("lifted", "falling") and (thing.state != "lost" or thing.id in earlier):
                home = self._homes[thing.id] = earlier.get(thing.id, place.copy())
                height = (place - home) @ observation.setting.up
            if thing.state != "lost":
                heights[thing.id] = round(float(height), 4)
        return heights


class Peaks:
    """Has the album keep the top of each of the first lifts, and of the highest of all."""

    def __init__(self, log: LiftLog, album: Album) -> None:
        self._log, self._album = log, album
        self._tops: dict[int, Moment] = {}  # so far, by the place in the log of each lift under way
        self._kept: dict[int, int] = {}  # by that place, the number of its shot
        self._highest: tuple[int, Moment] | None = None

    @property
    def highest(self) -> int | None:
        """The number of its shot."""
        return self._highest[1].number if self._highest else None

    def add(self, moment: Moment) -> None:
        lifts = self._log.lifts
        for place in self._log.add(moment.result, moment.time):
            if place < MOST_LIFTS:
                self._tops[place] = moment
            best = self._highest[0] if self._highest else place
            if best == place or lifts[place].peak_height > lifts[best].peak_height:
                self._highest = place, moment
        for place in self._tops.keys() - self._log.under_way.keys():
            self._keep(place, self._tops.pop(place))

    def close(self) -> None:
        for place, moment in (*self._tops.items(), *filter(None, [self._highest])):
            self._keep(place, moment)

    def listed(self) -> list[dict[str, Any]]:
        fields = ("object", "seconds", "peak_height", "duration", "ended_by")
        return [
            {"shot": shot, **{field: getattr(self._log.lifts[place], field) for field in fields}}
            for place, shot in sorted(self._kept.items())
        ]

    def _keep(self, place: int, moment: Moment) -> None:
        self._album.keep(moment)
        self._kept[place] = moment.number
