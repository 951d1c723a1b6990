"""`eea track`."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import InputCommand, input_options, parameters_from

if TYPE_CHECKING:
    from ..outputs.summary import Summary
    from ..parameters import Parameters

_MOST_SHOWN = 10  # lines of a kind
_MOST_REJECTIONS_SHOWN = 3


@click.command("track", cls=InputCommand)
@click.argument(
    "inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False)
)
@click.option("-o", "--out", metavar="OUT", required=True, type=Path, help="Folder for the results.")
@input_options
@click.option("--jobs", metavar="N", type=click.IntRange(1, 512), default=1, help="Inputs to track at once.")
@click.option("--dask", metavar="ADDRESS", help="Track them on this Dask cluster, which shares the files.")
@click.option("--resume", is_flag=True, help="Keep finished results in OUT, and track the rest.")
@click.option("--overwrite", is_flag=True, help="Replace results in OUT.")
def command(
    inputs: tuple[Path, ...],
    out: Path,
    jobs: int,
    dask: str | None,
    resume: bool,
    overwrite: bool,
    **options: Any,
) -> None:
    """Model and track what each INPUT shows, and report lifts.

    INPUT is a rosbag2 (folder, .mcap or .db3), a ROS 1 .bag, a video, an image, or a folder that holds left/
    and maybe right/ or depth/, with left.yaml and right.yaml beside them.

    Several inputs, a folder of them, or a LeRobot data set are a batch: each gets a folder in OUT, with one
    lifts.csv, runs.csv and runs.html for all. So is a CSV file with the column `input`, whose other columns,
    such as `target` and `up`, set each input's own parameters. DATA_SET/episode_7 is one episode.
    """
    parameters = parameters_from(**options)
    inputs, out = tuple(path.expanduser() for path in inputs), out.expanduser()
    gc.disable()  # what the libraries make as they load is never garbage
    try:
        from ..outputs.out_folder import RUNS
        from ..outputs.writing import held
        from ..readers.lerobot import episode_at
        from .batch import track_all
        from .job import Job
        from .plan import plan, recordings_of
    finally:
        gc.freeze()
        gc.enable()
    atexit.register(gc.freeze)  # nor need anything be collected on the way out

    job, wanted = Job(inputs[0], out, parameters, resume, overwrite), recordings_of(inputs, parameters)
    is_one = len(inputs) == 1 and (inputs[0].absolute() in wanted or episode_at(inputs[0]))
    if is_one and not dask and not (resume and (out / RUNS).exists()):
        click.echo(describe(job.run(progress=True), out))
    else:
        with held(out):
            if not track_all(plan(wanted, inputs, job), out, jobs, dask):
                raise SystemExit(1)


def track_recording(
    recording: str | Path, out: str | Path, parameters: Parameters, overwrite: bool = False
) -> Summary:
    """What the command does for one input, for other commands: track it, show progress, print the summary."""
    from ..outputs import run

    summary = run.track_recording(recording, out, parameters, overwrite, progress=True)
    click.echo(describe(summary, Path(out)))
    return summary


def describe(summary: Summary, out: Path) -> str:
    """A few lines for a person."""
    from ..messages.words import height_text, share_text
    from ..outputs.summary import UP_SOURCES

    dropped = sum(summary.frames_dropped.values())
    scale = "in metres" if summary.metric else "one camera, so not metric"
    frames = f"{summary.frames} frames ({summary.seconds:.1f} s)" if summary.frames > 1 else "1 frame"
    share = share_text(summary.frames_tracked / summary.frames)
    objects = f"{summary.objects}, in {share} of frames; {summary.median_ms:g} ms a frame"
    events = ", ".join(f"{count} {kind}" for kind, count in summary.events.items())
    lines = [
        f"Read     {frames} of {summary.source}" + f"; {dropped} more dropped" * bool(dropped),
        f"Frame    {summary.frame_id}, {scale}; up {UP_SOURCES[summary.up_source]}",
        f"Objects  {objects if summary.objects else 'none found'}",
        f"Events   {events or 'none' if summary.objects else 'not known, since nothing was modelled'}",
    ]
    lifts = []
    for lift in summary.lifts:
        height = height_text(lift.peak_height, lift.metric)
        ending = "still up at the end" if lift.ended_by == "end" else f"then {lift.ended_by}"
        lifts.append(
            f"object {lift.object} at {lift.seconds:.2f} s, to {height}, for {lift.duration:.2f} s, {ending}"
        )
    merged = [
        f"object {one.object} is part of object {one.into} from {one.seconds:.2f} s"
        for one in summary.departures
        if one.cause == "merged"
    ]
    lines += listed("Lift", lifts, "lifts.csv") + listed("Merged", merged, "summary.json") + _doubts(summary)
    lines.append(f"Verdict  {summary.verdict}: {'; '.join(summary.verdict_reasons)}")
    report = out / "report.html"
    return "\n".join([*lines, f"Results  {out}" + (f"; open {report}" if report.exists() else "")])


def _doubts(summary: Summary) -> list[str]:
    """What the events say nothing about."""
    from ..messages.records import rejection_text

    losses = [
        f"object {loss.object} at {loss.seconds:.2f} s" + f": {loss.reason}" * bool(loss.reason)
        for loss in summary.losses
    ]
    unmet, rejected = (
        [
            rejection_text(one.target, one.bbox, one.reason)
            for one in summary.rejections
            if one.standing == stands
        ]
        for stands in (True, False)
    )
    return [
        *listed("Lost", losses, "events.jsonl"),
        *listed("Not met", unmet, "summary.json"),
        *["         so whatever happened to that is not known"] * bool(unmet),
        *listed("Rejected", rejected, "summary.json", _MOST_REJECTIONS_SHOWN),
    ]


def listed(label: str, items: Sequence[str], file: str, most: int = _MOST_SHOWN) -> list[str]:
    more = [f"         and {len(items) - most} more in {file}"] * (len(items) > most)
    return [f"{label:8} {item}" for item in items[:most]] + more
