"""Objects as URDF."""

from __future__ import annotations

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from ..parameters.outputs import OutputParameters
from ..scene.geometry import Array, inverse, make_pose
from ..scene.observation import Observation
from ..scene.parts import Part, Shape
from ..scene.structure import Joint, Structure
from .bodies import Body, Mechanism, mechanisms_of, observed_bodies, span_of
from .inertia import inertia_of


def urdf_of(
    observation: Observation, structure: Structure, density: float = OutputParameters.density
) -> dict[str, str]:
    """By name: `object_<id>` for each object, and `objects_<id>_<id>...` for each set that joints connect."""
    bodies = observed_bodies(observation, structure)
    jointed = [mechanism for mechanism in mechanisms_of(bodies, structure.joints) if mechanism.joints]
    return {
        mechanism.label: mechanism_urdf(mechanism, density, observation.setting.metric)
        for mechanism in [*(Mechanism((body,)) for body in bodies), *jointed]
    }


def mechanism_urdf(mechanism: Mechanism, density: float, metric: bool = True) -> str:
    """The root link's frame is its object's own. Each joint is at zero as the objects now stand."""
    root = mechanism.bodies[0]
    robot = Element("robot", name=(not mechanism.joints and root.name) or mechanism.label)
    robot.append(Comment(f" Solid, at {density:g} kg/m^3. "))
    if not metric:
        robot.append(Comment(" Not metric: one camera saw this, so its lengths are right only up to scale. "))
    # By default MuJoCo would merge the root link into its world, and drop the colours.
    SubElement(SubElement(robot, "mujoco"), "compiler", fusestatic="false", discardvisual="false")
    frames = {root.id: root.pose}
    robot.append(_link(root, root.pose, density))
    for body, joint in zip(mechanism.bodies[1:], mechanism.joints, strict=True):
        frames[body.id] = make_pose(joint.point, body.pose[:3, :3])
        robot.append(_link(body, frames[body.id], density))
        robot.append(_joint(joint, frames[joint.objects[0]], frames[body.id], span_of(body.parts)))
    indent(robot)
    return '<?xml version="1.0"?>\n' + tostring(robot, encoding="us-ascii").decode() + "\n"


def _link(body: Body, frame: Array, density: float) -> Element:
    parts = [part.moved(inverse(frame)) for part in body.parts]
    mass, centre, tensor = inertia_of(parts, density)
    link = Element("link", name=body.label)
    inertial = SubElement(link, "inertial")
    inertial.append(_origin(make_pose(centre)))
    SubElement(inertial, "mass", value=_numbers(mass))
    moments = {f"i{'xyz'[i]}{'xyz'[j]}": _numbers(tensor[i, j]) for i in range(3) for j in range(i, 3)}
    SubElement(inertial, "inertia", moments)
    for number, part in enumerate(parts):
        for pose, primitive in _primitives(part):
            visual, collision = SubElement(link, "visual"), SubElement(link, "collision")
            for element in (visual, collision):
                element.append(_origin(pose))
                SubElement(element, "geometry").append(primitive)
            material = SubElement(visual, "material", name=f"{body.label}_colour_{number}")
            SubElement(material, "color", rgba=_numbers(np.round((*part.colour, 1), 3)))
    return link


def _primitives(part: Part) -> Iterator[tuple[Array, Element]]:
    """Standard URDF has no capsule, so one becomes a cylinder and two spheres."""
    width, _, length = part.size.tolist()
    radius = _numbers(width / 2)
    if part.shape is Shape.BOX:
        yield part.pose, Element("box", size=_numbers(part.size))
    elif part.shape is Shape.CYLINDER:
        yield part.pose, Element("cylinder", radius=radius, length=_numbers(length))
    elif (shaft := length - width) < 1e-3 * width:
        yield part.pose, Element("sphere", radius=radius)
    else:
        yield part.pose, Element("cylinder", radius=radius, length=_numbers(shaft))
        for end in (-shaft / 2, shaft / 2):
            yield part.pose @ make_pose((0, 0, end)), Element("sphere", radius=radius)


def _joint(joint: Joint, parent_frame: Array, child_frame: Array, span: float) -> Element:
    parent, child = (f"object_{n}" for n in joint.objects)
    element = Element("joint", name=f"{parent}_to_{child}", type=joint.type)
    SubElement(element, "parent", link=parent)
    SubElement(element, "child", link=child)
    element.append(_origin(inverse(parent_frame) @ child_frame))
    SubElement(element, "axis", xyz=_numbers(joint.axis @ child_frame[:3, :3]))
    travel = math.pi if joint.type == "revolute" else span  # the footage does not show the stops
    SubElement(element, "limit", lower=_numbers(-travel), upper=_numbers(travel), effort="0", velocity="0")
    return element


def _origin(pose: Array) -> Element:
    """Roll is taken after yaw is undone, which also holds at a pitch of 90 degrees, as of a lying rod."""
    yaw = math.atan2(pose[1, 0], pose[0, 0])
    c, s = math.cos(yaw), math.sin(yaw)
    pitch = math.atan2(-pose[2, 0], c * pose[0, 0] + s * pose[1, 0])
    roll = math.atan2(s * pose[0, 2] - c * pose[1, 2], c * pose[1, 1] - s * pose[0, 1])
    return Element(
        "origin", xyz=_numbers(pose[:3, 3].round(7)), rpy=_numbers(np.round((roll, pitch, yaw), 7))
    )


def _numbers(values: ArrayLike) -> str:
    return " ".join(f"{value + 0.0:.7g}" for value in np.ravel(values).tolist())
