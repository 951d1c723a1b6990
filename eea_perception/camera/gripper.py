"""Where TF puts the gripper. No frame is dropped for the lack of it."""

from __future__ import annotations

from dataclasses import replace

from ..errors import InputError, Warnings
from ..scene.geometry import Array
from .links import BRIEF_SILENCE, LateTransformError, Wait
from .rig import StereoPair
from .transforms import TransformHistory, frame_name

_UNUSED = "No slip can be told, as `gripper_frame` is not used: {}"
_FORGIVEN = 3  # frames in a row, as at the start


class Gripper:
    def __init__(self, frame: str, transforms: TransformHistory) -> None:
        self._frame, self._transforms = frame_name(frame), transforms
        self._missed, self._warn = 0, Warnings()

    def pose(self, camera: str, stamp: float, wait: Wait) -> Array | None:
        """The camera's frame from the gripper's. Raises LateTransformError while it is worth waiting for."""
        if not self._frame:
            return None
        chain = self._transforms.chain(self._frame)
        is_joined = chain[-1] == self._transforms.chain(camera)[-1]
        is_alive = all((self._transforms.newest(link) or stamp) > stamp - BRIEF_SILENCE for link in chain)
        wait = wait if is_joined and is_alive else Wait(wait.heard, "none")
        try:
            pose = self._transforms.pose(camera, self._frame, stamp, wait)
        except InputError as error:
            if isinstance(error, LateTransformError) and wait.awaits != "none":
                raise
            self._missed += 1
            if self._missed > _FORGIVEN:
                cause = (
                    "does not place it at the images' stamps"
                    if is_joined
                    else f"does not join it to {camera!r}"
                )
                self._warn(_UNUSED.format(f"TF {cause}. Check that {self._frame!r} is published"))
            return None
        self._missed = 0
        return pose

    def placed_in(self, pair: StereoPair, rectifying: Array, pose: Array | None) -> StereoPair:
        """`rectifying` is the rig from the camera's frame, and `pose` that from the gripper's."""
        if pose is None:
            return pair
        if not pair.metric:
            self._warn(_UNUSED.format("one camera measures no metres. Give a second, or depth"))
        return replace(pair, gripper=pair.pose @ rectifying @ pose)
