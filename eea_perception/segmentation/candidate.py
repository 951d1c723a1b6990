"""What can be measured of a proposal: its place, size and colour, and what it touches."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Array, Plane, transform
from .depth import DepthView, close_view
from .masks import bounds_of, evenly, grown, rim_of, share_in, shrunk
from .proposals import Proposal

LEAST_POINTS = 8
_VIVID, GREY = 0.5, 0.15  # saturations: skin, wood and most robots are not vivid


@dataclass(eq=False)
class Candidate:
    """Points and planes are in the fixed frame."""

    proposal: Proposal
    mask: Array
    pair: StereoPair
    reason: str = ""  # why it is no thing

    @cached_property
    def view(self) -> DepthView | None:
        return close_view(self.pair, self.mask) if self.pair.metric else None

    @cached_property
    def own(self) -> Array:
        assert self.view
        return self.view.covered_by(self.mask)

    @cached_property
    def measured(self) -> Array:
        """A plain thing is matched along its outline alone."""
        assert self.view
        core = shrunk(self.own, 2) & self.view.trusted
        return (
            core
            if np.count_nonzero(core) > 0.1 * np.count_nonzero(self.own)
            else self.own & self.view.trusted
        )

    @cached_property
    def points(self) -> Array:
        if self.view is None:
            return np.zeros((0, 3))
        points = evenly(self.view.points[self.measured], 300)
        is_near = np.abs(points[:, 2] / np.median(points[:, 2] if len(points) else 1) - 1) < 1.5 * self._angle
        return transform(self.pair.pose, points[is_near])

    @cached_property
    def range(self) -> float:
        return float(np.median(np.linalg.norm(self.points - self.pair.pose[:3, 3], axis=1)))

    @property
    def width(self) -> float:
        return self._angle * self.range

    @cached_property
    def colour(self) -> Array:
        return np.median(evenly(self.pair.images[0][self.mask], 500), 0)

    @property
    def saturation(self) -> float:
        return float(np.ptp(self.colour) / (self.colour.max() + 10))

    @property
    def is_vivid(self) -> bool:
        return self.saturation > _VIVID

    @cached_property
    def is_shade(self) -> bool:
        """Whether it has the colour of its surroundings, only darker."""
        around = evenly(self.pair.images[0][grown(self.mask, 9) & ~grown(self.mask, 3)], 300)
        shares = (self.colour + 5) / (around + 5.0)
        dimming = shares.mean(1)
        return bool(
            np.mean((dimming > 0.25) & (dimming < 0.85) & (np.ptp(shares, axis=1) < 0.2 * dimming)) > 0.2
        )

    @cached_property
    def may_be_shadow(self) -> bool:
        """Evenly dark."""
        levels = self.pair.images[0][self.mask].mean(1)
        return self.is_shade and bool(np.ptp(np.quantile(levels, (0.1, 0.7))) < 0.15 * levels.mean())

    @property
    def has_depth_within(self) -> bool:
        return self.view is not None and share_in(shrunk(self.own, 5), self.view.trusted) > 0.5

    def is_like(self, other: Candidate) -> bool:
        """In colour, whatever the light."""
        ours, theirs = (one.colour / (one.colour.max() + 10) for one in (self, other))
        return bool(np.ptp(ours - theirs) < GREY)

    def height_above(self, plane: Plane) -> float:
        return float(np.median(plane.height_of(self.points)))

    def gap_above(self, plane: Plane) -> float:
        """Beneath the lowest that its outline allows. From above, little shows of how tall it is."""
        eye = self.pair.pose[:3, 3]
        rays = self.pair.rig.cameras[0].rays(evenly(rim_of(self.mask)[0], 60)) @ self.pair.pose[:3, :3].T
        steepest = float((rays @ -plane.normal).max())
        return float(plane.height_of(eye)) - steepest * (self.range + (0.6 + 3 * steepest**4) * self.width)

    def adjoins(self, other: Candidate, cells: int = 2) -> bool:
        """In the picture."""
        return bool((grown(self.proposal.cells, cells) & other.proposal.cells).any())

    def touches(self, other: Candidate, leeway: float = 0.25) -> bool:
        """`leeway` is a share of its width, since only the near sides are measured."""
        if not self.adjoins(other):
            return False
        if min(len(self.points), len(other.points)) < LEAST_POINTS:
            return not self.pair.metric
        gap = np.linalg.norm(self.points[::2, None] - other.points[::2], axis=2).min()
        return bool(gap < 0.02 * self.range + leeway * self.width)

    @cached_property
    def _angle(self) -> float:
        return max(bounds_of(self.mask)[2:]) / self.pair.rig.cameras[0].focal
