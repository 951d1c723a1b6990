"""The user's targets, checked and sorted by how each is found."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..errors import InputError
from ..parameters import Parameters
from ..segmentation.specs import Spec, colour_target, read_spec
from .everything import EverythingPrompt
from .prompts import MaskPrompt, PlacePrompt, Prompt


class Targets:
    """Making one prepares the segmenter, if any of them needs it."""

    def __init__(self, parameters: Parameters) -> None:
        self.specs = [read_spec(text) for text in dict.fromkeys(parameters.target)]
        for kinds in (("mask",), ("auto", "scene")):
            if len(clash := [spec.text for spec in self.specs if spec.kind in kinds]) > 1:
                raise InputError(
                    f"targets {clash[0]!r} and {clash[1]!r} cannot be combined: give one of them"
                )
        _check_workspace(parameters.workspace)
        self.colours = [colour_target(spec.text, colour) for spec in self.specs for colour in spec.colours]
        # `auto` comes last, so that it leaves out what the others name.
        prompted = sorted(
            (spec for spec in self.specs if spec.kind != "colours"),
            key=lambda spec: spec.kind in ("auto", "scene"),
        )
        self.prompts = [
            self._prompt(spec, parameters.model) for spec in prompted if parameters.method == "fast"
        ]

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

    def _prompt(self, spec: Spec, model: str) -> Prompt:
        if spec.kind == "mask":
            return MaskPrompt(spec)
        if spec.kind in ("box", "point"):
            return PlacePrompt(spec, model)
        return EverythingPrompt(spec, model, self.colours)


def _check_workspace(workspace: Sequence[float]) -> None:
    if len(workspace) and (len(workspace) != 6 or not np.all(np.less(workspace[:3], workspace[3:]))):
        raise InputError(
            f"workspace {list(workspace)} is not a box: give the least x, y, z, then the greatest x, y, z"
        )
