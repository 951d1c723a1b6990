"""urdf/: each object as it was last seen."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..parameters import Parameters
from ..physics.urdf import urdf_of
from ..scene.observation import Observation
from ..scene.structure import Structure
from .writing import write_whole

if TYPE_CHECKING:
    from ..perception import Result


class UrdfWriter:
    """Writes when an object or a joint is about to go, and at the end; so it holds one frame only."""

    def __init__(self, out: Path, parameters: Parameters) -> None:
        self._folder, self._density = Path(out) / "urdf", parameters.density
        self._folder.mkdir(parents=True, exist_ok=True)
        self._last: tuple[Observation, Structure] | None = None

    def add(self, result: Result) -> None:
        if self._last and not _present(self._last[1]) <= _present(result.structure):
            self.close()
        self._last = result.observation, result.structure

    def close(self) -> None:
        if self._last:
            for name, xml in urdf_of(*self._last, self._density).items():
                write_whole(self._folder / f"{name}.urdf", xml.encode())


def _present(structure: Structure) -> set[object]:
    objects = (thing.id for thing in structure.objects if thing.state != "lost")
    return {*objects, *(joint.objects for joint in structure.joints)}
