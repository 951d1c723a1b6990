"""One recording through perception into one folder of results."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import msgspec

from ..errors import InputError
from ..parameters import Parameters
from ..perception import Perception, Result
from ..readers.inputs import open_recording
from .lines import LineWriter, Tally
from .out_folder import check_free, clear, results_in
from .summary import Summary, write_summary
from .urdf_folder import UrdfWriter

_MOST_WARNINGS = 50


class Sink(Protocol):
    def add(self, result: Result) -> None: ...

    def close(self) -> None: ...


def track_recording(
    recording: str | Path,
    out: str | Path,
    parameters: Parameters | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Summary:
    """Track a bag, video, image or folder. `out` is not touched until the first frame is tracked."""
    path, out, parameters = (
        Path(recording).expanduser().absolute(),
        Path(out).expanduser(),
        parameters or Parameters(),
    )
    check_free(out, overwrite)
    if path.resolve() in [file.resolve() for file in results_in(out)]:
        raise InputError(f"{recording} is one of the results in {out}: choose another folder")
    summary = Summary(input=str(path), parameters=plain_parameters(parameters))
    with warnings_into(summary.warnings), open_recording(recording, parameters) as pairs:
        summary.source = pairs.description
        stream = iter(pairs)
        first = next(stream)  # sets the decoder going while the kernels load
        results: Iterator[Result] = map(Perception(parameters).update, chain([first], stream))
        results = chain([next(results)], results)
        if overwrite:
            clear(out)
        out.mkdir(parents=True, exist_ok=True)
        with _writing(out, parameters, summary) as sinks:
            for result in _with_bar(results, pairs.length) if progress and sys.stderr.isatty() else results:
                for sink in sinks:
                    sink.add(result)
            summary.frames_dropped = dict(pairs.dropped)
    return summary


def plain_parameters(parameters: Parameters) -> dict[str, Any]:
    """As summary.json holds them."""
    return msgspec.json.decode(msgspec.json.encode(parameters))


def _with_bar(results: Iterator[Result], length: int) -> Iterator[Result]:
    from tqdm import tqdm

    yield from tqdm(results, total=length or None, unit=" frames", leave=False)


@contextmanager
def _writing(out: Path, parameters: Parameters, summary: Summary) -> Iterator[list[Sink]]:
    """However the run ends, the files are closed and the summary says how it ended."""
    lines = LineWriter(out, parameters)  # fails if another run has just taken the folder
    write_summary(out, summary)
    writers = _writers(parameters, Path(summary.input))
    try:
        with ExitStack() as stack:
            sinks: list[Sink] = [stack.enter_context(closing(sink)) for sink in (lines, Tally(summary))]
            sinks += [stack.enter_context(closing(make(out, parameters))) for make in writers]
            yield sinks
        summary.status = "done"
    except BaseException as error:
        summary.status = "failed" if isinstance(error, Exception) else "interrupted"
        raise
    finally:
        write_summary(out, summary)


def _writers(parameters: Parameters, recording: Path) -> Iterator[Any]:
    yield UrdfWriter
    if parameters.report:
        from .report import ReportWriter

        yield partial(ReportWriter, recording=recording)
    if parameters.mcap:
        from .replay import ReplayWriter

        yield ReplayWriter
    if parameters.video:
        from .video_out import VideoWriter

        yield VideoWriter


@contextmanager
def warnings_into(warnings: list[str]) -> Iterator[None]:
    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (
                len(warnings) < _MOST_WARNINGS and record.name != package.name
            ):  # which only tells of compiling
                warnings.append(record.getMessage())

    package, keeper = logging.getLogger(__name__.partition(".")[0]), Keeper(logging.WARNING)
    package.addHandler(keeper)
    try:
        yield
    finally:
        package.removeHandler(keeper)
