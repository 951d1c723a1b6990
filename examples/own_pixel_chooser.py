"""Swap your own way of choosing pixels into kaipa2009, and compare it with the paper's.

python examples/own_pixel_chooser.py [TRIALS]

A chooser is given the models' opinions and returns one pixel. To track with it, pass it to
`eea_perception.modeling.papers.paper_method(parameters, chooser=...)`.
"""

import sys

import numpy as np

from eea_perception.evolution.kaipa.choosers import Question, most_disputed, random_pixel
from eea_perception.experiments.kaipa_pixels import black_box, run_trials
from eea_perception.experiments.lab import in_words


def near_an_outline(question: Question) -> np.ndarray:
    """A pixel where some model's opinion differs from its opinion a few pixels away."""
    pixels = question.random_pixels(200)
    beside = pixels + question.rng.integers(-6, 7, pixels.shape)
    changes = question.predict(pixels) != question.predict(beside)
    return pixels[changes.sum(0).argmax()]


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 30
    for name, chooser in {"mine": near_an_outline, "paper": most_disputed(), "random": random_pixel}.items():
        result = run_trials(black_box(), chooser, map(np.random.default_rng, range(trials)))
        print(f"{name}: objective error {in_words(result.errors[..., -1].mean(1))}")
