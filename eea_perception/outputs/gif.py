"""Small animated GIFs."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
from PIL import Image

from ..scene.geometry import Array
from .writing import write_whole


def write_gif(path: Path, images: Sequence[Array], fps: float, tolerance: int = 0) -> None:
    """Loops BGR images, and pauses on the last.

    A GIF stores only the pixels that change, so those that change by no more than `tolerance` are held.
    """
    sample = cv2.vconcat(images[:: max(1, len(images) // 6)])
    palette = Image.fromarray(sample[..., ::-1]).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    shown, frames = images[0].copy(), []
    for image in images:
        changed = cv2.absdiff(image, shown).max(2) > tolerance
        shown[changed] = image[changed]
        frames.append(Image.fromarray(shown[..., ::-1]).quantize(palette=palette, dither=Image.Dither.NONE))
    milliseconds = [round(1000 / fps, -1)] * (len(frames) - 1) + [1000]
    data = io.BytesIO()
    frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)
    write_whole(path, data.getvalue())
