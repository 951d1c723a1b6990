"""The estimation-exploration loop (section 3.3), with the training buffer of section 5.1."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...camera.rig import Camera
from ...compiled import kernel
from ...evolution.kaipa.choosers import Chooser, Question, most_disputed, random_pixel
from ...parameters import Parameters
from ...scene.geometry import Array
from ...segmentation.colour_table import EVEN, odds_of
from .genome import MOST_MUTATIONS, Arena, express, mutate
from .outlines import Probes, outliner

WHITE = 255
USUAL_PARTS = 3
HISTORY = 2000  # replaced models that are remembered


@dataclass(frozen=True, eq=False)
class View:
    """One camera's image, and the table that filters it to object and background, a pixel at a time."""

    camera: Camera
    image: Array
    table: Array

    def shows_object(self, pixels: Array) -> Array:
        return odds_of(self.table, self.image[pixels[..., 1], pixels[..., 0]]) > EVEN


class Replaced(NamedTuple):
    round: int
    model: int
    genome: Array


class TrainingPixels(Probes):
    """One eye's training set. Once it is full, each new pixel takes the place of the oldest."""

    def __init__(self, camera: Camera, pixels: Array) -> None:
        super().__init__(camera, pixels)
        self.object = np.zeros(len(pixels), bool)
        self.count = self.added = 0

    def add(self, view: View, pixel: Array) -> None:
        slot = self.added % len(self.pixels)
        self.pixels[slot], self.rays[:, slot] = pixel, view.camera.rays(pixel)[0]
        self.object[slot] = view.shows_object(self.pixels[slot])
        self.drawn.clear()
        self.added += 1
        self.count = min(self.added, len(self.pixels))


class Committee:
    """Hill-climbed models of one scene. The cameras and the arena are given in the same frame."""

    def __init__(
        self,
        parameters: Parameters,
        cameras: Sequence[Camera],
        arena: Arena,
        rng: np.random.Generator,
        chooser: Chooser | None = None,
    ) -> None:
        disputed = parameters.kaipa_pixels == "disputed"
        self.choose = chooser or (most_disputed(parameters.kaipa_candidates) if disputed else random_pixel)
        self.arena, self.rng, self.steps = arena, rng, parameters.kaipa_steps
        self.covered = outliner(parameters.renderer)
        self.genomes = arena.random_genomes(parameters.kaipa_models, parameters.parts or USUAL_PARTS, rng)
        self.training = [TrainingPixels(c, np.zeros((parameters.kaipa_buffer, 2), int)) for c in cameras]
        self.errors = np.zeros(len(self.genomes))
        self.history: deque[Replaced] = deque(maxlen=HISTORY)
        self.rounds = self.pixels_read = 0

    def cycle(self, views: Sequence[View]) -> None:
        """Model one frame: as many rounds as renew the whole training set."""
        for _ in range(len(self.training[0].pixels)):
            self.round(views)

    def round(self, views: Sequence[View]) -> None:
        self.explore(views)
        self.estimate()
        self.rounds += 1

    def explore(self, views: Sequence[View]) -> None:
        models = express(self.genomes)
        for view, training in zip(views, self.training, strict=True):
            training.add(view, np.asarray(self.choose(self._question(models, view.camera))))
        self.pixels_read += len(views)

    def estimate(self) -> None:
        shape = (self.steps, len(self.genomes))
        uniform = self.rng.random((*shape, 3, MOST_MUTATIONS))
        normal = self.rng.standard_normal((*shape, MOST_MUTATIONS))
        self.errors = self.subjective_errors(self.genomes)
        for step in range(self.steps):
            children = mutate(self.genomes, self.arena.ranges, uniform[step], normal[step])
            errors = self.subjective_errors(children)
            for model in (errors < self.errors).nonzero()[0].tolist():
                self.history.append(Replaced(self.rounds, model, self.genomes[model].copy()))
                self.genomes[model], self.errors[model] = children[model], errors[model]

    def subjective_errors(self, genomes: Array) -> Array:
        """Equation 3, for each model."""
        models, errors = express(genomes), np.zeros(len(genomes))
        for training in self.training:
            _add_errors(self.covered(models, training), training.object, 1 / training.count, errors)
        return errors

    def objective_errors(self, wholes: Sequence[tuple[Probes, Array]]) -> Array:
        """Equation 1, for each model, from `every_pixel` of each view. It is never used to optimise."""
        models, errors = express(self.genomes), np.zeros(len(self.genomes))
        for probes, shown in wholes:
            _add_errors(self.covered(models, probes), shown, 1.0, errors)
        return errors

    def follow(self, views: Sequence[View]) -> None:
        """After the cameras have moved, what they saw before no longer holds: read those pixels again."""
        for eye, (view, old) in enumerate(zip(views, self.training, strict=True)):
            new = self.training[eye] = TrainingPixels(view.camera, old.pixels)
            new.count, new.added, new.object = old.count, old.added, view.shows_object(old.pixels)
            self.pixels_read += old.count

    def _question(self, models: Array, camera: Camera) -> Question:
        return Question(
            camera.width, camera.height, lambda at: self.covered(models, Probes(camera, at)), self.rng
        )


def every_pixel(view: View, step: int = 1) -> tuple[Probes, Array]:
    """A grid over the image, and where on it the object shows."""
    pixels = np.mgrid[0 : view.camera.width : step, 0 : view.camera.height : step].reshape(2, -1).T
    return Probes(view.camera, pixels), view.shows_object(pixels)


@kernel
def _add_errors(covered: Array, shown: Array, weight: float, errors: Array) -> None:
    """Luminosities are binarised, so each wrong pixel is wrong by the whole range."""
    for model in range(len(covered)):
        wrong = 0
        for n in range(covered.shape[1]):
            wrong += covered[model, n] != shown[n]
        errors[model] += weight * WHITE * math.sqrt(wrong)
