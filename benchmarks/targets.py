"""How well, and how fast, each kind of target finds things in filmed scenes. Times are CPU time on one core.

python benchmarks/targets.py
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import cv2
import numpy as np
from eea_perception.segmentation.finder import Finder

from eea_perception.camera.rig import Camera, StereoPair, pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import BLUE, GREEN, gripper, look_at, moved, solid
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.miss import miss_at
from eea_perception.rendering.outline import polygons
from eea_perception.scene.geometry import Array
from eea_perception.scene.observation import Setting
from eea_perception.scene.parts import Part
from eea_perception.segmentation.support import find_support

Result = TypeVar("Result")
UP = np.array((0.0, 0.0, 1.0))
SCENES, FRAMES = 6, 60


def timed(times: list[float], work: Callable[[], Result]) -> Result:
    start = time.process_time()
    result = work()
    times.append(1e3 * (time.process_time() - start))
    return result


def silhouette(part: Part, camera: Camera) -> Array:
    y, x = np.indices((camera.height, camera.width))
    return (miss_at(genes_of([part]), camera, np.column_stack([x.ravel(), y.ravel()])) <= 0).reshape(x.shape)


def overlap(masks: tuple[Array, ...], part: Part, pair: StereoPair) -> float:
    truths = [silhouette(part, camera) for camera in pair.cameras]
    return min((mask & truth).sum() / (mask | truth).sum() for mask, truth in zip(masks, truths, strict=True))


def measure(width: int, height: int, seed: int, figures: dict[str, list[float]]) -> None:
    random = np.random.default_rng(seed)
    pose = look_at((0, -0.64, random.uniform(0.3, 0.55)), (0, 0, 0.06), 0.12)
    studio = Studio(pinhole_rig(width, height, 1.25 * height, 0.12), pose, seed=seed)
    parts = [
        solid("box", (0.09, 0.06, 0.05), (0, 0, 0.025), (0, 0, random.uniform(0, 3))),
        solid("cylinder", (0.06, 0.06, 0.11), (-0.16, 0.05, 0.055), colour=GREEN),
        solid("sphere", 0.07, (0.16, 0.05, 0.035), colour=BLUE),
    ]
    arm = gripper((0.05, 0.1, 0.14))
    pair = studio.film(0, parts + arm)
    support = timed(figures["surface, ms"], lambda: find_support(pair, UP))
    assert support
    figures["surface, mm off"].append(1e3 * abs(float(support.height_of((0, 0, 0)))))
    setting = Setting(UP, "tf", support, True)
    x, y, across, down = cv2.boundingRect(silhouette(parts[0], pair.cameras[0]).view(np.uint8))
    box, auto = Finder([f"box:{x - 3},{y - 3},{across + 6},{down + 6}"]), Finder(["auto"])
    (boxed,) = timed(figures["box:, ms"], lambda: box.look(pair, setting, lambda: [[], []]))
    figures["box:, overlap"].append(overlap(boxed.masks, parts[0], pair))
    found = timed(figures["auto, first frame, ms"], lambda: auto.look(pair, setting, lambda: [[], []]))
    figures["auto, things found of 3"].append(len(found))
    figures["auto, overlap"] += [max(overlap(one.masks, part, pair) for one in found) for part in parts]
    outlines = [polygons(genes_of(parts), camera) for camera in pair.cameras]
    for frame in range(1, FRAMES):
        later = replace(studio.film(0, parts + moved(arm, (-0.002 * frame, 0, 0))), stamp=frame / 30)
        timed(figures["auto, later frames, ms"], partial(auto.look, later, setting, lambda: outlines))
    inside, outside = (
        pair.images[0][side][:: side.sum() // 150] for side in (boxed.masks[0], ~boxed.masks[0])
    )
    for _ in range(20):
        timed(figures["adapting to 300 colours, ms"], lambda: boxed.target.adapt(0, inside, outside))


def main() -> None:
    cv2.setNumThreads(1)
    measure(640, 480, 0, defaultdict(list))  # loads the kernels
    for width, height in ((640, 480), (1920, 1080)):
        figures: dict[str, list[float]] = defaultdict(list)
        for seed in range(SCENES):
            measure(width, height, seed, figures)
        print(f"{f'{width}x{height}':30}{'median':>9}{'mean':>9}{'least':>9}{'most':>9}")
        for name, values in figures.items():
            print(f"{name:30}" + "".join(f"{f(values):9.3f}" for f in (np.median, np.mean, np.min, np.max)))


if __name__ == "__main__":
    main()
