"""What is remembered of one thing from frame to frame, and the observation of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..compiled import kernel, plain
from ..evolution.algebra import carried, eliminate, product, transposed, twist_to_step
from ..evolution.hints import Hints
from ..evolution.mutation import NO_PARTS
from ..evolution.parsimony import LEAST_NOISE
from ..rendering.genes import AXES, CENTRE, SHAPE, SHAPES, STEP, moved
from ..scene.geometry import Array
from ..scene.observation import Group, Presence, TrackedPart
from ..scene.parts import Colour, Part
from ..segmentation.target import Target
from .locating import AGREE, EXPECTED, Fix

STILL = (0.0,) * 6
# Neighbouring edges err together (shading, compression), so many count for fewer than they are.
CORRELATION = 1.7
_UNSEEN_TURN = 1.0  # radians
_HIDDEN_DRIFT = 0.5  # of its radius, in the root of a second


class Bearing(NamedTuple):
    direction: list[float]
    half_angle: float
    nearness: float  # one over the range

    def may_overlap(self, other: Bearing, baseline: float) -> bool:
        """In either image, give or take a frame's motion."""
        parallax = baseline * abs(self.nearness - other.nearness)
        return (
            math.dist(self.direction, other.direction) < 1.2 * (self.half_angle + other.half_angle) + parallax
        )


@dataclass(frozen=True, eq=False)
class View:
    """Edges kept from one frame, with where the thing was in it."""

    bundles: list[Array]
    pose: Array  # the rig's frame from the thing's

    @cached_property
    def sight(self) -> list[float]:
        return sight_of(self.pose)


def sight_of(pose: Array) -> list[float]:
    """From the rig to the thing, in the thing's frame."""
    *axes, (x, y, z, _) = pose.T.tolist()
    return [a * x + b * y + c * z for a, b, c, _ in axes]


@dataclass(frozen=True, eq=False)
class Build:
    """A thing's shape, in its own frame."""

    genes: Array
    ids: tuple[int, ...]
    colours: tuple[Colour, ...]
    sizes: Array  # (parts, 3)
    size_stds: Array
    covariances: Array  # (parts, 3, 3) of the centres
    fit: float


@dataclass(eq=False)
class Track:
    id: int
    target: Target
    build: Build
    hints: Hints
    views: list[View]
    pose: Array  # the fixed frame from the thing's
    noise: float  # of an edge, in pixels
    seen_at: float
    anchor: Array = field(
        default_factory=lambda: np.eye(4)
    )  # the thing's frame from the one that is reported
    velocity: Sequence[float] = STILL  # a twist a second, in the fixed frame
    surprise: float = 0.0  # by how many pixels the last prediction was off
    last_turn: float = 0.0  # radians in the last frame
    least_noise: float = LEAST_NOISE
    spacing: float = 6.0  # of stations, in pixels
    fix: Fix | None = None  # the last good one
    calm: tuple[Array, float] | None = None  # the last pose that fitted well, and the share that did
    presence: Presence = "seen"
    announced: bool = False  # it has been observed
    revision: int = 0
    split_from: int | None = None
    name: str | None = None
    backdrop: Array | None = None  # colours seen around it
    bare_since: float = math.inf  # since when its place has looked like the backdrop
    first_spans: dict[int, float] = field(default_factory=dict)  # to the older tracks, when it began
    look_alikes: dict[int, bool] = field(default_factory=dict)  # by id, since its colours were last learnt
    was_cut: bool = False  # by the image's border, when its shape was evolved
    modelled_share: float = 1.0  # of its outline that showed when its shape was evolved
    polishes: int = 0  # since its shape was evolved
    misfits: int = 0  # frames in a row
    mend_after: float = -math.inf
    mend_wait: float = 0.25

    @property
    def genes(self) -> Array:
        return self.build.genes

    def placed(self, rig_from_fixed: Array) -> Array:
        return moved(self.genes, product(rig_from_fixed, self.pose))

    @property
    def may_grow(self) -> bool:
        """A thing learnt on its own may look like its background, so more of its colour is not more of it."""
        return self.was_cut or not self.target.single

    def mistakes(self, other: Track) -> bool:
        """Whether its target takes the other's pixels for its own."""
        if other.id not in self.look_alikes:
            self.look_alikes[other.id] = self.target.mistakes(other.target, other.build.colours)
        return self.look_alikes[other.id]

    def bearing_from(self, eye: list[float]) -> Bearing:
        offset = [a - b for a, b in zip(self.pose[:3, 3].tolist(), eye, strict=True)]
        nearness = 1 / math.hypot(*offset)
        return Bearing([nearness * a for a in offset], nearness * self.hints.radius, nearness)

    def span_to(self, other: Track) -> float:
        """Between their reported frames, which no change of shape moves."""
        return math.dist((self.pose @ self.anchor)[:3, 3], (other.pose @ other.anchor)[:3, 3])

    def _range_doubt(self, fixed_from_rig: Array, fix: Fix) -> Array:
        """One camera judges range by size, and all edges may be off together, the more so the fewer show."""
        sight = self.pose[:3, 3] - fixed_from_rig[:3, 3]
        radius = self.hints.radius * fix.evidence.eyes[0, 3] / math.sqrt(sight @ sight)
        return np.outer(sight, sight) * ((0.05 + 0.6 * max(1 - fix.visible, 0)) / radius) ** 2

    def observe(self, fixed_from_rig: Array, stamp: float) -> Group:
        build, fix = self.build, self.fix
        assert fix is not None
        self.announced = True
        seen = self.presence == "seen"
        blocks = fix.blocks if seen else np.zeros((len(build.ids), STEP + 1, STEP + 1))
        poses, stds, own, own_covariances, covariance = _measures(
            build.genes,
            build.covariances,
            self.pose,
            fix.information,
            blocks,
            fixed_from_rig,
            self.hints.radius,
        )
        shares = [row[AGREE] / max(row[EXPECTED], 1) for row in fix.tally.tolist()]
        if len(fix.evidence.eyes) == 1:
            covariance[:3, :3] += self._range_doubt(fixed_from_rig, fix)
        if not seen:
            drift = (_HIDDEN_DRIFT * self.hints.radius) ** 2 * (stamp - self.seen_at)
            stds, own_covariances = np.sqrt(stds**2 + drift), own_covariances + drift * np.eye(3)
            covariance = covariance + drift * np.diag([1.0] * 3 + [self.hints.radius**-2] * 3)
            shares = [0.0] * len(build.ids)
        parts = tuple(
            TrackedPart(
                build.ids[k],
                Part(SHAPES[int(build.genes[k, SHAPE])], poses[k], build.sizes[k], build.colours[k]),
                stds[k],
                build.size_stds[k],
                own[k],
                own_covariances[k],
                min(shares[k], 1.0),
            )
            for k in range(len(build.ids))
        )
        visible = min(fix.visible, 1.0) if seen else 0.0
        return Group(
            self.id, self.target.spec, parts, product(self.pose, self.anchor), covariance, self.presence,
            visible, build.fit, self.revision, self.split_from, self.name,
        )  # fmt: skip


def placed_together(tracks: Sequence[Track], rig_from_fixed: Array) -> Array:
    placed = [track.placed(rig_from_fixed) for track in tracks] or [NO_PARTS]
    return np.concatenate(placed) if len(placed) > 1 else placed[0]


@kernel
def _inverse(information: Array, size: int, shift: float, turn: float) -> Array:
    """The covariance of a twist, which is `shift` and `turn` wide where the information says nothing."""
    system = np.zeros((size, 2 * size))
    for i in range(size):
        for j in range(size):
            system[i, j] = information[i, j] / CORRELATION**2
        system[i, i] += 1 / (shift if i < 3 else turn) ** 2
        system[i, size + i] = 1
    eliminate(system, size)
    return system[:, size:].copy()


@kernel
def _measures(
    genes: Array,
    shape_covariances: Array,
    fixed_pose: Array,
    information: Array,
    blocks: Array,
    to_fixed: Array,
    radius: float,
) -> tuple[Array, Array, Array, Array, Array]:
    """In the fixed frame: each part's pose, its deviations, own position and covariance; and the group's."""
    count, six = len(genes), plain(6)
    placed, back, thing_back = moved(genes, fixed_pose), np.zeros((6, 6)), np.zeros((3, 3))
    for n in range(9):
        back[n // 3, n % 3] = back[3 + n // 3, 3 + n % 3] = to_fixed[n % 3, n // 3]
        thing_back[n // 3, n % 3] = fixed_pose[n % 3, n // 3]
    covariance = carried(_inverse(information, six, radius, _UNSEEN_TURN), back)
    poses, stds = np.zeros((count, 4, 4)), np.empty((count, 3))
    own, own_covariances = np.empty((count, 3)), np.empty((count, 3, 3))
    for k in range(count):
        axes, chain, lever = np.zeros((6, 3)), twist_to_step(placed[k], fixed_pose), np.zeros((6, 3))
        for n in range(9):
            axes[n // 3, n % 3] = poses[k, n % 3, n // 3] = placed[k, AXES + n]
        for n in range(54):
            lever[n // 9, n % 3] += chain[n // 3 % 3, n // 9] * axes[n // 3 % 3, n % 3]
        of_pose, of_shape = carried(covariance, lever), carried(shape_covariances[k], thing_back)
        alone = _inverse(blocks[k], six, radius, 0.1)
        spread, shift = (
            carried(alone, axes),
            product(transposed(axes), product(alone, blocks[k])),
        )
        poses[k, 3, 3] = 1
        for i in range(3):
            poses[k, i, 3] = placed[k, CENTRE + i]
            stds[k, i] = math.sqrt(abs(of_pose[i, i] + of_shape[i, i]))
            own[k, i] = placed[k, CENTRE + i] - shift[i, 9] / CORRELATION**2
            for j in range(3):
                own_covariances[k, i, j] = spread[i, j]
    return poses, stds, own, own_covariances, covariance
