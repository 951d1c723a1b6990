"""The clips that the benchmarks share."""

from collections.abc import Iterator

import numpy as np

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import dumbbell, eased, gripper, moved, solid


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


def blocks() -> StereoPair:
    """Four coloured blocks, one on another."""
    colours = [(0.8, 0.1, 0.1), (0.1, 0.25, 0.75), (0.13, 0.58, 0.22), (0.88, 0.78, 0.12)]
    places = [(-0.15, 0, 0.035), (0, 0.1, 0.035), (0.14, -0.03, 0.035), (-0.15, 0, 0.095)]
    sizes = [0.07, 0.07, 0.07, 0.05]
    rows = enumerate(zip(sizes, places, colours, strict=True))
    return studio_of().film(
        1, [solid("box", size, at, (0, 0, 0.4 + 0.3 * n), c) for n, (size, at, c) in rows]
    )
