"""The robot's mask and `ignore_mask`, on real DDS."""

import itertools

import numpy as np
import pytest
from camera_messages import write_bag
from live_tools import LATCHED, Driver, session
from robots import BASE, POSE, URDF, arm_bag, assert_shows, joints_at, links_at, pair_at, true_depth
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, String

from eea_perception.messages import wire
from eea_perception.ros import feed, health, node
from eea_perception.ros.conversions import time_message
from eea_perception.ros.feed import CameraFeed
from eea_perception.ros.names import as_republished
from eea_perception.ros.player import Player
from eea_perception.ros.stereo_subscriber import StereoSubscriber


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(node, "TICK", 0.03)
    monkeypatch.setattr(health, "PERIOD", 0.05)


def subscriber(live):
    pairs = []
    live.add(StereoSubscriber(in_memory=True)).hand_on = lambda frame: pairs.append(frame.pair)
    return pairs


def second_node(live):
    """The pairs that a modeler makes of what a stereo subscriber sends it."""
    pairs, _, modeler = [], live.add(StereoSubscriber()), live.add(node.EeaNode("modeler"))
    camera = CameraFeed(modeler, as_republished(modeler.settings, "/eea/stereo"))
    camera.deliver, modeler.tick = lambda frame: pairs.append(frame.pair), camera.tick
    return pairs


@pytest.mark.parametrize("by_tf", [True, False], ids=["tf", "joint_states"])
def test_a_latched_description_is_found_and_the_first_frame_has_the_robot(by_tf):
    with session() as live:
        live.node.create_publisher(String, "/arm/robot_description", LATCHED).publish(String(data=URDF))
        states = live.node.create_publisher(JointState, "/arm/joint_states", 10)
        pairs, driver = subscriber(live), Driver(live).connect()
        live.spin(0.2)
        for n in range(3):
            joints, stamp = joints_at(n / 10), 100 + n / 10
            links = {BASE: np.eye(4), **(links_at(joints) if by_tf else {})}
            driver.tf.publish(wire.transforms({"optical": POSE, **links}, stamp, "world"))
            header = Header(stamp=time_message(stamp))
            states.publish(JointState(header=header, name=list(joints), position=list(joints.values())))
            driver.send(pair_at(stamp), tf=False)
            live.until(lambda n=n: len(pairs) > n)
        live.until(lambda: states.get_subscription_count() == (not by_tf))
    for n, pair in enumerate(pairs):
        assert_shows(pair.ignored(1), true_depth(joints_at(n / 10), pair_at().cameras[1]))


@pytest.mark.parametrize(
    ("urdf", "parameters", "words"),
    [("<robot", {}, "not a usable URDF"), (URDF, {"robot_description": "/other"}, "/other is silent")],
    ids=["bad", "silent"],
)
def test_frames_go_on_without_a_description(monkeypatch, urdf, parameters, words):
    monkeypatch.setattr(feed, "PATIENCE", 0.1)
    with session(**parameters) as live:
        live.node.create_publisher(String, "/robot_description", LATCHED).publish(String(data=urdf))
        pairs, driver, stamps = subscriber(live), Driver(live).connect(), itertools.count(100)
        live.warning(words, lambda: driver.send(pair_at(next(stamps))))
        live.until(lambda: pairs, meanwhile=lambda: driver.send(pair_at(next(stamps))))
        assert pairs[-1].ignored is None and not live.value("stereo_subscriber", "dropped")


@pytest.mark.parametrize("listen", [subscriber, second_node])
def test_the_player_passes_the_robot_and_the_masks_on(tmp_path, listen):
    bag = write_bag(tmp_path / "bag", arm_bag(joints=True, prefix="arm/", namespace="/arm", masks=["/hands"]))
    with session(bag=bag, lockstep=False, ignore_mask="/hands") as live:
        states = []
        live.node.create_subscription(JointState, "/joint_states", states.append, 10)
        pairs, player = listen(live), live.add(Player())
        live.spin(0.4)
        for seconds in player.script():
            live.spin(seconds)
        live.until(lambda: len(pairs) == 4)
    assert states[-1].position[1] == pytest.approx(joints_at(0.3)["lbr_iiwa_joint_2"])
    for n, pair in enumerate(pairs):
        assert (pair.ignored(0)[0] == 0).sum() == 2 * (n + 1)
        assert_shows(pair.ignored(0)[:, 10:], true_depth(joints_at(n / 10))[:, 10:])
