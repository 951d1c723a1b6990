"""Memory and time along 100,000 frames through `eea track`: python -m benchmarks.endurance [FRAMES]"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from eea_perception.experiments.filming_bag import write_bag
from eea_perception.outputs.summary import read_summary

from .footage import lift, studio_of


def resident_megabytes(process: int) -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * 4096 / 1e6


def main(frames: int) -> None:
    """The same lift over and over, with the dumbbell taken away and brought back now and then."""
    studio = studio_of(320, 240)
    clip = list(lift(studio, 100))
    cycle = (clip + clip[::-1]) * 5 + [studio.film(0, [])] * 30
    with tempfile.TemporaryDirectory() as folder:
        pairs = (replace(cycle[n % len(cycle)], stamp=1 + n / 30) for n in range(frames))
        bag, out = write_bag(Path(folder) / "bag", pairs), Path(folder) / "out"
        start, sizes = time.perf_counter(), []
        command = [sys.executable, "-m", "eea_perception", "track", bag, "-o", out, "--target", "red"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                sizes.append(resident_megabytes(process.pid))
                time.sleep(0.5)
        summary = read_summary(out)
    tenths = [f"{sizes[len(sizes) * n // 10]:.0f}" for n in range(1, 10)]
    print(f"{summary.frames} frames in {time.perf_counter() - start:.0f} s: {summary.events}")
    print(f"Resident MB at each tenth: {' '.join(tenths)}; at most {max(sizes):.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
