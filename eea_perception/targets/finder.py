"""Turns the user's targets into things for the modeler to model."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..camera.rig import StereoPair
from ..errors import InputError
from ..scene.geometry import Array
from ..scene.observation import Setting
from .specs import colour_target, read_spec
from .target import Sighting

Claimed = Callable[[], Sequence[Sequence[Array]]]  # for each eye, the convex outlines (n, 2) of tracked parts


class Finder:
    """Named colours are known from the start; every other target is learnt from the images."""

    def __init__(self, specs: Sequence[str], workspace: Sequence[float] = ()) -> None:
        self.specs = [read_spec(text) for text in dict.fromkeys(specs)]
        self.named = [colour_target(spec.text, colour) for spec in self.specs for colour in spec.colours]
        self.pixels = 0  # read by the last look

    def check(self, pair: StereoPair) -> None:
        """Refuse a frame in which these targets cannot be looked for."""
        for spec in self.specs:
            if spec.needs_colour and pair.images[0].shape[2] == 1:
                raise InputError(
                    f"target {spec.text!r} is a colour and the images are grey: "
                    "use the camera's colour images, or give --target auto, dark or box:X,Y,W,H"
                )

    def look(self, pair: StereoPair, setting: Setting, claimed: Claimed) -> list[Sighting]:
        """The things that are learnt from this frame."""
        return []
