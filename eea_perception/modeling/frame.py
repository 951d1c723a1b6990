"""One stereo pair, as the modeler works on it. Rays and placed models are in the rig's frame."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..camera.rig import Rig, StereoPair
from ..evolution.probe import readable
from ..rendering.miss import eye_of
from ..scene.geometry import Array, inverse
from ..scene.observation import Setting
from ..segmentation.target import Target


@lru_cache(maxsize=4)
def _eyes_of(rig: Rig) -> Array:
    return np.array([eye_of(camera) for camera in rig.cameras])


@lru_cache(maxsize=1)
def _inverse_of(pose: bytes) -> Array:
    """Most cameras stand still."""
    return inverse(np.frombuffer(pose).reshape(4, 4))


class Frame:
    def __init__(self, pair: StereoPair, setting: Setting, number: int, interval: float) -> None:
        self.pair, self.setting, self.number, self.interval = pair, setting, number, interval
        self.stamp = pair.stamp
        self.cameras, self.eyes, self.baseline = pair.rig.cameras, _eyes_of(pair.rig), pair.rig.baseline
        self.fixed_from_rig = np.array(pair.pose, float, order="C")
        self.rig_from_fixed = _inverse_of(self.fixed_from_rig.tobytes())
        self.eye: list[float] = pair.pose[:3, 3].tolist()  # in the fixed frame
        self.pixels = 0  # read so far
        self._views: dict[Target, list[tuple[Array, Array]]] = {}

    @property
    def area(self) -> int:
        return sum(camera.width * camera.height for camera in self.cameras)

    def views(self, target: Target) -> list[tuple[Array, Array]]:
        if target not in self._views:
            self._views[target] = [
                (readable(image), readable(table)) for image, table in target.views(self.pair)
            ]
        return self._views[target]
