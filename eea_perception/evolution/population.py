"""Estimation and exploration in turn: a population of models evolves on the pixels that it disputes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..rendering.genes import HALF, SHAPE, moved
from ..rendering.miss import least_miss
from ..scene.geometry import Array, inverse, transform
from .evidence import EDGE, KIND, Evidence, evidence_of
from .exploration import Chooser, disputed_places
from .hints import Hints
from .mutation import Mutator
from .neck import bottle_on
from .parsimony import MOST_NOISE, parsimony, relatives, trimmed
from .polish import polish, total_loss
from .silhouette import Silhouette

MOST_PARTS = 6
_POPULATION, _FOUNDERS, _BROOD = 6, 14, 24
GENERATIONS = 40
_QUERIES, _QUERY_ROUNDS = 30, 6  # in each eye, before each of the first generations


@dataclass(frozen=True, eq=False)
class Model:
    genes: Array  # in the frame of the thing
    poses: Array  # (views, 4, 4): the rig's frame from the thing's, in each view
    cost: float = np.inf

    @property
    def placed(self) -> Array:
        """As the first view shows it."""
        return moved(self.genes, self.poses[0])

    @cached_property
    def build(self) -> tuple[list[float], list[float]]:
        """Its shapes and their sizes, in an order that does not depend on the genes'."""
        parts = sorted((row[SHAPE], *sorted(row[HALF:])) for row in self.genes.tolist())
        return [part[0] for part in parts], [size for part in parts for size in part[1:]]

    def is_like(self, other: Model) -> bool:
        """The same shapes, in sizes within a fifth."""
        (shapes, sizes), (other_shapes, other_sizes) = self.build, other.build
        return shapes == other_shapes and all(
            0.8 < a / b < 1.25 for a, b in zip(sizes, other_sizes, strict=True)
        )


def edge_misses(placed: Array, evidence: Evidence, view: int) -> Array:
    bundles = [evidence.bundle(view, eye) for eye in range(len(evidence.eyes))]
    misses = [
        least_miss(placed, evidence.eyes[eye], evidence.rays[view, eye], bundle.shape[1])[0][
            bundle[KIND] == EDGE
        ]
        for eye, bundle in enumerate(bundles)
    ]
    return np.concatenate(misses)


class Evolution:
    """The search for one thing's model. Iterate over `run` to spend effort a child at a time."""

    def __init__(
        self,
        silhouette: Silhouette,
        eyes: Array,
        poses: Array,
        hints: Hints,
        rng: np.random.Generator,
        other_views: Sequence[Sequence[Array]] = (),
        parts: int = 0,
        judge: Callable[[Array], float] | None = None,
        chooser: Chooser = disputed_places,
    ) -> None:
        """`poses` has one for the silhouette's view, then one for each other view.

        `judge` gives the loss for each edge of placed genes, where something other than the rays scores them.
        """
        self.silhouette, self.poses, self.hints, self.rng = silhouette, poses, hints, rng
        self.eyes, self.judge, self.chooser = eyes, judge, chooser
        self.limits = (parts, parts) if parts else (1, MOST_PARTS)
        self.mutator = Mutator(silhouette, poses[0], hints, rng)
        self.answers = silhouette.first_look(rng)
        self.views = [self.answers, *map(list, other_views)]
        self.noise = max(1.0, silhouette.least_noise)
        self.unexplained = 1.0  # the share of the edges that are far from the best model's outline
        self.members: list[Model] = []
        self._exhausted: Model | None = None  # whose relatives have all been tried
        self._gather()

    @property
    def best(self) -> Model:
        return self.members[0]

    def run(self, seeds: Sequence[Array] = (), generations: int = GENERATIONS) -> Iterator[None]:
        """Until the best model has stood for some generations. `seeds` are genes to start from."""
        for genes in seeds:
            self._admit(self.grow(genes, self.poses, 3.0))
            yield
        for genes in self.mutator.wholes() if self.limits[0] == 1 and generations else ():
            self._admit(self.grow(genes, self.poses, 4.0))
            yield
        if np.isfinite(self.hints.neck).all() and self.limits[0] <= 2 <= self.limits[1]:
            cloud = transform(inverse(self.poses[0]), self.silhouette.cloud)
            self._admit(self.grow(bottle_on(cloud, self.hints), self.poses, 3.0))
        for _ in range(min(_FOUNDERS, generations + 1)):
            self._admit(self.grow(self.mutator.founder(*self.limits), self.poses))
            yield
        stale = 0
        for generation in range(generations):
            if generation < _QUERY_ROUNDS or generation % 4 == 0:
                self._explore()
            to_beat = self.best.cost - 0.01 * self.edges - 0.02 * abs(self.best.cost)
            for _ in range(_BROOD):
                parent = self.members[int(len(self.members) * self.rng.random() ** 2)]
                self._admit(self.grow(self.mutator.child(parent.genes, *self.limits), parent.poses))
                yield
            if stale % 4 == 1:
                yield from self._try_relatives()
            stale = 0 if self.best.cost < to_beat else stale + 1
            if stale >= self._patience() and generation >= _QUERY_ROUNDS - 2:
                break
        self._explore()
        self._exhausted = None
        yield from self._try_relatives()
        self.members = sorted(
            (self.grow(m.genes, m.poses, 1.0, 25) for m in self.members), key=lambda m: m.cost
        )

    def scored(self, genes: Array, poses: Array, loss: float | None = None) -> Model:
        if self.judge:
            loss = self.edges * self.judge(moved(genes, poses[0]))
        elif loss is None:
            loss = total_loss(genes, poses, self.evidence, self.hints, self.noise)
        loss += self.edges * self.silhouette.stray_loss(moved(genes, poses[0]))
        return Model(
            genes,
            poses,
            loss + parsimony(genes, self.hints, self.edges, self.noise, bool(self.silhouette.rims)),
        )

    def _patience(self) -> int:
        """Generations to go on for without progress: the more is unexplained, the more there is to find."""
        return 2 if self.unexplained < 0.01 else 4 if self.unexplained < 0.05 else 12

    def _try_relatives(self) -> Iterator[None]:
        """Chance may never try the one small change that the best model needs."""
        while self._exhausted is None or not self._exhausted.is_like(self.best):
            parent = self._exhausted = self.best
            for genes in relatives(parent.genes, self.limits[0], bool(self.silhouette.rims)):
                self._admit(self.grow(genes, parent.poses, 4.0, 16))
                yield
            for genes in trimmed(parent.genes, boxes=self.silhouette.is_partly_hidden):
                self._admit(self.grow(genes, parent.poses, 2.0, 8))
                yield

    def grow(self, genes: Array, poses: Array, slack: float | None = None, steps: int = 12) -> Model:
        """Polish a child before it competes. A rough one starts with a loose idea of the noise."""
        slack = slack or max(
            self.rng.uniform(0.01, 0.07) * self.hints.radius / self.silhouette.pixel / self.noise, 2.0
        )
        return self.scored(*polish(genes, poses, self.evidence, self.hints, self.noise, slack, steps))

    def _admit(self, child: Model) -> None:
        """A child competes with a member that is built like it, so that the population stays varied."""
        twin = next((member for member in self.members if member.is_like(child)), None)
        if twin is None or child.cost < twin.cost:
            rest = [member for member in self.members if member is not twin]
            self.members = sorted([*rest, child], key=lambda member: member.cost)[:_POPULATION]

    def _explore(self) -> None:
        committee = [member.placed for member in self.members]
        for eye, patch in enumerate(self.silhouette.patches):
            answers = self.silhouette.ask(eye, *self.chooser(committee, patch.camera, _QUERIES, self.rng))
            self.answers[eye] = np.hstack([self.answers[eye], answers])
        self._gather()
        misses = np.abs(edge_misses(self.best.placed, self.evidence, 0))
        if len(misses):
            # A poor model must not pass its own errors off as noise, for that would excuse it.
            least = self.silhouette.least_noise
            most = max(min(2.4 * least, MOST_NOISE), least)
            self.unexplained = float((misses > 3 * most).mean())
            self.noise = float(np.clip(3 * np.quantile(misses, 0.3), least, most))
        self.members = sorted(
            (self.grow(m.genes, m.poses, 1.0, 3) for m in self.members), key=lambda m: m.cost
        )

    def _gather(self) -> None:
        self.views[0] = [self.silhouette.evened(bundle) for bundle in self.answers]
        self.evidence = evidence_of(self.views, self.eyes)
        self.edges = max(self.evidence.edge_count(), 100) * self.silhouette.part_price
