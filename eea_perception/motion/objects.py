"""Gathers groups into objects, and tells each finding once, of its object."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ..scene.observation import Observation
from ..scene.structure import Event, Object, Structure
from .history import Finding
from .links import Link
from .phases import Bearer
from .track import Track

Members = list[Track]  # the largest first: it gives the object its id and its pose


class Assembly:
    def __init__(self) -> None:
        self.aloft: set[int] = set()  # groups whose lift has been told, and not yet its end
        self.sliding: set[int] = set()  # groups whose slide has been told
        self.compound: set[frozenset[int]] = set()  # sets of groups that have been told to be one

    def update(
        self,
        observation: Observation,
        tracks: Mapping[int, Track],
        links: Collection[Link],
        found: Sequence[tuple[Finding, tuple[Track, ...]]],
    ) -> tuple[Structure, tuple[Event, ...]]:
        members = _gather(tracks, links)
        loose = {link.tracks[0].id for link in links if link.state == "together"}
        leaders = {number: group for number, group in members.items() if group[0].id == number}
        objects = {number: self._describe(group, members, loose) for number, group in leaders.items()}
        news = [(finding, about) for finding, about in found if self._is_news(finding, about[0], members)]
        news += self._new_compounds(leaders, objects)
        if news:
            objects = {number: self._describe(group, members, loose) for number, group in leaders.items()}
        events = []
        for finding, about in news:
            told = [objects[members[track.id][0].id] for track in about]
            events.append(_event(finding, told, observation))
        if self.aloft or self.sliding:
            self.aloft &= {n for n, group in members.items() if any(t.state == "lifted" for t in group)}
            self.sliding &= {n for n, group in members.items() if any(t.state == "sliding" for t in group)}
        joints = [joint for link in links if (joint := link.joint)]
        joints = [
            replace(j, objects=(members[j.objects[0]][0].id, members[j.objects[1]][0].id)) for j in joints
        ]
        return Structure(tuple(objects.values()), tuple(joints)), tuple(events)

    def _is_news(self, finding: Finding, track: Track, members: Mapping[int, Members]) -> bool:
        """Each group of an object finds the same motion. The first to find it speaks for all."""
        group = members[track.id]
        ids = {member.id for member in group}
        if finding.type in ("lift", "slide"):
            told = self.aloft if finding.type == "lift" else self.sliding
            new = not ids & told
            told |= ids
            return new
        if finding.type in ("place", "drop") and len(group) > 1:
            for member in group:
                member.phases.follow_suit(track.phases)
            new = bool(ids & self.aloft)
            self.aloft -= ids
            return new
        return finding.type != "change" or finding.evidence["parameter"] == "size" or track is group[0]

    def _describe(self, group: Members, members: Mapping[int, Members], loose: Collection[int]) -> Object:
        leader = group[0]
        speaker = min(group, key=lambda track: (track.state not in ("lifted", "falling"), not track.seen))
        bearers = [_bearing_object(track.phases.on, members) for track in group]
        grounded = speaker.state in ("resting", "sliding")
        return Object(
            id=leader.id,
            parts=tuple(number for track in group for number in track.form.parts),
            target=leader.group.target,
            rigid="yes" if all(track.rigid and track.id not in loose for track in group) else "unknown",
            on=next((on for on in bearers if on not in (None, leader.id)), None) if grounded else None,
            state=speaker.state,
            height=0.0 if speaker.lost else speaker.phases.height,
            fit=min(track.group.fit for track in group),
            pose=leader.group.pose,
            name=leader.group.name,
        )

    def _new_compounds(
        self, leaders: Mapping[int, Members], objects: Mapping[int, Object]
    ) -> list[tuple[Finding, tuple[Track, ...]]]:
        current = {frozenset(track.id for track in group): group for group in leaders.values()}
        self.compound &= current.keys()
        news: list[tuple[Finding, tuple[Track, ...]]] = []
        for ids, (leader, *_) in current.items():
            thing = objects[leader.id]
            if thing.rigid == "yes" and len(thing.parts) > 1 and ids not in self.compound:
                self.compound.add(ids)
                news.append((Finding("compound", leader.left_home, leader.rigidity.evidence), (leader,)))
        return news


def _bearing_object(on: Bearer, members: Mapping[int, Members]) -> Bearer:
    if isinstance(on, int):
        return members[on][0].id if on in members else None
    return on


def _gather(tracks: Mapping[int, Track], links: Iterable[Link]) -> dict[int, Members]:
    """For each group, all the groups of its object."""
    members = {number: [track] for number, track in tracks.items()}
    for link in links:
        first, second = (members[track.id] for track in link.tracks)
        if link.joined and first is not second:
            group = sorted(first + second, key=lambda track: (-track.first_volume, track.id))
            members.update({track.id: group for track in group})
    return members


def _event(finding: Finding, told: Sequence[Object], observation: Observation) -> Event:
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
    )
