"""Exploration: which pixel to read next (section 3.3), and the control of section 4."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...scene.geometry import Array


@dataclass(frozen=True, slots=True)
class Question:
    """All that a chooser may know: the image's size and the models' opinions, but none of its pixels."""

    width: int
    height: int
    predict: Callable[[Array], Array]  # pixels (n, 2) as x, y -> whether each model covers each, (models, n)
    rng: np.random.Generator

    def random_pixels(self, count: int) -> Array:
        return (self.rng.random((count, 2)) * (self.width, self.height)).astype(int)


Chooser = Callable[[Question], ArrayLike]  # gives one pixel as x, y


def most_disputed(candidates: int = 200) -> Chooser:
    """The first candidate on which the most pairs of models differ. For two models that is equation 2."""

    def choose(question: Question) -> Array:
        pixels = question.random_pixels(candidates)
        opinions = question.predict(pixels)
        votes = opinions.sum(0)
        return pixels[(votes * (len(opinions) - votes)).argmax()]

    return choose


def random_pixel(question: Question) -> Array:
    return question.random_pixels(1)[0]
