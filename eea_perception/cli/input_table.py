"""A CSV file of inputs, each with parameters of its own, as people and spreadsheets save it."""

from __future__ import annotations

import csv
import difflib
import io
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..parameters.loading import load_parameters, read_text
from ..parameters.reference import declarations
from ..readers.lerobot import is_data_set
from ..segmentation.specs import read_spec

_PATHS = ("calibration", "right", "depth", "ignore_mask", "robot_description", "library", "model")
_BETWEEN = {
    "target": r"[;|\n]|[\s,]+(?=(?:box|point|mask)\s*:)",
    "calibration": r"[;|\n]|(?:(?<=\.yaml)|(?<=\.[xy]ml))[\s,]+",
}
_NUMBER = r"[-+]?\d+(,\d+)?"


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv") and not path.is_dir()


def read_table(table: Path) -> dict[Path, dict[str, Any]]:
    """Each input, with the checked values that its rows set. The targets of several rows add up."""
    inputs: dict[Path, dict[str, Any]] = {}
    for line, cells in _rows(table):
        try:
            named = [text for name, text in cells if name == "input"]
            if len(named) != 1:
                raise InputError("give one recording under `input`")
            values = inputs.setdefault(Path(_placed(named[0], table)), {})
            for name, text in (cell for cell in cells if cell[0] != "input"):
                value = getattr(load_parameters(None, {name: _value(name, text, table)}), name)
                if name in _BETWEEN:
                    values[name] = tuple(dict.fromkeys((*values.get(name, ()), *value)))
                elif values.setdefault(name, value) != value:
                    raise InputError(f"{named[0]} has another `{name}` already: keep one")
        except InputError as error:
            raise InputError(f"{table}, line {line}: {error}") from error
    if not inputs:
        raise InputError(f"{table} lists no inputs: write one on each line below the header")
    return inputs


def _rows(table: Path) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Line numbers, and the cells that are filled, by parameter. The header tells what separates them."""
    text = read_text(table).replace("\N{NO-BREAK SPACE}", " ")
    header = re.search(r'(?im)^.*?(?:^|([,;\t]))[ "]*input[ "]*(?:([,;\t])|$)', text)
    if not header:
        raise InputError(f"{table} has no column `input`: begin it with a line such as input,target,up")
    above, body = text[: header.start()].count("\n"), io.StringIO(text[header.start() :])
    reader = csv.reader(body, delimiter=header[1] or header[2] or "\x1f", skipinitialspace=True)
    try:
        names = [_parameter(heading, table) for heading in next(reader)]
        for row in reader:
            line, texts = above + reader.line_num, [cell.strip() for cell in row]
            if any(texts[len(names) :]):
                raise InputError(
                    f"{table}, line {line}, has more cells than the header: put double quotes round a value "
                    'with commas, as in "box:10,20,30,40"'
                )
            if cells := [cell for cell in zip(names, texts, strict=False) if all(cell)]:
                yield line, cells
    except csv.Error as error:
        raise InputError(f"{table} is not a CSV file ({error}): save it as CSV UTF-8") from error


def _parameter(heading: str, table: Path) -> str:
    """Empty for a column that is the user's own. `Target 2` is another target."""
    name = re.sub(r"[- ]+", "_", heading.strip().lower())
    name = re.sub(r"^(target|calibration)s?_?\d*$", r"\1", name)
    if name in ("input", "") or name in declarations():
        return name
    if near := difflib.get_close_matches(name, declarations(), 1, 0.8):
        raise InputError(f"{table} has a column `{heading}`: call it `{near[0]}`, or something unlike that")
    logging.getLogger(__name__).warning(
        "The column `%s` of %s is no parameter, and is left out", heading, table
    )
    return ""


def _value(name: str, text: str, table: Path) -> str | list[str]:
    text = text.removeprefix("'").replace(
        "\N{MINUS SIGN}", "-"
    )  # an apostrophe keeps -1,0,0 from being a sum
    if name in _BETWEEN:
        items = [item.strip() for item in re.split(_BETWEEN[name], text) if item.strip()]
        return [_target(item, table) if name == "target" else _placed(item, table) for item in items]
    if name in _PATHS:
        return _placed(text, table)
    declared, words = declarations()[name], re.split(r"[;\s]+", text)
    # Decimal commas, as in 7,5 or 0;-0,8;-0,6. But 1,000 could be a thousand.
    is_plain = len(words) > 1 if declared.is_list else not re.search(r",\d{3}$", text)
    if declared.kind is float and is_plain and all(re.fullmatch(_NUMBER, word) for word in words):
        text = text.replace(",", ".")
    return text.replace(";", " ") if declared.kind is float else text


def _target(text: str, table: Path) -> str:
    if read_spec(text).kind != "mask":
        return text
    return "mask:" + ",".join(_placed(side.strip(), table) for side in text.partition(":")[2].split(","))


def _placed(text: str, table: Path) -> str:
    """A path from the table's folder, if it leads anywhere. Otherwise as it is, since it may be a topic."""
    for written in (text, text.replace("\\", "/")):
        path = table.parent / Path(written).expanduser()
        if path.exists() or is_data_set(path.parent):
            return str(path)
    return text
