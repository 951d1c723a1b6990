"""Carries whose start or whose end the models alone do not show."""

import pytest
from sighted import SMALL

from benchmarks.footage import printed, with_depth
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import eased, gripper, moved, solid
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception

BLOCK = solid("box", (0.07, 0.05, 0.06), (0, 0, 0.03), (0, 0, 0.3))


def motions(results):
    return [e.type for r in results for e in r.events if e.type in ("lift", "place", "drop", "slide")]


@pytest.mark.parametrize(("ending", "is_printed"), [("place", False), ("drop", False), ("drop", True)])
def test_a_thing_first_seen_in_the_hand_is_unknown_until_its_end_is_told(ending, is_printed):
    studio, perception, results = Studio(SMALL), Perception(), []
    for time in (n / 15 for n in range(65)):
        held = (eased(time, (2.2, 2.8), (0, 0.04)), 0, eased(time, (2.2, 2.8), (0.1, 0.13)))
        sunk = (
            eased(time, (3, 3.6), (0, 0.13)) if ending == "place" else min(4.9 * max(time - 3, 0) ** 2, 0.13)
        )
        hand = moved(
            gripper((0, 0, 0.05), gap=0.05), (held[0], 0, held[2] - sunk * (ending == "place")), (0, 0, 0.3)
        )
        block = moved([BLOCK], (held[0], 0, held[2] - sunk))
        pair = printed(studio, block, hand, time) if is_printed else studio.film(time, block + hand)
        results.append(perception.update(pair))
    assert {tuple(thing.state for thing in r.structure.objects) for r in results[:45]} == {("unknown",)}
    assert motions(results) == [ending]
    assert [thing.state for thing in results[-1].structure.objects] == ["resting"]


def test_a_thing_set_down_on_something_unmodelled_is_placed_and_one_held_over_it_is_not():
    studio, perception, results = Studio(SMALL), Perception(Parameters(target="red")), []
    shelf = solid("box", (0.16, 0.16, 0.06), (0.08, 0.02, 0.03), colour=(0.5, 0.5, 0.5))
    for time in (n / 10 for n in range(46)):
        x, z = (
            eased(time, (0.9, 1.5), (-0.1, 0.08)),
            eased(time, (0.3, 0.9, 1.5, 2, 3, 3.5), (0, 0.15, 0.15, 0.1, 0.1, 0.06)),
        )
        scene = [shelf, *moved([BLOCK], (x, 0, z))]
        pair = with_depth(studio.film(time, scene), scene)
        results.append(perception.update(pair))
    assert motions(results[:33]) == ["lift"]
    assert motions(results) == ["lift", "place"]
