"""Settings of cameras and recordings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputParameters:
    """Where images and calibration come from."""
