"""`make demo`: the demo's bag through the three nodes, each a process of its own, over DDS."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .environment import THREE_NODES, local_environment, node_command
from .running import missing_package, run

if TYPE_CHECKING:
    from .node import EeaNode


def main(out: Path) -> None:
    if missing := missing_package():
        print(
            f"There is no {missing} on this machine, so the demo is tracked offline, without the nodes.",
            flush=True,
        )
        os.execv(sys.executable, [sys.executable, "-m", "eea_perception", "demo", "-o", str(out)])
    os.environ.update(local_environment(), RCUTILS_CONSOLE_OUTPUT_FORMAT="  [{name}] {message}")
    print("Starting stereo_subscriber, modeler and motion_inference, with DDS kept on this host.", flush=True)
    processes: list[subprocess.Popen[bytes]] = []

    def nodes() -> list[EeaNode]:
        from ..experiments.demo import demo_bag
        from .demo_listener import DemoListener

        # The modeler compiles while the bag is filmed. Until both are done, silence is no news.
        processes.extend(_start(node, silence=300) for node in THREE_NODES)
        processes.append(_start("player", bag=demo_bag(out), silence=300))
        return [DemoListener(out, lambda: _finished(processes))]

    with _stopping(processes):
        run(nodes)


def _start(executable: str, **parameters: object) -> subprocess.Popen[bytes]:
    # The listener prints the events, so motion inference need not.
    command = [*node_command(executable, **parameters), "--log-level", "eea.motion_inference:=warn"]
    # Set again, since just now the environment names this process's own copy of the DDS profile.
    return subprocess.Popen(command, env={**os.environ, **local_environment()})


def _finished(processes: Sequence[subprocess.Popen[bytes]]) -> bool:
    """Whether the player, which is the last, has ended."""
    for name, process in zip((*THREE_NODES, "player"), processes, strict=True):
        if process.poll():
            raise InputError(f"{name} ended with status {process.returncode}: see what it said above")
    return processes[-1].returncode == 0


@contextmanager
def _stopping(processes: Sequence[subprocess.Popen[bytes]]) -> Iterator[None]:
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
