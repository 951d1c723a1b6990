"""Whether a silhouette is a thing whose shape is known: one that was lost, or one from the library."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..evolution.evidence import EDGE, KIND, SURFACE, Evidence, evidence_of
from ..evolution.silhouette import Silhouette
from ..rendering.genes import AXES, CENTRE, HALF, SHAPE, SPHERE, moved
from ..scene.geometry import Array, make_pose, rotation_from_vector
from ..tracking.frame import Frame
from ..tracking.pose_step import Fix, fix_on

_HEADINGS = 12


def edges_of(silhouette: Silhouette, frame: Frame, rng: np.random.Generator) -> Evidence:
    bundles = [bundle[:, np.isin(bundle[KIND], (EDGE, SURFACE))] for bundle in silhouette.first_look(rng)]
    return evidence_of([bundles], frame.eyes)


def best_placing(
    genes: Array, rotation: Array, up: Array, silhouette: Silhouette, edges: Evidence, noise: float
) -> Fix:
    """The rigid fit that explains most edges, from `rotation` turned about `up`. All in the rig's frame.

    In the result, `visible` is the share of the silhouette's edges that lie on the model's outline.
    """
    radius = float(np.linalg.norm(genes[:, CENTRE:AXES], axis=1).max() + genes[:, HALF:].max())
    prior = np.array([radius**-2] * 3 + [10.0] * 3)
    fixes = []
    for start in _starts(genes, rotation, up, silhouette):
        for _ in range(2):
            fix = fix_on(genes, start, edges, noise, prior)
            start = fix.pose
        fixes.append(fix)
        if fix.merit > 0.85:
            break
    return max(fixes, key=lambda fix: fix.merit)


def _starts(genes: Array, rotation: Array, up: Array, silhouette: Silhouette) -> Iterator[Array]:
    """Centred on the silhouette; and, since some may be hidden, with each part on its thickest place."""
    headings = 1 if len(genes) == 1 and genes[0, SHAPE] == SPHERE else _HEADINGS
    thickest = silhouette.cloud[silhouette.patches[0].thickness.argmax()]
    for heading in np.arange(headings) * 2 * math.pi / headings:
        turned = rotation_from_vector(heading * up) @ rotation
        yield make_pose(silhouette.centre, turned)
        for centre in moved(genes, make_pose(rotation=turned))[:, CENTRE:AXES] if len(genes) > 1 else ():
            yield make_pose(thickest - centre, turned)
