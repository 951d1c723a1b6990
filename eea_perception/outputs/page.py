"""A page with its style, script and data within it, so that it opens anywhere."""

from __future__ import annotations

from importlib.resources import files
from string import Template

import msgspec


def page_of(name: str, data: object) -> bytes:
    """From `name`.html and `name`.js, and what all pages share."""
    # With no "<" in it, nothing that a user named can end the script element that holds it.
    encoded = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    page = Template(_joined(f"{name}.html")).substitute(
        style=_joined("report.css", "view.css"),
        view=_joined("view.html"),
        script=_joined("page.js", "view.js", f"{name}.js"),
        data=encoded,
    )
    return page.encode()


def legible(text: object) -> str:
    """A file's name need not be UTF-8."""
    return str(text).encode(errors="replace").decode()


def _joined(*names: str) -> str:
    return "".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)
