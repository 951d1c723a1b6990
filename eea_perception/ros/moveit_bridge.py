"""The node that keeps MoveIt's planning scene true: structure in, differences out."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, PlanningScene
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header, String

from ..errors import InputError
from ..messages.obstacles import Obstacle, Obstacles
from ..messages.records import decode_structure
from ..messages.topics import STRUCTURE, Topic
from ..messages.wire import STRING
from ..parameters.inputs import NO_CAMERA
from ..robot.description import Description, read_description
from ..robot.state import description_topic, is_file
from ..scene.parts import Part, Shape
from .conversions import pose_message
from .listener import Listener
from .names import absolute, published, tf_prefix_of
from .node import EeaNode, qos_of


class MoveItBridge(EeaNode):
    """What comes, goes, is attached or is let go is sent at once. What only moves is sent at each tick."""

    def __init__(self) -> None:
        super().__init__("moveit_bridge")
        settings = self.settings
        self._link = settings.gripper_frame.rpartition("/")[2]  # MoveIt knows no TF prefix
        self._obstacles = Obstacles(tf_prefix_of(self, settings), self._link, settings.support_margin)
        self._topic = Topic(absolute(settings.planning_scene), "moveit_msgs/msg/PlanningScene", depth=100)
        self._sent: dict[str, Obstacle] = {}
        self._planners, self._began = 0, time.monotonic()
        self._touch_links = list(settings.touch_links)
        self._description: Listener | None = None
        self._links: set[str] = set()  # of the robot
        self._doubted: set[str] = set()  # frames
        if is_file(settings.robot_description):
            self._describe(read_description(settings.robot_description))
        self.advertise([self._topic])
        self.create_subscription(String, STRUCTURE.name, self._on_structure, qos_of(STRUCTURE))
        if not self._link:
            self.get_logger().warning("A lifted thing will not be attached to the robot: set `gripper_frame`")

    def tick(self) -> None:
        before, self._planners = self._planners, self.listeners(self._topic)
        self._send(afresh=self._planners > before)
        if not self._links and self.settings.robot_description.lower() != NO_CAMERA:
            self._listen_for_description()
        self._check_frames()
        if time.monotonic() < self._began + self.settings.silence:
            return
        if not self._planners:
            self.health.warn(
                f"Nothing subscribes to {self._topic.name}: start move_group, or set `planning_scene`"
            )
        if not self.count_publishers(STRUCTURE.name):
            self.health.warn(f"Nothing publishes {self.resolve_topic_name(STRUCTURE.name)}: start `pipeline`")
        if self._link and not self._touch_links:
            self.health.warn(
                "A held thing will collide with the fingers: set `touch_links` or `robot_description`"
            )

    def _on_structure(self, message: Any) -> None:
        arrival = time.monotonic()
        try:
            scene = decode_structure(message.data)
        except InputError as error:
            self.health.dropped(error)
            return
        if not scene.metric:
            self.health.warn("Nothing is sent, as one camera measures no metres: give a second, or depth")
        self._obstacles.update(scene)
        now, sent = (
            {n: one.is_attached for n, one in some.items()} for some in (self._obstacles.all, self._sent)
        )
        if now != sent:
            self._send()
        self.health.finished(arrival)

    def _send(self, afresh: bool = False) -> None:
        """MoveIt applies the robot's part first. It moves a thing between its world and the robot itself."""
        wanted, sent = self._obstacles.all, self._sent
        scene = PlanningScene(is_diff=True)
        scene.robot_state.is_diff = True
        attached, world = scene.robot_state.attached_collision_objects, scene.world.collision_objects
        for name in list(sent):
            removal = CollisionObject(id=name, operation=CollisionObject.REMOVE)
            if sent[name].is_attached and not (name in wanted and wanted[name].is_attached):
                attached.append(AttachedCollisionObject(link_name=self._link, object=removal))
            if name not in wanted:
                world.append(removal)
                del sent[name]
        for name, obstacle in wanted.items():
            if not afresh and name in sent and obstacle.is_like(sent[name]):
                continue
            sent[name], addition = obstacle, _addition(name, obstacle)
            if obstacle.is_attached:
                links = {"link_name": self._link, "touch_links": self._touch_links}
                attached.append(AttachedCollisionObject(object=addition, **links))
            else:
                world.append(addition)
        if attached or world:
            self.send(self._topic, scene)

    def _listen_for_description(self) -> None:
        if not self._description:
            topic = self.settings.robot_description or description_topic(
                published(self, STRING), self.get_namespace()
            )
            if topic:
                self._description = Listener(
                    self, absolute(topic), (STRING,), self._on_description, latched=None
                )
        if self._description:
            self._description.follow_publishers()

    def _on_description(self, message: Any) -> None:
        try:
            self._describe(Description(message.data, "The robot's description", Path.cwd()))
        except InputError as error:
            self.health.warn(str(error))
        self._send(afresh=True)

    def _describe(self, robot: Description) -> None:
        self._links = set(robot.links)
        if self._link:
            hand = robot.hand_of(self._link)  # which refuses a link that MoveIt could attach nothing to
            self._touch_links = self._touch_links or hand

    def _check_frames(self) -> None:
        """MoveIt does not consult TF for a difference, and only its own log tells what it has left out."""
        frames = {obstacle.frame for obstacle in self._sent.values()} if self._links else set()
        for frame in frames - self._links - self._doubted:
            self._doubted.add(frame)
            self.get_logger().warning(
                f"{frame!r} is no link of the robot. Unless it is MoveIt's planning frame, MoveIt may leave "
                "the objects out: set `fixed_frame` to that frame, or to the robot's base"
            )


def _addition(name: str, obstacle: Obstacle) -> Any:
    """It replaces whatever has that name."""
    return CollisionObject(
        header=Header(frame_id=obstacle.frame),
        id=name,
        pose=pose_message(obstacle.pose),
        primitives=[_primitive(piece) for piece in obstacle.pieces],
        primitive_poses=[pose_message(piece.pose) for piece in obstacle.pieces],
        operation=CollisionObject.ADD,
    )


def _primitive(piece: Part) -> Any:
    x, y, z = piece.size.tolist()
    kind, dimensions = {
        Shape.BOX: (SolidPrimitive.BOX, [x, y, z]),
        Shape.SPHERE: (SolidPrimitive.SPHERE, [x / 2]),
        Shape.CYLINDER: (SolidPrimitive.CYLINDER, [z, x / 2]),
    }[piece.shape]
    return SolidPrimitive(type=kind, dimensions=dimensions)
