"""The two papers' methods, in the form that the Modeler runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Literal

import numpy as np

from ..camera.rig import StereoPair, pinhole_rig
from ..evolution.kaipa.choosers import Chooser
from ..papers.kaipa.method import KaipaMethod
from ..papers.lindblad.method import LindbladMethod
from ..parameters import Parameters
from ..scene.geometry import Plane
from ..scene.observation import Setting


def paper_method(
    parameters: Parameters, ids: Iterator[int] | None = None, chooser: Chooser | None = None
) -> KaipaMethod | LindbladMethod:
    """The method that the parameters name, with its kernels ready.

    `ids` numbers its groups and parts, and `chooser` picks the pixels of kaipa2009.
    """
    method = _made(parameters, ids or count(1), chooser)
    _warm_up(parameters.method)
    return method


def _made(
    parameters: Parameters, ids: Iterator[int], chooser: Chooser | None
) -> KaipaMethod | LindbladMethod:
    if parameters.method == "kaipa2009":
        return KaipaMethod(parameters, ids, chooser)
    return LindbladMethod(parameters, ids)


@cache
def _warm_up(method: Literal["fast", "kaipa2009", "lindblad2002"]) -> None:
    """Model a dark square for a moment, so that no real frame pays for compilation."""
    images = np.full((2, 12, 16, 3), 255, np.uint8)
    images[0, 4:8, 7:11] = images[1, 4:8, 5:9] = 0
    up = np.array((0.0, -1.0, 0.0))
    brief = Parameters(target=("dark",), kaipa_buffer=40, kaipa_first_cycles=1, lindblad_renderings=1)
    pair = StereoPair(0.0, tuple(images), pinhole_rig(16, 12, 16, 0.1))
    _made(replace(brief, method=method), count(1), None).update(
        pair, Setting(up, "level", Plane(up, -0.2), True)
    )
