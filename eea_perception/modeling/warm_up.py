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
from ..tracking.worker import Worker
from .contacts import gap_between
from .default_method import DefaultMethod
from .resting import light_on
from .shape_builder import ShapeBuilder
from .splitting import strain
from .targets import Targets


def warm_up(parameters: Parameters) -> None:
    if parameters.method == "fast":
        _warm_up_default(parameters)
    else:
        from .papers import paper_method

        paper_method(parameters)


def _warm_up_default(parameters: Parameters) -> None:
    plain = Parameters(target=("dark",), parts=1)
    builder = ShapeBuilder(plain)
    builder.generations = 0
    method, rig = DefaultMethod(Targets(plain), builder, Worker(False)), pinhole_rig(48, 32, 50.0, 0.1)
    images = tuple(cv2.circle(np.full((32, 48, 1), 255, np.uint8), (x, 16), 6, (0,), -1) for x in (27, 21))
    up = np.array([0.0, -1, 0])
    for stamp in (0.0, 0.5):
        method.update(StereoPair(stamp, images, rig), Setting(up, "level", None, True))
    track = method.tracks.all[0]
    fix, gene = track.motion.fix, track.genes[0].copy()
    assert fix
    take_step(gene, np.zeros(STEP), gene)
    gap_between(gene, gene)
    strain(fix.blocks)
    view_loss(track.genes, fix.evidence, 0, track.appearance.noise)
    total_loss(track.genes, fix.pose[None], fix.evidence, track.shape.hints, track.appearance.noise)
    if "scene" in parameters.target:
        light_on([track], method.frame, Plane(up, -0.2))
