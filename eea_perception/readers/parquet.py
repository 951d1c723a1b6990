"""Parquet files: their rows, and the images in them."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..camera.encodings import ImageDecoder
from ..errors import InputError
from .folders import check_fetched
from .source import Picture


def batches_of(path: Path) -> Iterator[Any]:
    """Arrow record batches."""
    from arro3.io import read_parquet

    check_fetched(path)
    damaged = InputError(f"{path} is cut short or damaged: download it again, or finish its recording")
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4, 0))
        if file.read() != b"PAR1":  # the library would print a panic
            raise damaged
    try:
        yield from read_parquet(str(path))
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # Rust's panics are no Exceptions
        raise damaged from error


class EmbeddedImages:
    """A clip of the encoded images in one column, in the rows of one episode."""

    def __init__(self, path: Path, column: str, episode: int, fps: float, length: int) -> None:
        self.path, self.fps, self.length = path, fps, length
        self._column, self._episode = column, episode

    def pictures(self) -> Iterator[tuple[float, Picture]]:
        decode, count = ImageDecoder().decode_file, 0
        for count, data in enumerate(self._encoded(), 1):
            yield (count - 1) / self.fps, partial(decode, data)
            if count == self.length:
                return
        if count:
            logging.getLogger(__name__).warning(
                "%s is cut short: it holds %d of the episode's %d frames", self.path.name, count, self.length
            )

    def _encoded(self) -> Iterator[bytes]:
        for batch in batches_of(self.path):
            has_columns = {"episode_index", self._column} <= {*batch.column_names}
            for row, episode in enumerate(batch["episode_index"].to_pylist() if has_columns else ()):
                if episode == self._episode:
                    image = batch[self._column][row].as_py()
                    if not (isinstance(image, dict) and image.get("bytes")):
                        raise InputError(
                            f"{self.path} does not hold the images of {self._column} itself: give their "
                            "folder as INPUT"
                        )
                    yield image["bytes"]
