"""What RViz is given, and results.mcap, which holds the same bytes as the topics."""

import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from known_results import known_result
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from eea_perception.experiments.filming_scenes import BLUE, LYING, dumbbell, moved, solid
from eea_perception.messages import topics, wire
from eea_perception.messages.markers import (
    Action,
    Kind,
    Marker,
    Sheet,
    StructureMarkers,
    model_markers,
    scene_pose,
)
from eea_perception.outputs.replay import ReplayWriter
from eea_perception.parameters import Parameters
from eea_perception.scene.geometry import make_pose, rotation_from_quaternion, rotation_from_vector
from eea_perception.scene.observation import Insight
from eea_perception.scene.parts import Part, Shape
from eea_perception.scene.structure import Event, Joint

CAPSULE = solid("capsule", (0.03, 0.03, 0.2), (0, 0.1, 0.015), LYING, BLUE)
BOX = solid("box", (0.04, 0.06, 0.08), (0.2, 0, 0.04), (0, 0, 0.4))
THINGS = {1: dumbbell(), 2: [CAPSULE], 3: [BOX]}
HINGE = Joint("revolute", (2, 3), (0.0, 1.0, 0.0), (0.1, 0.0, 0.02))


class Recorder:
    def __init__(self, viewers=1):
        self.viewers, self.sent = viewers, defaultdict(list)

    def listeners(self, topic):
        return self.viewers

    def send(self, topic, message):
        self.sent[topic].append(wire.TYPESTORE.deserialize_cdr(message, topic.type))


def drawn(result, ns="parts", insight=None):
    markers = [*model_markers(result.observation, insight or Insight())]
    markers += StructureMarkers().draw(result.observation, result.structure)
    return [marker for marker in markers if marker.ns == ns]


def as_part(marker):
    shape = {Kind.CUBE: Shape.BOX, Kind.SPHERE: Shape.SPHERE, Kind.CYLINDER: Shape.CYLINDER}[marker.kind]
    return Part(
        shape,
        make_pose(marker.position, rotation_from_quaternion(marker.orientation)),
        np.array(marker.scale),
    )


@pytest.mark.parametrize("part", [*dumbbell()[1:], CAPSULE, BOX], ids=lambda part: part.shape.value)
def test_a_part_s_markers_fill_the_same_space_in_its_colour(part):
    markers = drawn(known_result({1: [part]}))
    points = (
        part.position + np.random.default_rng(0).uniform(-0.6, 0.6, (4000, 3)) * part.size @ part.rotation.T
    )
    inside = np.any([as_part(marker).distance(points) < 0 for marker in markers], axis=0)
    assert np.array_equal(inside, part.distance(points) < 0)
    assert {marker.colour for marker in markers} == {(*part.colour, 1.0)}


def test_the_shell_stands_off_by_the_95_percent_interval():
    (shell,) = drawn(known_result({1: [BOX]}), "uncertainty")
    assert np.subtract(shell.scale, BOX.size) == pytest.approx([2 * 1.96e-4] * 3)


def test_keys_are_unique_and_only_what_vanished_is_deleted():
    sheet, insight = Sheet(), Insight(committee=((CAPSULE, BOX),) * 50)
    first = sheet.update(model_markers(known_result(THINGS).observation, insight))
    second = sheet.update(model_markers(known_result(THINGS, states={2: "lost"}).observation, insight))
    third = sheet.update(model_markers(known_result(THINGS, states={2: "lost"}).observation, insight))
    for array in (first, second, third):
        assert len({(marker.ns, marker.id) for marker in array}) == len(array)
    assert (
        [marker.action for marker in first].count(Action.DELETE_ALL)
        == 1
        == (first[0].action == Action.DELETE_ALL)
    )
    deleted = {(marker.ns, marker.id) for marker in second if marker.action != Action.ADD}
    assert deleted == {(ns, 60 + piece) for ns in ("parts", "uncertainty") for piece in range(3)}
    assert {marker.action for marker in third} == {Action.ADD}
    assert max(marker.colour[3] for marker in third if marker.ns == "committee") < 0.2


def test_a_marker_that_rviz_would_reject_is_left_out():
    broken = replace(BOX, size=np.array([np.nan, 1, 1]))
    assert len(Sheet().update(model_markers(known_result({1: [broken]}).observation, Insight()))) == 1


def test_labels_links_and_axes_say_what_was_inferred():
    result = known_result(THINGS, states={1: "lifted"}, joints=[HINGE], name="bell")
    objects = (replace(result.structure.objects[0], height=0.042), *result.structure.objects[1:])
    result.structure = replace(result.structure, objects=objects)
    assert [label.text.split() for label in drawn(result, "labels")[:2]] == [
        ["bell", "lifted", "4.2cm"],
        ["bell", "resting"],
    ]
    assert drawn(result, "labels")[0].position[2] > 0.07
    (links,), (axis,) = drawn(result, "links"), drawn(result, "joints")
    assert np.array(links.points[1::2]) == pytest.approx(np.array([part.position for part in dumbbell()]))
    assert np.mean(axis.points, axis=0) == pytest.approx(HINGE.point)
    assert np.cross(np.subtract(*axis.points), HINGE.axis) == pytest.approx([0, 0, 0])
    result.observation = replace(
        result.observation, setting=replace(result.observation.setting, metric=False)
    )
    assert "cm" not in drawn(result, "labels")[0].text


def test_a_trail_follows_a_moving_object_stays_short_and_ends_with_its_epoch():
    drawing = StructureMarkers()
    for frame in range(200):
        result = known_result({1: moved([BOX], (frame / 100, 0, 0)), 2: [CAPSULE]}, frame)
        trails = [
            marker for marker in drawing.draw(result.observation, result.structure) if marker.ns == "trails"
        ]
    assert [(trail.id, len(trail.points)) for trail in trails] == [(1, 61)]
    assert trails[0].points[-1] == pytest.approx((2.19, 0, 0.04))
    afresh = drawing.draw(replace(result.observation, epoch=1), result.structure)
    assert "trails" not in {marker.ns for marker in afresh}


def test_the_scene_frame_stands_upright_under_the_objects_in_any_fixed_frame():
    world = make_pose((1, 2, 3), rotation_from_vector((2, 0.3, -1)))
    pose = np.linalg.inv(world) @ scene_pose(known_result({1: [BOX]}, world=world).observation)
    assert pose == pytest.approx(np.array([[0, -1, 0, 0.2], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]))


def test_nothing_is_drawn_for_nobody_and_each_new_viewer_gets_a_clean_sheet():
    outlet, result = Recorder(), known_result(THINGS)
    outputs = topics.ModelTopics(outlet)
    for outlet.viewers in (0, 1, 1, 2):
        outputs.publish(result.observation, result.insight)
    arrays = outlet.sent[topics.MARKERS]
    assert [array.markers[0].action for array in arrays] == [Action.DELETE_ALL, Action.ADD, Action.DELETE_ALL]
    assert {marker.header.frame_id for array in arrays for marker in array.markers} == {"world"}


def test_latched_topics_are_sent_when_they_change():
    outlet = Recorder()
    outputs = topics.StructureTopics(outlet, 700)
    for frame in range(90):
        result = known_result(
            {1: [BOX]} if frame < 80 else THINGS, frame, states={1: "lifted"} if 20 <= frame < 30 else {}
        )
        groups = tuple(replace(group, revision=frame) for group in result.observation.groups)
        outputs.publish(replace(result.observation, groups=groups), result.structure, ())
    assert [message.data for message in outlet.sent[topics.LIFTED]] == [False, True, False]
    assert [len(json.loads(message.data)) for message in outlet.sent[topics.URDF]] == [1, 1, 3]
    assert len(outlet.sent[topics.TF_STATIC]) == 1 and len(outlet.sent[topics.TF]) == 90


@pytest.fixture(scope="module")
def mcap(tmp_path_factory):
    """Of three frames, with the integers and float32 that make rclpy's own messages abort."""
    folder = tmp_path_factory.mktemp("replay")
    odd = Part(
        Shape.CAPSULE, make_pose((0, 0, 1)).astype(np.float32), np.array([1, 1, 2]), (1, 0, np.float32(0.5))
    )
    writer = ReplayWriter(folder, Parameters())
    for frame in range(3):
        lift = [Event("lift", frame, frame / 30, 0, 1, (10, 11, 12))] * (frame == 1)
        writer.add(known_result({**THINGS, 4: [odd]}, frame, joints=[HINGE], events=lift))
    writer.close()
    return folder / "results.mcap"


def test_results_mcap_is_a_bag_that_explains_itself(mcap):
    with AnyReader([mcap]) as bag:
        messages = [(c.topic, time, bag.deserialize(data, c.msgtype)) for c, time, data in bag.messages()]
        latched = {c.topic for c in bag.connections if c.ext.offered_qos_profiles[0].durability.value == 1}
    assert latched == {"/eea/structure", "/eea/urdf", "/eea/lifted", "/tf_static"}
    assert [time for topic, time, _ in messages if topic == "/eea/markers"] == [0, 33_333_333, 66_666_667]
    assert [json.loads(m.data)["type"] for topic, _, m in messages if topic == "/eea/events"] == ["lift"]


@pytest.mark.parametrize("letters", range(8))
def test_markers_are_packed_as_rosbags_packs_them_whatever_the_lengths_of_their_texts(letters):
    line = Marker(
        "é" * letters, 7, Kind.LINE_STRIP, (1, 2, 3), points=((4, 5, 6), (7, 8, 9)), text="x" * letters
    )
    data = wire.marker_array([line, Marker("n" * letters, 8), line], 5 * 10**9 + 6, "f" * letters)
    array = wire.TYPESTORE.deserialize_cdr(data, wire.MARKERS)
    assert data == bytes(wire.TYPESTORE.serialize_cdr(array, wire.MARKERS))
    last = array.markers[2]
    assert (last.header.stamp.nanosec, last.header.frame_id) == (6, "f" * letters)
    assert (last.ns, last.id, last.text, last.scale.z, last.points[1].y) == (line.ns, 7, line.text, 3, 8)


def test_rclpy_reads_all_of_results_mcap(mcap):
    pytest.importorskip("live_tools")
    from rclpy.serialization import deserialize_message

    from eea_perception.ros.conversions import message_type

    with mcap.open("rb") as file:
        read = {
            channel.topic: deserialize_message(message.data, message_type(schema.name))
            for schema, channel, message in make_reader(file).iter_messages()
        }
    assert len(read) == 9
    box = next(marker for marker in read["/eea/markers"].markers if (marker.ns, marker.id) == ("parts", 90))
    assert (box.type, box.scale.y, box.pose.position.x, box.color.a) == (box.CUBE, 0.06, 0.2, 1)
    assert {marker.text for marker in read["/eea/structure_markers"].markers} > {"object_1\nresting"}
    assert [t.child_frame_id for t in read["/tf"].transforms] == [f"eea_object_{n}" for n in (1, 2, 3, 4)]
