"""The five programs. Each imports its nodes only once `run` stands ready for Ctrl-C."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .running import run

if TYPE_CHECKING:
    from .node import EeaNode

__all__ = ["modeler", "motion_inference", "pipeline", "player", "stereo_subscriber"]


def stereo_subscriber() -> None:
    def nodes() -> list[EeaNode]:
        from .stereo_subscriber import StereoSubscriber

        return [StereoSubscriber()]

    run(nodes)


def modeler() -> None:
    def nodes() -> list[EeaNode]:
        from .modeler import ModelerNode

        return [ModelerNode()]

    run(nodes)


def motion_inference() -> None:
    def nodes() -> list[EeaNode]:
        from .motion_inference import MotionInferenceNode

        return [MotionInferenceNode()]

    run(nodes)


def pipeline() -> None:
    """The three nodes in one process, which hand each other frames and models in memory."""

    def nodes() -> list[EeaNode]:
        from .modeler import ModelerNode
        from .motion_inference import MotionInferenceNode
        from .stereo_subscriber import StereoSubscriber

        stereo, inference = StereoSubscriber(in_memory=True), MotionInferenceNode(in_memory=True)
        return [stereo, ModelerNode(stereo, inference.infer), inference]

    run(nodes)


def player() -> None:
    def nodes() -> list[EeaNode]:
        from .player import Player

        return [Player()]

    run(nodes)
