"""How fast each kind of recording is read and decoded into stereo pairs, and that memory does not grow.

python -m benchmarks.readers [--frames N] [--long N]
"""

from __future__ import annotations

import tempfile
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
import yaml
from rosbags.convert import convert

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import dumbbell
from eea_perception.readers.inputs import open_recording


def converted(bag: Path, path: Path, storage: str = "mcap", compress: str | None = None) -> Path:
    convert([bag], path, storage, 8, compress, "file", None, None, (), (), (), ())
    return path


def calibrated(folder: Path, pair: StereoPair) -> Path:
    folder.mkdir()
    for side, camera in zip(("left", "right"), pair.rig.cameras, strict=True):
        matrices = {
            "camera_matrix": camera.matrix,
            "distortion_coefficients": np.zeros(5),
            "rectification_matrix": np.eye(3),
            "projection_matrix": camera.matrix @ np.column_stack([np.eye(3), -camera.centre]),
        }
        plain = {name: {"data": matrix.ravel().tolist()} for name, matrix in matrices.items()}
        (folder / f"{side}.yaml").write_text(yaml.safe_dump(plain))
    return folder


def images(folder: Path, pairs: Sequence[StereoPair], suffix: str) -> Path:
    calibrated(folder, pairs[0])
    for eye, side in enumerate(("left", "right")):
        (folder / side).mkdir()
        for number, pair in enumerate(pairs):
            cv2.imwrite(str(folder / side / f"{number}{suffix}"), pair.images[eye])
    return folder


def videos(folder: Path, pairs: Sequence[StereoPair]) -> Path:
    calibrated(folder, pairs[0])
    for eye, side in enumerate(("left", "right")):
        video = cv2.VideoWriter(str(folder / f"{side}.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 480))
        for pair in pairs:
            video.write(pair.images[eye])
        video.release()
    return folder


def recordings(folder: Path, pairs: Sequence[StereoPair]) -> Iterator[tuple[str, Path]]:
    jpeg, raw = write_bag(folder / "jpeg", pairs), write_bag(folder / "raw", pairs, jpeg=None)
    yield "MCAP, JPEG", jpeg
    yield "MCAP, bgr8", raw
    yield "MCAP, bgr8, zstd", converted(raw, folder / "zstd", compress="zstd")
    yield "sqlite3, JPEG", converted(jpeg, folder / "sqlite", "sqlite3")
    yield "ROS 1, JPEG", converted(jpeg, folder / "ros1.bag")
    yield "JPEG folders", images(folder / "jpegs", pairs, ".jpg")
    yield "PNG folders", images(folder / "pngs", pairs, ".png")
    yield "two MPEG-4 videos", videos(folder / "videos", pairs)


def timed(path: Path) -> tuple[float, float, float]:
    """Milliseconds a pair: on the clock, of CPU in all, and of CPU in the thread that would be tracking."""
    clocks = (time.perf_counter, time.process_time, time.thread_time)
    before = [clock() for clock in clocks]
    count = sum(1 for _ in open_recording(path))
    wall, cpu, own = (1e3 * (clock() - start) / count for clock, start in zip(clocks, before, strict=True))
    return wall, cpu, own


def memory(folder: Path, frames: int) -> list[float]:
    """Megabytes held after each fifth of a long bag of small images."""
    pair = Studio(pinhole_rig(64, 48, 60, 0.12)).film(0, dumbbell())
    bag = write_bag(folder / "long", (replace(pair, stamp=1 + n / 30) for n in range(frames)))
    tracemalloc.start()
    marks = range(frames // 10, frames, frames // 5)
    return [tracemalloc.get_traced_memory()[0] / 1e6 for n, _ in enumerate(open_recording(bag)) if n in marks]


@click.command(help=__doc__)
@click.option("--frames", default=108, help="Of 640x480 pairs in each recording.")
@click.option("--long", default=10_000, help="Frames in the test of memory.")
def main(frames: int, long: int) -> None:
    studio = Studio()
    pairs = [studio.film(1 + n / 30, dumbbell()) for n in range(frames)]
    print("| Recording | ms a pair | CPU ms | of which in the tracking thread |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in recordings(Path(scratch), pairs):
            best = np.min([timed(path) for _ in range(3)], axis=0)
            print(f"| {name} | {best[0]:.1f} | {best[1]:.1f} | {best[2]:.2f} |")
        print(f"\nMB held along {long} frames:", *(f"{size:.1f}" for size in memory(Path(scratch), long)))


if __name__ == "__main__":
    main()
