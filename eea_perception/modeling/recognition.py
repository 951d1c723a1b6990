"""Whether a specimen is a thing whose shape is known: one that was lost, or one from the library."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..evolution.evidence import EDGE, KIND, Evidence, evidence_of
from ..evolution.specimen import Specimen
from ..rendering.genes import AXES, CENTRE, HALF, SHAPE, SPHERE, moved
from ..rendering.miss import eye_of
from ..scene.geometry import Array, make_pose, rotation_from_vector
from .locating import AGREE, INWARD, TALLY, Fix, fix_from

_HEADINGS = 12


def edges_of(specimen: Specimen, rng: np.random.Generator) -> Evidence:
    bundles = [bundle[:, bundle[KIND] == EDGE] for bundle in specimen.first_look(rng)]
    return evidence_of([bundles], np.array([eye_of(patch.camera) for patch in specimen.patches]))


def best_placing(
    genes: Array, rotation: Array, up: Array, specimen: Specimen, edges: Evidence, noise: float
) -> Fix:
    """The rigid fit that explains most edges, from `rotation` turned about `up`. All in the rig's frame.

    In the result, `visible` is the share of the specimen's edges that lie on the model's outline.
    """
    radius = float(np.linalg.norm(genes[:, CENTRE:AXES], axis=1).max() + genes[:, HALF:].max())
    prior = np.array([radius**-2] * 3 + [10.0] * 3)
    fixes = []
    for start in _starts(genes, rotation, up, specimen):
        for _ in range(2):
            tally = np.zeros((len(genes), TALLY))
            fix = fix_from(genes, start, edges, noise, prior, tally)
            start = fix.pose
        fix.expected = float(tally[:, AGREE : INWARD + 1].sum())
        fixes.append(fix)
        if fix.merit > 0.85:
            break
    return max(fixes, key=lambda fix: fix.merit)


def _starts(genes: Array, rotation: Array, up: Array, specimen: Specimen) -> Iterator[Array]:
    """Centred on the specimen; and, since some of it may be hidden, with each part on its thickest place."""
    headings = 1 if len(genes) == 1 and genes[0, SHAPE] == SPHERE else _HEADINGS
    thickest = specimen.cloud[specimen.patches[0].thickness.argmax()]
    for heading in np.arange(headings) * 2 * math.pi / headings:
        turned = rotation_from_vector(heading * up) @ rotation
        yield make_pose(specimen.centre, turned)
        for centre in moved(genes, make_pose(rotation=turned))[:, CENTRE:AXES] if len(genes) > 1 else ():
            yield make_pose(thickest - centre, turned)
