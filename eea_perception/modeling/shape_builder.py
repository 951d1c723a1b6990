"""Where shapes are evolved and mended, and made into tracks with lasting ids."""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ..evolution.checking import overlap
from ..evolution.evidence import EDGE, KIND, PIXEL, Evidence, evidence_of
from ..evolution.hints import Hints
from ..evolution.neck import neck_of
from ..evolution.polish import normal_equations
from ..evolution.population import GENERATIONS, Evolution, Model
from ..evolution.silhouette import Silhouette
from ..parameters import Parameters
from ..rendering.bullet import BulletRenderer
from ..rendering.genes import AXES, CENTRE, FREE, HALF, SHAPE, STEP, axes_of, genes_of, moved, parts_of
from ..scene.geometry import Array, Plane, inverse, make_pose, transform
from ..scene.parts import Colour
from ..tracking.appearance import Appearance
from ..tracking.frame import Frame
from ..tracking.track import CORRELATION, Build, PoseState, PresenceState, ShapeState, Track, View
from .library import load_library

_POOR_FIT = 0.8  # below this, pybullet's verdict sends a model back to evolution once
_CLEARLY_BETTER = (0.01, 0.08)  # loss for each edge; the second for a model of more parts
_DRAWN_LOSS = 10.0  # for each edge, of a rendering that misses the thing altogether
_EDGE_BIAS = 0.1  # pixels by which all edges of a part may be off together
_MOST_VIEWS = 4


def hints_for(
    frame: Frame, pose: Array, radius: float, support: Plane | None, seen: Silhouette | None = None
) -> Hints:
    """In the frame of a thing that `pose` places in the fixed frame, and that is `seen` so in this one."""
    own_from_fixed, setting = inverse(pose), frame.setting
    up = own_from_fixed[:3, :3] @ setting.up * (setting.up_source != "level")
    floor, std = 0.0, math.inf
    if support is not None and up.any():
        floor, std = -float(support.height_of(pose[:3, 3])), support.std
    eye = np.append(transform(own_from_fixed, frame.pair.pose[:3, 3]), frame.cameras[0].focal)
    hints, neck = Hints(up, floor, float(std), eye, float(radius)), neck_of(seen, frame.up) if seen else None
    return (
        hints
        if neck is None or not up.any()
        else hints._replace(neck=transform(own_from_fixed @ frame.pair.pose, neck))
    )


@dataclass(frozen=True, eq=False)
class Draft:
    """A model with what it was fitted to."""

    model: Model
    views: list[list[Array]]
    hints: Hints
    silhouette: Silhouette
    noise: float
    fit: float
    is_new: bool = True
    is_cut: bool = False  # by the image's border
    name: str | None = None  # from the library


class ShapeBuilder:
    """What outlasts an epoch: the renderer, the library, and ids, which are never used twice."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.renderer = BulletRenderer()
        self.library = {thing.name: genes_of(thing.parts) for thing in load_library(parameters.library)}
        self.generations = GENERATIONS
        self.group_ids, self.part_ids = count(1), count(1)
        self.rng = np.random.default_rng(parameters.seed)
        self.committee: list[Array] = []  # in the fixed frame, while a shape evolves

    def evolve(
        self,
        frame: Frame,
        silhouette: Silhouette,
        pose: Array,
        hints: Hints,
        standing: Array | None = None,
        others: Sequence[View] = (),
    ) -> Generator[None, None, Draft]:
        """Yields after each child. Standing genes are built on, and stay unless clearly beaten."""

        def drawn_loss(placed: Array) -> float:
            return _DRAWN_LOSS * (1 - overlap(self.renderer, placed, silhouette))

        poses = np.array([pose, *(view.pose for view in others)])
        judge = drawn_loss if self.parameters.renderer == "pybullet" else None
        bundles, parts = [view.bundles for view in others], self.parameters.parts
        evolution = Evolution(silhouette, frame.eyes, poses, hints, self.rng, bundles, parts, judge)
        seeds = [] if standing is None else [standing]
        fit = -1.0
        for _ in range(1 if seeds else 2):
            for step, _ in enumerate(evolution.run(seeds, self.generations)):
                if step % 16 == 0:
                    self.committee = [moved(member.placed, frame.pair.pose) for member in evolution.members]
                yield
            if (verdict := overlap(self.renderer, evolution.best.placed, silhouette)) > fit:
                best, fit = evolution.best, verdict
            if fit > _POOR_FIT:
                break
        is_new = True
        for genes in seeds:
            old = evolution.grow(genes, poses, 1.0, 3)
            if old.cost < best.cost + _CLEARLY_BETTER[len(best.genes) > len(genes)] * evolution.edges:
                best, is_new = old, False
        return Draft(best, evolution.views, hints, silhouette, evolution.noise, fit, is_new)

    def start_track(self, frame: Frame, appearance: Appearance, draft: Draft) -> Track:
        draft = _centred(draft)
        pose, build = frame.pair.pose @ draft.model.poses[0], self._build(frame, draft, {}, 0)
        shape = ShapeState(
            build, draft.hints, _views_of(draft), draft.silhouette, name=draft.name, was_cut=draft.is_cut
        )
        motion = PoseState(pose, make_pose(rotation=pose[:3, :3].T))
        return Track(next(self.group_ids), shape, motion, appearance, PresenceState(frame.stamp))

    def reshape(
        self,
        track: Track,
        frame: Frame,
        draft: Draft,
        view: int,
        pose_then: Array,
        old: tuple[Array, Sequence[int]],
    ) -> None:
        """Give a track a better shape, and leave its reported pose as it is.

        `frame` is that `view` of the draft, in which the track had `pose_then`. `old` has the genes and
        the ids of the parts that the new ones replace.
        """
        shape, motion, ids = track.shape, track.motion, _inherited_ids(draft.model.genes, *old)
        draft = _centred(draft)
        shift = inverse(pose_then) @ draft.model.poses[view]
        motion.pose, motion.anchor = motion.pose @ shift, inverse(shift) @ motion.anchor
        motion.calm = motion.stillness = motion.footing = None
        shape.build, shape.hints, shape.views = (
            self._build(frame, draft, ids, view),
            draft.hints,
            _views_of(draft),
        )
        shape.silhouette, shape.revision = draft.silhouette, shape.revision + 1
        if landmarks := track.appearance.landmarks:
            track.appearance.take(landmarks.on(track.genes, shift, frame))
            track.appearance.references = [
                old.on(track.genes, shift, frame) for old in track.appearance.references
            ]

    def _build(self, frame: Frame, draft: Draft, inherited: dict[int, int], view: int) -> Build:
        genes, evidence = draft.model.genes, evidence_of(draft.views, frame.eyes)
        covariances, size_stds = _shape_errors(draft.model, evidence, draft.hints, draft.noise)
        ids = tuple(inherited.get(k) or next(self.part_ids) for k in range(len(genes)))
        colours = _colours(frame, moved(genes, draft.model.poses[view]), draft.views[view][0])
        return Build(genes, ids, colours, 2 * genes[:, HALF:], size_stds, covariances, draft.fit)


def _views_of(draft: Draft) -> list[View]:
    """The first, in which the hints hold, and the latest few."""
    views = [View(bundles, pose) for bundles, pose in zip(draft.views, draft.model.poses, strict=True)]
    return views[:1] + views[1:][1 - _MOST_VIEWS :]


def _centred(draft: Draft) -> Draft:
    shift, hints = centring(draft.model.genes, draft.hints)
    model = Model(moved(draft.model.genes, inverse(shift)), draft.model.poses @ shift)
    return replace(draft, model=model, hints=hints)


def centring(genes: Array, hints: Hints) -> tuple[Array, Hints]:
    """The thing's frame from a parallel one at the centroid of these parts, and the hints in that one."""
    centroid = np.average(genes[:, CENTRE:AXES], 0, [part.volume for part in parts_of(genes)])
    reach = np.linalg.norm(genes[:, CENTRE:AXES] - centroid, axis=1) + genes[:, HALF:].max(1)
    floor, eye = hints.floor - float(hints.up @ centroid), hints.eye - np.append(centroid, 0)
    return make_pose(centroid), Hints(
        hints.up, floor, hints.floor_std, eye, float(reach.max()), hints.neck - centroid
    )


def _inherited_ids(genes: Array, old_genes: Array, old_ids: Sequence[int]) -> dict[int, int]:
    """Each old id goes to the new part that is nearest in place and size, if any is near."""
    gaps = np.linalg.norm(genes[:, None, CENTRE:AXES] - old_genes[:, CENTRE:AXES], axis=2)
    sizes, old_sizes = np.sort(genes[:, HALF:]), np.sort(old_genes[:, HALF:])
    reach = np.maximum.outer(sizes[:, 2], old_sizes[:, 2])
    unlikeness = gaps / reach + 0.3 * np.abs(np.log(sizes[:, None] / old_sizes)).mean(2)
    ids: dict[int, int] = {}
    for flat in np.argsort(unlikeness, axis=None):
        new, was = divmod(int(flat), len(old_ids))
        if unlikeness[new, was] < 1.5 and new not in ids and old_ids[was] not in ids.values():
            ids[new] = old_ids[was]
    return ids


def _shape_errors(model: Model, evidence: Evidence, hints: Hints, noise: float) -> tuple[Array, Array]:
    """Each part's centre's covariance in the thing's frame, and the deviations of its sizes."""
    system, units = normal_equations(model.genes, model.poses, evidence, hints, noise, 1.0)
    unseen = (hints.radius / 4 * units / units[0]) ** -2
    covariance = CORRELATION**2 * np.linalg.inv(system[:-1, :-1] + np.diag(unseen))
    centres, sizes = [], []
    for k, gene in enumerate(model.genes):
        own, bias = (
            covariance[STEP * k : STEP * (k + 1), STEP * k : STEP * (k + 1)],
            _EDGE_BIAS * units[STEP * k],
        )
        centres.append(axes_of(gene).T @ own[:3, :3] @ axes_of(gene) + bias**2 * np.eye(3))
        variances = np.where(FREE[int(gene[SHAPE]), 6:], own.diagonal()[6:], own[6, 6])
        sizes.append(2 * np.sqrt(variances + bias**2))
    return np.array(centres), np.array(sizes)


def _colours(frame: Frame, placed: Array, bundle: Array) -> tuple[Colour, ...]:
    """The median of pixels on the way from each part's middle to the edges nearest it."""
    image, camera = frame.pair.images[0], frame.cameras[0]
    middles = np.nan_to_num(camera.project(placed[:, CENTRE:AXES]))
    edges = np.vstack([bundle[PIXEL:, bundle[KIND] == EDGE].T, middles])
    colours = []
    for middle in middles:
        nearest = edges[np.argsort(np.linalg.norm(edges - middle, axis=1))[:40]]
        columns, rows = (
            np.clip((middle + 2 * nearest) / 3, 0, (camera.width - 1, camera.height - 1)).astype(int).T
        )
        blue, green, red = np.broadcast_to(np.median(image[rows, columns], 0) / 255, 3).tolist()
        colours.append((red, green, blue))
    return tuple(colours)
