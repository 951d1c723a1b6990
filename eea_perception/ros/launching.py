"""What the launch files share. It imports no OpenCV, whose pip build would point RViz at the wrong Qt."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from .environment import BAD_INPUT, THREE_NODES, shared_file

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
}
_COMMON: Arguments = {
    "target": ("", "What to model, such as red or '[red, box:10,20,80,60]'. Empty: as in params, else auto"),
    "params": ("", "A parameter file, or the name of one in config/, such as zed or realsense"),
    "rviz": ("false", "Also start RViz"),
}


def describe(arguments: Arguments, actions: Callable[[LaunchContext], list[Any]]) -> LaunchDescription:
    """The arguments, those that every launch file has, the actions, and RViz."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in {**_COMMON, **arguments}.items()
    ]
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(shared_file("rviz/eea.rviz"))],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    return LaunchDescription([*declared, OpaqueFunction(function=actions), rviz])


def is_set(context: LaunchContext, name: str) -> bool:
    return IfCondition(LaunchConfiguration(name)).evaluate(context)


def parameters(context: LaunchContext, *names: str) -> dict[str, str]:
    """The arguments that were given, as text: the nodes read them, and the file, as `eea track` does."""
    values = {name: context.launch_configurations[name] for name in ("target", "params", *names)}
    shipped = shared_file("config") / f"{values['params']}.yaml"
    if shipped.is_file() and not Path(values["params"]).is_file():
        values["params"] = str(shipped)
    return {name: value for name, value in values.items() if value}


def node(executable: str, values: Mapping[str, str], respawn: bool = False, last: bool = False) -> Node:
    """The launch ends on refused input, a death with no `respawn`, or the end of the `last` node."""

    def on_exit(event: Any, context: LaunchContext) -> Any:
        ends = last or event.returncode == BAD_INPUT or (event.returncode and not respawn)
        return Shutdown(reason=f"{executable} ended") if ends and not context.is_shutdown else None

    return Node(
        package=PACKAGE,
        executable=executable,
        parameters=[dict(values)] if values else None,
        output="screen",
        respawn=respawn,
        respawn_delay=1.0,
        on_exit=on_exit,
    )


def replay(context: LaunchContext, values: Mapping[str, str]) -> list[Node]:
    """The player and the three nodes. With RViz they stay up when the recording ends."""
    # The player has applied the camera's settings, and publishes on the default topics.
    camera = ("left", "right", "depth", "left_info", "right_info", "calibration", "camera_frame")
    played = {**values, **dict.fromkeys(camera, ""), "rectified": "false", "side_by_side": "false"}
    player = node("player", values, last=not is_set(context, "rviz"))
    return [player, *(node(executable, played) for executable in THREE_NODES)]
