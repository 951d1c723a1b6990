"""Which objects a run had, and what became of those that frames no longer list."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

import numpy as np

from ..physics.bodies import observed_bodies
from ..scene.structure import Object
from .summary import Departure

if TYPE_CHECKING:
    from ..perception import Result


class Roster:
    """No event says that an object has become part of another, or was withdrawn: it is just not listed."""

    def __init__(self) -> None:
        self.departures: dict[int, Departure] = {}  # by object, until it comes back
        self.incomplete: set[int] = set()  # wholes that this frame lists without a piece of theirs
        self._last: Result | None = None
        self._listed: dict[int, Object] = {}
        self._seen: set[int] = set()  # in this epoch, since ids may be used again in the next
        self._merged: dict[int, tuple[int, ...]] = {}  # in this epoch, each with the parts that it had
        self._earlier = 0  # objects of other epochs

    @property
    def count(self) -> int:
        """Those that became one count as one."""
        return self._earlier + len(self._seen) - len(self._merged)

    def holder(self, number: int) -> int:
        """The object that this frame lists it as, or as a piece of."""
        while number in self._merged and number not in self._listed:
            number = cast(int, self.departures[number].into)
        return number

    def add(self, result: Result, seconds: float) -> None:
        last, self._last = self._last or result, result
        before, self._listed = self._listed, {thing.id: thing for thing in result.structure.objects}
        afresh = last.observation.epoch != result.observation.epoch
        if afresh:
            self._earlier, self._seen, self._merged = self.count, set(), {}
        self._admit()
        owners = {part: thing.id for thing in self._listed.values() for part in thing.parts}
        for thing in before.values():
            if thing.id in self._listed or thing.id in self._merged or thing.state == "lost":
                continue
            departure = Departure(thing.id, result.observation.frame, round(seconds, 3), "reset")
            if not afresh:
                departure.into = _owner(thing.parts, owners, _engulfing(thing, last, result))
                departure.cause = "withdrawn" if departure.into is None else "merged"
            if departure.into is not None:
                self._merged[thing.id] = thing.parts
            self.departures[thing.id] = departure
        for number in self._merged.keys() - self._listed.keys():  # its whole may have split, or merged too
            self.departures[number].into = _owner(self._merged[number], owners, self.holder(number))

    def _admit(self) -> None:
        """A whole that goes out of sight is listed in pieces again, though nothing has shown them to part."""
        self.incomplete = set()
        self._seen.update(self._listed)
        for number in self.departures.keys() & self._listed.keys():
            into = self.departures[number].into if number in self._merged else None
            if into in self._listed and "lost" in (self._listed[number].state, self._listed[into].state):
                self.incomplete.add(into)
            else:
                self._merged.pop(number, None)
                del self.departures[number]


def _owner(parts: tuple[int, ...], owners: dict[int, int], otherwise: int | None) -> int | None:
    return next((owners[part] for part in parts if part in owners), otherwise)


def _engulfing(thing: Object, last: Result, result: Result) -> int | None:
    """The object whose new shape has grown over it, keeping none of its parts."""
    groups = last.observation.groups
    own = [tracked.part for group in groups for tracked in group.parts if tracked.id in thing.parts]
    if not own:
        return None
    centres = np.array([part.position for part in own])

    def holds(of: Result) -> set[int]:
        bodies = observed_bodies(of.observation, of.structure)
        return {
            body.id for body in bodies if (np.min([p.distance(centres) for p in body.parts], 0) < 0).all()
        }

    # What held it already, as a bowl may, has not taken it over.
    return min(holds(result) - holds(last), default=None)
