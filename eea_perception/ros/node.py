"""What every node has: the parameters, publishers for the shared topics, and a report of its health."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import rclpy.logging
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.callback_groups import CallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile

from ..errors import InputError
from ..messages.topics import Topic
from ..parameters import Parameters
from ..parameters.loading import load_parameters
from ..parameters.reference import declarations
from .conversions import message_type
from .health import Health
from .names import ONWARD
from .running import live_nodes
from .worker import WORKER

TICK = 0.25  # seconds between looks at the graph and the clock


class EeaNode(Node):
    """`changeable` names the parameters that may be set while it runs."""

    def __init__(self, name: str, changeable: Iterable[str] = ()) -> None:
        super().__init__(name, namespace="eea", automatically_declare_parameters_from_overrides=True)
        live_nodes.add(self)
        self.settings = self._read_parameters(set(changeable))
        self.health = Health(self)
        # In `pipeline` one node speaks for the package: the modeler, since most warnings are about its work.
        _ROS_LOG.healths.insert(0 if name == "modeler" else len(_ROS_LOG.healths), self.health)
        forward_log()
        self.add_on_set_parameters_callback(self._on_change)
        self._outputs: dict[Topic, Any] = {}
        # A steady clock, since the node's own stands still under use_sim_time until /clock comes.
        self.create_timer(TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def default_callback_group(self) -> CallbackGroup:
        return WORKER

    def destroy_node(self) -> None:
        _ROS_LOG.healths = [one for one in _ROS_LOG.healths if one is not getattr(self, "health", None)]
        super().destroy_node()

    def script(self) -> Iterator[float]:
        """Runs between callbacks, and yields how long it may be kept waiting. The process ends with it."""
        return itertools.repeat(TICK)

    def tick(self) -> None:
        """Housekeeping, a few times a second."""

    def change(self, name: str, value: Any) -> None:
        """Take up a changeable parameter's new value, or refuse it with an InputError."""

    def advertise(self, topics: Iterable[Topic]) -> None:
        # The executor would wait on each one's events, anew for every message that it takes.
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        for topic in topics:
            kind, qos = message_type(topic.type), qos_of(topic)
            self._outputs[topic] = self.create_publisher(kind, topic.name, qos, event_callbacks=quiet)

    def listeners(self, topic: Topic) -> int:
        return self._outputs[topic].get_subscription_count()

    def send(self, topic: Topic, message: Any) -> None:
        self._outputs[topic].publish(message)

    def _tick(self) -> None:
        self.tick()
        if onward := ONWARD.get(self.get_name()):
            self.health.counts["subscribers"] = self.count_subscribers(onward)
        self.health.publish_if_due()

    def _on_change(self, changes: Sequence[Any]) -> SetParametersResult:
        try:
            for one in (one for one in changes if one.name in declarations()):
                self.change(one.name, getattr(load_parameters(overrides={one.name: one.value}), one.name))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _read_parameters(self, changeable: set[str]) -> Parameters:
        """Check what ROS was given as `eea track` would, and declare each with the value in force."""
        given: dict[str, Any] = {
            name: self.get_parameter(name).value for name in self.get_parameters_by_prefix("")
        }
        file = given.pop("params", "")
        settings = load_parameters(file, {name: value for name, value in given.items() if value is not None})
        for name, declared in declarations().items():
            if name in given:
                self.undeclare_parameter(name)
            descriptor = ParameterDescriptor(
                description=declared.description,
                additional_constraints=declared.allowed,
                read_only=name not in changeable,
                dynamic_typing=True,
            )
            value = getattr(settings, name)
            self.declare_parameter(name, list(value) or "" if declared.is_list else value, descriptor, True)
        return settings


def qos_of(topic: Topic) -> QoSProfile:
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, durability=durability)


class _RosLog(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.healths: list[Health] = []

    def emit(self, record: logging.LogRecord) -> None:
        log, text = rclpy.logging.get_logger("eea"), record.getMessage()
        # The package's own logger only tells of compiling and fetching, which are no troubles.
        if record.levelno >= logging.WARNING and record.name != "eea_perception" and self.healths:
            self.healths[0].logged(text)
        # rclpy ties a severity to each line that logs.
        if record.levelno >= logging.ERROR:
            log.error(text)
        elif record.levelno >= logging.WARNING:
            log.warning(text)
        else:
            log.info(text)


_ROS_LOG = _RosLog()


def forward_log() -> None:
    """Send what the rest of the package logs to the ROS log, and its warnings to /diagnostics too."""
    logger = logging.getLogger("eea_perception")
    logger.addHandler(_ROS_LOG)
    logger.setLevel(logging.INFO)
