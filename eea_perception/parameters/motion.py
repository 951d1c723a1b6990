"""Settings of motion inference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MotionParameters:
    """What counts as motion."""
