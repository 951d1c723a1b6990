"""What the report, the video, URDFs and simulation cost: python -m benchmarks.outputs"""

import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from eea_perception import Parameters, Push, simulate
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import dumbbell, eased, gripper, moved
from eea_perception.outputs.lines import LineWriter
from eea_perception.outputs.report import ReportWriter
from eea_perception.outputs.simulation_gif import animate
from eea_perception.outputs.urdf_folder import UrdfWriter
from eea_perception.outputs.video_out import VideoWriter
from eea_perception.perception import Perception, Result
from eea_perception.rendering.bullet import BulletRenderer

FRAMES, LONG = 108, 100_000
PARAMETERS = Parameters(target=("red",))


def cpu_ms(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1e3 * statistics.median(times)


def tracked_lift() -> list[Result]:
    studio, perception = Studio(), Perception(PARAMETERS)
    heights = (eased(n / 30, (0.8, 1.6, 2.0, 2.8), (0, 0.12, 0.12, 0)) for n in range(FRAMES))
    held = dumbbell() + gripper((0, 0, 0.035))
    return [perception.update(studio.film(n / 30, moved(held, (0, 0, z)))) for n, z in enumerate(heights)]


def repeated(results: list[Result], frames: int) -> Iterator[Result]:
    for n in range(frames):
        result = results[n % len(results)]
        yield replace(result, observation=replace(result.observation, frame=n, stamp=n / 30))


def write(sink: type, out: Path, results: Iterable[Result]) -> None:
    writer = sink(out, PARAMETERS)
    for result in results:
        writer.add(result)
    writer.close()


def main() -> None:
    results = tracked_lift()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        print(f"| {FRAMES} frames of 640x480 | CPU ms | MB |\n|---|---|---|")
        for sink, name in ((ReportWriter, "report.html"), (VideoWriter, "overlay.mp4"), (UrdfWriter, "urdf")):
            ms = cpu_ms(partial(write, sink, out, results))
            print(f"| {name} | {ms:.0f} | {(out / name).stat().st_size / 1e6:.1f} |")
        tracemalloc.start()
        write(ReportWriter, out, repeated(results, LONG))
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        size = (out / "report.html").stat().st_size / 1e6
        print(f"| report.html of {LONG:,} frames, made in {peak:.0f} MB of memory | | {size:.1f} |")

        write(LineWriter, out, results)
        push = partial(simulate, out, Push(results[-1].structure.objects[0].id, "away"), seconds=2)
        print(f"| 2 s of a push, simulated | {cpu_ms(push):.0f} | |")
        print(f"| its animation | {cpu_ms(partial(animate, push(), out / 'a.gif'), 3):.0f} | |")

    renderer, camera = BulletRenderer(), results[0].pair.cameras[0]
    pixels = np.random.default_rng(0).integers((200, 180), (540, 340), (400, 2))
    picture, along = (
        partial(renderer.picture, dumbbell(), camera),
        partial(renderer.index_along, dumbbell(), camera, pixels),
    )
    print(f"| pybullet's picture of a dumbbell | {cpu_ms(picture, 30):.1f} | |")
    print(f"| the same at 400 pixels only | {cpu_ms(along, 30):.1f} | |")


if __name__ == "__main__":
    main()
