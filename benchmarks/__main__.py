"""Every benchmark, each in a process of its own: python -m benchmarks [NAME]..."""

import importlib.util
import subprocess
import sys

NAMES = [
    "tracking",
    "scoring",
    "attention",
    "exploration",
    "command",
    "targets",
    "video",
    "readers",
    "outputs",
    "simulation",
    "episodes",
    "grasp",
]
NAMES += ["live"] * bool(importlib.util.find_spec("rclpy"))

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
