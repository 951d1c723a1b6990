"""What a batch came to: runs.csv, lifts.csv and runs.html."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from .out_folder import PEAK, REPORT, RUNS, RUNS_PAGE
from .page import legible, page_of
from .summary import FORMAT_VERSION, Summary, write_lifts
from .writing import write_table, write_whole

_COLUMNS = (
    *("input", "status", "share_tracked", "lifts", "error", "frames", "dropped", "warnings", "folder"),
    *("verdict", "verdict_reasons"),
)
Outcome = Summary | str  # or why there is none


class Run(NamedTuple):
    recording: Path
    folder: Path
    outcome: Outcome | None  # None while it is pending


def write_runs(out: Path, runs: Sequence[Run]) -> None:
    write_table(out / RUNS, _COLUMNS, map(_cells, runs))
    write_lifts(out, [lift for run in runs if isinstance(run.outcome, Summary) for lift in run.outcome.lifts])
    shared = Path(os.path.commonpath([run.recording.parent for run in runs]))
    data = {"version": FORMAT_VERSION, "title": legible(shared), "rows": [_row(run, shared) for run in runs]}
    write_whole(out / RUNS_PAGE, page_of("runs", data))


def _cells(run: Run) -> list[object]:
    if isinstance(done := run.outcome, Summary):
        share, dropped = round(done.frames_tracked / done.frames, 3), sum(done.frames_dropped.values())
        cells = ["done", share, len(done.lifts), "", done.frames, dropped, " | ".join(done.warnings)]
        verdict = [done.verdict, " | ".join(done.verdict_reasons)]
    else:
        cells = ["pending" if done is None else "failed", "", "", done, "", "", ""]
        verdict = ["unsure", "the run did not finish"]
    return [run.recording, *cells, run.folder.name, *verdict]


def _row(run: Run, shared: Path) -> dict[str, Any]:
    """Pictures are linked and not held, since there may be thousands."""
    name, path = legible(run.folder.name), legible(run.recording.relative_to(shared))
    row = {"name": name, "input": "" if path == name else path, "lifts": [], "warnings": []}
    if not isinstance(done := run.outcome, Summary):
        state = "pending" if done is None else "failed"
        return row | {"state": state, "reasons": [legible(done or "it has not been tracked")]}
    links = {
        key: f"{quote(os.fsencode(run.folder.name))}/{file}"
        for key, file in (("report", REPORT), ("picture", PEAK))
        if done.parameters.get("report") and (run.folder / file).exists()
    }
    told = {"state": done.verdict, "reasons": done.verdict_reasons, "warnings": done.warnings}
    measured = {"lifts": done.lifts, "tracked": done.frames_tracked / done.frames, "seconds": done.seconds}
    return {**row, **links, **told, **measured}
