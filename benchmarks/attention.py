"""What it gains to read pixels and segment only where there is doubt: python -m benchmarks.attention [CLIPS]

A gripper lifts a printed thing from among three others, carries it, turns it and sets it down. Each row
switches one mechanism off, or puts an even schedule in its place.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple
from unittest.mock import patch

import cv2
import numpy as np

from eea_perception import Parameters, Perception, StereoPair
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import eased, gripper, moved, solid
from eea_perception.scene.geometry import Array
from eea_perception.scene.parts import Part
from eea_perception.tracking.follower import Follower
from eea_perception.tracking.key_frames import KeyFrames

from .footage import printed, rectangle_round

FRAMES, RATE = 54, 15
PLACES = (-0.21, 0.02), (0.24, 0.1), (0.05, 0.2)


class Clip(NamedTuple):
    pairs: list[StereoPair]
    targets: tuple[str, ...]
    way: Array  # of the carried thing's centre, from where it began


def thing_at(x: float, y: float, rng: np.random.Generator) -> Part:
    width, length, height = rng.uniform((0.04, 0.06, 0.05), (0.06, 0.11, 0.12))
    shape, size = (
        ("box", (length, width, height)) if rng.random() < 0.6 else ("cylinder", (width, width, height))
    )
    return solid(shape, size, (x, y, height / 2))


def clip_of(seed: int) -> Clip:
    rng, studio = np.random.default_rng(seed), Studio(seed=seed)
    thing, *others = (thing_at(x, y, rng) for x, y in ((0, 0), *PLACES))
    across, up, first, turn = rng.uniform((0.08, 0.06, -1.2, -1), (0.14, 0.12, 1.2, 1))
    times = 0.8, 1.5, 2.2, 2.8
    poses = [
        (-0.05, 0, first),
        (-0.05, up, first),
        (across - 0.05, up, first + turn),
        (across - 0.05, 0, first + turn),
    ]
    pairs, places = [], []
    for stamp in np.arange(FRAMES) / RATE:
        x, z, yaw = eased(stamp, times, poses)
        above = float(eased(stamp, (0, 0.7, 3, 3.6), (0.12, 0, 0, 0.1)))
        hand = gripper((0, 0, thing.size[2] - 0.03 + above), gap=thing.size[1])
        held, *arm = moved([thing, *hand], (x, -0.06, z), (0, 0, yaw))
        pairs.append(printed(studio, [held, *others], arm, stamp))
        places.append(held)
    targets = tuple(rectangle_round([part], pairs[0]) for part in (places[0], *others))
    return Clip(pairs, targets, np.array([part.position for part in places]) - places[0].position)


def all_probes() -> Iterator[AbstractContextManager]:
    yield patch.object(Follower, "_has_stayed", lambda _: False)
    yield patch.object(Follower, "_sparingly", Follower.close_in)


def key_frames_every(frames: int) -> Iterator[AbstractContextManager]:
    yield patch.object(KeyFrames, "is_due", lambda _, follower, fix: follower.frame.number % frames == 0)


def evenly(frames: int) -> Callable[[], list[AbstractContextManager]]:
    return lambda: [*all_probes(), *key_frames_every(frames)]


POLICIES: dict[str, Callable] = {
    "Both by doubt: the default": list,
    "Every probe in every frame": all_probes,
    "No key frames": lambda: key_frames_every(FRAMES),
    "Every probe, and a key frame in 18": evenly(18),
}


def run(clip: Clip) -> tuple[float, ...]:
    """Errors in mm, whether the events were right, times in ms, and the share of the pixels in percent."""
    perception, times, shares, ways, events = Perception(Parameters(target=clip.targets)), [], [], [], []
    for pair in clip.pairs:
        start = time.process_time()
        result = perception.update(pair)
        times.append(1e3 * (time.process_time() - start))
        shares.append(100 * result.observation.pixels / sum(image[..., 0].size for image in pair.images))
        ways.append(
            next(one.pose[:3, 3] for one in result.observation.groups if one.target == clip.targets[0])
        )
        events += [event.type for event in result.events if event.type in ("lift", "place", "drop", "slide")]
    errors = 1e3 * np.linalg.norm(np.subtract(ways, ways[0]) - clip.way, axis=1)
    costs = (average(values[1:]) for values in (times, shares) for average in (np.median, np.mean))
    return errors.mean(), errors.max(), events == ["lift", "place"], *costs


def main() -> None:
    cv2.setNumThreads(1)
    rows: dict[str, list[tuple[float, ...]]] = {name: [] for name in POLICIES}
    for clip in map(clip_of, range(int(sys.argv[1]) if sys.argv[1:] else 8)):
        for name, patches in POLICIES.items():
            with ExitStack() as stack:
                for one in patches():
                    stack.enter_context(one)
                rows[name].append(run(clip))
    print("| | Error, mm: mean | Worst | Events right | ms: median | Mean | Pixels, %: median | Mean |")
    print("|---" * 8 + "|")
    for name, runs in rows.items():
        mean, worst, right, *costs = np.mean(runs, 0)
        cells = (
            f"{mean:.1f}",
            f"{worst:.1f}",
            f"{right * len(runs):.0f} of {len(runs)}",
            *(f"{cost:.1f}" for cost in costs),
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
