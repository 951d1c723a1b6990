"""Evolution that is under way, and what has been turned down."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import islice

from ..evolution.silhouette import Silhouette
from ..scene.observation import Rectangle, Rejection

MOST_THINGS = 32
_MOST_REMEMBERED = 128  # rejections of a target: a few looks' worth
_CHILDREN_A_SECOND = 900  # of footage: about a third of a core, while something evolves


class Agenda:
    def __init__(self) -> None:
        self.jobs: deque[Iterator[None]] = deque()  # each yields after each child
        self.waiting: dict[Silhouette, str] = {}  # to be modelled, each with its target
        self.rejections: list[Rejection] = []  # in this frame
        self._history: dict[str, deque[Rejection]] = {}  # by target

    def work(self, seconds: float) -> None:
        """Effort is counted in children, by the footage's clock, so that a replay gives the same result."""
        children = min(max(round(_CHILDREN_A_SECOND * seconds), 8), _CHILDREN_A_SECOND)
        while self.jobs and children:
            children -= sum(1 for _ in islice(self.jobs[0], children))
            if children:
                self.jobs.popleft()

    def finish(self) -> None:
        while self.jobs:
            deque(self.jobs.popleft(), maxlen=0)

    def begin(self, target: str, silhouette: Silhouette, job: Iterator[None], things: int) -> None:
        """Have a new thing modelled, beside this many that are there already."""
        if things + len(self.waiting) >= MOST_THINGS:
            return self.reject(
                target,
                silhouette.bounds,
                f"there are {MOST_THINGS} things already: set `workspace`, or name fewer",
            )

        def modelling() -> Iterator[None]:
            while silhouette in self.waiting and next(job, True) is None:
                yield
            self.waiting.pop(silhouette, None)

        self.waiting[silhouette] = target
        return self.jobs.append(modelling())

    def cancel(self, target: str) -> None:
        self.waiting = {silhouette: text for silhouette, text in self.waiting.items() if text != target}

    def forget_rejections(self, target: str) -> None:
        self._history.pop(target, None)

    def reject(self, target: str, bbox: Rectangle | None, reason: str) -> None:
        rejection = Rejection(target, bbox, reason)
        self.rejections.append(rejection)
        history = self._history.setdefault(target, deque(maxlen=_MOST_REMEMBERED))
        if rejection in history:
            history.remove(rejection)
        history.append(rejection)

    def turned_down(self, target: str) -> tuple[Rejection, ...]:
        """Lately, oldest first. A later look covers only what has changed, so one alone says too little."""
        return tuple(self._history.get(target, ()))
