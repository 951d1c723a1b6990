"""The files that a run reads: results are kept out of them, and a change to them is noticed."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..camera.topics import mask_sources, sides_of
from ..errors import InputError
from ..parameters import Parameters
from ..readers.lerobot import episode_at, is_data_set

_HASHED = 64_000_000  # bytes of one source, beyond which sizes and times stand in for content


def sources_of(recording: Path, parameters: Parameters) -> dict[str, list[Path]]:
    """By the parameter that names them. Topics drop out, since they are no files."""
    beside = [*recording.parent.glob("*")] if recording.stem.lower() == "left" else []
    named: dict[str, Iterable[str | Path]] = {
        "input": [file for file, *_ in _places(recording, parameters)]
        or [recording, *(path for path in beside if path.stem.lower() == "depth")],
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
    is_of_bag = recording.is_file() and (recording.parent / "metadata.yaml").exists()
    if is_of_bag or is_data_set(recording.parent):
        sources.append(recording.parent.resolve())
    for source in sources:
        if out.resolve().is_relative_to(source):
            raise InputError(f"{out} is at or inside the input {source}: give -o a place outside it")


def fingerprints(recording: Path, parameters: Parameters) -> dict[str, str]:
    prints = {name: _fingerprint(paths) for name, paths in sources_of(recording, parameters).items()}
    spans = [
        f"{length} frames from {start:.3f} s at {fps:g}"
        for _, start, length, fps in _places(recording, parameters)
    ]
    return prints | ({"episode": " and ".join(spans)} if spans else {})


def touched_since(time: float, recording: Path, parameters: Parameters) -> bool:
    """For a result that has no fingerprints."""
    paths = (path for paths in sources_of(recording, parameters).values() for path in paths)
    return any(file.stat().st_mtime > time for path in paths for file in _files(path))


def _places(recording: Path, parameters: Parameters) -> list[tuple[Path, float, int, float]]:
    """Of an episode's cameras: file, start, frames and rate. Opening it says what is wrong, if anything."""
    with suppress(InputError, OSError):
        if episode := episode_at(recording):
            cameras, fps = episode.data_set.cameras(parameters), episode.data_set.info.fps
            return [(*episode.place(camera), fps) for camera in cameras]
    return []


def _fingerprint(paths: list[Path]) -> str:
    files = [(os.path.relpath(file, path), file, file.stat()) for path in paths for file in _files(path)]
    return _digest(tuple((name, file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, file, s in files))


@lru_cache(16)  # many episodes share a file
def _digest(files: tuple[tuple[str, Path, int, int, int], ...]) -> str:
    small, digest = sum(file[2] for file in files) <= _HASHED, hashlib.sha256()
    for name, file, size, time, _ in files:
        digest.update(os.fsencode(f"{name} {size} "))
        digest.update(file.read_bytes() if small else b"%d" % time)
    return digest.hexdigest()[:16]


def _files(path: Path) -> list[Path]:
    """No reader looks deeper than left/ and right/, or at hidden files."""
    within = (*path.glob("[!.]*"), *path.glob("[!.]*/[!.]*")) if path.is_dir() else (path,)
    return sorted(file for file in within if file.is_file() and os.access(file, os.R_OK))
