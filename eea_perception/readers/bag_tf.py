"""Which of a bag's TF is the camera's, and the shape of its tree."""

from __future__ import annotations

import logging
import math
from itertools import islice

from ..camera.transforms import TransformHistory, frame_name, is_world
from .bag import TF_MESSAGE, Bag

_SURVEYED_SECONDS = 5.0  # to find the root before the first frame
SURVEYED_MESSAGES = 200  # of camera_info and of static TF, which some drivers repeat with every frame


def tf_topics(bag: Bag, camera: str, frame: str) -> dict[str, bool]:
    """Each with whether it is static. Namespaces that place the same frames are different robots'."""
    spaces: dict[str, list[str]] = {}
    for topic, kind in sorted(bag.types.items()):
        space, _, name = f"/{topic.lstrip('/')}".rpartition("/")
        if kind == TF_MESSAGE and name in ("tf", "tf_static"):
            spaces.setdefault(f"{space}/", []).append(topic)
    children = {
        space: _children(bag, topics) if len(spaces) > 1 else set() for space, topics in spaces.items()
    }

    def closeness(space: str) -> int:
        return len(space) * f"/{camera.lstrip('/')}".startswith(space)

    used: list[str] = []
    for space in sorted(spaces, key=lambda space: (-closeness(space), frame not in children[space])):
        rival = next((other for other in used if children[other] & children[space]), None)
        if rival is None:
            used.append(space)
        elif closeness(space) or not closeness(rival):
            logging.getLogger(__name__).warning(
                "%stf and %stf place the same frames, and only the first is used for %s: if that is another "
                "robot's, filter it out of the bag",
                rival, space, camera,
            )  # fmt: skip
    return {topic: topic.endswith("_static") for space in used for topic in spaces[space]}


def _children(bag: Bag, topics: list[str]) -> set[str]:
    entries = (entry for topic in topics for entry in islice(bag.read([topic]), SURVEYED_MESSAGES))
    return {
        frame_name(t.child_frame_id) for entry in entries if entry.message for t in entry.message.transforms
    }


def survey_tf(bag: Bag, topics: dict[str, bool], transforms: TransformHistory, frame: str | None) -> None:
    """Learn the shape of the tree, so that the first frames are in the same fixed frame as the rest.

    It stops early once `frame` hangs from the world.
    """
    for entry in islice(bag.read([topic for topic in topics if topics[topic]]), SURVEYED_MESSAGES):
        if entry.message:
            transforms.add(entry.message, static=True)
    start = math.inf
    for entry in bag.read([topic for topic in topics if not topics[topic]]):
        if entry.message:
            transforms.add(entry.message)
        start = min(start, entry.time)
        if (frame and is_world(transforms.root_of(frame))) or entry.time > start + _SURVEYED_SECONDS:
            break
    transforms.forget_motion()
