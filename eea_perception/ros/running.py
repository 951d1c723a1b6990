"""The life of a process that holds nodes: its DDS profile, its log, and a clean end at any time."""

from __future__ import annotations

import faulthandler
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from importlib.util import find_spec
from typing import TYPE_CHECKING
from weakref import WeakSet

from ..errors import InputError
from .environment import BAD_INPUT, dds_profile_in_force

if TYPE_CHECKING:
    from .node import EeaNode

GRACE = 1.0  # seconds that work in hand gets to finish after a signal
FROZEN = 30.0  # seconds
TURN = 0.0002  # seconds for which a key frame may keep the interpreter from the tracker
_STDERR = 2  # the descriptor, since the working thread may have redirected sys.stderr
live_nodes: WeakSet[EeaNode] = WeakSet()  # each adds itself, so that one still being made is ended too


def missing_package() -> str | None:
    """Of those of ROS without which no node runs."""
    return next((name for name in ("rclpy", "tf2_msgs") if not find_spec(name)), None)


def run(make_nodes: Callable[[], Sequence[EeaNode]]) -> None:
    """Spin the nodes until a signal comes or the first one's script ends.

    They work in a second thread, so that a signal is answered even in the middle of a fit or a compilation.
    The handlers only set a flag, since under launch Ctrl-C arrives twice.
    """
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    if missing := missing_package():
        sys.exit(f"{missing} cannot be imported: source ROS 2 first, or use `eea track`, which needs no ROS")
    sys.setswitchinterval(TURN)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads only slow tiny matrices, and spin
    outcome: Future[None] = Future()

    def work() -> None:
        try:
            _spin(make_nodes, signals)
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    while not signals and not outcome.done():
        # Fast DDS can block for good, with the interpreter lock held, on shared memory that a killed process
        # left locked. This timer needs no lock, and ends the process so that launch can start it again.
        faulthandler.dump_traceback_later(FROZEN, exit=True, file=_STDERR)
        wait([outcome], 0.25)
    faulthandler.cancel_dump_traceback_later()
    if not wait([outcome], GRACE).done:
        _abandon()
    if isinstance(error := outcome.exception(), InputError):
        logging.getLogger("eea_perception").error("%s", error)
        sys.exit(BAD_INPUT)
    outcome.result()


def _spin(make_nodes: Callable[[], Sequence[EeaNode]], signals: list[int]) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from .node import forward_log
    from .worker import WORKER

    forward_log()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS cannot start: {' '.join(str(error).split())}") from error
    executor = SingleThreadedExecutor()
    try:
        with dds_profile_in_force():
            nodes = make_nodes()
        for node in nodes:
            executor.add_node(node)
        gc.freeze()  # a full collection of what the libraries hold would take several frames' time
        for seconds in nodes[0].script():
            if signals:
                break
            executor.spin_once(timeout_sec=seconds)
        WORKER.finish()
    finally:
        executor.shutdown()
        for node in live_nodes:
            node.destroy_node()
        rclpy.shutdown()


def _abandon() -> None:
    """Leave in the middle of a long computation, but tell the other nodes and free the shared memory."""
    try:
        for node in live_nodes:
            node.destroy_node()
    finally:
        sys.stdout.flush()
        os._exit(0)
