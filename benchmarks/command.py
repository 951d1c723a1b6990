"""The command line from start to exit, beside the dense baseline's: python -m benchmarks.command"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import eea_perception
from eea_perception.experiments.filming_bag import write_bag

from .footage import lift, studio_of


def seconds(*words: object, repeats: int = 3, **environment: str) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-m", *map(str, words)]
        subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    compileall.compile_dir(Path(eea_perception.__file__).parent, quiet=1)  # as an installed package is
    with tempfile.TemporaryDirectory() as folder:
        scratch, pairs = Path(folder), list(lift(studio_of()))
        clip, single = write_bag(scratch / "clip", pairs), write_bag(scratch / "single", pairs[:1])
        track = ("eea_perception", "track", "-o", scratch / "out", "--overwrite", "--target", "red")
        rows = {
            "`eea --help`": seconds("eea_perception", "--help"),
            "`eea track`, one pair, first ever": seconds(
                *track, single, repeats=1, NUMBA_CACHE_DIR=f"{scratch}/cache"
            ),
            "`eea track`, one pair": seconds(*track, single),
            "`eea track`, 108 JPEG pairs": seconds(*track, clip),
            "Dense baseline, the same bag": seconds("benchmarks.dense", clip),
        }
    print(
        "| Command | Seconds |\n|---|---|",
        *(f"| {name} | {value:.2f} |" for name, value in rows.items()),
        sep="\n",
    )


if __name__ == "__main__":
    main()
