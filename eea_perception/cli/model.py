"""`eea model`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click


@click.command("model")
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def command(folder: Path | None) -> None:
    """Fetch and prepare the segmenter ahead of its first use.

    It goes into the user's cache, or into FOLDER, which can be copied to a robot that has no network. If
    FOLDER holds the weights, as model.safetensors, nothing is fetched.
    """
    from ..segmentation.model_files import prepared

    click.echo(f"The segmenter is ready in {prepared(folder or '')}")
    if folder:
        click.echo(f"To use it, track with: -p {shlex.quote(f'model:={folder.expanduser().resolve()}')}")
