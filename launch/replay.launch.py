"""A recording through the three nodes: ros2 launch eea_perception replay.launch.py bag:=PATH"""

from eea_perception.ros.launching import ROBOT, describe, parameters, replay

ARGUMENTS = {
    "bag": (None, "A bag, or any other input that `eea track` takes"),
    "left": ("", "Topic of the left images in the bag, where it holds several cameras"),
    "right": ("", "Topic of the right images, or none for one camera"),
    "depth": ("", "Topic or folder of depth images, or none. Empty: a single camera's own, if it has any"),
    "rate": ("", "Speed, as a multiple of the recording's own"),
    "loop": ("", "Start again at the end"),
    **ROBOT,
}


def generate_launch_description():
    return describe(ARGUMENTS, lambda context: replay(context, parameters(context, *ARGUMENTS)))
