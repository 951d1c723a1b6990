"""What-if physics on a folder of results."""

from __future__ import annotations

import logging
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..messages.records import FrameRecord, read_frames
from ..physics.actions import Action
from ..physics.bodies import Body, bodies_of
from ..physics.outcome import Outcome
from ..physics.stage import FRICTION
from ..physics.what_if import Scene, what_if
from ..scene.geometry import Plane
from .summary import read_summary


def simulate(
    out: str | Path,
    action: Action | None = None,
    frame: int | None = None,
    seconds: float | None = None,
    friction: float = FRICTION,
) -> Outcome:
    """Rebuild the scene in a folder of results at one frame, by default the last, and act on it."""
    return what_if(scene_at(out, frame, action.object if action else None), action, seconds, friction)


def scene_at(out: str | Path, frame: int | None = None, showing: int | None = None) -> Scene:
    """At that frame, or else at the last which shows that object, or any."""
    if (summary := read_summary(Path(out))) and summary.status != "done":
        logging.getLogger(__name__).warning(
            "The run in %s is incomplete: its status is %s", out, summary.status
        )
    chosen, last, seen = None, None, set()
    # The first frame of the latest rest, since by its last a lift may have begun unnoticed.
    rested: FrameRecord | None = None
    floor_record, was_still = None, False
    for last in read_frames(Path(out) / "frames.jsonl"):
        present = {thing.id for thing in last.objects if thing.state != "lost"}
        seen |= present
        still = bool(present) and all(thing.state in ("resting", "lost") for thing in last.objects)
        if still and not (was_still and rested and rested.epoch == last.epoch):
            rested = last
        was_still = still
        if last.frame == frame or (frame is None and (present if showing is None else showing in present)):
            chosen, floor_record = last, rested if rested and rested.epoch == last.epoch else None
        if last.frame == frame:
            break
    if chosen is None:
        raise InputError(_absence(out, last, frame, showing, seen))
    support = (
        chosen.support.as_plane() if chosen.support else _floor_under(floor_record) if floor_record else None
    )
    up = np.array(chosen.up)
    return Scene(
        bodies_in(chosen), up, chosen.camera.pose, support, chosen.joints, chosen.metric, chosen.frame
    )


def bodies_in(record: FrameRecord) -> list[Body]:
    return bodies_of(record.as_structure().objects, {part.id: part.as_part() for part in record.parts})


def _floor_under(record: FrameRecord) -> Plane:
    """Where no surface was measured, things show the floor by resting on it."""
    up = np.array(record.up)
    return Plane(up, min(body.lowest(up) for body in bodies_in(record)))


def _absence(
    out: str | Path, last: FrameRecord | None, frame: int | None, showing: int | None, seen: set[int]
) -> str:
    if last is not None and frame is not None:
        return f"{out} has no frame {frame}: choose from 0 to {last.frame}"
    if seen:
        return f"{out} has no object {showing}: choose from {', '.join(map(str, sorted(seen)[:30]))}"
    return f"no object was modelled in {out}: track it again, perhaps with another --target"
