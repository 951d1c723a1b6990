"""The commented parameter file, made from the declaration of the parameters.

`python -m eea_perception.ros.parameter_file > config/eea.yaml` writes it.
"""

import json
import textwrap

from ..parameters import Parameters
from ..parameters.reference import declarations

_PREAMBLE = """\
# Every parameter, at its default. Copy this file, take the # from the lines that you change, and give it to a
# launch file as params:=FILE or to `eea track` as --params FILE.
# Made by `python -m eea_perception.ros.parameter_file > config/eea.yaml`.
/**:
  ros__parameters:"""
_INDENT = "    "


def parameter_file() -> str:
    lines = [_PREAMBLE]
    for section in reversed(Parameters.__bases__):
        lines += ["", f"{_INDENT}### {str(section.__doc__).splitlines()[0]}"]
        for one in declarations(section).values():
            remark = f"{one.description} ({one.allowed[0].upper()}{one.allowed[1:]}.)"
            lines += ["", *(f"{_INDENT}## {line}" for line in textwrap.wrap(remark, 103))]
            # ROS takes neither an empty list nor a file with no value at all.
            value = json.dumps("" if one.default == () else one.default)
            lines.append(f"{_INDENT}{'' if one.name == 'target' else '# '}{one.name}: {value}")
    return "\n".join(lines)


if __name__ == "__main__":
    print(parameter_file())
