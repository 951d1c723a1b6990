"""An arm lifts a dumbbell: ros2 launch eea_perception demo.launch.py rviz:=true"""

from pathlib import Path

from launch.actions import ExecuteProcess
from launch_ros.substitutions import ExecutableInPackage

from eea_perception.ros.launching import PACKAGE, describe, is_set, parameters, replay

ARGUMENTS = {
    "out": (str(Path.home() / ".ros" / "eea_demo"), "Where the bag is filmed, the first time"),
}


def film_then_replay(context):
    out = context.launch_configurations["out"]
    values = {**parameters(context, but="out"), "bag": f"{out}/bag", "loop": str(is_set(context, "rviz"))}
    film = [ExecutableInPackage("eea", PACKAGE), "demo", "--film-only", "-o", out]

    def when_filmed(event, context):
        return replay(context, values) if event.returncode == 0 else None

    return [ExecuteProcess(cmd=film, output="screen", on_exit=when_filmed)]


def generate_launch_description():
    return describe(ARGUMENTS, film_then_replay)
