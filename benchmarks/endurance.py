"""Memory along 100,000 frames through `eea track`, with no target: python -m benchmarks.endurance [FRAMES]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from eea_perception.outputs.summary import read_summary

from .attention import RATE, clip_of

PAUSE = 1000  # frames at rest between lifts
CALIBRATION = """image_width: 640
image_height: 480
camera_matrix: {data: [600, 0, 319.5, 0, 600, 239.5, 0, 0, 1]}
distortion_coefficients: {data: [0, 0, 0, 0, 0]}
"""


def resident_megabytes(process: int) -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 1e6


def write_footage(folder: Path, frames: int) -> None:
    """A printed thing among three others is carried to and fro at 640x480. Repeated pictures are links."""
    pairs = clip_of(0).pairs
    there = [*range(len(pairs)), *[-1] * PAUSE]
    cycle = [*there, *reversed(range(len(pairs))), *[0] * PAUSE]
    for eye, side in enumerate(("left", "right")):
        (folder / "input" / side).mkdir(parents=True)
        pictures = [folder / f"{side}{n}.jpg" for n in range(len(pairs))]
        for picture, pair in zip(pictures, pairs, strict=True):
            cv2.imwrite(str(picture), pair.images[eye])
        for n in range(frames):
            (folder / "input" / side / f"{n:06}.jpg").hardlink_to(pictures[cycle[n % len(cycle)]])
        (folder / "input" / f"{side}.yaml").write_text(CALIBRATION)


def main(frames: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_footage(folder, frames)
        start, sizes = time.perf_counter(), []
        rig = ["-p", "baseline:=0.12", "--fps", str(RATE)]
        command = [
            sys.executable,
            "-m",
            "eea_perception",
            "track",
            folder / "input",
            "-o",
            folder / "out",
            *rig,
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                sizes.append(resident_megabytes(process.pid))
                time.sleep(0.5)
        summary = read_summary(folder / "out")
    tenths = [f"{sizes[len(sizes) * n // 10]:.0f}" for n in range(1, 10)]
    print(f"{summary.frames} frames in {time.perf_counter() - start:.0f} s: {summary.events}")
    print(f"Resident MB at each tenth: {' '.join(tenths)}; at most {max(sizes):.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
