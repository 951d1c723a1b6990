"""Structure in, differences of a planning scene out, over DDS."""

import numpy as np
import pytest
from live_tools import LATCHED, session

pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed: `make test` generates it")

import msgspec
from planner import Planner, pose_of
from std_msgs.msg import String

from eea_perception.messages.records import ObjectRecord, PartRecord, PlaneRecord, Posed, StructureRecord
from eea_perception.ros import node
from eea_perception.ros.moveit_bridge import MoveItBridge
from eea_perception.scene.parts import Shape

LEVEL, LYING = (0, 0, 0, 1), (0, 0.5**0.5, 0, 0.5**0.5)
URDF = """<robot name="arm"><link name="arm"/><link name="palm"/><link name="tcp"/><link name="finger"/>
<joint name="a" type="continuous"><parent link="arm"/><child link="palm"/></joint>
<joint name="b" type="fixed"><parent link="palm"/><child link="tcp"/></joint>
<joint name="c" type="prismatic"><parent link="palm"/><child link="finger"/></joint></robot>"""


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(node, "TICK", 0.03)


class Scene:
    def __init__(self, live):
        self.live, self.bridge = live, live.add(MoveItBridge())
        self.publisher = live.node.create_publisher(
            String, f"{self.bridge.get_namespace()}/structure", LATCHED
        )

    def show(self, state="resting", z=0.52, reason=None, gripper=None, metric=True):
        """One capsule, which lies along x on a table 0.5 m high."""
        part = PartRecord((0.3, 0, z), LYING, 1, Shape.CAPSULE, (0.04, 0.04, 0.14), (0, 0, 0), (1, 0, 0))
        on, held = "ground" if state == "resting" else None, bool(gripper and state == "lifted")
        thing = ObjectRecord(
            (0.3, 0, z), LEVEL, 7, (1,), "red", "yes", on, state, 0, 1, None, reason=reason, held=held
        )
        setting = {
            "metric": metric,
            "up": (0, 0, 1),
            "up_source": "tf",
            "support": PlaneRecord((0, 0, 1), 0.5),
        }
        record = StructureRecord(
            version=1, frame=0, stamp=0, frame_id="world", epoch=1, camera=Posed((0, 0, 1), LEVEL), **setting,
            parts=(part,) * (state != "lost"), objects=(thing,), joints=(),
            gripper=gripper and Posed(gripper, LEVEL),
        )  # fmt: skip
        frames = self.bridge.health.counts["frames"]
        self.publisher.publish(String(data=msgspec.json.encode(record).decode()))
        self.live.until(lambda: self.bridge.health.counts["frames"] > frames)


def test_a_late_planner_gets_a_capsule_in_three_pieces_on_its_support_and_nothing_twice():
    with session("moveit_bridge:__ns:=/left/eea") as live:
        scene = Scene(live)
        scene.show()
        planner = Planner(live)
        live.until(lambda: planner.world)
        thing, table = planner.world["left/eea_object_7"], planner.world["left/eea_support"]
        kinds = [(solid.type, *np.round(solid.dimensions, 6)) for solid in thing.primitives]
        assert kinds == [(3, 0.1, 0.02), (2, 0.02), (2, 0.02)]
        places = [(pose_of(thing.pose) @ pose_of(piece))[:3, 3] for piece in thing.primitive_poses]
        assert places == pytest.approx(np.array([(0.3, 0, 0.52), (0.25, 0, 0.52), (0.35, 0, 0.52)]))
        assert table.pose.position.z + table.primitives[0].dimensions[2] / 2 == pytest.approx(0.495)

        scene.show(z=0.521)
        scene.bridge.tick()
        scene.show("lost", reason="left the image")  # the camera has turned away
        scene.show("lost", reason="gone from its place")
        live.until(lambda: planner.world.keys() == {"left/eea_support"})
        assert planner.differences == 2
        scene.show(metric=False)
        live.until(lambda: not planner.world)


@pytest.mark.parametrize(
    ("ending", "gripper"), [("falling", (0.3, 0, 0.7)), ("lost", (0.3, 0, 0.7)), ("resting", None)]
)
def test_a_thing_is_attached_from_its_lift_to_the_end_of_that(ending, gripper, capfd):
    with session(gripper_frame="robot/tcp") as live:
        live.node.create_publisher(String, "/robot_description", LATCHED).publish(String(data=URDF))
        scene, planner = Scene(live), Planner(live)
        scene.show()
        live.until(lambda: planner.world)
        scene.show("lifted", 0.6, gripper=gripper)
        live.until(lambda: planner.attached and planner.attached["eea_object_7"].touch_links)
        held = planner.attached["eea_object_7"]
        assert (held.link_name, held.touch_links) == ("tcp", ["finger", "palm", "tcp"])
        placed = held.object.header.frame_id, round(held.object.pose.position.z, 6)
        assert placed == (("tcp", -0.1) if gripper else ("world", 0.6))
        scene.show(ending, reason="left the image", gripper=gripper)
        live.until(lambda: not planner.attached)
        assert ("eea_object_7" in planner.world) == (ending != "lost")
        scene.bridge.tick()
    assert capfd.readouterr().err.count("'world' is no link of the robot") == 1
