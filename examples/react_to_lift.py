"""A node that reacts to each lift. Run it beside any of the launch files:

python examples/react_to_lift.py
"""

import json
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String


class LiftWatcher(Node):
    def __init__(self) -> None:
        super().__init__("lift_watcher")
        self.create_subscription(String, "/eea/events", self.on_event, 100)

    def on_event(self, message: String) -> None:
        event = json.loads(message.data)
        if event["type"] == "lift":
            name = event["name"] or f"object {event['object']}"
            self.get_logger().info(f"{name} was lifted {event['stamp'] - event['onset']:.2f} s ago")


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(LiftWatcher())
    rclpy.try_shutdown()
