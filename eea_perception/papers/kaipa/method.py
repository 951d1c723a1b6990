"""kaipa2009 on video: a committee for each colour, reported as one group.

The paper's parts are refitted freely in each frame, and their depth and volume wander. The pixels fix only
their joint outline, so the group moves with the middle of that.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...camera.rig import StereoPair
from ...errors import InputError
from ...evolution.kaipa.choosers import Chooser
from ...parameters import Parameters
from ...rendering.genes import parts_of
from ...scene.geometry import Array
from ...scene.observation import Group, Insight, Setting
from ...scene.parts import Part
from ...segmentation.specs import colour_target, read_spec
from ..reporting import among_rivals, carry_ids, group_of, in_workspace
from .committee import Committee, View
from .genome import express
from .outlines import Outliner, outliner
from .whereabouts import Course, glance

_CLEARLY_BETTER = 0.7  # a rival's error beside the reported model's, at which it is reported instead


class KaipaMethod:
    def __init__(self, parameters: Parameters, ids: Iterator[int], chooser: Chooser | None) -> None:
        specs = [read_spec(text) for text in parameters.target]
        if any(spec.kind != "colours" for spec in specs):
            raise InputError(
                "method kaipa2009 tells object from background by colour alone: give a target such as "
                "red, '#rrggbb' or dark"
            )
        self.parameters, self.ids, self.chooser = parameters, ids, chooser
        self.targets = [colour_target(spec.text, colour) for spec in specs for colour in spec.colours]
        self.rng = np.random.default_rng(parameters.seed)
        self.bullet = outliner("pybullet")
        self.things: dict[int, _Thing] = {}  # by target
        self.eyes = 0

    def update(self, pair: StereoPair, setting: Setting) -> tuple[tuple[Group, ...], int, None]:
        groups, pixels, self.eyes = [], 0, len(pair.images)
        for number, target in enumerate(self.targets):
            views = [
                View(camera, *view) for camera, view in zip(pair.cameras, target.views(pair), strict=True)
            ]
            views *= 2 // len(views)  # with one camera, the paper puts both virtual ones in its place
            thing, cycles = self.things.pop(number, None), 1
            if thing is None:
                arena, read = glance(views[: self.eyes], setting.support)
                pixels += read
                if arena is None or not in_workspace(arena.centre, self.parameters.workspace):
                    continue
                committee = Committee(
                    self.parameters, [v.camera for v in views], arena, self.rng, self.chooser
                )
                thing = _Thing(target.spec, committee, self.ids)
                cycles = self.parameters.kaipa_first_cycles
            pixels += thing.evolve(views, cycles)
            if group := thing.group(views[: self.eyes], self.bullet):
                self.things[number] = thing
                groups.append(group)
        return tuple(groups), pixels, None

    def insight(self) -> Insight:
        committees = [thing.committee for thing in self.things.values()]
        queried = [np.empty((0, 2))] * self.eyes
        for committee in committees:
            for eye, training in enumerate(committee.training):
                queried[eye % self.eyes] = np.vstack([queried[eye % self.eyes], training.pixels])
        models = (tuple(parts_of(model)) for committee in committees for model in express(committee.genomes))
        return Insight(tuple(queried), tuple(models))


class _Thing:
    """One committee, followed from frame to frame."""

    def __init__(self, spec: str, committee: Committee, ids: Iterator[int]) -> None:
        self.number, self.spec, self.committee, self.ids = next(ids), spec, committee, ids
        self.leader = self.revision = 0
        self.parts: dict[int, Part] = {}
        self.course = Course(committee.arena.centre)
        self.first_arena, self.first_centroid = committee.arena, np.zeros(3)

    def evolve(self, views: Sequence[View], cycles: int) -> int:
        """Returns the number of pixels read."""
        committee, before = self.committee, self.committee.pixels_read
        if not np.array_equal(views[0].camera.pose, committee.training[0].camera.pose):
            committee.follow(views)
        for _ in range(cycles):
            committee.cycle(views)
        self._elect()
        return committee.pixels_read - before

    def group(self, views: Sequence[View], bullet: Outliner) -> Group | None:
        """None once the model and the camera have nothing in common. Fit is judged on the training pixels."""
        training, models = self.committee.training, express(self.committee.genomes)
        drawn = np.concatenate([bullet(models[self.leader, None], eye)[0] for eye in training])
        seen = np.concatenate([eye.object[: eye.count] for eye in training])
        if not (drawn & seen).any():
            return None
        fit, visible = float((drawn & seen).sum() / (drawn | seen).sum()), float(seen[drawn].mean())
        shift, covariance = self.course.update(self.committee, [view.camera for view in views], fit)
        self.committee.arena = replace(self.first_arena, centre=self.first_arena.centre + shift)
        colour = _mean_colour(views[0], training[0].pixels[training[0].object])
        rivals = [parts_of(model) for n, model in enumerate(models) if n != self.leader]
        parts = [among_rivals(n, replace(p, colour=colour), rivals, visible) for n, p in self.parts.items()]
        self.revision += 1
        return group_of(
            self.number, self.spec, parts, self.first_centroid + shift, covariance, fit, self.revision
        )

    def _elect(self) -> None:
        """Keep to one model, whose parts keep their ids, until another is clearly better."""
        errors, leader = self.committee.errors, self.leader
        if errors.min() < errors[leader] * (_CLEARLY_BETTER if self.parts else 1):
            self.leader = int(errors.argmin())
        parts = parts_of(express(self.committee.genomes)[self.leader])
        if not self.parts:
            self.first_centroid = np.average([p.position for p in parts], 0, [p.volume for p in parts])
        if self.parts and self.leader == leader:
            self.parts = dict(zip(self.parts, parts, strict=True))
        else:
            self.parts = carry_ids(self.parts, parts, self.ids)


def _mean_colour(view: View, pixels: Array) -> tuple[float, float, float]:
    colours = view.image[pixels[:, 1], pixels[:, 0]]
    blue, green, red = np.broadcast_to(colours.sum(0) / max(len(pixels), 1) / 255, 3).tolist()
    return red, green, blue
