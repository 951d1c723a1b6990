"""The recordings that a folder or a data set holds."""

from __future__ import annotations

import logging
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..parameters import Parameters
from .bag import is_bag_file
from .bag_parts import are_one_recording
from .file_source import sides_in
from .folders import listed
from .image_files import is_image
from .lerobot import episode_at, is_data_set, read_data_set
from .video_files import is_video


def recordings_in(path: str | Path, parameters: Parameters | None = None) -> list[Path]:
    """Each video, bag, folder of images and episode, at any depth.

    What is one recording comes back alone. So does what cannot be read, and opening it then says why.
    """
    path = Path(path).expanduser()
    return _found(path, parameters or Parameters(), set()) or [path]


def _found(path: Path, parameters: Parameters, seen: set[Path]) -> list[Path]:
    with suppress(InputError, OSError):
        if episode := episode_at(path):
            return [episode.data_set.path_of(episode.number)]
        if is_data_set(path):
            data_set = read_data_set(path)
            data_set.cameras(parameters, tell=True)
            return data_set.episodes()
        if path.is_dir():
            return _in_folder(path, parameters, seen)
    return [path]


def _in_folder(folder: Path, parameters: Parameters, seen: set[Path]) -> list[Path]:
    if folder.resolve() in seen or (folder / "frames.jsonl").exists():  # a link back, or our own results
        return []
    seen.add(folder.resolve())
    bags = listed(folder, is_bag_file)
    if "left" in sides_in(folder) or (bags and (folder / "metadata.yaml").exists()):
        return [folder]
    entries = listed(folder, lambda entry: entry.is_dir() or is_video(entry) or is_bag_file(entry))
    found = [one for entry in entries for one in _found(entry, parameters, seen)]
    own = (bags if are_one_recording(bags) else []) if bags else listed(folder, is_image)
    # Frames may have a preview and masks beside them, whereas videos may each have a thumbnail.
    others = [one for one in found if one not in own and not (one.is_dir() and _has_only_images(one))]
    if not own or len(others) >= max(len(own), 2):
        return found
    if others:
        logging.getLogger(__name__).warning(
            "%s is one recording, so %s%s in it is not read: give that as an INPUT too",
            folder, others[0].relative_to(folder), f" and {len(others) - 1} more" * bool(others[1:]),
        )  # fmt: skip
    return [folder]


def _has_only_images(folder: Path) -> bool:
    return "left" not in sides_in(folder) and not listed(folder, is_bag_file)
