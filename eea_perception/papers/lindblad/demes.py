"""Steady-state tournaments (section II.D) in temporally connected demes (section II.F.2)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...camera.rig import Camera
from ...parameters import Parameters
from ...scene.geometry import Array
from .fitness import Judge, Sampling
from .graph import Individual
from .growth import grow
from .operators import Breeder, Focus

FORERUNNERS = ((), (0,), (0,), (1, 2), (1, 2), (1, 2))  # one origin, two second stages, three final ones
DEME_SIZE = 12
CHANCE_OF_CROSSOVER = 0.2
ADULT_AGE = 1  # steps of growth before the first tournament
GROWERS = 3  # individuals that grow after each tournament, the youngest first
TOURNAMENTS_AN_ERA = 60  # of each deme, between comparisons of the demes
ERAS_OF_AN_ORIGIN = 4  # after which it starts afresh even if it has outrun nobody

Population = list[Individual]


class Evolution:
    """One run. To fix the light, set `breeder.light` before the first look."""

    def __init__(self, parameters: Parameters, rng: np.random.Generator) -> None:
        self.parameters, self.rng = parameters, rng
        self.judge = Judge(parameters.renderer, parameters.lindblad_colour_sampling)
        self.breeder = Breeder(rng, evolve_colours=not parameters.lindblad_colour_sampling)
        self.forerunners = FORERUNNERS if parameters.lindblad_demes else ((),)
        self.demes: list[Population] = []
        self._steps = self._origin_age = 0

    def look(self, cameras: Sequence[Camera], images: Sequence[Array]) -> None:
        """Take target images, from cameras in the ground's frame. The populations carry on."""
        self.judge.look(cameras, images)
        self.breeder.span = self.judge.span
        self.demes = self.demes or [self._population() for _ in self.forerunners]

    def run(self, renderings: int) -> None:
        """Evolve until this many more renderings are spent."""
        last = self.judge.renderings + renderings
        while self.judge.renderings < last:
            for stage, population in enumerate(self.demes):
                self._step(population, self.parameters.lindblad_local_minimisation and self._is_final(stage))
            self._steps += 1
            if len(self.demes) > 1 and self._steps % TOURNAMENTS_AN_ERA == 0:
                self.trickle()

    def champions(self) -> list[Individual]:
        """A copy of each deme's best individual over all pixels of all views, the best first."""

        def fitness(individual: Individual) -> float:
            return sum(self.judge.overall(individual, offset) for offset in range(len(self.judge.views[0])))

        spent = self.judge.renderings
        best = [min((individual.copy() for individual in deme), key=fitness) for deme in self.demes]
        best.sort(key=fitness)
        self.judge.renderings = spent  # looking at the result is no part of the search
        return best

    def trickle(self) -> None:
        """A population that outruns a successor takes its place, and a forerunner moves up behind it."""
        offset = int(self.rng.integers(len(self.judge.views[0])))
        best = [min(self.judge.overall(individual, offset) for individual in deme) for deme in self.demes]
        self._origin_age += 1
        for later in reversed(range(len(self.demes))):
            earlier = min(self.forerunners[later], key=best.__getitem__, default=later)
            if best[earlier] < best[later]:
                self._advance(earlier, later, best)
        if self._origin_age >= ERAS_OF_AN_ORIGIN:
            self.demes[0], self._origin_age = self._population(), 0

    def tournament(self, population: Population, entrants: Sequence[int]) -> None:
        """Two pairs compete on one random view; altered copies of the winners replace the losers."""
        view = self._view()
        a, b, c, d = (entrants[n] for n in self.rng.permutation(len(entrants))[:4])
        verdicts = {n: self.judge(population[n], self._offset(view)) for n in (a, b, c, d)}
        pairs = [sorted(pair, key=lambda n: verdicts[n].fitness) for pair in ((a, b), (c, d))]
        children = [population[winner].copy() for winner, _ in pairs]
        if self.rng.random() < CHANCE_OF_CROSSOVER:
            self.breeder.cross(*children)
        directed = self.parameters.lindblad_directed_mutation
        for child, (winner, loser) in zip(children, pairs, strict=True):
            verdict = verdicts[winner]
            self.breeder.mutate(child, Focus(verdict.sampling, self.rng, verdict if directed else None))
            population[loser], child.age = child, 0

    def _step(self, population: Population, growing: bool) -> None:
        entrants = [n for n, one in enumerate(population) if one.age >= ADULT_AGE or not growing]
        if len(entrants) >= 4:
            self.tournament(population, entrants)
        if growing:
            order = [population[n] for n in self.rng.permutation(len(population))]
            for individual in sorted(order, key=lambda one: one.age >= ADULT_AGE)[:GROWERS]:
                grow(individual, self._offset(self._view()), self.judge, self.breeder)

    def _advance(self, earlier: int, later: int, best: list[float]) -> None:
        self.demes[later], best[later] = self.demes[earlier], best[earlier]
        if self.forerunners[earlier]:
            self._advance(int(self.rng.choice(self.forerunners[earlier])), earlier, best)
        else:
            self.demes[earlier], best[earlier], self._origin_age = self._population(), np.inf, 0

    def _is_final(self, stage: int) -> bool:
        return not any(stage in forerunners for forerunners in self.forerunners)

    def _population(self) -> Population:
        size = DEME_SIZE * len(FORERUNNERS) // len(self.forerunners)
        return [self.breeder.newcomer(self._offset(self._view())) for _ in range(size)]

    def _view(self) -> list[Sampling]:
        return self.judge.views[int(self.rng.random() * len(self.judge.views))]

    def _offset(self, view: list[Sampling]) -> Sampling:
        return view[int(self.rng.random() * len(view))]
