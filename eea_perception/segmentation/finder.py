"""Turns the user's targets into things for the modeler to model."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import cache
from weakref import WeakSet

import numpy as np

from ..camera.rig import StereoPair
from ..errors import InputError
from ..scene.geometry import Array
from ..scene.observation import Setting
from .arrivals import Claimed, Grid, Watch
from .cut import cut_out
from .masked import masked_sightings
from .masks import painted, union_of
from .regions import regions_of
from .specs import Spec, colour_target, read_spec
from .survey import Survey
from .target import EVEN, Sighting, Target, odds_of
from .thing import Thing, thing_in_rectangle

PATIENCE = 60  # frames for something to move in, where nothing stands out
NAME_A_TARGET = (
    "give --target box:X,Y,W,H round the thing in the first left image, or its colour, such as --target red"
)


class Finder:
    """Named colours are known from the start; every other target is learnt from the images."""

    def __init__(self, specs: Sequence[str], workspace: Sequence[float] = ()) -> None:
        self.specs = [read_spec(text) for text in dict.fromkeys(specs)]
        self.named = [colour_target(spec.text, colour) for spec in self.specs for colour in spec.colours]
        self.pixels = 0  # read for the last frame, by `look` and by what it has learnt
        self._workspace = _corners(workspace)
        self._boxes = [spec for spec in self.specs if spec.kind == "box"]
        self._mask = self._only("mask")
        self._everything = self._only("auto", "scene")
        self._learnt: WeakSet[Target] = WeakSet()
        self._mask_grid: Grid | None = None
        self._grid: Grid | None = None
        self._watch: Watch | None = None
        self._surveyed = np.zeros(0)  # the last survey's small image
        self._frames_adrift: int | None = None  # with neither a thing nor a surface to wait for things on
        if any(spec.kind != "colours" for spec in self.specs):
            _load_kernels()

    def check(self, pair: StereoPair) -> None:
        """Refuse a frame in which these targets cannot be looked for."""
        height, width, channels = pair.images[0].shape
        if channels == 1 and (spec := next((spec for spec in self.specs if spec.needs_colour), None)):
            raise InputError(
                f"target {spec.text!r} is a colour and the images are grey: "
                "use the camera's colour images, or give --target auto, dark or box:X,Y,W,H"
            )
        for spec in self._boxes:
            x, y, across, down = spec.rectangle
            held = max(min(x + across, width) - max(x, 0), 0) * max(min(y + down, height) - max(y, 0), 0)
            if held < across * down / 2:
                raise InputError(
                    f"target {spec.text!r} lies outside the {width}x{height} image: "
                    "give box:X,Y,W,H as the top left corner, the width and the height, in raw left pixels"
                )
        if self._mask and not pair.masks:
            raise InputError(
                f"target {self._mask.text!r} has no mask for this frame: supply one for each left image"
            )

    def look(self, pair: StereoPair, setting: Setting, claimed: Claimed) -> list[Sighting]:
        """The things that are learnt from this frame."""
        self.pixels = sum(target.pixels for target in self._learnt)
        found = self._boxed(pair, setting) if self._boxes else []
        if self._mask:
            found += self._masked(self._mask, pair, setting, claimed)
        if self._everything and self._should_survey(pair, claimed):
            found += self._survey(self._everything, pair, setting, _taken(pair, claimed, found))
        self._learnt.update(sighting.target for sighting in found)
        return found

    def _only(self, *kinds: str) -> Spec | None:
        specs = [spec for spec in self.specs if spec.kind in kinds]
        if len(specs) > 1:
            raise InputError(
                f"targets {specs[0].text!r} and {specs[1].text!r} cannot be combined: give one of them"
            )
        return specs[0] if specs else None

    def _read_all(self, pair: StereoPair) -> None:
        self.pixels = sum(image.shape[0] * image.shape[1] for image in pair.images)

    def _boxed(self, pair: StereoPair, setting: Setting) -> list[Sighting]:
        self._read_all(pair)
        sightings = []
        for spec in self._boxes:
            thing = thing_in_rectangle(pair, spec.rectangle, setting)
            if not thing.stands_out:
                raise InputError(
                    f"nothing in target {spec.text!r} differs from its surroundings: "
                    "draw the rectangle closely round the whole thing in the first left image"
                )
            sightings.append(thing.sighting(spec.text))
        self._boxes = []
        return sightings

    def _masked(self, spec: Spec, pair: StereoPair, setting: Setting, claimed: Claimed) -> list[Sighting]:
        if grid := self._mask_grid:
            if not grid.is_due():
                return []
            cells = grid.read(pair.masks[0]) > 0
            self.pixels += cells.size
            if not cells.any() or not (cells & ~grid.covered(cells, claimed()[0])).any():
                return []
        self._read_all(pair)
        self._mask_grid = grid or Grid(pair.masks[0].shape)
        sightings = masked_sightings(spec.text, pair, setting, _taken(pair, claimed, []))
        self._mask_grid.looked(bool(sightings))
        return sightings

    def _should_survey(self, pair: StereoPair, claimed: Claimed) -> bool:
        if not self._grid or not self._watch:
            return True
        if self._frames_adrift is not None:
            self._frames_adrift += 1
            if self._frames_adrift == PATIENCE:
                raise InputError(
                    f"there is no clear surface, and nothing stands out or moves: {NAME_A_TARGET}"
                )
        if not self._grid.is_due():
            return False
        self.pixels += self._grid.read(pair.images[0])[..., 0].size
        return self._watch.sees_arrival(pair.images[0], claimed)

    def _survey(self, spec: Spec, pair: StereoPair, setting: Setting, taken: Array) -> list[Sighting]:
        self._read_all(pair)
        survey = Survey(pair, setting, taken, prints=spec.kind == "auto")
        things = survey.arrivals(self._watch.signs(), self._surveyed) if self._watch else survey.things()
        if things or survey.ground is not None:
            self._frames_adrift = None
        if not things and not self._grid and len(self.specs) == 1:
            logging.getLogger(__package__).warning(
                "Found nothing to model yet. If it is in view, %s", NAME_A_TARGET
            )
            self._frames_adrift = 0 if survey.ground is None else None
        sightings = [thing.sighting(spec.text) for thing in things if self._is_wanted(thing)]
        self._grid = self._grid or Grid(pair.images[0].shape)
        self._grid.looked(bool(sightings))
        self._watch, self._surveyed = Watch(self._grid, pair.images[0], survey.ground), survey.regions.image
        return sightings

    def _is_wanted(self, thing: Thing) -> bool:
        """Not of a colour that is named, seen by both eyes if there are two, and in the workspace."""
        for image, table in (named.views(thing.pair)[0] for named in self.named):
            if np.median(odds_of(table, image[thing.mask])) > EVEN:
                return False
        if not thing.pair.rig.metric:
            return True
        low, high = self._workspace
        return bool(thing.match and np.all((low <= thing.match.centre) & (thing.match.centre <= high)))


@cache
def _load_kernels() -> None:
    """Now rather than in the first frame, which would wait for them."""
    image, mask = np.zeros((8, 8, 3), np.uint8), np.ones((8, 8), bool)
    regions_of(image)
    cut_out(image, mask, mask, None)


def _taken(pair: StereoPair, claimed: Claimed, found: Sequence[Sighting]) -> Array:
    shape = pair.images[0].shape
    return union_of([painted(shape, list(claimed()[0])), *(sighting.masks[0] for sighting in found)], shape)


def _corners(workspace: Sequence[float]) -> Array:
    if not len(workspace):
        return np.array([[-np.inf] * 3, [np.inf] * 3])
    if len(workspace) != 6 or not np.all(np.less(workspace[:3], workspace[3:])):
        raise InputError(
            f"workspace {list(workspace)} is not a box: give the least x, y, z, then the greatest x, y, z"
        )
    return np.reshape(workspace, (2, 3))
