"""`eea remember`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click


@click.command("remember")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--object", "object_id", type=int, metavar="ID", help="Needed where OUT holds several objects.")
@click.option("--as", "name", required=True, metavar="NAME", help="What to call it from now on.")
@click.option(
    "--library",
    type=click.Path(path_type=Path),
    default="library",
    show_default=True,
    help="The folder to save it in.",
)
@click.option("--overwrite", is_flag=True, help="Replace an object of the same name.")
def command(out: Path, object_id: int | None, name: str, library: Path, overwrite: bool) -> None:
    """Add a modelled object to the library.

    Saves the last model that `eea track` wrote into OUT. Runs that are given the library recognise the
    object, and use its name in markers and events.
    """
    from ..outputs.remembering import add_to_library, remembered_from

    thing = remembered_from(out, object_id, name)
    path = add_to_library(library.expanduser(), thing, overwrite)
    click.echo(f"Saved {name} ({', '.join(part.shape.value for part in thing.parts)}) as {path}")
    click.echo(f"To recognise it, track with: -p {shlex.quote(f'library:={path.parent.resolve()}')}")
