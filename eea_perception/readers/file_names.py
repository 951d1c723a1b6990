"""What the names of image files say: which camera took each, when, and which go together."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from math import gcd
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from ..camera.pairing import Pairer
from ..errors import InputError

# The first that fits, since right_color.png is not the left.
_VIEWS = {
    "depth": {"depth"},
    "right": {"right", "r", "cam1"},
    "left": {"left", "l", "cam0", "color", "colour", "rgb"},
}
_DATE = re.compile(r"(?<!\d)20\d\d[-_]?[01]\d[-_]?[0-3]\d[-_T ]?[0-2]\d(?:[-_:.]?[0-5]\d){2}")
_SECONDS_AND_NANOSECONDS = re.compile(r"(?<!\d)(\d{10})[-_](\d{9})(?!\d)")
_EPOCH = 10**9  # no counter gets this far
_SHORTEST_STEP = Decimal("0.002")  # seconds. A stamp's unit is the one that gives 0.5 to 500 frames a second

logger = logging.getLogger(__name__)


class Numbering(NamedTuple):
    numbers: list[float]  # of each file, rising
    are_stamps: bool  # in seconds; otherwise they count frames


def views_among(files: Sequence[Path]) -> dict[str, list[Path]]:
    """`left`, with `right` or `depth`, if one folder mixes them; otherwise nothing."""
    views: dict[str, list[Path]] = {}
    for file in files:
        words = {word.lower() for word in re.findall(r"cam[01](?!\d)|[A-Z]?[a-z]+|[A-Z]+", file.stem)}
        if view := next((view for view, names in _VIEWS.items() if names & words), None):
            views.setdefault(view, []).append(file)
    return views if "left" in views and len(views) > 1 else {}


def numbering_of(files: Sequence[Path]) -> Numbering | None:
    """By the number that rises from name to name, a stamp rather than a counter."""
    if len({tuple(_DATE.findall(file.stem)) for file in files}) > 1:  # its digits do not count in tens
        return None
    stems = (_SECONDS_AND_NANOSECONDS.sub(r"\1.\2", file.stem) for file in files)
    rows = [[Decimal(word) for word in re.findall(r"\d+(?:\.\d+)?", stem)] for stem in stems]
    rising = [column for column in zip(*rows, strict=False) if all(a < b for a, b in pairwise(column))]
    if not rising:
        return None
    if len(files) == 1:
        return Numbering([float(rising[-1][0])], False) if rising[-1][0] < _EPOCH else None
    numbers = max(rising, key=lambda column: column[-1] - column[0])
    steps = [b - a for a, b in pairwise(numbers)]
    step = median_low(steps)
    if step < _SHORTEST_STEP:  # the dot is no decimal point
        return None
    if any(number % 1 for number in numbers) or numbers[0] >= _EPOCH or _is_a_clock(list(map(int, steps))):
        unit = next((10**n for n in (0, 3, 6) if step < _SHORTEST_STEP * 10 ** (n + 3)), 10**9)
        unit = 1 if _EPOCH <= numbers[0] < 10 * _EPOCH and step < 100 else unit  # a time lapse
        return Numbering([float(number / unit) for number in numbers], True)
    return Numbering([float(number) for number in numbers], False)


def _is_a_clock(steps: list[int]) -> bool:
    """Every third frame steps by threes; milliseconds step by 33 and 34, and finer units by thousands."""
    usual = median_low(steps)
    steady = 2 * sum(abs(step / usual - 1) < 0.15 for step in steps) > len(steps)
    return usual >= 1000 or (usual >= 10 and steady and gcd(*steps) == 1)


def stamps_of(files: Sequence[Path], fps: float, default_fps: float) -> list[float]:
    """An `fps` that was given sets the pace even of stamps. Frames that are missing keep their place."""
    numbers, are_stamps = numbering_of(files) or Numbering(list(range(len(files))), False)
    if are_stamps and not fps:
        return numbers
    frame = median_low(b - a for a, b in pairwise(numbers)) if are_stamps else 1
    return [(number - numbers[0]) / frame / (fps or default_fps) for number in numbers]


def skews_of(files: Sequence[Path], others: Sequence[Path | None]) -> list[float]:
    """How much later each file's partner is stamped; zero where that is not known."""
    paired = [(file, other) for file, other in zip(files, others, strict=True) if other]
    own, theirs = (numbering_of([pair[side] for pair in paired]) for side in (0, 1))
    if not (own and theirs and own.are_stamps and theirs.are_stamps):
        return [0.0] * len(files)
    skews = (b - a for a, b in zip(own.numbers, theirs.numbers, strict=True))
    return [next(skews) if other else 0.0 for other in others]


def partners(files: Sequence[Path], others: Sequence[Path], max_skew: float) -> list[Path | None]:
    """For each file, the other with the same stamp, number or name; failing that, in the same place."""
    own, theirs = numbering_of(files), numbering_of(others)
    both = " and ".join(str(path) for path in (*files[:1], others[0]))
    keys: list[Sequence[object]] = [[file.stem for file in side] for side in (files, others)]
    if own and theirs and own.are_stamps and theirs.are_stamps:
        return [None if n is None else others[n] for n in _by_stamp(own, theirs, max_skew, both)]
    if own and theirs and not (own.are_stamps or theirs.are_stamps):
        offset = _offset(own.numbers, theirs.numbers, both)
        keys = [own.numbers, [number - offset for number in theirs.numbers]]
    by_key = dict(zip(keys[1], others, strict=True))
    matched = [by_key.get(key) for key in keys[0]]
    if 2 * len(set(matched) - {None}) > min(len(files), len(others)):
        return matched
    if len(files) != len(others):
        raise InputError(
            f"{files[0].parent} has {len(files)} images and {others[0].parent} has {len(others)}, and their "
            "names do not say which go together: give partners the same name"
        )
    return list(others)


def _by_stamp(own: Numbering, theirs: Numbering, max_skew: float, both: str) -> list[int | None]:
    pairer: Pairer[int] = Pairer(2, max_skew)
    in_time = sorted(
        (t, side, n) for side, one in enumerate((own, theirs)) for n, t in enumerate(one.numbers)
    )
    pairs = [pair for stamp, side, n in in_time for pair in pairer.add(side, stamp, n)] + pairer.flush()
    if not pairs:
        raise InputError(
            f"the stamps in the names of {both} and the rest are {1e3 * pairer.skew():+.1f} ms apart, beyond "
            f"`max_skew` ({max_skew:g} s): synchronise the cameras, raise it, or give partners the same name"
        )
    partner = {pair[0]: pair[1] for pair in pairs}
    return [partner.get(n) for n in range(len(own.numbers))]


def _offset(own: list[float], theirs: list[float], both: str) -> float:
    """Two counters that start and end the same way apart are each camera's own."""
    start, end = theirs[0] - own[0], theirs[-1] - own[-1]
    if start * end > 0:
        logger.warning(
            "The counters of %s start %d apart, and the files are paired %s, which may be wrong: give "
            "partners the same number",
            both, abs(start), "from the first of each" if start == end else "by number",
        )  # fmt: skip
    return start if start == end else 0
