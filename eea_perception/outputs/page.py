"""A page with its style, script and data within it, so that it opens anywhere."""

from __future__ import annotations

from importlib.resources import files
from string import Template

import msgspec


def page_of(name: str, data: object) -> bytes:
    """From `name`.html and `name`.js, and what all pages share."""
    # With no "<" in it, nothing that a user named can end the script element that holds it.
    encoded = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    is_batch = name == "runs"  # which shows the pictures beside it, and no frame to pick from
    page = Template(_joined("page.html")).substitute(
        name=name,
        images="'self' file:" if is_batch else "data:",
        style=_joined("report.css", "runs.css" if is_batch else "view.css"),
        body=Template(_joined(f"{name}.html")).substitute(view=_joined("view.html")),
        script=_joined("page.js", *["view.js"] * (not is_batch), f"{name}.js"),
        data=encoded,
    )
    return page.encode()


def legible(text: object) -> str:
    """A file's name need not be UTF-8."""
    return str(text).encode(errors="replace").decode()


def _joined(*names: str) -> str:
    return "".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)
