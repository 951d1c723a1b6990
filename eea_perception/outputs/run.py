"""One recording through perception into one folder of results."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import msgspec

from ..parameters import Parameters
from ..perception import Perception, Result
from ..readers.inputs import open_recording
from .lines import LineWriter, Tally
from .logged import warnings_into
from .out_folder import all_results_in, check_free, clear
from .sources import check_apart, fingerprints
from .summary import Summary, write_lifts, write_summary
from .urdf_folder import UrdfWriter
from .writing import held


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
    """Track one recording or episode. Nothing in `out` is touched until the first frame is tracked."""
    path, out, parameters = (
        Path(recording).expanduser().absolute(),
        Path(out).expanduser(),
        parameters or Parameters(),
    )
    check_apart(out, path, parameters, all_results_in(out))
    summary = Summary(input=str(path), parameters=plain_parameters(parameters))
    summary.verdict_reasons = ["the run is under way, or was killed"]
    with held(out), warnings_into(summary.warnings) as logged:
        check_free(out, parameters, overwrite)
        with open_recording(recording, parameters) as pairs:
            summary.source, summary.fingerprints = pairs.description, fingerprints(path, parameters)
            stream = iter(pairs)
            first = next(stream)  # sets the decoder going while the kernels load
            results: Iterator[Result] = map(Perception(parameters).update, chain([first], stream))
            results = chain([next(results)], results)
            clear(out)
            with _writing(out, parameters, summary, pairs.dropped, logged.blinding) as sinks:
                for result in (
                    _with_bar(results, pairs.length) if progress and sys.stderr.isatty() else results
                ):
                    for sink in sinks:
                        sink.add(result)
    return summary


def plain_parameters(parameters: Parameters) -> dict[str, Any]:
    """As summary.json holds them."""
    return msgspec.json.decode(msgspec.json.encode(parameters))


def _with_bar(results: Iterator[Result], length: int) -> Iterator[Result]:
    from tqdm import tqdm

    yield from tqdm(results, total=length or None, unit=" frames", leave=False)


@contextmanager
def _writing(
    out: Path, parameters: Parameters, summary: Summary, dropped: Mapping[str, int], doubts: Sequence[str]
) -> Iterator[list[Sink]]:
    """However the run ends, the files are closed, and the report and the summary say how it ended."""
    tally, reports = Tally(summary), []
    if parameters.report:
        from .report import ReportWriter

        reports.append(ReportWriter(out, parameters, summary))
    lines = LineWriter(out, parameters)  # fails if a run on another machine has just taken the folder
    try:
        with ExitStack() as stack:
            sinks: list[Sink] = [stack.enter_context(closing(lines)), tally, *reports]
            write_summary(out, summary)
            write_lifts(out, ())
            yield sinks + [
                stack.enter_context(closing(make(out, parameters))) for make in _writers(parameters)
            ]
        summary.status = "done"
    except BaseException as error:
        summary.stop(error)
        raise
    finally:
        try:
            summary.frames_dropped = dict(dropped)
            tally.close(doubts)
            for report in reports:
                report.close()
        except BaseException as error:
            summary.stop(error)
            raise
        finally:
            write_summary(out, summary)


def _writers(parameters: Parameters) -> Iterator[Any]:
    yield UrdfWriter
    if parameters.report:
        from .peak import PeakWriter

        yield PeakWriter
    if parameters.mcap:
        from .replay import ReplayWriter

        yield ReplayWriter
    if parameters.video:
        from .video_out import VideoWriter

        yield VideoWriter
