"""How models from footage behave beside the true objects, and how well the library knows them again.

python -m benchmarks.simulation
"""

import tempfile
from collections.abc import Sequence

import numpy as np

from eea_perception import Parameters, Part, Release
from eea_perception.experiments.filming import TABLE, Studio
from eea_perception.experiments.filming_scenes import GREY, dumbbell, hammer, look_at, moved, solid, stack
from eea_perception.modeling.library import remembered, save
from eea_perception.perception import Perception, Result
from eea_perception.physics.bodies import Body, observed_bodies
from eea_perception.physics.what_if import Scene, what_if
from eea_perception.scene.geometry import make_pose

TRIALS, FRAMES = 10, 15
SCENES = {"dumbbell": [dumbbell()], "hammer": [hammer()], "stack": [[block] for block in stack()]}


def tracked(parts: Sequence[Part], seed: int, frames: int = FRAMES, library: str = "") -> Result:
    """The last of a few still frames, from a camera whose height and distance follow the seed."""
    away, above = np.random.default_rng(seed).uniform((0.55, 0.25), (0.75, 0.45))
    studio = Studio(pose=look_at((0, -away, above), (0, 0, 0.05), 0.12), seed=seed)
    perception = Perception(Parameters(target=("red", "yellow"), library=library))
    return [perception.update(studio.film(n / 30, parts)) for n in range(frames)][-1]


def scene_of(result: Result) -> Scene:
    observation = result.observation
    bodies = observed_bodies(observation, result.structure)
    return Scene(bodies, observation.setting.up, observation.camera_pose, observation.setting.support)


def landing_height(scene: Scene) -> float:
    top = max(scene.bodies, key=lambda body: body.lowest(TABLE.normal)).id
    return what_if(scene, Release(top, 0.05))[top].end[2]


def physics() -> None:
    print("| Worst of the trials | Drift in 2 s, mm | Error of the height at rest, mm |\n|---|---|---|")
    for name, things in SCENES.items():
        drifts, errors = [], []
        for seed, yaw in enumerate(np.linspace(-0.7, 0.7, TRIALS)):
            bodies = [
                Body(n, tuple(moved(parts, turn=(0, 0, yaw))), make_pose()) for n, parts in enumerate(things)
            ]
            model = scene_of(tracked([part for body in bodies for part in body.parts], seed))
            drifts += [
                np.linalg.norm(np.subtract(fate.end, fate.start))
                for fate in what_if(model, seconds=2).objects
            ]
            errors.append(
                abs(landing_height(model) - landing_height(Scene(bodies, model.up, model.camera, TABLE)))
            )
        print(f"| {name} | {1e3 * max(drifts):.1f} | {1e3 * max(errors):.1f} |")


def recognition() -> None:
    screen = solid("box", (0.09, 0.01, 0.14), (0.1, -0.13, 0.07), colour=GREY)
    cases = {
        "dumbbell": (dumbbell(), []),
        "dumbbell, one end hidden": (dumbbell(), [screen]),
        "hammer": (hammer(), []),
    }
    print(f"\n| First frames of {TRIALS} views | Objects named | Three parts | Three parts with no library |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as library:
        save(library, remembered("dumbbell", scene_of(tracked(dumbbell(), 99)).bodies[0].parts, TABLE.normal))
        for name, (parts, others) in cases.items():
            counts = np.zeros(3, int)
            for seed, yaw in enumerate(np.linspace(-0.9, 0.9, TRIALS)):
                seen = moved(parts, turn=(0, 0, yaw)) + others
                known, fresh = (tracked(seen, seed, 1, folder).structure.objects for folder in (library, ""))
                whole = [any(len(thing.parts) == 3 for thing in things) for things in (known, fresh)]
                counts += (sum(bool(thing.name) for thing in known), *whole)
            print(f"| {name} | {' | '.join(map(str, counts))} |")


def main() -> None:
    physics()
    recognition()


if __name__ == "__main__":
    main()
