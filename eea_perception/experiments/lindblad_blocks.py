"""The second paper's experiments: fixed and free light, and each addition on and off."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..camera.rig import StereoPair, pinhole_rig
from ..papers.lindblad.demes import Evolution
from ..papers.lindblad.graph import AMBIENT, GROUND, Individual, light_of, parts_in
from ..parameters import Parameters
from ..rendering.bullet import BulletRenderer
from ..scene.geometry import Array, unit
from ..scene.observation import Light
from .comparison import compare, degrees_between, volume_overlap
from .filming_scenes import BLUE, GREEN, RED, YELLOW, look_at, solid
from .lab import Lab, in_words, mean_and_error, show

RENDERINGS = 40_000
CHECKS = 4  # of the best individual, evenly through a run
RIGHT = 15  # degrees within which the light counts as found
BLOCKS = [
    solid("box", (0.16, 0.12, 0.1), (-0.17, 0.02, 0.05), (0, 0, 0.5), RED),
    solid("box", (0.08, 0.08, 0.08), (-0.16, 0.02, 0.14), (0, 0, 1.1), YELLOW),
    solid("box", (0.1, 0.1, 0.17), (0.12, 0.16, 0.085), (0, 0, -0.6), BLUE),
    solid("box", (0.15, 0.09, 0.08), (0.1, -0.13, 0.04), (0, 0, -0.35), GREEN),
]
LIGHT = Light(unit((0.62, 0.2, -0.76)), AMBIENT, (0.6, 0.6, 0.6), (0.75, 0.73, 0.68))
ADDITIONS = ("local_minimisation", "demes", "colour_sampling", "directed_mutation")
FIGURES = {
    "error": "L1 error, grey levels",
    "overlap": "overlap by volume",
    "light_degrees": "light's error, degrees",
}


class Run(NamedTuple):
    best: Individual
    figures: list[tuple[float, float, float]]  # those of FIGURES, at each check


def target_pair() -> StereoPair:
    """Drawn by pybullet at twice the size, for soft edges."""
    pose = look_at((0, -0.8, 0.62), (0, 0, 0.04), 0.12)
    large = StereoPair(0.0, (), pinhole_rig(640, 480, 760, 0.12), pose=pose)
    images = (BulletRenderer().picture(BLOCKS, camera, LIGHT, GROUND).colour for camera in large.cameras)
    small = tuple(cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA) for image in images)
    return StereoPair(0.0, small, pinhole_rig(320, 240, 380, 0.12), "world", pose, "world")


def block_experiments(lab: Lab) -> list[str]:
    usual, pair = Parameters(method="lindblad2002", target=("scene",)), target_pair()

    def without(*additions: str) -> Parameters:
        switches: dict[str, Any] = {f"lindblad_{addition}": False for addition in additions}
        return replace(usual, **switches)

    setups = {
        "fixed light": usual,
        "free light": usual,
        **{f"no {addition.replace('_', ' ')}": without(addition) for addition in ADDITIONS},
        "no additions": without(*ADDITIONS),
    }
    between = lab.scaled(RENDERINGS // CHECKS)
    runs = {
        name: [_run(parameters, pair, rng, between, name == "fixed light") for rng in lab.generators(name)]
        for name, parameters in setups.items()
    }
    figures = {name: np.array([run.figures for run in trials]) for name, trials in runs.items()}
    _draw_figures(lab, figures, between)
    _draw_models(lab, pair, runs)
    longer = replace(usual, lindblad_renderings=lab.scaled(5 * RENDERINGS))
    return [
        *(_summary(name, values[:, -1]) for name, values in figures.items()),
        *compare(lab, longer, [pair], [BLOCKS], 1 / 2, LIGHT.direction),
    ]


def _run(
    parameters: Parameters, pair: StereoPair, rng: np.random.Generator, between: int, fixed: bool
) -> Run:
    evolution, figures = Evolution(parameters, rng), []
    evolution.breeder.light = (LIGHT.direction, np.array(LIGHT.diffuse)) if fixed else None
    evolution.look(pair.cameras, pair.images)
    for _ in range(CHECKS):
        evolution.run(between)
        best = evolution.champions()[0]
        error = np.mean(
            [evolution.judge(best, sampling).error for view in evolution.judge.views for sampling in view]
        )
        overlap = volume_overlap(BLOCKS, parts_in(best))
        figures.append((255 * float(error), overlap, degrees_between(best.direction, LIGHT.direction)))
    return Run(best, figures)


def _summary(name: str, finals: Array) -> str:
    error, overlap, light = finals.T
    found = f"light within {RIGHT} degrees in {(light < RIGHT).sum()} of {len(light)}"
    return f"{name}: error {in_words(error, 2)}, overlap {in_words(overlap, 2)}, {found}"


def _draw_figures(lab: Lab, figures: dict[str, Array], between: int) -> None:
    rows = (
        (name, trial, between * (check + 1), *values[trial, check])
        for name, values in figures.items()
        for trial, check in np.ndindex(values.shape[:2])
    )
    lab.table("additions", ("setup", "trial", "renderings", *FIGURES), rows)
    with lab.figure("additions", 1, len(FIGURES), (10, 2.8), sharey=True) as panels:
        means, errors = mean_and_error(np.stack([values[:, -1] for values in figures.values()], axis=-1))
        for axes, label, mean, error in zip(panels[0], FIGURES.values(), means, errors, strict=True):
            axes.barh(list(figures), mean, xerr=error, capsize=3)
            axes.set_xlabel(label)
        panels[0, 0].invert_yaxis()


def _draw_models(lab: Lab, pair: StereoPair, runs: dict[str, list[Run]]) -> None:
    bests = {name: min(trials, key=lambda run: run.figures[-1][0]).best for name, trials in runs.items()}
    with lab.figure("models", 2, 4, (10, 4.3)) as panels:
        show(panels[0, 0], pair.images[0], "target, left")
        for axes, (name, best) in zip(panels.flat[1:], bests.items(), strict=True):
            show(
                axes,
                BulletRenderer().picture(parts_in(best), pair.cameras[0], light_of(best), GROUND).colour,
                name,
            )
    rows = ((name, *p.position, *p.size, *p.colour) for name, best in bests.items() for p in parts_in(best))
    lab.table("models", ("setup", "x", "y", "z", "size_x", "size_y", "size_z", "red", "green", "blue"), rows)
