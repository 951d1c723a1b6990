"""Whatever in a picture may be a thing: the network is asked at the places that stand out most."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, transform
from .depth import overview_of
from .masks import grown, is_convex, overlap, share_in, tidied
from .network import SIZE, Crop, Cut, Network

CELLS = SIZE // 2  # across and down the picture, in the network's answers
_MOST_PROMPTS = 60
_LEAST_SALIENCE = 7.0  # a difference of colour in Lab, of 255
_LEAST_SCORE = 0.6
_LEAST_CELLS = 5
_GROUND = 0.22  # of the picture: what covers more is a table or a wall


@dataclass(frozen=True, eq=False)
class Proposal:
    cut: Cut

    @cached_property
    def cells(self) -> Array:
        """Its mask. The holes in a large one are things that stand on it."""
        inside = self.cut.logits > 0
        return tidied(inside) & (inside | (inside.mean() < 0.04))

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.cells))

    @cached_property
    def score(self) -> float:
        """The network's own confidence, less where the outline is vague."""
        return self.cut.quality * overlap(self.cut.logits > 0.5, self.cut.logits > -0.5)

    @cached_property
    def is_cut(self) -> bool:
        """By the picture's border."""
        return bool(self.cells[[0, -1]].any() or self.cells[:, [0, -1]].any())


def whole_picture(network: Network, image: Array) -> Crop:
    return Crop(network, image, (0, 0, image.shape[1], image.shape[0]), (4 * CELLS, 4 * CELLS))


def proposals_in(crop: Crop, pair: StereoPair, support: Plane | None, where: Array) -> list[Proposal]:
    """Separate things with a cell in the mask `where`, largest first. `support` is in the fixed frame."""
    salience, found = _salience(pair, support) * where, list[Proposal]()
    for _ in range(_MOST_PROMPTS):
        _, most, _, (x, y) = cv2.minMaxLoc(salience)
        if most < _LEAST_SALIENCE:
            break
        cuts = crop.at_point((np.array((x, y)) + 0.5) * crop.window[2:] / CELLS - 0.5)
        answers = [Proposal(cut) for cut in cuts]
        answers = [one for one in answers if one.score > _LEAST_SCORE and one.area >= _LEAST_CELLS]
        found += [one for one in answers if one.area < _GROUND * CELLS**2]
        cv2.circle(salience, (x, y), 3, (0,), -1)
        if answers:
            salience[grown(max(answers, key=lambda one: one.score).cells, 1)] = 0
        else:
            salience *= cv2.circle(np.ones_like(salience), (x, y), 9, (0.6,), -1)
    return _separate(found)


def _salience(pair: StereoPair, support: Plane | None) -> Array:
    """How much each cell differs from those around it, and more where it rises from the support."""
    small = cv2.resize(pair.images[0], (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(np.broadcast_to(np.atleast_3d(small), (CELLS, CELLS, 3)).copy(), cv2.COLOR_BGR2LAB)
    differences = cv2.absdiff(cv2.medianBlur(colours, 3), cv2.medianBlur(colours, 41)) * np.array((0.5, 1, 1))
    salience = np.sqrt(_LEAST_SALIENCE * np.linalg.norm(differences, axis=2))
    if pair.metric and support is not None:
        view = overview_of(pair)
        points = view.points[view.trusted]
        heights = support.height_of(transform(pair.pose, points))
        # In disparity, so that the far table's noise counts for no more than the near one's.
        rises = heights / support.height_of(pair.pose[:3, 3]) * view.disparity[view.trusted]
        x, y = (view.raw[view.trusted] / pair.images[0].shape[1::-1] * CELLS).astype(int).clip(0, CELLS - 1).T
        votes, raised = np.zeros((2, CELLS, CELLS), np.float32)
        votes[y, x], raised[y, x] = 1, np.where(rises > 0.6, 1, -1) * (heights < 0.4)
        salience *= 1 + 0.5 * (standing := cv2.blur(raised, (5, 5)) / (cv2.blur(votes, (5, 5)) + 0.1))
        salience += 2 * _LEAST_SALIENCE * standing.clip(0)
    middle = np.sin(np.linspace(0.1, np.pi - 0.1, CELLS)) ** 0.25  # where a camera is pointed
    return cv2.GaussianBlur((salience * middle * middle[:, None]).astype(np.float32), (5, 5), 0)


def _separate(found: list[Proposal]) -> list[Proposal]:
    """A whole is taken before its details, unless it is merely several things that touch."""
    distinct: list[Proposal] = []
    for one in sorted(found, key=lambda one: -one.score):
        if all(overlap(one.cells, other.cells) < 0.8 for other in distinct):
            distinct.append(one)
    kept, covered = [], np.zeros((CELLS, CELLS), bool)
    for one in sorted(distinct, key=lambda one: -one.area):
        if share_in(one.cells, covered) < 0.4 and not _is_heap(one, distinct):
            kept.append(one)
            covered |= one.cells
    return kept


def _is_heap(whole: Proposal, found: list[Proposal]) -> bool:
    """Whether the network is surer of pieces that make up most of it."""
    margin = 0.2 if is_convex(whole.cells) else 0.0
    pieces = [
        one.cells
        for one in found
        if one.score > whole.score + margin
        and one.area < whole.area
        and share_in(one.cells, whole.cells) > 0.8
    ]
    return bool(pieces) and share_in(whole.cells, np.any(pieces, 0)) > 0.7
