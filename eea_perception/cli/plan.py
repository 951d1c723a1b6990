"""From what was given as INPUT to a job and a folder for each recording."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from ..outputs.out_folder import (
    FRAMES,
    LIFTS,
    RUNS,
    RUNS_PAGE,
    all_results_in,
    check_free,
    results_in,
    run_folders,
)
from ..outputs.sources import check_apart
from ..outputs.summary import read_summary
from ..outputs.writing import FORMULA_STARTS
from ..parameters import Parameters
from ..readers.finding import recordings_in
from .input_table import is_table, read_table
from .job import Job


def recordings_of(inputs: Sequence[Path], parameters: Parameters) -> dict[Path, Parameters]:
    """Each once, with its own parameters. A table's row for a recording beats one for its folder."""
    rows = [row for path in inputs for row in (read_table(path).items() if is_table(path) else [(path, {})])]
    found = [(path, recordings_in(path, replace(parameters, **values)), values) for path, values in rows]
    named: dict[Path, Path] = {}  # by real path
    for recording in (recording for _, recordings, _ in found for recording in recordings):
        named.setdefault(recording.resolve(), recording.absolute())
    own: dict[Path, dict[str, Any]] = {real: {} for real in named}
    for _, recordings, values in sorted(found, key=lambda row: len(row[0].resolve().parts)):
        for recording in recordings if values else ():
            own[recording.resolve()] |= values
    return {path: replace(parameters, **own[real]) for real, path in named.items()}


def plan(wanted: Mapping[Path, Parameters], inputs: Sequence[Path], template: Job) -> list[Job]:
    """The template has OUT and the options. On resuming, earlier runs keep their folders and rows."""
    out, resume, overwrite = template.out, template.resume, template.overwrite
    check_free(out, None, overwrite or (resume and not (out / FRAMES).exists()))
    fresh = {
        path.resolve(): replace(template, recording=path, parameters=own) for path, own in wanted.items()
    }
    jobs: dict[Path, Job] = {}
    earlier_folders = sorted(run_folders(out)) if resume else []
    for folder in earlier_folders:
        if earlier := read_summary(folder):
            real = Path(earlier.input).resolve()
            job = replace(fresh.get(real, template), recording=Path(earlier.input), out=folder.absolute())
            if real in fresh or job.finished():
                jobs[real] = job
    taken = {
        RUNS,
        RUNS_PAGE,
        LIFTS,
        "urdf",
        *(one.name.lower() for one in earlier_folders if results_in(one)),
    }
    stems = Counter(path.stem for path in wanted)
    for real, job in fresh.items():
        if real not in jobs:
            name = _free_name(job.recording, stems, taken)
            taken.add(name.lower())
            check_free(out / name, job.parameters, overwrite or resume)
            jobs[real] = replace(job, out=out.absolute() / name)
    results = all_results_in(out)
    for path in inputs:
        check_apart(out, path, template.parameters, results)
    for job in jobs.values():
        check_apart(out, job.recording, job.parameters)
        check_apart(job.out, job.recording, job.parameters, results)
    return list(jobs.values())


def _free_name(path: Path, stems: Counter[str], taken: set[str]) -> str:
    stem = path.stem if stems[path.stem] == 1 else f"{path.parent.name}_{path.stem}"
    stem = stem.lstrip(f". {FORMULA_STARTS}") or path.resolve().name.lstrip(FORMULA_STARTS) or "input"
    names = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(name for name in names if name.lower() not in taken)
