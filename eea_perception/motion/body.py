"""All that is known of one group."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..parameters.motion import MotionParameters
from ..scene.contact import Solid, stands_on, touch
from ..scene.geometry import Array, inverse, make_pose, rotation_from_vector
from ..scene.observation import Elevation, Group, Observation
from ..scene.parts import Part, Shape
from ..scene.structure import State, Vector
from ..scene.vectors import ZERO, Rows, angle_between, carried, dot, minus, plus, split
from .changes import TURN, Growing, Turning
from .displacement import Meter, Reading
from .form import Form
from .history import Finding
from .one_camera import OneCameraPhases, shows_on
from .phases import Bearer, Phases
from .rigidity import VOTES, Rigidity
from .viewpoint import Viewpoint

SETTLING = 3
MOSTLY_SEEN = 0.6  # of a thing


class Body:
    """`others` is the live mapping of all bodies, in which it looks for what it stands on."""

    def __init__(
        self,
        group: Group,
        observation: Observation,
        view: Viewpoint,
        others: Mapping[int, Body],
        parameters: MotionParameters,
    ) -> None:
        self.id, self.others = group.id, others
        self.group, self.form, self.meter = group, Form(group), Meter(parameters)
        self.first_volume = self.form.volume  # ranks it within an object, whatever shape it gets later
        self.offset: Vector = ZERO  # keeps the position smooth where a better shape moves the centre
        self.stamp = observation.stamp
        self._solids: list[Solid] = []
        self.now = self._read(group, observation, view)
        kind = OneCameraPhases if group.elevation else Phases
        self.phases = kind(self.now, self.meter, self.bearer, group.beneath == "free")
        self.rigidity, self.turning, self.growing = Rigidity(), Turning(self.now), Growing()
        self.home_form = self.form  # its shape before the present motion could bend it
        self.set_out: Reading | None = None  # from where it first moved
        self.settling = 0  # frames in which the tracker may still be straightening a new piece
        self.lost = group.presence == "lost"
        self.before_gap: Reading | None = None  # if it rested then, and has not been seen since
        self.hinged_to: Body | None = None  # then its own motion is no lift or slide
        self.unsurveyed = True  # what it touches and stands on has yet to be found

    @property
    def state(self) -> State:
        return "lost" if self.lost else (self.hinged_to or self).phases.state

    @property
    def seen(self) -> bool:
        return self.group.presence == "seen"

    @property
    def moving(self) -> bool:
        return self.phases.moving or self.turning.angle > TURN / 3

    @property
    def rigid(self) -> bool:
        return self.rigidity.holds

    @property
    def tolerance(self) -> float:
        """The least displacement that counts, in any direction."""
        return max(self.meter.floor, self.phases.shift.rise_limit, self.phases.shift.across_limit)

    @property
    def solids(self) -> list[Solid]:
        self._solids = self._solids or [Solid(tracked.part) for tracked in self.group.parts]
        return self._solids

    def update(self, group: Group, observation: Observation, view: Viewpoint, gap: bool) -> list[Finding]:
        """Take the group as it is now. After a `gap` in the frames nothing is known of how it got there."""
        if gap and self.state in ("resting", "sliding"):
            self.before_gap = self.phases.anchor
        if observation.shaken:
            self.before_gap = None
        if group.presence != "seen":
            self.group = group
            return self._lift_before(group.elevation) + (self._lose() if group.presence == "lost" else [])
        before, start = self.now, self.phases.history[0]
        if not self.form.describes(group):
            self._revise(group)
        self.now = now = self._read(group, observation, view)
        rested, self.before_gap = self.before_gap, None
        back = [Finding("found", now.stamp, {"unseen": now.unseen, "visible": now.visible})] * self.lost
        self.lost = False
        if (
            rested
            and not self.hinged_to
            and (lift := self.phases.lift_unseen(replace(rested, stamp=before.stamp), now))
        ):
            self.turning = Turning(now)
            return [*back, lift]
        if back:
            self._restart("unknown")
            return back
        if observation.shaken or gap:
            self._resume(before, observation.shaken)
            return []
        found = [
            self.phases.update(now, self._weigh() or bool(self.hinged_to)),
            self.turning.update(now, group, self.form),
        ]
        found.append(self.growing.update(now, group, self.meter))
        if self.settling:
            self.settling -= 1
            self.turning = Turning(now)
        if self.home_form is not self.form and not self.moving:
            self.home_form = self.form
        self.unsurveyed |= self.phases.history[0] is not start
        return [finding for finding in found if finding]

    def _lift_before(self, elevation: Elevation | None) -> list[Finding]:
        """One that ended with the thing out of sight."""
        if elevation and isinstance(self.phases, OneCameraPhases) and self.phases.is_behind(elevation):
            return [*filter(None, [self.phases.update(replace(self.now, elevation=elevation), False)])]
        return []

    def _lose(self) -> list[Finding]:
        if self.lost:
            return []
        self.lost = True
        return [
            Finding(
                "lost",
                self.stamp,
                {"state": self.phases.state, "visible": self.now.visible},
                self.group.reason,
            )
        ]

    def take_over(self, whole: Body) -> None:
        """Carry on as a piece of a group that has split, from where it lay when the whole last rested."""
        past = whole.phases
        pose = _pose_at_rest(self.group, whole.home_form, np.array(past.home.pose)).tolist()
        home = replace(past.home, pose=pose, position=carried(pose, self.form.centre), stamp=whole.left_home)
        stayed = self.meter.shift(home, self.now).size < 1
        phases = self.phases
        phases.begin(
            "resting" if stayed and (self.id != whole.id or past.state != "lifted") else past.state, home
        )
        phases.on, phases.left, phases.peak, phases.sights = past.on, past.left, past.peak, past.sights
        phases.borne |= past.borne
        if phases.state == "sliding":
            phases.stride.since = self.now
        phases.history.add(self.now)
        self.settling = SETTLING

    @property
    def left_home(self) -> float:
        """When its present motion began."""
        home = self.phases.home
        return self.phases.history.onset(lambda reading: math.dist(reading.position, home.position))

    def near(self, other: Body, tolerance: float) -> bool:
        apart = math.dist(self.meter.centre, other.meter.centre) - self.form.radius - other.form.radius
        return apart < tolerance and other is not self and not other.lost

    def touches(self, other: Body) -> bool:
        """Generously, since each hides the other where they meet."""
        tolerance = max(2 * self.meter.floor, 0.45 * min(self.form.radius, other.form.radius))
        return self.near(other, tolerance) and touch(self.solids, other.solids, tolerance)

    def bearer(self) -> Bearer:
        """What is directly under it now."""
        if self.now.elevation:
            return self._bearer_in_picture(self.now.elevation.level > 0)
        meter, support = self.meter, self.meter.setting.support
        tolerance = min(meter.shift(self.now, self.now).rise_limit, max(self.form.radius, meter.floor))
        tolerance += self.phases.shift.slack
        for other in self.others.values():
            if self.near(other, tolerance) and self._stands_on(other, tolerance):
                return other.id
        if support is None:
            return None
        gap = self._lowest(support.normal.tolist()) - support.offset
        return "ground" if gap < 1.5 * tolerance + 2 * support.std else None

    def _bearer_in_picture(self, is_raised: bool) -> Bearer:
        """Of a stack, the highest."""
        beneath = {
            other.id: other.bbox[1] + other.bbox[3]
            for other in self.others.values()
            if self.bbox and other.bbox and other.state == "resting" and other is not self
            if shows_on(self.bbox, other.bbox, is_raised)
        }
        return min(beneath, key=beneath.__getitem__) if beneath else None if is_raised else "ground"

    def _stands_on(self, other: Body, tolerance: float) -> bool:
        up = self.meter.up
        above = self._lowest(up) > other._lowest(up) + tolerance / 2
        held = other.state in ("lifted", "falling") and self.state == "lifted"
        return above and not held and stands_on(self.solids, other.solids, up, tolerance)

    def _lowest(self, up: Vector) -> float:
        return dot(self.meter.centre, up) - self.form.reach(self.now.pose, minus(ZERO, up))

    def _read(self, group: Group, observation: Observation, view: Viewpoint) -> Reading:
        pose: Rows = group.pose.tolist()
        centre, stamp = carried(pose, self.form.centre), observation.stamp
        self.meter.aim(self.form, centre, view, observation.setting)
        self.group, self.stamp, unseen = group, stamp, stamp - self.stamp
        self._solids, self.bbox = [], group.bbox
        covariance = group.covariance[:3, :3].tolist()
        return Reading(
            stamp,
            plus(centre, self.offset),
            pose,
            covariance,
            group.visible,
            view,
            unseen,
            group.beneath == "solid",
            group.elevation,
        )

    def _revise(self, group: Group) -> None:
        old, new, pose = self.form, Form(group), group.pose.tolist()
        self.offset = plus(self.offset, minus(carried(pose, old.centre), carried(pose, new.centre)))
        self.rigidity.revise(old, new)
        if len(new.axes) != len(old.axes):  # turns that were unseen have drifted
            self.turning = Turning(replace(self.now, pose=pose))
        self.form, self.unsurveyed = new, True

    def _weigh(self) -> bool:
        """Gather evidence of rigidity while it moves. Returns whether its parts disagree."""
        undecided = len(self.form.parts) > 1 and self.phases.state == "resting"
        if (undecided or not self.rigid) and self.moving:
            home, meter = self.phases.home, self.meter
            shift = meter.shift(home, self.now)
            limit = shift.rise_limit if abs(shift.rise) > shift.across else shift.across_limit
            self.set_out = self.set_out or home
            return self.rigidity.weigh(self.group, home, limit)
        if self.set_out and not self.rigid and self.group.visible > MOSTLY_SEEN:
            # A part that the hand hid on the way has come along too.
            self.rigidity.weigh(self.group, self.set_out, self.tolerance, VOTES)
        return False

    def _resume(self, before: Reading, shaken: bool) -> None:
        """Go on from here, and tell nothing of a displacement that was the camera's or fell in a gap."""
        phases = self.phases
        if phases.state == "lifted":
            if shaken:
                self.offset = plus(self.offset, minus(before.position, self.now.position))
            self.turning = Turning(self.now)
        elif shaken:
            self._restart("unknown" if phases.state == "unknown" else "resting")
            self.unsurveyed = False  # the support plane is out of date
        else:
            self._restart("unknown" if self.meter.shift(before, self.now).size > 1 else phases.state)

    def _restart(self, state: State) -> None:
        in_hand = self.phases.in_hand
        self.phases.begin(state, self.now)
        self.phases.in_hand = in_hand
        self.turning, self.growing, self.unsurveyed = Turning(self.now), Growing(), True


def _pose_at_rest(piece: Group, whole: Form, home: Array) -> Array:
    """The pose of a piece before it left, judged by its largest part that has kept its shape."""
    for tracked in sorted(piece.parts, key=lambda tracked: -tracked.part.volume):
        now, old = tracked.part, whole.parts.get(tracked.id)
        if old and old.shape is now.shape and np.allclose(old.size, now.size, rtol=0.15, atol=0):
            return _named_like(now, old.moved(home)) @ inverse(now.pose) @ piece.pose
    return piece.pose


def _named_like(part: Part, same: Part) -> Array:
    """The pose of the same solid elsewhere, rid of the turns that do not show."""
    rotation = same.rotation
    if part.shape is Shape.SPHERE:
        rotation = part.rotation
    elif part.shape is not Shape.BOX:
        axis, then = part.rotation[:, 2], same.rotation[:, 2]
        sine, way = split(np.cross(axis, then if axis @ then > 0 else -then).tolist())
        rotation = rotation_from_vector(np.multiply(way, math.asin(min(sine, 1)))) @ part.rotation
    elif angle_between(part.pose.tolist(), same.pose.tolist()) > 1:  # its axes were renamed
        rotation = part.rotation
    return make_pose(same.position, rotation)
