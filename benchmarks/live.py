"""The nodes behind a 30 Hz camera, over DDS: pairs processed, latency, CPU and memory.

python -m benchmarks.live [--seconds N] [--case NAME]...
python -m benchmarks.live --bag PATH [-p NAME:=VALUE]...

A recording is played forwards and backwards at 30 frames a second, whatever its own rate, with no target
unless one is given. `--seconds 1200` is the endurance run.

All is counted after the first look. Latency is from just before the left image is published to the arrival of
its markers in this process, which shares the machine with the nodes.
"""

from __future__ import annotations

import json
import os
import struct
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import click
import numpy as np
import psutil
import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import dumbbell, eased, gripper, moved
from eea_perception.messages import topics, wire
from eea_perception.readers.inputs import open_recording
from eea_perception.ros.camera_publisher import CameraPublisher
from eea_perception.ros.conversions import nanoseconds_of, time_message
from eea_perception.ros.environment import THREE_NODES, local_environment, node_command
from eea_perception.ros.node import EeaNode

FPS, FILMED = 30, 60  # the frames are played forwards and backwards: a lift and a place every 4 s
MOST_FRAMES = 600  # of a recording, which is held in memory
CASES = {
    "pipeline_480": (640, 480, ("pipeline",)),
    "pipeline_720": (1280, 720, ("pipeline",)),
    "separate_480": (640, 480, THREE_NODES),
}


def footage(width: int, height: int) -> list[StereoPair]:
    studio, held = (
        Studio(pinhole_rig(width, height, 1.25 * height, 0.12)),
        dumbbell() + gripper((0, 0, 0.035)),
    )
    heights = (float(eased(n / FPS, (0.7, 1.6), (0, 0.1))) for n in range(FILMED))
    return [studio.film(0, moved(held if n > 9 else held[:3], (0, 0, z))) for n, z in enumerate(heights)]


class Driver(EeaNode):
    """Notes when each left image goes out, by its stamp."""

    def __init__(self) -> None:
        super().__init__("camera")
        self.sent: dict[int, float] = {}

    def send(self, topic: topics.Topic, message: Any) -> None:
        if topic.name.endswith("left/image_raw"):
            self.sent[nanoseconds_of(message.header)] = time.monotonic()
        super().send(topic, message)


class Camera:
    """Publishes raw colour images, camera_info and TF as a driver would, and listens for the results."""

    def __init__(self, pairs: list[StereoPair]) -> None:
        self.node, self._pairs, self.frames = Driver(), pairs + pairs[::-1], 0
        self.latencies: list[float] = []
        self.events: Counter[str] = Counter()
        self._publisher = CameraPublisher(self.node, "/stereo")
        self.node.advertise([topics.TF])
        self.node.create_subscription(MarkerArray, topics.MARKERS.name, self._on_markers, 10, raw=True)
        self.node.create_subscription(String, topics.EVENTS.name, self._on_event, 100)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def run(self, frames: int, still: bool = False) -> None:
        start = time.monotonic()
        for n in range(frames):
            self._publish(self._pairs[0 if still else n])
            while (left := start + (n + 1) / FPS - time.monotonic()) > 0:
                self._executor.spin_once(timeout_sec=left)

    def await_first_look(self) -> None:
        """Until the nodes have modelled the first frame, and have caught up with what came meanwhile."""
        for _ in range(60):
            self.run(FPS, still=True)
            if self.latencies and self.latencies[-1] < 0.1:
                break
        else:
            raise click.ClickException(
                "the nodes model nothing, or never catch up: see what `eea track` finds"
            )
        self.wait(0.3)
        self.latencies.clear()

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self._executor.spin_once(timeout_sec=0.01)

    def _publish(self, pair: StereoPair) -> None:
        stamp = 1000 + self.frames / FPS
        header, self.frames = Header(stamp=time_message(stamp), frame_id="optical"), self.frames + 1
        if pair.anchor != "camera":
            self.node.send(
                topics.TF, wire.transforms({"optical": pair.cameras[0].pose}, stamp, pair.frame_id)
            )
        self._publisher.publish(pair, header)

    def _on_markers(self, array: bytes) -> None:
        """Only the first marker's stamp is read: the rest would take Python longer than it took the nodes."""
        seconds, rest = struct.unpack_from("<iI", array.ljust(16), 8)
        if sent := self.node.sent.pop(seconds * 10**9 + rest, None):
            self.latencies.append(time.monotonic() - sent)

    def _on_event(self, message: Any) -> None:
        self.events[json.loads(message.data)["type"]] += 1


@contextmanager
def running(executables: tuple[str, ...], parameters: dict[str, str]) -> Iterator[list[psutil.Popen]]:
    commands = (node_command(name, **parameters) for name in executables)
    nodes = [psutil.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        yield nodes
    finally:
        for node in nodes:
            node.terminate()
            node.wait()


def measure(
    case: str,
    pairs: list[StereoPair],
    executables: tuple[str, ...],
    parameters: dict[str, str],
    seconds: float,
) -> str:
    camera, cycle = Camera(pairs), 2 * len(pairs)
    cycles = max(round(seconds * FPS / cycle), 1)
    with running(executables, parameters) as nodes:
        while not camera.node.count_publishers(topics.MODEL.name):
            if any(node.poll() is not None for node in nodes):
                raise click.ClickException("a node did not start: `make demo` shows why")
            camera.wait(0.2)
        camera.wait(1.5)
        camera.await_first_look()
        start, cpu, memory = time.monotonic(), sum(sum(node.cpu_times()[:2]) for node in nodes), []
        for _ in range(cycles):
            camera.run(cycle)
            memory.append(max(node.memory_info().rss for node in nodes) / 1e6)
        cores = (sum(sum(node.cpu_times()[:2]) for node in nodes) - cpu) / (time.monotonic() - start)
        camera.wait(0.3)
    camera.node.destroy_node()
    latencies = " / ".join(f"{1e3 * late:.1f}" for late in np.percentile(camera.latencies, (50, 95, 99)))
    processed = len(camera.latencies) / (cycles * cycle)
    megabytes = " / ".join(f"{memory[n]:.0f}" for n in (0, cycles // 2, -1))
    lifts = f"{camera.events['lift']} in {cycles} rounds, of {camera.events['appear']} things"
    return f"| {case} | {processed:.1%} | {latencies} | {cores:.2f} | {megabytes} | {lifts} |"


@click.command(help=__doc__)
@click.option("--seconds", default=20.0, show_default=True, help="Of each case.")
@click.option("--case", "cases", type=click.Choice(list(CASES)), multiple=True, help="Default: all.")
@click.option("--bag", "bags", multiple=True, help="Any input of `eea track`, to play in place of the cases.")
@click.option("-p", "given", multiple=True, metavar="NAME:=VALUE", help="A parameter of the nodes.")
def main(seconds: float, cases: tuple[str, ...], bags: tuple[str, ...], given: tuple[str, ...]) -> None:
    parameters = dict(one.split(":=", 1) for one in given)
    os.environ.update(local_environment())
    rclpy.init(args=[])
    print("| Case | Processed | ms: median / 95% / 99% | Cores | Most MB: start / middle / end | Lifts |")
    print("|---|---|---|---|---|---|")
    for bag in bags:
        pairs = list(islice(open_recording(bag), MOST_FRAMES))
        print(measure(bag, pairs, ("pipeline",), parameters, seconds), flush=True)
    for case in cases or (() if bags else CASES):
        width, height, executables = CASES[case]
        print(
            measure(case, footage(width, height), executables, {"target": "red", **parameters}, seconds),
            flush=True,
        )
    rclpy.shutdown()


if __name__ == "__main__":
    main()
