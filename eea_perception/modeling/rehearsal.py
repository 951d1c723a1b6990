"""Runs every kernel once on a tiny scene, so that no real frame waits for compilation."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.rig import StereoPair, pinhole_rig
from ..parameters import Parameters
from ..scene.geometry import Plane
from ..scene.observation import Setting
from ..targets.finder import Finder
from .contacts import gap_between
from .fast import FastMethod
from .workshop import Workshop


def rehearse(parameters: Parameters) -> None:
    plain = Parameters(target=("dark",), parts=1)
    workshop = Workshop(plain)
    workshop.generations = 0
    method, rig = FastMethod(plain, Finder(plain.target), workshop), pinhole_rig(48, 32, 50.0, 0.1)
    images = tuple(cv2.circle(np.full((32, 48, 1), 255, np.uint8), (x, 16), 6, (0,), -1) for x in (27, 21))
    up = np.array([0.0, -1, 0])
    for stamp in (0.0, 0.5):
        method.update(StereoPair(stamp, images, rig), Setting(up, "level", None, True))
    gene = method.tracks[0].genes[0]
    gap_between(gene, gene)
    if "scene" in parameters.target:
        method.find_light(Plane(up, -0.2))
