"""What the package logs as warnings while it works, kept for the results."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from .page import legible

_MOST, _MOST_ALIKE = 50, 5  # alike but for their numbers, so that one trouble cannot crowd out the rest
_PACKAGE = logging.getLogger(__name__.partition(".")[0])  # which itself only tells of compiling and fetching


class Logged(logging.Handler):
    """`blinding` are those after which a lift may have gone unseen: log one with extra={"unsure": True}."""

    def __init__(self, warnings: list[str]) -> None:
        super().__init__(logging.WARNING)
        self.warnings = warnings
        self.blinding: list[str] = []
        self._kinds: Counter[str] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        text = legible(record.getMessage())
        kind = re.sub(r"[-+.\d]+", "", text)
        if record.name == _PACKAGE.name or text in self.warnings or self._kinds[kind] == _MOST_ALIKE:
            return
        if not self.blinding and (
            getattr(record, "unsure", False) or re.search("cut short|is damaged", text)
        ):
            self.blinding.append(text)
        if len(self.warnings) < _MOST:
            self._kinds[kind] += 1
            self.warnings.append(text)


@contextmanager
def warnings_into(warnings: list[str]) -> Iterator[Logged]:
    level, propagate, logged = _PACKAGE.level, _PACKAGE.propagate, Logged(warnings)
    if not _PACKAGE.isEnabledFor(logging.WARNING):  # a quiet program, or a Dask worker, stays quiet
        _PACKAGE.setLevel(logging.WARNING)
        _PACKAGE.propagate = False
    _PACKAGE.addHandler(logged)
    try:
        yield logged
    finally:
        _PACKAGE.removeHandler(logged)
        _PACKAGE.setLevel(level)
        _PACKAGE.propagate = propagate
