"""Folders of images, masks and depth, and which file of one goes with which of another."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..camera.encodings import decode_depth_file, decompress, mask_of
from ..errors import InputError
from ..scene.geometry import Array
from .folders import listed
from .source import Picture

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".webp"}


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def images_in(path: Path) -> list[Path]:
    """Of a folder, or the one that is named."""
    files = listed(path, is_image) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no images ({', '.join(sorted(_SUFFIXES))})")
    return files


def read_image(path: Path, decode: Callable[[bytes], Array]) -> Array:
    try:
        return decode(path.read_bytes())
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error


def partners(files: Sequence[Path], others: Sequence[Path]) -> list[Path | None]:
    """For each file, the other with the same name or last number; failing that, the one in the same place."""
    for key in (lambda path: path.stem, _last_number):
        by_key = {key(path): path for path in others}
        matched = [by_key.get(key(path)) for path in files]
        shared = len(set(matched) - {None})
        distinct = len(by_key) == len(others) and len(set(map(key, files))) == len(files)
        if distinct and 2 * shared > min(len(files), len(others)):
            return matched
    if len(files) != len(others):
        raise InputError(
            f"{files[0].parent} has {len(files)} images and {others[0].parent} has {len(others)}, and their "
            "names do not say which go together: give partners the same name"
        )
    return list(others)


def _last_number(path: Path) -> object:
    numbers = re.findall(r"\d+", path.stem)
    return int(numbers[-1]) if numbers else path


class FrameFolder:
    """A folder with a file of some `kind` for each frame.

    `frames` is the left images' files, whose names these follow, or else the number of frames.
    """

    def __init__(
        self, path: Path, frames: Sequence[Path] | int, kind: str, decode: Callable[[bytes], Array]
    ) -> None:
        if not path.exists():
            raise InputError(f"there is no folder of {kind}s at {path}")
        self.path, self._kind, self._decode = path, kind, decode
        files = images_in(path)
        self._files: Sequence[Path | None] = files
        if not isinstance(frames, int):
            self._files = partners(frames, files)
        elif len(files) != frames:
            self._files = partners([Path(f"frames/{n}") for n in range(frames)], files)

    def of(self, number: int) -> Picture:
        return partial(self._read, number)

    def _read(self, number: int) -> Array:
        if number >= len(self._files) or (path := self._files[number]) is None:
            raise InputError(f"{self.path} has no {self._kind} for frame {number}")
        return read_image(path, self._decode)


def mask_folders(sources: Sequence[str], frames: Sequence[Path] | int) -> list[FrameFolder]:
    """Of a folder of left masks, one that holds left/ and maybe right/, or two folders."""
    folders = [Path(source).expanduser() for source in sources]
    if len(folders) == 1 and (folders[0] / "left").is_dir():
        folders = [folders[0] / side for side in ("left", "right") if (folders[0] / side).is_dir()]
    return [FrameFolder(folder, frames, "mask", lambda data: mask_of(decompress(data))) for folder in folders]


def depth_folder(path: Path, frames: Sequence[Path] | int) -> FrameFolder:
    """Refused at once if it holds pictures."""
    folder = FrameFolder(path, frames, "depth image", decode_depth_file)
    read_image(images_in(path)[0], decode_depth_file)
    return folder
