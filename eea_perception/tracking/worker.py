"""Where key frames are segmented: at once, or beside the tracker so that a live one never waits."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Answer = TypeVar("Answer")
_NICENESS = 5 * (sys.platform == "linux")  # so that images go first. Only there is it one thread's


class Worker:
    def __init__(self, live: bool) -> None:
        self.is_live = live
        self._thread = ThreadPoolExecutor(1, "key frames", os.nice, (_NICENESS,)) if live else None

    def submit(self, job: Callable[[], Answer], wait: bool = False) -> Future[Answer]:
        if self._thread and not wait:
            return self._thread.submit(job)
        done: Future[Answer] = Future()
        done.set_result(job())
        return done
