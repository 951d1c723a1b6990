"""Settings of cameras and recordings."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

NO_CAMERA = "none"  # as `right`: use the left camera alone; as `depth` or `robot_description`: use none


@dataclass(frozen=True)
class InputParameters:
    """Where images and calibration come from."""

    left: Annotated[
        str,
        Meta(
            description="Topic of the left images, or a data set's camera. Empty: found in a recording; the "
            "default topic on a node."
        ),
    ] = ""
    right: Annotated[
        str,
        Meta(
            description="Topic of the right images, or their video, image or folder. `none`: use one camera. "
            "Empty: the partner of the left."
        ),
    ] = ""
    depth: Annotated[
        str,
        Meta(
            description="Topic of a depth camera's images, or their folder. `none`: use no depth. Empty: the "
            "left camera's own, unless it is one of a stereo pair."
        ),
    ] = ""
    left_info: Annotated[
        str, Meta(description="Topic of the left camera_info. Empty: the one beside the images.")
    ] = ""
    right_info: Annotated[str, Meta(description="Topic of the right camera_info, likewise.")] = ""
    calibration: Annotated[
        tuple[str, ...],
        Meta(description="ROS, OpenCV or Kalibr calibration files, left first. They replace camera_info."),
    ] = ()
    rectified: Annotated[
        Literal["auto", "true", "false"],
        Meta(description="Whether the images are already rectified. `auto`: when their topic says `rect`."),
    ] = "auto"
    side_by_side: Annotated[
        bool,
        Meta(
            description="Each image holds the left view, then the right. Noticed without this when two "
            "cameras are calibrated and the image is as wide as both."
        ),
    ] = False
    baseline: Annotated[
        float,
        Meta(
            ge=0,
            le=100,
            extra={"least": 1e-5},
            description="Metres between the cameras. 0: as the calibration says.",
        ),
    ] = 0.0
    field_of_view: Annotated[
        float,
        Meta(
            ge=0.05, le=2.8, description="Radians across the longer side of one camera with no calibration."
        ),
    ] = 1.05
    fixed_frame: Annotated[
        str,
        Meta(
            description="TF frame of the results. Empty: the root of the camera's tree, `odom` rather than "
            "`map`; with no TF, the rectified left optical frame."
        ),
    ] = ""
    camera_frame: Annotated[
        str, Meta(description="TF name of the left optical frame. Empty: the frame_id of the left images.")
    ] = ""
    robot_description: Annotated[
        str,
        Meta(
            description="Topic or file of the robot's URDF, so that it is never taken for an object. `none`: "
            "use none. Empty: `/robot_description`, in any namespace, if there is one."
        ),
    ] = ""
    joint_states: Annotated[
        tuple[str, ...],
        Meta(
            description="Topics of the robot's joint states, for links that TF lacks. Empty: those called "
            "`joint_states`."
        ),
    ] = ()
    robot_margin: Annotated[
        float,
        Meta(ge=0, le=0.5, description="Metres by which the robot is widened, for errors of calibration."),
    ] = 0.01
    ignore_mask: Annotated[
        str,
        Meta(
            description="Topic or folder of masks of pixels that are never an object's: LEFT or LEFT,RIGHT."
        ),
    ] = ""
    gripper_frame: Annotated[
        str,
        Meta(
            description="TF frame that a held thing should keep still in, such as the hand's. It gives "
            "`slip`, and carries a hidden thing's track. Empty: none."
        ),
    ] = ""
    max_skew: Annotated[
        float,
        Meta(gt=0, le=10, description="Seconds by which the stamps of a left and a right image may differ."),
    ] = 0.025
    fps: Annotated[
        float,
        Meta(
            ge=0,
            le=10_000,
            extra={"least": 0.001},
            description="Frames a second of images and videos. 0: their own times, else 30.",
        ),
    ] = 0.0
    cuts: Annotated[bool, Meta(description="Look for cuts in a video, and start afresh at each.")] = True
