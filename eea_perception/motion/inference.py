"""Observations in; structure and events out."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

from ..parameters.motion import MotionParameters
from ..scene.frames import steadied, unsteadied
from ..scene.observation import Observation
from ..scene.structure import Event, GraspVerdict, Structure
from .body import Body
from .history import Finding
from .links import Link
from .objects import Assembly, Found
from .verification import Grasps
from .viewpoint import Viewpoint

GAP_SECONDS, GAP_FRAMES = 0.5, 5  # a pause in the frames that is longer than both is a gap


class MotionInference:
    """Judges each frame from it and the earlier ones alone."""

    def __init__(self, parameters: MotionParameters | None = None) -> None:
        self.parameters = parameters or MotionParameters()
        self.last: Observation | None = None
        self.structure, self.grasps = Structure(), Grasps()
        self.bodies: dict[int, Body] = {}

    def update(self, observation: Observation) -> tuple[Structure, tuple[Event, ...]]:
        given, observation, last = observation, steadied(observation), self.last
        if not last or observation.stamp < last.stamp or _era(observation) != _era(last):
            self._start(observation)
            gap = False
        elif observation.stamp == last.stamp:
            return self.structure, ()
        else:
            gap = self._advance(observation, observation.stamp - last.stamp)
        self.last = observation

        found = self._follow_groups(observation, gap)
        self._survey()
        found += self._test_links(observation.shaken or gap)
        structure, events = self.assembly.update(observation, self.bodies, self.links.values(), found)
        structure, slips = self.grasps.update(observation, self.bodies, structure, events)
        self.structure = unsteadied(structure, given)
        return self.structure, events + slips

    def verify_grasp(self) -> GraspVerdict:
        """It covers the time since the last call."""
        return self.grasps.verdict()

    def set_lift_height(self, metres: float) -> None:
        self.parameters = replace(self.parameters, lift_height=metres)
        for body in self.bodies.values():
            body.meter.parameters = self.parameters

    def _start(self, observation: Observation) -> None:
        self.bodies, self.grasps = {}, Grasps()
        self.links: dict[frozenset[int], Link] = {}
        self.assembly = Assembly()
        self.view = Viewpoint(observation.camera_pose.tolist())
        self.period: float | None = None

    def _advance(self, observation: Observation, seconds: float) -> bool:
        """Move the clock and the camera on. Returns whether frames are missing."""
        self.view = self.view.then(observation.camera_pose.tolist(), seconds)
        period = self.period or seconds
        self.period = period + 0.3 * (min(seconds, 2 * GAP_FRAMES * period) - period)
        return seconds > max(GAP_SECONDS, GAP_FRAMES * period)

    def _follow_groups(self, observation: Observation, gap: bool) -> Found:
        bodies, groups = self.bodies, {group.id: group for group in observation.groups if group.parts}
        found: Found = []
        for number in bodies.keys() - groups.keys():  # long lost, or found to be part of another
            del bodies[number]
        pieces = [g for g in groups.values() if g.id not in bodies and g.split_from in bodies]
        wholes = {piece.split_from: bodies[cast(int, piece.split_from)] for piece in pieces}
        for number, group in groups.items():
            whole = wholes.get(number if number in bodies else group.split_from)
            if number in bodies and not whole:
                body = bodies[number]
                found += [(finding, (body,)) for finding in body.update(group, observation, self.view, gap)]
                continue
            body = bodies[number] = Body(group, observation, self.view, bodies, self.parameters)
            if whole:
                body.take_over(whole)
            elif not body.lost:
                evidence: dict[str, float | str] = {"visible": group.visible, "fit": group.fit}
                found.append((Finding("appear", observation.stamp, evidence), (body,)))
        self._drop_stale_links()
        for piece in pieces:
            whole = wholes[piece.split_from]
            pair = bodies[whole.id], bodies[piece.id]
            link = self.links[frozenset((whole.id, piece.id))] = Link(*pair)
            link.separate()
            found.append((Finding("separate", whole.left_home, {"sign": "parts disagree"}), pair))
        return found

    def _drop_stale_links(self) -> None:
        for key, link in list(self.links.items()):
            if link.state == "parted" or any(t.lost or self.bodies.get(t.id) is not t for t in link.bodies):
                if link.fit:
                    link.bodies[1].hinged_to = None
                del self.links[key]

    def _survey(self) -> None:
        """Find what touches and bears each thing that is new, reshaped or newly at rest."""
        for body in self.bodies.values():
            below = body.phases.on
            if isinstance(below, int) and (below not in self.bodies or self.bodies[below].lost):
                body.unsurveyed = True
            if not body.unsurveyed or body.lost:
                continue
            body.unsurveyed = False
            body.phases.survey()
            for other in self.bodies.values():
                if (body.state == "lifted") == (other.state == "lifted") and body.touches(other):
                    other.phases.survey()
                    self.links.setdefault(frozenset((body.id, other.id)), Link(body, other))

    def _test_links(self, interrupted: bool) -> Found:
        found: Found = []
        for link in self.links.values():
            if interrupted:
                link.restart()
            elif finding := link.update():
                found.append((finding, link.bodies))
        return found


def _era(observation: Observation) -> tuple[int, str]:
    return observation.epoch, observation.frame_id
