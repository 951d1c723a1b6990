"""A recording through the player and the nodes, in this process."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from live_tools import session
from videos import write_video

from eea_perception.camera.rig import Rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import solid
from eea_perception.messages import topics
from eea_perception.modeling.modeler import Modeler
from eea_perception.ros import health, node, player
from eea_perception.ros.modeler import ModelerNode
from eea_perception.ros.motion_inference import MotionInferenceNode
from eea_perception.ros.pipeline import pipeline_nodes
from eea_perception.ros.stereo_subscriber import StereoSubscriber


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(node, "TICK", 0.03)
    monkeypatch.setattr(health, "PERIOD", 0.3)
    monkeypatch.setattr(player, "SETTLING", 0.05)


def play(live, separate):
    for one in [StereoSubscriber(), ModelerNode(), MotionInferenceNode()] if separate else pipeline_nodes():
        live.add(one)
    for _ in live.add(player.Player()).script():
        live.spin(0.002)


@pytest.mark.parametrize(("eyes", "separate"), [(1, True), (2, False)])
def test_depth_reaches_the_modeler_with_every_frame(tmp_path, monkeypatch, eyes, separate):
    pair, modelled, update = Studio().film(50, [solid("sphere", 0.08, (0, 0, 0.04))]), [], Modeler.update
    pair = replace(pair, rig=Rig(pair.rig.cameras[:eyes]), images=pair.images[:eyes])
    depths = [np.full((480, 640), 700 + n, np.uint16 if separate else np.float32) for n in range(3)]
    pairs = (replace(pair, stamp=50 + n / 30, depth=depth) for n, depth in enumerate(depths))
    bag = write_bag(tmp_path / "bag", pairs)
    monkeypatch.setattr(Modeler, "update", lambda self, pair: modelled.append(pair) or update(self, pair))
    with session(target="red", bag=bag, depth="''" if separate else "/stereo/depth/image_raw") as live:
        play(live, separate)
    assert [(pair.frame_id, len(pair.images)) for pair in modelled] == [("world", eyes)] * 3
    for pair, depth in zip(modelled, depths, strict=True):
        assert pair.depth.dtype == depth.dtype and np.array_equal(pair.depth, depth)


@pytest.mark.parametrize("separate", [True, False])
def test_a_cut_starts_afresh_at_its_very_frame_and_is_no_lift(tmp_path, separate):
    table = np.full((96, 128, 3), 150, np.uint8)
    frames = [cv2.circle(table.copy(), (64, y), 16, (30, 30, 220), -1) for y in [70] * 6 + [30] * 6]
    video = write_video(tmp_path / "a.mp4", frames)
    with session(target="red", bag=video, up="'0,-1,0'", rate=10) as live:
        structures, events = live.record(topics.STRUCTURE), live.record(topics.EVENTS)
        play(live, separate)
    epochs = [json.loads(message.data)["epoch"] for message in structures]
    assert epochs == [epochs[0]] * 6 + [epochs[6]] * 6 and epochs[0] != epochs[6]
    assert {json.loads(message.data)["type"] for message in events} == {"appear"}
