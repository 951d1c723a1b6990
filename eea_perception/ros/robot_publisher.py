"""A recording's robot as robot_state_publisher would publish it."""

from __future__ import annotations

from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from ..camera.rig import StereoPair
from ..messages import wire
from ..messages.topics import TF, Topic
from ..robot.ignored import Posture
from ..robot.state import DESCRIPTION, JOINT_STATES, RobotState
from ..scene.geometry import inverse
from .names import absolute
from .node import EeaNode


class RobotPublisher:
    """It uses the topics on which nodes with the same parameters listen."""

    def __init__(self, node: EeaNode, state: RobotState) -> None:
        self._node = node
        self._joints = Topic(absolute((*node.settings.joint_states, JOINT_STATES)[0]), wire.JOINTS)
        if state.robot:
            description = Topic(
                absolute(state.asked_topic or DESCRIPTION), wire.STRING, depth=1, latched=True
            )
            node.advertise((description, self._joints))
            node.send(description, wire.string(state.robot.description.urdf.encode()))

    def publish(self, posture: Posture, pair: StereoPair, header: Header) -> None:
        """Every link hangs from the pair's frame, which without TF is the images' own."""
        frame_from_rig = inverse(pair.rig.cameras[0].pose) if header.frame_id == pair.frame_id else pair.pose
        poses = {link: frame_from_rig @ pose for link, pose in posture.links.items() if link != pair.frame_id}
        if poses:
            self._node.send(TF, wire.transforms(poses, pair.stamp, pair.frame_id))
        if joints := posture.joints:
            state = JointState(header=header, name=list(joints), position=list(joints.values()))
            self._node.send(self._joints, state)
