"""A page with its style, script and data within it, so that it opens anywhere."""

from __future__ import annotations

from importlib.resources import files
from string import Template

import msgspec

_REPORT = ("words", "tags", "tables", "chart", "model", "footage", "player")
# What each page needs besides page.css, page.js and its own script, in order.
_STYLES = {"runs": ["runs"], "inspect": ["view"], "report": ["view", "report"]}
_SCRIPTS = {"runs": [], "inspect": ["view"], "report": ["view", *(f"report_{part}" for part in _REPORT)]}


def page_of(name: str, data: object) -> bytes:
    """From `name`.html and `name`.js, and what all pages share."""
    # With no "<" in it, nothing that a user named can end the script element that holds it.
    encoded = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    page = Template(_joined("page.html")).substitute(
        name=name,
        images="'self' file:" if name == "runs" else "data:",  # a batch shows the pictures beside it
        style=_joined(*(f"{style}.css" for style in ("page", *_STYLES[name]))),
        body=Template(_joined(f"{name}.html")).substitute(view=_joined("view.html")),
        script=_joined(*(f"{script}.js" for script in ("page", *_SCRIPTS[name], name))),
        data=encoded,
    )
    return page.encode()


def legible(text: object) -> str:
    """A file's name need not be UTF-8."""
    return str(text).encode(errors="replace").decode()


def _joined(*names: str) -> str:
    return "".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)
