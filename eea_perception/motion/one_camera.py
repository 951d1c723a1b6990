"""The states of a thing whose rise one camera judges from the pictures, since its model's range cannot."""

from __future__ import annotations

from ..scene.observation import Elevation, Rectangle
from ..scene.vectors import dot, minus
from .displacement import Reading
from .history import Finding
from .phases import Phases

_RIM = 0.2  # of a rectangle's height: a foot within this of its top may be hidden behind it


class OneCameraPhases(Phases):
    """Lifts and their ends are the modeler's `Elevation`; slides are found as for any thing."""

    _told: float | None = None  # the onset of the last lift
    _height = 0.0

    @property
    def height(self) -> float:
        return self._height if self.state == "lifted" else 0.0

    def is_behind(self, elevation: Elevation) -> bool:
        """Whether a lift is yet to be told, as of a thing that was followed through kept frames."""
        return elevation.left_at != self._told

    def update(self, now: Reading, held_back: bool) -> Finding | None:
        elevation = now.elevation
        assert elevation
        if self.state != "lifted" and not self.is_behind(elevation):
            self.state = "lifted" if elevation.is_aloft else self.state  # it has been found again
            # What rises seems to go away, so that is no slide while it is in doubt.
            held_back |= (
                elevation.is_doubtful and dot(minus(now.position, self.anchor.position), self.meter.ray) > 0
            )
            if self.state == "lifted":
                return None
            finding = super().update(now, held_back)
            if self.displaced:  # it may have been moved too quickly for its lift to show
                self.survey()
            return finding
        self.history.add(now)
        self.shift, self._height = self.meter.shift(self.anchor, now), elevation.height
        if self.state != "lifted" and elevation.left_at is not None:
            self.state, self.left, self.on, self._told = "lifted", self.on, None, elevation.left_at
            return Finding("lift", elevation.left_at, {"rise": self._height, "across": self.shift.across})
        if elevation.is_aloft:
            return None
        self._rest()
        if elevation.has_fallen:
            return Finding("drop", elevation.landed_at, {"fall": self._height - elevation.level})
        sign = "release" if elevation.level else "level"
        return Finding(
            "place", elevation.landed_at, {"sign": sign, "rise": elevation.level, "peak": self._height}
        )

    def _lift(self, now: Reading) -> Finding | None:
        return None


def shows_on(thing: Rectangle, other: Rectangle, is_raised: bool) -> bool:
    """Whether a thing's foot is on another in the picture. Before that it is lower; behind it, hidden."""
    x, y = thing[0] + thing[2] / 2, thing[1] + thing[3]
    down = (y - other[1]) / max(other[3], 1)
    is_over = other[0] < x < other[0] + other[2] and other[2] > thing[2] / 2
    return is_over and (-_RIM if is_raised else _RIM) < down < 1 - _RIM / 2
