"""From a camera's topics to stereo pairs, on real DDS."""

import itertools
import sys
import types
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from feed_tools import RIG, filming, hurried, in_world, numbered, numbers, subscriber
from live_tools import BEST_EFFORT, LATCHED, RELIABLE, Driver, session
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from eea_perception.camera.encodings import ImageDecoder
from eea_perception.camera.pairing import Pairer, stamp_of
from eea_perception.camera.rig import pinhole_rig
from eea_perception.errors import InputError
from eea_perception.ros import backlog
from eea_perception.ros.conversions import Decoder, image_message, time_message
from eea_perception.ros.stereo_subscriber import StereoSubscriber
from eea_perception.ros.synchronising import FilterPairer
from eea_perception.scene.geometry import make_pose

pytestmark = pytest.mark.usefixtures(hurried.__name__)
NEEDS_FILTERS = pytest.mark.skipif(
    not find_spec("message_filters"), reason="message_filters is not installed"
)


@pytest.mark.parametrize("camera_first", [True, False])
@pytest.mark.parametrize("qos", [RELIABLE, BEST_EFFORT], ids=["reliable", "best_effort"])
def test_either_kind_of_publisher_is_heard_whichever_starts_first(qos, camera_first):
    with session() as live:
        pairs = None if camera_first else subscriber(live)
        live.spin(0.05)
        driver = Driver(live, qos, qos)
        pairs = subscriber(live) if camera_first else pairs
        driver.connect()
        live.until(lambda: pairs, meanwhile=filming(driver))
        assert pairs[0].rig.baseline == pytest.approx(0.1)


@pytest.mark.parametrize("codec", [".jpg", ".png"])
def test_compressed_topics_need_no_republisher(codec):
    with session() as live:
        pairs, driver = subscriber(live), Driver(live, codec=codec).connect()
        driver.send(numbered(40))
        assert numbers(live.until(lambda: pairs)) == [(40, 40)]


def test_a_silent_topic_is_named_with_all_four_counts_though_no_clock_runs():
    with session("/stereo/right/image_raw:=/cam/rihgt/image", silence=0.5, use_sim_time=True) as live:
        subscriber(live)
        driver = Driver(
            live,
            images=["/stereo/left/image_raw", "/cam/right/image"],
            infos=["/stereo/left/camera_info", "/cam/rihgt/camera_info"],
        )
        said = live.warning("Nothing on", meanwhile=filming(driver))
        assert "Nothing on /cam/rihgt/image for 0.5 s" in said and "there is /cam/right/image" in said
        assert "/cam/rihgt/image 0" in said and said.split("Received:")[1].count("/camera_info ") == 2


def test_a_reliable_subscription_to_a_best_effort_camera_is_explained():
    with session(silence=0.5, reliability="reliable") as live:
        subscriber(live)
        live.warning("its publisher is best effort", meanwhile=filming(Driver(live, BEST_EFFORT)))


def test_all_four_inputs_remap_independently():
    usual = [f"/stereo/{side}/{kind}" for kind in ("image_raw", "camera_info") for side in ("left", "right")]
    names = ["/a", "/b", "/c", "/d"]
    with session(*map(":=".join, zip(usual, names, strict=True))) as live:
        pairs, driver = subscriber(live), Driver(live, images=names[:2], infos=names[2:]).connect()
        live.until(lambda: pairs, meanwhile=filming(driver))
        assert pairs[0].rig.metric


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"left": "/cam/image", "right": "cam/image"}, "/cam/image would serve both"),
        ({"left": "/cam/a", "right": "/cam/b"}, "`left_info` and `right_info`"),
        ({"left": "'/my camera'"}, "not a topic name"),
        ({"fixed_fram": "odom"}, "nearest is `fixed_frame`"),
    ],
)
def test_parameters_that_cannot_be_meant_are_refused(parameters, words):
    with session(**parameters), pytest.raises(InputError, match=words):
        StereoSubscriber()


def test_loss_on_one_side_is_survived_and_reported():
    random = np.random.default_rng(1)
    with session(silence=0.5) as live:
        pairs, driver, frames = subscriber(live), Driver(live).connect(), itertools.count()

        def lossy():
            pair = numbered(next(frames) % 250)
            driver.send(replace(pair, images=pair.images[: 1 + (random.random() > 0.3)]))

        live.warning("images are lost", meanwhile=lossy)
        live.until(lambda: len(pairs) > 20, meanwhile=lossy)
        assert all(left == right for left, right in numbers(pairs))


def test_skew_within_the_tolerance_pairs_and_beyond_it_is_measured():
    with session(silence=0.5, max_skew=0.005) as live:
        pairs, driver = subscriber(live), Driver(live).connect()
        driver.send(numbered(0), skew=0.002)
        live.until(lambda: pairs)
        live.warning("by 12.0 ms, beyond `max_skew` (5 ms)", meanwhile=filming(driver, skew=0.012))


@pytest.mark.parametrize("kind", [Pairer, pytest.param(FilterPairer, marks=NEEDS_FILTERS)])
@pytest.mark.parametrize(("skews", "loss"), [((0, 0), 0.1), ((0.002, 0.002), 0.1), ((0.004, 0.02), 0)])
def test_both_pairers_hold_through_jitter_loss_and_loops(kind, skews, loss):
    random, pairer = np.random.default_rng(2), kind(2, 0.025)
    for _ in range(3):
        paired, whole = [], 0
        for n in range(90):
            kept = random.random() >= loss
            whole += kept
            for eye in range(1 + kept):
                stamp = time_message(100 + n / 30 + eye * random.uniform(*skews))
                image = Image(header=Header(stamp=stamp), width=n)
                paired += [(a.width, b.width) for a, b in pairer.add(eye, stamp_of(image), image)]
        assert all(left == right for left, right in paired)
        assert len(set(paired)) == len(paired) >= whole - (10 if skews[1] > 0.01 else 0)


def test_calibration_latched_once_with_no_stamp_is_enough():
    with session() as live:
        driver = Driver(live, info_qos=LATCHED)
        driver.send_infos(RIG)
        pairs = subscriber(live)
        live.until(lambda: pairs, meanwhile=filming(driver.connect(), infos=False))
        assert pairs[0].rig.metric


def test_a_changed_calibration_makes_one_new_rig_and_a_repeated_one_none():
    with session() as live:
        pairs, driver = subscriber(live), Driver(live).connect()
        for n in range(8):
            driver.send(numbered(n, RIG if n < 4 else pinhole_rig(64, 48, 70, 0.1)))
            live.until(lambda n=n: len(pairs) > n)
        assert [pair.rig.cameras[0].focal for pair in pairs] == [60] * 4 + [70] * 4
        assert len({pair.rig for pair in pairs}) == 2


def test_bad_frames_are_dropped_with_their_cause_and_the_next_is_used():
    with session() as live:
        pairs, driver = subscriber(live), Driver(live).connect()
        for info in driver.infos:
            info.publish(CameraInfo())
        live.warning("uncalibrated", meanwhile=filming(driver, infos=False))
        short = image_message(numbered(0).images[0], Header(stamp=time_message(200)))
        short.height = 480
        for images in driver.images:
            images.publish(short)
        live.warning("too few")
        driver.send(replace(numbered(7), stamp=201))
        assert numbers(live.until(lambda: pairs)) == [(7, 7)]


def test_a_late_transform_is_waited_for_and_a_missing_one_is_never_the_identity():
    with session() as live:
        pairs, driver = subscriber(live), Driver(live).connect()
        for n in range(3):
            driver.send(in_world(n), tf=False)
            assert len(pairs) == n
            driver.send_tf(in_world(n))
            live.until(lambda n=n: len(pairs) > n)
        driver.send(in_world(3), tf=False)
        live.warning("does not reach the image's stamp")
        assert [(pair.frame_id, pair.pose[0, 3]) for pair in pairs] == [("odom", n / 100) for n in range(3)]


def test_a_loop_leaves_no_transform_from_the_future():
    with session() as live:
        pairs, driver = subscriber(live), Driver(live).connect()
        second_pass = replace(in_world(10), pose=make_pose((5, 0, 1)))
        for count, pair in enumerate([in_world(0), in_world(10), in_world(60), second_pass]):
            driver.send(pair)
            live.until(lambda count=count: len(pairs) > count)
        assert pairs[-1].pose[0, 3] == 5


def caught_up_with(stamps, size=1, cost=0.001):
    waiting, taken = backlog.Backlog(), []
    for stamp in stamps:
        waiting.add(stamp, size, stamp)
    while waiting:
        taken.append(waiting.take())
        waiting.spent(cost if taken[1:] else 4)
    assert waiting.skipped == len(stamps) - len(taken)
    return taken


def test_a_backlog_is_used_whole_unless_it_is_too_large_or_the_node_too_slow():
    stamps = [100 + n / 30 for n in range(120)]
    assert caught_up_with(stamps * 2) == stamps * 2
    large = caught_up_with(stamps, size=backlog.MOST_BYTES // 20)
    assert len(large) == 20 and max(np.diff(large)) < 0.41 and large[::19] == stamps[::119]
    slow = caught_up_with(stamps, cost=0.06)
    assert np.median(np.diff(slow)) == pytest.approx(4 / 30) and slow[-1] == stamps[-1]


def test_one_camera_and_two_views_in_one_image():
    with session(left="/cam/image") as live:
        pairs, driver = subscriber(live), Driver(live, images=["/cam/image"]).connect()
        driver.send_image(0, numbered(1).images[0], 1.0)
        assert not live.until(lambda: pairs)[0].rig.metric
    with session(side_by_side=True) as live:
        pairs, driver = subscriber(live), Driver(live, images=["/stereo/left/image_raw"]).connect()
        driver.send_infos(RIG)
        driver.send_image(0, np.hstack([numbered(1).images[0], numbered(2).images[0]]), 1.0)
        assert numbers(live.until(lambda: pairs)) == [(1, 2)]


@pytest.mark.parametrize("channels", [1, 3])
def test_cv_bridge_and_our_decoder_give_the_same_pixels(channels, caplog):
    pytest.importorskip("cv_bridge")
    pixels = np.random.default_rng(3).integers(0, 256, (20, 31, channels), np.uint8)
    message = image_message(pixels, Header())
    assert np.array_equal(Decoder().decode(message), pixels)
    assert np.array_equal(ImageDecoder().decode(message), pixels)
    assert "cv_bridge" not in caplog.text


def as_numpy_2_greets_it():
    print("A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2", file=sys.stderr)


def as_opencv_5_numbers_channels():
    def pixels_of(message):
        channels = 1 if message.encoding == "mono8" else 9
        return np.ndarray((message.height, message.width, channels), np.uint8, message.data)

    return types.SimpleNamespace(imgmsg_to_cv2=pixels_of)


@pytest.mark.parametrize("broken", [as_numpy_2_greets_it, as_opencv_5_numbers_channels])
def test_a_cv_bridge_built_for_other_libraries_costs_one_line(broken, monkeypatch, caplog, capsys):
    monkeypatch.setitem(sys.modules, "cv_bridge", types.SimpleNamespace(CvBridge=broken))
    pixels = numbered(5).images[0]
    assert np.array_equal(Decoder().decode(image_message(pixels, Header())), pixels)
    assert (
        len(caplog.messages) == 1
        and "numpy<2" in caplog.text
        and "compiled using" not in capsys.readouterr().err
    )
