"""The two calls that are the product, made one after the other."""

from __future__ import annotations

import time
from dataclasses import dataclass

from .camera.rig import StereoPair
from .modeling.modeler import Modeler
from .motion.inference import MotionInference
from .parameters import Parameters
from .scene.observation import Insight, Observation
from .scene.structure import Event, Structure


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """Everything that came of one frame."""

    pair: StereoPair  # placed where the camera proved to be
    observation: Observation
    structure: Structure
    events: tuple[Event, ...]
    insight: Insight
    ms: float


class Perception:
    """Stereo pairs in; models, structure and events out. Making one compiles or loads the kernels."""

    def __init__(self, parameters: Parameters | None = None) -> None:
        parameters = parameters or Parameters()
        self.modeler = Modeler(parameters)
        self.inference = MotionInference(parameters)
        self.watch, self.watch_point = self.modeler.watch, self.modeler.watch_point
        self.forget, self.verify_grasp = self.modeler.forget, self.inference.verify_grasp

    def update(self, pair: StereoPair) -> Result:
        start = time.perf_counter()
        try:
            observation = self.modeler.update(pair)
        except SystemError as error:
            raise _interrupt_behind(error) from None
        structure, events = self.inference.update(observation)
        self.modeler.structure = structure
        ms = 1e3 * (time.perf_counter() - start)
        return Result(
            pair.at(observation.camera_pose), observation, structure, events, self.modeler.insight(), ms
        )


def _interrupt_behind(error: BaseException) -> BaseException:
    """Ctrl-C while a kernel hands back its result comes out of numba wrapped in SystemErrors."""
    cause: BaseException | None = error
    while isinstance(cause, SystemError):
        cause = cause.__cause__
    return cause if isinstance(cause, KeyboardInterrupt) else error
