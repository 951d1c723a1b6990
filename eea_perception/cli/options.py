"""The options that say how to read an input and what to model, for every command that takes one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError

if TYPE_CHECKING:
    from ..parameters import Parameters

_CALIBRATION_SUFFIXES = (".yaml", ".yml", ".xml", ".ini", ".txt")
_OPTIONS = (
    click.option(
        "--target",
        metavar="SPEC",
        multiple=True,
        help="auto (the default), red, red,yellow, '#rrggbb', dark, point:X,Y, box:X,Y,W,H, "
        "mask:TOPIC_OR_FOLDER or scene.",
    ),
    click.option(
        "--calibration", metavar="FILE...", multiple=True, help="ROS, OpenCV or Kalibr files, left first."
    ),
    click.option("--left", metavar="TOPIC", help="The left images in a bag, or a data set's camera."),
    click.option("--right", metavar="TOPIC_OR_PATH", help="The right images; `none` for one camera."),
    click.option(
        "--depth", metavar="TOPIC_OR_PATH", help="Depth images for the left camera; `none` to use none."
    ),
    click.option("--up", metavar="X,Y,Z", help="Up, in the frame of the results."),
    click.option("--fps", metavar="N", help="Frames a second of images or a video."),
    click.option("--seed", metavar="N", help="The same input and seed give the same result."),
    click.option("--params", metavar="FILE", help="A YAML file of parameters, flat or as the nodes take it."),
    click.option("-p", "settings", metavar="NAME:=VALUE", multiple=True, help="Set one parameter."),
)


class InputCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Lets several files follow one --calibration."""
        spelt_out: list[str] = []
        for word in args:
            follows = spelt_out[-2:-1] == ["--calibration"] or "".join(spelt_out[-1:]).startswith(
                "--calibration="
            )
            spelt_out += (
                ["--calibration", word]
                if follows and word.lower().endswith(_CALIBRATION_SUFFIXES) and word[0] != "-"
                else [word]
            )
        return super().parse_args(ctx, spelt_out)


def input_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command hands their values to `parameters_from`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def parameters_from(params: str | None, settings: Sequence[str], **options: Any) -> Parameters:
    from ..parameters.loading import load_parameters

    overrides: dict[str, Any] = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"-p {setting} sets nothing: write -p NAME:=VALUE")
        overrides[name.removesuffix(":").strip()] = value
    given = {name: value for name, value in options.items() if value not in (None, ())}
    return load_parameters(params, overrides | given)
