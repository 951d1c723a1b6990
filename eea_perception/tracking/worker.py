"""Where key frames are segmented: at once, or beside the tracker so that a live one never waits."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import TypeVar

Answer = TypeVar("Answer")
_NICENESS = 5 * (sys.platform == "linux")  # so that images go first. Only there is it one thread's


class Worker:
    def __init__(self, live: bool) -> None:
        self.is_live = live
        self._thread = ThreadPoolExecutor(1, "key frames", os.nice, (_NICENESS,)) if live else None
        self._pause: tuple[Event, float] | None = None

    def submit(self, job: Callable[[], Answer], wait: bool = False) -> Future[Answer]:
        if self._thread and not wait:
            return self._thread.submit(self._run, job)
        done: Future[Answer] = Future()
        done.set_result(job())
        return done

    @contextmanager
    def paused(self, until: float) -> Iterator[None]:
        """Its Python stops at the next call, but not beyond that monotonic time. The network runs on.

        The tracker lets go of the interpreter lock in many short calls, and would wait for it after each.
        """
        self._pause = (over := Event()), until
        try:
            yield
        finally:
            self._pause = None
            over.set()

    def _run(self, job: Callable[[], Answer]) -> Answer:
        sys.setprofile(self._give_way)  # the one hook that reaches into all that a job calls
        try:
            return job()
        finally:
            sys.setprofile(None)

    def _give_way(self, *_: object) -> None:
        if (pause := self._pause) and (left := pause[1] - time.monotonic()) > 0:
            pause[0].wait(left)
