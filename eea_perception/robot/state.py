"""Which topics describe the robot, and where TF and joint states put it at a frame's stamp."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..camera.assembly import Viewpoint
from ..camera.transforms import TransformHistory
from ..errors import InputError
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from ..scene.geometry import Array
from .description import Description
from .ignored import Posture, Robot
from .joint_history import JointHistory

DESCRIPTION, JOINT_STATES = "/robot_description", "/joint_states"
UNUSED_ROBOT = "The robot may be taken for an object: {}"
_ALIVE = 0.5  # seconds: a publisher further behind than this is not waited for
_STALE = 3.0


def is_file(description: str) -> bool:
    """No topic has a dot in its name."""
    return "." in description or Path(description).is_file()


def description_topic(topics: Iterable[str], camera: str) -> str | None:
    """Of these String topics: the outermost in a namespace that holds the camera, else the shortest."""
    found = [topic for topic in topics if f"/{topic}".endswith(DESCRIPTION)]
    found.sort(key=lambda topic: (not camera.startswith(_namespace(topic)), len(topic), topic))
    if found[1:]:
        logging.getLogger(__name__).warning(
            "Only the robot on %s is ignored: set `robot_description` to choose %s", found[0], found[1]
        )
    return found[0] if found else None


class RobotState:
    """Give it joint states as they come. It reads the camera's TF history."""

    def __init__(self, parameters: Parameters, transforms: TransformHistory) -> None:
        asked = parameters.robot_description
        self.asked_topic = "" if asked.lower() == NO_CAMERA or is_file(asked) else asked
        self.robot = Robot(asked, parameters.robot_margin) if is_file(asked) else None
        self._margin, self._transforms = parameters.robot_margin, transforms
        self._namespace, self._joints = "/", JointHistory()

    def describe(self, urdf: str, topic: str, folder: Path) -> None:
        """Raises InputError for a description that cannot be used."""
        if not self.robot or self.robot.description.urdf != urdf:
            self.robot = Robot(Description(urdf, topic, folder), self._margin)
            self._namespace = _namespace(topic)

    def joint_topics(self, topics: Iterable[str]) -> list[str]:
        """Of these JointState topics, those that may be this robot's."""
        named = (topic for topic in topics if f"/{topic}".endswith(JOINT_STATES))
        return [t for t in named if t == JOINT_STATES or _namespace(t).startswith(self._namespace)]

    def add_joints(self, topic: str, message: Any) -> None:
        self._joints.add(message, preferred=_namespace(topic) == self._namespace)

    @property
    def is_complete(self) -> bool:
        """Whether something has been heard of every joint, and of where the robot stands."""
        if not self.robot:
            return True
        links = tuple(self.robot.description.links)
        stands = any(frame.endswith(links) for frame in self._transforms.frames)
        return stands and None not in self._newest(self._joints.newest())

    @property
    def needs_joints(self) -> bool:
        return None in self._newest({})

    def lags(self, stamp: float) -> bool:
        """Whether news of this time is likely to be on its way."""
        newest = self._newest(self._joints.newest())
        return any(last and stamp - _ALIVE < last < stamp - 1e-3 for last in newest)

    def posture(self, viewpoint: Viewpoint) -> Posture | None:
        """It only copies what is known of that time, and leaves the work for later."""
        if not (robot := self.robot):
            return None
        stamp = viewpoint.stamp
        newest = max(filter(None, self._newest(self._joints.newest())), default=stamp)
        if not -_STALE < stamp - newest < _STALE:
            robot.warn(
                f"The robot's TF or joint states are {newest - stamp:+.1f} s from the images, so it may be "
                "drawn in the wrong place: check that they are published, on the camera's clock"
            )
        known = partial(_placed, robot, self._transforms.held_at(stamp), viewpoint, self._namespace)
        return Posture(robot, self._joints.at(stamp), known)

    def _newest(self, joints: dict[str, float]) -> list[float | None]:
        """For each link, its last stamp in TF, or else that of its joint among `joints`; 0 if it is fixed."""
        if not self.robot:
            return []
        description, transforms = self.robot.description, self._transforms
        prefix = _prefix(description, transforms.frames, self._namespace)
        moved = {one.child: joints.get(one.driver) for one in description.joints if one.kind != "fixed"}
        return [transforms.newest(prefix + link, moved.get(link, 0.0)) for link in description.links]


def _placed(robot: Robot, transforms: TransformHistory, view: Viewpoint, namespace: str) -> dict[str, Array]:
    """The rig from each link that TF joins to the camera, or that is the camera."""
    prefix, poses = _prefix(robot.description, transforms.frames | {view.camera_frame}, namespace), {}
    for link in robot.description.links:
        with suppress(InputError):
            poses[link] = view.rectifying @ transforms.pose(view.camera_frame, prefix + link, view.stamp)
    if not poses:
        cause = (
            f"none of its links is the camera's frame {view.camera_frame!r}, or is joined to it by TF. "
            "Supply that transform, set `camera_frame` to the camera's link, or set `robot_description` "
            "to none"
        )
        robot.warn(UNUSED_ROBOT.format(cause))
    return poses


@lru_cache(4)
def _prefix(description: Description, frames: Collection[str], namespace: str) -> str:
    """What TF puts before the links' names. One match is chance, unless the prefix is a namespace."""
    counts = Counter(f.removesuffix(link) for f in frames for link in description.links if f.endswith(link))
    likely = sorted(p for p, count in counts.items() if count > 1 or p[-1:] in ("", "/"))
    return max(likely, key=lambda p: (counts[p], p.strip("/_") == namespace.strip("/")), default="")


def _namespace(topic: str) -> str:
    return f"/{topic.lstrip('/')}".rpartition("/")[0] + "/"
