"""Physical models of what a stereo or depth camera sees, and what happens to them.

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Camera": "camera.rig",
    "InputError": "errors",
    "Lift": "physics.actions",
    "Parameters": "parameters",
    "Part": "scene.parts",
    "Perception": "perception",
    "Push": "physics.actions",
    "Release": "physics.actions",
    "Rig": "camera.rig",
    "Robot": "robot.ignored",
    "Shape": "scene.parts",
    "StereoPair": "camera.rig",
    "draw_overlay": "messages.overlay",
    "ignoring": "robot.ignored",
    "load_parameters": "parameters.loading",
    "open_recording": "readers.inputs",
    "pinhole_rig": "camera.rig",
    "read_events": "messages.records",
    "read_frames": "messages.records",
    "recordings_in": "readers.finding",
    "simulate": "outputs.simulation",
    "track_recording": "outputs.run",
    "urdf_of": "physics.urdf",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
