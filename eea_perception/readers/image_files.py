"""Folders of images, masks and depth."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..camera.encodings import decode_depth_file, decompress, mask_of
from ..errors import InputError
from ..scene.geometry import Array
from .file_names import partners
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


class Frames(NamedTuple):
    """What a folder of masks or depth must follow."""

    left: Sequence[Path] | int  # the left images' files, or else the number of frames
    max_skew: float


class FrameFolder:
    """A folder with a file of some `kind` for each frame. Give `files` if it holds others too."""

    def __init__(
        self,
        path: Path,
        frames: Frames,
        kind: str,
        decode: Callable[[bytes], Array],
        files: Sequence[Path] = (),
    ) -> None:
        if not path.exists():
            raise InputError(f"there is no folder of {kind}s at {path}")
        self.path, self._kind, self._decode = path, kind, decode
        files, left = files or images_in(path), frames.left
        self._files: Sequence[Path | None] = files
        if left != len(files):
            names = [Path(f"frames/{n}") for n in range(left)] if isinstance(left, int) else left
            self._files = partners(names, files, frames.max_skew)

    def of(self, number: int) -> Picture:
        return partial(self._read, number)

    def _read(self, number: int) -> Array:
        if number >= len(self._files) or (path := self._files[number]) is None:
            raise InputError(f"{self.path} has no {self._kind} for frame {number}")
        return read_image(path, self._decode)


def mask_folders(sources: Sequence[str], frames: Frames) -> list[FrameFolder]:
    """Of a folder of left masks, one that holds left/ and maybe right/, or two folders."""
    folders = [Path(source).expanduser() for source in sources]
    if len(folders) == 1 and (folders[0] / "left").is_dir():
        folders = [folders[0] / side for side in ("left", "right") if (folders[0] / side).is_dir()]
    return [FrameFolder(folder, frames, "mask", lambda data: mask_of(decompress(data))) for folder in folders]


def depth_folder(path: Path, frames: Frames, files: Sequence[Path] = ()) -> FrameFolder:
    """Refused at once if it holds pictures."""
    folder = FrameFolder(path, frames, "depth image", decode_depth_file, files)
    read_image((files or images_in(path))[0], decode_depth_file)
    return folder
