"""Parameters from a YAML file and from what was typed, checked against their declaration."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from ..errors import InputError
from . import Parameters
from .reference import Declaration, declarations

FORMAT_VERSION = 1
LARGEST_FILE = 1_000_000  # bytes, of parameters or calibration
_LARGEST, _SHORTEST = 1e12, 1e-9  # of a vector's components, so that it can be squared and scaled
_OF_EVERY_NODE = {"use_sim_time", "qos_overrides", "start_type_description_service"}
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def load_parameters(file: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> Parameters:
    """The defaults, then the file, then the overrides. A value may be given as the text that a user types."""
    values = _file_values(Path(file)) if file else {}
    values |= {name: _checked(name, value) for name, value in (overrides or {}).items() if _is_ours(name)}
    parameters = Parameters(**values)
    _check_vectors(parameters.up, parameters.workspace, parameters.lindblad_light)
    return parameters


def read_text(path: Path) -> str:
    """A small file of settings."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over {LARGEST_FILE:,} bytes, too large for a file of settings")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error


def parse_yaml(text: str, source: str | Path) -> Any:
    """YAML with every scalar left as text, since only the reader knows whether `no` or `1` is a name."""
    from ruamel.yaml import YAML, YAMLError

    # OpenCV and Kalibr files open with a directive that is not YAML, and web pages lend no-break spaces.
    text = re.sub(r"(?m)^%YAML.*", "", text).replace("\N{NO-BREAK SPACE}", " ")
    try:
        return YAML(typ="base").load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = " ".join(str(getattr(error, "problem", error)).split())
        raise InputError(
            f"{source} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}: {problem}"
        ) from error


def _file_values(path: Path) -> dict[str, Any]:
    """One value for each name. As in ROS, a node's own section wins over a wildcard's."""
    document = parse_yaml(read_text(path), path) or {}
    if not isinstance(document, dict):
        raise InputError(f"{path} holds no parameters: write a line `name: value` for each")
    if str(document.pop("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise InputError(f"{path} is not of format_version {FORMAT_VERSION}: upgrade eea_perception")
    shared: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for node, name, text in _entries(document, ""):
        if not _is_ours(name):
            continue
        try:
            value = _checked(name, text)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if (shared if node.endswith("*") else own).setdefault(name, value) != value:
            raise InputError(f"{path} gives `{name}` different values for different nodes: keep one")
    return shared | own


def _entries(tree: dict[str, Any], node: str) -> Iterator[tuple[str, str, Any]]:
    """Node, name and value, through any namespaces."""
    for key, value in tree.items():
        if key == "ros__parameters" and (isinstance(value, dict) or not value):
            yield from ((node, str(name), text) for name, text in (value or {}).items())
        elif isinstance(value, dict) and key not in declarations():
            yield from _entries(value, str(key))
        else:
            yield node, str(key), value


def _is_ours(name: str) -> bool:
    return name.split(".")[0] not in _OF_EVERY_NODE


def _checked(name: str, value: Any) -> Any:
    if name not in declarations():
        nearest = difflib.get_close_matches(name.lower(), declarations(), n=1, cutoff=0)[0]
        raise InputError(f"there is no parameter `{name}`: the nearest is `{nearest}`")
    declared = declarations()[name]
    try:
        if declared.is_list:
            plain = [_scalar(declared, item) for item in _items(declared, value)]
        else:
            plain = _scalar(declared, value)
        return msgspec.convert(plain, declared.annotation)
    except (ValueError, TypeError, OverflowError, msgspec.ValidationError) as error:
        detail = f" ({error})" if declared.is_list else ""
        comment = "; in YAML, put quotes round a value that starts with #" if value == "" else ""
        raise InputError(
            f"`{name}` is {value!r}, but must be: {declared.allowed}{detail}{comment}"
        ) from error


def _items(declared: Declaration, value: Any) -> list[Any]:
    if isinstance(value, Path):
        return [value]
    if isinstance(value, str):
        value = value.strip()
        if declared.kind is not str:
            value = re.split(r"\s*,\s*|\s+", value.strip("[]() "))
        else:
            value = parse_yaml(value, f"`{declared.name}`") if value.startswith("[") else [value]
    return [item for item in value if item != ""]


def _scalar(declared: Declaration, value: Any) -> Any:
    if not isinstance(value, str | Path | int | float) and not hasattr(value, "__float__"):
        raise TypeError("not a single value")
    text = str(value).strip()
    if declared.kind is bool:
        return _TRUTHS.get(text.lower(), {"1": True, "0": False}.get(text))
    if declared.kind is str:
        word = str(_TRUTHS.get(text.lower(), text)).lower()
        return word if word in declared.choices else text
    if not math.isfinite(number := float(text)):
        raise ValueError("not finite")
    if 0 < number < declared.least:
        raise ValueError("too small")
    if declared.is_list and abs(number) > _LARGEST:
        raise ValueError(f"beyond {_LARGEST:g}")
    if declared.kind is int and number.is_integer():
        return int(text) if text.isdigit() else int(number)
    return number


def _check_vectors(up: tuple[float, ...], workspace: tuple[float, ...], light: tuple[float, ...]) -> None:
    if light and math.hypot(*light[:3]) < _SHORTEST:
        raise InputError(f"`lindblad_light` is {list(light)}, but must be a direction and a strength")
    if up and (len(up) != 3 or math.hypot(*up) < _SHORTEST):
        raise InputError(f"`up` is {list(up)}, but must be a direction x,y,z, such as 0,-1,0")
    if workspace and (len(workspace) != 6 or any(workspace[n] >= workspace[n + 3] for n in range(3))):
        raise InputError(
            f"`workspace` is {list(workspace)}, but must be the least x,y,z and then a greater x,y,z"
        )
