"""Lifts found, lifts invented and the coverage of stated intervals, over filmed episodes; then a still scene.

python -m benchmarks.episodes [--short] [--seed N] [--kind NAME]...
"""

from __future__ import annotations

import math
import time
from collections import Counter

import click
import numpy as np

from benchmarks import episode_scripts as scripts
from eea_perception.camera.rig import pinhole_rig
from eea_perception.experiments.filming_scenes import look_at

from .episode_scoring import Outcome, Shoot, play

EPISODES = {
    "lift": 35,
    "slow_lift": 20,
    "drop": 15,
    "stack": 10,
    "one_of_two": 10,
    "two_colours": 5,
    "crowd": 5,
    "slide": 15,
    "slide_without_tf": 10,
    "passing_arm": 15,
    "grasp_alone": 5,
    "removal": 10,
    "first_seen_in_the_air": 10,
    "hinge": 5,
    "wrist_camera": 10,
    "camera_without_tf": 5,
    "one_camera": 15,
    "lift_without_tf": 10,
}
COLUMNS = ("episodes", "lifts", "found", "late", "invented", "other missed", "other false")


def random_shoot(rng: np.random.Generator) -> Shoot:
    """Low rates and small images come up more often, as they are the harder and the quicker to film."""
    width = int(rng.choice((320, 480, 640), p=(0.4, 0.4, 0.2)))
    rig = pinhole_rig(width, width * 3 // 4, width * rng.uniform(0.85, 1.05), rng.uniform(0.08, 0.16))
    distance, pitch, around = rng.uniform(0.6, 0.8), math.radians(rng.uniform(18, 55)), rng.uniform(-0.3, 0.3)
    way = np.array((math.sin(around) * math.cos(pitch), -math.cos(around) * math.cos(pitch), math.sin(pitch)))
    aim = np.array((0, 0, 0.07))
    fps = float(rng.choice((5, 10, 15, 30, 60), p=(0.15, 0.35, 0.25, 0.2, 0.05)))
    light = (rng.uniform(-0.6, 0.6), rng.uniform(0.2, 0.7), -0.75)
    camera = look_at(aim + distance * way, aim, rig.baseline)
    return Shoot(rig, camera, fps, rng.uniform(1, 5), light, int(rng.integers(2**31)))


def is_late(outcome: Outcome, number: int) -> bool:
    """Whether a body had risen by 10 mm more than three frames before its lift was told."""
    path, fps = outcome.episode.bodies[number].path, outcome.shoot.fps
    lifts = [event for about, event in outcome.events if about == number and event.type == "lift"]
    return any(path(lift.stamp - 4 / fps)[2, 3] - path(0)[2, 3] >= 0.01 for lift in lifts[:1])


def tally(outcome: Outcome) -> Counter[str]:
    counts = Counter(episodes=1)
    for number, body in enumerate(outcome.episode.bodies):
        true, told = Counter(body.motions), Counter(outcome.types(number))
        missed, false = true - told, told - true
        counts.update(lifts=true["lift"], found=(true & told)["lift"], invented=false["lift"])
        counts["late"] += is_late(outcome, number)
        counts["other missed"] += missed.total() - missed["lift"]
        counts["other false"] += false.total() - false["lift"]
    return counts


def episode_of(kind: str, number: int, seed: int) -> tuple[scripts.Episode, Shoot]:
    rng = np.random.default_rng((seed, list(EPISODES).index(kind), number))
    return getattr(scripts, kind)(rng), random_shoot(rng)


def run_kind(kind: str, count: int, seed: int, errors: list[np.ndarray]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for number in range(count):
        outcome = play(*episode_of(kind, number, seed))
        own = tally(outcome)
        counts.update(own)
        errors += outcome.errors
        if own["lifts"] - own["found"] + own["invented"] + own["other missed"] + own["other false"]:
            told = " ".join(f"{event.type}({body})@{event.stamp:.2f}" for body, event in outcome.events)
            click.echo(f"{kind} {number}, {outcome.shoot.fps:g} fps, went wrong: {told}", err=True)
    return counts


def row(name: str, cells: list) -> None:
    click.echo(
        f"| {name:22} | "
        + " | ".join(f"{cell:>{len(c)}}" for cell, c in zip(cells, COLUMNS, strict=True))
        + " |"
    )


@click.command(help=__doc__)
@click.option("--short", is_flag=True, help="A fifth of the episodes, and one minute of the still scene.")
@click.option("--seed", default=0, help="Draws other episodes.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice([*EPISODES, "still"]), help="Only these.")
def main(short: bool, seed: int, kinds: tuple[str, ...]) -> None:
    start, total, errors = time.process_time(), Counter[str](), list[np.ndarray]()
    row("kind", list(COLUMNS))
    for kind, count in EPISODES.items():
        if kind in kinds or not kinds:
            counts = run_kind(kind, count // 5 if short else count, seed, errors)
            total.update(counts)
            row(kind, [counts[column] for column in COLUMNS])
    row("all", [total[column] for column in COLUMNS])
    if errors:
        held = 100 * (np.abs(errors) < 1.96).mean(0)
        click.echo(f"Of {len(errors)} positions, {held.mean():.1f}% of the 95% intervals hold the truth")
        click.echo(f"By x, y and z: {held.round(1)}")
    if "still" in kinds or not kinds:
        rig, minutes = pinhole_rig(640, 480, 600, 0.12), 1 if short else 10
        shoot = Shoot(rig, look_at((0, -0.64, 0.36), (0, 0, 0.06), rig.baseline), fps=10, noise=5, seed=seed)
        outcome = play(scripts.still_scene(np.random.default_rng(seed), 60 * minutes), shoot)
        click.echo(f"Still scene, {minutes} min: {dict(Counter(event.type for _, event in outcome.events))}")
    click.echo(f"{time.process_time() - start:.0f} s of processor time")


if __name__ == "__main__":
    main()
