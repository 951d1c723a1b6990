"""Runs every kernel once on a tiny scene, so that no real frame waits for compilation."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from ..camera.rig import StereoPair, pinhole_rig
from ..evolution.polish import total_loss
from ..evolution.scoring import view_loss
from ..parameters import Parameters
from ..rendering.genes import STEP, take_step
from ..rendering.shade import bundle, cast
from ..scene.geometry import Array, Plane
from ..scene.observation import Setting
from ..tracking.worker import Worker
from .default_method import DefaultMethod
from .resting import light_on
from .shape_builder import ShapeBuilder
from .splitting import strain
from .targets import Targets

_DEPTHS = np.full((48, 64), 1000, np.uint16), np.ones((48, 64), np.float32)
_UP = np.array([0.0, -1, 0])


def warm_up(parameters: Parameters) -> None:
    if parameters.method == "fast":
        _warm_up_default("scene" in parameters.target)
    else:
        from .papers import paper_method

        paper_method(parameters)


@cache  # once a process, however many recordings it tracks
def _warm_up_default(with_light: bool) -> None:
    for depth in (None, *_DEPTHS):
        _run("mask:given", depth)
    _run("dark", _DEPTHS[0])
    method = _run("dark", None)
    track = method.tracks.all[0]
    fix, gene = track.motion.fix, track.genes[0].copy()
    assert fix
    take_step(gene, np.zeros(STEP), gene)
    strain(fix.blocks)
    cast(track.genes, bundle(np.zeros(3), _UP))
    view_loss(track.genes, fix.evidence, 0, track.appearance.noise)
    total_loss(track.genes, fix.pose[None], fix.evidence, track.shape.hints, track.appearance.noise)
    if with_light:
        light_on([track], method.frame, Plane(_UP, -0.2))


def _run(target: str, depth: Array | None) -> DefaultMethod:
    """On a speckled dark disc, a unit away."""
    parameters = Parameters(target=(target,), parts=1)
    builder = ShapeBuilder(parameters)
    builder.generations = 0
    method, rig = DefaultMethod(Targets(parameters), builder, Worker(False)), pinhole_rig(64, 48, 60.0, 0.1)
    disc = cv2.circle(np.zeros((48, 64), np.uint8), (35, 24), 13, (1,), -1)
    image = np.where(disc, np.random.default_rng(0).integers(0, 100, disc.shape, np.uint8), np.uint8(255))
    for number in range(2):
        images = tuple(np.roll(image, shift + number, 1)[..., None] for shift in (0, -6))
        pair = StereoPair(number / 2, images, rig, masks=(np.roll(disc, number, 1),), depth=depth)
        method.update(pair, Setting(_UP, "level", None, True))
    return method
