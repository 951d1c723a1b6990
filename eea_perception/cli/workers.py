"""Jobs run in this process, in several, or on a Dask cluster. A worker lasts, and so does what it loads."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2

from ..errors import InputError
from ..outputs.runs import Outcome
from ..perception import Perception
from .job import Job

Finishing = Generator[tuple[Job, Outcome], None, None]
_CONNECT_SECONDS = 10
_one_at_a_time = threading.Lock()


@contextmanager
def finishing(work: Sequence[Job], processes: int, dask: str | None) -> Iterator[Finishing]:
    """Each job as it ends. None starts until the first is asked for."""
    if dask:
        with _dask_client(dask) as client, closing(_on_dask(work, client)) as running:
            yield running
        return
    if work:
        Perception(work[0].parameters)  # refuses a bad target once, and compiles once for all the processes
    in_turn = ((job, job.attempt()) for job in work)
    with closing(_in_processes(work, processes) if processes > 1 and work[1:] else in_turn) as running:
        yield running


def _begin_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)  # as the segmenter has: the jobs fill the cores


def _in_processes(work: Sequence[Job], processes: int) -> Finishing:
    """A process that dies takes its pool with it, so the jobs that were running are tried again singly."""
    waiting, context = deque(work), multiprocessing.get_context("spawn")
    while waiting:
        running: dict[Future[Outcome], Job] = {}
        with ProcessPoolExecutor(processes, context, _begin_worker) as pool:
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
