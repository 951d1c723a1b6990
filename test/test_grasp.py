"""A held thing against the gripper's pose: slips, carrying while hidden, and the verdict."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sighted import SMALL

from eea_perception import Parameters, Perception, open_recording
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import GRIPPER_FRAME, write_bag
from eea_perception.experiments.filming_scenes import GREY, eased, solid
from eea_perception.scene.geometry import inverse, make_pose, rotation_from_vector

BLOCK = solid("box", (0.1, 0.05, 0.06), (0, 0, 0), (0, 0, 0.3))
FPS = 15
STUDIO = cache(lambda: Studio(SMALL))


def pose(x=0.0, y=0.0, z=0.0, turn=(0, 0, 0)):
    return make_pose((x, y, z), rotation_from_vector(turn))


def hand_at(time):
    """It rises by 8 cm from 0.3 s to 0.8 s, and goes 10 cm across from 1.2 s to 1.8 s."""
    return pose(eased(time, (1.2, 1.8), (0, 0.1)), 0, 0.03 + eased(time, (0.3, 0.8), (0, 0.08)))


def film(seconds, thing=hand_at, hand=hand_at, covered=lambda time: False):
    for time in np.arange(0, seconds, 1 / FPS).tolist():
        cover = [solid("box", 0.15, thing(time)[:3, 3], colour=GREY)] * covered(time)
        pair = STUDIO().film(time, [BLOCK.moved(thing(time)), *cover])
        yield replace(pair, gripper=hand and hand(time))


class Run:
    def __init__(self, pairs=()):
        self.perception, self.results = Perception(Parameters(target="red")), []
        self.take(pairs)

    def take(self, pairs):
        self.results += [self.perception.update(pair) for pair in pairs]

    def told(self, *kinds):
        return [
            e
            for r in self.results
            for e in r.events
            if e.type in (kinds or ("lift", "slip", "drop", "place", "lost"))
        ]

    def verdict(self):
        found = self.perception.verify_grasp()
        return found.verdict, found.success


@pytest.mark.parametrize("slip", [pose(z=-0.01), pose(x=0.01), pose(turn=(0, math.radians(10), 0))])
def test_ten_millimetres_or_degrees_are_one_slip_within_three_tenths_of_a_second(slip):
    run = Run(film(2, lambda time: hand_at(time) @ slip if time >= 1 else hand_at(time)))
    assert [event.type for event in run.told()] == ["lift", "slip"] and run.told("slip")[0].stamp < 1.3
    assert [run.verdict(), run.verdict()] == [("slipped", True), ("held", True)]


def test_tf_that_is_late_and_askew_gives_no_slip():
    def swung(time):
        return hand_at(time) @ pose(turn=(0, 0, eased(time, (1, 2), (0, 1.2))))

    error = pose(0.003, 0, 0.004, (0, 0.0175, 0))
    run = Run(film(2.3, swung, lambda time: error @ swung(time - 0.02)))
    assert [event.type for event in run.told()] == ["lift"] and run.verdict() == ("held", True)


def test_a_hidden_thing_is_carried_on_and_said_to_be_unseen():
    pairs, run = list(film(2.2, covered=lambda time: 1 < time < 1.95)), Run()
    run.take(pairs[:29])
    run.take(
        replace(pairs[28], stamp=2 + n / 2) for n in range(22)
    )  # for longer than any other is waited for
    (thing,) = run.results[-1].structure.objects
    assert thing.held and thing.state == "lifted" and thing.unseen > 11
    assert thing.pose[:3, 3] == pytest.approx(hand_at(2)[:3, 3], abs=0.004)
    assert run.verdict() == ("unseen", False)
    run.take(replace(pair, stamp=pair.stamp + 11) for pair in pairs[29:])
    assert run.verdict() == ("held", True) and [event.type for event in run.told()] == ["lift"]


def test_a_slide_out_of_the_fingers_is_a_drop_however_gently_it_lands():
    def thing(time):
        return pose(z=0.03 + eased(time, (0.3, 0.8, 1, 1.5), (0, 0.08, 0.08, 0)))

    run = Run(film(2.2, thing, lambda time: hand_at(min(time, 1))))
    assert len(run.told("slip")) == 1 and run.verdict() == ("dropped", False)


def test_a_gripper_that_leaves_at_once_has_placed_it_and_nothing_has_slipped():
    def thing(time):
        return pose(z=0.03 + eased(time, (0.3, 0.8, 1.2), (0, 0.08, 0)))

    run = Run(film(2, thing, lambda time: pose(z=0.3 * max(time - 1.2, 0)) @ thing(time)))
    assert [event.type for event in run.told()] == ["lift", "place"]
    assert [run.verdict(), run.verdict()] == [("placed", False), ("missed", False)]


def test_what_another_hand_lifts_is_not_held_unless_the_gripper_is_not_known():
    run = Run(film(1.2, hand=lambda time: pose(0.12, 0, 0.1)))
    assert [event.type for event in run.told()] == ["lift"] and not run.verdict()[1]
    assert Run(film(1.2, hand=None)).verdict() == ("held", True)


def test_a_miss_is_told_only_of_what_was_seen_to_stay():
    assert Run().verdict() == ("unseen", False)
    assert Run(film(0.8, lambda time: hand_at(0))).verdict() == ("missed", False)
    assert Run(film(0.8, lambda time: hand_at(0), covered=lambda time: time > 0.2)).verdict() == (
        "unseen",
        False,
    )


def test_a_bag_gives_the_gripper_s_pose_and_drops_no_frame_for_the_lack_of_it(tmp_path, caplog):
    pairs = list(film(0.6))
    bag = write_bag(tmp_path / "bag", pairs)
    for read, pair in zip(open_recording(bag, Parameters(gripper_frame=GRIPPER_FRAME)), pairs, strict=True):
        assert inverse(read.gripper) @ pair.gripper == pytest.approx(np.eye(4), abs=1e-6)
    assert not caplog.text
    assert [pair.gripper for pair in open_recording(bag, Parameters(gripper_frame="claw"))] == [None] * len(
        pairs
    )
    assert caplog.text.count("Check that 'claw' is published") == 1
