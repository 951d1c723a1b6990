"""Many recordings into one table of lifts, in this process, in several, or on a Dask cluster."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from ..errors import InputError
from ..outputs.out_folder import (
    FRAMES,
    LIFTS,
    RUNS,
    SUMMARY,
    all_results_in,
    check_free,
    clear,
    results_in,
    run_folders,
)
from ..outputs.run import plain_parameters, track_recording
from ..outputs.sources import check_apart, fingerprints, touched_since
from ..outputs.summary import Summary, read_summary, write_lifts
from ..outputs.writing import FORMULA_STARTS, write_table
from ..parameters import Parameters
from ..perception import Perception

_COLUMNS = ("input", "status", "share_tracked", "lifts", "error", "frames", "dropped", "warnings", "folder")
_VERDICT_COLUMNS = ("verdict", "verdict_reasons")
Outcome = Summary | str  # or why there is none
Finishing = Generator[tuple["Job", Outcome], None, None]
_CONNECT_SECONDS = 10
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, eq=False)
class Job:
    recording: Path
    out: Path
    parameters: Parameters
    resume: bool = False
    overwrite: bool = False

    def finished(self) -> Summary | None:
        """What an earlier run of this very job left, if it may be kept."""
        earlier = read_summary(self.out) if self.resume else None
        if not earlier or earlier.status != "done" or self._differences(earlier):
            return None
        written = (self.out / SUMMARY).stat().st_mtime
        stale = not earlier.fingerprints and touched_since(written, self.recording, self.parameters)
        return None if stale else earlier

    def run(self, progress: bool = False) -> Summary:
        if summary := self.finished():
            return summary
        earlier = read_summary(self.out) if self.resume else None
        if earlier and not self.overwrite and (differences := self._differences(earlier)):
            raise InputError(
                f"{self.out} was tracked with another {differences}: choose another folder, or add "
                "--overwrite"
            )
        begun = bool(earlier) or (self.resume and not (self.out / SUMMARY).exists())
        return track_recording(self.recording, self.out, self.parameters, self.overwrite or begun, progress)

    def attempt(self) -> Outcome:
        """One bad input must not stop the rest, whatever is wrong with it."""
        try:
            return self.run()
        except Exception as error:
            return (
                str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
            )

    def _differences(self, earlier: Summary) -> str:
        before = plain_parameters(Parameters()) | earlier.parameters  # an older release had fewer
        names = [name for name, value in plain_parameters(self.parameters).items() if before[name] != value]
        if Path(earlier.input).resolve() != self.recording.resolve():
            names.insert(0, "input")
        # An unfinished run has nothing to keep, and an input that has been put away has not changed.
        elif earlier.status == "done" and not names and self.recording.exists() and earlier.fingerprints:
            then, now = earlier.fingerprints, fingerprints(self.recording, self.parameters)
            names = [name for name in now | then if now.get(name) != then.get(name)]
        return ", ".join(names)


def is_batch(out: Path) -> bool:
    return (out / RUNS).exists()


def plan(
    inputs: Sequence[Path], out: Path, parameters: Parameters, resume: bool, overwrite: bool
) -> list[Job]:
    """A job and a folder for each input. On resuming, earlier runs keep their folders and rows."""
    check_free(out, None, overwrite or (resume and not (out / FRAMES).exists()))
    jobs: dict[Path, Job] = {}  # by the input's real path, so that one named twice is tracked once
    wanted = {path.resolve(): path.absolute() for path in inputs}
    for folder in sorted(run_folders(out)) if resume else ():
        if earlier := read_summary(folder):
            job = Job(Path(earlier.input), folder.absolute(), parameters, resume, overwrite)
            if job.recording.resolve() in wanted or job.finished():
                jobs[job.recording.resolve()] = job
    taken = {
        RUNS,
        LIFTS,
        "urdf",
        *(folder.name.lower() for folder in run_folders(out) if resume and results_in(folder)),
    }
    stems = Counter(path.stem for path in wanted.values())
    for real, path in wanted.items():
        if real not in jobs:
            stem = path.stem if stems[path.stem] == 1 else f"{path.parent.name}_{path.stem}"
            stem = stem.lstrip(f". {FORMULA_STARTS}") or real.name.lstrip(FORMULA_STARTS) or "input"
            names = chain([stem], (f"{stem}_{number}" for number in count(2)))
            name = next(name for name in names if name.lower() not in taken)
            taken.add(name.lower())
            check_free(out / name, parameters, overwrite or resume)
            jobs[real] = Job(path, out.absolute() / name, parameters, resume, overwrite)
    results = all_results_in(out)
    for job in jobs.values():
        check_apart(out, job.recording, parameters)
        check_apart(job.out, job.recording, parameters, results)
    return list(jobs.values())


def track_all(work: Sequence[Job], out: Path, processes: int = 1, dask: str | None = None) -> bool:
    """Whether every input was tracked. An interruption loses only the jobs that were running."""
    outcomes: dict[Job, Outcome] = {job: summary for job in work if (summary := job.finished())}
    kept, left = len(outcomes), [job for job in work if job not in outcomes]
    with ExitStack() as stack:
        if dask:
            running = _on_dask(left, stack.enter_context(_dask_client(dask)))
        else:
            Perception(
                work[0].parameters
            )  # refuses a bad target once, and compiles once for all the processes
            running = (
                _in_processes(left, processes) if processes > 1 else ((job, job.attempt()) for job in left)
            )
        stack.callback(running.close)
        if work[0].overwrite:
            clear(out, keep={job.out.name for job in work})
        _write_tables(out, work, outcomes)
        stack.callback(_write_tables, out, work, outcomes)
        for job, outcome in tqdm(
            running, total=len(work), initial=kept, unit=" inputs", leave=False, disable=None
        ):
            outcomes[job] = outcome
            tqdm.write(f"{job.out.name}: {_in_words(outcome)}")
    done = [outcome for outcome in outcomes.values() if isinstance(outcome, Summary)]
    blind = sum(not run.objects or any(one.standing for one in run.rejections) for run in done)
    doubt = f", not counting what was never modelled in {blind} of them" * bool(blind)
    verdicts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(run.verdict for run in done).items())
    click.echo(
        f"{len(done)} of {len(work)} inputs tracked{f' ({kept} kept from before)' * bool(kept)}; "
        f"lifts: {sum(len(summary.lifts) for summary in done)}{doubt}"
        f"{f'; verdicts: {verdicts}' * bool(done)}. See {out / LIFTS} and {out / RUNS}"
    )
    return len(done) == len(work)


def _in_words(outcome: Outcome) -> str:
    if isinstance(outcome, str):
        return f"FAILED: {outcome}"
    unmet = ", ".join(dict.fromkeys(one.target for one in outcome.rejections if one.standing))
    tracked = f"tracked in {outcome.frames_tracked} of {outcome.frames} frames; lifts: {len(outcome.lifts)}"
    seen = (tracked if outcome.objects else "nothing was modelled") + f"; not met: {unmet}" * bool(unmet)
    warnings = f"; warnings: {len(outcome.warnings)}" * bool(outcome.warnings)
    return f"{seen}{warnings}; verdict {outcome.verdict}: {outcome.verdict_reasons[0]}"


def _write_tables(out: Path, work: Sequence[Job], outcomes: dict[Job, Outcome]) -> None:
    rows, lifts = [], []
    for job in work:
        if isinstance(run := outcomes.get(job), Summary):
            share, dropped = round(run.frames_tracked / run.frames, 3), sum(run.frames_dropped.values())
            cells = ["done", share, len(run.lifts), "", run.frames, dropped, " | ".join(run.warnings)]
            verdict = [run.verdict, " | ".join(run.verdict_reasons)]
            lifts += run.lifts
        else:
            cells = ["pending" if run is None else "failed", "", "", run, "", "", ""]
            verdict = ["unsure", "the run did not finish"]
        rows.append([job.recording, *cells, job.out.name, *verdict])
    write_table(out / RUNS, _COLUMNS + _VERDICT_COLUMNS, rows)
    write_lifts(out, lifts)


def _in_processes(work: Sequence[Job], processes: int) -> Finishing:
    """A process that dies takes its pool with it, so the jobs that were running are tried again singly."""
    waiting, context = deque(work), multiprocessing.get_context("spawn")
    while waiting:
        running: dict[Future[Outcome], Job] = {}
        with ProcessPoolExecutor(processes, context, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
            try:
                while waiting or running:
                    while waiting and len(running) < processes:
                        running[pool.submit(waiting[0].attempt)] = waiting[0]
                        waiting.popleft()
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        outcome = future.result()
                        yield running.pop(future), outcome
            except BrokenProcessPool:
                pass
            except BaseException:
                for process in multiprocessing.active_children():
                    process.terminate()
                raise
        for job in running.values():
            if processes == 1:
                yield job, "the process that tracked it was killed or crashed"
            else:
                yield from ((job, outcome) for _, outcome in _in_processes([replace(job, resume=True)], 1))


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--dask needs Dask: run `pip install distributed`") from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error


def _on_dask(work: Sequence[Job], client: Any) -> Finishing:
    from distributed import as_completed

    jobs = {client.submit(_attempt_from, Path.cwd(), job, pure=False): job for job in work}
    for future in as_completed(jobs, loop=client.loop):
        try:
            outcome = future.result()
        except Exception as error:
            outcome = f"the cluster could not run it: {error!r}"
        yield jobs[future], outcome


def _attempt_from(folder: Path, job: Job) -> Outcome:
    """One job at a time in each worker, whose threads share a log and a working folder."""
    with _one_at_a_time:
        before = Path.cwd()
        os.chdir(folder)  # paths in the parameters may be relative
        try:
            return job.attempt()
        finally:
            os.chdir(before)
