"""What the names of camera topics say."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError

UNUSED_DEPTH = "The depth in {} is not used: {}"
STEREO_INSTEAD = "the stereo pair is used instead. Set `depth` to {} to use both, or to none"
# Left and right, as whole words; the surest first.
SIDES = ("left", "right")
_SIDES = (
    ("left", "right"),
    ("Left", "Right"),
    ("infra1", "infra2"),
    ("Infrared_1", "Infrared_2"),
    ("fisheye1", "fisheye2"),
    ("cam0", "cam1"),
    ("l", "r"),
)
_LIMBS = {"arm", "hand", "wrist", "gripper", "shoulder"}  # cameras on the left and right of these are no pair
_FORM_WORDS = {
    "image",
    "raw",
    "rect",
    "rectified",
    "color",
    "colour",
    "rgb",
    "mono",
    "gray",
    "grey",
    "compressed",
}
_ALIGNED = {"aligned", "registered", "to"}
_SENSOR_WORDS = {"camera", "depth", "compresseddepth", "left", "infra1", "infra", "ir", *_ALIGNED}


def words_of(topic: str) -> list[str]:
    return re.findall("[a-z0-9]+", topic.lower())


def says_rectified(topic: str) -> bool:
    return not {"rect", "rectified"}.isdisjoint(words_of(topic))


def camera_of(topic: str) -> tuple[str, ...]:
    """What the raw, rectified, colour and compressed topics of one camera share with its camera_info."""
    return tuple(
        word
        for word in words_of(re.sub("(info/)?camera_info$|(?<=image)/data$", "", topic))
        if word not in _FORM_WORDS
    )


def device_of(topic: str) -> set[str]:
    """What the colour, depth and left infrared topics of one device share."""
    device = re.sub(r"(?<=\d)/sensor_\d+/.*", "", topic)  # as the RealSense Viewer names them
    return set(camera_of(device)) - _SENSOR_WORDS


def says_depth(topic: str) -> bool:
    """Its `/compressedDepth` does not count, since image_transport offers that for colour too."""
    return "depth" in words_of(topic) and not re.search("(rgb|color)_to_depth|confidence", topic)


def says_aligned(topic: str) -> bool:
    return not _ALIGNED.isdisjoint(words_of(topic))


def depth_beside(left: str, topics: Iterable[str]) -> str | None:
    """Of these depth topics, the best of the left camera's device: aligned to it, and not compressed."""
    own = [topic for topic in topics if device_of(topic) == device_of(left)]

    def fault(topic: str) -> tuple[bool, bool, int]:
        for_infrared = "infra" in topic and "infra" not in left
        return for_infrared or not says_depth(topic), not says_aligned(topic), len(topic)

    return min(own, key=fault, default=None)


def partner_of(left: str) -> str | None:
    """The right topic that goes with a left one, if the name shows a side."""
    for one, other in _SIDES:
        word = re.compile(f"(?<![a-zA-Z0-9]){one}(?![a-z0-9])")
        right = "/".join(
            word.sub(other, name) if _LIMBS.isdisjoint(words_of(name)) else name for name in left.split("/")
        )
        if right != left:
            return right
    return None


def info_topic_of(image: str) -> str:
    """Where ROS convention puts the camera_info of these images."""
    return re.sub("[^/]*$", "camera_info", re.sub("/compressed(Depth)?$", "", image), count=1)


def is_folder(source: str) -> bool:
    """Of masks or depth, which may come from a topic instead."""
    return bool(source) and Path(source).expanduser().is_dir()


def mask_sources(targets: Sequence[str]) -> tuple[str, ...]:
    """What follows `mask:`: nothing, the left source, or the left and the right after a comma."""
    named = {
        rest.strip()
        for kind, _, rest in (t.partition(":") for t in targets)
        if kind.strip().lower() == "mask"
    }
    if len(named) > 1:
        raise InputError("only one mask: target can be used; for two cameras write mask:LEFT,RIGHT")
    return sides_of("".join(named))


def sides_of(sources: str) -> tuple[str, ...]:
    """Of LEFT or LEFT,RIGHT."""
    return tuple(source.strip() for source in sources.split(",", 1) if source.strip())
