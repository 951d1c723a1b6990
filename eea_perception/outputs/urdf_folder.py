"""urdf/: each object as it was last seen, but for those that became part of another."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..parameters import Parameters
from ..physics.urdf import urdf_of
from ..scene.observation import Observation
from ..scene.structure import Structure
from .roster import Roster
from .writing import write_whole

if TYPE_CHECKING:
    from ..perception import Result


class UrdfWriter:
    """Writes when an object or a joint is about to go, and at the end; so it holds one frame only."""

    def __init__(self, out: Path, parameters: Parameters) -> None:
        self._folder, self._density = Path(out) / "urdf", parameters.density
        self._folder.mkdir(parents=True, exist_ok=True)
        self._last: tuple[Observation, Structure] | None = None
        self._roster = Roster()
        self._written: set[str] = set()

    def add(self, result: Result) -> None:
        self._roster.add(result, 0.0)
        whole = tuple(thing for thing in result.structure.objects if thing.id not in self._roster.incomplete)
        structure = Structure(whole, result.structure.joints)
        if self._last and not _present(self._last[1]) <= _present(structure):
            self._write()
        self._last = result.observation, structure

    def close(self) -> None:
        self._write()

    def _write(self) -> None:
        models = urdf_of(*self._last, self._density) if self._last else {}
        self._written |= models.keys()
        merged = {str(one.object) for one in self._roster.departures.values() if one.cause == "merged"}
        for name in list(self._written):
            path = self._folder / f"{name}.urdf"
            if merged.intersection(name.split("_")):  # its parts are in the file of the whole
                self._written.remove(name)
                path.unlink(missing_ok=True)
            elif name in models:
                write_whole(path, models[name].encode())


def _present(structure: Structure) -> set[object]:
    objects = (thing.id for thing in structure.objects if thing.state != "lost")
    return {*objects, *(joint.objects for joint in structure.joints)}
