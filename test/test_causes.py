"""A target that finds nothing names the real cause."""

import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.footage import left_eye_of, with_depth
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import solid
from eea_perception.modeling.acquisition import OUTSIDE_WORKSPACE, UNKNOWN_RANGE
from eea_perception.modeling.causes import cause_of
from eea_perception.modeling.modeler import Modeler
from eea_perception.modeling.setting import setting_of
from eea_perception.parameters import Parameters
from eea_perception.scene.observation import Rejection
from eea_perception.segmentation.specs import read_spec
from eea_perception.tracking.frame import Frame

BALL = solid("sphere", 0.06, (0.1, -0.05, 0.03))
FAR_AWAY = (1, 1, 1, 2, 2, 2)


@pytest.fixture(scope="module")
def pair():
    return Studio().film(0, [BALL])


def standing(pairs, target="red", **parameters):
    modeler = Modeler(Parameters(target=(target,), **parameters))
    *_, seen = (modeler.update(replace(pair, stamp=n / 30)) for n, pair in enumerate(pairs))
    return [one.reason for one in seen.rejections if one.standing]


def blank(pair, *levels):
    noise = np.random.default_rng(0).normal(0, 2, pair.images[0].shape)
    images = [
        image if level is None else np.clip(level + noise, 0, 255).astype(np.uint8)
        for image, level in zip(pair.images, levels, strict=True)
    ]
    return replace(pair, images=tuple(images))


@pytest.mark.parametrize(("target", "has_depth"), [("auto", True), ("red", False)])
def test_a_workspace_that_excludes_everything_is_told_where_the_thing_is(pair, target, has_depth):
    (reason,) = standing([with_depth(pair, [BALL]) if has_depth else pair] * 2, target, workspace=FAR_AWAY)
    assert "outside `workspace`, which is (1, 1, 1) to (2, 2, 2) in `world`" in reason
    assert "box:" not in reason
    place = re.search(r"seen near \((.*?)\)", reason)[1].split(",")
    assert list(map(float, place)) == pytest.approx(BALL.position, abs=0.04)


def test_a_fade_to_black_does_not_hide_the_workspace(pair):
    assert "workspace" in standing([pair, blank(pair, 0, 0)], workspace=FAR_AWAY)[0]


@pytest.mark.parametrize(
    ("levels", "words"),
    [
        ((3, 3), "left picture is black"),
        ((255, 255), "is white"),
        ((120, 120), "is blank"),
        ((None, 0), "right"),
    ],
)
def test_a_blank_picture_is_the_cause_for_as_long_as_it_lasts(pair, levels, words):
    assert words in standing([blank(pair, *levels)], "blue")[0]
    assert "nothing of that colour" in standing([blank(pair, *levels), pair], "blue")[0]


def test_a_hole_in_the_depth_is_the_cause_unless_it_is_at_the_border(pair):
    depth = np.full((480, 640), 700, "u2")
    depth[:100, :100] = depth[200:260, 300:360] = 0
    frame = Frame(replace(pair, depth=depth), setting_of(pair, (0, 0, 1)), 0, 0.0)
    for bbox, is_cause in (((300, 200, 60, 60), True), ((0, 0, 100, 100), False), ((99, 99, 50, 50), False)):
        cause = cause_of(read_spec("auto"), [Rejection("auto", bbox, "any")], frame, ())
        assert (UNKNOWN_RANGE[1] in cause.reason) == is_cause


def test_an_empty_depth_image_is_the_cause(pair):
    empty = replace(pair, images=pair.images[:1], rig=left_eye_of(pair.rig), depth=np.zeros((480, 640), "u2"))
    assert "the depth image has no readings:" in standing([empty])[0]


@pytest.mark.parametrize(
    ("reasons", "words"),
    [
        ([], "nothing in view differs"),
        (
            ["it is 3 m wide", "it is 4 m wide", *["it is an arm: wait"] * 3],
            "(3 because it is an arm; 2 because",
        ),
        ([UNKNOWN_RANGE[0], "it is flat", "it is flat"], f"something was found, but {UNKNOWN_RANGE[0]}"),
        ([OUTSIDE_WORKSPACE, OUTSIDE_WORKSPACE, UNKNOWN_RANGE[0], "it is flat"], "seen between"),
    ],
)
def test_what_came_nearest_to_being_modelled_is_the_cause(pair, reasons, words):
    turned_down = [Rejection("auto", (100 * n, 300, 60, 60), reason) for n, reason in enumerate(reasons, 2)]
    frame = Frame(pair, setting_of(pair, (0, 0, 1)), 0, 0.0)
    assert words in cause_of(read_spec("auto"), turned_down, frame, FAR_AWAY).reason
