"""Files in the order that people number them."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path


def listed(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """Frame 10 comes after frame 9, and 1.5 after 1.25. Hidden files, as macOS adds, are left out."""
    files = (path for path in folder.iterdir() if not path.name.startswith(".") and wanted(path))
    return sorted(files, key=_natural)


def _natural(path: Path) -> tuple[list[str | Decimal], str]:
    pieces = re.split(r"(\d+(?:\.\d+)?)", path.stem.lower())
    return [Decimal(piece) if n % 2 else piece for n, piece in enumerate(pieces)], path.name
