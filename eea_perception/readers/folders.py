"""Files in the order that people number them, and files that are not really there."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

from ..errors import InputError

_POINTER = b"version https://git-lfs"


def listed(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """Frame 10 comes after frame 9, and 1.5 after 1.25. Hidden files, as macOS adds, are left out."""
    files = (path for path in folder.iterdir() if not path.name.startswith(".") and wanted(path))
    return sorted(files, key=_natural)


def _natural(path: Path) -> tuple[list[str | Decimal], str]:
    pieces = re.split(r"(\d+(?:\.\d+)?)", path.stem.lower())
    return [Decimal(piece) if n % 2 else piece for n, piece in enumerate(pieces)], path.name


def check_fetched(path: Path) -> None:
    """Refuse what a partial download or a clone without Git LFS leaves in a file's place."""
    if not path.exists():
        raise InputError(f"{path} is missing: download the whole data set")
    with path.open("rb") as file:
        if file.read(len(_POINTER)) == _POINTER:
            raise InputError(f"{path} is only a Git LFS pointer: run `git lfs pull` in its repository")
