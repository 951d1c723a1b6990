"""A URDF: the solids of each link, and the joints between links."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from ..errors import InputError
from ..scene.geometry import Array, inverse, make_pose, rotation_from_vector, unit
from .solids import Solid, find_mesh

_SIZES = {"box": ("size",), "sphere": ("radius",), "cylinder": ("radius", "length")}
_SIZES["capsule"] = _SIZES["cylinder"]


class Joint(NamedTuple):
    kind: str
    parent: str
    child: str
    origin: Array
    axis: Array
    driver: str  # its own name, or that of the joint it mimics
    gain: float
    offset: float

    def pose(self, positions: Mapping[str, float]) -> Array | None:
        """The parent from the child, if the positions tell it."""
        if self.kind == "fixed":
            return self.origin
        if self.driver not in positions or self.kind in ("floating", "planar"):
            return None
        move = self.axis * (self.gain * positions[self.driver] + self.offset)
        slides = self.kind == "prismatic"
        return self.origin @ (make_pose(move) if slides else make_pose(rotation=rotation_from_vector(move)))


class Description:
    """`source` names it in messages. Meshes are also looked for round `folder`."""

    def __init__(self, urdf: str, source: str, folder: Path) -> None:
        self.urdf, self._folder, self._missing = urdf, folder, list[str]()
        try:
            root = fromstring(urdf.strip())
            if source.endswith(".xacro") or any("xacro" in one.tag for one in root.iter()):
                raise InputError(f"{source} is xacro, not URDF: expand it with `xacro FILE > robot.urdf`")
            if root.tag != "robot" or root.find("link") is None:
                raise ValueError("it has no <robot> with links")
            self.links = {link.attrib["name"]: self._solids(link) for link in root.findall("link")}
            joints = {joint.attrib["name"]: joint for joint in root.findall("joint")}
            self.joints = [_joint(joint, joints) for joint in joints.values()]
        except InputError:
            raise
        except (ParseError, ValueError, LookupError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(
                f"{source} is not a usable URDF ({cause}): correct it, or set `robot_description` to "
                "another file or to none"
            ) from error
        if self._missing:
            logging.getLogger(__name__).warning(
                "%d of the robot's meshes cannot be found, such as %s, so those parts may be taken for "
                "objects: source the robot's workspace, add the folder that holds its package to "
                "ROS_PACKAGE_PATH, or set `robot_description` to a URDF file with the right paths",
                len(set(self._missing)), self._missing[0],
            )  # fmt: skip

    def hand_of(self, link: str) -> list[str]:
        """The links that are fixed to this one, and all that hang from them."""
        if link not in self.links:
            raise InputError(
                f"the robot has no link {link!r}: set `gripper_frame` to one of {', '.join(self.links)}"
            )
        hand = {link}
        for _ in self.joints:
            hand |= {joint.parent for joint in self.joints if joint.kind == "fixed" and joint.child in hand}
            hand |= {joint.child for joint in self.joints if joint.parent in hand}
        return sorted(hand)

    def spread(self, known: Mapping[str, Array], positions: Mapping[str, float]) -> dict[str, Array]:
        """These poses of links, and all that follow from them by joints, in either direction."""
        poses, count = dict(known), 0
        while count < (count := len(poses)):
            for joint in self.joints:
                down = joint.parent in poses
                if down != (joint.child in poses) and (step := joint.pose(positions)) is not None:
                    near, far = (joint.parent, joint.child) if down else (joint.child, joint.parent)
                    poses[far] = poses[near] @ (step if down else inverse(step))
        return poses

    def _solids(self, link: Element) -> list[Solid]:
        """What the link looks like, or failing that what it collides as."""
        visuals = [self._solid(visual) for visual in link.findall("visual")]
        spare = [] if visuals and all(visuals) else [self._solid(one) for one in link.findall("collision")]
        if not (spare and all(spare)):
            wanted = zip(link.findall("visual" if visuals else "collision"), visuals or spare, strict=True)
            self._missing += [_child(one, "geometry")[0].attrib["filename"] for one, got in wanted if not got]
        return [solid for solid in (*visuals, *spare) if solid]

    def _solid(self, element: Element) -> Solid | None:
        shape, origin = _child(element, "geometry")[0], _origin(element)
        if shape.tag == "mesh":
            path = find_mesh(shape.attrib["filename"], self._folder)
            return Solid(path, _three(shape.get("scale", "1")), origin) if path else None
        size = " ".join(shape.attrib[name] for name in _SIZES[shape.tag])
        return Solid(shape.tag, _three(size) if shape.tag == "box" else _numbers(size), origin)


def read_description(path: str | Path) -> Description:
    file = Path(path).expanduser().absolute()
    try:
        return Description(file.read_text("utf-8-sig", "replace"), str(path), file.parent)
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): give the robot's URDF file") from error


def _joint(joint: Element, joints: Mapping[str, Element]) -> Joint:
    kind, (parent, child) = (
        joint.attrib["type"],
        (_child(joint, e).attrib["link"] for e in ("parent", "child")),
    )
    axis = _three(_child(joint, "axis").get("xyz", "1 0 0"))
    axis = unit(axis) if axis.any() else axis
    return Joint(kind, parent, child, _origin(joint), axis, *_drive(joint.attrib["name"], joints))


def _drive(name: str, joints: Mapping[str, Element]) -> tuple[str, float, float]:
    """The joint at the head of a chain of mimics, and this one's gain and offset from it."""
    mimic = joints[name].find("mimic") if name in joints else None
    if mimic is None:
        return name, 1.0, 0.0
    driver, gain, offset = _drive(mimic.attrib["joint"], joints)
    multiplier = float(mimic.get("multiplier", 1))
    return driver, multiplier * gain, multiplier * offset + float(mimic.get("offset", 0))


def _child(element: Element, tag: str) -> Element:
    return next(element.iterfind(tag), Element(tag))


def _origin(element: Element) -> Array:
    xyz, rpy = (_three(_child(element, "origin").get(name, "0")) for name in ("xyz", "rpy"))
    roll, pitch, yaw = map(rotation_from_vector, np.diag(rpy))
    return make_pose(xyz, yaw @ pitch @ roll)


def _three(text: str) -> Array:
    return _numbers(text) * np.ones(3)


def _numbers(text: str) -> Array:
    numbers = [float(word) for word in text.split()]
    if not math.isfinite(sum(numbers)):
        raise ValueError(f"{text!r} is not finite")
    return np.array(numbers)
