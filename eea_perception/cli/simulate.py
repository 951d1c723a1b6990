"""`eea simulate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError

if TYPE_CHECKING:
    from ..physics.actions import Action
    from ..physics.outcome import Outcome


@click.command("simulate")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--frame", type=int, help="The frame to start from.  [default: the last that shows the object]")
@click.option("--release", type=int, metavar="ID", help="Let go of this object.")
@click.option("--lift", type=int, metavar="ID", help="Raise this object and hold it.")
@click.option("--push", type=int, metavar="ID", help="Push this object with a fingertip.")
@click.option("--height", type=float, help="Metres to lift by [0.1], or to raise by before a release [0].")
@click.option("--direction", help="Of a push: right, left, away, towards, or X,Y,Z.  [default: right]")
@click.option("--distance", type=float, help="Metres to push by.  [default: 0.1]")
@click.option("--seconds", type=float, help="How long to simulate.  [default: until all is at rest]")
@click.option("--friction", default=0.5, show_default=True, help="The coefficient between any two surfaces.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of words.")
@click.option("--animation/--no-animation", default=True, help="Whether to write a GIF beside the JSON.")
def command(
    out: Path,
    frame: int | None,
    seconds: float | None,
    friction: float,
    as_json: bool,
    animation: bool,
    **deed: Any,
) -> None:
    """What-if physics on a result.

    Rebuilds the scene that `eea track` wrote into OUT, releases, lifts or pushes an object, and tells what
    moves and where it comes to rest. With no action, it tells whether the scene stands.
    """
    from ..outputs.simulation import simulate

    outcome = simulate(out, _action(deed), frame, seconds, friction)
    click.echo(outcome.to_json() if as_json else outcome)
    try:
        written = _write(outcome, out / "simulations", animation)
    except OSError as error:
        raise InputError(f"cannot write into {out} ({error.strerror}): simulate a copy of it") from error
    click.echo(f"Wrote {' and '.join(map(str, written))}", err=True)


def _action(options: dict[str, Any]) -> Action | None:
    from ..physics.actions import Lift, Push, Release

    given = {name: value for name, value in options.items() if value is not None}
    kinds = {
        "release": (Release, {"height"}),
        "lift": (Lift, {"height"}),
        "push": (Push, {"direction", "distance"}),
    }
    chosen = [name for name in kinds if name in given]
    if len(chosen) > 1:
        raise InputError(f"--{' and --'.join(chosen)} were given together: simulate one action at a time")
    for stray in given.keys() - {*chosen, *(kinds[chosen[0]][1] if chosen else ())}:
        owners = " or ".join(f"--{name} ID" for name, (_, takes) in kinds.items() if stray in takes)
        raise InputError(f"--{stray} has no effect here: it goes with {owners}")
    if not chosen:
        return None
    if "," in given.get("direction", ""):
        given["direction"] = tuple(click.FLOAT(number) for number in given["direction"].split(","))
    return kinds[chosen[0]][0](given.pop(chosen[0]), **given)


def _write(outcome: Outcome, folder: Path, animation: bool) -> list[Path]:
    """Each simulation gets the next number, so that none replaces another."""
    from ..outputs.simulation_gif import animate
    from ..outputs.writing import held, write_whole

    action = outcome.action
    deed = f"{type(action).__name__.lower()}-{action.object}" if action else "alone"
    with held(folder, wait=True):
        numbers = (path.name.partition("-")[0] for path in folder.iterdir())
        number = 1 + max((int(number) for number in numbers if number.isdecimal()), default=0)
        stem = folder / f"{number:03}-{deed}"
        write_whole(stem.with_suffix(".json"), outcome.to_json() + b"\n")
    if animation:
        animate(outcome, stem.with_suffix(".gif"))
    return sorted(folder.glob(f"{stem.name}.*"))
