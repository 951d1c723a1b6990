"""The user's targets, checked and sorted by how each is found."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..errors import InputError
from ..parameters import Parameters
from ..segmentation.colour_table import ColourTable
from ..segmentation.specs import Spec, colour_target, read_spec
from .everything import EverythingPrompt
from .prompts import MaskPrompt, PlacePrompt, Prompt

EVERYTHING, PLACES = ("auto", "scene"), ("box", "point")  # kinds of target
NOTHING = "none"


class Targets:
    """Making one prepares the segmenter, if any of them needs it."""

    def __init__(self, parameters: Parameters) -> None:
        check_workspace(parameters.workspace)
        self._parameters = parameters
        self.specs: list[Spec] = []
        self.colours: list[ColourTable] = []  # `auto` shares this list
        self.prompts: list[Prompt] = []
        for spec in specs_of(parameters.target):
            self.add(spec)

    def add(self, spec: Spec) -> None:
        if spec in self.specs:
            return
        if spec.kind != "colours" and self._parameters.method == "fast":
            self.prompts.append(self.prompt_for(spec))
            # `auto` comes last, so that it leaves out what the others name.
            self.prompts.sort(key=lambda prompt: prompt.spec.kind in EVERYTHING)
        self.specs.append(spec)
        self.colours += [colour_target(spec.text, colour) for colour in spec.colours]

    def remove(self, text: str) -> None:
        self.specs = [spec for spec in self.specs if spec.text != text]
        self.colours[:] = [colour for colour in self.colours if colour.spec != text]
        self.prompts = [prompt for prompt in self.prompts if prompt.spec.text != text]

    def start_afresh(self) -> None:
        """Have the prompts look again at all that they have seen."""
        self.prompts = [self.prompt_for(prompt.spec) for prompt in self.prompts]

    def check(self, pair: StereoPair) -> None:
        """Refuse a frame in which they cannot be looked for."""
        if pair.images[0].shape[2] == 1 and (
            spec := next((spec for spec in self.specs if spec.needs_colour), None)
        ):
            raise InputError(
                f"target {spec.text!r} is a colour and the images are grey: "
                "use the camera's colour images, or give --target auto, dark or box:X,Y,W,H"
            )
        for prompt in self.prompts:
            prompt.check(pair)

    def prompt_for(self, spec: Spec, is_request: bool = False) -> Prompt:
        """One who asks at run time is there to be told, and may be about to grasp it."""
        if spec.kind == "mask":
            return MaskPrompt(spec)
        if spec.kind in PLACES:
            return PlacePrompt(spec, self._parameters.model, must_rise=is_request)
        return EverythingPrompt(spec, self._parameters.model, self.colours)


def specs_of(texts: Iterable[str]) -> list[Spec]:
    specs = [read_spec(text) for text in dict.fromkeys(texts) if text.lower() != NOTHING]
    for kinds in (("mask",), EVERYTHING):
        if len(clash := [spec.text for spec in specs if spec.kind in kinds]) > 1:
            raise InputError(f"targets {clash[0]!r} and {clash[1]!r} cannot be combined: give one of them")
    return specs


def check_workspace(workspace: Sequence[float]) -> None:
    if len(workspace) and (len(workspace) != 6 or not np.all(np.less(workspace[:3], workspace[3:]))):
        raise InputError(
            f"workspace {list(workspace)} is not a box: give the least x, y, z, then the greatest x, y, z"
        )
