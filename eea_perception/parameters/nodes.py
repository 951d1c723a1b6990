"""Settings of the ROS nodes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta


@dataclass(frozen=True)
class NodeParameters:
    """The ROS nodes."""

    reliability: Annotated[
        Literal["auto", "reliable", "best_effort"],
        Meta(description="Of the subscriptions to the camera's images. `auto`: as their publisher's."),
    ] = "auto"
    silence: Annotated[
        float, Meta(ge=0.5, le=3600, description="Seconds without input after which a node says so, and why.")
    ] = 5.0
    tf_prefix: Annotated[
        str,
        Meta(
            description="Before each frame that is published. Empty: the namespace above `eea`; `/`: nothing."
        ),
    ] = ""
    planning_scene: Annotated[
        str, Meta(description="Topic on which `moveit_bridge` sends its differences.")
    ] = "/planning_scene"
    touch_links: Annotated[
        tuple[str, ...],
        Meta(
            description="Links that a held thing may touch in MoveIt. Empty: those fixed to "
            "`gripper_frame` in the robot's description, and all that hangs from them."
        ),
    ] = ()
    support_margin: Annotated[
        float,
        Meta(
            ge=0,
            le=10,
            description="Metres by which MoveIt's support surface reaches beyond where things have "
            "stood. 0: it gets none.",
        ),
    ] = 0.2
    bag: Annotated[str, Meta(description="What `player` publishes: any input that `eea track` takes.")] = ""
    rate: Annotated[
        float, Meta(ge=0.001, le=1000, description="Speed of `player`, as a multiple of the recording's own.")
    ] = 1.0
    loop: Annotated[bool, Meta(description="`player` starts again when it reaches the end.")] = False
    lockstep: Annotated[
        bool,
        Meta(description="`player` waits for the nodes before each frame, so that none is skipped."),
    ] = True
