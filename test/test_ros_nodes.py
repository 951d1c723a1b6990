"""The pipeline in this process, driven over DDS as a robot's other nodes would."""

import itertools
import json
import logging
import math
import sys
import threading
from dataclasses import asdict, replace

import numpy as np
import pytest
from live_tools import RELIABLE, Driver, session

# isort: split
from geometry_msgs.msg import Point, PointStamped
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker

from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import BLUE, eased, moved, solid
from eea_perception.messages import topics
from eea_perception.modeling.modeler import Modeler
from eea_perception.ros import feed, health, motion_inference, node
from eea_perception.ros.conversions import image_message, time_message
from eea_perception.ros.pipeline import pipeline_nodes
from eea_perception.scene.observation import Rejection

RED_BALL = solid("sphere", 0.08, (-0.08, 0, 0.04))
BLUE_BALL = solid("sphere", 0.06, (0.1, 0, 0.03), colour=BLUE)


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(node, "TICK", 0.03)
    monkeypatch.setattr(health, "PERIOD", 0.05)
    monkeypatch.setattr(feed, "PATIENCE", 0.2)


@pytest.fixture(scope="module")
def lifting():
    """The red ball rests, rises by 8 cm and stays there."""
    studio = Studio()
    heights = (float(eased(n / 30, (0.5, 1.0), (0, 0.08))) for n in range(32))
    return [
        studio.film(50 + n / 30, [*moved([RED_BALL], (0, 0, z)), BLUE_BALL]) for n, z in enumerate(heights)
    ]


class Robot:
    """A pipeline with a camera, which sends each frame once the last has been answered."""

    def __init__(self, live):
        for one in pipeline_nodes():
            live.add(one)
        self.live, self.structures, self.events = (
            live,
            live.record(topics.STRUCTURE),
            live.record(topics.EVENTS),
        )
        self.driver = Driver(live).connect()

    def show(self, pairs):
        for pair in pairs:
            answered = len(self.structures)
            self.driver.send(pair)
            self.live.until(lambda answered=answered: len(self.structures) > answered, 120)
        return json.loads(self.structures[-1].data)

    def motions(self):
        self.live.spin(0.05)
        types = (json.loads(event.data)["type"] for event in self.events)
        return [kind for kind in types if kind in ("lift", "place", "drop", "slide")]

    def set(self, name, value, node="modeler"):
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.live.call(SetParameters, f"/eea/{node}/set_parameters", request).results[0]


def on_screen(arrays):
    """What a viewer of these arrays is left with."""
    shown = {}
    for marker in (marker for array in arrays for marker in array.markers):
        if marker.action == Marker.DELETEALL:
            shown.clear()
        elif marker.action == Marker.DELETE:
            del shown[marker.ns, marker.id]
        else:
            shown[marker.ns, marker.id] = marker
    return shown


def test_a_late_subscriber_learns_the_state_and_a_reset_clears_it_all(lifting):
    with session(target="red") as live:
        robot, frames = Robot(live), live.record(topics.TF)
        robot.show(lifting)
        lifted, urdfs = live.record(topics.LIFTED), live.record(topics.URDF)
        views = [live.record(topic) for topic in (topics.MARKERS, topics.STRUCTURE_MARKERS)]
        live.until(lambda: lifted and urdfs and all(views))
        assert lifted[-1].data and "<sphere" in json.loads(urdfs[-1].data)["object_1"]
        assert "lifted" in on_screen(views[1])["labels", 1].text
        own = [t for message in frames for t in message.transforms if t.child_frame_id == "eea_object_1"][-1]
        assert (own.header.frame_id, own.transform.translation.z) == ("world", pytest.approx(0.12, abs=0.004))

        assert live.call(Trigger, "/eea/reset", Trigger.Request()).success
        live.until(
            lambda: not lifted[-1].data and not on_screen(views[0]) and json.loads(urdfs[-1].data) == {}
        )
        live.until(lambda: {ns for ns, _ in on_screen(views[1])} <= {"support"})
        assert robot.show(replace(lifting[-1], stamp=60 + n / 30) for n in range(5))["parts"]
        assert robot.motions() == ["lift"]


def test_three_lossy_loops_give_three_like_results_and_nothing_at_the_seams(lifting):
    random = np.random.default_rng(4)
    with session(target="red") as live:
        robot, markers = Robot(live), live.record(topics.MARKERS)
        for _ in range(3):
            for n, pair in enumerate(lifting):
                # A loss among the first few holds frames back until the skew has been measured.
                if n > 8 and random.random() < 0.1:
                    robot.driver.send(replace(pair, images=pair.images[:1]))
                else:
                    robot.show([pair])
        assert robot.motions() == ["lift"] * 3
        assert [ns for ns, _ in on_screen(markers)].count("parts") == 1


def test_a_lift_during_the_first_look_is_caught_up_with(lifting, monkeypatch):
    looked, update = threading.Event(), Modeler.update
    monkeypatch.setattr(Modeler, "update", lambda self, pair: looked.wait(120) and update(self, pair))
    monkeypatch.setattr(feed, "QUEUE", 5)
    with session(target="red") as live:
        robot = Robot(live)
        for pair in lifting:
            robot.driver.send(pair)
            live.spin(0.01)
        looked.set()
        live.until(lambda: robot.structures and json.loads(robot.structures[-1].data)["stamp"] > 51.02)
        assert robot.motions() == ["lift"]


def test_diagnostics_warn_while_a_target_stands_and_list_what_was_turned_down(lifting, monkeypatch):
    standing, passing = (
        Rejection("red", None, "none in view", True),
        Rejection("auto", (1, 2, 3, 4), "too flat"),
    )
    rejections, update = [(standing, passing), (standing,), ()], Modeler.update
    monkeypatch.setattr(
        Modeler, "update", lambda *given: replace(update(*given), rejections=rejections.pop(0))
    )
    monkeypatch.setattr(health, "SHOWN", 0.1)
    with session(target="red") as live:
        robot, statuses = Robot(live), live.statuses["/eea/modeler"]
        assert robot.show(lifting[:2])["rejections"] == [asdict(standing)]
        live.warning("A target is not met: red: none in view")
        assert statuses[-1].level == statuses[-1].WARN
        assert "auto at box:1,2,3,4: too flat" in [one.value for one in statuses[-1].values]
        robot.show(lifting[2:3])
        live.until(lambda: statuses[-1].level == statuses[-1].OK)


def test_diagnostics_name_the_cause_while_nothing_is_found(lifting):
    dark = replace(lifting[0], images=tuple(np.zeros_like(image) for image in lifting[0].images))
    with session(workspace="1,1,1,2,2,2") as live:
        robot, statuses = Robot(live), live.statuses["/eea/modeler"]
        robot.show([dark])
        live.warning("auto: the left picture is black")
        assert not robot.show(lifting[1:12])["objects"]
        said = live.warning("auto: all that would have been modelled lies outside `workspace`")
        assert "in `world`; seen between" in said and statuses[-1].level == statuses[-1].WARN


def test_an_error_in_the_worker_ends_the_node(lifting, monkeypatch):
    monkeypatch.setattr(Modeler, "update", lambda self, pair: 1 / 0)
    with session(target="red") as live, pytest.raises(ZeroDivisionError):
        Robot(live).show(lifting[:1])


def test_requests_are_answered_and_a_click_in_rviz_names_a_thing(lifting):
    with session(target="red", tf_prefix="cell", silence=0.5) as live:
        robot, answers, frames = Robot(live), live.record(topics.ANSWERS), live.record(topics.TF)
        scenes, stamps = live.record(topics.TF_STATIC), itertools.count(60, 0.1)
        kinds = {"/eea/watch": String, "/eea/forget": String, "/clicked_point": PointStamped}
        watch, forget, click = (live.node.create_publisher(kind, name, 1) for name, kind in kinds.items())

        def film():
            return robot.show([replace(lifting[0], stamp=next(stamps))])

        def ask(publisher, message, meanwhile=film):
            live.until(publisher.get_subscription_count)
            answers.clear()
            publisher.publish(String(data=message) if isinstance(message, str) else message)
            answer = json.loads(live.until(lambda: answers, meanwhile=meanwhile)[0].data)
            return answer["objects"] if answer["success"] else answer["reason"]

        epoch = film()["epoch"]
        assert ask(watch, "blue") == [2]
        assert "outside the 640x480 image" in ask(watch, "box:900,0,50,50")
        assert "nothing publishes /masks" in ask(watch, "mask:/masks")
        assert "TF does not place 'moon'" in ask(click, PointStamped(header=Header(frame_id="moon")))
        # That frame stands under the red ball.
        assert ask(click, PointStamped(header=Header(frame_id="cell/eea_scene"), point=Point(z=0.08))) == [1]
        assert ask(forget, "2") == [2] and "no object's id" in ask(forget, "2")
        assert "no frame has come" in ask(watch, "green", meanwhile=lambda: None)
        assert film()["epoch"] == epoch
        published = {one.child_frame_id for message in frames + scenes for one in message.transforms}
        assert published == {"optical", "cell/eea_scene", "cell/eea_object_1", "cell/eea_object_2"}


def test_the_workspace_and_the_lift_height_change_on_a_running_node(lifting, monkeypatch):
    with session(target="red,blue") as live:
        robot = Robot(live)
        robot.show(lifting[:2])
        assert "must be the least" in robot.set("workspace", [1.0, 1.0, 1.0, 0.0, 0.0, 0.0]).reason
        assert robot.set("workspace", [-1.0, -1.0, -1.0, 0.0, 1.0, 1.0]).successful
        assert not robot.set("lift_height", -1.0, "motion_inference").successful
        assert robot.set("lift_height", 0.05, "motion_inference").successful
        assert [thing["id"] for thing in robot.show(lifting[2:])["objects"]] == [1]
        assert robot.motions() == ["lift"] and json.loads(robot.events[-1].data)["evidence"]["limit"] == 0.05
        for stale, verdict in ((math.inf, "held"), (0, "unseen")):
            monkeypatch.setattr(motion_inference, "STALE", stale)
            reply = live.call(Trigger, "/eea/verify_grasp", Trigger.Request())
            assert (json.loads(reply.message)["verdict"], reply.success) == (verdict, verdict == "held")


def test_without_vision_msgs_the_nodes_run_and_say_so_once(lifting, monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, "vision_msgs", None)
    with session(target="red") as live:
        assert Robot(live).show(lifting[:2])["objects"]
    assert capfd.readouterr().err.count("vision_msgs is missing") == 1


def test_the_target_changes_on_a_running_node_and_a_bad_one_is_refused(lifting):
    with session(target="red", seed=3.0) as live:
        robot = Robot(live)
        assert robot.show(lifting[:2])["objects"][0]["target"] == "red"
        assert "did you mean blue" in robot.set("target", "bleu").reason
        assert not robot.set("seed", 4).successful
        assert robot.set("target", "blue").successful
        (ball,) = robot.show(lifting[2:14])["parts"]
        assert ball["position"] == pytest.approx(BLUE_BALL.position, abs=0.004)
        asked = live.call(
            GetParameters, "/eea/modeler/get_parameters", GetParameters.Request(names=["target", "seed"])
        )
        assert (asked.values[0].string_value, asked.values[1].integer_value) == ("blue", 3)


def test_masks_from_another_node_choose_the_object(lifting):
    with session(target="'mask:/seg/left/mask'") as live:
        robot, frames = Robot(live), itertools.count()
        masks = [
            live.node.create_publisher(Image, f"/seg/{side}/mask", RELIABLE) for side in ("left", "right")
        ]

        def segment():
            pair = replace(lifting[0], stamp=50 + next(frames) / 30)
            robot.driver.send(pair)
            for publisher, image in zip(masks, pair.images, strict=True):
                blue = image[..., 0].astype(int) - image[..., 2] > 50
                publisher.publish(
                    image_message(blue.astype(np.uint8), Header(stamp=time_message(pair.stamp)))
                )

        live.until(lambda: robot.structures and json.loads(robot.structures[-1].data)["parts"], 120, segment)
        (ball,) = json.loads(robot.structures[-1].data)["parts"]
        assert ball["position"] == pytest.approx(BLUE_BALL.position, abs=0.006)


def test_without_tf_our_own_frames_are_not_taken_for_the_robot_s(lifting):
    with session(target="red") as live:
        robot, pictures = Robot(live), [live.record(topic) for topic in (topics.OVERLAY, topics.MODEL_IMAGE)]
        scenes = [robot.show([replace(pair, anchor="camera")]) for pair in lifting[:8]]
        assert (
            len({(scene["frame_id"], scene["epoch"]) for scene in scenes}) == 1
            and scenes[0]["frame_id"] == "optical"
        )
        live.until(lambda: len(pictures[0]) == 8 and pictures[1])
        overlay, model = (np.reshape(some[-1].data, (480, 640, 3)) for some in pictures)
        x, y = lifting[0].cameras[0].project(RED_BALL.position)[0].astype(int)
        assert model[y, x, 2] > 2 * int(model[y, x, 0]) and not model[5, 5].any()
        assert np.array_equal(overlay[:50], lifting[7].images[0][:50])
        assert (
            overlay[y - 60 : y + 60, x - 60 : x + 60]
            != lifting[7].images[0][y - 60 : y + 60, x - 60 : x + 60]
        ).any()


def test_a_frame_that_the_modeler_refuses_is_dropped_with_the_reason(lifting):
    with session(target="red") as live:
        robot = Robot(live)
        robot.driver.send(replace(lifting[0], images=tuple(image[..., :1] for image in lifting[0].images)))
        live.warning("grey")
        assert robot.show(lifting[1:3])["parts"]
        live.until(
            lambda: any(v.key == "latency_ms" for s in live.statuses["/eea/modeler"] for v in s.values)
        )


def test_a_logged_warning_reaches_the_log_and_one_nodes_diagnostics(monkeypatch, capfd):
    with session(target="red") as live:
        for one in pipeline_nodes():
            live.add(one)
        logger = logging.getLogger("eea_perception.modeling.modeler")
        threading.Thread(target=logger.warning, args=("The left eye is frozen",)).start()
        assert live.warning("eye is frozen").count("eye is frozen") == 1
        assert capfd.readouterr().err.count("eye is frozen") == 1
        statuses = live.statuses["/eea/modeler"]
        assert statuses[-1].level == statuses[-1].WARN
        monkeypatch.setattr(health, "QUIET", 0)
        live.until(lambda: "eye is frozen" not in live.said())
        assert ("warning 1", "The left eye is frozen") in [
            (one.key, one.value) for one in statuses[-1].values
        ]
