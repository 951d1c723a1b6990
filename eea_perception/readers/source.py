"""What every kind of recording supplies: frames whose images are yet to be decoded."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from ..camera.assembly import Assembler, Viewpoint
from ..camera.topics import UNUSED_DEPTH
from ..errors import InputError
from ..robot.ignored import Posture
from ..robot.state import RobotState
from ..scene.geometry import Array

Picture = Callable[[], Array]  # decodes one image; may run in another thread


@dataclass(frozen=True, eq=False)
class Shot:
    viewpoint: Viewpoint
    images: tuple[Picture, ...]
    masks: tuple[Picture, ...] = ()
    depth: Picture | None = None
    ignore_masks: tuple[Picture, ...] = ()
    posture: Posture | None = None
    cut: bool = False


def warn_of_unused_depth(depth: object, cause: object) -> None:
    logging.getLogger(__name__).warning(UNUSED_DEPTH.format(depth, cause))


class Source(Protocol):
    assembler: Assembler
    length: int  # frames expected; 0 if not known
    description: str

    @property
    def robot_state(self) -> RobotState: ...

    def shots(self) -> Iterator[Shot | InputError]:
        """Each frame in turn, or why it cannot be used."""
