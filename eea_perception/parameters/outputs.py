"""Settings of results."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OutputParameters:
    """What is written and published."""
