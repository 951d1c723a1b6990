"""Whatever in a picture may be a thing: the network is asked at the places that stand out most."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, inverse, transform
from ..scene.observation import Rectangle
from .depth import overview_of
from .masks import grown, is_convex, islands, overlap, share_in, shrunk, tidied, touches_border
from .network import SIZE, Crop, Cut, Network

CELLS = SIZE // 2  # across and down the picture, in the network's answers
_MOST_PROMPTS = 60
_LEAST_SALIENCE = 7.0  # a difference of colour in Lab, of 255
_BLUR = 1.4  # cells, so that a prompt falls within a thing and not on its edge
_SMOOTH = 0.42  # of the cells of what has no print
_VIVID = 14.0  # chroma, likewise
_LEAST_SCORE, _SURE, _LEAST_CELLS = 0.3, 0.8, 5
_ON_GROUND = 0.8  # of the salience is kept under a mask of ground, which may have taken in a faint thing
_CONVEX, _CONCAVE = 0.3, 0.1  # the merit by which pieces must beat such a whole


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

    @property
    def merit(self) -> float:
        return self.cut.merit - self.cut.quality + self.score

    @property
    def is_scattered(self) -> bool:
        """The network takes things that look alike for one, however far apart they are."""
        return len(islands(self.cells, 0.12 * self.area, 2)) > 1 and not is_convex(self.cells, 0.7)


def whole_picture(network: Network, image: Array) -> Crop:
    return Crop(network, image, (0, 0, image.shape[1], image.shape[0]), (4 * CELLS, 4 * CELLS))


def proposals_in(
    crop: Crop,
    pair: StereoPair,
    support: Plane | None,
    where: Array,
    boxes: Sequence[Rectangle],
    largest: float,
) -> list[Proposal]:
    """Separate things with a cell in the mask `where`, largest first. `support` is in the fixed frame.

    `boxes` are round what depth shows to stand there. What covers more than the share `largest` of the
    picture is taken for ground.
    """
    small = cv2.resize(pair.images[0], (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(np.broadcast_to(np.atleast_3d(small), (CELLS, CELLS, 3)).copy(), cv2.COLOR_BGR2LAB)
    salience, found = _salience(colours, pair, support) * where, list[Proposal]()
    for _ in range(_MOST_PROMPTS):
        _, most, _, (x, y) = cv2.minMaxLoc(salience)
        if most < _LEAST_SALIENCE:
            break
        cuts = crop.at_point((np.array((x, y)) + 0.5) * crop.window[2:] / CELLS - 0.5)
        answers = [Proposal(cut) for cut in cuts]
        answers = [one for one in answers if one.score > _LEAST_SCORE and one.area >= _LEAST_CELLS]
        things = [one for one in answers if _may_be_thing(one, colours, largest)]
        found += things
        salience *= cv2.circle(np.ones_like(salience), (x, y), 7, (0.6,), -1)
        cv2.circle(salience, (x, y), 2, (0,), -1)
        if things:
            salience[grown(max(things, key=lambda one: one.merit).cells, 1)] = 0
        if grounds := [one for one in answers if one.area >= largest * CELLS**2]:
            salience[max(grounds, key=lambda one: one.score).cells] *= _ON_GROUND
    boxed = [one for one in (Proposal(crop.in_box(box)) for box in boxes) if one.area >= _LEAST_CELLS]
    boxed = [one for one in boxed if _may_be_thing(one, colours, largest)]
    # Only a compact one may take the place of its pieces: things that touch are one patch to depth.
    kept = _separate(found + [one for one in boxed if is_convex(one.cells, 0.85)])
    covered = np.any([np.zeros_like(where), *(one.cells for one in kept)], 0)
    return kept + [one for one in boxed if share_in(one.cells, covered) < 0.3]


def _may_be_thing(one: Proposal, colours: Array, largest: float) -> bool:
    if one.area >= largest * CELLS**2:  # it may fill much of the picture, if all of it shows
        is_clear = not touches_border(one.cells) and is_convex(one.cells, 0.8)
        return is_clear and one.score > _SURE and largest > 0.1
    return not (one.is_scattered or _is_plain_and_more(one, colours))


def _salience(colours: Array, pair: StereoPair, support: Plane | None) -> Array:
    """How much each cell differs from those around it, and more where it rises from the support."""
    differences = cv2.absdiff(cv2.medianBlur(colours, 3), cv2.medianBlur(colours, 41)) * np.array((0.5, 1, 1))
    salience = np.sqrt(_LEAST_SALIENCE * np.linalg.norm(differences, axis=2))
    if pair.metric and support is not None:
        view = overview_of(pair)
        points = view.points[view.trusted]
        heights = support.height_of(transform(pair.pose, points))
        rises = view.rises_above(support.moved(inverse(pair.pose)))[view.trusted]
        x, y = (view.raw[view.trusted] / pair.images[0].shape[1::-1] * CELLS).astype(int).clip(0, CELLS - 1).T
        votes, raised = np.zeros((2, CELLS, CELLS), np.float32)
        votes[y, x], raised[y, x] = 1, np.where(rises > 0.6, 1, -1) * (heights < 0.4)
        salience *= 1 + 0.5 * (standing := cv2.blur(raised, (5, 5)) / (cv2.blur(votes, (5, 5)) + 0.1))
        salience += 2 * _LEAST_SALIENCE * standing.clip(0)
    middle = np.sin(np.linspace(0.1, np.pi - 0.1, CELLS)) ** 0.25  # where a camera is pointed
    return cv2.GaussianBlur((salience * middle * middle[:, None]).astype(np.float32), (0, 0), _BLUR)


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
    """Whether most of it is pieces that the network clearly prefers."""
    least = whole.merit + (_CONVEX if is_convex(whole.cells) else _CONCAVE)
    pieces = [one.cells for one in found if one.merit > least and share_in(one.cells, whole.cells) > 0.8]
    return bool(pieces) and share_in(whole.cells, np.any(pieces, 0)) > 0.7


def _is_plain_and_more(whole: Proposal, colours: Array) -> bool:
    """A vivid thing with its shadow, or with another. The faces of one leave no notch in the outline."""
    core = shrunk(whole.cells, 1)
    is_even = cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(2) < 6
    lightness, tints = colours[..., 0], (colours[..., 1] - 128.0) + 1j * (colours[..., 2] - 128.0)
    vivid = core & (np.abs(tints) > _VIVID)
    if share_in(core, is_even) < _SMOOTH or share_in(core, vivid) < 0.2 or is_convex(whole.cells, 0.95):
        return False
    around = grown(whole.cells, 3) & ~grown(whole.cells, 1)
    ground = np.median(tints[around].real) + 1j * np.median(tints[around].imag)
    dimming = lightness / (np.quantile(lightness[around], 0.7) + 1)
    shade = core & (dimming > 0.3) & (dimming < 0.85) & (np.abs(tints - ground * dimming) < _VIVID / 2)
    counts, hues = np.histogram(np.angle(tints[vivid & ~shade]), 18, (-np.pi, np.pi))
    turn = np.abs(np.angle(tints * np.exp(-1j * (hues[counts.argmax()] + np.pi / 18))))
    return share_in(core, shade) < 0.8 and any(
        share_in(core, piece) > 0.08 and share_in(grown(piece, 2), whole.cells) < 0.95  # no label
        for piece in islands(shade | (vivid & (turn > 0.45)), most=1)
    )
