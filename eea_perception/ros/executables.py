"""The six programs. Each imports its nodes only once `run` stands ready for Ctrl-C."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..errors import InputError
from .running import run

__all__ = ["modeler", "motion_inference", "moveit_bridge", "pipeline", "player", "stereo_subscriber"]


def stereo_subscriber() -> None:
    run(lambda: [_module("stereo_subscriber").StereoSubscriber()])


def modeler() -> None:
    run(lambda: [_module("modeler").ModelerNode()])


def motion_inference() -> None:
    run(lambda: [_module("motion_inference").MotionInferenceNode()])


def moveit_bridge() -> None:
    def nodes() -> list[Any]:
        if not find_spec("moveit_msgs"):
            raise InputError(
                "moveit_bridge needs moveit_msgs, which is missing: install ros-$ROS_DISTRO-moveit-msgs"
            )
        return [_module("moveit_bridge").MoveItBridge()]

    run(nodes)


def pipeline() -> None:
    run(lambda: _module("pipeline").pipeline_nodes())


def player() -> None:
    run(lambda: [_module("player").Player()])


def _module(name: str) -> Any:
    return import_module(f".{name}", __package__)
