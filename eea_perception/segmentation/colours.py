"""Tables for colours that are named rather than learnt."""

from __future__ import annotations

import colorsys
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array
from .colour_table import EVEN, LEVELS, SHIFT, ColourTable

FAINTEST_CHROMA = 9  # grey levels between channels; below it, hue is the sensor's noise
# How fast the odds rise away from each bound.
PER_DEGREE, PER_SATURATION, PER_CHROMA, PER_LEVEL = 9.0, 400.0, 10.0, 2.0


@dataclass(frozen=True)
class Tint:
    """Bounds on hue in degrees, saturation and brightness. Shade changes only the last.

    The least saturation is that of an even mixture with a pale background, which keeps outlines true.
    """

    hue: tuple[float, float] | None = None
    saturation: tuple[float, float] = (-1.0, 2.0)
    brightness: tuple[float, float] = (-255.0, 510.0)

    def table(self) -> Array:
        hue, saturation, brightness = _cube()
        odds = np.minimum(
            _margin(saturation, self.saturation) * PER_SATURATION,
            _margin(brightness, self.brightness) * PER_LEVEL,
        )
        if self.hue:
            low, high = self.hue
            turn = np.abs(hue - (low + high) / 2 % 360)
            odds = np.minimum(odds, ((high - low) / 2 - np.minimum(turn, 360 - turn)) * PER_DEGREE)
            odds = np.minimum(odds, (saturation * brightness - FAINTEST_CHROMA) * PER_CHROMA)
        return np.clip(odds + EVEN, 0, 255).astype(np.uint8)


NAMES = {
    "red": Tint((-26, 14), (0.52, 2)),
    "orange": Tint((14, 38), (0.58, 2)),
    "yellow": Tint((37, 72), (0.52, 2)),
    "green": Tint((76, 170), (0.3, 2)),
    "cyan": Tint((166, 200), (0.36, 2)),
    "blue": Tint((198, 258), (0.4, 2)),
    "purple": Tint((258, 325), (0.3, 2)),
    "magenta": Tint((285, 335), (0.4, 2)),
    "pink": Tint((305, 362), (0.16, 0.7), (90, 510)),
    "brown": Tint((10, 42), (0.42, 2), (-255, 175)),
    "white": Tint(None, (-1, 0.16), (165, 510)),
    "grey": Tint(None, (-1, 0.16), (60, 175)),
    "black": Tint(None, brightness=(-255, 62)),
}
SYNONYMS = {"gray": "grey", "violet": "purple"}


def tint_of(red: int, green: int, blue: int) -> Tint:
    """The colours that paint of this colour takes in light and shade."""
    hue, saturation, brightness = colorsys.rgb_to_hsv(red, green, blue)
    if saturation < 0.12 or saturation * brightness < FAINTEST_CHROMA:
        return Tint(
            None, (-1, 0.2 if brightness > 60 else 2), (0.65 * brightness - 15, 1.2 * brightness + 50)
        )
    return Tint((360 * hue - 17, 360 * hue + 17), (min(0.6 * saturation, 0.52), saturation + 0.35))


class Dark(ColourTable):
    """Whatever is under half as bright as the background, however that is exposed."""

    def __init__(self, spec: str) -> None:
        super().__init__(spec, [_darker_than(255)] * 2)
        self._backgrounds = [255, 255]

    def views(self, pair: StereoPair) -> list[tuple[Array, Array]]:
        for eye, image in enumerate(pair.images):
            levels = np.sort(image[:: len(image) // 6 + 1, :: image.shape[1] // 6 + 1], axis=None)
            background = int(levels[len(levels) * 3 // 4])
            if abs(background - self._backgrounds[eye]) > 0.15 * self._backgrounds[eye] + 2:
                self._backgrounds[eye], self.tables[eye] = background, _darker_than(background)
        return super().views(pair)


def _darker_than(background: int) -> Array:
    return np.clip(255.5 - _cube()[2] * (255 / max(background, 1)), 0, 255).astype(np.uint8)


def _margin(values: Array, bounds: tuple[float, float]) -> Array:
    return np.minimum(values - bounds[0], bounds[1] - values)


@cache
def _cube() -> tuple[Array, ...]:
    """Hue, saturation and brightness at the middle of each cell of a table."""
    middles = (np.arange(LEVELS, dtype=np.float32) + 0.5) * (1 << SHIFT) - 0.5
    colours = np.stack(np.meshgrid(middles, middles, middles, indexing="ij", copy=False), axis=-1)
    planes = cv2.split(cv2.cvtColor(colours.reshape(LEVELS, -1, 3), cv2.COLOR_BGR2HSV))
    return tuple(plane.reshape((LEVELS,) * 3) for plane in planes)
