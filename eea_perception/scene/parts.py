"""The four primitives that models are made of."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from .geometry import Array, make_pose

Colour = tuple[float, float, float]  # red, green, blue, from 0 to 1


class Shape(str, Enum):
    """Simplest first."""

    SPHERE = "sphere"
    CAPSULE = "capsule"
    CYLINDER = "cylinder"
    BOX = "box"


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """A solid. `size` is its full extent along its own axes, caps included; a long axis is z."""

    shape: Shape
    pose: Array
    size: Array
    colour: Colour = (0.5, 0.5, 0.5)

    @property
    def position(self) -> Array:
        return self.pose[:3, 3]

    @property
    def rotation(self) -> Array:
        return self.pose[:3, :3]

    @property
    def volume(self) -> float:
        x, y, z = self.size.tolist()
        if self.shape is Shape.BOX:
            return x * y * z
        caps = 0.0 if self.shape is Shape.CYLINDER else x / 3
        return math.pi / 4 * x * x * (z - caps)

    def moved(self, pose: Array) -> Part:
        return Part(self.shape, pose @ self.pose, self.size, self.colour)

    def pieces(self) -> list[Part]:
        """For programs that have no capsule: a cylinder, then its two balls. Others are whole."""
        if self.shape is not Shape.CAPSULE:
            return [self]
        width, length = self.size[0], max(self.size[2] - self.size[0], 1e-6)  # RViz warns of a zero scale
        ends = (self.pose @ make_pose((0, 0, side * length)) for side in (-0.5, 0.5))
        balls = [Part(Shape.SPHERE, end, np.full(3, width), self.colour) for end in ends]
        return [Part(Shape.CYLINDER, self.pose, np.array((width, width, length)), self.colour), *balls]

    def reach(self, direction: Array) -> float:
        """How far it extends from its centre along a unit direction."""
        along = np.abs(direction @ self.rotation)
        if self.shape is Shape.BOX:
            return float(along @ self.size) / 2
        radius, half_length = self.size[0] / 2, self.size[2] / 2
        if self.shape is Shape.CYLINDER:
            return float(half_length * along[2] + radius * math.hypot(along[0], along[1]))
        return float((half_length - radius) * along[2] + radius)

    def distance(self, points: Array) -> Array:
        """From points of shape (n, 3) to its surface; negative inside."""
        local, half = np.abs((points - self.position) @ self.rotation), self.size / 2
        if self.shape is Shape.BOX:
            beyond = local - half
        else:
            radial = np.hypot(local[:, 0], local[:, 1])
            if self.shape is not Shape.CYLINDER:
                return np.hypot(radial, np.maximum(local[:, 2] - half[2] + half[0], 0)) - half[0]
            beyond = np.column_stack([radial - half[0], local[:, 2] - half[2]])
        return np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(1), 0)


def box_round(parts: Sequence[Part]) -> Part:
    """The smallest that holds them all, of those that are turned as one of them is."""
    boxes = []
    for axes in (part.rotation for part in parts):
        least, most = (
            side
            * np.max([[one.position @ way + one.reach(way) for way in side * axes.T] for one in parts], 0)
            for side in (-1, 1)
        )
        boxes.append(Part(Shape.BOX, make_pose(axes @ (least + most) / 2, axes), most - least))
    return min(boxes, key=lambda box: box.volume)
