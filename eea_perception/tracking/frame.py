"""One stereo pair, as the modeler works on it. Rays and placed models are in the rig's frame."""

from __future__ import annotations

from functools import cached_property, lru_cache

import numpy as np

from ..camera.rig import Rig, StereoPair
from ..rendering.genes import moved
from ..rendering.miss import eye_of
from ..rendering.outline import polygons
from ..scene.geometry import Array, inverse
from ..scene.observation import Setting
from ..segmentation.colour_table import ColourTable
from ..segmentation.edges import readable
from ..segmentation.masks import painted
from ..segmentation.sighting import outlined_images


@lru_cache(maxsize=4)
def _eyes_of(rig: Rig) -> Array:
    return np.array([eye_of(camera) for camera in rig.cameras])


@lru_cache(maxsize=1)
def _inverse_of(pose: bytes) -> Array:
    """Most cameras stand still."""
    return inverse(np.frombuffer(pose).reshape(4, 4))


class Frame:
    def __init__(
        self, pair: StereoPair, setting: Setting, number: int, interval: float, dotted: bool = False
    ) -> None:
        self.pair, self.setting, self.number, self.interval = pair, setting, number, interval
        self.stamp, self.dotted = pair.stamp, dotted  # whether a projector lights the scene
        self.images = [readable(image) for image in pair.images]
        self.depth = None if pair.depth is None else readable(pair.depth)
        self.cameras, self.eyes, self.baseline = pair.rig.cameras, _eyes_of(pair.rig), pair.rig.baseline
        self.fixed_from_rig = np.array(pair.pose, float, order="C")
        self.rig_from_fixed = _inverse_of(self.fixed_from_rig.tobytes())
        self.eye: list[float] = pair.pose[:3, 3].tolist()  # in the fixed frame
        self.pixels = self.looks = 0  # read so far; poses fitted so far
        self._views: dict[ColourTable, list[tuple[Array, Array]]] = {}

    @property
    def area(self) -> int:
        return sum(camera.width * camera.height for camera in self.cameras)

    @cached_property
    def up(self) -> Array:
        """In the rig's frame."""
        return self.rig_from_fixed[:3, :3] @ self.setting.up

    @cached_property
    def outlined(self) -> list[Array]:
        return outlined_images(self.pair)

    def mask_of(self, genes: Array, pose: Array) -> Array:
        """What a model covers in the left image."""
        return painted(self.images[0].shape, polygons(moved(genes, pose), self.cameras[0]))

    def views(self, colour: ColourTable) -> list[tuple[Array, Array]]:
        if colour not in self._views:
            self._views[colour] = [
                (readable(image), readable(table)) for image, table in colour.views(self.pair)
            ]
        return self._views[colour]
