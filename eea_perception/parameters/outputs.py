"""Settings of results."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta


@dataclass(frozen=True)
class OutputParameters:
    """What is written and published."""

    report: Annotated[bool, Meta(description="Write report.html.")] = True
    mcap: Annotated[
        bool, Meta(description="Write results.mcap, which plays beside the input in RViz or Foxglove.")
    ] = True
    video: Annotated[
        bool, Meta(description="Write overlay.mp4: the footage with outlines and queried pixels.")
    ] = False
    density: Annotated[
        float,
        Meta(
            ge=1,
            le=25_000,
            description="In kg/m^3, for the mass and inertia in URDFs. The default is that of a hard wood.",
        ),
    ] = 700.0
