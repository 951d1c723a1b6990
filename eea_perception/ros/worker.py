"""The thread that works on frames, so that the executor can go on taking in messages meanwhile."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from rclpy.callback_groups import ReentrantCallbackGroup

BRIEF = 0.02  # seconds for which the executor waits for a job, rather than compete for the interpreter


class Worker(ReentrantCallbackGroup):
    """It is also the group of all callbacks but the intake, and holds them back while a job runs.

    So no timer or service ever meets a frame half done.
    """

    def __init__(self) -> None:
        super().__init__()
        self._thread = ThreadPoolExecutor(1, "eea-worker")
        self._job: Future[None] | None = None
        self.busy = False

    def can_execute(self, entity: object) -> bool:
        return not self.busy

    def start(self, job: Callable[[], None], wake: Callable[[], None]) -> None:
        """`wake` must rouse the executor, which is not waiting for what it holds back."""

        def work() -> None:
            try:
                job()
            finally:
                self.busy = False
                wake()

        self.busy = True
        self._job = self._thread.submit(work)
        wait([self._job], BRIEF)

    def finish(self) -> None:
        """Wait for the job in hand, and raise what it raised."""
        job, self._job = self._job, None
        if job:
            job.result()


WORKER = Worker()  # one for the process, since the nodes of `pipeline` call each other
