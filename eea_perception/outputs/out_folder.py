"""The folder of results: what is in it, and the care that one run's files are never mixed with another's."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError

FRAMES, EVENTS, LIFTS, SUMMARY, RUNS = "frames.jsonl", "events.jsonl", "lifts.csv", "summary.json", "runs.csv"
_FILES = (FRAMES, EVENTS, LIFTS, SUMMARY, RUNS, "report.html", "results.mcap", "overlay.mp4")
_IN_FOLDERS = ("urdf/*.urdf", "simulations/[0-9]*-*.json", "simulations/[0-9]*-*.gif")


def results_in(out: Path) -> list[Path]:
    return [
        path
        for path in (
            *(out / name for name in _FILES),
            *(path for pattern in _IN_FOLDERS for path in out.glob(pattern)),
        )
        if os.path.lexists(path)
    ]


def check_free(out: Path, overwrite: bool) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file: give a folder as OUT")
    if not overwrite and (found := results_in(out)):
        raise InputError(
            f"{out} already holds results ({found[0].name}): choose another folder, or add --overwrite"
        )


def clear(out: Path, keep: Collection[str] = ()) -> None:
    """Remove results, with those of the runs that a runs.csv lists but for `keep`. Other files stay."""
    for folder in (folder for folder in run_folders(out) if folder.name not in keep):
        clear(folder)
        with suppress(OSError):
            folder.rmdir()
    for path in results_in(out):
        path.unlink()
    for pattern in _IN_FOLDERS:
        with suppress(OSError):
            (out / pattern).parent.rmdir()


def run_folders(out: Path) -> list[Path]:
    if not (out / RUNS).is_file():
        return []
    with (out / RUNS).open(newline="", encoding="utf-8-sig", errors="surrogateescape") as table:
        names = {row.get("folder") for row in csv.DictReader(table)}
    return [
        folder
        for folder in out.iterdir()
        if folder.name in names and folder.is_dir() and not folder.is_symlink()
    ]


def write_whole(path: Path, data: bytes) -> None:
    """An interruption leaves the old file or the new, never half of one."""
    draft = path.with_name(f".{path.name}.part")
    draft.write_bytes(data)
    draft.replace(path)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    write_whole(path, text.getvalue().encode(errors="surrogateescape"))
