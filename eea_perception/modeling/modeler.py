"""From stereo pairs to observations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ..camera.rig import StereoPair
from ..camera.self_check import SelfCheck
from ..compiled import load_kernels
from ..errors import InputError
from ..parameters import Parameters
from ..scene.observation import Group, Insight, Light, Observation, Setting
from ..tracking.camera_motion import CameraMotion
from ..tracking.worker import Worker
from .default_method import DefaultMethod
from .setting import setting_of, warn_of_doubtful_up
from .shape_builder import ShapeBuilder
from .targets import Targets
from .warm_up import warm_up

LONGEST_GAP = (
    60.0  # seconds without a frame, and five usual intervals, after which anything may have happened
)
_FIRST_RETRY, _SLOWEST_RETRY = 0.2, 3.0  # seconds between looks for the support


class Method(Protocol):
    def update(self, pair: StereoPair, setting: Setting) -> tuple[tuple[Group, ...], int, Light | None]:
        """The groups, the pixels that were read, and the light if it was looked for."""

    def insight(self) -> Insight: ...


@dataclass(eq=False)
class _Epoch:
    """A stretch of footage without a break."""

    number: int
    setting: Setting
    last: StereoPair
    began: float
    surface_due: float
    camera: CameraMotion
    interval: float | None = None
    has_seen: bool = False

    def breaks_at(self, pair: StereoPair) -> bool:
        """A cut, a jump in time, another calibration, another fixed frame, or depth that comes or goes."""
        gap = pair.stamp - self.last.stamp
        too_long = self.interval is not None and gap > max(LONGEST_GAP, 5 * self.interval)
        return (
            pair.cut
            or gap < 0
            or too_long
            or pair.metric != self.setting.metric
            or pair.rig is not self.last.rig
            or pair.frame_id != self.last.frame_id
        )

    def wants_surface(self, stamp: float) -> bool:
        """A camera's first frames may be dark. While nothing is modelled, starting again loses nothing."""
        if self.setting.support or self.has_seen or stamp < self.surface_due:
            return False
        self.surface_due = stamp + min(stamp - self.began, _SLOWEST_RETRY)
        return True


class Modeler:
    """Knows nothing of ROS, files or wall time. Making one compiles or loads the kernels.

    A `live` one segments key frames on another thread, so only an epoch's first frame waits for that.
    """

    def __init__(self, parameters: Parameters | None = None, live: bool = False) -> None:
        self.parameters = parameters or Parameters()
        self._builder = ShapeBuilder(self.parameters)
        self._worker = Worker(live)
        self._epoch: _Epoch | None = None
        self._check: SelfCheck | None = None
        self._epoch_number = self._frames = 0
        self.reset()
        load_kernels(warm_up, self.parameters)

    def update(self, pair: StereoPair) -> Observation:
        _check_images(pair)
        self._targets.check(pair)
        if self._check is None or self._check.given is not pair.rig:
            self._check = SelfCheck(pair.rig)
        given, pair = pair, self._check.checked(pair, is_tracking=bool(self._epoch and self._epoch.has_seen))
        epoch = self._epoch_of(pair)
        camera = epoch.camera
        camera.follow(pair)
        steady = pair.at(camera.pose)
        groups, pixels, light = self._method.update(steady, epoch.setting)
        default = self._method if isinstance(self._method, DefaultMethod) else None
        things = [group.bbox for group in groups if group.bbox]
        camera.remember(steady, epoch.setting, things, bool(default and default.frame.dotted))
        if default:
            self._check.note_motion(given, default.is_moving)
            pixels = min(pixels + camera.pixels, default.frame.area)
            if epoch.setting.support is None and default.floor:
                epoch.setting = replace(epoch.setting, support=default.floor)
        if groups and not epoch.has_seen:
            warn_of_doubtful_up(pair, epoch.setting)
        epoch.interval = pair.stamp - epoch.last.stamp or epoch.interval
        epoch.last, epoch.has_seen = pair, epoch.has_seen or bool(groups)
        self._frames += 1
        head = epoch.number, self._frames - 1, pair.stamp, pair.frame_id, steady.pose, epoch.setting
        seen = Observation(
            *head, groups, pixels, light, camera.is_unmeasured, default.rejections() if default else ()
        )
        return camera.reported(seen, pair)

    def insight(self) -> Insight:
        """The pixels that the last update asked for, and the rival models if any are evolving."""
        return self._method.insight()

    def reset(self) -> None:
        """Forget everything but the ids that have been used."""
        self.retarget(self.parameters.target)

    def retarget(self, specs: Sequence[str]) -> None:
        """Start afresh on other targets. Bad ones are refused, and the old ones stay."""
        parameters = replace(self.parameters, target=tuple(specs))
        targets = Targets(parameters)
        self._method = self._new_method(parameters, targets)
        self.parameters, self._targets, self._epoch = parameters, targets, None

    def _new_method(self, parameters: Parameters, targets: Targets) -> Method:
        if parameters.method == "fast":
            return DefaultMethod(targets, self._builder, self._worker)
        from .papers import paper_method

        return paper_method(parameters, self._builder.part_ids)

    def _epoch_of(self, pair: StereoPair) -> _Epoch:
        if epoch := self._epoch:
            up = self.parameters.up
            if not (
                epoch.breaks_at(pair) or (epoch.wants_surface(pair.stamp) and setting_of(pair, up).support)
            ):
                return epoch
            self.reset()
        # Numbered by its start, so that a restarted modeler does not repeat the last one's.
        self._epoch_number = max(round(1000 * pair.stamp), self._epoch_number + 1)
        setting = setting_of(pair, self.parameters.up)
        due, camera = pair.stamp + _FIRST_RETRY, CameraMotion(pair)
        self._epoch = _Epoch(self._epoch_number, setting, pair, pair.stamp, due, camera)
        return self._epoch


def _check_images(pair: StereoPair) -> None:
    shapes = [image.shape for image in pair.images]
    wanted = [(camera.height, camera.width) for camera in pair.rig.cameras]
    if [shape[:2] for shape in shapes] != wanted or any(shape[2:] not in ((1,), (3,)) for shape in shapes):
        raise InputError(
            f"the images have the shapes {shapes} and the cameras {wanted}: "
            "give one image for each camera, as (height, width, 3) or (height, width, 1)"
        )
    for image in pair.images:
        if image.dtype.char != "B":
            raise InputError(f"an image is of type {image.dtype}: give it as uint8")
    depth = pair.depth
    if depth is not None and (depth.shape != wanted[0] or depth.dtype.name not in ("uint16", "float32")):
        raise InputError(
            f"the depth image is {depth.dtype} of shape {depth.shape}: give it as {wanted[0]}, "
            "pixel for pixel with the left image, in uint16 millimetres or float32 metres"
        )
