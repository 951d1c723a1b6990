"""Many recordings into one table of lifts, and one page."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
from tqdm import tqdm

from ..outputs.out_folder import LIFTS, RUNS, RUNS_PAGE, clear
from ..outputs.runs import Outcome, Run, write_runs
from ..outputs.summary import Summary
from .job import Job
from .workers import finishing

_REFRESH_SECONDS = 30  # so that a long batch can be watched, and one that is killed has its page


def track_all(work: Sequence[Job], out: Path, processes: int = 1, dask: str | None = None) -> bool:
    """Whether every input was tracked. An interruption loses only the jobs that were running."""
    outcomes: dict[Job, Outcome] = {job: summary for job in work if (summary := job.finished())}
    kept, left = len(outcomes), [job for job in work if job not in outcomes]

    def write() -> float:
        write_runs(out, [Run(job.recording, job.out, outcomes.get(job)) for job in work])
        return time.monotonic()

    with finishing(left, processes, dask) as running:
        if work[0].overwrite:
            clear(out, keep={job.out.name for job in work})
        written = write()
        try:
            bar = tqdm(running, total=len(work), initial=kept, unit=" inputs", leave=False, disable=None)
            for job, outcome in bar:
                outcomes[job] = outcome
                tqdm.write(f"{job.out.name}: {_in_words(outcome)}")
                if time.monotonic() > written + _REFRESH_SECONDS:
                    written = write()
        finally:
            write()
    done = [outcome for outcome in outcomes.values() if isinstance(outcome, Summary)]
    click.echo(
        f"{len(done)} of {len(work)} inputs tracked{f' ({kept} kept from before)' * bool(kept)}; "
        f"{_totals(done)}. See {out / LIFTS} and {out / RUNS}, or open {out / RUNS_PAGE}"
    )
    return len(done) == len(work)


def _totals(done: Sequence[Summary]) -> str:
    blind = sum(not run.objects or any(one.standing for one in run.rejections) for run in done)
    doubt = f", not counting what was never modelled in {blind} of them" * bool(blind)
    verdicts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(run.verdict for run in done).items())
    return f"lifts: {sum(len(run.lifts) for run in done)}{doubt}" + f"; verdicts: {verdicts}" * bool(done)


def _in_words(outcome: Outcome) -> str:
    if isinstance(outcome, str):
        return f"FAILED: {outcome}"
    unmet = ", ".join(dict.fromkeys(one.target for one in outcome.rejections if one.standing))
    tracked = f"tracked in {outcome.frames_tracked} of {outcome.frames} frames; lifts: {len(outcome.lifts)}"
    seen = (tracked if outcome.objects else "nothing was modelled") + f"; not met: {unmet}" * bool(unmet)
    warnings = f"; warnings: {len(outcome.warnings)}" * bool(outcome.warnings)
    return f"{seen}{warnings}; verdict {outcome.verdict}: {outcome.verdict_reasons[0]}"
