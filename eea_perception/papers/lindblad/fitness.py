"""Rendering, fitness and colour sampling (sections II.B, II.C and II.F.3)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from ...camera.rig import Camera
from ...compiled import kernel
from ...rendering.shade import bundle, fill_exposure, fill_hits
from ...scene.geometry import Array
from .graph import AMBIENT, COLOUR, CONNECTION, HALF, Individual, place

WIDTH = 100  # of the images that are compared
SKIP = 2  # every second pixel of every second row is visited
# Weights beside the mean difference in colour, which runs from 0 to 1. The paper gives only their order.
VOLUME_COST = 0.2  # of a cube as wide as the picture
CONNECTION_COSTS = np.array((12e-4, 3e-4, 6e-4, 3e-4))  # free, on the ground, near the parent, on the parent


@dataclass(frozen=True, eq=False)
class Sampling:
    """The pixels of one target image that are visited at one offset, as a small camera of their own."""

    camera: Camera
    rays: Array
    colours: Array  # (3, n) float32 red, green, blue from 0 to 1, row by row


def samplings_of(camera: Camera, image: Array, skip: int = SKIP) -> list[Sampling]:
    """One for each offset, after the image is shrunk to the paper's width."""
    width = min(WIDTH, camera.width)
    height = max(round(camera.height * width / camera.width), skip)
    small = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA).reshape(height, width, -1)
    small = np.broadcast_to(small[..., ::-1] / np.float32(255), (height, width, 3))
    x, y = width / camera.width, height / camera.height
    samplings = []
    for top, left in np.ndindex(skip, skip):
        visited = small[top::skip, left::skip]
        shrink = np.array([[x, 0, (x - 1) / 2 - left], [0, y, (y - 1) / 2 - top], [0, 0, skip]]) / skip
        eye = replace(camera, width=visited.shape[1], height=visited.shape[0], matrix=shrink @ camera.matrix)
        pixels = np.mgrid[: eye.height, : eye.width].reshape(2, -1).T[:, ::-1]
        colours = np.ascontiguousarray(visited.reshape(-1, 3).T)
        samplings.append(Sampling(eye, bundle(eye.centre, eye.rays(pixels)), colours))
    return samplings


# The paper's second mode of rendering, from which equation 1 gives the first. Placed blocks, the light's
# direction and pixels in; each pixel's block (-1 for none) and cosine to the light (0 in shadow) out.
Renderer = Callable[[Array, Array, Sampling], tuple[Array, Array]]


def renderer_named(name: str) -> Renderer:
    if name == "rays":
        return lambda blocks, direction, sampling: _render(blocks, direction, sampling.rays)
    from .drawing import BlockDrawer

    drawer = BlockDrawer()
    return lambda blocks, direction, sampling: drawer.draw(blocks, direction, sampling.camera)


class Verdict(NamedTuple):
    fitness: float  # lower is better
    error: float  # the mean difference alone
    sampling: Sampling
    blocks: Array
    shown: Array  # (n,) the block at each pixel
    differences: Array  # (n,)


class Judge:
    """Scores individuals against the target images, and counts the renderings that this takes."""

    def __init__(self, renderer: str, sample_colours: bool) -> None:
        self.render, self.sample_colours, self.renderings = renderer_named(renderer), sample_colours, 0
        self.views: list[list[Sampling]] = []
        self.span = 1.0

    def look(self, cameras: Sequence[Camera], images: Sequence[Array]) -> None:
        """Take new target images, from cameras that are placed in the ground's frame."""
        self.views = [samplings_of(camera, image) for camera, image in zip(cameras, images, strict=True)]
        left = cameras[0]
        distance = left.centre[2] / max(-left.pose[2, 2], 0.2)
        self.span = float(distance * left.width / left.focal)  # the width of the picture at the ground

    def __call__(self, individual: Individual, sampling: Sampling) -> Verdict:
        """With colour sampling, this also gives the individual the colours that suit its shapes."""
        self.renderings += 1
        rows, blocks = individual.rows, place(individual.rows)
        index, cosines = self.render(blocks, individual.direction, sampling)
        scene = (rows, individual.ground, individual.diffuse, index, cosines, sampling.colours)
        if self.sample_colours:
            _sample_colours(*scene)
        error, differences = _differences(*scene)
        return Verdict(error + _complexity(rows, self.span), error, sampling, blocks, index, differences)

    def overall(self, individual: Individual, offset: int = 0) -> float:
        """The mean fitness over the views, at one offset, so that individuals are compared on equal terms."""
        return sum(self(individual, view[offset]).fitness for view in self.views) / len(self.views)


@kernel
def _render(blocks: Array, direction: Array, rays: Array) -> tuple[Array, Array]:
    count = rays.shape[1]
    index, depth, cosines = (
        np.empty(count, np.int32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    normal, ground, light = np.empty((3, count), np.float32), np.zeros(4, np.float32), np.empty(3, np.float32)
    ground[2], light[0], light[1], light[2] = 1.0, direction[0], direction[1], direction[2]
    fill_hits(blocks, rays, ground, index, depth, normal)
    fill_exposure(blocks, rays, index, depth, normal, light, False, cosines)
    for n in range(count):  # the ground's colour is also that of the sky
        cosines[n] = cosines[n] if depth[n] < np.inf else max(-light[2], np.float32(0))
    return index, cosines


@kernel
def _sample_colours(
    rows: Array, ground: Array, diffuse: Array, index: Array, cosines: Array, target: Array
) -> None:
    """Each visible surface takes the mean, over its pixels, of the colour that equation 1 asks for."""
    for channel in range(3):
        strength, wanted = np.float32(diffuse[channel]), target[channel]
        for block in range(-1, len(rows)):
            total, count = np.float32(0), np.float32(0)
            for n in range(len(index)):
                shown = np.float32(index[n] == block)
                total += shown * wanted[n] / (np.float32(AMBIENT) + strength * cosines[n])
                count += shown
            if count:
                (ground if block < 0 else rows[block, COLOUR:])[channel] = min(total / count, 1.0)


@kernel
def _differences(
    rows: Array, ground: Array, diffuse: Array, index: Array, cosines: Array, target: Array
) -> tuple[float, Array]:
    """The L1 difference between equation 1 and the target: its mean, and its value at each pixel."""
    differences, own = np.zeros(len(index), np.float32), np.empty(len(index), np.float32)
    for channel in range(3):
        strength, wanted = np.float32(diffuse[channel]), target[channel]
        for block in range(-1, len(rows)):
            colour = np.float32(ground[channel] if block < 0 else rows[block, COLOUR + channel])
            for n in range(len(index)):
                own[n] = colour if index[n] == block else own[n]
        for n in range(len(index)):
            shown = min((np.float32(AMBIENT) + strength * cosines[n]) * own[n], np.float32(1))
            differences[n] += abs(shown - wanted[n]) * np.float32(1 / 3)
    total = np.float32(0)
    for n in range(len(index)):
        total += differences[n]
    return float(total) / len(index), differences


@kernel
def _complexity(rows: Array, span: float) -> float:
    cost = 0.0
    for row in rows:
        volume = 8 * row[HALF] * row[HALF + 1] * row[HALF + 2] / (span * span * span)
        cost += VOLUME_COST * volume + CONNECTION_COSTS[int(row[CONNECTION])]
    return cost
