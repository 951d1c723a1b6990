"""Settings of the two papers' methods."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta


@dataclass(frozen=True)
class PaperParameters:
    """The papers' methods. They apply only when `method` is kaipa2009 or lindblad2002."""

    kaipa_models: Annotated[
        int, Meta(ge=2, le=100, description="Competing models: the paper runs two and proposes thirty.")
    ] = 2
    kaipa_pixels: Annotated[
        Literal["disputed", "random"],
        Meta(
            description="Read the pixels that the models dispute, or random ones as the paper's control does."
        ),
    ] = "disputed"
    kaipa_candidates: Annotated[
        int, Meta(ge=1, le=100_000, description="Random pixels of which the most disputed one is read.")
    ] = 200
    kaipa_steps: Annotated[
        int, Meta(ge=1, le=1000, description="Hill-climbing steps of each model after each new pixel.")
    ] = 8
    kaipa_buffer: Annotated[
        int,
        Meta(ge=1, le=10_000, description="Training pixels kept for each eye, and read anew in each frame."),
    ] = 400
    kaipa_first_cycles: Annotated[
        int, Meta(ge=1, le=100, description="Times that the first frame is modelled, for a good first model.")
    ] = 5
    lindblad_renderings: Annotated[
        int,
        Meta(
            ge=0,
            le=100_000_000,
            description="Renderings spent on the first frame; later frames get a fiftieth. 0: 200,000.",
        ),
    ] = 0
    lindblad_local_minimisation: Annotated[
        bool, Meta(description="Individuals of the last stage tune their parameters before they compete.")
    ] = True
    lindblad_demes: Annotated[
        bool, Meta(description="Six temporally connected demes, instead of one population of the same size.")
    ] = True
    lindblad_colour_sampling: Annotated[
        bool, Meta(description="Take colours from the image instead of evolving them.")
    ] = True
    lindblad_directed_mutation: Annotated[
        bool, Meta(description="Mutate most where the rendering differs most from the image.")
    ] = True
    lindblad_light: Annotated[
        tuple[float, ...],
        Meta(
            max_length=4,
            description="A fixed light: x, y, z of the direction in which it travels, in the frame of the "
            "results, and its strength over the ambient light's. Empty: it evolves.",
        ),
    ] = ()
    lindblad_camera_height: Annotated[
        float,
        Meta(
            ge=0,
            le=1000,
            extra={"least": 0.001},
            description="Height of the left camera above the floor, which the paper takes as known. "
            "0: from the support surface, else from z = 0 of the robot's fixed frame.",
        ),
    ] = 0.0
