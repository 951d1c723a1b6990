"""A private, headless pybullet world."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType
from typing import Any


@cache
def _pybullet() -> ModuleType:
    """pybullet, without the banner that its C code prints to stderr on import."""
    stderr = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
        try:
            import pybullet
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    return pybullet


class World:
    """Has pybullet's functions and constants, bound to a simulation of its own that ends with it."""

    def __init__(self) -> None:
        pybullet = _pybullet()
        self._client = pybullet.connect(pybullet.DIRECT)
        self.close: Callable[[], object] = weakref.finalize(self, pybullet.disconnect, self._client)

    def __getattr__(self, name: str) -> Any:
        found = getattr(_pybullet(), name)
        bound = partial(found, physicsClientId=self._client) if callable(found) else found
        setattr(self, name, bound)
        return bound

    def __enter__(self) -> World:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
