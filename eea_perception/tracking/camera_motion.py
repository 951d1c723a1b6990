"""Where the camera really is. TF is a claim; what stands still in the picture is the reference."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..scene.frames import carried_observation
from ..scene.geometry import Array, inverse, rotation_vector
from ..scene.observation import Observation, Rectangle, Setting
from .background import LEAST_SIDE, Background, background_edges
from .edge_watch import EdgeWatch
from .sweep import pose_after

_BETWEEN_CHECKS = 0.3  # seconds, while TF tells of the camera's motion
_BETWEEN_QUIET = 0.1  # seconds, while it stands still before edges too faint to show that
_BETWEEN_TRIES = 0.5  # seconds, while the background is blank, or covered
_MOSTLY = {False: 0.4, True: 0.65}  # of the edges, to bear out that it stayed, or to say so against TF
_WORTH_TELLING = 0.01  # metres, a metre from the camera

logger = logging.getLogger(__name__)


class CameraMotion:
    """Of one epoch. The steady frame is the fixed frame as it lay at the start, against the background."""

    def __init__(self, first: StereoPair) -> None:
        self.pose: Array = first.pose  # the steady frame from the rig's
        self.is_unmeasured = False  # the whole picture has moved, in no way that one pose explains
        self._has_claimed_motion = False  # by TF
        self.pixels = 0  # read in this frame
        self._claim = first.pose
        self._background: Background | None = None
        self._watch: tuple[EdgeWatch, Array] | None = None  # with the pose at which it holds
        self._last: tuple[StereoPair, Setting] | None = None  # of one camera, that TF takes to be still
        self._due = self._renew_at = first.stamp
        self._is_at_rest, self._has_warned, self._has_swept = True, False, False

    def follow(self, pair: StereoPair) -> None:
        self.pixels, self.is_unmeasured = 0, False
        is_claimed = pair.pose.tobytes() != self._claim.tobytes()
        if is_claimed:
            is_corrected = self.pose is not self._claim
            self.pose = self.pose @ inverse(self._claim) @ pair.pose if is_corrected else pair.pose
            self._claim, self._has_claimed_motion, self._last = pair.pose, True, None
        before = self.pose
        if self._background:
            self._check(pair, self._background, is_claimed)
        last = self._last if self.pose is before else None
        if last and (swept := pose_after(last[0], pair, last[1])) is not None:
            self.pixels = math.prod(pair.images[0].shape[:2])
            # Once, against edges that have stayed, it is likelier an arm that passes close by.
            is_held = self._watch and self._watch[0].share_kept(pair.images[:1]) > _MOSTLY[False]
            if self._has_swept or not is_held:
                self.pose, self._watch, self._renew_at, self.is_unmeasured = swept, None, pair.stamp, False
            self._has_swept = True

    def _check(self, pair: StereoPair, background: Background, is_claimed: bool) -> None:
        if self._watch:
            self.pixels += self._watch[0].pixels
            # A wrist camera's own gripper stands still in the picture too.
            if self._watch[0].share_kept(pair.images[:1]) > _MOSTLY[self.pose is not self._watch[1]]:
                self.pose, self._is_at_rest = self._watch[1], False
                self._renew_at = max(self._renew_at, pair.stamp + _BETWEEN_TRIES)
                return
        if pair.stamp >= self._due:
            self._measure(pair, background, is_claimed)

    def remember(self, pair: StereoPair, setting: Setting, things: Sequence[Rectangle], dotted: bool) -> None:
        """Take up the background of a frame, where that is due. `pair` is placed in the steady frame."""
        if not (pair.metric or self._has_claimed_motion):
            self._last = pair, setting
        if pair.stamp >= self._renew_at and min(pair.images[0].shape[:2]) >= LEAST_SIDE:
            self.pixels += math.prod(pair.images[0].shape[:2])
            self._background = Background.of(pair, setting, things, dotted)
            self._renew_at, self._is_at_rest = pair.stamp + _BETWEEN_TRIES, True
        if self._is_at_rest and self._background:
            self.pixels += math.prod(pair.images[0].shape[:2])
            edges = background_edges(pair.images[0], things, dotted)
            self._watch, self._is_at_rest = (EdgeWatch(pair.images[:1], [edges]), self.pose), False

    def reported(self, observation: Observation, pair: StereoPair) -> Observation:
        """From the steady frame into that of the pair as it was given.

        A knocked tripod leaves the world where it was. Other fixed frames go with the camera, or with TF.
        """
        if observation.camera_pose is pair.pose:
            return observation
        self._tell_of_disagreement(pair)
        if pair.anchor == "world" and not self._has_claimed_motion:
            return observation
        drift = self.pose @ inverse(pair.pose)
        return carried_observation(observation, inverse(drift), drift)

    def _measure(self, pair: StereoPair, background: Background, is_claimed: bool) -> None:
        self.pixels += math.prod(pair.images[0].shape[:2])
        view = background.view_in(pair, self.pose, is_claimed)
        self.is_unmeasured = view.is_astir
        self._is_at_rest = view.is_sure and view.pose is self.pose and not is_claimed
        self._due = pair.stamp + (_BETWEEN_CHECKS if is_claimed else _BETWEEN_QUIET * self._is_at_rest)
        self.pose = view.pose
        if view.is_worn:
            self._renew_at = pair.stamp
        elif view.is_sure:
            self._renew_at = pair.stamp + _BETWEEN_TRIES

    def _tell_of_disagreement(self, pair: StereoPair) -> None:
        if self._has_warned or pair.anchor != "world":
            return
        error = inverse(self._claim) @ self.pose
        shift, turn = math.hypot(*error[:3, 3]), float(np.linalg.norm(rotation_vector(error)))
        if shift + turn > _WORTH_TELLING:
            self._has_warned = True
            logger.warning(
                "TF disagrees with the pictures about how the camera has moved, so events go by the "
                "pictures: check its mount, its calibration on the robot, and any odometry"
            )
