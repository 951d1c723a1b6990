"""The three rules of inference of section 5. The paper names no test, so each says which it uses.

A trace is an array (models, frames, parts, ...), with models from many trials or one large committee.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from scipy import stats

from ...scene.geometry import Array
from .committee import Replaced

LEVEL = 0.01  # a p-value under this is significant


def change_p_values(trace: Array) -> Array:
    """For each part and parameter: Welch's test of the first frame against the last."""
    return np.nan_to_num(stats.ttest_ind(trace[:, 0], trace[:, -1], equal_var=False).pvalue, nan=1.0)


def distance_p_values(positions: Array) -> dict[tuple[int, int], float]:
    """For each two parts: Welch's test of their distance in successive frames, Bonferroni-corrected.

    Two parts belong to one compound object where this is not significant.
    """
    found = {}
    for a, b in combinations(range(positions.shape[2]), 2):
        distances = np.linalg.norm(positions[:, :, a] - positions[:, :, b], axis=-1)
        tests = np.nan_to_num(
            stats.ttest_ind(distances[:, :-1], distances[:, 1:], equal_var=False).pvalue, nan=1.0
        )
        found[a, b] = min(float(tests.min()) * len(tests), 1.0)
    return found


def drifts(history: Iterable[Replaced], model: int, since: int = 0) -> Array:
    """For each part and gene of one model: Kendall's tau of its replaced values against time.

    It is near 1 or -1 for a systematic change. Successive values are not independent, so it has no p-value.
    """
    genomes = np.array([entry.genome for entry in history if entry.model == model and entry.round >= since])
    if len(genomes) < 2:
        return np.zeros(next(iter(history)).genome.shape)
    order = np.arange(len(genomes))
    return np.nan_to_num(
        np.apply_along_axis(lambda values: stats.kendalltau(order, values).statistic, 0, genomes)
    )
