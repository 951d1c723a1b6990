"""The clips that the benchmarks and tests share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from eea_perception.camera.rig import Camera, Rig, StereoPair, pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_prints import Print, hits_of, overprint
from eea_perception.experiments.filming_scenes import BLUE, RED, dumbbell, eased, gripper, moved, solid
from eea_perception.scene.parts import Part


def studio_of(width: int = 640, height: int = 480, baseline: float = 0.12) -> Studio:
    return Studio(pinhole_rig(width, height, 1.25 * height, baseline))


def lift(studio: Studio, frames: int = 108) -> Iterator[StereoPair]:
    """A gripper comes down on a dumbbell, lifts it by 12 cm and puts it back, at 30 frames a second."""
    for n in range(frames):
        progress = n / frames
        above, rise = (
            eased(progress, (0, 0.2), (0.14, 0)),
            eased(progress, (0.22, 0.45, 0.55, 0.8), (0, 0.12, 0.12, 0)),
        )
        held = dumbbell() + gripper((0, 0, 0.035 + above))
        yield studio.film(1 + n / 30, moved(held, (0, 0, rise), (0, 0, 0.3)))


def drifting(studio: Studio, things: int, frames: int = 60) -> Iterator[StereoPair]:
    """Small dumbbells in rows, all sliding."""
    places = [(x, y, 0) for y in (-0.12, 0.0, 0.13, 0.28) for x in (0, -0.15, 0.15)][:things]
    parts = [part for place in places for part in moved(dumbbell(0.04, 0.016, 0.07), place, (0, 0, 0.3))]
    for n in range(frames):
        yield studio.film(1 + n / 30, moved(parts, (0.01 * np.sin(n / 10), 0, 0)))


def balls(count: int, swing: float, frames: int = 40) -> Iterator[StereoPair]:
    """Red and blue in turn, in rows of eight."""
    studio = studio_of()
    places = [(0.065 * (n % 8 - 3.5), 0.11 * (n // 8) - 0.08, 0.018) for n in range(count)]
    parts = [solid("sphere", 0.036, at, colour=(RED, BLUE)[n % 2]) for n, at in enumerate(places)]
    for n in range(frames):
        yield studio.film(1 + n / 30, moved(parts, (swing * np.sin(n / 10), 0, 0)))


def blocks() -> StereoPair:
    """Four coloured blocks, one on another."""
    colours = [(0.8, 0.1, 0.1), (0.1, 0.25, 0.75), (0.13, 0.58, 0.22), (0.88, 0.78, 0.12)]
    places = [(-0.15, 0, 0.035), (0, 0.1, 0.035), (0.14, -0.03, 0.035), (-0.15, 0, 0.095)]
    sizes = [0.07, 0.07, 0.07, 0.05]
    rows = enumerate(zip(sizes, places, colours, strict=True))
    return studio_of().film(
        1, [solid("box", size, at, (0, 0, 0.4 + 0.3 * n), c) for n, (size, at, c) in rows]
    )


def silhouette(parts: Sequence[Part], camera: Camera) -> np.ndarray:
    return hits_of(parts, camera)[0] >= 0


def rectangle_round(parts: Sequence[Part], pair: StereoPair, margin: int = 3) -> str:
    x, y, width, height = cv2.boundingRect(silhouette(parts, pair.cameras[0]).view(np.uint8))
    return f"box:{x - margin},{y - margin},{width + 2 * margin},{height + 2 * margin}"


def printed(
    studio: Studio, parts: Sequence[Part], others: Sequence[Part] = (), stamp: float = 0.0
) -> StereoPair:
    """The parts bear patches of many colours, which move with them."""
    images = studio.draw([*parts, *others])
    for image, camera in zip(images, studio.rig.cameras, strict=True):
        overprint(image, camera.moved(studio.pose), [*parts, *others], [*map(_patches, range(len(parts)))])
    return studio.develop(stamp, images)


def _patches(shift: int) -> Print:
    palette = np.random.default_rng(0).integers(10, 250, (64, 3))
    return lambda points: palette[(np.floor(points / 0.017 + 0.25).astype(int) @ (1, 5, 11) + shift) % 64]


def with_depth(pair: StereoPair, parts: Sequence[Part]) -> StereoPair:
    """The left image alone, with a depth camera's millimetres."""
    metres = hits_of(parts, pair.cameras[0])[2]
    millimetres = 1000 * metres + np.random.default_rng(0).normal(0, 1, metres.shape)
    depth = np.where((metres > 0) & (metres < 4), millimetres, 0).astype(np.uint16)
    return replace(pair, images=pair.images[:1], rig=left_eye_of(pair.rig), depth=depth)


@cache
def left_eye_of(rig: Rig) -> Rig:
    return Rig(rig.cameras[:1])
