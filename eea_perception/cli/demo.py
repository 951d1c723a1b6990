"""`eea demo`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from ..errors import InputError


@click.command("demo")
@click.option(
    "-o",
    "--out",
    metavar="OUT",
    type=Path,
    default="out/demo",
    show_default=True,
    help="Folder for the bag and the results.",
)
@click.option("--film-only", is_flag=True, help="Record OUT/bag and stop.")
def command(out: Path, film_only: bool) -> None:
    """Film a simulated arm lifting a dumbbell, and track it.

    pybullet's Panda grips a red dumbbell, lifts it and puts it down, among printed groceries. No target is
    given. The footage is recorded as OUT/bag, which later runs use again.
    """
    from ..experiments.demo import demo_bag
    from ..outputs.out_folder import results_in
    from ..outputs.summary import read_summary
    from ..parameters import Parameters
    from .track import track_recording

    out = out.expanduser()
    summary = read_summary(out)
    own_results = summary is not None and Path(summary.input).resolve() == (out / "bag").resolve()
    if results_in(out) and not (own_results or film_only):
        raise InputError(f"{out} holds results that are not the demo's: choose another folder with -o")
    bag = demo_bag(out)
    click.echo(f"Footage  {bag}")
    if not film_only:
        for lift in track_recording(bag, out, Parameters(video=True), overwrite=True).lifts[:1]:
            click.echo(f"Next     eea simulate {shlex.quote(str(out))} --push {lift.object} --direction away")
