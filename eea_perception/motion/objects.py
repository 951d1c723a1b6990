"""Gathers groups into objects, and tells each finding once, of its object."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from ..scene.observation import Observation, Rectangle
from ..scene.structure import Event, Object, Structure
from .body import Body
from .history import Finding
from .links import Link
from .phases import Bearer

Members = list[Body]  # the largest first: it gives the object its id and its pose
Found = list[tuple[Finding, tuple[Body, ...]]]  # each with the one or two groups that it is about

_URGENCY = ("falling", "lifted", "sliding", "resting", "unknown", "lost")


class Assembly:
    def __init__(self) -> None:
        self.aloft: set[int] = set()  # groups whose lift has been told, and not yet its end
        self.sliding: set[int] = set()  # groups whose slide has been told
        self.compounds: dict[int, list[int]] = {}  # the groups of each object that was told to be one

    def update(
        self, observation: Observation, bodies: Mapping[int, Body], links: Collection[Link], found: Found
    ) -> tuple[Structure, tuple[Event, ...]]:
        members = _gather(bodies, links)
        news = [(finding, about) for finding, about in found if self._is_news(finding, about[0], members)]
        unproven = {link.bodies[0].id for link in links if link.state == "together"}
        objects = {}
        for number, group in members.items():
            if group[0].id == number:
                thing = objects[number] = _describe(group, members, unproven, observation.stamp)
                if thing.rigid == "yes" and len(thing.parts) > 1:
                    news += self._compound(group)
        self._forget(members)
        events = [
            event_of(finding, [objects[members[body.id][0].id] for body in about], observation)
            for finding, about in news
        ]
        joints = [joint for link in links if (joint := link.joint(lambda body: members[body.id][0].id))]
        return Structure(tuple(objects.values()), tuple(joints)), tuple(events)

    def _is_news(self, finding: Finding, body: Body, members: Mapping[int, Members]) -> bool:
        """Each group of an object finds the same motion. The first to find it speaks for all."""
        group = members[body.id]
        ids = {member.id for member in group}
        if finding.type in ("lift", "slide"):
            told = self.aloft if finding.type == "lift" else self.sliding
            new = not ids & told
            told |= ids
            return new
        if finding.type in ("place", "drop") and len(group) > 1:
            for member in group:
                member.phases.follow_suit(body.phases)
            new = bool(ids & self.aloft)
            self.aloft -= ids
            return new
        return finding.type != "change" or finding.evidence["parameter"] == "size" or body is group[0]

    def _compound(self, group: Members) -> Found:
        leader, ids = group[0], [body.id for body in group]
        if self.compounds.get(leader.id) == ids:
            return []
        self.compounds[leader.id] = ids
        return [(Finding("compound", leader.left_home, leader.rigidity.evidence), (leader,))]

    def _forget(self, members: Mapping[int, Members]) -> None:
        for told, state in ((self.aloft, "lifted"), (self.sliding, "sliding")):
            for number in tuple(told):
                if state not in [body.state for body in members.get(number, ())]:
                    told.remove(number)
        for number in self.compounds.keys() - members.keys():
            del self.compounds[number]


def _describe(
    group: Members, members: Mapping[int, Members], unproven: Collection[int], stamp: float
) -> Object:
    leader = speaker = group[0]
    parts, fit, rigid, on = leader.form.ids, leader.group.fit, leader.rigid, _bearer(leader, members)
    for body in group[1:]:
        parts, fit = parts + body.form.ids, min(fit, body.group.fit)
        rigid = rigid and body.rigid and body.id not in unproven and leader.id not in unproven
        on = _bearer(body, members) if on in (None, leader.id) else on
        speaker = body if _URGENCY.index(body.state) < _URGENCY.index(speaker.state) else speaker
    state = speaker.state
    on = on if state in ("resting", "sliding") and on != leader.id else None
    height = 0.0 if state == "lost" else speaker.phases.height
    told = leader.group
    return Object(
        leader.id,
        parts,
        told.target,
        "yes" if rigid else "unknown",
        on,
        state,
        height,
        fit,
        told.pose,
        told.name,
        _enclosing([body.group.bbox for body in group if body.group.bbox]),
        sum(body.group.visible for body in group) / len(group),
        stamp - max(body.stamp for body in group),
    )


def _enclosing(boxes: Sequence[Rectangle]) -> Rectangle | None:
    if len(boxes) < 2:
        return boxes[0] if boxes else None
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    return left, top, max(x + w for x, _, w, _ in boxes) - left, max(y + h for _, y, _, h in boxes) - top


def _bearer(body: Body, members: Mapping[int, Members]) -> Bearer:
    on = body.phases.on
    if isinstance(on, int):
        return members[on][0].id if on in members else None
    return on


def _gather(bodies: Mapping[int, Body], links: Iterable[Link]) -> dict[int, Members]:
    """For each group, all the groups of its object."""
    members = {number: [body] for number, body in bodies.items()}
    for link in links:
        first, second = (members[body.id] for body in link.bodies)
        if link.joined and first is not second:
            group = sorted(first + second, key=lambda body: (-body.first_volume, body.id))
            members.update({body.id: group for body in group})
    return members


def event_of(finding: Finding, told: Sequence[Object], observation: Observation) -> Event:
    thing, stamp = told[-1], observation.stamp
    evidence = {
        name: value if isinstance(value, str) else round(value, 6) for name, value in finding.evidence.items()
    }
    both = tuple(each.id for each in told) if len(told) > 1 else ()
    return Event(
        finding.type,
        observation.frame,
        stamp,
        finding.onset,
        thing.id,
        thing.parts,
        round(thing.height, 6),
        both,
        thing.name,
        evidence,
        finding.reason,
    )
