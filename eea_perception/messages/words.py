"""Numbers as people are told them. The pages' scripts round in the same way."""

from __future__ import annotations


def height_text(height: float, metric: bool = True) -> str:
    """Rounded first as lifts.csv is, so that a peak reads the same everywhere."""
    height = round(height, 4)
    return f"{round(100 * height, 1) + 0.0:.1f} cm" if metric else f"{height + 0.0:.3g} units"


def share_text(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    percent = round(100 * share)
    return f"{min(max(percent, 1), 99) if 0 < share < 1 else percent}%"
