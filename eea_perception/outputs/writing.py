"""Writing that loses nothing: one writer to a folder, whole files, and tables that hold no formulas."""

from __future__ import annotations

import csv
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import InputError

FORMULA_STARTS = "=+-@\t\r"


@contextmanager
def held(folder: Path, wait: bool = False) -> Iterator[None]:
    """Have the folder to ourselves. One that had to be made is removed again if it stays empty.

    The lock is the kernel's, on the folder itself, so it leaves no file and ends with its process.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError as error:
                raise InputError(
                    f"another run is writing into {folder}: wait for it, or choose another folder"
                ) from error
            except OSError:  # some cluster file systems have no locks
                pass
        try:
            yield
        finally:
            with suppress(OSError):
                for path in made:
                    path.rmdir()


def write_whole(path: Path, data: bytes) -> None:
    """An interruption or a full disk leaves the old file or the new, never half of one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *(map(as_text, row) for row in rows)])
    write_whole(path, text.getvalue().encode(errors="surrogateescape"))


def as_text(cell: object) -> object:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    text = str(cell) if isinstance(cell, str | Path) else ""
    return f"'{text}" if text.lstrip(" ").startswith(tuple(FORMULA_STARTS)) else cell
