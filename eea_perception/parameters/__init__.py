"""Every setting, declared once. ROS declarations, `-p`, validation and the reference page follow from it."""

from dataclasses import dataclass

from .inputs import InputParameters
from .modeling import ModelingParameters
from .motion import MotionParameters
from .nodes import NodeParameters
from .outputs import OutputParameters
from .papers import PaperParameters


@dataclass(frozen=True)
class Parameters(
    NodeParameters, OutputParameters, PaperParameters, MotionParameters, InputParameters, ModelingParameters
):
    """All settings under their flat names. Each base class is one section of the reference page."""
