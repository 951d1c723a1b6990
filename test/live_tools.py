"""Real rclpy for the tests, kept on this host: a session that spins nodes, a camera driver and a recorder."""

import os
import time
from collections import defaultdict
from contextlib import contextmanager

import pytest

pytest.importorskip("rclpy", reason="ROS is not installed: `make test` installs it")
pytest.importorskip("tf2_msgs", reason="tf2_msgs is not installed: `make test` generates it")

import cv2
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from eea_perception.messages import wire
from eea_perception.ros.conversions import image_message, message_type, time_message
from eea_perception.ros.environment import local_environment
from eea_perception.ros.node import qos_of
from eea_perception.ros.worker import WORKER

os.environ.update(local_environment(), ROS_PYTHON_CHECK_FIELDS="1")

SIDES = ("left", "right")
RELIABLE = QoSProfile(depth=20)
BEST_EFFORT = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Session:
    """Holds a node of its own, which records topics and every node's diagnostics."""

    def __init__(self):
        self.executor, self.nodes = SingleThreadedExecutor(), []
        self.node = self.add(Node("test", start_parameter_services=False))
        self.statuses = defaultdict(list)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 50)

    def add(self, node):
        self.nodes.append(node)
        self.executor.add_node(node)
        return node

    def record(self, topic):
        """The list that the messages of one of our output topics will be added to."""
        messages, qos = [], qos_of(topic._replace(depth=500))
        name = topic.name if topic.name.startswith("/") else f"/eea/{topic.name}"
        self.node.create_subscription(message_type(topic.type), name, messages.append, qos)
        return messages

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.executor.spin_once(timeout_sec=0.002)

    def until(self, condition, seconds=30, meanwhile=lambda: None):
        end = time.monotonic() + seconds
        while not (met := condition()):
            assert time.monotonic() < end, f"timed out; the nodes say {self.said()}"
            meanwhile()
            self.spin(0.005)
        return met

    def call(self, kind, name, request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        answer = client.call_async(request)
        self.until(answer.done)
        return answer.result()

    def said(self):
        """What each node last put on /diagnostics."""
        return " | ".join(statuses[-1].message for statuses in self.statuses.values() if statuses)

    def value(self, node, key):
        """A count in a node's last report."""
        values = [one for status in self.statuses.get(f"/eea/{node}", [])[-1:] for one in status.values]
        return next((int(one.value) for one in values if one.key == key), 0)

    def warning(self, words, meanwhile=lambda: None):
        self.until(lambda: words in self.said(), meanwhile=meanwhile)
        return self.said()

    def _on_diagnostics(self, report):
        for status in report.status:
            self.statuses[status.name].append(status)


@contextmanager
def session(*remaps, file=None, **parameters):
    options = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    options += [word for remap in remaps for word in ("-r", remap)]
    options += ["--params-file", str(file)] if file else []
    rclpy.init(args=["--ros-args", *options], signal_handler_options=SignalHandlerOptions.NO)
    live = Session()
    try:
        yield live
    finally:
        WORKER.finish()
        live.executor.shutdown()
        for node in live.nodes:
            node.destroy_node()
        rclpy.shutdown()


class Driver:
    """A stereo camera's driver. `codec` is ".jpg" or ".png" for compressed topics alone."""

    def __init__(self, live, qos=RELIABLE, info_qos=RELIABLE, codec=None, images=None, infos=None):
        self.live, self.codec, create = live, codec, live.node.create_publisher
        images = images or [f"/stereo/{side}/image_raw{'/compressed' if codec else ''}" for side in SIDES]
        infos = infos or [f"/stereo/{side}/camera_info" for side in SIDES]
        self.images = [create(CompressedImage if codec else Image, topic, qos) for topic in images]
        self.infos = [create(CameraInfo, topic, info_qos) for topic in infos]
        self.tf = create(TFMessage, "/tf", 100)

    def connect(self):
        """Until the node has taken up this driver's kind of QoS."""

        def joined(publisher):
            heard = self.live.node.get_subscriptions_info_by_topic(publisher.topic_name)
            alike = any(s.qos_profile.reliability == publisher.qos_profile.reliability for s in heard)
            return alike and publisher.get_subscription_count()

        self.live.until(lambda: all(map(joined, self.images)))
        return self

    def send_infos(self, rig, stamp=0.0):
        for publisher, camera in zip(self.infos, rig.cameras, strict=False):
            publisher.publish(wire.camera_info(camera, wire.nanoseconds(stamp), "optical"))

    def send_tf(self, pair):
        self.tf.publish(wire.transforms({"optical": pair.cameras[0].pose}, pair.stamp, pair.frame_id))

    def send_image(self, eye, pixels, stamp, frame="optical"):
        header = Header(stamp=time_message(stamp), frame_id=frame)
        if self.codec:
            message = CompressedImage(header=header, format=self.codec[1:])
            message.data.frombytes(cv2.imencode(self.codec, pixels)[1].tobytes())
        else:
            message = image_message(pixels, header)
        self.images[eye].publish(message)

    def send(self, pair, skew=0.0, infos=True, tf=True):
        if infos:
            self.send_infos(pair.rig, pair.stamp)
        if tf and pair.anchor != "camera":
            self.send_tf(pair)
        for eye, pixels in enumerate(pair.images):
            self.send_image(eye, pixels, pair.stamp + eye * skew)
        self.live.spin(0.004)
