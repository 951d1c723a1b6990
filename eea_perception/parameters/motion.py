"""Settings of motion inference."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta


@dataclass(frozen=True)
class MotionParameters:
    """What counts as motion."""

    lift_height: Annotated[
        float,
        Meta(
            gt=0,
            le=10,
            description="The least rise that is a lift, in metres. Noise, a large or distant object and a "
            "moving camera raise it. Not used with one camera.",
        ),
    ] = 0.008
    hand_eye_angle: Annotated[
        float,
        Meta(
            ge=0,
            le=0.5,
            description="How far TF may be wrong about the aim of a camera that moves, or that watches "
            "a gripper, in radians.",
        ),
    ] = 0.0175
    hand_eye_offset: Annotated[
        float,
        Meta(ge=0, le=1, description="How far TF may be wrong about its place, likewise, in metres."),
    ] = 0.005
    tf_delay: Annotated[
        float,
        Meta(ge=0, le=1, description="How far the stamps of TF and of the images may differ, in seconds."),
    ] = 0.02
