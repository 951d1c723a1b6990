"""The files that ship in config/ and rviz/."""

import os
import random
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from eea_perception.camera.topics import partner_of
from eea_perception.messages import topics
from eea_perception.parameters import Parameters
from eea_perception.parameters.loading import load_parameters
from eea_perception.ros.environment import dds_profile, dds_profile_in_force, shared_file
from eea_perception.ros.parameter_file import parameter_file

PARAMETER_FILES = sorted(shared_file("config").glob("*.yaml"))


def test_the_parameter_file_is_the_one_that_the_declaration_makes():
    remedy = "run: python -m eea_perception.ros.parameter_file > config/eea.yaml"
    assert shared_file("config/eea.yaml").read_text() == parameter_file() + "\n", remedy


def test_with_every_line_switched_on_it_gives_the_defaults(tmp_path):
    (tmp_path / "all.yaml").write_text(parameter_file().replace("    # ", "    "))
    assert len(YAML().load((tmp_path / "all.yaml").read_text())["/**"]["ros__parameters"]) == len(
        vars(Parameters())
    )
    assert load_parameters(tmp_path / "all.yaml") == Parameters()


@pytest.mark.parametrize("path", PARAMETER_FILES, ids=lambda path: path.stem)
def test_ros_and_eea_track_read_a_parameter_file_alike(path):
    live_tools = pytest.importorskip("live_tools")
    from eea_perception.ros.node import EeaNode

    with live_tools.session(file=path) as live:
        assert live.add(EeaNode("reader")).settings == load_parameters(path)


@pytest.mark.parametrize("rig", ["zed", "realsense_infrared", "stereo_image_proc"])
def test_a_rig_s_file_names_a_rectified_pair_and_nothing_else(rig):
    given = load_parameters(shared_file(f"config/{rig}.yaml"))
    assert given == replace(Parameters(), left=given.left, right=partner_of(given.left), rectified="true")


def test_rviz_shows_every_drawn_topic_in_a_frame_that_is_always_there():
    manager = YAML().load(shared_file("rviz/eea.rviz").read_text())["Visualization Manager"]
    shown = {display["Topic"]["Value"] for display in manager["Displays"] if "Topic" in display}
    drawn = (topics.MARKERS, topics.STRUCTURE_MARKERS, topics.OVERLAY, topics.MODEL_IMAGE)
    assert shown == {f"/eea/{topic.name}" for topic in drawn}
    assert manager["Global Options"]["Fixed Frame"] == topics.SCENE_FRAME


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ({}, "fastdds.xml"),
        ({"ROS_LOCALHOST_ONLY": "1"}, "fastdds_local.xml"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}, None),
        ({"FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml"}, None),
    ],
)
def test_the_dds_profile_never_replaces_the_user_s(monkeypatch, given, used):
    monkeypatch.setattr(os, "environ", dict(given))
    assert dds_profile() == (used and shared_file(f"config/{used}"))


@pytest.mark.parametrize(("distribution", "name"), [("humble", "FASTRTPS"), ("kilted", "FASTDDS")])
def test_the_dds_profile_is_named_as_the_distribution_asks(monkeypatch, distribution, name):
    monkeypatch.setattr(os, "environ", {"ROS_DISTRO": distribution})
    with dds_profile_in_force():
        assert os.environ.keys() == {"ROS_DISTRO", f"{name}_DEFAULT_PROFILES_FILE"}


def test_a_restarted_node_seldom_gets_the_ports_of_the_last(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    random.seed(0)
    participants = set()
    for _ in range(20):
        with dds_profile_in_force():
            profile = ElementTree.parse(os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"])
        participants.add(int(profile.findtext(".//{*}rtps/{*}participantID")))
    assert len(participants) > 9 and max(participants) < 32
