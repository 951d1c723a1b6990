"""The segmenter's targets on printed things, in CPU time on one core: python -m benchmarks.targets"""

import resource
import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean, median

import cv2
import numpy as np

from eea_perception import Parameters, Perception, StereoPair
from eea_perception.experiments.filming_scenes import eased, gripper, moved, solid
from eea_perception.scene.parts import Part

from .footage import printed, rectangle_round, studio_of, with_depth

FRAMES = 60
CARTON = solid("box", (0.1, 0.05, 0.07), (0, 0, 0.035), (0, 0, 0.3))
PLACES = [(-0.2, 0), (0.2, 0), (-0.27, 0.25), (0.28, 0.25), (-0.12, -0.13), (0.13, -0.13), (-0.12, 0.3)]
OTHERS = [solid("cylinder", (0.05, 0.05, 0.07), (x, y, 0.035)) for x, y in PLACES]


def lift(size: tuple[int, int], others: Sequence[Part], depth: bool = False) -> list[StereoPair]:
    studio, pairs = studio_of(*size), []
    for n in range(FRAMES):
        rise = (0, 0, float(eased(n / FRAMES, (0.3, 0.8), (0, 0.1))))
        things = [*moved([CARTON], rise), *others]
        arm = moved(gripper((0, 0, 0.06 + float(eased(n / FRAMES, (0, 0.25), (0.12, 0)))), gap=0.06), rise)
        pair = printed(studio, things, arm, n / 30)
        pairs.append(with_depth(pair, things + arm) if depth else pair)
    return pairs


def row(name: str, pairs: Sequence[StereoPair], *targets: str) -> None:
    perception, times, lifts = Perception(Parameters(target=targets)), [], 0
    for pair in pairs:
        start = time.process_time()
        result = perception.update(pair)
        times.append(1e3 * (time.process_time() - start))
        lifts += sum(event.type == "lift" for event in result.events)
    parts = [one.part for group in result.observation.groups for one in group.parts]
    error = min(1e3 * np.linalg.norm(part.position - CARTON.position - (0, 0, 0.1)) for part in parts)
    cells = name, len(result.structure.objects), lifts, f"{error:.1f}" * pair.metric, f"{times[0]:.0f}"
    print(
        "|", " | ".join(map(str, cells)), f"| {median(times[1:]):.2f} | {mean(times[1:]):.1f} |", flush=True
    )


def main() -> None:
    cv2.setNumThreads(1)
    print("| Target | Objects | Lifts | Off at the end, mm | First frame, ms | Median, ms | Mean, ms |")
    print("|---" * 7 + "|")
    pairs = lift((640, 480), OTHERS)
    boxes = [rectangle_round([part], pairs[0]) for part in (CARTON, *OTHERS)]
    row("Eight rectangles", pairs, *boxes)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    row("`box:`", pairs, boxes[0])
    row("`point:`", pairs, "point:{},{}".format(*pairs[0].cameras[0].project(CARTON.position)[0]))
    row("`auto`, three things", lift((640, 480), OTHERS[:2]), "auto")
    row("`auto`, eight things", pairs, "auto")
    row("`box:`, depth camera", lift((640, 480), [], depth=True), boxes[0])
    row("`box:`, one camera", [replace(pair, depth=None) for pair in lift((640, 480), [], True)], boxes[0])
    pairs = lift((1920, 1080), [])
    row("`box:`, 1920x1080", pairs, rectangle_round([CARTON], pairs[0]))
    print(f"\nMost memory with eight things, the footage included: {memory:.0f} MB")


if __name__ == "__main__":
    main()
