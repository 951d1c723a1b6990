"""The three nodes in one process, which hand each other frames and models in memory."""

from .modeler import ModelerNode
from .motion_inference import MotionInferenceNode
from .node import EeaNode
from .stereo_subscriber import StereoSubscriber


def pipeline_nodes() -> list[EeaNode]:
    stereo, inference = StereoSubscriber(in_memory=True), MotionInferenceNode(in_memory=True)
    return [stereo, ModelerNode(stereo, inference.infer), inference]
