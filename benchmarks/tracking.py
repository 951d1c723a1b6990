"""A frame through the library, beside dense stereo on the same footage: python -m benchmarks.tracking"""

import time
from collections.abc import Iterable
from statistics import mean, median

from eea_perception import Parameters
from eea_perception.camera.rig import StereoPair
from eea_perception.perception import Perception

from .dense import red_boxes
from .footage import balls, blocks, drifting, lift, studio_of


def row(name: str, pairs: Iterable[StereoPair], target: str, dense_ms: float) -> None:
    """Filmed first, so that the filming does not empty the processor's caches between frames."""
    pairs, perception = list(pairs), Perception(Parameters(target=tuple(target.split(","))))
    results = [perception.update(pair) for pair in pairs]
    first, *tracked = (result.ms for result in results)
    area = sum(image.shape[0] * image.shape[1] for image in pairs[0].images)
    cells = [name, len(results[-1].structure.objects), f"{first:.0f}"]
    if tracked:
        shares = [100 * result.observation.pixels / area for result in results[1:]]
        cells += [
            f"{median(tracked):.2f}",
            f"{mean(tracked):.2f}",
            f"{dense_ms / median(tracked):.0f}",
            f"{median(shares):.2f}",
            f"{mean(shares):.2f}",
        ]
    print("|", " | ".join(map(str, cells + [""] * (8 - len(cells)))), "|", flush=True)


def main() -> None:
    pairs, times = list(lift(studio_of())), []
    for pair in pairs:
        start = time.perf_counter()
        red_boxes(*pair.images)
        times.append(1e3 * (time.perf_counter() - start))
    dense = median(times)
    print(f"Dense stereo at 640x480: {dense:.1f} ms a frame\n")
    print("| Footage | Objects | First, ms | Median | Mean | Times faster | Pixels, %: median | Mean |")
    print("|---" * 8 + "|")
    row("640x480", pairs, "red", dense)
    row("320x240", lift(studio_of(320, 240)), "red", dense)
    row("1280x720", lift(studio_of(1280, 720)), "red", dense)
    row("1920x1080", lift(studio_of(1920, 1080)), "red", dense)
    row("One small dumbbell", drifting(studio_of(), 1), "red", dense)
    row("Eight of them", drifting(studio_of(), 8), "red", dense)
    row("Eight balls at rest", balls(8, 0), "red,blue", dense)
    row("32 balls at rest", balls(32, 0), "red,blue", dense)
    row("32 balls, rolling", balls(32, 0.01), "red,blue", dense)
    row("`auto`", pairs, "auto", dense)
    row("One camera", lift(studio_of(baseline=0)), "red", dense)
    row("`scene`", [blocks()], "scene", dense)


if __name__ == "__main__":
    main()
