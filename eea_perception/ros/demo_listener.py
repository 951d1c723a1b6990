"""The demo's audience: it prints structure and events as they arrive, and keeps a picture of each event."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import msgspec
from sensor_msgs.msg import Image
from std_msgs.msg import String

from ..camera.encodings import ImageDecoder
from ..camera.pairing import stamp_of
from ..errors import InputError
from ..messages.records import StructureRecord
from ..messages.topics import EVENTS, MODEL_IMAGE, OVERLAY, STRUCTURE
from ..scene.structure import Event
from .node import TICK, EeaNode, qos_of


class DemoListener(EeaNode):
    def __init__(self, out: Path, finished: Callable[[], bool]) -> None:
        super().__init__("demo_listener")
        self._out, self._finished = out, finished
        self._events: list[Event] = []
        self._unpictured: dict[str, deque[Event]] = {OVERLAY.name: deque(), MODEL_IMAGE.name: deque()}
        self._pictures: set[Path] = set()
        self._shown: dict[int, object] = {}  # by object
        self._start: float | None = None
        self.create_subscription(String, STRUCTURE.name, self._on_structure, qos_of(STRUCTURE))
        self.create_subscription(String, EVENTS.name, self._on_event, qos_of(EVENTS))
        for topic in (OVERLAY, MODEL_IMAGE):
            self.create_subscription(Image, topic.name, partial(self._on_picture, topic.name), qos_of(topic))

    def script(self) -> Iterator[float]:
        while not self._finished():
            yield TICK
        if not any(event.type == "lift" for event in self._events):
            raise InputError("the demo ended with no lift: see what the nodes said above")
        print(
            "\nPictures (overlay: outlines and the pixels read; model_image: pybullet's view of the model):"
        )
        print(*(f"  {path}" for path in sorted(self._pictures)), sep="\n")

    def _on_structure(self, message: Any) -> None:
        scene = msgspec.json.decode(message.data, type=StructureRecord)
        shapes = {part.id: part for part in scene.parts}
        for thing in scene.objects:
            outline = thing.rigid, [shapes[n].shape for n in thing.parts if n in shapes]
            if outline == self._shown.get(thing.id):
                continue
            self._shown[thing.id] = outline
            parts = ", ".join(
                f"{part.shape.value} {'x'.join(f'{1e3 * side:.0f}' for side in part.size)} mm"
                for part in scene.parts
                if part.id in thing.parts
            )
            self._say(scene.stamp, "structure", f"object {thing.id} (rigid: {thing.rigid}): {parts}")

    def _on_event(self, message: Any) -> None:
        event = msgspec.json.decode(message.data, type=Event)
        self._events.append(event)
        for waiting in self._unpictured.values():
            waiting.append(event)
        began = f", which began {event.stamp - event.onset:.2f} s before" * (event.onset < event.stamp)
        self._say(event.stamp, "event", f"{event.type} of object {event.object}{began}")

    def _on_picture(self, kind: str, image: Any) -> None:
        waiting = self._unpictured[kind]
        while waiting and waiting[0].stamp <= stamp_of(image):
            event = waiting.popleft()
            path = self._out / f"{kind}_{event.frame:03}_{event.type}.png"
            self._pictures.add(path)
            cv2.imwrite(str(path), ImageDecoder().decode(image))

    def _say(self, stamp: float, topic: str, text: str) -> None:
        self._start = self._start or stamp
        print(f"{stamp - self._start:6.2f} s  {topic:9}  {text}", flush=True)
