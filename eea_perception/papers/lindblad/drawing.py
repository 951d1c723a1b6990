"""Blocks and their shadows, drawn by pybullet.

An individual shares most of its blocks with its kin, so each block's drawing is kept and used again.
"""

from __future__ import annotations

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ...camera.rig import Camera
from ...compiled import kernel
from ...rendering.bullet import LOWEST_LIGHT, BulletRenderer, floor_depth, undistorted
from ...rendering.genes import AXES, CENTRE, HALF, axes_of
from ...rendering.window import pixels_in, pressing
from ...scene.geometry import Array, make_pose
from ...scene.parts import Shape
from .graph import GROUND

_KEPT = 2048  # drawings, of some 11 kB each


class _Layer(NamedTuple):
    """One block alone, at each pixel."""

    depth: Array
    facing: Array  # its cosine to the light, out of 255
    shadow: Array


class BlockDrawer:
    def __init__(self) -> None:
        self._layer = lru_cache(_KEPT)(partial(_layer, BulletRenderer()))

    def draw(self, blocks: Array, direction: Array, camera: Camera) -> tuple[Array, Array]:
        """Each pixel's block (-1 for none) and cosine to the light (0 in shadow)."""
        nearest, light = _ground_seen(camera)[1].copy(), direction.tobytes()
        index = np.full(len(nearest), -1, np.int32)
        cosines = np.full(len(nearest), max(-direction[2], 0), np.float32)
        for number, block in enumerate(blocks):
            _add_layer(*self._layer(block.tobytes(), light, camera), number, nearest, index, cosines)
        return index, cosines


@lru_cache(16)
def _ground_seen(camera: Camera) -> tuple[Array, Array]:
    """The camera's pixels without its distortion, and the depth of the ground at each."""
    ideal = undistorted(camera, pixels_in((slice(0, camera.height), slice(0, camera.width))).reshape(-1, 2))
    return ideal, floor_depth(GROUND, camera, ideal)


@lru_cache(64)
def _pressing(light: bytes) -> Array:
    return pressing(np.frombuffer(light), GROUND)


def _layer(bullet: BulletRenderer, block: bytes, light: bytes, camera: Camera) -> _Layer:
    """The block's row and the light's direction come as bytes, which can be looked up."""
    gene, direction, (ideal, ground) = np.frombuffer(block), np.frombuffer(light), _ground_seen(camera)
    axes = axes_of(gene)
    cube = make_pose(gene[CENTRE:AXES], axes.T * (2 * gene[HALF:]))
    depth, facing = bullet.draw(Shape.BOX, cube, camera, ideal, axes @ -direction)
    shadow = np.zeros(len(ideal), bool)
    if -direction[2] >= LOWEST_LIGHT:
        # Pressed flat, what is under the ground stays under it, and casts no shadow.
        shadow = bullet.draw(Shape.BOX, _pressing(light) @ cube, camera, ideal)[0] < ground
    return _Layer(depth.astype(np.float32), facing, shadow)


@kernel
def _add_layer(
    depth: Array, facing: Array, shadow: Array, number: int, nearest: Array, index: Array, cosines: Array
) -> None:
    for n in range(len(depth)):
        if depth[n] < nearest[n]:
            nearest[n], index[n], cosines[n] = depth[n], number, facing[n] / 255
        elif shadow[n] and index[n] < 0:
            cosines[n] = 0
