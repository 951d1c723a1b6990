"""The folder of results: which files in it a run wrote, so that only those are ever replaced."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..parameters import Parameters
from .writing import as_text, held

FRAMES, EVENTS, LIFTS, SUMMARY, RUNS = "frames.jsonl", "events.jsonl", "lifts.csv", "summary.json", "runs.csv"
REPORT, PEAK, RUNS_PAGE = "report.html", "peak.jpg", "runs.html"
PEAK_MARK = b"eea_perception"  # its comment
_OPTIONAL = {REPORT: "report", PEAK: "report", "results.mcap": "mcap", "overlay.mp4": "video"}  # by parameter
_FOLDERS = ("urdf", "simulations")
# The name of each result and a sign near its start, both as regular expressions, in every release so far.
# The summary goes last, since it vouches for the files that have no sign.
_SIGNS = {
    r"urdf/objects?(_\d+)+\.urdf": rb"<!-- Solid, at",
    r"simulations/\d{3,}-(alone|(release|lift|push)-\d+)\.(json|gif)": rb'"format_version"|^GIF',
    r"results\.mcap|overlay\.mp4": rb"",
    r"report\.html": rb"<title>eea_perception(?! inspect)",
    r"peak\.jpg": PEAK_MARK,
    r"runs\.html": rb"<title>eea_perception runs",
    r"events\.jsonl": rb'"type":.*"onset":',
    r"frames\.jsonl": rb'"version":.*"frame":.*"stamp":',
    r"lifts\.csv": rb"input\W+object\W+onset",
    r"runs\.csv": rb"input\W+status\W+share_tracked",
    r"summary\.json": rb'"format_version":\s*\d+,\s*"status"',
}


def results_in(out: Path) -> list[Path]:
    """The files that a run wrote. Those of the runs of a batch are in `run_folders`."""
    return [path for path, ours in _named_as_results(out).items() if ours]


def all_results_in(out: Path) -> set[Path]:
    """The real paths of all that `clear` would remove."""
    return {path.resolve() for path in results_in(out)}.union(*map(all_results_in, run_folders(out)))


def check_free(out: Path, parameters: Parameters | None, overwrite: bool) -> None:
    """For a run with these parameters, or with None for the tables of a batch."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file: give a folder as OUT")
    for path in (path for path, ours in _named_as_results(out).items() if not ours):
        if _would_write(path, parameters):
            raise InputError(f"{path} is not from an earlier run: move it away, or choose another folder")
    if not overwrite and (found := results_in(out)):
        raise InputError(
            f"{out} already holds results ({found[-1].name}): choose another folder, or add --overwrite"
        )


def clear(out: Path, keep: Collection[str] = ()) -> None:
    """Remove results, with those of the runs that a runs.csv lists but for `keep`. Other files stay."""
    for folder in (folder for folder in run_folders(out) if folder.name not in keep):
        with held(folder):
            clear(folder)
        with suppress(OSError):
            folder.rmdir()
    for path in results_in(out):
        path.unlink()
        if path.parent != out:
            with suppress(OSError):
                path.parent.rmdir()


def run_folders(out: Path) -> list[Path]:
    if not (out / RUNS).is_file() or out / RUNS not in results_in(out):
        return []
    with (out / RUNS).open(newline="", encoding="utf-8-sig", errors="surrogateescape") as table:
        names = {as_text(row.get("folder")) for row in csv.DictReader(table)}
    return [
        folder
        for folder in out.iterdir()
        if as_text(folder.name) in names and folder.is_dir() and not folder.is_symlink()
    ]


def _named_as_results(out: Path) -> dict[Path, bool]:
    """Each with whether a run wrote it."""
    paths = [path for folder in (".", *_FOLDERS) for path in (out / folder).glob("*")]
    found = {
        path: _shows(path, sign)
        for name, sign in _SIGNS.items()
        for path in paths
        if re.fullmatch(name, path.relative_to(out).as_posix())
    }
    said = (out / SUMMARY).read_bytes() if found.get(out / SUMMARY) else b""
    for name, parameter in _OPTIONAL.items():
        if out / name in found:
            turned_off = re.search(rb'"%b":\s*false' % parameter.encode(), said)
            found[out / name] &= bool((said or found.get(out / FRAMES)) and not turned_off)
    return found


def _shows(path: Path, sign: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1000)
    return not start or bool(re.search(sign, start))  # a run that is killed leaves empty files


def _would_write(path: Path, parameters: Parameters | None) -> bool:
    if parameters is None:
        return path.name in (RUNS, RUNS_PAGE, LIFTS)
    if path.name in _OPTIONAL:
        return getattr(parameters, _OPTIONAL[path.name])
    return path.name in (FRAMES, EVENTS, LIFTS, SUMMARY) or path.suffix == ".urdf"
