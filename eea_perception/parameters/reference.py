"""The declaration of the settings as plain values, and the reference page that is made from it.

`python -m eea_perception.parameters.reference > docs/parameters.md` writes the page.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from . import Parameters

_KINDS = {bool: "true or false", int: "whole number", float: "number", str: "text"}
_BOUNDS = {"gt": "above", "ge": "from", "lt": "below", "le": "up to"}
_PREAMBLE = """# Parameters

<!-- Made by `python -m eea_perception.parameters.reference > docs/parameters.md`. -->

`eea track` and the nodes take the same parameters. Units are metres, seconds and radians.

```bash
eea track my_bag -o out --params my_robot.yaml -p target:=red -p up:=0,-1,0
```

Options win over the file, which is flat (`target: red`), or a ROS 2 parameter file with
`ros__parameters` under `/**` or under node names. A list of one needs no brackets. Quote
`"#rrggbb"`, which YAML takes for a comment. An unknown name is refused, with the nearest known one.
"""


@dataclass(frozen=True)
class Declaration:
    """One setting."""

    name: str
    annotation: Any  # the type with its limits, as msgspec takes it
    kind: type  # bool, int, float or str: of the value, or of each item of a list
    is_list: bool
    choices: tuple[Any, ...]
    bounds: dict[str, float]  # by msgspec's names: gt, ge, lt, le
    least: float  # where 0 stands for "not given", the least other value
    default: Any
    description: str

    @property
    def allowed(self) -> str:
        """What it takes, in words."""
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        if self.is_list:
            return "list of texts" if self.kind is str else f"list of {_KINDS[self.kind]}s"
        bounds = self.bounds | {"ge": self.least} if self.least else self.bounds
        words = [_KINDS[self.kind], *(f"{_BOUNDS[b]} {value:g}" for b, value in bounds.items())]
        return "0, or a " * bool(self.least) + " ".join(words)


@cache
def declarations(section: type = Parameters) -> dict[str, Declaration]:
    """Every setting by name, or those of one base class of Parameters."""
    hints, found = get_type_hints(section, include_extras=True), {}
    for field in fields(section):
        kind, meta = get_args(hints[field.name])
        is_list = get_origin(kind) is tuple
        kind = get_args(kind)[0] if is_list else kind
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        found[field.name] = Declaration(
            name=field.name,
            annotation=hints[field.name],
            kind=type(choices[0]) if choices else kind,
            is_list=is_list,
            choices=choices,
            bounds={bound: getattr(meta, bound) for bound in _BOUNDS if getattr(meta, bound) is not None},
            least=(meta.extra or {}).get("least", 0),
            default=field.default,
            description=meta.description,
        )
    return found


def reference_page() -> str:
    lines = [_PREAMBLE.rstrip()]
    for section in reversed(Parameters.__bases__):
        lines += ["", f"## {str(section.__doc__).splitlines()[0].rstrip('.')}", ""]
        lines += ["| Name | Default | Takes | Meaning |", "|---|---|---|---|"]
        lines += [
            f"| `{one.name}` | `{json.dumps(one.default)}` | {one.allowed} | {one.description} |"
            for one in declarations(section).values()
        ]
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_page())
