"""What has become of the grasp, since this was last asked."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..scene.geometry import Array
from ..scene.observation import Observation
from ..scene.structure import Event, GraspVerdict, Object, Outcome, Structure
from .body import Body
from .grasp import Grip
from .objects import event_of

BLINK = 0.3  # seconds for which a thing may go unseen, and still count as seen
NEAR = 0.3  # metres from the gripper's frame, which may be the flange
_VANISHED = "it was lost: gone from its place"
_ENDINGS: dict[str, Outcome] = {"place": "placed", "drop": "dropped", "lost": "unseen"}


class Grasps:
    """Of one epoch. Without the gripper's pose, whatever is lifted is taken to be held."""

    def __init__(self) -> None:
        self._grips: dict[int, Grip] = {}
        self._bodies: Mapping[int, Body] = {}
        self._objects: tuple[Object, ...] = ()
        self._gripper: Array | None = None
        self._reached: set[int] = set()  # those that the gripper has been near since they were last seen
        # Since the last verdict:
        self._slips: list[Event] = []
        self._ending: GraspVerdict | None = None
        self._lost: dict[int, str] = {}

    def update(
        self,
        observation: Observation,
        bodies: Mapping[int, Body],
        structure: Structure,
        events: Iterable[Event],
    ) -> tuple[Structure, tuple[Event, ...]]:
        """Returns the structure with what is `held`, and the slips."""
        self._gripper = gripper = observation.gripper
        self._bodies = bodies
        for event in events:
            self._note(event)
        before, self._grips, slips = self._grips, {}, []
        for thing in structure.objects:
            body, grip = bodies[thing.id], before.get(thing.id)
            if grip and grip.body is body and _is_aloft(thing, grip):
                self._grips[thing.id] = grip
                is_measured = body.seen and not observation.shaken
                if gripper is not None and is_measured and (slip := grip.update(gripper)):
                    slips.append(event_of(slip, [thing], observation))
            elif gripper is not None and body.seen and body.group.gripped and _is_aloft(thing, None):
                self._grips[thing.id] = Grip(body, gripper)
        self._slips = [*self._slips[-15:], *slips]
        self._objects = tuple(replace(o, held=True) if self._holds(o.id) else o for o in structure.objects)
        self._reached = {
            o.id for o in self._objects if (o.unseen and o.id in self._reached) or self._distance(o) < NEAR
        }
        return Structure(self._objects, structure.joints), tuple(slips)

    def verdict(self) -> GraspVerdict:
        """What is in the gripper now; else how the last lift ended; else whether all was seen to stay."""
        aloft = [
            o for o in self._objects if o.id in self._grips or (o.state == "lifted" and self._gripper is None)
        ]
        aloft.sort(key=lambda thing: (not thing.held, thing.unseen))
        verdict = self._of_aloft(aloft[0]) if aloft else self._ending or self._of_nothing_lifted()
        slips = sum(slip.object == verdict.object for slip in self._slips)
        self._slips, self._ending, self._lost = [], None, {}
        return replace(verdict, evidence={**verdict.evidence, "slips": slips})

    def _holds(self, number: int) -> bool:
        return number in self._grips and self._grips[number].status in ("held", "slipped")

    def _note(self, event: Event) -> None:
        grip = self._grips.get(event.object)
        was_lifted = any(thing.id == event.object and thing.state == "lifted" for thing in self._objects)
        if event.type == "lost" and event.reason != "forgotten":
            self._lost[event.object] = f"it was lost: {event.reason}"
        ending = self._ending
        if event.type == "found" and ending and (ending.object, ending.reason) == (event.object, _VANISHED):
            self._ending = self._found(ending, self._bodies[event.object])
        was_ours = grip or (self._gripper is None and (was_lifted or event.type != "lost"))
        if was_ours and (outcome := _ENDINGS.get(event.type)):
            # Frames may be too few to show a short fall, but the gripper shows that it was not lowered.
            outcome = "dropped" if grip and grip.status == "dropped" else outcome
            reason = f"it was lost: {event.reason}" * (event.type == "lost")
            self._ending = GraspVerdict(outcome, event.object, False, event.evidence, reason)
            self._grips.pop(event.object, None)

    @staticmethod
    def _found(ending: GraspVerdict, body: Body) -> GraspVerdict:
        """What vanished in mid-air, and then lies on something, has fallen."""
        return ending if body.bearer() is None else replace(ending, verdict="dropped", reason="")

    def _of_aloft(self, thing: Object) -> GraspVerdict:
        grip = self._grips.get(thing.id)
        evidence = {**_view_of(thing), **(grip.evidence if grip else {})}
        if thing.unseen > BLINK:
            return GraspVerdict("unseen", thing.id, False, evidence, "it was lifted, and is hidden now")
        if grip and self._gripper is None:
            return GraspVerdict("unseen", thing.id, False, evidence, "TF no longer places `gripper_frame`")
        outcome: Outcome = grip.status if grip else "held"
        if outcome == "held" and any(slip.object == thing.id for slip in self._slips):
            outcome = "slipped"
        reason = "its track has leapt out of the gripper, and it was not seen to fall" * (outcome == "unseen")
        return GraspVerdict(outcome, thing.id, outcome in ("held", "slipped"), evidence, reason)

    def _of_nothing_lifted(self) -> GraspVerdict:
        things = sorted(self._objects, key=self._distance)
        for thing in (thing for thing in things if thing.id in self._reached):
            if doubt := self._doubt(thing):
                return GraspVerdict("unseen", thing.id, False, _view_of(thing), doubt)
        if not (seen := [thing for thing in things if thing.unseen <= BLINK and thing.state != "lost"]):
            return GraspVerdict("unseen", None, False, {}, "no modelled thing is in view")
        if self._gripper is None and len(seen) > 1:
            return GraspVerdict("missed", None, False, {})
        return GraspVerdict("missed", seen[0].id, False, _view_of(seen[0]))

    def _doubt(self, thing: Object) -> str:
        if thing.state == "lost":
            return self._lost.get(thing.id, "")
        if thing.unseen > BLINK:
            return "it is hidden, and was not seen to rise"
        return "nothing is seen to bear it, nor to carry it" * (thing.state in ("unknown", "lifted"))

    def _distance(self, thing: Object) -> float:
        """From the gripper, where it last was."""
        if self._gripper is None:
            return 0.0
        return math.dist(thing.pose[:3, 3], self._gripper[:3, 3]) - self._bodies[thing.id].form.radius


def _is_aloft(thing: Object, grip: Grip | None) -> bool:
    """One whose lift was not seen passes for resting after a while, on nothing known."""
    if thing.state in ("lifted", "lost", "falling"):
        return thing.state == "lifted"
    return thing.on is None and (grip.status in ("held", "slipped") if grip else thing.state == "unknown")


def _view_of(thing: Object) -> dict[str, float | str]:
    return {
        "state": thing.state,
        "height": round(thing.height, 6),
        "visible": round(thing.visible, 3),
        "unseen": round(thing.unseen, 3),
    }
