"""The solids of a URDF as triangles, and where its mesh files are."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from ..scene.geometry import Array

_MOST_TRIANGLES = 5000  # of one solid: the renderer's time goes with their number
_FINEST = 0.001  # metres


class Solid(NamedTuple):
    form: Path | str  # a mesh file, or the name of a primitive
    size: Array  # a mesh's scale, a box's sides, or a radius and maybe a length
    origin: Array  # the link from the solid

    def triangles(self) -> tuple[Array, Array]:
        """Vertices in the link's frame, and faces. pybullet itself reads no ASCII STL, and prints."""
        import trimesh

        mesh: Any
        if isinstance(self.form, Path):
            scene = trimesh.load_scene(self.form, skip_materials=True, process=False)
            mesh = (scene.convert_units("meters") if scene.units else scene).to_mesh().apply_scale(self.size)
        elif self.form == "box":
            mesh = trimesh.creation.box(self.size)
        elif self.form == "sphere":
            mesh = trimesh.creation.icosphere(radius=self.size[0])
        else:
            mesh = getattr(trimesh.creation, self.form)(radius=self.size[0], height=self.size[1])
        if not len(mesh.faces) or not np.isfinite(mesh.vertices).all():
            raise ValueError("it holds no usable triangles")
        return _coarsened(np.array(mesh.apply_transform(self.origin).vertices), np.array(mesh.faces))


def find_mesh(address: str, folder: Path) -> Path | None:
    """An installed package comes before one that lies round the folder."""
    scheme, _, name = address.rpartition("://")
    places = [] if scheme == "package" else [folder / name, folder / unquote(name)]
    if scheme in ("package", "model") or "/share/" in name:
        name = name if scheme == "package" else name.rpartition("/share/")[2]  # as installed elsewhere
        package, _, rest = name.partition("/")
        near, sources = [folder, *folder.parents][:4], _paths("ROS_PACKAGE_PATH")
        roots = [*(prefix / "share" for prefix in _paths("AMENT_PREFIX_PATH")), *sources, *near]
        own = [*(source for source in sources if source.name == package), *near]
        places += [*(root / name for root in roots), *(home / rest for home in own)]
    return next(filter(os.path.isfile, places), None)  # Path.is_file raises in another user's home


def _paths(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _coarsened(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Merge the vertices in each cell of a grid, of the finest that leaves few enough triangles."""
    cell = _FINEST
    while len(faces) > _MOST_TRIANGLES:
        cells = (vertices // cell).astype(np.int64) @ (1, 1 << 20, 1 << 40)
        _, merged, counts = np.unique(cells, return_inverse=True, return_counts=True)
        vertices = np.column_stack([np.bincount(merged, axis) for axis in vertices.T]) / counts[:, None]
        faces = merged[faces]
        faces, cell = faces[(faces != np.roll(faces, 1, 1)).all(1)], 1.4 * cell
    used, corners = np.unique(faces, return_inverse=True)
    return vertices[used], corners.reshape(-1, 3)
