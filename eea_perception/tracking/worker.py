"""Where key frames are segmented: at once, or beside the tracker so that a live one never waits."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

Answer = TypeVar("Answer")
_NICENESS = 5 * (sys.platform == "linux")  # so that images go first. Only there is it one thread's


class Worker:
    def __init__(self, live: bool) -> None:
        self.is_live = live
        self._thread = ThreadPoolExecutor(1, "key frames", os.nice, (_NICENESS,)) if live else None
        self._resumed, self._paused_until = Event(), 0.0

    def submit(self, job: Callable[[], Answer], wait: bool = False) -> Future[Answer]:
        if self._thread and not wait:
            return self._thread.submit(self._run, job)
        done: Future[Answer] = Future()
        done.set_result(job())
        return done

    def pause(self, until: float) -> None:
        """Its Python stops at the next call, until `resume` or that monotonic time. The network runs on.

        The tracker lets go of the interpreter lock in many short calls, and would wait for it after each.
        """
        self._resumed.clear()
        self._paused_until = max(self._paused_until, until)

    def resume(self) -> None:
        self._paused_until = 0.0
        self._resumed.set()

    def _run(self, job: Callable[[], Answer]) -> Answer:
        sys.setprofile(self._give_way)  # the one hook that reaches into all that a job calls
        try:
            return job()
        finally:
            sys.setprofile(None)

    def _give_way(self, *_: object) -> None:
        if self._paused_until and (left := self._paused_until - time.monotonic()) > 0:
            self._resumed.wait(left)
