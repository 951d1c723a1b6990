"""LeRobot data sets, of versions 2 and 3. An episode goes by DATA_SET/episode_N, which is no file."""

from __future__ import annotations

import logging
import re
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..errors import InputError
from ..parameters import Parameters
from ..parameters.inputs import NO_CAMERA
from .folders import check_fetched
from .parquet import EmbeddedImages, batches_of
from .video_files import Clip, Video

_INFO = "meta/info.json"
# By their names: cameras that the arm carries, and those that look straight down.
_CARRIED = re.compile(r"wrist|hand(?!le)|grip|finger|(?<![a-z])(arm|ee|eef|tool)(?![a-z])", re.IGNORECASE)
_OVERHEAD = re.compile(r"(?<!lap)top|overhead|bird|(?<![a-z])up(?![a-z])", re.IGNORECASE)


class _Info(msgspec.Struct):
    codebase_version: str
    fps: Annotated[float, msgspec.Meta(gt=0)]
    features: dict[str, dict[str, Any]]
    data_path: str
    video_path: str | None = None
    chunks_size: Annotated[int, msgspec.Meta(gt=0)] = 1000


@dataclass(frozen=True, eq=False)
class DataSet:
    root: Path
    info: _Info
    rows: dict[int, dict[str, Any]]  # of the table of episodes, by number

    def episodes(self) -> list[Path]:
        return [self.path_of(number) for number in sorted(self.rows)]

    def path_of(self, number: int) -> Path:
        return self.root / f"episode_{number:06d}"

    def cameras(self, parameters: Parameters, tell: bool = False) -> list[str]:
        """The left, and the right if one is named."""
        names = [
            name
            for name, feature in self.info.features.items()
            if feature.get("dtype") in ("video", "image") and not _is_depth(name, feature)
        ]
        if not names:
            raise InputError(f"{self.root} has no camera: give a data set with videos or images")
        # A lift shows best to a camera that stands still, and worst from straight above.
        best = min(names, key=lambda name: (bool(_CARRIED.search(name)), bool(_OVERHEAD.search(name))))
        if tell and not parameters.left and names[1:]:
            logging.getLogger(__name__).warning(
                "Of the data set's cameras, %s is used: for another, give %s",
                best, _options("left", [name for name in names if name != best]),
            )  # fmt: skip
        asked = {"left": parameters.left or best, "right": parameters.right}
        return [self._named(*side, names) for side in asked.items() if side[1].lower() not in ("", NO_CAMERA)]

    def _named(self, side: str, asked: str, names: list[str]) -> str:
        fitting = [asked] if asked in names else [name for name in names if name.endswith(f".{asked}")]
        if len(fitting) != 1:
            raise InputError(f"{self.root} has no one camera called {asked!r}: give {_options(side, names)}")
        return fitting[0]


@dataclass(frozen=True)
class Episode:
    data_set: DataSet
    number: int

    def place(self, camera: str) -> tuple[Path, float, int]:
        """The file that holds this camera's frames, how many seconds into it they start, and their number."""
        info, row = self.data_set.info, self.data_set.rows[self.number]
        template, group = info.data_path, "data"
        if self._is_video(camera):
            template, group = info.video_path or "", f"videos/{camera}"
        with _understood(self.data_set.root):
            # Version 2 has a file an episode. Version 3 packs them, and its table says where.
            fields = {name: row.get(f"{group}/{name}") for name in ("chunk_index", "file_index")}
            fields |= {"episode_index": self.number, "episode_chunk": self.number // info.chunks_size}
            file = self.data_set.root / template.format(video_key=camera, **fields)
            return file, float(row.get(f"{group}/from_timestamp", 0)), int(row["length"])

    def clip(self, camera: str, stack: ExitStack) -> Clip:
        file, start, length = self.place(camera)
        if self._is_video(camera):
            return Video(file, stack, start, length)
        return EmbeddedImages(file, camera, self.number, self.data_set.info.fps, length)

    def _is_video(self, camera: str) -> bool:
        return self.data_set.info.features[camera]["dtype"] == "video"


def is_data_set(path: Path) -> bool:
    return (path / _INFO).is_file()


def episode_at(path: Path) -> Episode | None:
    """None unless the path has that form."""
    if not (named := re.fullmatch(r"episode_(\d+)", path.name)) or not is_data_set(path.parent):
        return None
    data_set = read_data_set(path.parent)
    if int(named[1]) not in (numbers := data_set.rows):
        raise InputError(f"{path.parent} has no {path.name}: give one from {min(numbers)} to {max(numbers)}")
    return Episode(data_set, int(named[1]))


def read_data_set(root: Path) -> DataSet:
    """Read again only once it has changed, since each of its episodes asks."""
    files = [root / _INFO, *root.glob("meta/episodes.jsonl"), *sorted(root.glob("meta/episodes/*/*.parquet"))]
    return _read(root, tuple((file, file.stat().st_ino, file.stat().st_mtime_ns) for file in files))


@lru_cache(4)
def _read(root: Path, state: tuple[tuple[Path, int, int], ...]) -> DataSet:
    with _understood(root):
        check_fetched(root / _INFO)
        plain = msgspec.json.decode((root / _INFO).read_text("utf-8-sig"))
        if not re.match(r"v[23]\.", version := plain["codebase_version"]):
            raise InputError(f"{root} is a LeRobot data set of version {version}: convert it to v2.1 or v3.0")
        # A converted data set may still have its old table.
        tables = [file for file, *_ in state[1:] if (file.suffix == ".jsonl") == version.startswith("v2")]
        rows = {int(row["episode_index"]): row for table in tables for row in _rows(table)}
        if not rows:
            raise InputError(f"{root} lists no episodes in meta/: download the whole data set")
        return DataSet(root, msgspec.convert(plain, _Info), rows)


def _rows(table: Path) -> Iterator[dict[str, Any]]:
    if table.suffix == ".jsonl":
        check_fetched(table)
        yield from msgspec.json.Decoder().decode_lines(table.read_text("utf-8-sig"))
        return
    for batch in batches_of(table):
        names = [name for name in batch.column_names if not name.startswith("stats/")]
        for cells in zip(*(batch[name].to_pylist() for name in names), strict=True):
            yield dict(zip(names, cells, strict=True))


@contextmanager
def _understood(root: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{root / 'meta'} is damaged, or is not as LeRobot writes it ({type(error).__name__}: {error}): "
            "download it again"
        ) from error


def _is_depth(name: str, feature: dict[str, Any]) -> bool:
    told = {**(feature.get("info") or {}), **(feature.get("video_info") or {})}
    return "depth" in name.lower() or bool(told.get("is_depth_map") or told.get("video.is_depth_map"))


def _options(side: str, names: list[str]) -> str:
    return " or ".join(f"--{side} {shlex.quote(name)}" for name in names)
