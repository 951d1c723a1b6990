"""Evidence that a group's parts belong together: each was seen, on its own, to go where the whole went."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ..scene.geometry import inverse, transform
from ..scene.observation import Group
from .displacement import Reading
from .form import Form

VOTES = 3  # frames in which a part must be seen to follow
TRAVEL = 2.0  # limits that it must have gone by then
AGREEMENT = 0.25  # its stray from the whole, as a share of that way, at most


class Rigidity:
    def __init__(self) -> None:
        self.votes: Counter[int] = Counter()
        self.holds = False
        self.evidence: dict[str, float | str] = {}

    def revise(self, old: Form, new: Form) -> None:
        """A new part inherits the evidence if it redraws what was shown to be rigid, not if it adds to it."""
        shown = [part for number, part in old.parts.items() if self.votes[number] >= VOTES]
        votes = Counter({number: self.votes[number] for number in new.parts})
        for number, part in new.parts.items():
            if any(known.distance(part.position[None])[0] < part.size.min() / 4 for known in shown):
                votes[number] = VOTES
        self.votes, self.holds = votes, min(votes.values()) >= VOTES

    def weigh(self, group: Group, home: Reading, limit: float, votes: int = 1) -> bool:
        """Count the parts that have followed the group from home. Returns whether any has stayed behind."""
        placed = np.array([tracked.part.position for tracked in group.parts])
        ways = placed - transform(np.array(home.pose) @ inverse(group.pose), placed)
        strays = np.array([tracked.own_position for tracked in group.parts]) - placed
        covariances = np.array([tracked.own_covariance for tracked in group.parts])
        vectors = np.stack([ways, strays, ways + strays], axis=2)
        weighted = np.linalg.solve(covariances + (0.15 * limit) ** 2 * np.eye(3), vectors)
        # In standard deviations: the way that it should have gone, its distance from there and from home.
        sigmas = np.sqrt(np.abs((vectors * weighted).sum(1))).tolist()
        if any(stray > 3 and from_home < stray / 2 for _, stray, from_home in sigmas):
            return len(sigmas) > 1
        lengths = np.sqrt((ways * ways).sum(1)).tolist()
        for tracked, length, (way, stray, _) in zip(group.parts, lengths, sigmas, strict=True):
            measured = max(stray, 1.25) < AGREEMENT * way
            # A rod that moves along itself shows no motion, but would by now have been left behind.
            kept_up = stray < 3 and tracked.visible > 0.5 and length > tracked.part.size.max() / 2
            self.votes[tracked.id] += votes * (length > TRAVEL * limit and (measured or kept_up))
        self.holds = all(self.votes[tracked.id] >= VOTES for tracked in group.parts)
        self.evidence = {"travel": min(lengths), "stray_sigmas": max(stray for _, stray, _ in sigmas)}
        return False
