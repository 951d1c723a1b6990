"""Settings of the modeler."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta


@dataclass(frozen=True)
class ModelingParameters:
    """What is modelled, and how."""

    target: Annotated[
        tuple[str, ...],
        Meta(
            min_length=1,
            description="What to model: auto, colour names or #rrggbb (red,yellow), dark, box:X,Y,W,H, "
            "point:X,Y, mask:TOPIC_OR_FOLDER, scene or none. One, or a list of them.",
        ),
    ] = ("auto",)
    method: Annotated[
        Literal["fast", "kaipa2009", "lindblad2002"],
        Meta(description="The fast method, or one of the two papers' as written."),
    ] = "fast"
    renderer: Annotated[Literal["rays", "pybullet"], Meta(description="What scores competing models.")] = (
        "rays"
    )
    parts: Annotated[
        int,
        Meta(ge=0, le=12, description="Parts in the model of each thing; 0 lets evolution find the number."),
    ] = 0
    up: Annotated[
        tuple[float, ...],
        Meta(
            max_length=3,
            description="Up as x, y, z in the frame of the results. Empty: that frame's z, else the normal "
            "of the support surface, else a guess.",
        ),
    ] = ()
    workspace: Annotated[
        tuple[float, ...],
        Meta(
            max_length=6,
            description="Least x, y, z and greatest x, y, z of a box in the frame of the results, outside "
            "which nothing is modelled. Empty: everywhere.",
        ),
    ] = ()
    library: Annotated[
        str, Meta(description="Folder of objects saved by `eea remember`, which are then recognised by name.")
    ] = ""
    model: Annotated[
        str,
        Meta(description="The segmenter's folder, as `eea model FOLDER` fills it. Empty: the user's cache."),
    ] = ""
    seed: Annotated[
        int, Meta(ge=0, le=9 * 10**18, description="The same input and seed give the same result.")
    ] = 0

    def __post_init__(self) -> None:
        if isinstance(self.target, str):
            object.__setattr__(self, "target", (self.target,))
