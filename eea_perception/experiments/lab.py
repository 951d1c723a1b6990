"""Where an experiment's tables and figures go, and how much work it is to do."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from tqdm import tqdm

from ..scene.geometry import Array


@dataclass(frozen=True)
class Lab:
    folder: Path
    trials: int
    seed: int = 0
    effort: float = 1.0  # scales the steps of every run

    def scaled(self, steps: int, least: int = 1) -> int:
        return max(round(steps * self.effort), least)

    def generators(self, name: str, share: float = 1.0) -> Iterable[np.random.Generator]:
        """One for each of this share of the trials (0: a single one). Trial n starts alike in any set-up."""
        trials = range(max(round(self.trials * share), 2) if share else 1)
        return (np.random.default_rng([self.seed, n]) for n in tqdm(trials, name, leave=False, disable=None))

    def table(self, name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
        with (self.folder / f"{name}.csv").open("w", newline="") as file:
            cells = ([f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row] for row in rows)
            csv.writer(file).writerows([header, *cells])

    @contextmanager
    def figure(
        self, name: str, rows: int, columns: int, inches: tuple[float, float], **more: Any
    ) -> Iterator[Array]:
        """Axes (rows, columns) to draw on, saved afterwards."""
        figure = Figure(inches, dpi=80, layout="constrained")
        yield figure.subplots(rows, columns, squeeze=False, **more)
        figure.savefig(self.folder / f"{name}.png")


def mean_and_error(samples: ArrayLike) -> tuple[Array, Array]:
    """The mean along the first axis, and its standard error."""
    samples = np.asarray(samples, float)
    return samples.mean(0), samples.std(0, ddof=1) / math.sqrt(len(samples))


def in_words(samples: ArrayLike, digits: int = 0) -> str:
    return "{:.{n}f} ± {:.{n}f}".format(*mean_and_error(samples), n=digits)


def show(axes: Any, image: Array, title: str) -> None:
    """An image as blue, green, red, or as grey."""
    axes.imshow(np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3))[..., ::-1])
    axes.set(xticks=(), yticks=())
    axes.set_title(title, fontsize=10)
