"""Section 5 of the first paper: a rising dumbbell, its parameters' traces, and what is inferred from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..camera.rig import StereoPair, pinhole_rig
from ..papers.kaipa.committee import Committee, View, every_pixel
from ..papers.kaipa.genome import POSITION, TURN, Arena, express
from ..papers.kaipa.significance import LEVEL, change_p_values, distance_p_values, drifts
from ..parameters import Parameters
from ..rendering.bullet import BulletRenderer
from ..rendering.genes import parts_of
from ..scene.geometry import Array
from ..scene.parts import Colour, Part
from ..segmentation.specs import colour_target
from .comparison import compare
from .filming import Studio
from .filming_scenes import RED, look_at, solid
from .lab import Lab, in_words, mean_and_error, show

AT_REST = 5  # cycles on the first image
HEIGHTS = [2.5] * AT_REST + [2.5 + 0.1 * n for n in range(1, 11)]
PARTS = ("left", "middle", "right")
# The cameras look along -x, with y to their right and z up. Sizes are extents along those axes.
MEASURES = ("depth", "across", "height", "thickness", "width", "tallness")
ARENA = Arena(np.array((0.0, 0.0, 3.0)), 3.0)
SYSTEMATIC = 0.7  # Kendall's tau


class Footage(NamedTuple):
    pairs: list[StereoPair]
    views: list[list[View]]


def dumbbell_at(height: float, colour: Colour = (0, 0, 0)) -> list[Part]:
    """The paper gives its place but not its sizes."""
    balls = [solid("sphere", 1.6, (0, y, height), colour=colour) for y in (-2, 2)]
    return [balls[0], solid("cylinder", (0.6, 0.6, 4), (0, 0, height), (np.pi / 2, 0, 0), colour), balls[1]]


def filmed(heights: Sequence[float], stereo: bool = True) -> Footage:
    """Black on white from the paper's two cameras, or red on grey from one, filtered for red."""
    baseline = 3.6 * stereo
    rig, pose = pinhole_rig(100, 80, 60, baseline), look_at((8, 0, 2.5), (0, 0, 2.5), baseline)
    studio = Studio(
        rig,
        pose,
        table=False,
        backdrop=(1, 1, 1) if stereo else (0.6, 0.6, 0.55),
        noise=2 * (not stereo),
        blur=0,
    )
    pairs = [studio.film(n / 5, dumbbell_at(z, (0, 0, 0) if stereo else RED)) for n, z in enumerate(heights)]
    target = colour_target("dark" if stereo else "red")
    views = [[View(c, *view) for c, view in zip(p.cameras, target.views(p), strict=True)] for p in pairs]
    return Footage(pairs, [both * (2 // len(both)) for both in views])


def dumbbell_experiments(lab: Lab) -> list[str]:
    usual = Parameters(method="kaipa2009", target=("dark",), kaipa_buffer=lab.scaled(400, 5))
    thirty, rising = replace(usual, kaipa_models=30), filmed(HEIGHTS)
    setups = {
        "stereo": (usual, rising, 1.0),
        "one camera": (usual, filmed(HEIGHTS, stereo=False), 1 / 3),
        "thirty models": (thirty, rising, 0.0),
        "thirty models, nothing moves": (thirty, filmed([2.5] * len(HEIGHTS)), 0.0),
    }
    runs = {
        name: [_trial(parameters, footage, rng) for rng in lab.generators(f"dumbbell, {name}", share)]
        for name, (parameters, footage, share) in setups.items()
    }
    traces = {name: np.concatenate([trace for trace, _ in trials]) for name, trials in runs.items()}
    _draw_traces(lab, traces)
    truths = [dumbbell_at(height) for height in HEIGHTS[AT_REST - 1 :]]
    return [
        *_infer(lab, traces),
        _histories(lab, [committee for _, committee in runs["stereo"]]),
        *_part_counts(lab, usual, rising),
        *compare(lab, usual, rising.pairs[AT_REST - 1 :], truths, 1 / 6),
    ]


def _trial(parameters: Parameters, footage: Footage, rng: np.random.Generator) -> tuple[Array, Committee]:
    """The trace (models, cycles, parts, measures), with the parts of each cycle in order from the left."""
    committee, trace = Committee(parameters, [view.camera for view in footage.views[0]], ARENA, rng), []
    for views in footage.views:
        committee.cycle(views)
        models = (
            sorted(parts_of(model), key=lambda p: p.position[1]) for model in express(committee.genomes)
        )
        trace.append(
            [[(*p.position, *(2 * p.reach(axis) for axis in np.eye(3))) for p in model] for model in models]
        )
    return np.swapaxes(trace, 0, 1), committee


def _draw_traces(lab: Lab, traces: dict[str, Array]) -> None:
    rows, cycles = [], np.arange(1, len(HEIGHTS) + 1)
    for name, trace in traces.items():
        means, errors = mean_and_error(trace)
        rows += [
            (name, c + 1, PARTS[p], MEASURES[m], v, errors[c, p, m]) for (c, p, m), v in np.ndenumerate(means)
        ]
    lab.table("traces", ("run", "cycle", "part", "parameter", "mean", "standard_error"), rows)
    for file, name in (("traces", "stereo"), ("traces_one_camera", "one camera")):
        means, errors = mean_and_error(traces[name])
        with lab.figure(file, 2, 3, (10, 5), sharex=True, sharey="row") as panels:
            for part, measure in np.ndindex(3, len(MEASURES)):
                axes = panels[measure // 3, part]
                axes.errorbar(
                    cycles, means[:, part, measure], errors[:, part, measure], label=MEASURES[measure]
                )
            for part, column in zip(PARTS, panels.T, strict=True):
                column[0].plot(cycles, HEIGHTS, "k:", label="true height")
                column[0].set_title(f"{part} part, {name}")
                column[1].set_xlabel("cycle")
            for row, label in zip(panels, ("position", "size"), strict=True):
                row[0].set_ylabel(label)
                row[-1].legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))


def _infer(lab: Lab, traces: dict[str, Array]) -> list[str]:
    rows, lines = [], []
    for name, whole in traces.items():
        trace = whole[:, AT_REST - 1 :]
        changes = (trace[:, -1] - trace[:, 0]).mean(0)
        tests = [
            (PARTS[p], MEASURES[m], changes[p, m], v) for (p, m), v in np.ndenumerate(change_p_values(trace))
        ]
        changed = [f"{part} {measure} {by:+.2f}" for part, measure, by, p_value in tests if p_value < LEVEL]
        links = {f"{PARTS[a]}-{PARTS[b]}": p for (a, b), p in distance_p_values(trace[..., :3]).items()}
        joined = [link for link, p_value in links.items() if p_value >= LEVEL]
        rows += [(name, *test) for test in tests] + [
            (name, link, "distance", "", p) for link, p in links.items()
        ]
        lines.append(
            f"{name}: changed: {', '.join(changed) or 'nothing'}; joined: {', '.join(joined) or 'nothing'}"
        )
    lab.table("inference", ("run", "part", "parameter", "change", "p_value"), rows)
    return lines


def _histories(lab: Lab, committees: list[Committee]) -> str:
    """What the replaced models of single runs say, from the cycle in which the dumbbell starts to rise."""
    taus = np.array(
        [
            drifts(c.history, model, c.rounds * AT_REST // len(HEIGHTS))
            for c in committees
            for model in range(2)
        ]
    )[..., POSITION:TURN]
    lab.table(
        "history",
        ("model", "part", "parameter", "tau"),
        ((n, p, MEASURES[m], t) for (n, p, m), t in np.ndenumerate(taus)),
    )
    shares = (np.abs(taus) > SYSTEMATIC).mean((0, 1))
    said = ", ".join(f"{measure} {share:.0%}" for measure, share in zip(MEASURES, shares, strict=False))
    return f"parts whose history of replaced models drifts systematically: {said}"


def _part_counts(lab: Lab, parameters: Parameters, footage: Footage) -> list[str]:
    still = Footage(footage.pairs[:AT_REST], footage.views[:AT_REST])
    wholes, errors = [every_pixel(view) for view in still.views[0]], {}
    with lab.figure("parts", 1, 5, (11, 2.3)) as panels:
        show(panels[0, 0], still.pairs[0].images[0], "target")
        for axes, count in zip(panels[0, 1:], (2, 3, 4), strict=False):
            generators = lab.generators(f"{count} parts", 1 / 2)
            committees = [_trial(replace(parameters, parts=count), still, rng)[1] for rng in generators]
            errors[count] = np.array([committee.objective_errors(wholes) for committee in committees])
            middling = np.argsort(errors[count], axis=None)[errors[count].size // 2]
            model = np.concatenate([express(committee.genomes) for committee in committees])[middling]
            picture = BulletRenderer().picture(parts_of(model), still.pairs[0].cameras[0])
            show(
                axes,
                np.where(picture.index[..., None] < 0, 255, picture.colour),
                f"median model of {count} parts",
            )
        means, bars = mean_and_error(np.transpose([trials.mean(1) for trials in errors.values()]))
        panels[0, 4].bar([str(count) for count in errors], means, yerr=bars, capsize=4)
        panels[0, 4].set(xlabel="parts", ylabel="objective error")
    rows = ((count, *at, error) for count, trials in errors.items() for at, error in np.ndenumerate(trials))
    lab.table("parts", ("parts", "trial", "model", "objective_error"), rows)
    return [f"{count} parts, error: {in_words(trials.mean(1))}" for count, trials in errors.items()]
