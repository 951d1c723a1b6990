"""Settings of the ROS nodes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NodeParameters:
    """The nodes."""
