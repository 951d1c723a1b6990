"""A closed loop: pybullet's arm grasps where the nodes say, and they say how it went."""

import json
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from live_tools import Driver, session

pytest.importorskip("vision_msgs", reason="vision_msgs is not installed: `make test` generates it")
pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed: `make test` generates it")

from geometry_msgs.msg import Point, PointStamped
from planner import Planner, pose_of
from sighted import SMALL, UP
from std_msgs.msg import Header

from eea_perception.experiments.demo_arm import LiftingArm
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import look_at, solid
from eea_perception.messages import topics, wire
from eea_perception.ros import motion_inference
from eea_perception.ros.moveit_bridge import MoveItBridge
from eea_perception.ros.pipeline import pipeline_nodes
from eea_perception.scene.geometry import inverse, transform

Picker = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "pick.py"))["Picker"]
BLOCK = solid("box", (0.09, 0.04, 0.06), (0.02, -0.01, 0.03), (0, 0, 0.4))
HAND, FPS, OPEN, SHUT = "panda_grasptarget", 12, 0.04, 0.01


class Cell:
    """The arm and the camera. Time passes only as they are asked to go on."""

    def __init__(self, live, key_frames):
        self.key_frames = key_frames
        self.live, self.time, self.parts = live, 0.0, [BLOCK]
        self.arm = LiftingArm([BLOCK], np.array([(0, 0, 0, 0.17, 0, OPEN), (0.01, 0, 0, 0.17, 0, OPEN)]))
        self.studio = Studio(SMALL, look_at((0.05, -0.42, 0.24), (0.02, 0, 0.07), 0.12))
        self.structures, self.events = live.record(topics.STRUCTURE), live.record(topics.EVENTS)
        self.driver, self._drawn = Driver(live).connect(), (np.zeros((2, 4, 4)), [])

    def film(self):
        self.time += 1 / FPS
        self.parts, stamp, answered = self.arm.advance(self.time), 100 + self.time, len(self.structures)
        poses = np.array([self.arm.gripper, self.parts[0].pose])
        if not np.allclose(poses, self._drawn[0], atol=1e-4):  # the arm is dear to draw
            self._drawn = poses, self.studio.draw(self.parts)
            for image, camera in zip(self._drawn[1], SMALL.cameras, strict=True):
                self.arm.paint(image, camera.moved(self.studio.pose), self.studio.light, self.parts)
        self.driver.tf.publish(wire.transforms({HAND: self.arm.gripper}, stamp, "world"))
        self.driver.send(self.studio.develop(stamp, self._drawn[1]))
        self.live.until(lambda: len(self.structures) > answered, 120)
        self.key_frames.submit(int).result()  # each takes one frame, however busy the machine

    def go(self, seconds, at=None, yaw=None, opening=None):
        _, *was, old_yaw, old_opening = start = self.arm.plan[-1]
        end = (*(was if at is None else at), old_yaw if yaw is None else yaw, opening or old_opening)
        self.arm.plan = np.array([(self.time, *start[1:]), (self.time + seconds, *end)])
        for _ in range(round(seconds * FPS)):
            self.film()

    def grasp_and_lift(self, thing, error=0.0):
        """From above, across the narrow side of the box that was published."""
        pose, size = pose_of(thing.bbox.center), thing.bbox.size
        length = pose[:3, np.argmax((size.x, size.y, size.z))]
        self.at = pose[:3, 3] + (0.012 + error) * UP
        self.go(0.5, self.at, math.atan(length[1] / length[0]), OPEN)
        self.go(0.25, opening=SHUT)
        self.go(0.5, self.at + 0.09 * UP)

    def told(self, *kinds):
        return [event for message in self.events if (event := json.loads(message.data))["type"] in kinds]


def test_from_a_click_to_a_miss_a_good_grasp_a_slip_a_drop_and_a_place(monkeypatch):
    monkeypatch.setattr(motion_inference, "STALE", math.inf)
    with session(target="none", gripper_frame=HAND, silence=120) as live:
        _, modeler, *_ = (live.add(node) for node in (*pipeline_nodes(), MoveItBridge()))
        cell, planner, picker = Cell(live, modeler._modeler.worker), Planner(live), live.add(Picker())
        picker.until = live.until
        clicks = live.node.create_publisher(PointStamped, "/clicked_point", 1)
        cell.go(0.25)
        live.until(clicks.get_subscription_count)

        def pick(**how):
            x, y, z = transform(cell.parts[0].pose, (0, -0.02, 0)).tolist()
            clicks.publish(PointStamped(header=Header(frame_id="world"), point=Point(x=x, y=y, z=z)))
            live.until(lambda: picker.answers, 120, cell.film)
            picker.until = lambda condition: live.until(condition, 120, lambda: picker.things or cell.film())
            return picker.pick(lambda thing: cell.grasp_and_lift(thing, **how))

        def verdict():
            found = picker.verify()
            return found["verdict"], found["success"], found["object"]

        assert pick(error=0.05)["verdict"] == "missed"
        assert set(planner.world) == {"eea_object_1", "eea_support"} and not planner.attached

        held = pick()
        assert (held["verdict"], held["success"], held["object"]) == ("held", True, 1), held
        (result,), box = picker.things[1].results, picker.things[1].bbox
        assert sorted((box.size.x, box.size.y, box.size.z)) == pytest.approx(sorted(BLOCK.size), rel=0.15)
        error = pose_of(result.pose.pose)[:3, 3] - cell.parts[0].position
        assert np.abs(error).max() < 0.006 and np.linalg.eigvalsh(result.pose.covariance.reshape(6, 6))[0] > 0
        assert cell.parts[0].position[2] > 0.1 and held["evidence"]["shift"] < 0.004
        attached = live.until(lambda: planner.attached.get("eea_object_1"))
        assert attached.link_name == attached.object.header.frame_id == HAND

        cell.go(0.25)
        cell.arm.knock(0.011)
        knocked = 100 + cell.time
        cell.go(0.5)
        assert verdict() == ("slipped", True, 1)
        (slip,) = cell.told("slip")
        assert slip["stamp"] - knocked < 0.3 and slip["evidence"]["shift"] == pytest.approx(0.011, abs=0.003)
        in_hand = (inverse(cell.arm.gripper) @ cell.parts[0].pose)[:3, 3]
        live.until(
            lambda: math.dist(pose_of(planner.attached["eea_object_1"].object.pose)[:3, 3], in_hand) < 0.006
        )
        assert verdict() == ("held", True, 1)

        cell.go(0.1, opening=OPEN)
        cell.go(0.75)
        assert verdict() == ("dropped", False, 1)
        live.until(lambda: not planner.attached)

        assert pick()["verdict"] == "held"
        cell.go(0.5, cell.at)
        cell.go(0.1, opening=OPEN)
        cell.go(0.5, cell.at + 0.12 * UP)
        assert verdict() == ("placed", False, 1)
        story = [event["type"] for event in cell.told("appear", "lift", "slip", "drop", "place", "lost")]
        assert story == ["appear", "lift", "slip", "drop", "lift", "place"]
        lies = cell.parts[0].position
        live.until(
            lambda: (
                not planner.attached
                and math.dist(pose_of(planner.world["eea_object_1"].pose)[:3, 3], lies) < 0.006
            )
        )
