"""What motion shows of two groups that touch: they move as one, or apart, or about a joint."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from ..scene.geometry import inverse, transform
from ..scene.structure import Joint
from ..scene.vectors import Rows, carried, turned
from .body import Body
from .changes import TURN
from .displacement import WELL_SEEN
from .history import Finding
from .joints import Fit, Paths, fit_joint

FRAMES = 3
AGREEMENT = 0.3  # change in the distances between them, as a share of their travel, at most
REFIT = 0.19  # seconds between fits of a joint, at least
PROOF = 2.5  # tolerances of travel together that show them to be rigid


class Link:
    """`together` makes them one object, so that one lift is told once; `rigid` takes more travel."""

    def __init__(self, first: Body, second: Body) -> None:
        self.bodies = first, second
        self.state: Literal["touching", "together", "rigid", "apart", "parted"] = "touching"
        self.strained = 0
        self.frame = self.back = np.eye(4)  # a frame that is fixed in the first, and its inverse
        self.paths = Paths()  # of the second, in that frame
        self.fit: Fit | None = None
        self.told_joint, self.unfitted, self.fitted = False, False, -math.inf
        self.starts = [first.now, second.now]

    def restart(self) -> None:
        """Measure from where they are now, if they still touch."""
        first, second = self.bodies
        self.starts = [first.now, second.now]
        if self.state == "touching" and not first.near(second, self.tolerance):
            self.state = "parted"

    @property
    def joined(self) -> bool:
        elevations = (body.now.elevation for body in self.bodies)
        return self.state in ("together", "rigid") and not any(one and one.may_be_arm for one in elevations)

    @property
    def tolerance(self) -> float:
        return max(body.tolerance for body in self.bodies)

    def joint(self, object_of: Callable[[Body], int]) -> Joint | None:
        if not self.fit:
            return None
        frame, (base, arm) = self.frame.tolist(), self.bodies
        axis, point = turned(frame, self.fit.axis.tolist()), carried(frame, self.fit.point.tolist())
        return Joint(self.fit.type, (object_of(base), object_of(arm)), axis, point)

    def update(self) -> Finding | None:
        first, second = self.bodies
        if not (first.moving or second.moving):
            self.starts = [first.phases.home, second.phases.home]
            return None
        if not (first.seen and second.seen):
            return None
        return self._seek_joint() if self.state == "apart" else self._compare()

    def separate(self) -> None:
        """From now on look for a joint, with the one that moves less as its base."""
        self.state = "apart"
        travels = [_travel(body, body.phases.home.pose) for body in self.bodies]
        if travels[0] > travels[1]:
            self.bodies = self.bodies[1], self.bodies[0]
        self.gripped = self.bodies[0].phases.home.pose, self.frame

    def _compare(self) -> Finding | None:
        """Distances between landmarks do not depend on turns that cannot be seen."""
        tolerance, pairs = self.tolerance, list(zip(self.bodies, self.starts, strict=True))
        (these, those), (these_then, those_then) = zip(
            *((t.form.landmarks_at(t.now.pose), t.form.landmarks_at(start.pose)) for t, start in pairs),
            strict=True,
        )
        strain = max(
            abs(math.dist(a, b) - math.dist(a_then, b_then))
            for a, a_then in zip(these, these_then, strict=True)
            for b, b_then in zip(those, those_then, strict=True)
        )
        least, most = sorted(_travel(body, start.pose) for body, start in pairs)
        left_behind = not self.joined and most > 2 * tolerance and least < 0.1 * most
        allowed = 1.5 * tolerance + min(
            AGREEMENT / 2 * least, 1.5 * tolerance
        )  # tracking errs more in motion
        self.strained = self.strained + 1 if strain > allowed or left_behind else 0
        evidence: dict[str, float | str] = {"travel": most, "strain": strain, "limit": tolerance}
        if self.strained >= FRAMES:
            self.separate()
            return Finding("separate", self.bodies[1].left_home, evidence)
        if least > PROOF * tolerance and strain < AGREEMENT * least:
            self.state = "rigid"
        elif self.state == "touching" and any(body.state in ("lifted", "sliding") for body in self.bodies):
            both = all(body.phases.moving and least > body.meter.floor / 2 for body in self.bodies)
            alike = both and least > most / 2 and not self.strained
            self.state = "together" if alike else "touching"
        return None

    def _carry_frame(self) -> None:
        """The joint's frame goes with the base, but not with its noise or its unseen turns while it rests."""
        base = self.bodies[0]
        if base.phases.displaced or base.turning.angle > TURN:
            self.frame = base.group.pose @ inverse(np.array(self.gripped[0])) @ self.gripped[1]
            self.back = inverse(self.frame)
        else:
            self.gripped = base.phases.home.pose, self.frame

    def _seek_joint(self) -> Finding | None:
        (base, arm), tolerance = self.bodies, self.tolerance
        self._carry_frame()
        if not arm.settling:
            self.unfitted |= self.paths.add(arm.form, self.back @ arm.group.pose, tolerance / 2)
        if not self.unfitted or arm.stamp < self.fitted + REFIT:
            return None
        self.unfitted, self.fitted = False, arm.stamp
        if not arm.touches(base):
            self.state, self.fit, arm.hinged_to = "parted", None, None
            return None
        fit = fit_joint(self.paths.points, tolerance)
        if fit and self._plausible(fit):
            self.fit = fit
        elif arm.now.visible > WELL_SEEN:  # a poor model refutes nothing
            self.fit = None
        arm.hinged_to = base if self.fit and self.fit.type == "revolute" else None
        if not self.fit or self.told_joint:
            return None
        self.told_joint = True
        evidence = {"extent": self.fit.extent, "residual": self.fit.residual}
        return Finding("joint", arm.left_home, {"kind": self.fit.type, **evidence})

    def _plausible(self, fit: Fit) -> bool:
        """A hinge's axis passes through both things. A thing lifted off the ground is on no slider."""
        if fit.type == "prismatic":
            return self.bodies[1].phases.left != "ground"
        along = np.linspace(-1, 1, 21)[:, None] * self.bodies[1].form.radius
        axis = transform(self.frame, fit.point + along * fit.axis)
        gaps = [min(tracked.part.distance(axis).min() for tracked in t.group.parts) for t in self.bodies]
        return max(gaps) < self.tolerance + 0.25 * min(body.form.radius for body in self.bodies)


def _travel(body: Body, start: Rows) -> float:
    """How far its landmarks have gone from a pose, at most."""
    return max(map(math.dist, body.form.landmarks_at(body.now.pose), body.form.landmarks_at(start)))
