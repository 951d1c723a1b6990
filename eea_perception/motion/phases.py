"""One thing's state, and the events that lead from one state to the next."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ..scene.structure import State
from ..scene.vectors import dot, minus, plus, split, trace
from .displacement import STIR, Meter, Reading
from .falls import fall_in_flight, fall_in_hindsight
from .history import Dwell, Finding, History

Bearer = Literal["ground"] | int | None

FAR = 3.0  # limits: beyond this a displacement is no error of tracking
SETTLE, SETTLE_SLOWLY = 0.2, 0.5  # seconds of stillness that end a motion, and a slow one
PROVEN_REST = 2.0  # seconds at one height after which a thing on nothing known is taken to be borne
SLOW_FRAME = 0.12  # seconds between sights in which a whole short motion can pass unseen
AVERAGED = 8  # sights that fix a resting place
QUIET_FRAMES = 8  # a thing that plainly rests is measured in full in two frames out of this many
LEVEL_PLANE = 0.02  # the slope that a measured plane may be off by
RELEASE = 0.08  # share of the outline that an opening hand uncovers


class Phases:
    """`home` is where it last rested. `anchor` is what a rise is measured from: it follows a slide."""

    def __init__(self, reading: Reading, meter: Meter, bearer: Callable[[], Bearer], in_hand: bool) -> None:
        self.meter, self.bearer = meter, bearer
        self.history = History([reading])
        self.on: Bearer = None
        self.begin("unknown")
        self.in_hand = in_hand

    def begin(self, state: State, reading: Reading | None = None) -> None:
        """Start afresh from a reading, by default the latest."""
        reading = reading or self.history[-1]
        self.state, self.home, self.anchor = state, reading, reading
        self.history[:] = [reading]
        self.still, self.level, self.stride = Dwell(reading), Dwell(reading), Dwell(reading)
        self.shift = self.meter.shift(reading, reading)
        self.borne = state == "resting"  # something bears it, known or not, so it can be lifted
        self.in_hand = False  # it has been aloft since it was first seen, so time proves nothing
        self.quiet = 0
        self.sights, self.rising, self.leaving, self.peak = 1, 0, 0, 0.0
        self.left: Bearer = None  # what it was lifted from

    def survey(self) -> None:
        """Find what it stands on."""
        if self.state in ("lifted", "falling"):
            return
        self.on = self.bearer()
        if self.state == "unknown" and self.on is not None and len(self.history) == 1:
            self.begin("resting")
        if self.on is None and self.state != "unknown" and self.meter.setting.support is None:
            self.on = "ground"

    @property
    def displaced(self) -> bool:
        return self.state in ("sliding", "lifted", "falling") or self.shift.size > 1

    def follow_suit(self, other: Phases) -> None:
        """End a lift as another group of the same object just has."""
        if self.state == "lifted" and other.state == "falling":
            self.state = "falling"
        elif self.state == "lifted":
            self._rest()

    @property
    def height(self) -> float:
        return self.shift.rise if self.state in ("lifted", "falling") else 0.0

    @property
    def moving(self) -> bool:
        return self.displaced or self.shift.size > 0.5

    def update(self, now: Reading, held_back: bool) -> Finding | None:
        """Take the next reading. `held_back` says that its motion may not be that of one free thing."""
        self.history.add(now)
        self.quiet = self.quiet + 1 if self._is_quiet(now) else 0
        if self.quiet % QUIET_FRAMES > 1:
            self.still.since = self.level.since = now
            return None
        self.shift = self.meter.shift(self.anchor, now)
        if self.state == "resting" and self.shift.size < 0.5:
            if self.shift.slack < STIR * self.meter.floor:
                self._stay(now)
                return None
            self.sights = max(self.sights, 2)
        self._time_stillness(now)
        if self.state == "lifted":
            return self._while_lifted(now)
        if self.state == "falling":
            if self.level.lasted(SETTLE):
                self._rest()
            return None
        if self.in_hand:
            return self._while_in_hand(now)
        if self.state == "unknown" and self._while_unknown(now):
            return None
        return self._moved_unseen(now) if held_back else self._while_borne(now)

    def _is_quiet(self, now: Reading) -> bool:
        settled = self.state == "resting" and self.sights >= AVERAGED and now.view is self.anchor.view
        return settled and self._distance(now) < STIR * self.meter.floor

    def _stay(self, now: Reading) -> None:
        self.rising = self.leaving = 0
        self.still.since = self.level.since = now
        if self.sights > 2 and len(self.history) > 3:
            self.meter.learn(*self.history[-3:])
        if trace(now.covariance) < trace(self.anchor.covariance) / 4:
            self.anchor = self.home = replace(self.anchor, covariance=now.covariance, visible=now.visible)
        if self.sights < AVERAGED:
            self.sights += 1
            mean = plus(self.anchor.position, minus(now.position, self.anchor.position), 1 / self.sights)
            self.anchor = self.home = replace(self.anchor, position=mean, pose=now.pose, view=now.view)

    def _time_stillness(self, now: Reading) -> None:
        meter, since = self.meter, self.level.since
        rise = dot(minus(now.position, since.position), meter.up)
        self.level.update(now, meter.shows(abs(rise), meter.up, since, now))
        # Depth is far noisier than the rest, and would hide a plain motion across the image.
        since = self.still.since
        step = minus(now.position, since.position)
        depth = dot(step, meter.ray)
        moved = meter.shows(*split(plus(step, meter.ray, -depth)), since, now)
        self.still.update(now, moved or meter.shows(abs(depth), meter.ray, since, now))

    def _rest(self) -> None:
        self.begin("resting")
        self.sights = 2
        self.survey()

    def _while_in_hand(self, now: Reading) -> Finding | None:
        """Its lift was not seen, but its end is told."""
        if fall := fall_in_flight(self.history, self.meter):
            self.state, self.in_hand = "falling", False
            return fall
        if not self.level.lasted(SETTLE, SETTLE_SLOWLY) or (self.bearer() is None and not now.is_borne):
            return None
        if self.shift.size < 1:  # it stands on something that has been modelled since
            self._rest()
            return None
        return self._end_with({"sign": "contact", "rise": self.shift.rise})

    def _end_with(self, evidence: dict[str, float | str]) -> Finding:
        ending = fall_in_hindsight(self.history, self.meter) or Finding(
            "place", self.level.since.stamp, evidence
        )
        self._rest()
        return ending

    def lift_unseen(self, before: Reading, now: Reading) -> Finding | None:
        """After a gap in the frames: what rested before it, and is now in the air, has been lifted."""
        meter, shift = self.meter, self.meter.shift(before, now)
        allowed = 2 * shift.rise_limit + meter.slope * shift.across + meter.tipping_doubt(before, now)
        if not meter.setting.metric or meter.clearance(before, now) < allowed or self.bearer() is not None:
            return None
        left = self.on
        self.begin("lifted", before)
        self.history.add(now)
        self.shift, self.left, self.on, self.peak = shift, left, None, shift.rise
        evidence = {"rise": shift.rise, "across": shift.across, "limit": shift.rise_limit}
        return Finding(
            "lift", before.stamp, {**evidence, "noise": shift.rise_noise, "unseen": now.stamp - before.stamp}
        )

    def _while_unknown(self, now: Reading) -> bool:
        """Whether it is still in doubt that anything bears it."""
        if self.level.lasted(SETTLE, SETTLE_SLOWLY):
            open_ground = self.meter.setting.support is None and self.still.lasted(SETTLE, SETTLE_SLOWLY)
            looked = self.level.frames % 4 == 1
            if (
                open_ground
                or now.is_borne
                or self.still.lasted(PROVEN_REST, 0)
                or (looked and self.bearer() is not None)
            ):
                self._rest()
                return True
        if self.level.lasted(PROVEN_REST, 0):  # as on a belt: it has been sliding since it was first level
            self.state, self.borne = "resting", False
        if not self.borne and (self.still.lasted(SETTLE_SLOWLY, 0) or self.state == "resting"):
            self.borne, self.anchor, self.sights = True, self.level.since, AVERAGED
            return True
        return not self.borne

    def _while_borne(self, now: Reading) -> Finding | None:
        shift, meter = self.shift, self.meter
        allowed = shift.rise_limit + meter.slope * shift.across
        # Where tipping explains much of the rise, an error in the tilt or the shape may explain the rest.
        risen = shift.rise > allowed and meter.clearance(
            self.anchor, now
        ) > 0.4 * allowed + 0.3 * shift.rise + meter.tipping_doubt(self.anchor, now)
        risen = risen and meter.rises_in_view(self.anchor, now)
        self.rising = self.rising + 1 if risen else 0
        if risen:
            return self._lift(now)
        if self.state == "sliding" and (fall := fall_in_flight(self.history, meter)):
            self.state, self.on = "falling", None
            return fall
        if shift.rise < -FAR * allowed and meter.clearance(self.anchor, now) < -FAR * allowed:
            self.begin("unknown")
            self.on = None
            return None
        if self.state == "resting":
            return self._slide(now) or self._moved_unseen(now)
        self._follow(now)
        return None

    def _confirmed(self, frames: int, now: Reading) -> bool:
        return frames >= (2 if now.unseen > 0.06 else 3)

    def _lift(self, now: Reading) -> Finding | None:
        shift, anchor, up = self.shift, self.anchor, self.meter.up
        has_touched = self.on == "ground" and self.meter.setting.support is not None
        if self.sights == 1 and self.state == "resting" and not has_touched:  # it was never seen to stay
            self.begin("unknown")
            self.on = None
        if not self._confirmed(self.rising, now):
            return None

        def rise(reading: Reading) -> float:
            return dot(minus(reading.position, anchor.position), up)

        if leap := self.history.leap(rise):
            clear = shift.rise > 2 * shift.rise_limit + 0.5 * shift.across
            if not (leap.unseen > SLOW_FRAME and clear and self.bearer() is None):
                return self._moved_unseen(now)
        self.state, self.left, self.on, self.peak = "lifted", self.on, None, shift.rise
        evidence = {"rise": shift.rise, "across": shift.across, "limit": shift.rise_limit}
        return Finding("lift", self.history.onset(rise), {**evidence, "noise": shift.rise_noise})

    def _slide(self, now: Reading) -> Finding | None:
        shift = self.shift
        # Early on it must be plainly level, or a slanting lift would begin with a slide.
        leeway = min(0.25 * shift.across / shift.across_limit, 1.0) * shift.rise_limit
        gone = shift.across > 1.5 * shift.across_limit
        gone = gone and abs(shift.rise) < leeway + self.meter.slope * shift.across
        self.leaving = self.leaving + 1 if gone else 0
        if not self._confirmed(self.leaving, now) or self.history.leap(self._distance):
            return None
        if isinstance(below := self.bearer(), int) and below != self.on:  # it hopped onto another thing
            return None
        onset = self.history.onset(self._distance)
        self.state, self.stride = "sliding", Dwell(replace(now, stamp=onset))
        self._follow(now)
        evidence = {"across": shift.across, "rise": shift.rise, "limit": shift.across_limit}
        return Finding("slide", onset, {**evidence, "noise": shift.across_noise})

    def _distance(self, reading: Reading) -> float:
        return math.dist(reading.position, self.anchor.position)

    def _follow(self, now: Reading) -> None:
        """Bring the anchor along, rising no faster than a level path may seem to."""
        shift, most = self.shift, self.meter.slope * self.shift.across
        strode = shift.across > shift.across_limit
        self.stride.update(now, strode)
        if strode:
            excess = shift.rise - max(-most, min(shift.rise, most))
            self.anchor = replace(
                now, position=plus(now.position, self.meter.up, -excess), pose=self.anchor.pose
            )
            self.on = self.bearer() or (self.on if self.on == "ground" else None)
        elif self.state == "sliding" and self.stride.lasted(2 * SETTLE) and self.still.lasted(SETTLE, 0):
            self._rest()

    def _moved_unseen(self, now: Reading) -> Finding | None:
        """Settle a thing that is still again after it tipped or leapt, or after the camera moved."""
        shift, meter = self.shift, self.meter
        if not self.still.lasted(SETTLE, SETTLE_SLOWLY):
            return None
        if shift.size < FAR:
            lag = now.view.lag(meter.range, meter.parameters)
            if shift.size < 1 and 4 * lag < STIR * meter.floor < shift.slack:
                self.begin(self.state)
                self.sights = 2
            return None
        leap, distance = self.history.leap(self._distance), self._distance(now)
        level = meter.clearance(self.anchor, now) < shift.rise_limit + meter.slope * shift.across
        self.begin("resting" if level else "unknown")
        self.survey()
        if leap is None:
            return None
        return Finding("change", leap.stamp - leap.unseen, {"parameter": "position", "by": distance})

    def _while_lifted(self, now: Reading) -> Finding | None:
        shift = self.shift
        self.peak = max(self.peak, shift.rise)
        if self.peak - shift.rise < 0.4 * shift.rise_limit:
            return None
        if fall := fall_in_flight(self.history, self.meter):
            self.state = "falling"
            return fall
        stopped = self.still.lasted(SETTLE, SETTLE_SLOWLY) or self.level.lasted(
            SETTLE_SLOWLY, 2 * SETTLE_SLOWLY
        )
        sharp = shift.rise_limit < 0.8 * self.peak
        if not (stopped and sharp and (sign := self._sign_of_support(now))):
            return None
        return self._end_with({"sign": sign, "rise": shift.rise, "peak": self.peak})

    def _sign_of_support(self, now: Reading) -> str | None:
        """Why a lifted thing that has stopped is not merely being held."""
        shift, meter, support = self.shift, self.meter, self.meter.setting.support
        tolerance = min(max(0.15 * self.peak, 0.6 * shift.rise_limit), 1.2 * shift.rise_limit)
        if support and self.left == "ground":
            clearance = meter.clearance(self.anchor, now, support.normal.tolist())
            back = clearance < tolerance + LEVEL_PLANE * shift.across
        else:
            clearance, tolerance = meter.clearance(self.anchor, now), tolerance + meter.slope * shift.across
            wide = not isinstance(self.left, int) or shift.across < meter.form.radius
            back = wide and clearance < tolerance and (support is None or clearance > -tolerance)
        if back:
            return "level"
        # Contact is judged loosely, so after a small lift it cannot show a return to the same thing.
        # Nor can it tell a pause on the way over a thing, before much of a descent.
        has_come_down = self.peak - shift.rise > 2 * shift.rise_limit or self.still.lasted(SETTLE_SLOWLY, 0)
        if has_come_down and self.bearer() not in (
            None,
            self.left if self.peak < 2 * FAR * shift.rise_limit else None,
        ):
            return "contact"
        if has_come_down and now.is_borne:
            return "contact"
        uncovered = min(reading.visible for reading in self.history[-3:])
        released = uncovered > max(self.still.since.visible + RELEASE, self.home.visible - RELEASE / 2)
        return "release" if released and self.still.lasted(SETTLE_SLOWLY, 0) else None
