"""`eea reproduce`."""

from __future__ import annotations

from pathlib import Path

import click

from ..errors import InputError

USUAL_TRIALS = {"kaipa2009": 30, "lindblad2002": 6}


@click.command("reproduce")
@click.argument("paper", type=click.Choice(list(USUAL_TRIALS)))
@click.option(
    "-o", "--out", type=click.Path(path_type=Path), help="A new folder.  [default: the paper's name]"
)
@click.option(
    "--trials", type=click.IntRange(2, 1000), help="Of each set-up.  [default: 30, or 6 for lindblad2002]"
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--effort",
    type=click.FloatRange(0.001, 100),
    default=1.0,
    show_default=True,
    help="Scales the length of each run.",
)
@click.option(
    "--image",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For kaipa2009: a dark thing on a light background, to model instead of the ball.",
)
def command(
    paper: str, out: Path | None, trials: int | None, seed: int, effort: float, image: Path | None
) -> None:
    """Run the experiments of one of the two papers.

    Writes each figure with its CSV, and the findings as summary.txt. Each paper takes a few minutes.
    Figures after ± and error bars are standard errors of the mean.
    """
    out = out or Path(paper)
    if image and paper != "kaipa2009":
        raise InputError(
            f"--image is for kaipa2009: model your own picture with `eea track -p method:={paper}`"
        )
    if not effort > 0:
        raise InputError("--effort is not a number: give one such as 0.1")
    from ..experiments.kaipa_dumbbell import dumbbell_experiments
    from ..experiments.kaipa_pixels import pixel_experiments, read_image
    from ..experiments.lab import Lab
    from ..experiments.lindblad_blocks import block_experiments
    from ..outputs.writing import held, write_whole

    own = read_image(image) if image else None
    with held(out):
        if any(out.iterdir()):
            raise InputError(f"{out} is already in use: give a new folder with -o")
        lab = Lab(out, trials or USUAL_TRIALS[paper], seed, effort)
        findings = (
            pixel_experiments(lab, own) + dumbbell_experiments(lab)
            if paper == "kaipa2009"
            else block_experiments(lab)
        )
        write_whole(out / "summary.txt", "\n".join([*findings, ""]).encode())
    click.echo("\n".join([*findings, f"Figures and tables are in {out}"]))
