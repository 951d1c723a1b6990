"""Section 4 of the first paper: chosen against random pixels, and where the chosen ones gather."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy import stats

from ..camera.rig import StereoPair, pinhole_rig
from ..errors import InputError
from ..evolution.kaipa.choosers import Chooser, most_disputed, random_pixel
from ..papers.kaipa.committee import WHITE, Committee, View, every_pixel
from ..papers.kaipa.genome import Arena
from ..parameters import Parameters
from ..scene.geometry import Array
from ..segmentation.specs import colour_target
from .lab import Lab, in_words, mean_and_error, show

WIDTH, HEIGHT = 352, 287  # of the paper's photograph
ROUNDS = 200
EVERY = 10  # rounds between measurements of the objective error
FAILED = 0.9  # of an empty model's error
NEAR = 5  # pixels from an edge


class Trials(NamedTuple):
    errors: Array  # (trials, models, measurements) by equation 1
    pixels: Array  # (trials, rounds, 2) those that were read


def black_box() -> Array:
    image = np.full((HEIGHT, WIDTH), 255, np.uint8)
    return cv2.rectangle(image, (146, 106), (215, 175), (0,), cv2.FILLED)


def eight_ball() -> Array:
    image = np.full((HEIGHT, WIDTH), 225, np.uint8)
    cv2.circle(image, (180, 140), 95, (25,), cv2.FILLED, cv2.LINE_AA)
    cv2.circle(image, (165, 118), 30, (235,), cv2.FILLED, cv2.LINE_AA)
    return cv2.putText(image, "8", (148, 136), cv2.FONT_HERSHEY_SIMPLEX, 1.7, (25,), 4, cv2.LINE_AA)


def read_image(path: Path) -> Array:
    """Grey, and shrunk to the paper's size."""
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE) if path.stat().st_size else None
    if image is None:
        raise InputError(f"{path} is not an image: give a PNG or JPEG of a dark thing on a light background")
    scale = WIDTH / max(*image.shape, WIDTH)
    size = [max(round(scale * side), 1) for side in image.shape[::-1]]
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    if not every_pixel(view_of(image))[1].any():
        raise InputError(f"nothing in {path} is dark: give an image of a dark thing on a light background")
    return image


def view_of(image: Array) -> View:
    """One camera that shows a grey image, thresholded."""
    height, width = image.shape
    pair = StereoPair(0.0, (image[..., None],), pinhole_rig(width, height, max(width, height)))
    return View(pair.cameras[0], *colour_target("dark").views(pair)[0])


def run_trials(
    image: Array, chooser: Chooser, generators: Iterable[np.random.Generator], rounds: int = ROUNDS
) -> Trials:
    """Two models of one part start anywhere in the middle two thirds of the picture."""
    view, errors, pixels = view_of(image), [], []
    whole, arena = [every_pixel(view)], Arena(np.array((0.0, 0.0, 8.0)), 3.0)
    for rng in generators:
        committee = Committee(Parameters(parts=1, kaipa_buffer=rounds), [view.camera], arena, rng, chooser)
        measured = [committee.objective_errors(whole)]
        for number in range(1, rounds + 1):
            committee.round([view])
            if number % EVERY == 0:
                measured.append(committee.objective_errors(whole))
        errors.append(np.transpose(measured))
        pixels.append(committee.training[0].pixels)
    return Trials(np.array(errors), np.array(pixels))


def pixel_experiments(lab: Lab, own: Array | None) -> list[str]:
    images = {"box": black_box(), **({"ball": eight_ball()} if own is None else {"your image": own})}
    rounds = EVERY * lab.scaled(ROUNDS // EVERY)
    runs = {
        (target, variant): run_trials(image, chooser, lab.generators(f"{target}, {variant} pixels"), rounds)
        for target, image in images.items()
        for variant, chooser in (("chosen", most_disputed()), ("random", random_pixel))
    }
    return _errors(lab, images, runs) + _edges(lab, images, runs)


def _errors(lab: Lab, images: dict[str, Array], runs: dict[tuple[str, str], Trials]) -> list[str]:
    """A trial's two models share their pixels, so the trial is the sample."""
    rows, lines = [], []
    with lab.figure("objective_error", 1, 2, (9, 3.2)) as panels:
        for (target, variant), run in runs.items():
            means, errors = mean_and_error(run.errors.mean(1))
            read, axes = EVERY * np.arange(len(means)), panels[0, list(images).index(target)]
            rows += [(target, variant, *row) for row in zip(read, means, errors, strict=True)]
            axes.errorbar(read, means, errors, capsize=2, label=f"{variant} pixels")
            axes.set(title=target, xlabel="pixels read", ylabel="objective error (equation 1)")
            axes.legend()
    lab.table("objective_error", ("target", "pixels", "read", "mean", "standard_error"), rows)
    for target, image in images.items():
        chosen, random = (runs[target, variant].errors.mean(1) for variant in ("chosen", "random"))
        for at in (chosen.shape[1] // 4, chosen.shape[1] - 1):
            p_value = stats.ttest_ind(chosen[:, at], random[:, at], equal_var=False).pvalue
            both = f"chosen {in_words(chosen[:, at])}, random {in_words(random[:, at])}"
            lines.append(f"{target}, error after {EVERY * at} pixels: {both} (p = {p_value:.1g})")
        empty = WHITE * np.sqrt(every_pixel(view_of(image))[1].sum())
        for variant, finals in (("chosen", chosen[:, -1]), ("random", random[:, -1])):
            failed = f"{(finals > FAILED * empty).sum()} of {len(finals)} trials hardly beat an empty model"
            lines.append(f"{target}, {variant} pixels: median final error {np.median(finals):.0f}; {failed}")
    return lines


def _edges(lab: Lab, images: dict[str, Array], runs: dict[tuple[str, str], Trials]) -> list[str]:
    rows, lines = [], []
    with lab.figure("edges", 1, 4, (11, 2.8)) as panels:
        for axes, ((target, variant), run) in zip(panels[0], runs.items(), strict=True):
            x, y = run.pixels.transpose(2, 0, 1)
            distances = _edge_distances(images[target])[y, x]
            rows += [
                (target, variant, n, x[n, k], y[n, k], float(d)) for (n, k), d in np.ndenumerate(distances)
            ]
            share = f"{in_words(100 * (distances <= NEAR).mean(1))}% within {NEAR} px of an edge"
            show(axes, 150 + images[target] // 3, f"{target}, {variant} pixels\n{share}")
            axes.plot(x.ravel(), y.ravel(), ",", color="darkred")
            lines.append(f"{target}, {variant} pixels: {share}")
    lab.table("edges", ("target", "pixels", "trial", "x", "y", "distance_to_edge"), rows)
    return lines


def _edge_distances(image: Array) -> Array:
    dark = every_pixel(view_of(image))[1].reshape(image.shape[::-1]).T.astype(np.uint8)
    inside, outside = (cv2.distanceTransform(side, cv2.DIST_L2, 5) for side in (dark, 1 - dark))
    return inside + outside - 0.5
