"""What the committee's choice of pixels gains over an even spread: python -m benchmarks.exploration"""

from collections import deque

import numpy as np

from eea_perception.evolution.exploration import Chooser, disputed_places
from eea_perception.evolution.mutation import NO_PARTS
from eea_perception.evolution.population import Evolution
from eea_perception.experiments.filming_scenes import dumbbell, hammer, moved
from eea_perception.modeling.colour_patches import silhouettes_in, uncovered_cells
from eea_perception.modeling.setting import setting_of
from eea_perception.modeling.shape_builder import hints_for
from eea_perception.rendering import genes
from eea_perception.scene.geometry import make_pose, transform
from eea_perception.segmentation.specs import colour_target
from eea_perception.tracking.frame import Frame

from .footage import studio_of

TRIALS = 30


def evenly_round(committee, camera, count, rng):
    """As many probes, all round the best model's outline: a committee of one disputes nothing."""
    return disputed_places(committee[:1], camera, count, rng)


def overlap_lost(chooser: Chooser, first_edges: int, trial: int) -> tuple[float, int]:
    """One less the intersection over union by volume, and the edges that were found."""
    rng, target = np.random.default_rng(trial), colour_target("red")
    parts = moved((dumbbell, hammer)[trial % 2](), turn=(0, 0, rng.uniform(-0.8, 0.8)))
    pair = STUDIO.film(0, parts)
    frame = Frame(pair, setting_of(pair, ()), 0, 0.0)
    silhouette = silhouettes_in(frame, target, uncovered_cells(frame, target, NO_PARTS))[0][0]
    silhouette.first_edges = first_edges
    pose = make_pose(transform(pair.pose, silhouette.centre))
    hints = hints_for(frame, pose, silhouette.radius, frame.setting.support)
    evolution = Evolution(
        silhouette, frame.eyes, (frame.rig_from_fixed @ pose)[None], hints, rng, chooser=chooser
    )
    deque(evolution.run(), maxlen=0)
    found = genes.parts_of(genes.moved(evolution.best.genes, pose))
    points = rng.uniform((-0.15, -0.15, -0.02), (0.15, 0.15, 0.09), (100_000, 3))
    true, model = (np.any([part.distance(points) <= 0 for part in some], 0) for some in (parts, found))
    return 1 - (true & model).sum() / (true | model).sum(), evolution.evidence.edge_count()


STUDIO = studio_of()


def main() -> None:
    print("| First edges an eye | Then pixels chosen | Edges found | Volume wrong: median, % | Mean, % |")
    print("|---" * 5 + "|")
    for first_edges in (8, 70):
        for name, chooser in (("by the committee", disputed_places), ("evenly", evenly_round)):
            lost, edges = np.array([overlap_lost(chooser, first_edges, trial) for trial in range(TRIALS)]).T
            mean = f"{100 * lost.mean():.1f} ± {100 * lost.std() / np.sqrt(TRIALS):.1f}"
            print(f"| {first_edges} | {name} | {edges.mean():.0f} | {100 * np.median(lost):.1f} | {mean} |")


if __name__ == "__main__":
    main()
