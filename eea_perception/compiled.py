"""How kernels are compiled, and where the machine code is kept between runs."""

from __future__ import annotations

import hashlib
import logging
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from .errors import InputError

try:
    import numba
    from numba.core import event
except AttributeError as error:
    raise InputError(
        f"numba cannot be imported ({error}), as happens beside an old coverage package: "
        "run `pip install --upgrade coverage`"
    ) from error

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything but the assumption that no value is infinite or NaN.
_FAST_MATH = {"reassoc", "contract", "arcp", "afn", "nsz"}
plain: Any = numba.int64  # round a constant argument, so that the kernel called is not compiled anew for it
_digests: dict[str, str] = {}
_only_loading = ContextVar("only_loading", default=False)


@cache
def cache_folder() -> Path:
    """The user's cache, or a private temporary one where that cannot be written."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache / "eea_perception")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.mkdtemp(prefix="eea_perception-"))
    return folder


def _digest(function: Callable[..., Any]) -> str:
    """Names a module's source with what numba does not watch: the kernels it imports, and this file."""
    module = function.__module__
    if module not in _digests:
        called = {v.__module__ for v in function.__globals__.values() if numba.extending.is_jitted(v)}
        sources = Path(function.__code__.co_filename).read_text() + "".join(
            _digests[m] for m in sorted(called)
        )
        _digests[module] = hashlib.sha256(sources.encode() + Path(__file__).read_bytes()).hexdigest()[:12]
    return _digests[module]


class _NotCachedError(Exception):
    pass


def load_kernels(use: Callable[..., None], *arguments: object) -> None:
    """Call a function that uses kernels. If they are not yet compiled, have another process do that first.

    Kernels fresh from the compiler round differently from loaded ones, which would make the first run's
    result differ from later ones. The compiler also keeps 150 MB.
    """
    token = _only_loading.set(True)
    try:
        return use(*arguments)
    except _NotCachedError:
        _announcer.announce()
    finally:
        _only_loading.reset(token)
    call = "import pickle, sys; use, arguments = pickle.load(sys.stdin.buffer); use(*arguments)"
    shared = {"NUMBA_CACHE_DIR": str(cache_folder()), "PYTHONPATH": os.pathsep.join(sys.path)}
    job = pickle.dumps((use, arguments))
    subprocess.run(
        [sys.executable, "-c", call], input=job, env=os.environ | shared, stderr=subprocess.DEVNULL
    )
    return use(*arguments)


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder() / _digest(function))
    try:
        compiled: Any = numba.njit(fastmath=_FAST_MATH, error_model="numpy", cache=True)(function)
    finally:
        config.CACHE_DIR = usual  # other programs' kernels stay where they were
    return compiled


def inlined(function: Function) -> Function:
    """A small piece of other kernels, merged into them so that their loops still vectorise."""
    _digest(function)
    compiled: Any = numba.njit(fastmath=_FAST_MATH, error_model="numpy", forceinline=True)(function)
    return compiled


class _Announcer(event.Listener):
    """Says once why the first start is slow, and stops a compilation where kernels are only to be loaded."""

    announced = False

    def announce(self) -> None:
        if not self.announced:
            self.announced = True
            logging.getLogger(__package__).warning(
                "Compiling the kernels for this machine: under a minute, once. They are kept in %s",
                cache_folder(),
            )

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.__module__.startswith(__package__):
            if _only_loading.get() and dispatcher.stats.cache_path:
                raise _NotCachedError
            self.announce()

    def on_end(self, ended: event.Event) -> None:
        pass


_announcer = _Announcer()
event.register("numba:compile", _announcer)
