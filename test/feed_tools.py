"""Numbered frames, and a stereo subscriber that collects them."""

import itertools

import live_tools  # noqa: F401 (skips the tests where there is no ROS)
import numpy as np
import pytest

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.ros import feed, health, node
from eea_perception.ros.stereo_subscriber import StereoSubscriber
from eea_perception.scene.geometry import make_pose

RIG = pinhole_rig(64, 48, 60, 0.1)


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(node, "TICK", 0.03)
    monkeypatch.setattr(health, "PERIOD", 0.05)
    monkeypatch.setattr(feed, "PATIENCE", 0.2)


def numbered(n, rig=RIG, **more):
    """Frame n, whose images hold n in every pixel."""
    return StereoPair(100 + n / 30, (np.full((48, 64, 3), n, np.uint8),) * len(rig.cameras), rig, **more)


def in_world(n):
    return numbered(n, frame_id="odom", pose=make_pose((n / 100, 0, 1)), anchor="world")


def subscriber(live):
    """The pairs that a stereo subscriber makes."""
    pairs = []
    live.add(StereoSubscriber(in_memory=True)).hand_on = lambda frame: pairs.append(frame.pair)
    return pairs


def numbers(pairs):
    return [tuple(int(image[9, 9, 0]) for image in pair.images) for pair in pairs]


def filming(driver, make=numbered, **options):
    frames = itertools.count()
    return lambda: driver.send(make(next(frames) % 250), **options)
