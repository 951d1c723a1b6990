"""Things are chosen and forgotten while others are followed."""

from dataclasses import replace

import numpy as np
import pytest
from sighted import SMALL

from eea_perception import InputError, Parameters, Perception
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import BLUE, GREEN, eased, moved, solid
from eea_perception.segmentation.masks import bounds_round

RED_BALL = solid("sphere", 0.08, (-0.14, 0, 0.04))
BLUE_BALLS = [solid("sphere", 0.07, (x, 0.02, 0.035), colour=BLUE) for x in (0.0, 0.12)]
GREEN_BALL = solid("sphere", 0.07, (0.22, 0.1, 0.035), colour=GREEN)


class Table:
    """The red ball is lifted from 0.3 s to 0.8 s, and stays aloft."""

    def __init__(self, *targets, **more):
        self.perception = Perception(Parameters(target=targets, **more))
        self.modeler, self.studio, self.results = self.perception.modeler, Studio(SMALL), []
        self.run(1)

    def run(self, frames):
        for _ in range(frames):
            time = len(self.results) / 10
            red = moved([RED_BALL], (0, 0, eased(time, (0.3, 0.8), (0, 0.06))))
            self.results.append(
                self.perception.update(self.studio.film(time, [*red, *BLUE_BALLS, GREEN_BALL]))
            )
        return {
            thing.id: thing.target for thing in self.results[-1].structure.objects if thing.state != "lost"
        }

    def answer(self):
        for _ in range(40):
            self.run(1)
            if answers := self.results[-1].observation.answers:
                return answers[0]
        raise AssertionError("no answer")

    def box_round(self, ball):
        corners = ball.position + ball.size * [(-0.55, 0, -0.6), (0.55, 0, 0.6)]
        return "box:" + ",".join(map(str, bounds_round(self.results[0].pair.cameras[0].project(corners))))

    def story(self, number):
        return [(e.type, e.reason) for result in self.results for e in result.events if e.object == number]

    def was_undisturbed(self):
        is_one_epoch = len({result.observation.epoch for result in self.results}) == 1
        return is_one_epoch and self.story(1) == [("appear", None), ("lift", None)]


def test_watching_and_forgetting_leave_a_lift_in_progress_alone():
    table = Table("red")
    table.run(4)
    table.perception.watch("blue")
    assert table.answer().objects == (2, 3)
    table.perception.watch(box := table.box_round(GREEN_BALL))
    table.perception.watch(box)
    assert table.answer().objects == (4,) and len(table.results[-1].observation.answers) == 2
    assert table.run(1) == {1: "red", 2: "blue", 3: "blue", 4: box}

    place = table.results[-1].structure.objects[1].pose[:3, 3]
    assert table.perception.forget(2).objects == (2,)
    assert table.perception.forget(box).objects == (4,)
    assert table.run(15) == {1: "red", 3: "blue"}  # though `blue` stands, and its pixels show
    assert table.story(2) == table.story(4) == [("appear", None), ("lost", "forgotten")]
    table.perception.watch_point(place)
    assert table.answer().objects == (2,)
    assert table.perception.forget("blue").objects == (3,)
    assert table.run(2).keys() == {1, 2} and table.was_undisturbed()


def test_what_cannot_be_watched_or_forgotten_is_answered_with_the_reason():
    table = Table("red")
    for request, what, words in (
        (table.perception.watch, "box:390,290,80,80", "outside the 400x300 image"),
        (table.perception.watch, "bleu", "did you mean blue"),
        (table.perception.watch_point, (0, -2, 0), "does not see that point"),
        (table.perception.watch_point, (np.nan, 0, 0), "does not see that point"),
        (table.perception.forget, 7, "give one of 1; red"),
        (table.modeler.retarget, ["box:390,290,80,80"], "outside the 400x300 image"),
        (table.modeler.retarget, ["box:150,240,50,40"], "nothing there"),
    ):
        with pytest.raises(InputError, match=words):
            request(what)
    for what, words in (("box:150,240,50,40", "nothing there"), ("purple", "nothing of that colour")):
        table.perception.watch(what)
        answer = table.answer()
        assert not answer.success and words in answer.reason
    assert (
        table.modeler.targets == ("red", "purple") and table.run(2) == {1: "red"} and table.was_undisturbed()
    )


def test_a_colour_is_refused_for_grey_images_and_anything_before_the_first():
    perception = Perception(Parameters(target="none"))
    with pytest.raises(InputError, match="no frame has been modelled yet"):
        perception.watch("red")
    pair = Studio(SMALL, grey=True).film(0, [RED_BALL])
    perception.update(pair)
    with pytest.raises(InputError, match="the images are grey"):
        perception.watch("red")
    assert not perception.update(replace(pair, stamp=0.1)).observation.groups


def test_a_new_target_keeps_the_things_that_it_still_names_and_those_that_are_watched():
    table = Table("red", "blue")
    table.perception.watch("green")
    table.answer()
    table.modeler.retarget(["red"])
    assert table.run(8) == {1: "red", 4: "green"}
    table.modeler.retarget([box := table.box_round(GREEN_BALL), "#cc1a1a"])
    assert table.answer().objects == (4,)
    table.perception.forget("green")
    assert table.run(2) == {1: "#cc1a1a", 4: box} and table.was_undisturbed()
    table.perception.forget(1)
    table.run(1)
    assert table.story(1)[-1] == ("lost", "forgotten")  # so the lift has its end


def test_a_new_workspace_drops_what_it_leaves_out_and_finds_what_it_takes_in():
    table = Table("red", "blue", workspace=(-1, -1, -1, 0.06, 1, 1))
    assert table.run(8) == {1: "red", 2: "blue"}
    table.modeler.set_workspace(())
    assert table.run(12) == {1: "red", 2: "blue", 3: "blue"}
    table.modeler.set_workspace((-1, -1, -1, -0.07, 1, 1))
    assert table.run(3) == {1: "red"} and table.was_undisturbed()
    assert "outside `workspace`" in table.results[-1].observation.rejections[-1].reason
