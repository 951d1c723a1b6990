"""Which topics the parameters mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_full_topic_name import validate_full_topic_name

from ..camera.topics import SIDES, info_topic_of, is_folder, mask_sources, partner_of, sides_of
from ..errors import InputError
from ..messages.topics import EVENTS, MODEL
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from .environment import frame_prefix

CAMERA = "/stereo"  # where images are by default, and where `player` puts them
ONWARD = {
    "stereo_subscriber": "stereo/left/image_raw",
    "modeler": MODEL.name,
    "motion_inference": EVENTS.name,
}


def camera_topics(node: Node, settings: Parameters) -> tuple[list[str], list[str]]:
    """The image topics, one or two, and the camera_info topics. ROS has yet to remap them."""
    left = absolute(settings.left or f"{CAMERA}/left/image_raw")
    right = settings.right or partner_of(left)
    one_topic = settings.side_by_side or not right or right == NO_CAMERA
    images = [left] if one_topic or not right else [left, absolute(right)]
    beside = [info_beside(node, image) for image in images]
    if settings.side_by_side and (partner := partner_of(beside[0])):
        beside.append(partner)
    given = (settings.left_info, settings.right_info * (right != NO_CAMERA))
    infos = [absolute(name) for own, near in zip(given, [*beside, ""], strict=False) if (name := own or near)]
    for topics, remedy in ((images, "`left` and `right`"), (infos, "`left_info` and `right_info`")):
        if len(topics) == 2 and len(same := set(map(node.resolve_topic_name, topics))) == 1:
            raise InputError(f"{same.pop()} would serve both cameras: give two topics as {remedy}")
    return images, infos


def depth_topic_of(settings: Parameters) -> str:
    """The one that was asked for, if any. `player` publishes a folder's."""
    if settings.depth.lower() in ("", NO_CAMERA):
        return ""
    return f"{CAMERA}/depth/image_raw" if is_folder(settings.depth) else absolute(settings.depth)


def mask_topics_of(targets: Sequence[str]) -> list[str]:
    return _mask_topics(list(mask_sources(targets)), "mask")


def ignore_topics_of(settings: Parameters) -> list[str]:
    return _mask_topics(list(sides_of(settings.ignore_mask)), "ignore_mask")


def _mask_topics(sources: list[str], name: str) -> list[str]:
    """The left, and the right if named or implied. `player` publishes a folder's under this name."""
    if sources and is_folder(sources[0]):
        return [f"{CAMERA}/{side}/{name}" for side in SIDES]
    if len(sources) == 1 and (partner := partner_of(sources[0])):
        sources.append(partner)
    return [absolute(source) for source in sources]


def as_republished(settings: Parameters, prefix: str) -> Parameters:
    """The settings for what a CameraPublisher sends, to which those of the real camera have been applied."""
    left, right = (f"{prefix}/{side}/image_raw" for side in SIDES)
    fresh = replace(
        settings, left_info="", right_info="", calibration=(), camera_frame="", side_by_side=False
    )
    return replace(fresh, left=left, right=right, depth="", rectified="false", reliability="reliable")


def tf_prefix_of(node: Node, settings: Parameters) -> str:
    return frame_prefix(settings.tf_prefix or node.get_namespace().removesuffix("/eea"))


def published(node: Node, kind: str) -> list[str]:
    """The topics of this type that have a publisher."""
    topics = node.get_topic_names_and_types()
    return [name for name, types in topics if kind in types and node.count_publishers(name)]


def info_beside(node: Node, image: str) -> str:
    """Follows a remapped image topic, unless it is remapped itself."""
    usual = info_topic_of(image)
    return usual if node.resolve_topic_name(usual) != usual else info_topic_of(node.resolve_topic_name(image))


def absolute(topic: str) -> str:
    """A name without its first slash means the same topic as in a bag, not one under /eea."""
    name = "/" + topic.strip("/")
    try:
        validate_full_topic_name(name)
    except InvalidTopicNameException as error:
        raise InputError(f"{topic!r} is not a topic name: give one as `ros2 topic list` shows it") from error
    return name
