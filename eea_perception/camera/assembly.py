"""Decoded images, the latest calibration and TF, put together as a StereoPair."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np

from ..errors import InputError
from ..parameters import Parameters
from ..scene.geometry import Array, make_pose
from .calibration import Calibration, Size, calibration_of, guessed_rig, rig_of
from .depth import DepthCamera, DepthView
from .encodings import decode_depth
from .gripper import Gripper
from .links import Wait
from .masks import halves, masks_for
from .rig import Rig, StereoPair
from .timeline import Timeline
from .topics import SIDES, says_rectified
from .transforms import TransformHistory, frame_name, is_world

Anchor = Literal["world", "driver", "camera"]
DEPTH = 2  # as an eye
_HOUSING = 0.25  # metres: a driver's own frames are all this near the lens
_ALIGNED = math.cos(math.radians(10))

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """What was known of the cameras at one stamp."""

    stamp: float
    calibrations: tuple[Calibration | None, ...]  # left, right
    frame_id: str
    pose: Array | None  # the fixed frame from `camera_frame`; None without TF
    anchor: Anchor
    depth: DepthView | None  # None also for depth that is aligned already
    camera_frame: str  # of the left images
    rectifying: Array  # the rig from that frame
    gripper: Array | None = None  # that frame from `gripper_frame`


class Assembler:
    """Give it camera_info (`calibrate`) and TF (`transforms.add`) as they come, and images once paired.

    The left `topic` says whether images are rectified. `calibrations` from files replace camera_info.
    Unless it is `placed` by TF, a pair stays in the camera's own frame.
    """

    def __init__(
        self,
        parameters: Parameters,
        topic: str = "",
        calibrations: Sequence[Calibration] = (),
        placed: bool = True,
    ) -> None:
        self.transforms = TransformHistory()
        self._parameters, self._placed = parameters, placed
        self.rectified = self._is_rectified(topic)
        self._depth, self._gripper = DepthCamera(), Gripper(parameters.gripper_frame, self.transforms)
        if any(calibration.raw_only for calibration in calibrations):
            if parameters.rectified == "true":
                raise InputError(
                    "`rectified` is true, but the calibration has no P1 and P2 to describe rectified "
                    "images: add them, or leave `rectified` unset if it was made from these very images"
                )
            self.rectified = False
        self._from_files = bool(calibrations)
        self._calibrations: list[Calibration | None] = [*calibrations, None, None][:2]
        self._rig: tuple[object, Rig] | None = None  # with what it was made from
        self._anchors: dict[tuple[str, str], Anchor] = {}
        self._last_stamp = -math.inf
        self._timeline = Timeline()

    def expect_depth(self, topic: str) -> None:
        self._depth = DepthCamera(topic, self._is_rectified(topic))

    def check_depth(self, frame_id: str, depth: Any) -> None:
        """Raises InputError if depth messages like this one cannot be laid over the images of that frame."""
        frames = self._frames(frame_id, depth.header.frame_id)
        self._depth.stands_apart(self.transforms, *frames, self._calibrations[0] or Calibration())
        decode_depth(depth)

    def calibrate(self, eye: int, info: Any) -> None:
        """Keep a CameraInfo of the left (0), right (1) or DEPTH camera, whatever its stamp."""
        if eye == DEPTH:
            self._depth.calibration = calibration_of(info)
        elif not self._from_files:
            self._calibrations[eye] = calibration_of(info)

    def assemble(
        self, stamp: float, frame_id: str, images: Sequence[Array], masks: Sequence[Array] = ()
    ) -> StereoPair:
        """Raises InputError for a frame that cannot be used; LateTransformError for one worth retrying."""
        return self.pair(self.viewpoint(stamp, frame_id), images, masks)

    def viewpoint(
        self, stamp: float, frame_id: str = "", depth: Any = None, wait: Wait | None = None
    ) -> Viewpoint:
        """The first half of `assemble`, which decodes nothing. `frame_id` is the left image's."""
        if stamp < self._last_stamp:
            self.transforms.step_back(stamp)
        self._last_stamp = stamp
        frame, depth_frame = self._frames(frame_id, depth.header.frame_id if depth else "")
        calibrations = tuple(self._calibrations)
        rectifying = (calibrations[0] or Calibration()).rectifying(self.rectified)
        view = self._depth_view(stamp, frame, depth_frame, wait) if depth else None
        fixed = frame_name(self._parameters.fixed_frame) or self.transforms.root_of(frame)
        pose = self.transforms.pose(fixed, frame, stamp, wait) if self._placed else None
        gripper = self._gripper.pose(frame, stamp, wait or Wait()) if self._placed else None
        if fixed == frame or pose is None:
            return Viewpoint(stamp, calibrations, frame, None, "camera", view, frame, rectifying, gripper)
        if (fixed, frame) not in self._anchors:
            self._anchors[fixed, frame] = self._anchor(fixed, frame, pose)
        anchor = self._anchors[fixed, frame]
        return Viewpoint(stamp, calibrations, fixed, pose, anchor, view, frame, rectifying, gripper)

    def review(self, viewpoint: Viewpoint, skew: float = 0.0) -> None:
        """Warns of what stamps and TF show to be wrong. Call it once for each frame, in order.

        `skew` is how much later the right image is stamped than the left.
        """
        self._timeline.add(viewpoint.stamp, skew)
        if self._placed:
            self.transforms.warn_of_second_parents(viewpoint.frame_id, viewpoint.camera_frame)
            if viewpoint.anchor != "world" and not (
                self._parameters.fixed_frame or is_world(viewpoint.frame_id)
            ):
                self.transforms.warn_if_apart(viewpoint.camera_frame)

    def pair(
        self,
        viewpoint: Viewpoint,
        images: Sequence[Array],
        masks: Sequence[Array] = (),
        depth: Array | None = None,
    ) -> StereoPair:
        """The second half of `assemble`."""
        if split := len(images) == 1 and self._holds_both_views(images[0], viewpoint.calibrations):
            images = halves(images[0])
        sizes = tuple((image.shape[1], image.shape[0]) for image in images)
        calibrations = viewpoint.calibrations[: len(images)]
        made_from = calibrations, sizes, depth is None  # depth gives a scale, so tracking must start afresh
        if self._rig is None or self._rig[0] != made_from:
            self._rig = made_from, self._new_rig(calibrations, sizes)
        pose = make_pose() if viewpoint.pose is None else viewpoint.pose @ viewpoint.rectifying.T
        masks = masks_for(masks, images, may_split=split)
        rig, anchor = self._rig[1], viewpoint.anchor
        depth = None if depth is None else self._depth.laid_over(rig.cameras[0], depth, viewpoint.depth)
        pair = StereoPair(
            viewpoint.stamp, _alike(images), rig, viewpoint.frame_id, pose, anchor, masks, depth
        )
        return self._gripper.placed_in(pair, viewpoint.rectifying, viewpoint.gripper)

    def _is_rectified(self, topic: str) -> bool:
        given = self._parameters.rectified
        return says_rectified(topic) if given == "auto" else given == "true"

    def _frames(self, frame_id: str, depth_frame_id: str) -> tuple[str, str]:
        """Of the left camera and the depth camera, by those of their images."""
        frame, own = (
            frame_name(self._parameters.camera_frame or frame_id) or "camera",
            frame_name(depth_frame_id),
        )
        return frame, frame if own in ("", frame_name(frame_id)) else own

    def _depth_view(self, stamp: float, frame: str, own: str, wait: Wait | None) -> DepthView | None:
        left, depth = self._calibrations[0] or Calibration(), self._depth
        if depth.stands_apart(self.transforms, frame, own, left):
            return depth.view(left.rectifying(self.rectified) @ self.transforms.pose(frame, own, stamp, wait))
        comparable = left.known and depth.calibration.known and not self._from_files
        if not comparable or (depth.calibration, depth.rectified) == (left, self.rectified):
            return None
        # In one frame and with one R, the two share their rectified camera, whichever of them is raw.
        turn = (
            make_pose()
            if self.rectified
            else make_pose(rotation=left.rotation @ depth.calibration.rotation.T)
        )
        return DepthView(depth.calibration, turn)

    def _anchor(self, fixed: str, frame: str, pose: Array) -> Anchor:
        if pose[2, 2] > _ALIGNED and "optical" not in fixed:
            logger.warning(
                "The z of %r points up in %r, so it may not be an optical frame (z forward, y down): unless "
                "the camera looks up, set `camera_frame` to the optical one",
                frame, fixed,
            )  # fmt: skip
        if np.linalg.norm(pose[:3, 3]) > _HOUSING or (
            is_world(fixed) and not self.transforms.is_static(fixed, frame)
        ):
            return "world"
        return "camera" if np.diag(pose)[:3].min() > _ALIGNED else "driver"

    def _holds_both_views(self, image: Array, calibrations: Sequence[Calibration | None]) -> bool:
        left, right = calibrations
        if self._parameters.side_by_side or left is None or right is None:
            return self._parameters.side_by_side
        return (
            abs(image.shape[1] / 2 - left.image_size[0]) <= 1
            if left.width
            else image.shape[1] > 3 * left.k[2] > 0
        )

    def _new_rig(self, calibrations: Sequence[Calibration | None], sizes: Sequence[Size]) -> Rig:
        if len(sizes) == 1 and not (calibrations[0] and calibrations[0].known):
            logger.warning("The camera is uncalibrated, so its focal length is guessed from `field_of_view`")
            return guessed_rig(sizes[0], self._parameters.field_of_view)
        if None in calibrations:
            raise InputError(
                f"there is no calibration for the {SIDES[calibrations.index(None)]} camera: supply its "
                "camera_info or set `calibration`, or set `right` to none to use one camera"
            )
        return rig_of([eye for eye in calibrations if eye], sizes, self.rectified, self._parameters.baseline)


def _alike(images: Sequence[Array]) -> tuple[Array, ...]:
    """Both grey if one is, since a thing must look the same in the two."""
    if images[0].shape[2] == images[-1].shape[2]:
        return tuple(images)
    return tuple(i if i.shape[2] == 1 else cv2.cvtColor(i, cv2.COLOR_BGR2GRAY)[..., None] for i in images)
