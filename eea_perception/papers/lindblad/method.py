"""lindblad2002 on video: evolution carries on from frame to frame, and each block is reported as a group."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...camera.rig import StereoPair
from ...errors import InputError
from ...parameters import Parameters
from ...scene.geometry import Array, Plane, frame_along, inverse, make_pose, unit
from ...scene.observation import Group, Insight, Light, Setting
from ...scene.parts import Part
from ...segmentation.colour_table import EVEN, odds_of
from ...segmentation.specs import colour_target, read_spec
from ..reporting import among_rivals, carry_ids, group_of, in_workspace
from .demes import Evolution
from .fitness import Sampling, renderer_named
from .graph import AMBIENT, Individual, light_of, parts_in, place

RENDERINGS = 200_000  # with a tenth of these, whole blocks are missed
_LATER_SHARE = 50  # a later frame gets one in this many of the first frame's renderings
_CHANGED = 0.04  # mean change in the colours that a block covered, above which it may have moved
_MATCHES = 0.1  # difference in colour within which a pixel fits


class LindbladMethod:
    """It always models the whole scene. Given a colour as the target, it reports only such blocks."""

    def __init__(self, parameters: Parameters, ids: Iterator[int]) -> None:
        self.specs = [read_spec(text) for text in parameters.target]
        if any(spec.kind in ("box", "mask") for spec in self.specs):
            raise InputError(
                "method lindblad2002 models the whole picture: give the target scene, or a colour"
            )
        light = parameters.lindblad_light
        if light and (len(light) != 4 or not np.isfinite(light).all() or not any(light[:3]) or light[3] < 0):
            raise InputError(
                f"lindblad_light is {list(light)}: give a direction and a strength, as in [0.3, 0.5, -0.8, 2]"
            )
        self.parameters = parameters
        self.colours = [colour_target(spec.text, colour) for spec in self.specs for colour in spec.colours]
        self.evolution = Evolution(parameters, np.random.default_rng(parameters.seed))
        self.bullet, self.ids = renderer_named("pybullet"), ids
        self.ground: Array | None = None  # the fixed frame from the ground's
        self.groups: dict[int, Group] = {}
        self.covered: dict[int, Array] = {}  # the visited pixels that each block showed in
        self.models: list[list[Part]] = []

    def update(self, pair: StereoPair, setting: Setting) -> tuple[tuple[Group, ...], int, Light | None]:
        evolution = self.evolution
        effort = self.parameters.lindblad_renderings or RENDERINGS
        if self.ground is None:
            self.ground = self._lay_ground(pair, setting)
        else:
            effort //= _LATER_SHARE
        before = evolution.judge.views[0][0].colours if evolution.demes else None
        evolution.look([camera.moved(inverse(self.ground)) for camera in pair.cameras], pair.images)
        evolution.run(effort)
        champions = evolution.champions()
        self.models = [[part.moved(self.ground) for part in parts_in(one)] for one in champions]
        self._regroup(pair, champions[0], evolution.judge.views[0][0], before)
        light = light_of(champions[0])
        pixels = sum(camera.width * camera.height for camera in pair.cameras)
        wanted = tuple(group for group in self.groups.values() if group.target)
        if all(spec.colours for spec in self.specs):
            return wanted, pixels, None
        return wanted, pixels, replace(light, direction=self.ground[:3, :3] @ light.direction)

    def insight(self) -> Insight:
        return Insight((), tuple(tuple(model) for model in self.models))

    def _lay_ground(self, pair: StereoPair, setting: Setting) -> Array:
        floor = _floor(pair, setting, self.parameters.lindblad_camera_height)
        ground = make_pose(floor.offset * floor.normal, frame_along(floor.normal))
        if light := self.parameters.lindblad_light:
            self.evolution.breeder.light = unit(light[:3]) @ ground[:3, :3], np.full(3, AMBIENT * light[3])
        return ground

    def _regroup(self, pair: StereoPair, best: Individual, sampling: Sampling, before: Array | None) -> None:
        """A block's pose moves only where the picture changed: otherwise the model has merely improved."""
        fitting = self.evolution.judge(best.copy(), sampling).differences < _MATCHES
        index = self.bullet(place(best.rows), best.direction, sampling)[0]
        earlier = {number: group.parts[0].part for number, group in self.groups.items()}
        groups, covered = {}, {}
        for block, (number, part) in enumerate(carry_ids(earlier, self.models[0], self.ids).items()):
            covered[number] = shown = index == block
            old, position = self.groups.get(number), part.position
            if old and before is not None:
                change = np.abs(sampling.colours - before)[:, self.covered[number]]
                moved = change.size and change.mean() > _CHANGED
                position = old.pose[:3, 3] + moved * (part.position - earlier[number].position)
            fit = float(fitting[shown].mean()) if shown.any() else 0.0
            tracked = among_rivals(number, part, self.models[1:], fit)
            target, revision = self._target_of(pair, part), old.revision + 1 if old else 0
            groups[number] = group_of(
                number, target, [tracked], position, tracked.own_covariance, fit, revision
            )
        self.groups, self.covered = groups, covered

    def _target_of(self, pair: StereoPair, part: Part) -> str:
        """The first spec that asks for this block; empty if none does."""
        if not in_workspace(part.position, self.parameters.workspace):
            return ""
        colour = (255 * np.array(part.colour[::-1])).astype(np.uint8)
        named = [target.spec for target in self.colours if odds_of(target.views(pair)[0][1], colour) > EVEN]
        return next(iter(named + [spec.text for spec in self.specs if not spec.colours]), "")


def _floor(pair: StereoPair, setting: Setting, camera_height: float) -> Plane:
    """The paper takes the ground as known."""
    eye, up = pair.cameras[0].centre, setting.up
    if camera_height:
        return Plane(up, float(up @ eye) - camera_height)
    if setting.support and setting.support.height_of(eye) > 0:
        return setting.support
    if pair.anchor == "world" and up @ eye > 0:
        logging.getLogger(__name__).warning(
            "No support surface was found, so the floor is taken to pass through the origin of %s. "
            "If it does not, give `lindblad_camera_height`.",
            pair.frame_id,
        )
        return Plane(up, 0.0)
    raise InputError(
        "method lindblad2002 needs to know the floor, and none was found: give `up`, and the camera's height "
        "above the floor as `lindblad_camera_height`"
    )
