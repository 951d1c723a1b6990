"""Models scored a second by the ray kernel and drawn a second by pybullet: python -m benchmarks.scoring"""

import time
from collections.abc import Callable, Sequence

import numba
import numpy as np

from eea_perception.camera.rig import pinhole_rig
from eea_perception.evolution.evidence import EDGE, bundle_of, evidence_of
from eea_perception.evolution.scoring import view_loss
from eea_perception.experiments.filming_scenes import dumbbell, look_at
from eea_perception.physics.world import World
from eea_perception.rendering.bullet import OPTICAL_TO_OPENGL, projection
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.miss import eye_of
from eea_perception.scene.geometry import inverse, quaternion_of

RAYS, MODELS = (200, 400, 800), 1000
RIG = pinhole_rig(100, 80, 130, 0.12)
CAMERAS = [camera.moved(look_at((0, -0.5, 0.2), (0, 0, 0.035), RIG.baseline)) for camera in RIG.cameras]


def rates(works: Sequence[Callable[[], object]]) -> list[float]:
    """Calls a CPU second. They take turns, and the best turn counts, since other programs only slow it."""
    best = [0.0] * len(works)
    for _ in range(30):
        for n, work in enumerate(works):
            work()
            start, calls = time.process_time(), 0
            while time.process_time() - start < 0.05:
                work()
                calls += 1
            best[n] = max(best[n], calls / (time.process_time() - start))
    return best


def drawing() -> Callable[[], object]:
    """Its own sphere and cylinder, built once, with no copy beyond what getCameraImage returns."""
    world = World()
    for part in dumbbell():
        kind = world.GEOM_SPHERE if part.shape == "sphere" else world.GEOM_CYLINDER
        visual = world.createVisualShape(kind, radius=part.size[0] / 2, length=part.size[2])
        world.createMultiBody(0, -1, visual, part.position.tolist(), quaternion_of(part.pose))
    views = [(OPTICAL_TO_OPENGL @ inverse(camera.pose)).T.ravel().tolist() for camera in CAMERAS]
    lens = projection(CAMERAS[0].matrix, (0, 0, 100, 80), 0.05, 2)
    flags = {"renderer": world.ER_TINY_RENDERER, "flags": world.ER_NO_SEGMENTATION_MASK}
    return lambda: [world.getCameraImage(100, 80, view, lens, **flags) for view in views]


@numba.njit
def score_all(population, evidence):
    """From compiled code, as the polish calls it."""
    return sum([view_loss(genes, evidence, 0, 0.5) for genes in population])


def scoring(rays: int) -> Callable[[], object]:
    rng, count = np.random.default_rng(0), rays // 2
    pixels = rng.uniform((0, 0), (100, 80), (count, 2))
    bundles = [bundle_of(camera, pixels, np.full(count, EDGE), np.ones(count)) for camera in CAMERAS]
    evidence = evidence_of([bundles], np.array([eye_of(camera) for camera in CAMERAS]))
    population = np.tile(genes_of(dumbbell()), (MODELS, 1, 1))
    population[:, :, 1:4] += rng.normal(0, 0.01, (MODELS, 3, 3))
    return lambda: score_all(population, evidence)


def vector_share() -> float:
    """Of the kernel's square roots and multiplications, those that work on several rays at once."""
    fresh = numba.njit(**{k: v for k, v in view_loss.targetoptions.items() if k != "nopython"})(
        view_loss.py_func
    )
    fresh.compile(view_loss.signatures[0])
    code = fresh.inspect_llvm(fresh.signatures[0]).splitlines()
    lines = [line for line in code if ("fmul" in line or "@llvm.sqrt" in line) and "float" in line]
    return sum(" x float>" in line for line in lines) / len(lines)


def main() -> None:
    drawn, *batches = rates([drawing(), *map(scoring, RAYS)])
    print(f"pybullet draws a three-part model {drawn:,.0f} times a second in stereo at 100x80\n")
    print("| Rays | Models scored a second | Times pybullet |\n|---|---|---|")
    for rays, batch in zip(RAYS, batches, strict=True):
        scored = MODELS * batch
        print(f"| {rays} | {scored:,.0f} | {scored / drawn:,.0f} |")
    print(f"\nVector instructions in the kernel, scalar remainder loops included: {vector_share():.0%}")


if __name__ == "__main__":
    main()
