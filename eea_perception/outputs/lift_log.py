"""Each lift of a run, from its event to its end."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ..scene.structure import Event
from .roster import Roster
from .summary import Lift

if TYPE_CHECKING:
    from ..perception import Result


class LiftLog:
    """A lift goes on with the whole that its object becomes part of."""

    def __init__(self, lifts: list[Lift], recording: str, roster: Roster) -> None:
        """It appends to `lifts`. The `roster` is to be given each frame first."""
        self.lifts, self._recording, self._roster = lifts, recording, roster
        self.under_way: dict[int, Lift] = {}  # by place in `lifts`
        self._epoch: int | None = None

    def add(self, result: Result, seconds: float) -> list[int]:
        """Returns the places of the lifts that are higher in this frame than in any before."""
        observation, higher = result.observation, []
        things = {thing.id: thing for thing in result.structure.objects}
        afresh, self._epoch = observation.epoch != self._epoch, observation.epoch
        for place, lift in list(self.under_way.items()):
            if afresh or not (thing := things.get(self._roster.holder(lift.object))):
                self.under_way.pop(place).ended_by = "reset" if afresh else "lost"
                continue
            lift.duration = round(observation.stamp - lift.onset, 3)
            if (height := round(float(thing.height), 4)) > lift.peak_height:
                lift.peak_height = height
                higher.append(place)
        for event in result.events:
            if event.type == "lift":
                higher.append(len(self.lifts))
                self._begin(event, seconds, observation.setting.metric)
            elif event.type in ("place", "drop", "lost"):
                self._end(event, event.type)
        return higher

    def _begin(self, event: Event, seconds: float, metric: bool) -> None:
        since = float(event.stamp - event.onset)
        lift = self.under_way[len(self.lifts)] = Lift(
            input=self._recording,
            object=int(event.object),
            onset=round(float(event.onset), 6),
            seconds=round(seconds - since, 3) + 0.0,
            peak_height=round(float(event.height), 4),
            duration=round(since, 3),
            ended_by="end",
            metric=metric,
        )
        self.lifts.append(lift)

    def _end(self, event: Event, ending: Literal["place", "drop", "lost"]) -> None:
        for place, lift in list(self.under_way.items()):
            if self._roster.holder(lift.object) == event.object:
                lift.ended_by, lift.duration = ending, round(max(float(event.onset) - lift.onset, 0.0), 3)
                del self.under_way[place]
