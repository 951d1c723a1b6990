"""Runs every kernel once on a tiny scene, so that no real frame waits for compilation."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.rig import StereoPair, pinhole_rig
from ..evolution.polish import total_loss
from ..evolution.scoring import view_loss
from ..parameters import Parameters
from ..rendering.genes import STEP, take_step
from ..scene.geometry import Plane
from ..scene.observation import Setting
from ..segmentation.finder import Finder
from .contacts import gap_between
from .fast import FastMethod
from .settling import light_on
from .splitting import strain
from .workshop import Workshop


def rehearse(parameters: Parameters) -> None:
    Finder(parameters.target, parameters.workspace)
    if parameters.method == "fast":
        _rehearse_fast(parameters)
    else:
        from .papers import paper_method

        paper_method(parameters)


def _rehearse_fast(parameters: Parameters) -> None:
    plain = Parameters(target=("dark",), parts=1)
    workshop = Workshop(plain)
    workshop.generations = 0
    method, rig = FastMethod(plain, Finder(plain.target), workshop), pinhole_rig(48, 32, 50.0, 0.1)
    images = tuple(cv2.circle(np.full((32, 48, 1), 255, np.uint8), (x, 16), 6, (0,), -1) for x in (27, 21))
    up = np.array([0.0, -1, 0])
    for stamp in (0.0, 0.5):
        method.update(StereoPair(stamp, images, rig), Setting(up, "level", None, True))
    track = method.roster.tracks[0]
    fix, gene = track.fix, track.genes[0].copy()
    assert fix
    take_step(gene, np.zeros(STEP), gene)
    gap_between(gene, gene)
    strain(fix.blocks)
    view_loss(track.genes, fix.evidence, 0, track.noise)
    total_loss(track.genes, fix.pose[None], fix.evidence, track.hints, track.noise)
    if "scene" in parameters.target:
        light_on([track], method.frame, Plane(up, -0.2))
