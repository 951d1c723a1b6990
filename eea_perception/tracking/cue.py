"""What the pose step asks of a cue: to read the frame near where the thing is expected."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from ..evolution.evidence import FIELDS, Evidence
from ..scene.geometry import Array
from .frame import Frame

ROOM = 640  # rays in each eye, and planes
FURTHER = 3  # a landmark that is not found within a short reach is sought this many times as far
SHORT = 6.0  # pixels
GOLDEN = 0.618  # steps samples along, so that no frame repeats another's
# Columns of a tally, which has a row for each part. SUPPORT counts each reading by how closely it agrees.
EXPECTED, AGREE, OUTWARD, INWARD, SQUARES, SUPPORT, TALLY = range(7)
# Columns of a plane on which a point of the thing was seen: the point in the thing's frame, the normal in
# the rig's, scaled to give pixels, and the plane's offset; then its weight, and the part that it is on.
POINT, NORMAL, LEVEL, TRUST, OWNER, PLANE = 0, 3, 6, 7, 8, 9


class Readings(NamedTuple):
    """All that the cues have found. Rays tell of the shape's outline and surface; planes, of its texture."""

    evidence: Evidence
    planes: Array  # (ROOM, PLANE)
    plane_count: Array  # (1,)
    tally: Array


def readings_of(evidence: Evidence, parts: int) -> Readings:
    return Readings(evidence, np.empty((ROOM, PLANE)), np.zeros(1, np.int64), np.zeros((parts, TALLY)))


def empty_evidence(eyes: Array) -> Evidence:
    return Evidence(
        np.empty((1, len(eyes), FIELDS, ROOM), np.float32), np.zeros((1, len(eyes)), np.int64), eyes
    )


class Search(NamedTuple):
    """Where to look, in the rig's frame."""

    pose: Array
    placed: Array
    neighbours: Array  # the parts of other things that look like this one
    reach: float  # pixels
    spacing: float  # pixels along the outline
    every: int = 1  # one landmark in this many is read

    def among(self, rows: Array, frame: Frame) -> Array:
        """The landmarks whose turn it is."""
        return rows if self.every == 1 else rows[frame.number % self.every :: self.every].copy()


class Cue(Protocol):
    def read(self, frame: Frame, search: Search, readings: Readings) -> int:
        """Add to the readings, and to the tally what was looked for. Returns the pixels read."""
