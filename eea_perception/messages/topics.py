"""What goes on each output topic, and when: for the nodes and for results.mcap alike."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import msgspec

from ..physics.urdf import urdf_of
from ..scene.observation import Insight, Observation
from ..scene.structure import Event, Structure
from . import wire
from .markers import Marker, Sheet, StructureMarkers, model_markers, scene_pose
from .records import encode_observation, event_line, structure_line

OBJECT_FRAME = "eea_object_"
SCENE_FRAME = "eea_scene"
URDF_PERIOD = 2.0  # seconds between URDFs that differ only by a better shape


class Topic(NamedTuple):
    name: str  # relative to the namespace of the nodes
    type: str
    depth: int = 10
    latched: bool = False


MARKERS = Topic("markers", wire.MARKERS)
MODEL = Topic("model", wire.STRING, depth=500)  # a modeler that catches up sends its backlog at once
OVERLAY = Topic("overlay", wire.IMAGE, depth=2)
MODEL_IMAGE = Topic("model_image", wire.IMAGE, depth=2)
STRUCTURE = Topic("structure", wire.STRING, depth=1, latched=True)
URDF = Topic("urdf", wire.STRING, depth=1, latched=True)
STRUCTURE_MARKERS = Topic("structure_markers", wire.MARKERS)
EVENTS = Topic("events", wire.STRING, depth=100)
LIFTED = Topic("lifted", wire.BOOL, depth=1, latched=True)
ANSWERS = Topic("answers", wire.STRING, depth=100)
TF = Topic("/tf", wire.TRANSFORMS, depth=100)
TF_STATIC = Topic("/tf_static", wire.TRANSFORMS, depth=1, latched=True)


class Outlet(Protocol):
    def listeners(self, topic: Topic) -> int: ...

    def send(self, topic: Topic, message: bytes) -> None: ...


class MarkerTopic:
    """Draws only while somebody looks, and gives each new viewer a clean sheet."""

    def __init__(self, outlet: Outlet, topic: Topic) -> None:
        self._outlet, self._topic = outlet, topic
        self._sheet, self._viewers = Sheet(), 0

    def has_new_viewer(self) -> bool:
        before, self._viewers = self._viewers, self._outlet.listeners(self._topic)
        if self._viewers > before:
            self._sheet = Sheet()
        return self._viewers > before

    def show(self, markers: Iterable[Marker], observation: Observation, time: int | None = None) -> None:
        """`time` is the image's stamp to the nanosecond, where that is known."""
        self.has_new_viewer()
        if self._viewers:
            time = time or wire.nanoseconds(observation.stamp)
            array = wire.marker_array(self._sheet.update(markers), time, observation.frame_id)
            self._outlet.send(self._topic, array)


class ModelTopics:
    """The modeler's outputs, but for its pictures."""

    TOPICS = (MARKERS, MODEL)

    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet
        self.markers = MarkerTopic(outlet, MARKERS)

    def publish(self, observation: Observation, insight: Insight, time: int | None = None) -> None:
        self.draw(observation, insight, time)
        self._outlet.send(MODEL, wire.string(encode_observation(observation)))

    def draw(self, observation: Observation, insight: Insight, time: int | None = None) -> None:
        self.markers.show(model_markers(observation, insight), observation, time)


class StructureTopics:
    """The outputs of motion inference."""

    TOPICS = (EVENTS, LIFTED, STRUCTURE, URDF, STRUCTURE_MARKERS, TF, TF_STATIC)

    def __init__(self, outlet: Outlet, density: float, prefix: str = "") -> None:
        """`prefix` goes before the name of each frame."""
        self._outlet, self._density, self._prefix = outlet, density, prefix
        self.markers = MarkerTopic(outlet, STRUCTURE_MARKERS)
        self._drawing = StructureMarkers()
        self._latched: dict[object, object] = {}
        self._urdf_stamp = -math.inf

    def publish(self, observation: Observation, structure: Structure, events: Iterable[Event]) -> None:
        send, stamp, frame_id = self._outlet.send, observation.stamp, observation.frame_id
        # State goes first, so that whoever reacts to an event finds it up to date.
        self.publish_lifted(any(thing.state == "lifted" for thing in structure.objects))
        send(STRUCTURE, wire.string(structure_line(observation, structure)))
        present = (thing for thing in structure.objects if thing.state != "lost")
        if frames := {f"{self._prefix}{OBJECT_FRAME}{thing.id}": thing.pose for thing in present}:
            send(TF, wire.transforms(frames, stamp, frame_id))
        for event in events:
            send(EVENTS, wire.string(event_line(event)))
        if self._changed(TF_STATIC, (observation.epoch, bool(observation.groups))):
            send(
                TF_STATIC,
                wire.transforms({self._prefix + SCENE_FRAME: scene_pose(observation)}, stamp, frame_id),
            )
        self.draw(observation, structure)
        self._publish_urdf(observation, structure)

    def publish_lifted(self, lifted: bool) -> None:
        if self._changed(LIFTED, lifted):
            self._outlet.send(LIFTED, wire.boolean(lifted))

    def draw(self, observation: Observation, structure: Structure) -> None:
        self.markers.show(self._drawing.draw(observation, structure), observation)

    def _publish_urdf(self, observation: Observation, structure: Structure) -> None:
        objects = [(thing.id, thing.parts, thing.name, thing.state == "lost") for thing in structure.objects]
        joints = [(joint.type, joint.objects) for joint in structure.joints]
        if self._changed(URDF, (observation.epoch, objects, joints)):
            self._urdf_stamp = -math.inf
            self._latched.pop("shapes", None)
        due = observation.stamp >= self._urdf_stamp + URDF_PERIOD
        if due and self._changed("shapes", [group.revision for group in observation.groups]):
            self._urdf_stamp = observation.stamp
            urdfs = urdf_of(observation, structure, self._density)
            self._outlet.send(URDF, wire.string(msgspec.json.encode(urdfs)))

    def _changed(self, key: object, value: object) -> bool:
        before, self._latched[key] = self._latched.get(key), value
        return before != value
