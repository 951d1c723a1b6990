"""The robot's depth as a camera sees it, drawn small by pybullet and widened by a margin."""

from __future__ import annotations

import logging
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ..camera.rig import Camera
from ..physics.world import World
from ..rendering.bullet import OPTICAL_TO_OPENGL, depth_from, projection
from ..scene.geometry import Array, inverse, make_pose, quaternion_of
from .description import Description

_SIDE = 320  # pixels drawn along the image's longer side
_BORDER = 12  # more on each side, since a link just out of view has its margin in view
_STEEPEST = 4.0  # tangent of the widest angle drawn: a fisheye's rim has no place on a plane
_NEAR, _FAR = 0.02, 20.0  # metres; what is nearer is the camera's own glass and housing
_HIDDEN = make_pose((0, 0, -1e3))
_KERNELS = [cv2.getStructuringElement(shape, (3, 3)) for shape in (cv2.MORPH_CROSS, cv2.MORPH_RECT)]


class _Body(NamedTuple):
    link: str
    least: Array  # the corners of its bounds, in the link's frame
    most: Array


class Drawing:
    """Meshes are read for the first picture. Any thread may ask for one."""

    def __init__(self, description: Description, margin: float) -> None:
        self._description, self._margin = description, margin
        self._lock, self._world = threading.Lock(), World()
        self._bodies: dict[int, _Body] | None = None

    def depth(self, poses: Mapping[str, Array], camera: Camera) -> Array:
        """For each raw pixel; infinite where there is no robot. The links are placed as the camera is."""
        matrix, size, places = _canvas(camera)
        seen = {link: inverse(camera.pose) @ pose for link, pose in poses.items()}
        with self._lock:
            depth = self._draw(seen, matrix, size)
        return cv2.remap(depth, places, np.empty(0), cv2.INTER_NEAREST, borderValue=(np.inf,))

    def _draw(self, poses: Mapping[str, Array], matrix: Array, size: tuple[int, int]) -> Array:
        world, bodies = self._world, self._load() if self._bodies is None else self._bodies
        shown = {number: poses[body.link] for number, body in bodies.items() if body.link in poses}
        view, lens = OPTICAL_TO_OPENGL.ravel().tolist(), projection(matrix, (0, 0, *size), _NEAR, _FAR)
        reach = self._margin * matrix[0, 0]
        while True:
            for number in bodies:
                pose = shown.get(number, _HIDDEN)
                world.resetBasePositionAndOrientation(number, pose[:3, 3].tolist(), quaternion_of(pose))
            *_, buffer, numbers = world.getCameraImage(*size, view, lens, renderer=world.ER_TINY_RENDERER)
            depth = depth_from(np.reshape(buffer, size[::-1]), _NEAR, _FAR).astype(np.float32)
            # A solid that holds the camera and fills its view has a window that the mesh leaves out.
            for number in (number for number, pose in shown.items() if _holds_camera(bodies[number], pose)):
                own = np.where(np.reshape(numbers, depth.shape) == number, depth, np.inf)
                if np.isfinite(_widened(own, reach)).mean() > 0.5:
                    break
            else:
                return _widened(depth, reach)
            del shown[number]

    def _load(self) -> dict[int, _Body]:
        world, self._bodies, faults = self._world, {}, []
        for link, solids in self._description.links.items():
            for solid in solids:
                try:
                    vertices, faces = solid.triangles()
                    shape = world.createVisualShape(
                        world.GEOM_MESH, vertices=vertices.tolist(), indices=faces.ravel().tolist()
                    )
                except Exception as error:  # each format's reader has its own
                    faults.append(f"{solid.form} ({' '.join(str(error).split())[:100]})")
                    continue
                number = world.createMultiBody(baseVisualShapeIndex=shape)
                self._bodies[number] = _Body(link, vertices.min(0), vertices.max(0))
        if faults:
            logging.getLogger(__name__).warning(
                "%d of the robot's meshes cannot be read, such as %s, so those parts may be taken for "
                "objects: export them again as STL, OBJ or DAE",
                len(faults), faults[0],
            )  # fmt: skip
        return self._bodies


def _holds_camera(body: _Body, pose: Array) -> bool:
    camera = inverse(pose)[:3, 3]
    return bool((body.least - 1e-3 < camera).all() and (camera < body.most + 1e-3).all())


@lru_cache(4)
def _canvas(camera: Camera) -> tuple[Array, tuple[int, int], Array]:
    """The matrix and size of a small pinhole picture that covers the image, and each raw pixel's place."""
    pixels = np.moveaxis(np.indices((camera.height, camera.width))[::-1], 0, -1)
    rays = camera.rays(pixels) @ camera.pose[:3, :3]
    slopes = np.nan_to_num(rays[:, :2] / rays[:, 2:]).clip(-_STEEPEST, _STEEPEST)
    least, span = slopes.min(0), np.ptp(slopes, axis=0)
    focal = min(camera.focal * _SIDE / max(camera.width, camera.height), 2 * _SIDE / span.max())
    centre = _BORDER - focal * least
    width, height = (focal * span + 2 * _BORDER).astype(int).tolist()
    matrix = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
    return matrix, (width, height), np.rint(focal * slopes + centre).astype(np.int16).reshape(pixels.shape)


def _widened(depth: Array, reach: float) -> Array:
    """Each surface grown by `reach` pixels over its depth: a pixel at a time, with the nearest first."""
    radii, grown = np.ceil(np.minimum(reach / depth, _SIDE / 2)), np.full_like(depth, np.inf)
    for radius in range(int(radii.max()), 0, -1):
        np.minimum(grown, depth, out=grown, where=radii == radius)
        grown = cv2.erode(grown, _KERNELS[radius % 2])  # by turns, which makes an octagon
    return np.minimum(np.where(grown > _FAR, np.inf, grown), depth)  # OpenCV makes infinity finite
