"""results.mcap: what the nodes would have published, to play beside the input."""

from __future__ import annotations

import io
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mcap.writer import Writer
from ruamel.yaml import YAML

from ..messages.topics import ModelTopics, StructureTopics, Topic
from ..messages.wire import TYPESTORE, nanoseconds
from ..parameters import Parameters

if TYPE_CHECKING:
    from ..perception import Result


class ReplayWriter:
    """Logs each message at its image's stamp. Pictures are left out: they would outweigh the input."""

    def __init__(self, out_folder: Path, parameters: Parameters) -> None:
        self._writer = Writer(str(Path(out_folder) / "results.mcap"))
        self._writer.start(profile="ros2")
        topics = (*ModelTopics.TOPICS, *StructureTopics.TOPICS)
        schemas = {name: self._add_schema(name) for name in sorted({topic.type for topic in topics})}
        self._channels = {topic: self._add_channel(topic, schemas[topic.type]) for topic in topics}
        self._model, self._structure = ModelTopics(self), StructureTopics(self, parameters.density)
        self._time = 0

    def add(self, result: Result) -> None:
        self._time = nanoseconds(result.observation.stamp)
        self._model.publish(result.observation, result.insight)
        self._structure.publish(result.observation, result.structure, result.events)

    def close(self) -> None:
        self._writer.finish()

    def listeners(self, topic: Topic) -> int:
        return 1

    def send(self, topic: Topic, message: bytes) -> None:
        self._writer.add_message(self._channels[topic], self._time, message, self._time)

    def _add_schema(self, name: str) -> int:
        definition, _ = TYPESTORE.generate_msgdef(name, ros_version=2)
        return self._writer.register_schema(name, "ros2msg", definition.encode())

    def _add_channel(self, topic: Topic, schema: int) -> int:
        name = topic.name if topic.name.startswith("/") else f"/eea/{topic.name}"
        return self._writer.register_channel(name, "cdr", schema, {"offered_qos_profiles": _qos(topic)})


@cache
def _qos(topic: Topic) -> str:
    """Keep-last and reliable, in the numbers that rosbag2 reads, so that latched topics play as latched."""
    durations = {
        name: {"sec": 0, "nsec": 0} for name in ("deadline", "lifespan", "liveliness_lease_duration")
    }
    policies = {"history": 1, "reliability": 1, "durability": 1 if topic.latched else 2, "liveliness": 1}
    yaml, text = YAML(typ="safe"), io.StringIO()
    yaml.default_flow_style = False
    yaml.dump(
        [{"depth": topic.depth, "avoid_ros_namespace_conventions": False, **policies, **durations}], text
    )
    return text.getvalue()
