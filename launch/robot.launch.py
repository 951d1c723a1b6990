"""On a robot: ros2 launch eea_perception robot.launch.py left:=TOPIC right:=TOPIC"""

from eea_perception.ros.environment import THREE_NODES
from eea_perception.ros.launching import ROBOT, bridge, describe, is_set, nodes, parameters

ARGUMENTS = {
    "left": ("", "Topic of the left images. Empty: as in params, else /stereo/left/image_raw"),
    "right": ("", "Topic of the right images, or none for one camera. Empty: the partner of the left"),
    "depth": ("", "Topic of depth images, or none. Empty: a single camera's own, if it publishes any"),
    "left_info": ("", "Topic of the left camera_info. Empty: the one beside the images"),
    "right_info": ("", "Topic of the right camera_info, likewise"),
    **ROBOT,
    "separate": ("false", "Give each node a process of its own, at the cost of copying the images"),
}


def start(context):
    values = parameters(context, "left", "right", "depth", "left_info", "right_info", *ROBOT, but="separate")
    executables = THREE_NODES if is_set(context, "separate") else ["pipeline"]
    return nodes(context, executables, values, respawn=True) + bridge(context, values)


def generate_launch_description():
    return describe(ARGUMENTS, start)
