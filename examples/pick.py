"""From a click in RViz to a verified pick. Run it beside robot.launch.py:

python examples/pick.py

Put your arm's own motion in `grasp_and_lift`.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection3D, Detection3DArray


def grasp_and_lift(thing: Detection3D) -> None:
    at, size = thing.bbox.center.position, thing.bbox.size
    print(f"Object {thing.id} is at {at.x:.3f}, {at.y:.3f}, {at.z:.3f} in {thing.header.frame_id}")
    input(f"It measures {size.x:.3f} x {size.y:.3f} x {size.z:.3f} m. Pick it up, and press Enter")


class Picker(Node):
    def __init__(self) -> None:
        super().__init__("picker")
        self.answers: list[dict[str, Any]] = []
        self.things: dict[int, Detection3D] = {}
        self.create_subscription(String, "/eea/answers", self.on_answer, 10)
        self.create_subscription(Detection3DArray, "/eea/detections", self.on_detections, 1)
        self.verifier = self.create_client(Trigger, "/eea/verify_grasp")

    def pick(self, move: Callable[[Detection3D], None]) -> dict[str, Any]:
        """Waits for a click, and returns the verdict, or why the click was turned down."""
        answer = self.until(lambda: self.answers and self.answers.pop())
        if not answer["success"]:
            return answer
        self.things = {}
        thing = self.until(lambda: self.things.get(answer["objects"][0]))
        self.verify()  # a verdict covers the time since the last one
        move(thing)
        return self.verify()

    def verify(self) -> dict[str, Any]:
        self.until(self.verifier.service_is_ready)
        reply = self.verifier.call_async(Trigger.Request())
        return json.loads(self.until(reply.result).message)

    def until(self, condition: Callable[[], Any]) -> Any:
        while not (met := condition()):
            rclpy.spin_once(self, timeout_sec=0.1)
        return met

    def on_answer(self, message: String) -> None:
        if (answer := json.loads(message.data))["request"] == "watch":
            self.answers.append(answer)

    def on_detections(self, message: Detection3DArray) -> None:
        self.things = {int(thing.id): thing for thing in message.detections}


if __name__ == "__main__":
    rclpy.init()
    picker = Picker()
    with suppress(KeyboardInterrupt, EOFError, ExternalShutdownException):
        while True:
            print("Click a thing with RViz's Publish Point", flush=True)
            print(picker.pick(grasp_and_lift))
    rclpy.try_shutdown()
