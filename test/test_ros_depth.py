"""A depth camera's topics, on real DDS."""

import itertools

import cv2
import numpy as np
import pytest
from feed_tools import RIG, filming, hurried, numbered, subscriber
from live_tools import LATCHED, Driver, session
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from eea_perception.camera.rig import pinhole_rig
from eea_perception.camera.topics import info_topic_of
from eea_perception.messages import wire
from eea_perception.ros import feed
from eea_perception.ros.conversions import time_message
from eea_perception.ros.environment import shared_file
from eea_perception.ros.stereo_subscriber import StereoSubscriber
from eea_perception.scene.geometry import make_pose

pytestmark = pytest.mark.usefixtures(hurried.__name__)
COLOUR, DEPTH = "/camera/camera/color/image_raw", "/camera/camera/depth/image_rect_raw"


class RealSense(Driver):
    """Colour, and the depth of a wall 1 m away from a wider camera 5 cm to its left."""

    def __init__(self, live, colour=COLOUR):
        super().__init__(live, images=[colour, DEPTH], infos=[info_topic_of(t) for t in (colour, DEPTH)])
        self.static = live.node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.frames = itertools.count()

    def mount(self):
        self.static.publish(wire.transforms({"deep": make_pose((-0.05, 0, 0))}, 0, "optical"))

    def film(self, eyes=2):
        n = next(self.frames) % 250
        depth = np.full((24, 32), 1000, np.uint16)
        depth[:, :16] = 0
        views = (numbered(n).images[0], RIG, "optical"), (depth, pinhole_rig(32, 24, 20), "deep")
        for eye, (pixels, rig, frame) in enumerate(views[:eyes]):
            self.infos[eye].publish(wire.camera_info(rig.cameras[0], 0, frame))
            self.send_image(eye, pixels, numbered(n).stamp, frame)
        self.live.spin(0.004)


def is_the_wall(depth):
    """Its edge, straight ahead of the depth camera, is 3 pixels left of the colour image's centre."""
    return np.array_equal(depth, np.tile(np.arange(64) >= 29, (48, 1)))


@pytest.mark.parametrize("in_memory", [True, False])
def test_the_realsense_preset_finds_depth_and_registers_it_from_the_first_frame(in_memory, monkeypatch):
    monkeypatch.setattr(feed, "PATIENCE", 30)
    with session(file=shared_file("config/realsense.yaml"), fixed_frame="deep") as live:
        camera, pairs = RealSense(live), []
        camera.mount()
        live.add(StereoSubscriber(in_memory)).hand_on = lambda frame: pairs.append(frame.pair)
        live.until(lambda: pairs, meanwhile=camera.film)
        assert is_the_wall(pairs[0].depth) and pairs[0].frame_id == ("deep" if in_memory else "optical")


def test_depth_that_is_found_but_cannot_be_used_is_explained_and_taken_up_once_it_can():
    with session(left=COLOUR, silence=0.5) as live:
        pairs, camera = subscriber(live), RealSense(live)
        live.warning(f"{DEPTH} is not used: test offers it, but has stopped", lambda: camera.film(eyes=1))
        live.warning("is not used: the depth is in the frame 'deep'", camera.film)
        assert pairs and not pairs[-1].metric
        camera.mount()
        live.until(lambda: pairs[-1].metric, meanwhile=camera.film)
        assert is_the_wall(pairs[-1].depth) and pairs[-1].rig is not pairs[0].rig


def test_depth_that_is_asked_for_is_waited_for_and_none_is_none():
    with session(left="/webcam/image", depth=DEPTH) as live:
        pairs, camera = subscriber(live), RealSense(live, "/webcam/image")
        live.warning("Dropping frames: the depth is in the frame 'deep'", camera.film)
        camera.mount()
        assert is_the_wall(live.until(lambda: pairs, meanwhile=camera.film)[0].depth)
    with session(left=COLOUR, depth="none") as live:
        pairs, camera = subscriber(live), RealSense(live)
        assert not live.until(lambda: pairs, meanwhile=camera.film)[0].metric
        assert not live.node.count_subscribers(DEPTH)


def test_a_stereo_pair_leaves_its_depth_alone_and_says_so(capfd):
    images = [f"/zed/{side}/image" for side in ("left", "right")]
    with session(left=images[0]) as live:
        live.node.create_publisher(Image, "/zed/depth/depth_registered", 1)
        pairs, driver = subscriber(live), Driver(live, images=images, infos=list(map(info_topic_of, images)))
        assert live.until(lambda: pairs, meanwhile=filming(driver))[0].depth is None
        assert not live.node.count_subscribers("/zed/depth/depth_registered")
    assert capfd.readouterr().err.count("Set `depth` to /zed/depth/depth_registered to use both") == 1


def test_compressed_depth_serves_for_its_plain_topic():
    with session(left="/cam/image", depth="/cam/range") as live:
        pairs, driver = subscriber(live), Driver(live, images=["/cam/image"])
        depths, frames = (
            live.node.create_publisher(CompressedImage, "/cam/range/compressedDepth", 5),
            itertools.count(),
        )
        stored = bytes(12) + cv2.imencode(".png", np.full((48, 64), 1234, np.uint16))[1].tobytes()

        def film():
            header = Header(stamp=time_message(stamp := next(frames) / 30))
            depths.publish(CompressedImage(header=header, format="16UC1; compressedDepth png", data=stored))
            driver.send_image(0, numbered(0).images[0], stamp)

        assert (live.until(lambda: pairs, meanwhile=film)[0].depth == 1234).all()
