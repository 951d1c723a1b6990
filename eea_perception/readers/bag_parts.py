"""The files that one recording was split into."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from ..errors import InputError

# `rosbag record --split` dates each part anew.
_PART = re.compile(r"(.*?)(?:\d{4}(?:-\d\d){5})?_(\d+)\.(?:bag|mcap|db3)(?:\.active|\.zstd)?", re.IGNORECASE)


def are_one_recording(files: Sequence[Path]) -> bool:
    """Whether these bag files, as `listed` gives them, are named as the parts of one."""
    parts = [part for file in files if (part := _PART.fullmatch(file.name))]
    in_turn = all(one[1] == other[1] and int(one[2]) < int(other[2]) for one, other in pairwise(parts))
    return len(files) == 1 or (len(parts) == len(files) and in_turn)


def check_parts(folder: Path, files: Sequence[Path]) -> None:
    """Refuses a folder of several recordings, and warns of parts that are missing."""
    metadata = folder / "metadata.yaml"
    if not files:
        raise InputError(f"{folder} has a metadata.yaml but no .mcap or .db3 file: copy the whole bag")
    if not metadata.exists() and not are_one_recording(files):
        raise InputError(
            f"{folder} holds several recordings: give each as an INPUT, as in {folder / '*'}{files[0].suffix}"
        )
    present = sorted(int(part[2]) for file in files if (part := _PART.fullmatch(file.name)))
    text = metadata.read_text(errors="replace") if metadata.exists() else ""
    # Only the metadata knows of parts after the last that is here.
    last = max(map(int, re.findall(r"_(\d+)\.(?:mcap|db3)", text)), default=-1)
    bounds = [-1, *present, last + 1] if present[1:] or (present and last > 0) else []
    holes = [(one + 1, other - 1) for one, other in pairwise(bounds) if other > one + 1]
    if holes:
        logging.getLogger(__name__).warning(
            "%s is a split bag with files missing (part %s), so what they held is not seen: copy them too",
            folder.name, ", ".join(f"{start} to {end}" if end > start else str(end) for start, end in holes),
        )  # fmt: skip
