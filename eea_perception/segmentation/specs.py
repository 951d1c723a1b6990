"""What a user may give as a target, read and checked."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass
from typing import Literal

from ..errors import InputError
from ..scene.observation import Rectangle
from .colour_table import ColourTable
from .colours import NAMES, SYNONYMS, Dark, Tint, tint_of


@dataclass(frozen=True)
class Spec:
    """One target as it was typed, and what it asks for."""

    text: str
    kind: Literal["auto", "scene", "box", "point", "mask", "colours"]
    colours: tuple[str, ...] = ()
    rectangle: Rectangle = (0, 0, 0, 0)  # of one pixel, for a point

    @property
    def needs_colour(self) -> bool:
        return any(colour != "dark" and _tint(colour).hue for colour in self.colours)


def read_spec(text: str) -> Spec:
    kind, _, rest = (piece.strip() for piece in text.partition(":"))
    kind = kind.lower()
    if kind == "box":
        x, y, width, height = _numbers(text, rest, "a rectangle", "box:X,Y,W,H")
        if min(width, height) < 4:
            raise InputError(
                f"target {text!r} is too small: in box:X,Y,W,H, give W and H of 4 pixels or more"
            )
        return Spec(text, "box", rectangle=(x, y, width, height))
    if kind == "point":
        x, y = _numbers(text, rest, "a pixel", "point:X,Y")
        return Spec(text, "point", rectangle=(x, y, 1, 1))
    if kind == "mask":
        if not rest:
            raise InputError(f"target {text!r} names no masks: give mask:TOPIC or mask:FOLDER")
        return Spec(text, "mask")
    if kind in ("auto", "scene") and not rest:
        return Spec(text, "auto" if kind == "auto" else "scene")
    colours = tuple(dict.fromkeys(colour.strip().lower() for colour in text.split(",")))
    for colour in colours:
        if colour != "dark":
            _tint(colour)
    return Spec(text, "colours", colours)


def colour_target(spec: str, colour: str | None = None) -> ColourTable:
    """Things of one colour: a name, #rrggbb or `dark`. By default the colour is the spec itself."""
    colour = (spec if colour is None else colour).strip().lower()
    return Dark(spec) if colour == "dark" else ColourTable(spec, [_tint(colour).table()] * 2)


def _tint(colour: str) -> Tint:
    if re.fullmatch("#[0-9a-f]{6}", colour):
        return tint_of(*bytes.fromhex(colour[1:]))
    if tint := NAMES.get(SYNONYMS.get(colour, colour)):
        return tint
    if colour in ("auto", "scene") or colour.startswith(("box:", "point:", "mask:")):
        raise InputError(f"{colour!r} is not a colour: give it as a target of its own")
    near = difflib.get_close_matches(colour, [*NAMES, "dark", "auto", "scene"], 1)
    raise InputError(
        f"unknown target {colour!r}{f' (did you mean {near[0]}?)' if near else ''}: give auto, scene, dark, "
        "box:X,Y,W,H, point:X,Y, mask:TOPIC_OR_FOLDER, '#rrggbb' in quotes, "
        f"or any of {','.join(NAMES)}"
    )


def _numbers(text: str, listed: str, what: str, form: str) -> list[int]:
    try:
        numbers = [round(float(number)) for number in listed.split(",")]
    except (ValueError, OverflowError):
        numbers = []
    if len(numbers) != len(form.split(",")):
        raise InputError(f"target {text!r} is not {what}: give {form} in pixels")
    return numbers
