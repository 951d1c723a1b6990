"""What is remembered of one thing from frame to frame, and the observation of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..compiled import kernel, plain
from ..evolution.algebra import carried, eliminate, product, transposed, twist_to_step
from ..evolution.hints import Hints
from ..evolution.mutation import NO_PARTS
from ..evolution.silhouette import Silhouette
from ..rendering.genes import AXES, CENTRE, SHAPE, SHAPES, STEP, moved
from ..scene.geometry import Array, make_pose
from ..scene.observation import Beneath, Group, Presence, Rectangle, TrackedPart
from ..scene.parts import Colour, Part
from .altimeter import Altimeter
from .appearance import Appearance
from .cue import AGREE, EXPECTED
from .edge_watch import EdgeWatch
from .pose_step import Fix
from .stillness import Stillness

STILL = (0.0,) * 6
# Neighbouring edges err together (shading, compression), so many count for fewer than they are.
CORRELATION = 1.7
_UNSEEN_TURN = 1.0  # radians
_GUESSED_TURN = 0.15  # likewise, for a shape whose depth one camera has had to guess
FOR_RANGE = 0.6  # of a thing: less, to one camera, says nothing of its range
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
class ShapeState:
    build: Build
    hints: Hints
    views: list[View]
    silhouette: Silhouette  # that it was last evolved on
    revision: int = 0
    name: str | None = None
    was_cut: bool = False  # by the image's border, when it was evolved
    modelled_share: float = 1.0  # of its outline that showed then
    polishes: int = 0  # since then
    misfits: int = 0  # frames in a row
    evolve_after: float = -math.inf
    evolve_wait: float = 0.25


class Footing(NamedTuple):
    """Where a thing came to rest."""

    edges: EdgeWatch
    fix: Fix
    pose: Array
    camera_pose: bytes


@dataclass(eq=False)
class PoseState:
    pose: Array  # the fixed frame from the thing's
    anchor: Array  # the thing's frame from the one that is reported
    velocity: Sequence[float] = STILL  # a twist a second, in the fixed frame
    surprise: float = 0.0  # by how many pixels the last prediction was off
    every: int = 1  # one landmark in this many has lately been enough
    last_turn: float = 0.0  # radians in the last frame
    fix: Fix | None = None  # the last good one
    calm: tuple[Array, float] | None = None  # the last pose that fitted well, and the share that did
    stillness: Stillness | None = None  # of its pixels since that fix
    footing: Footing | None = None
    kept: float = 1.0  # the share of its edges that still show
    altimeter: Altimeter | None = None


@dataclass(eq=False)
class PresenceState:
    seen_at: float
    state: Presence = "seen"
    reason: str = ""  # why it is not seen
    bbox: Rectangle | None = None
    beneath: Beneath = ""
    stopped: tuple[float, Array] | None = None  # since when, unless that has been looked at, and where
    announced: bool = False  # it has been observed
    surroundings: Array | None = None  # colours seen around it
    bare_since: float = math.inf  # since when its place has looked like those
    gripped: bool = False  # it has been moving with the gripper


@dataclass(eq=False)
class Track:
    id: int
    shape: ShapeState
    motion: PoseState
    appearance: Appearance
    presence: PresenceState
    split_from: int | None = None
    first_spans: dict[int, float] = field(default_factory=dict)  # to the older tracks, when it began

    @property
    def genes(self) -> Array:
        return self.shape.build.genes

    @property
    def reported(self) -> Array:
        """The pose of its reported frame, which no change of shape moves."""
        return product(self.motion.pose, self.motion.anchor)

    @property
    def is_seen(self) -> bool:
        return self.presence.state == "seen"

    @property
    def is_lost(self) -> bool:
        return self.presence.state == "lost"

    def copied(self) -> Track:
        """For another thread to work on."""
        states = replace(self.shape), replace(self.motion), replace(self.appearance), replace(self.presence)
        return Track(self.id, *states)

    def share_seen(self, fix: Fix | None) -> float:
        landmarks = self.appearance.landmarks
        return min(fix.visible, 1.0) * (landmarks.share if landmarks else 1.0) if fix else 0.0

    def placed(self, rig_from_fixed: Array) -> Array:
        return moved(self.genes, product(rig_from_fixed, self.motion.pose))

    def mistakes(self, other: Track) -> bool:
        """Whether it is followed by a colour that the other has too."""
        table, known = self.appearance.table, self.appearance.look_alikes
        if other.id not in known:
            known[other.id] = bool(
                table and (table is other.appearance.table or table.takes(other.shape.build.colours))
            )
        return known[other.id]

    def bearing_from(self, eye: list[float]) -> Bearing:
        offset = [a - b for a, b in zip(self.motion.pose[:3, 3].tolist(), eye, strict=True)]
        nearness = 1 / math.hypot(*offset)
        return Bearing([nearness * a for a in offset], nearness * self.shape.hints.radius, nearness)

    def span_to(self, other: Track) -> float:
        return math.dist(self.reported[:3, 3], other.reported[:3, 3])

    def _range_doubt(self, fixed_from_rig: Array, fix: Fix) -> Array:
        """One camera judges range by size, and all edges may be off together, the more so the fewer show."""
        sight = self.motion.pose[:3, 3] - fixed_from_rig[:3, 3]
        radius = self.shape.hints.radius * fix.evidence.eyes[0, 3] / math.sqrt(sight @ sight)
        by_size = (0.05 + 0.6 * max(1 - self.share_seen(fix), 0)) / radius
        return np.outer(sight, sight) * by_size**2

    def observe(self, fixed_from_rig: Array, stamp: float, metric: bool) -> Group:
        build, fix = self.shape.build, self.motion.fix
        assert fix is not None
        self.presence.announced = True
        seen = self.is_seen
        blocks = fix.blocks if seen else np.zeros((len(build.ids), STEP + 1, STEP + 1))
        pose, altimeter, eye = self.motion.pose, self.motion.altimeter, fixed_from_rig[:3, 3]
        if altimeter:
            centre = self.reported[:3, 3]
            pose = make_pose(altimeter.centre_on(centre - eye, eye) - centre) @ pose
        poses, stds, own, own_covariances, covariance = _measures(
            build.genes,
            build.covariances,
            pose,
            fix.information,
            blocks,
            fixed_from_rig,
            self.shape.hints.radius,
        )
        shares = [row[AGREE] / max(row[EXPECTED], 1) for row in fix.tally.tolist()]
        if not metric:
            covariance[:3, :3] += self._range_doubt(fixed_from_rig, fix)
            covariance[3:, 3:] += bool(altimeter) * _GUESSED_TURN**2 * np.eye(3)
        if not seen:
            drift = (_HIDDEN_DRIFT * self.shape.hints.radius) ** 2 * (stamp - self.presence.seen_at)
            stds, own_covariances = np.sqrt(stds**2 + drift), own_covariances + drift * np.eye(3)
            covariance = covariance + drift * np.diag([1.0] * 3 + [self.shape.hints.radius**-2] * 3)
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
        return Group(
            self.id,
            self.appearance.spec,
            parts,
            product(pose, self.motion.anchor),
            covariance,
            self.presence.state,
            self.share_seen(fix) * self.motion.kept * seen,
            build.fit,
            self.shape.revision,
            self.split_from,
            self.shape.name,
            self.presence.bbox if seen else None,
            self.presence.reason,
            self.presence.beneath,
            altimeter.elevation if altimeter else None,
            self.presence.gripped,
        )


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
