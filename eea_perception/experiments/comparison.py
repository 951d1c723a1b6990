"""A paper's method beside the fast one, through the Modeler, on the same footage."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..camera.rig import StereoPair
from ..modeling.modeler import Modeler
from ..parameters import Parameters
from ..scene.geometry import Array
from ..scene.parts import Part
from .lab import Lab, in_words, mean_and_error

_FIGURES = {
    "overlap": "overlap by volume",
    "light_degrees": "light's error, degrees",
    "first_seconds": "first model, s",
    "frame_ms": "later frame, ms",
    "first_pixels": "pixels, first frame",
    "frame_pixels": "pixels, later frame",
}


def volume_overlap(true: Sequence[Part], found: Sequence[Part]) -> float:
    """Intersection over union, from the same number of points in the box round each part."""
    cube = np.random.default_rng(0).random((4000, 3)) - 0.5
    both = either = 0.0
    for part in (*true, *found):
        points = (cube * part.size) @ part.rotation.T + part.position
        points = points[part.distance(points) <= 0]
        holders = [
            sum((p.distance(points) <= 0 for p in side), np.zeros(len(points))) for side in (true, found)
        ]
        volumes = part.size.prod() / (holders[0] + holders[1])
        both, either = both + volumes[np.logical_and(*holders)].sum(), either + volumes.sum()
    return float(both / either)


def degrees_between(a: Array, b: Array) -> float:
    return math.degrees(math.acos(min(max(float(a @ b), -1.0), 1.0)))


def compare(
    lab: Lab,
    paper: Parameters,
    pairs: Sequence[StereoPair],
    truths: Sequence[Sequence[Part]],
    share: float,
    light: Array | None = None,
) -> list[str]:
    """Runs this share of the trials of each method. Times are CPU times, without compilation."""
    fast = replace(paper, method="fast")
    runs = {
        method.method: [
            _run(replace(method, seed=int(rng.integers(2**31))), pairs, truths, light)
            for rng in lab.generators(f"{method.method}, for comparison", share)
        ]
        for method in (paper, fast)
    }
    names = list(runs["fast"][0])
    values = {
        method: {name: [run[name] for run in trials] for name in names} for method, trials in runs.items()
    }
    rows = ((method, n, *run.values()) for method, trials in runs.items() for n, run in enumerate(trials))
    lab.table("comparison", ("method", "trial", *names), rows)
    with lab.figure("comparison", 1, len(names), (2.1 * len(names), 2.6)) as panels:
        for axes, name in zip(panels[0], names, strict=True):
            means, errors = mean_and_error(np.transpose([method[name] for method in values.values()]))
            axes.bar(list(values), means, yerr=errors, capsize=4, color=("C0", "C2"))
            axes.set_title(_FIGURES[name], fontsize=10)
    return [
        f"{_FIGURES[name]}: "
        + ", ".join(f"{m} {in_words(v[name], 2 * ('pixels' not in name))}" for m, v in values.items())
        for name in names
    ]


def _run(
    parameters: Parameters, pairs: Sequence[StereoPair], truths: Sequence[Sequence[Part]], light: Array | None
) -> dict[str, float]:
    modeler, seconds, seen = Modeler(parameters), [], []
    for pair in pairs:
        start = time.process_time()
        seen.append(modeler.update(pair))
        seconds.append(time.process_time() - start)
    models = ([tracked.part for group in one.groups for tracked in group.parts] for one in seen)
    overlap = np.mean([volume_overlap(*both) for both in zip(truths, models, strict=True)])
    figures = {"overlap": float(overlap), "first_seconds": seconds[0], "first_pixels": seen[0].pixels}
    if light is not None:
        figures["light_degrees"] = (
            degrees_between(light, seen[0].light.direction) if seen[0].light else math.nan
        )
    if len(pairs) > 1:
        figures["frame_ms"] = 1e3 * float(np.median(seconds[1:]))
        figures["frame_pixels"] = float(np.median([one.pixels for one in seen[1:]]))
    return figures
