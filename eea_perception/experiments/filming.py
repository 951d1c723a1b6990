"""Footage with known truth: parts on a textured table at z = 0, with shadows, soft edges and noise.

studio = Studio()
pairs = (studio.film(n / 30, moved(dumbbell(), (0, 0, 0.004 * n))) for n in range(30))
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal

import cv2
import numpy as np

from ..camera.rig import Camera, Rig, StereoPair, pinhole_rig
from ..rendering.genes import genes_of
from ..rendering.shade import cast, exposure
from ..rendering.window import Window, enclosing, pixels_in, pressing, stretched, window_of
from ..scene.geometry import Array, Plane, make_pose, unit
from ..scene.parts import Colour, Part
from .filming_scenes import look_at

TABLE = Plane(np.array((0.0, 0.0, 1.0)), 0.0)
AMBIENT, DIFFUSE = 0.55, 0.55

# Within a pixel that an edge crosses. No two share a row or a column, so an edge is placed to 1/26 px.
_SAMPLES = (np.arange(13)[:, None] * (1, 5) % 13 + 0.5) / 13 - 0.5
_TEXEL = 0.0015  # metres


class Studio:
    """Films parts from a rig. Only what has moved since the last frame is drawn again.

    `pose` places the rig in the table's frame; by default it looks down on the origin from 0.7 m along -y.
    With `anchor="camera"` the pairs do not tell that pose, as without TF. `light` is the way that light
    travels, `noise` is in grey levels and `blur` in pixels. Without `table`, all else is `backdrop`.
    """

    def __init__(
        self,
        rig: Rig | None = None,
        pose: Array | None = None,
        *,
        anchor: Literal["world", "camera"] = "world",
        light: Sequence[float] = (0.35, 0.55, -0.76),
        table: bool = True,
        backdrop: Colour = (0.72, 0.74, 0.76),
        noise: float = 2.0,
        blur: float = 0.5,
        grey: bool = False,
        seed: int = 0,
    ) -> None:
        self.rig = rig or pinhole_rig(640, 480, 600, 0.12)
        self.pose = look_at((0, -0.64, 0.36), (0, 0, 0.06), self.rig.baseline) if pose is None else pose
        self.light = unit(light)
        self._anchor, self._blur, self._grey = anchor, blur, grey
        self._floor, self._backdrop = TABLE if table else None, backdrop
        self._random = np.random.default_rng(seed)
        most = 3 * max(camera.width * camera.height for camera in self.rig.cameras)
        self._noise = np.rint(noise * self._random.standard_normal(2 * most, np.float32)).astype(np.int8)
        self._views: list[_View] = []

    def film(
        self, stamp: float, parts: Sequence[Part], pose: Array | None = None, brightness: float = 1.0
    ) -> StereoPair:
        """One frame. A `pose` moves the rig there, for this frame and later ones."""
        return self.develop(stamp, self.draw(parts, pose), brightness)

    def draw(self, parts: Sequence[Part], pose: Array | None = None) -> list[Array]:
        """Sharp, clean BGR images, which may be painted on before they are developed."""
        if pose is not None and not np.array_equal(pose, self.pose):
            self.pose, self._views = pose, []
        self._views = self._views or [
            _View(camera.moved(self.pose), self.light, self._floor, self._backdrop)
            for camera in self.rig.cameras
        ]
        return [view.draw(parts) for view in self._views]

    def develop(self, stamp: float, images: Iterable[Array], brightness: float = 1.0) -> StereoPair:
        """What a lens and a sensor make of clean images."""
        developed, taps = [], 1 + 2 * max(1, round(2.4 * self._blur))
        for image in images:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if self._grey else image
            image = cv2.GaussianBlur(image, (taps, taps), self._blur) if self._blur else image
            image = cv2.convertScaleAbs(image, alpha=brightness) if brightness != 1 else image
            start = self._random.integers(len(self._noise) - image.size)
            image = cv2.add(
                image, self._noise[start : start + image.size].reshape(image.shape), dtype=cv2.CV_8U
            )
            developed.append(np.atleast_3d(image))
        if self._anchor == "camera":
            return StereoPair(stamp, tuple(developed), self.rig, "camera", make_pose(), "camera")
        return StereoPair(stamp, tuple(developed), self.rig, "world", self.pose, "world")


class _View:
    """One placed camera's clean image, kept up to date."""

    def __init__(self, camera: Camera, light: Array, floor: Plane | None, backdrop: Colour) -> None:
        self._camera, self._light, self._floor = camera, light, floor
        self._background = _background(camera, floor, backdrop)
        self._image = self._background.copy()
        self._drawn: dict[tuple, list[Window]] = {}

    def draw(self, parts: Sequence[Part]) -> Array:
        keys = [(part.shape, part.pose.tobytes(), part.size.tobytes(), tuple(part.colour)) for part in parts]
        now = {
            key: self._drawn.get(key) or self._windows(part) for key, part in zip(keys, parts, strict=True)
        }
        stale = [
            window
            for key in now.keys() ^ self._drawn.keys()
            for window in now.get(key) or self._drawn.get(key, [])
        ]
        self._drawn = now
        for window in _merged(stale):
            self._image[window] = self._patch(parts, window) if parts else self._background[window]
        return self._image.copy()

    def _windows(self, part: Part) -> list[Window]:
        """Those of the part and of its shadow."""
        cubes = [stretched(part.pose, part.size)]
        if self._floor:
            cubes.append(pressing(self._light, self._floor) @ cubes[0])
        return [window for cube in cubes if (window := window_of(cube, self._camera))]

    def _patch(self, parts: Sequence[Part], window: Window) -> Array:
        """A ray through each pixel's corners, and more within the pixels whose corners differ."""
        rows, columns = window
        genes = genes_of(parts)
        palette = 255 * np.array([*(part.colour[::-1] for part in parts), (0, 0, 0)], np.float32)
        corners = pixels_in((slice(rows.start, rows.stop + 1), slice(columns.start, columns.stop + 1)))
        index, lit = self._look(genes, corners - 0.5)
        spread = cv2.morphologyEx(
            lit + 2 * index.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)
        )
        edge = np.nonzero(spread[1:, 1:] > 0.04)
        background = self._background[window].astype(np.float32)
        index, lit = index[1:, 1:], cv2.blur(lit, (2, 2))[1:, 1:]
        patch = cv2.copyTo(background, (index < 0).view(np.uint8), palette.take(index, 0))
        patch = cv2.multiply(patch, cv2.cvtColor(lit, cv2.COLOR_GRAY2BGR))
        index, lit = self._look(genes, corners[edge][:, None] + _SAMPLES)
        own = np.einsum("ns,nsc->nc", lit, palette.take(index, 0))
        patch[edge] = (own + (lit * (index < 0)).sum(1)[:, None] * background[edge]) / len(_SAMPLES)
        return cv2.convertScaleAbs(patch)

    def _look(self, genes: Array, pixels: Array) -> tuple[Array, Array]:
        """The part at each pixel (..., 2) or -1, and the factor on its colour or on the background's."""
        rays = np.empty((6, pixels.size // 2), np.float32)
        rays[:3], rays[3:] = self._camera.centre[:, None], self._camera.rays(pixels).T
        hits = cast(genes, rays, self._floor)
        lit = AMBIENT + DIFFUSE * exposure(genes, rays, hits, self._light)
        open_table = np.float32(AMBIENT + DIFFUSE * max(-self._light[2], 0))
        lit = np.where(hits.index >= 0, lit, np.where(hits.depth < np.inf, lit / open_table, 1))
        return hits.index.reshape(pixels.shape[:-1]), lit.reshape(pixels.shape[:-1])


def _merged(windows: list[Window]) -> list[Window]:
    """Fewer windows that hold the same pixels: two are joined where that adds little."""

    def area(window: Window) -> int:
        return (window[0].stop - window[0].start) * (window[1].stop - window[1].start) + 3000  # a call's cost

    merged: list[Window] = []
    while windows:
        window = windows.pop()
        for other in merged:
            if area(both := enclosing((window, other))) <= area(window) + area(other):
                merged.remove(other)
                windows.append(both)
                break
        else:
            merged.append(window)
    return merged


def _background(camera: Camera, floor: Plane | None, backdrop: Colour) -> Array:
    """The table, which fades into the backdrop where its grain would be finer than a pixel."""
    size, step = (camera.width, camera.height), 4
    plain = np.empty((camera.height, camera.width, 3), np.uint8)
    plain[:] = np.rint(255 * np.array(backdrop[::-1]))
    if floor is None:
        return plain
    # Rays vary slowly, so they are found on a coarse grid, whose margin is cut off after it is enlarged.
    coarse = (pixels_in((slice(-1, size[1] // step + 2), slice(-1, size[0] // step + 2))) + 0.5) * step - 0.5
    x, y, z = (
        cv2.resize(field.reshape(coarse.shape[:2]), None, fx=step, fy=step)[step:, step:][
            : size[1], : size[0]
        ]
        for field in camera.rays(coarse).T.astype(np.float32)
    )
    reach = np.float32(max(camera.centre[2], 0) / _TEXEL) / np.maximum(-z, 0.02)
    across, along = (
        reach * ray + np.float32(at / _TEXEL) for ray, at in zip((x, y), camera.centre, strict=False)
    )
    table = cv2.remap(
        _grain(), across.clip(-3e4, 3e4), along.clip(-3e4, 3e4), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
    )
    near = np.clip((-z - 0.08) / 0.14, 0, 1)
    return cv2.blendLinear(table, plain, near, 1 - near)


@cache
def _grain() -> Array:
    """A tile of pale wood with detail at every scale, so that stereo can match it."""
    size = 512
    fy, fx = np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)
    spectrum = np.fft.rfft2(np.random.default_rng(0).standard_normal((size, size)))
    streaks = np.fft.irfft2(spectrum * np.exp(-((fy / 0.2) ** 2)) / (0.02 + np.hypot(8 * fx, fy)))
    specks = np.fft.irfft2(spectrum * np.exp(-((np.hypot(fx, fy) / 0.22) ** 2)))
    tone = 1 + 0.05 * streaks / streaks.std() + 0.03 * specks / specks.std()
    return np.clip(tone[..., None] * (150, 172, 188), 0, 255).astype(np.uint8)
