"""Models as pybullet's renderer sees them.

pybullet never frees a shape, and evolution tries millions. So the world holds one unit mesh of each kind, and
a part's pose and size go into the view matrix: each is drawn alone, in its own window.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..camera.rig import Camera
from ..physics.meshes import unit_mesh
from ..physics.world import World
from ..scene.geometry import Array, Plane, make_pose, unit
from ..scene.observation import Light
from ..scene.parts import Part, Shape
from .framing import framed, viewed
from .window import pixels_in, pressing, stretched, window_of

OPTICAL_TO_OPENGL = np.diag([1.0, -1.0, -1.0, 1.0])
LOWEST_LIGHT = 0.02  # the cosine to the floor below which a light casts no shadows
_SIDES = (16, 24, 32, 48, 64, 96)


class Picture(NamedTuple):
    colour: Array  # (height, width, 3) uint8 as blue, green, red; black where there is nothing
    depth: Array  # (height, width) along the optical axis; infinite where there is nothing
    # (height, width) of the nearest part; -1 for the floor and for nothing
    index: Array  # type: ignore[assignment]


class BulletRenderer:
    """Renders parts for a placed camera, true to its intrinsics and distortion. One thread at a time."""

    def __init__(self) -> None:
        self._world = World()
        self._bodies: dict[tuple[Shape, int], int] = {}
        self._shown: int | None = None

    def picture(
        self, parts: Sequence[Part], camera: Camera, light: Light | None = None, floor: Plane | None = None
    ) -> Picture:
        """The whole image. With a light and a floor, the parts cast shadows on the floor."""
        lamp = light or Light(camera.pose[:3, :3] @ unit((0.3, 0.6, 0.7)), 0.45, (0.55,) * 3, (0.6,) * 3)
        size = (camera.height, camera.width)
        picture = Picture(
            np.zeros((*size, 3), np.uint8), np.full(size, np.inf, np.float32), np.full(size, -1, np.int32)
        )
        if floor is not None:
            self._lay_floor(picture, parts if light else (), camera, lamp, floor)
        for number, part in enumerate(parts):
            for shape, cube in _pieces(part):
                if window := window_of(cube, camera):
                    ideal = undistorted(camera, pixels_in(window))
                    depth, facing = self.draw(shape, cube, camera, ideal, -lamp.direction @ part.rotation)
                    nearer = depth < picture.depth[window]
                    picture.depth[window][nearer] = depth[nearer]
                    picture.index[window][nearer] = number
                    picture.colour[window][nearer] = _shades(part.colour, lamp)[facing[nearer]]
        return picture

    def index_along(self, parts: Sequence[Part], camera: Camera, pixels: Array) -> Array:
        """The nearest part at each raw pixel (n, 2), given as x, y; -1 where there is none."""
        ideal = undistorted(camera, np.reshape(pixels, (-1, 2)))
        nearest, index = np.full(len(ideal), np.inf), np.full(len(ideal), -1)
        for number, part in enumerate(parts):
            for shape, cube in _pieces(part):
                depth, _ = self.draw(shape, cube, camera, ideal)
                index[depth < nearest] = number
                nearest = np.minimum(nearest, depth)
        return index

    def _lay_floor(
        self, picture: Picture, parts: Sequence[Part], camera: Camera, light: Light, floor: Plane
    ) -> None:
        ideal = undistorted(camera, pixels_in((slice(0, camera.height), slice(0, camera.width))))
        picture.depth[:] = floor_depth(floor, camera, ideal)
        seen = np.isfinite(picture.depth)
        facing, shades = -float(light.direction @ floor.normal), _shades(light.floor, light)
        picture.colour[seen] = shades[round(255 * max(facing, 0))]
        if facing < LOWEST_LIGHT:
            return
        press = pressing(light.direction, floor)
        for shape, cube in (piece for part in parts for piece in _pieces(part)):
            if window := window_of(press @ cube, camera):
                shadow = np.isfinite(self.draw(shape, press @ cube, camera, ideal[window])[0])
                picture.colour[window][shadow & seen[window]] = shades[0]

    def draw(
        self,
        shape: Shape,
        cube: Array,
        camera: Camera,
        ideal: Array,
        to_light: Sequence[float] | Array = (0, 0, 1),
    ) -> tuple[Array, Array]:
        """At undistorted pixels (..., 2): the depth of one solid, and its cosine to the light out of 255."""
        depth, facing = np.full(ideal.shape[:-1], np.inf), np.zeros(ideal.shape[:-1], np.uint8)
        view, least, most = viewed(np.ascontiguousarray(cube, float), camera.lens)
        pixels = np.ascontiguousarray(ideal, np.int64).reshape(-1, 2)
        held, at, window = framed(view, camera.lens, (int(camera.width), int(camera.height)), pixels)
        if most <= 0 or not len(held):
            return depth, facing
        far = 1.5 * most
        near = max(least / 2, far / 1000)
        self._show(shape, camera.focal * math.hypot(*view[:3, 0]) / 2 / max(view[2, 3], near))
        _, _, colours, buffer, _ = self._world.getCameraImage(
            *window[2:],
            (OPTICAL_TO_OPENGL @ view).T.ravel().tolist(),
            projection(camera.matrix, window, near, far),
            lightDirection=list(to_light),
            lightAmbientCoeff=0,
            lightDiffuseCoeff=1,
            lightSpecularCoeff=0,
            renderer=self._world.ER_TINY_RENDERER,
            flags=self._world.ER_NO_SEGMENTATION_MASK,
        )
        # Built without NumPy, pybullet returns tuples.
        depth.ravel()[held] = depth_from(np.ravel(buffer)[at], near, far)
        facing.ravel()[held] = np.ravel(colours)[4 * at]
        return depth, facing

    def _show(self, shape: Shape, radius: float) -> None:
        """Show one mesh alone: the coarsest that is true to 0.2 px at this radius in pixels."""
        sides = 0 if shape is Shape.BOX else next((n for n in _SIDES if n * n > 25 * radius), _SIDES[-1])
        world = self._world
        if (shape, sides) not in self._bodies:
            vertices, normals, triangles = unit_mesh(shape, sides)
            visual = world.createVisualShape(
                world.GEOM_MESH,
                vertices=vertices.tolist(),
                normals=normals.tolist(),
                indices=triangles.ravel().tolist(),
            )
            self._bodies[shape, sides] = world.createMultiBody(baseVisualShapeIndex=visual)
        body = self._bodies[shape, sides]
        if body != self._shown:
            if self._shown is not None:
                world.changeVisualShape(self._shown, -1, rgbaColor=(1, 1, 1, 0))
            world.changeVisualShape(body, -1, rgbaColor=(1, 1, 1, 1))
            self._shown = body


def projection(matrix: Array, window: tuple[int, int, int, int], near: float, far: float) -> list[float]:
    """pybullet's projection for intrinsics and a window (left, top, width, height) of their image.

    Its renderer samples columns at their left edge and counts rows from the bottom, hence the uneven 1.
    """
    left, top, width, height = window
    (fx, _, cx), (_, fy, cy) = matrix[:2].tolist()
    return [
        *(2 * fx / width, 0, 0, 0),
        *(0, 2 * fy / height, 0, 0),
        *(1 - 2 * (cx - left) / width, 2 * (cy - top + 1) / height - 1, (far + near) / (near - far), -1),
        *(0, 0, 2 * far * near / (near - far), 0),
    ]


def depth_from(buffer: Array, near: float, far: float) -> Array:
    """Along the optical axis, from pybullet's depth buffer; infinite where nothing was drawn."""
    return np.where(buffer < 0.9999, far * near / (far - (far - near) * buffer), np.inf)


def _pieces(part: Part) -> Iterator[tuple[Shape, Array]]:
    """The unit meshes that make up a part, each with the affine map that places it."""
    if part.shape is not Shape.CAPSULE:
        yield part.shape, stretched(part.pose, part.size)
        return
    width, shaft = part.size[0], part.size[2] - part.size[0]
    if shaft > 1e-3 * width:
        yield Shape.CYLINDER, stretched(part.pose, np.array((width, width, shaft)))
    for end in (-shaft / 2, shaft / 2):
        yield Shape.SPHERE, stretched(part.pose @ make_pose((0, 0, end)), np.full(3, width))


def undistorted(camera: Camera, pixels: Array) -> Array:
    """For raw pixels (..., 2), the nearest whole pixels of the same camera without its distortion."""
    if camera.equidistant or any(camera.distortion):
        rays = camera.rays(pixels) @ camera.pose[:3, :3] @ camera.matrix.T
        pixels = np.nan_to_num(rays[:, :2] / rays[:, 2:]).clip(-1e6, 1e6).reshape(pixels.shape)
    return pixels if pixels.dtype.kind == "i" else np.rint(pixels).astype(int)


def floor_depth(floor: Plane, camera: Camera, ideal: Array) -> Array:
    """Along the optical axis, at undistorted pixels (..., 2); infinite above the horizon."""
    a, b, c = floor.normal @ camera.pose[:3, :3] @ np.linalg.inv(camera.matrix)
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = -floor.height_of(camera.centre) / (a * ideal[..., 0] + b * ideal[..., 1] + c)
    return np.where(depth > 0, depth, np.inf)


def _shades(colour: Sequence[float], light: Light) -> Array:
    """(256, 3): blue, green and red of a surface, by its cosine to the light out of 255."""
    lit = light.ambient + np.linspace(0, 1, 256)[:, None] * light.diffuse
    return np.rint(255 * np.clip(lit * colour, 0, 1)).astype(np.uint8)[:, ::-1]
