"""Specs, and the tables of named colours."""

import numpy as np
import pytest

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.errors import InputError
from eea_perception.modeling.targets import Targets
from eea_perception.parameters import Parameters
from eea_perception.segmentation.colour_table import EVEN, odds_of
from eea_perception.segmentation.specs import colour_target

PAINTS = {
    "red": (200, 25, 25),
    "orange": (230, 115, 25),
    "yellow": (220, 195, 30),
    "green": (35, 145, 50),
    "cyan": (30, 190, 200),
    "blue": (30, 55, 185),
    "purple": (130, 45, 170),
}
WOOD, SKIN, GREY, BLACK = (206, 180, 145), (215, 160, 130), (170, 170, 172), (30, 30, 33)


def bgr(rgb, count=1):
    return np.tile(np.clip(np.rint(rgb), 0, 255).astype(np.uint8)[::-1], (count, 1))


def is_thing(table, rgb):
    return odds_of(table, bgr(rgb))[0] > EVEN


def blank(channels=3, level=128):
    return StereoPair(0, (np.full((48, 64, channels), level, np.uint8),), pinhole_rig(64, 48, 60))


def targets_of(specs, workspace=()):
    return Targets(Parameters(target=tuple(specs), workspace=workspace))


@pytest.fixture(params=["named", "hex"])
def make_table(request):
    return {
        "named": lambda name: colour_target(name).tables[0],
        "hex": lambda name: colour_target("#" + bytes(PAINTS[name]).hex()).tables[0],
    }[request.param]


@pytest.mark.parametrize("name", PAINTS)
def test_a_colour_holds_under_shade_gloss_and_cast_and_is_nothing_else(make_table, name):
    table, paint = make_table(name), np.array(PAINTS[name])
    for seen in (paint, 0.3 * paint, paint + 25, paint * (1.06, 1, 0.92), paint * (0.94, 1, 1.08)):
        assert is_thing(table, seen), seen
    for other in (WOOD, SKIN, GREY, BLACK, *(rgb for key, rgb in PAINTS.items() if key != name)):
        assert not is_thing(table, other) and not is_thing(table, 0.45 * np.array(other)), other


@pytest.mark.parametrize("name", ["red", "yellow", "green", "blue"])
def test_the_boundary_is_near_an_even_mixture(make_table, name):
    table = make_table(name)
    shares = np.linspace(0, 1, 101)
    inside = [
        is_thing(table, share * np.array(PAINTS[name]) + (1 - share) * np.array(GREY)) for share in shares
    ]
    assert 0.33 < shares[np.argmax(inside)] < 0.67


@pytest.mark.parametrize("level", [255, 120, 60])
def test_dark_follows_the_exposure(level):
    _, table = colour_target("dark").views(blank(1, level))[0]
    assert is_thing(table, [0.4 * level] * 3) and not is_thing(table, [0.6 * level] * 3)


def test_each_colour_of_a_list_keeps_the_whole_spec():
    named = targets_of(["Red, yellow", "dark"]).colours
    assert [target.spec for target in named] == ["Red, yellow", "Red, yellow", "dark"]
    assert is_thing(named[1].tables[1], PAINTS["yellow"])


@pytest.mark.parametrize(
    ("specs", "workspace", "words"),
    [
        (["rde"], (), "did you mean red"),
        ([""], (), "unknown target"),
        (["#12345"], (), "rrggbb"),
        (["red,auto"], (), "of its own"),
        (["box:1,2,3"], (), "X,Y,W,H"),
        (["box:1,2,nan,inf"], (), "X,Y,W,H"),
        (["box:5,5,-20,20"], (), "too small"),
        (["point:5"], (), "point:X,Y"),
        (["mask:"], (), "names no masks"),
        (["auto", "scene"], (), "cannot be combined"),
        (["auto"], (0, 0, 0, 1, 1), "workspace"),
        (["auto"], (0, 0, 1, 1, 1, 0), "workspace"),
    ],
)
def test_bad_specs_get_one_line(specs, workspace, words):
    with pytest.raises(InputError, match=words) as error:
        targets_of(specs, workspace)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("red", "images are grey"),
        ("box:60,40,30,30", "outside the 64x48"),
        ("point:70,5", "outside"),
        ("mask:m", "no mask"),
    ],
)
def test_frames_that_do_not_suit_the_target_are_refused(spec, words):
    with pytest.raises(InputError, match=words):
        targets_of([spec]).check(blank(1))
    targets_of(["dark", "white", "box:-2,-2,30,30", "auto"]).check(blank(1))
