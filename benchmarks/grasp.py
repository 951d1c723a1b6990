"""Verdicts on scripted grasps, and how soon a slip is told: python -m benchmarks.grasp [--seeds 0,1,2]

Two fingers hold a box or a cylinder, whose size, place and turn the seed sets. It is named by a click, filmed
in stereo at 640x480 and 30 Hz from 0.7 m, and raised by 8 cm. What goes wrong does so at once, in mid-air.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import click
import numpy as np

from eea_perception import Parameters, Perception
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import GREY, eased, solid
from eea_perception.scene.geometry import Array, make_pose, rotation_from_vector
from eea_perception.scene.structure import Event

FPS, MISHAP, SECONDS = 30, 1.3, 2.1
RISE = 0.08

Path = Callable[[float], Array]  # by time: the motion since the start, about the thing's centre


def raised(time: float) -> Array:
    return make_pose((0, 0, float(eased(time, (0.2, 0.9), (0, RISE)))))


def carried(time: float) -> Array:
    return make_pose((float(eased(time, (1, SECONDS), (0, 0.12))), 0, 0)) @ raised(time)


def lowered(time: float) -> Array:
    return raised(min(time, 2 * 0.95 - time))


def fallen(time: float) -> Array:
    return make_pose((0, 0, -min(4.9 * max(time - MISHAP, 0) ** 2, RISE))) @ raised(time)


def slipping(path: Path, shift: tuple[float, float, float] = (0, 0, 0), tilt: float = 0) -> Path:
    slip = make_pose(shift, rotation_from_vector((0, math.radians(tilt), 0)))
    return lambda time: path(time) @ slip if time >= MISHAP else path(time)


CASES: dict[str, tuple[Path, Path, str]] = {  # the hand, the thing, and the true verdict
    "Carried 12 cm": (carried, carried, "held"),
    "Missed": (raised, lambda _: make_pose(), "missed"),
    "Set down": (lowered, lowered, "placed"),
    "Dropped": (raised, fallen, "dropped"),
    "10 mm down": (raised, slipping(raised, (0, 0, -0.01)), "slipped"),
    "10 mm down, while carried": (carried, slipping(carried, (0, 0, -0.01)), "slipped"),
    "10 mm away from the camera": (raised, slipping(raised, (0, 0.01, 0)), "slipped"),
    "30 mm down": (raised, slipping(raised, (0, 0, -0.03)), "slipped"),
    "Tilted by 10°": (raised, slipping(raised, tilt=10), "slipped"),
}


def trial(hand: Path, path: Path, seed: int) -> tuple[str, list[Event]]:
    """The verdict at the end, and the slips."""
    random, studio = np.random.default_rng(seed), Studio(seed=seed)
    width, length, height = random.uniform((0.04, 0.05, 0.06), (0.06, 0.09, 0.11))
    start = make_pose((*random.uniform(-0.05, 0.05, 2), height / 2))
    turn = make_pose(rotation=rotation_from_vector((0, 0, random.uniform(-0.7, 0.7))))
    shape, size = ("cylinder", (width, width, height)) if seed % 2 else ("box", (width, length, height))
    thing = solid(shape, size, (0, 0, 0), colour=tuple(random.permutation((0.8, 0.45, 0.1)).tolist()))
    fingers = [
        solid("box", (0.012, 0.02, 0.08), (side * (width / 2 + 0.006), 0, height / 2 + 0.01), colour=GREY)
        for side in (-1, 1)
    ]
    x, y = studio.rig.cameras[0].moved(studio.pose).project(start[:3, 3])[0]
    perception, events = Perception(Parameters(target=(f"point:{x:.0f},{y:.0f}",))), list[Event]()
    for frame in range(round(SECONDS * FPS)):
        time = frame / FPS
        gripper = start @ hand(time) @ turn
        parts = [thing.moved(start @ path(time) @ turn), *(one.moved(gripper) for one in fingers if frame)]
        events += perception.update(replace(studio.film(time, parts), gripper=gripper)).events
    return perception.verify_grasp().verdict, [event for event in events if event.type == "slip"]


@click.command(help=__doc__)
@click.option("--seeds", default="0,1,2,3,4,5", show_default=True)
def main(seeds: str) -> None:
    print("| Grasp | Right verdicts | Others | Slips told | Latest, s | Measured, mm | Measured, degrees |")
    print("|---|---|---|---|---|---|---|")
    for name, (hand, path, truth) in CASES.items():
        verdicts, told = zip(*(trial(hand, path, int(seed)) for seed in seeds.split(",")), strict=True)
        slips = [slip for some in told for slip in some]
        cells = [name, f"{verdicts.count(truth)} of {len(verdicts)}"]
        cells += [" ".join(verdict for verdict in verdicts if verdict != truth), str(len(slips))]
        if slips:
            cells.append(f"{max(slip.stamp for slip in slips) - MISHAP:.2f}")
            for key, scale in (("shift", 1000), ("turn", math.degrees(1))):
                values = [scale * float(slip.evidence[key]) for slip in slips]
                cells.append(f"{min(values):.1f} to {max(values):.1f}")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
