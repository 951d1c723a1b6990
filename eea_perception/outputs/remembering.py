"""An object taken from a folder of results, for the library."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..messages.records import read_frames
from ..modeling.library import Remembered, remembered, save
from ..scene.geometry import inverse
from .simulation import scene_at
from .writing import held, write_whole


def remembered_from(out: str | Path, object_id: int | None, name: str) -> Remembered:
    """Its last shape, which is the best, turned as it was when it last rested."""
    scene = scene_at(out, showing=object_id)
    if not scene.metric:
        raise InputError(
            f"{out} comes from one camera, so its sizes are not known: track stereo or depth footage"
        )
    bodies = [body for body in scene.bodies if object_id in (None, body.id)]
    if len(bodies) > 1:
        choices = ", ".join(f"--object {body.id}" for body in bodies)
        raise InputError(f"{out} holds {len(bodies)} objects: choose one of {choices}")
    body = bodies[0]
    rested = None
    for record in read_frames(Path(out) / "frames.jsonl"):
        rested = next((one for one in record.objects if (one.id, one.state) == (body.id, "resting")), rested)
    return remembered(
        name, body.moved(rested.pose @ inverse(body.pose)).parts if rested else body.parts, scene.up
    )


def add_to_library(folder: Path, thing: Remembered, overwrite: bool) -> Path:
    """Only another object is replaced, and only by a whole file."""
    with TemporaryDirectory() as scratch, held(folder, wait=True):
        draft = save(scratch, thing)
        path = folder / draft.name
        if path.exists() and not all(key in path.read_bytes() for key in (b'"parts"', b'"shape"')):
            raise InputError(f"{path} exists, and is not a remembered object: choose another name")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists: choose another name, or replace it with --overwrite")
        write_whole(path, draft.read_bytes())
    return path
