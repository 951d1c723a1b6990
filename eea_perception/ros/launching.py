"""What the launch files share. It imports no OpenCV, whose pip build would point RViz at the wrong Qt."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from .environment import BAD_INPUT, THREE_NODES, frame_prefix, shared_file

PACKAGE = "eea_perception"
Arguments = Mapping[str, tuple[str | None, str]]  # by name: the default (None if required), and help

ROBOT: Arguments = {
    "robot_description": (
        "",
        "Topic or file of the robot's URDF, or none. Empty: /robot_description, if any",
    ),
    "joint_states": ("", "Topics of joint states, for links that TF lacks. Empty: those called joint_states"),
    "robot_margin": ("", "Metres by which the robot is widened, for errors of calibration"),
    "ignore_mask": ("", "Masks of pixels that are never an object's: LEFT or LEFT,RIGHT"),
    "gripper_frame": ("", "TF frame that a held thing should keep still in"),
}
_PARAMETERS: Arguments = {
    "target": ("", "What to model, such as red or '[red, box:10,20,80,60]'. Empty: as in params, else auto"),
    "params": ("", "A parameter file, or the name of one in config/, such as zed or realsense"),
    "workspace": ("", "Least x,y,z and greatest x,y,z of the box in which things are modelled"),
    "tf_prefix": ("", "Before each frame that is published. Empty: the namespace"),
}
_OWN: Arguments = {
    "namespace": ("", "The nodes and their topics go under NAMESPACE/eea"),
    "use_sim_time": ("false", "The nodes go by /clock"),
    "moveit": ("false", "Also start moveit_bridge"),
    "rviz": ("false", "Also start RViz"),
}
_SHOWN = ("markers", "structure_markers", "overlay", "model_image")
_PLAYED = [
    f"/stereo/{side}/{kind}"
    for side in ("left", "right", "depth")
    for kind in ("image_raw", "camera_info", "mask", "ignore_mask")
]


def describe(arguments: Arguments, actions: Callable[[LaunchContext], list[Any]]) -> LaunchDescription:
    """The arguments, those that every launch file has, the actions, and RViz."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in {**_PARAMETERS, **_OWN, **arguments}.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=actions), OpaqueFunction(function=_rviz)])


def is_set(context: LaunchContext, name: str) -> bool:
    return IfCondition(LaunchConfiguration(name)).evaluate(context)


def parameters(context: LaunchContext, *names: str, but: str = "") -> dict[str, str]:
    """The arguments that were given, as text: the nodes read them, and the file, as `eea track` does.

    Whatever else was typed goes too, to be used or refused, unless it was for a file that includes ours.
    """
    typed = [word.partition(":=")[0] for word in context.argv] if PACKAGE in sys.argv else []
    others = [name for name in typed if name.isidentifier() and name not in (*_OWN, but)]
    values = {name: context.launch_configurations[name] for name in (*_PARAMETERS, *names, *others)}
    shipped = shared_file("config") / f"{values['params']}.yaml"
    if shipped.is_file() and not Path(values["params"]).is_file():
        values["params"] = str(shipped)
    return {name: value for name, value in values.items() if value}


def nodes(
    context: LaunchContext,
    executables: Sequence[str],
    values: Mapping[str, str],
    last: bool = False,
    **options: Any,
) -> list[Node]:
    """The launch ends on refused input, a death with no `respawn`, or the end of the `last` node."""

    def on_exit(event: Any, context: LaunchContext) -> Any:
        ends = last or event.returncode == BAD_INPUT or (event.returncode and not options.get("respawn"))
        return Shutdown(reason=f"{event.process_name} ended") if ends and not context.is_shutdown else None

    return [
        _node(context, name, values, on_exit=on_exit, respawn_delay=1.0, **options) for name in executables
    ]


def bridge(context: LaunchContext, values: Mapping[str, str]) -> list[Node]:
    """If it is asked for. The others go on without it."""
    return [_node(context, "moveit_bridge", values)] if is_set(context, "moveit") else []


def replay(context: LaunchContext, values: Mapping[str, str]) -> list[Node]:
    """The player and the three nodes. With RViz they stay up when the recording ends."""
    # The player has applied the camera's settings, and publishes on the default topics, in the namespace.
    camera = ("left", "right", "depth", "left_info", "right_info", "calibration", "camera_frame")
    played = {**values, **dict.fromkeys(camera, ""), "rectified": "false", "side_by_side": "false"}
    own = [(topic, _namespace(context) + topic) for topic in _PLAYED]
    player = nodes(context, ["player"], values, last=not is_set(context, "rviz"), remappings=own)
    return [*player, *nodes(context, THREE_NODES, played, remappings=own), *bridge(context, values)]


def _namespace(context: LaunchContext) -> str:
    """As a file that includes ours has pushed it, and as it is given: /a/b, or nothing."""
    pushed, given = (context.launch_configurations.get(name, "") for name in ("ros_namespace", "namespace"))
    # Such a file often pushes the very argument that ours inherits from it.
    is_whole = given.startswith("/") or pushed.endswith(f"/{given}")
    joined = (given if given.startswith("/") else pushed) if is_whole else f"{pushed}/{given}"
    return "".join(f"/{word}" for word in joined.split("/") if word)


def _node(context: LaunchContext, executable: str, values: Mapping[str, str], **options: Any) -> Node:
    return Node(
        package=PACKAGE,
        executable=executable,
        namespace=f"{_namespace(context)}/eea",
        parameters=_with_clock(context, values),
        output="screen",
        **options,
    )


def _with_clock(context: LaunchContext, values: Mapping[str, str]) -> list[dict[str, Any]]:
    """Unless it is set here, a file that includes ours may set it."""
    clock = {"use_sim_time": True} if is_set(context, "use_sim_time") else {}
    return [some for some in (dict[str, Any](values), clock) if some]


def _rviz(context: LaunchContext) -> list[Node]:
    namespace = _namespace(context)
    scene = frame_prefix(context.launch_configurations["tf_prefix"] or namespace) + "eea_scene"
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace or "/",
        arguments=["-d", str(shared_file("rviz/eea.rviz")), "-f", scene],
        parameters=_with_clock(context, {}),
        remappings=[(f"/eea/{name}", f"{namespace}/eea/{name}") for name in _SHOWN],
    )
    return [rviz] if is_set(context, "rviz") else []
