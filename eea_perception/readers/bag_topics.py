"""Which of a bag's topics are the camera."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import product

from ..camera.encodings import ImageDecoder
from ..camera.topics import (
    STEREO_INSTEAD,
    camera_of,
    depth_beside,
    device_of,
    info_topic_of,
    is_folder,
    mask_sources,
    partner_of,
    says_depth,
    says_rectified,
    sides_of,
    words_of,
)
from ..errors import InputError
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from .bag import Bag
from .source import warn_of_unused_depth

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFO = ("sensor_msgs/msg/CameraInfo",)
_NOT_PICTURES = {"depth", "compresseddepth", "disparity", "confidence", "mask", "masks", "segmentation"}
_MOST_LISTED = 25


@dataclass(frozen=True)
class CameraTopics:
    images: tuple[str, ...]  # left and maybe right
    infos: tuple[str | None, str | None, str | None]  # left, right, depth
    depth: str | None


def camera_topics(bag: Bag, parameters: Parameters) -> CameraTopics:
    """Those that were asked for, or else the best form of the only camera that fits."""
    depths = _depth_topics(bag)
    asked = parameters.depth and parameters.depth.lower() != NO_CAMERA and not is_folder(parameters.depth)
    depth = named(bag, parameters.depth, _IMAGES) if asked else None
    pictures = [topic for topic in of_types(bag, _IMAGES) if topic not in (*depths, depth)]
    if not pictures and not parameters.left:
        others = [f"{topic} ({kind})" for topic, kind in sorted(bag.types.items())]
        raise InputError(
            f"{bag.path} has no camera topic (Image or CompressedImage){', only depth' * bool(depths)}; "
            f"it has {_list(others)}"
        )
    depths = [depth] if depth else [] if parameters.depth else depths
    images = _images(bag, pictures, depths, parameters)
    left_info, right_info = _infos(bag, images, parameters.side_by_side)
    left_info = named(bag, parameters.left_info, _INFO) if parameters.left_info else left_info
    right_info = named(bag, parameters.right_info, _INFO) if parameters.right_info else right_info
    if left_info and left_info == right_info and not parameters.calibration:
        raise InputError(
            f"{left_info} would serve both cameras: set `left_info` and `right_info`, or `calibration`"
        )
    if depths and not depth:
        depth = _depth_for(
            bag, images[0], depths, len(images) == 2 or bool(right_info) or parameters.side_by_side
        )
    return CameraTopics(images, (left_info, right_info, depth and _info_of(bag, depth)), depth)


def _images(bag: Bag, pictures: list[str], depths: list[str], parameters: Parameters) -> tuple[str, ...]:
    alone = parameters.right.lower() == NO_CAMERA or parameters.side_by_side
    right = "" if alone or not parameters.right else named(bag, parameters.right, _IMAGES)
    if parameters.left:
        left = named(bag, parameters.left, _IMAGES)
        if left == right:
            raise InputError(f"{left} is given for both cameras: name two topics, or set `side_by_side`")
        return (left, right) if right else _with_partner(left, () if alone else pictures)
    masks = mask_sources(parameters.target) + sides_of(parameters.ignore_mask)
    pictures = [t for t in pictures if _NOT_PICTURES.isdisjoint(words_of(t)) and t not in masks] or pictures
    pictures = [topic for topic in pictures if not topic.startswith("/eea/")] or pictures
    return _found(bag, pictures, depths, right, parameters)[: 1 if alone else 2]


def _depth_topics(bag: Bag) -> list[str]:
    """A name is not enough, since a depth camera's colour may be under it too."""

    def holds_depth(topic: str) -> bool:
        message = bag.first(topic)
        form = (getattr(message, "encoding", "") or getattr(message, "format", "")).lower()
        return form.startswith(("16uc1", "mono16", "32fc1")) or "compresseddepth" in form

    named = [t for t in of_types(bag, _IMAGES) if says_depth(t) or t.endswith("/compressedDepth")]
    return [topic for topic in named if holds_depth(topic) and not topic.startswith("/eea/")]


def _depth_for(bag: Bag, left: str, depths: list[str], stereo: bool) -> str | None:
    def frame_of(topic: str) -> str:
        return message.header.frame_id if (message := bag.first(topic)) else ""

    depth = depth_beside(left, depths)
    if not depth and (frame := frame_of(left)):
        depth = next((topic for topic in depths if frame_of(topic) == frame), None)
    if not depth:
        cause = f"it seems to be another camera's than {left}. Set `depth` to its topic to use it, or to none"
        warn_of_unused_depth(_list(depths), cause)
    elif stereo:
        warn_of_unused_depth(depth, STEREO_INSTEAD.format(depth))
    return None if stereo else depth


def mask_topics(bag: Bag, names: Sequence[str]) -> tuple[str, ...]:
    """The masks' topics, with the left one's partner if the bag has it."""
    topics = tuple(named(bag, name, _IMAGES) for name in names)
    return _with_partner(topics[0], of_types(bag, _IMAGES)) if len(topics) == 1 else topics


def _found(
    bag: Bag, pictures: list[str], depths: list[str], right: str, parameters: Parameters
) -> tuple[str, ...]:
    """Stereo comes before depth and that before one camera; a calibrated camera before one that is not.

    But a device's colour with depth comes before its own grey pair, from which it made that depth.
    """
    choices = [_with_partner(topic, pictures) for topic in pictures]
    if right:
        choices = [choice for choice in choices if choice[1:] == (right,)]
        if not choices:
            raise InputError(f"no left topic goes with {right}: give --left, one of {_list(pictures)}")
    deep = [choice for choice in choices if len(choice) == 1 and depth_beside(choice[0], depths)]
    coloured = [choice for choice in deep if _channels(bag, choice[0]) == 3]
    devices = [device_of(choice[0]) for choice in coloured]
    pairs = [
        choice
        for choice in choices
        if len(choice) == 2 and (device_of(choice[0]) not in devices or _channels(bag, choice[0]) == 3)
    ]
    choices = list(pairs or coloured or deep or choices)
    if not parameters.calibration:
        choices = [choice for choice in choices if all(_info_of(bag, topic) for topic in choice)] or choices
    cameras: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for choice in choices:
        cameras.setdefault(camera_of(choice[0]), []).append(choice)
    best = [_best_form(bag, forms) for forms in cameras.values()]
    if len(best) > 1:
        options = [f"--left {choice[0]}" + (f" --right {choice[1]}" if choice[1:] else "") for choice in best]
        raise InputError(f"{bag.path} has several cameras; choose one: {_list(options, '  or  ')}")
    return best[0]


def _best_form(bag: Bag, forms: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Colour before grey, rectified before raw, then the one with more frames, then without compression."""

    def merit(form: tuple[str, ...]) -> tuple[int, bool, int, bool]:
        return (
            _channels(bag, form[0]),
            says_rectified(form[0]),
            bag.counts[form[0]],
            bag.types[form[0]] == _IMAGES[0],
        )

    return max(forms, key=merit) if len(forms) > 1 else forms[0]


def _channels(bag: Bag, topic: str) -> int:
    try:
        return ImageDecoder().decode(message).shape[2] if (message := bag.first(topic)) else 0
    except InputError:
        return 0


def _with_partner(left: str, topics: Sequence[str]) -> tuple[str, ...]:
    right = partner_of(left.removesuffix("/compressed"))
    forms = [partner_of(left), right, f"{right}/compressed"]
    return next(((left, form) for form in forms if form and form in topics), (left,))


def _infos(bag: Bag, images: tuple[str, ...], side_by_side: bool) -> tuple[str | None, str | None]:
    """One image beside the camera_info of a left and a right camera may hold both views."""
    left, infos = _info_of(bag, images[0]), of_types(bag, _INFO)
    if len(images) == 2:
        return left, _info_of(bag, images[1])
    folder = info_topic_of(images[0]).removesuffix("camera_info")
    pairs = [
        (info, partner_of(info)) for info in infos if partner_of(info) in infos and info.startswith(folder)
    ]
    return pairs[0] if len(pairs) == 1 and (side_by_side or not left) else (left, None)


def _info_of(bag: Bag, image: str) -> str | None:
    infos = of_types(bag, _INFO)
    own = f"{image.removesuffix('/compressed')}/camera_info"
    if usual := [topic for topic in (own, info_topic_of(image)) if topic in infos]:
        return usual[0]
    alike = [topic for topic in infos if camera_of(topic) == camera_of(image)]
    return max(alike, key=lambda topic: SequenceMatcher(a=topic, b=image).ratio(), default=None)


def named(bag: Bag, name: str, kinds: Sequence[str]) -> str:
    """The topic that was meant: its first slash and `/compressed` may be left out."""
    topics, bare = of_types(bag, kinds), name.strip("/")
    for ending, start in product(("", "/compressedDepth", "/compressed"), ("/", "")):
        if (topic := f"{start}{bare}{ending}") in topics:
            return topic
    raise InputError(
        f"{bag.path} has no {kinds[0].rpartition('/')[2]} messages on {name}; it has {_list(topics)}"
    )


def of_types(bag: Bag, kinds: Sequence[str]) -> list[str]:
    return sorted(topic for topic, kind in bag.types.items() if kind in kinds)


def _list(names: Sequence[str], joint: str = ", ") -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return joint.join(names[:_MOST_LISTED]) + more or "none"
