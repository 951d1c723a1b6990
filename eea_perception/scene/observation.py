"""What the modeler makes of one frame. Everything is in the fixed frame, in metres, seconds and radians."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .geometry import Array, Plane
from .parts import Colour, Part

UpSource = Literal["parameter", "tf", "surface", "picture", "level"]
Presence = Literal["seen", "hidden", "lost"]
Beneath = Literal["", "free", "solid"]
Rectangle = tuple[int, int, int, int]  # x, y, width, height in the raw left image


@dataclass(frozen=True, slots=True, eq=False)
class TrackedPart:
    """One part of a group, placed by the group's pose and also measured on its own."""

    id: int
    part: Part
    position_std: Array  # (3,) of `part.position`: the pose's error and the shape's together
    size_std: Array  # (3,)
    own_position: Array  # (3,) where this frame's pixels on this part alone put it
    own_covariance: Array  # (3, 3) large in the directions that those pixels do not show
    visible: float  # share of its expected outline that was found


@dataclass(frozen=True, slots=True)
class Elevation:
    """What one camera's pictures say of a thing's height. Until it is aloft, its pose stays level."""

    is_aloft: bool = False
    is_doubtful: bool = False  # it may have risen
    may_be_arm: bool = False  # nobody has named it, and nothing has come and moved it
    level: float = 0.0  # that it last rested on, above the first
    # Of its latest lift, which may have ended before the thing was first reported:
    left_at: float | None = None
    height: float = 0.0  # now; once it has ended, at its greatest
    landed_at: float = 0.0  # or began to fall
    has_fallen: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    """Touching parts of one target, tracked together until they disagree. That they are rigid is not known.

    `pose` is a frame fixed in the thing at its first centroid, at first parallel to the fixed frame. It moves
    only when the thing does: a better shape changes the parts and `revision`, and leaves the pose as it is.
    """

    id: int
    target: str
    parts: tuple[TrackedPart, ...]
    pose: Array
    covariance: Array  # (6, 6) position, then turns about fixed axes; large for turns that change no outline
    presence: Presence = "seen"  # hidden and lost groups stay where they were, unless gripped
    visible: float = 1.0
    fit: float = 1.0  # overlap of pybullet's rendering with the camera's view when the shape last changed
    revision: int = 0
    split_from: int | None = None  # the group that it was part of
    name: str | None = None  # from the object library
    bbox: Rectangle | None = None  # of its visible part, while it is seen
    reason: str = ""  # why it is hidden or lost
    beneath: Beneath = ""  # what depth shows, when it is new or still, and above the support
    elevation: Elevation | None = None  # of a thing that one camera follows by its landmarks
    gripped: bool = False  # it has been moving with the gripper, which carries it on while it is not seen


@dataclass(frozen=True, slots=True)
class Rejection:
    """Something that was asked for or proposed, and is not modelled."""

    target: str
    bbox: Rectangle | None
    reason: str  # the cause, and the remedy if there is one
    standing: bool = False  # it is what the target asks for, so it is tried again until it is met


@dataclass(frozen=True, slots=True)
class Answer:
    """To a request to watch or to forget."""

    request: Literal["watch", "forget"]
    target: str
    success: bool
    objects: tuple[int, ...] = ()
    reason: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Light:
    """A surface of colour c, at angle a to the light, looks (ambient + diffuse * cos a) * c."""

    direction: Array  # in which the light travels
    ambient: float
    diffuse: Colour
    floor: Colour


@dataclass(frozen=True, slots=True, eq=False)
class Setting:
    """What is known of the surroundings."""

    up: Array
    up_source: UpSource
    support: Plane | None
    metric: bool


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    """All that motion inference needs.

    `epoch` changes on a reset, a restart, a jump in time or a new fixed frame; what follows starts afresh.
    """

    epoch: int
    frame: int
    stamp: float
    frame_id: str
    camera_pose: Array  # fixed frame from the rectified left optical frame
    setting: Setting
    groups: tuple[Group, ...]
    pixels: int = 0
    light: Light | None = None
    shaken: bool = False  # the camera has moved, and neither TF nor the picture says how
    rejections: tuple[Rejection, ...] = ()  # those made in this frame, and all that stand
    # The frame in which the background stands still, from the fixed one, if the two have parted.
    drift: Array | None = None
    gripper: Array | None = None  # the pose of `gripper_frame`
    answers: tuple[Answer, ...] = ()  # those that this frame settles


@dataclass(frozen=True, slots=True, eq=False)
class Insight:
    """How the last observation came about, for pictures."""

    queried: tuple[Array, ...] = ()  # for each eye, (n, 2) raw pixels x, y
    committee: tuple[tuple[Part, ...], ...] = ()  # rival models, while a shape evolves
