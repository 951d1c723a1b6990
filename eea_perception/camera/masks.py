"""Another program's masks, fitted to the images."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2

from ..errors import InputError
from ..scene.geometry import Array


def masks_for(masks: Sequence[Array], images: Sequence[Array], may_split: bool = True) -> tuple[Array, ...]:
    """The left and maybe the right, at their images' size. One may hold both, side by side."""
    if may_split and len(masks) == 1 and len(images) == 2 and _same_shape(masks[0], images[0], across=2):
        masks = halves(masks[0])
    return tuple(_fitted(mask, image) for mask, image in zip(masks, images, strict=False))


def halves(image: Array) -> tuple[Array, Array]:
    width = image.shape[1] // 2
    return image[:, :width].copy(), image[:, -width:].copy()


def _same_shape(mask: Array, image: Array, across: int = 1) -> bool:
    return math.isclose(mask.shape[1] / mask.shape[0], across * image.shape[1] / image.shape[0], rel_tol=0.02)


def _fitted(mask: Array, image: Array) -> Array:
    """A mask at its image's size: segmenters often work at a smaller one."""
    height, width = image.shape[:2]
    if mask.shape == (height, width):
        return mask
    if not _same_shape(mask, image):
        raise InputError(
            f"a mask of {mask.shape[1]}x{mask.shape[0]} does not fit an image of {width}x{height}: segment "
            "the images as they are given here, with no cropping or padding"
        )
    return cv2.threshold(cv2.resize(mask, (width, height)), 127, 255, cv2.THRESH_BINARY)[1]
