"""Settings of the two papers' methods."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PaperParameters:
    """The papers' methods."""
