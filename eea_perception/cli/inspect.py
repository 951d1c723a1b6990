"""`eea inspect`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import InputCommand, input_options, parameters_from
from .track import listed

if TYPE_CHECKING:
    from ..outputs.inspection import Inspection


@click.command("inspect", cls=InputCommand)
@click.argument("recording", metavar="INPUT", type=click.Path(path_type=Path, readable=False))
@click.option(
    "-o",
    "--out",
    metavar="PAGE",
    type=Path,
    default="inspect.html",
    show_default=True,
    help="An .html file, or a folder for it.",
)
@input_options
def command(recording: Path, out: Path, **options: Any) -> None:
    """Show what is found in the first frame, and pick a target.

    Writes one HTML page: what was modelled, what was turned down and why, the support and up. A click or a
    drag on it gives the `eea track` command for that thing. INPUT and the options are those of `eea track`.
    """
    parameters = parameters_from(**options)
    from ..outputs.inspection import inspect_recording

    click.echo(_describe(inspect_recording(recording, out, parameters)))


def _describe(inspection: Inspection) -> str:
    from ..messages.records import rejection_text

    view = inspection.view
    found = [f"{thing.name}: {', '.join(thing.parts)}" for thing in view.found]
    unmet = [rejection_text(one.target, one.bbox, one.reason) for one in view.rejections if one.standing]
    reasons = Counter(one.reason for one in view.rejections if not one.standing)
    return "\n".join(
        [
            f"Read     the first frame of {inspection.source}",
            f"Up       {view.up}",
            f"Support  {view.support}",
            *listed("Found", found or ["nothing"], "the page"),
            *listed("Not met", unmet, "the page"),
            *listed("Rejected", [f"{n} because {why}" for why, n in reasons.most_common()], "the page", 3),
            f"Page     {inspection.page}",
        ]
    )
