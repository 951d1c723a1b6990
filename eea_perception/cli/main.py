"""The `eea` command. A subcommand is imported only when it is run, so that help comes at once."""

from __future__ import annotations

import errno
import logging
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from ..errors import InputError

COMMANDS = {
    "track": "Model and track what a recording shows, and report lifts.",
    "inspect": "Show what is found in the first frame, and pick a target.",
    "model": "Fetch and prepare the segmenter ahead of its first use.",
    "demo": "Film a simulated arm lifting a dumbbell, and track it.",
    "simulate": "Ask what would happen to the objects of a result.",
    "remember": "Add a modelled object to the library.",
    "reproduce": "Run the experiments of one of the two papers.",
}
# Read when the libraries load. Threads only slow tiny matrices, and a damaged file gets our own message.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_LOG_LEVEL": "SILENT",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
    "OPENCV_IO_MAX_IMAGE_PIXELS": str(2**26),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        return import_module(f".{cmd_name}", __package__).command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            raise click.ClickException(f"{error}{': make room, and run it again' * full}") from error


class _Notices(logging.Handler):
    """Warnings, each on a line of its own above any progress bar, and once however many runs give it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._said:
            self._said.add(text)
            click.echo("\r\x1b[K" * sys.stderr.isatty() + text, err=True)


def _show_version(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from importlib.metadata import distributions

        installed = next(iter(distributions(name="eea_perception")), None)
        click.echo(f"eea {installed.version if installed else 'from source, not installed'}")
        context.exit()


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and exit.",
)
@click.pass_context
def main(context: click.Context) -> None:
    """Evolve physical models of what a camera sees, track them, and say what happened to them."""
    package = logging.getLogger(__name__.partition(".")[0])
    package.addHandler(notices := _Notices())
    context.call_on_close(lambda: package.removeHandler(notices))
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # results are closed as after Ctrl-C
    context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
