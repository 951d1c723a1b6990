"""From stereo pairs to observations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from ..camera.rig import StereoPair
from ..errors import InputError
from ..parameters import Parameters
from ..scene.observation import Group, Insight, Light, Observation, Setting
from ..targets.finder import Finder
from .background import Background
from .fast import FastMethod
from .rehearsal import rehearse
from .surroundings import setting_of
from .workshop import Workshop

LONGEST_GAP = 2.0  # seconds without a frame, or five usual intervals, after which anything may have happened
_FIRST_RETRY, _SLOWEST_RETRY = 0.2, 3.0  # seconds between looks for the support


class Method(Protocol):
    def update(self, pair: StereoPair, setting: Setting) -> tuple[tuple[Group, ...], int, Light | None]:
        """The groups, the pixels that were read, and the light if it was looked for."""

    def insight(self) -> Insight: ...


class Modeler:
    """Knows nothing of ROS, files or wall time. Making one compiles or loads the kernels."""

    def __init__(self, parameters: Parameters | None = None) -> None:
        self.parameters = parameters or Parameters()
        self._workshop = Workshop(self.parameters)
        self._epoch = self._frames = 0
        self.reset()
        if self.parameters.method == "fast":
            rehearse(self.parameters)

    def update(self, pair: StereoPair) -> Observation:
        self._check(pair)
        if self._last is not None and self._breaks_with(self._last, pair):
            self.reset()
        if self._wants_surface(pair) and setting_of(pair, self.parameters.up).support:
            self.reset()
        if self._setting is None:
            self._started, self._surface_due = pair.stamp, pair.stamp + _FIRST_RETRY
            # Named after its start, so that a restarted modeler does not repeat the last one's.
            self._epoch = max(round(1000 * pair.stamp), self._epoch + 1)
            self._setting = setting_of(pair, self.parameters.up)
        groups, pixels, light = self._method.update(pair, self._setting)
        if self._setting.support is None and isinstance(self._method, FastMethod) and self._method.floor:
            self._setting = replace(self._setting, support=self._method.floor)
        self._interval = pair.stamp - self._last.stamp if self._last else None
        self._has_seen = self._has_seen or bool(groups)
        self._last, self._frames = pair, self._frames + 1
        head = self._epoch, self._frames - 1, pair.stamp, pair.frame_id, pair.pose
        return Observation(*head, self._setting, groups, pixels, light, self._background.moved(pair))

    def insight(self) -> Insight:
        """The pixels that the last update asked for, and the rival models if any are evolving."""
        return self._method.insight()

    def reset(self) -> None:
        """Forget everything but the ids that have been used."""
        self.retarget(self.parameters.target)

    def retarget(self, specs: Sequence[str]) -> None:
        """Start afresh on other targets. Bad ones are refused, and the old ones stay."""
        parameters = replace(self.parameters, target=tuple(specs))
        finder = Finder(parameters.target, parameters.workspace)
        self._method = self._new_method(parameters, finder)
        self.parameters, self._finder, self._background = parameters, finder, Background()
        self._setting: Setting | None = None
        self._last: StereoPair | None = None
        self._interval: float | None = None
        self._has_seen, self._started, self._surface_due = False, 0.0, 0.0

    def _new_method(self, parameters: Parameters, finder: Finder) -> Method:
        if parameters.method == "fast":
            return FastMethod(parameters, finder, self._workshop)
        from .papers import paper_method

        return paper_method(parameters, self._workshop.part_ids)

    def _check(self, pair: StereoPair) -> None:
        shapes = [image.shape for image in pair.images]
        wanted = [(camera.height, camera.width) for camera in pair.rig.cameras]
        if [shape[:2] for shape in shapes] != wanted or any(
            shape[2:] not in ((1,), (3,)) for shape in shapes
        ):
            raise InputError(
                f"the images have the shapes {shapes} and the cameras {wanted}: "
                "give one image for each camera, as (height, width, 3) or (height, width, 1)"
            )
        if any(image.dtype != "uint8" for image in pair.images):
            raise InputError(f"the images are of type {pair.images[0].dtype}: give them as uint8")
        self._finder.check(pair)

    def _wants_surface(self, pair: StereoPair) -> bool:
        """A camera's first frames may be dark. While nothing is modelled, starting again loses nothing."""
        if self._setting is None or self._setting.support or self._has_seen or pair.stamp < self._surface_due:
            return False
        self._surface_due = pair.stamp + min(pair.stamp - self._started, _SLOWEST_RETRY)
        return True

    def _breaks_with(self, last: StereoPair, pair: StereoPair) -> bool:
        """A jump in time, another calibration or another fixed frame."""
        gap = pair.stamp - last.stamp
        too_long = self._interval is not None and gap > max(LONGEST_GAP, 5 * self._interval)
        return gap < 0 or too_long or pair.rig is not last.rig or pair.frame_id != last.frame_id
