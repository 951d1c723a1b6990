"""From stereo pairs to observations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from numpy.typing import ArrayLike

from ..camera.rig import StereoPair
from ..camera.self_check import SelfCheck
from ..compiled import load_kernels
from ..errors import InputError
from ..parameters import Parameters
from ..scene.geometry import Array, make_pose, transform
from ..scene.observation import Answer, Insight, Observation, Setting
from ..scene.structure import Structure
from ..segmentation.specs import read_spec
from ..tracking.camera_motion import CameraMotion
from ..tracking.worker import Worker
from .default_method import DefaultMethod, Outcome
from .selection import Selection
from .setting import setting_of, warn_of_doubtful_up
from .shape_builder import ShapeBuilder
from .targets import PLACES, Targets, check_workspace, specs_of
from .warm_up import warm_up

LONGEST_GAP = (
    60.0  # seconds without a frame, and five usual intervals, after which anything may have happened
)
_FIRST_RETRY, _SLOWEST_RETRY = 0.2, 3.0  # seconds between looks for the support


class Method(Protocol):
    def update(self, pair: StereoPair, setting: Setting) -> tuple[Any, ...]:
        """The fields of an Outcome."""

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

    _method: Method

    def __init__(self, parameters: Parameters | None = None, live: bool = False) -> None:
        self.parameters = parameters or Parameters()
        self._builder = ShapeBuilder(self.parameters)
        self.worker = Worker(live)
        self._epoch: _Epoch | None = None
        self._check: SelfCheck | None = None
        self._epoch_number = self._frames = 0
        self._watched: list[str] = []
        self._newest: StereoPair | None = None  # even if it was refused
        self._last: Observation | None = None
        self.structure = Structure()  # as motion inference last saw it: requests and answers go by its ids
        self.reset()
        load_kernels(warm_up, self.parameters)

    def update(self, pair: StereoPair) -> Observation:
        _check_images(pair)
        self._newest = pair
        self._targets.check(pair)
        if self._check is None or self._check.given is not pair.rig:
            self._check = SelfCheck(pair.rig)
        given, pair = pair, self._check.checked(pair, is_tracking=bool(self._epoch and self._epoch.has_seen))
        epoch = self._epoch_of(pair)
        camera = epoch.camera
        camera.follow(pair)
        steady = pair.at(camera.pose)
        found = Outcome(*self._method.update(steady, epoch.setting))
        groups, things = found.groups, [group.bbox for group in found.groups if group.bbox]
        camera.remember(steady, epoch.setting, things, found.dotted)
        self._check.note_motion(given, found.is_moving)
        if epoch.setting.support is None and found.floor:
            epoch.setting = replace(epoch.setting, support=found.floor)
        if groups and not epoch.has_seen:
            warn_of_doubtful_up(pair, epoch.setting)
        epoch.interval = pair.stamp - epoch.last.stamp or epoch.interval
        epoch.last, epoch.has_seen = pair, epoch.has_seen or bool(groups)
        self._frames += 1
        pixels = min(found.pixels + camera.pixels + self._check.pixels, max(found.pixels, found.most_pixels))
        head = epoch.number, self._frames - 1, pair.stamp, pair.frame_id, steady.pose, epoch.setting
        seen = Observation(*head, groups, pixels, found.light, camera.is_unmeasured, found.rejections)
        self._last = camera.reported(seen, pair)
        answers = tuple(map(self._of_objects, found.answers))
        return replace(self._last, gripper=pair.gripper if pair.metric else None, answers=answers)

    def insight(self) -> Insight:
        """The pixels that the last update asked for, and the rival models if any are evolving."""
        return self._method.insight()

    @property
    def targets(self) -> tuple[str, ...]:
        """All that stand: those of the parameters, and those that are watched."""
        return (*self.parameters.target, *self._watched)

    def last(self) -> Observation:
        if not self._last:
            raise InputError("no frame has been modelled yet: ask again once the camera runs")
        return self._last

    def watch(self, text: str, point: Array | None = None) -> None:
        """Add a target, and disturb no other. A later observation's `answers` give its ids or the reason.

        A rectangle or a pixel is looked at once, in the next frame. Other targets stand.
        """
        selection, spec = self._selection(), read_spec(text.strip())
        specs_of((*self.targets, spec.text))
        self._try_out([spec.text])
        selection.watch(spec, point)
        if spec.kind not in PLACES and spec.text not in self._watched:
            self._watched.append(spec.text)

    def watch_point(self, point: ArrayLike) -> None:
        """Watch the thing at a point in the frame of the results."""
        last = self.last()
        assert self._newest
        camera, drift = self._newest.at(last.camera_pose).cameras[0], last.drift
        x, y = camera.project(point)[0].round()
        if not (0 <= x < camera.width and 0 <= y < camera.height):
            raise InputError("the camera does not see that point: choose one that is in its picture")
        self.watch(f"point:{x:.0f},{y:.0f}", transform(make_pose() if drift is None else drift, point))

    def forget(self, what: str | int) -> Answer:
        """An object by its id, or a target with all that no other names. Each is reported `lost` once."""
        selection, text = self._selection(), str(what).strip()
        shown = selection.tracks.shown()
        if tracks := [track for track in shown if str(self._object_of(track.id)) == text]:
            selection.forget(tracks)
        elif text in (known := {*self.targets, *selection.places}):
            tracks = [track for track in selection.forget_target(text) if track in shown]
            self._watched = [other for other in self._watched if other != text]
            self._set(target=tuple(other for other in self.parameters.target if other != text))
        else:
            choices = [*dict.fromkeys(str(self._object_of(track.id)) for track in shown), *sorted(known)]
            raise InputError(f"{text!r} is no object's id and no target: give one of {'; '.join(choices)}")
        return self._of_objects(Answer("forget", text, True, tuple(track.id for track in tracks)))

    def retarget(self, texts: Sequence[str]) -> None:
        """Replace those of the parameters. What stays named keeps its track. Bad ones change nothing."""
        new = [spec for spec in specs_of((*texts, *self._watched)) if spec.text not in self.targets]
        self._try_out([spec.text for spec in new])
        if self._epoch and isinstance(self._method, DefaultMethod):
            old = {*self.parameters.target} - {*texts, *self._watched}
            self._method.selection.exchange(new, old, self._method.frame)
        else:
            self._start_afresh(replace(self.parameters, target=tuple(texts)))
        self._set(target=tuple(texts))

    def set_workspace(self, workspace: Sequence[float]) -> None:
        """What it newly leaves out is forgotten, and what it newly takes in is looked for."""
        check_workspace(workspace)
        old = self.parameters.workspace
        self._set(workspace=tuple(workspace))
        if isinstance(self._method, DefaultMethod):
            self._method.selection.confine(old, workspace)
        else:
            self._start_afresh(self.parameters)

    def give_up(self, reason: str) -> list[Answer]:
        """Answer the requests that wait for frames."""
        return self._method.selection.give_up(reason) if isinstance(self._method, DefaultMethod) else []

    def reset(self) -> None:
        """Forget everything but the `target` parameter, and the ids that have been used."""
        self._watched = []
        self._start_afresh(self.parameters)

    def _start_afresh(self, parameters: Parameters) -> None:
        """Requests that are open stay so."""
        targets = Targets(replace(parameters, target=(*parameters.target, *self._watched)))
        asked = self._method.selection.open if self._last and isinstance(self._method, DefaultMethod) else []
        if parameters.method == "fast":
            self._method = DefaultMethod(targets, self._builder, self.worker)
            for spec, _ in asked:
                self._method.selection.watch(spec)
        else:
            from .papers import paper_method

            self._method = paper_method(parameters, self._builder.part_ids)
        self._targets, self._epoch = targets, None

    def _set(self, **values: Any) -> None:
        self.parameters = self._builder.parameters = replace(self.parameters, **values)

    def _selection(self) -> Selection:
        if not isinstance(self._method, DefaultMethod):
            raise InputError(
                f"{self.parameters.method} cannot choose things while it runs: set `target` instead"
            )
        self.last()
        return self._method.selection

    def _try_out(self, texts: Sequence[str]) -> None:
        """Refuse what would have every later frame refused. Masks have yet to come."""
        trial = Targets(replace(self.parameters, target=tuple(texts)))
        if self._newest:
            trial.check(replace(self._newest, masks=self._newest.images))

    def _object_of(self, group: int) -> int:
        parts = {one.id for known in self.last().groups if known.id == group for one in known.parts}
        return next((thing.id for thing in self.structure.objects if parts & {*thing.parts}), group)

    def _of_objects(self, answer: Answer) -> Answer:
        return replace(answer, objects=tuple(dict.fromkeys(map(self._object_of, answer.objects))))

    def _epoch_of(self, pair: StereoPair) -> _Epoch:
        if epoch := self._epoch:
            up = self.parameters.up
            if not (
                epoch.breaks_at(pair) or (epoch.wants_surface(pair.stamp) and setting_of(pair, up).support)
            ):
                return epoch
            self._start_afresh(self.parameters)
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
