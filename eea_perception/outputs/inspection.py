"""The page of `eea inspect`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..parameters import Parameters
from ..perception import Perception
from ..readers.finding import recordings_in
from ..readers.inputs import open_recording
from .logged import warnings_into
from .page import legible, page_of
from .sources import check_apart
from .view import View, track_command, view_of
from .writing import write_whole

_MARK = b'<meta name="generator" content="eea inspect">'  # near the top of the page


@dataclass(frozen=True)
class Inspection:
    page: Path
    source: str  # the topics or files that were read
    view: View


def inspect_recording(recording: Path, out: Path, parameters: Parameters) -> Inspection:
    """Model the first frame of the first recording as `eea track` would. `out` is the page or its folder."""
    recording, page = recording.expanduser().absolute(), out.expanduser().absolute()
    if page.is_dir() or page.suffix.lower() not in (".html", ".htm"):
        page /= "inspect.html"
    _check_ours(page)
    check_apart(page, recording, parameters)
    warnings: list[str] = []
    recording = recordings_in(recording, parameters)[0]
    with warnings_into(warnings), open_recording(recording, parameters) as pairs:
        result = Perception(parameters).update(next(iter(pairs)))
    name = recording.resolve().stem
    view = view_of(result, track_command(recording, Path("out", name), parameters))
    data = {
        "title": legible(recording),
        "target": [*map(legible, parameters.target)],
        "warnings": warnings,
        "view": view,
    }
    _check_ours(page)  # the first look may have taken a minute
    page.parent.mkdir(parents=True, exist_ok=True)
    write_whole(page, page_of("inspect", data))
    return Inspection(page, pairs.description, view)


def _check_ours(page: Path) -> None:
    if page.is_file():
        with page.open("rb") as file:
            if _MARK in file.read(200):
                return
    taken = page.parent if page.parent.is_file() else page
    if os.path.lexists(taken):
        raise InputError(f"{taken} exists, and is not a page of `eea inspect`: choose another name with -o")
