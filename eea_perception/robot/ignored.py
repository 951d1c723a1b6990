"""What a pair shows that is no object: the robot, and another program's mask."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from ..camera.masks import masks_for
from ..camera.rig import Rig, StereoPair
from ..errors import InputError, Warnings
from ..parameters import Parameters
from ..scene.geometry import Array, inverse
from .description import Description, read_description
from .drawing import Drawing


class Robot:
    """A URDF, to be drawn with a `margin` in metres."""

    def __init__(self, urdf: str | Path | Description, margin: float = Parameters.robot_margin) -> None:
        self.description = urdf if isinstance(urdf, Description) else read_description(urdf)
        self.drawing, self.warn = Drawing(self.description, margin), Warnings()

    def seen_in(self, pair: StereoPair, joints: Mapping[str, float], **links: Array) -> StereoPair:
        """The pair with the robot ignored. `links` are poses in the pair's frame, and one is enough."""
        if not links or not links.keys() <= self.description.links.keys():
            raise InputError(
                f"give the pose of a link by its name: one of {', '.join(self.description.links)}"
            )
        known = {link: inverse(pair.pose) @ pose for link, pose in links.items()}
        return with_ignored(pair, Posture(self, dict(joints), lambda: known), (), self.warn)


@dataclass(frozen=True, eq=False)
class Posture:
    """The robot at one stamp."""

    robot: Robot
    joints: Mapping[str, float]
    known: Callable[[], Mapping[str, Array]]  # the rig from each link whose pose needs no joints

    @cached_property
    def links(self) -> dict[str, Array]:
        """The rig from each link that can be placed."""
        description = self.robot.description
        poses = description.spread(self.known(), self.joints)
        left_out = [link for link, solids in description.links.items() if solids and link not in poses]
        if poses and left_out:
            self.robot.warn(
                f"The robot's {', '.join(left_out[:3])}{' and more' * (len(left_out) > 3)} may be taken for "
                "objects, as neither TF nor joint states place them: supply either, or set `joint_states`"
            )
        return poses


class Ignored:
    """A pair's `ignored`. It works on the first call for each eye, and keeps the result."""

    def __init__(self, rig: Rig, posture: Posture | None, masks: Callable[[], Sequence[Array]]) -> None:
        self.posture, self.masks = posture, cache(masks)
        self._rig, self._depths = rig, dict[int, Array]()

    def __call__(self, eye: int) -> Array:
        if eye not in self._depths:
            camera, posture = self._rig.cameras[eye], self.posture
            if posture and posture.links:
                depth = posture.robot.drawing.depth(posture.links, camera)
            else:
                depth = np.full((camera.height, camera.width), np.inf, np.float32)
            for mask in self.masks()[eye : eye + 1]:
                depth[mask > 0] = 0
            self._depths.setdefault(eye, depth)
        return self._depths[eye]


def ignoring(pair: StereoPair, *masks: Array) -> StereoPair:
    """The pair with these pixels ignored: those that are not zero in a left mask, and maybe a right."""
    fitted = masks_for(
        [np.where(np.atleast_3d(mask).any(2), 255, 0).astype(np.uint8) for mask in masks], pair.images
    )
    posture = pair.ignored.posture if isinstance(pair.ignored, Ignored) else None
    return replace(pair, ignored=Ignored(pair.rig, posture, lambda: fitted))


def with_ignored(
    pair: StereoPair, posture: Posture | None, masks: Sequence[Callable[[], Array]], warn: Warnings
) -> StereoPair:
    """`masks` decode the left and maybe the right, when they are needed. Without any, the pair's stay."""
    if not posture and not masks:
        return pair
    kept = pair.ignored.masks if isinstance(pair.ignored, Ignored) else tuple
    decode = partial(_decoded, masks, pair.images, warn) if masks else kept
    return replace(pair, ignored=Ignored(pair.rig, posture, decode))


def _decoded(
    masks: Sequence[Callable[[], Array]], images: Sequence[Array], warn: Warnings
) -> Sequence[Array]:
    try:
        return masks_for([mask() for mask in masks], images)
    except InputError as error:  # too late to drop the frame
        warn(f"`ignore_mask` is not used: {error}")
        return ()
