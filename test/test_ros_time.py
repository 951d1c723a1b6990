"""Slow TF, missing stamps and video, on real DDS."""

import time
from dataclasses import replace

import numpy as np
import pytest
from camera_messages import encoded
from feed_tools import filming, hurried, in_world, numbered, numbers, subscriber
from live_tools import LATCHED, Driver, session
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from eea_perception.messages import wire
from eea_perception.ros import feed
from eea_perception.ros.conversions import time_message
from eea_perception.ros.stereo_subscriber import StereoSubscriber
from eea_perception.scene.geometry import make_pose

pytestmark = pytest.mark.usefixtures(hurried.__name__)


def test_a_fixed_pose_at_2_hz_holds_no_frame_back(monkeypatch):
    monkeypatch.setattr(feed, "PATIENCE", 60)
    with session() as live:
        pairs, driver = subscriber(live), Driver(live).connect()
        live.until(driver.tf.get_subscription_count)
        for n in range(40):
            driver.send(replace(in_world(n), pose=in_world(0).pose), tf=n % 16 == 3)
            live.until(lambda n=n: n < 19 or len(pairs) > n)
        assert [pair.frame_id for pair in pairs] == ["odom"] * 40


def test_slow_odometry_above_a_static_mount_is_waited_for_and_interpolated(monkeypatch):
    monkeypatch.setattr(feed, "PATIENCE", 60)
    with session() as live:
        pairs, driver = subscriber(live), Driver(live).connect()
        static = live.node.create_publisher(TFMessage, "/tf_static", LATCHED)
        static.publish(wire.transforms({"optical": make_pose((0, 0, 1))}, 0, "base"))
        live.until(lambda: driver.tf.get_subscription_count() and static.get_subscription_count())
        for n in range(40):
            driver.send(in_world(n), tf=False)
            if n % 17 == 5:
                driver.tf.publish(wire.transforms({"base": make_pose((n, 0, 0))}, in_world(n).stamp, "odom"))
        live.until(lambda: pairs and pairs[-1].stamp > in_world(38.5).stamp)
        assert [pair.pose[0, 3] for pair in pairs] == pytest.approx(range(5, 40))


@pytest.mark.parametrize("use_sim_time", [False, True])
def test_images_without_stamps_take_their_time_of_arrival(use_sim_time, monkeypatch):
    monkeypatch.setattr(feed, "ZERO_PATIENCE", 60)
    monkeypatch.setattr(feed, "PATIENCE", 60)
    with session(use_sim_time=use_sim_time, fixed_frame="optical") as live:
        pairs, driver, start = [], Driver(live), time.time()
        live.add(StereoSubscriber()).hand_on = lambda frame: pairs.append(frame.pair)
        film = filming(driver.connect(), lambda n: replace(numbered(n), stamp=0))
        live.until(lambda: len(pairs) > 10, meanwhile=lambda: (film(), live.spin(0.02)))
        stamps = [start, *(pair.stamp for pair in pairs), time.time()]
        assert min(np.diff(stamps)) > 0 and all(left == right for left, right in numbers(pairs))


def test_h264_is_decoded_as_it_comes():
    with session(left="/cam/image") as live:
        pairs = subscriber(live)
        driver = Driver(live, codec=".h264", images=["/cam/image/compressed"]).connect()
        for n, data in encoded("h264", 6):
            header = Header(stamp=time_message(100 + n / 30))
            driver.images[0].publish(CompressedImage(header=header, format="h264", data=data))
        live.until(lambda: len(pairs) == 6)
        assert np.allclose(numbers(pairs), 10 * np.arange(6)[:, None], atol=6)
