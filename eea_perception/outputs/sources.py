"""The files that a run reads: results are kept out of them, and a change to them is noticed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from ..camera.topics import mask_sources, sides_of
from ..errors import InputError
from ..parameters import Parameters

_HASHED = 64_000_000  # bytes of one source, beyond which sizes and times stand in for content


def sources_of(recording: Path, parameters: Parameters) -> dict[str, list[Path]]:
    """By the parameter that names them. Topics drop out, since they are no files."""
    beside = [*recording.parent.glob("*")] if recording.stem.lower() == "left" else []
    named: dict[str, Iterable[str | Path]] = {
        "input": [recording, *(path for path in beside if path.stem.lower() == "depth")],
        "calibration": parameters.calibration
        or [
            path for path in beside if path.stem.lower() in ("left", "right") and ".y" in path.suffix.lower()
        ],
        "right": [parameters.right],
        "depth": [parameters.depth],
        "robot_description": [parameters.robot_description],
        "mask": [*mask_sources(parameters.target), *sides_of(parameters.ignore_mask)],
        "library": Path(parameters.library).expanduser().glob("*.json") if parameters.library else (),
    }
    paths = {name: sorted(Path(one).expanduser() for one in given if one) for name, given in named.items()}
    return {name: found for name in paths if (found := [*filter(os.path.exists, paths[name])])}


def check_apart(out: Path, recording: Path, parameters: Parameters, results: Collection[Path] = ()) -> None:
    """Refuse to write at or inside what is read, or to read one of the `results`, which may be replaced."""
    sources = [path.resolve() for paths in sources_of(recording, parameters).values() for path in paths]
    if any(source in results for source in sources):
        raise InputError(f"{recording} is or needs one of the results in {out}: choose another folder")
    if recording.is_file() and (recording.parent / "metadata.yaml").exists():  # one file of a rosbag2
        sources.append(recording.parent.resolve())
    for source in sources:
        if out.resolve().is_relative_to(source):
            raise InputError(f"{out} is at or inside the input {source}: give -o a place outside it")


def fingerprints(recording: Path, parameters: Parameters) -> dict[str, str]:
    return {name: _fingerprint(paths) for name, paths in sources_of(recording, parameters).items()}


def touched_since(time: float, recording: Path, parameters: Parameters) -> bool:
    """For a result that has no fingerprints."""
    paths = (path for paths in sources_of(recording, parameters).values() for path in paths)
    return any(file.stat().st_mtime > time for path in paths for file in _files(path))


def _fingerprint(paths: list[Path]) -> str:
    files = [(os.path.relpath(file, path), file, file.stat()) for path in paths for file in _files(path)]
    small, digest = sum(stat.st_size for *_, stat in files) <= _HASHED, hashlib.sha256()
    for name, file, stat in files:
        digest.update(os.fsencode(f"{name} {stat.st_size} "))
        digest.update(file.read_bytes() if small else b"%d" % stat.st_mtime_ns)
    return digest.hexdigest()[:16]


def _files(path: Path) -> list[Path]:
    """No reader looks deeper than left/ and right/, or at hidden files."""
    within = (*path.glob("[!.]*"), *path.glob("[!.]*/[!.]*")) if path.is_dir() else (path,)
    return sorted(file for file in within if file.is_file() and os.access(file, os.R_OK))
