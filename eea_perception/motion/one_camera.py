"""The states of a thing whose rise one camera judges from the pictures, since its model's range cannot."""

from __future__ import annotations

from ..scene.observation import Rectangle
from .displacement import Reading
from .history import Finding
from .phases import Phases

_RIM = 0.2  # of a rectangle's height: a foot within this of its top may be hidden behind it


class OneCameraPhases(Phases):
    """Lifts and their ends are the modeler's `Elevation`; slides are found as for any thing."""

    def update(self, now: Reading, held_back: bool) -> Finding | None:
        elevation = now.elevation
        assert elevation
        if not (elevation.is_aloft or self.state == "lifted"):
            return super().update(now, held_back or elevation.is_doubtful)
        self.history.add(now)
        self.shift = shift = self.meter.shift(self.anchor, now)
        self.peak = max(self.peak, shift.rise)
        if self.state != "lifted":
            self.state, self.left, self.on = "lifted", self.on, None
            evidence = {"rise": shift.rise, "across": shift.across, "limit": shift.rise_limit}
            return Finding("lift", elevation.since, {**evidence, "noise": shift.rise_noise})
        if elevation.is_aloft:
            return None
        peak = self.peak
        self._rest()
        if elevation.has_fallen:
            return Finding("drop", elevation.since, {"fall": peak - shift.rise})
        sign = "release" if elevation.level else "level"
        return Finding("place", elevation.since, {"sign": sign, "rise": shift.rise, "peak": peak})

    def _lift(self, now: Reading) -> Finding | None:
        return None


def shows_on(thing: Rectangle, other: Rectangle, is_raised: bool) -> bool:
    """Whether a thing's foot is on another in the picture. Before that it is lower; behind it, hidden."""
    x, y = thing[0] + thing[2] / 2, thing[1] + thing[3]
    down = (y - other[1]) / max(other[3], 1)
    return other[0] < x < other[0] + other[2] and (-_RIM if is_raised else _RIM) < down < 1 - _RIM / 2
