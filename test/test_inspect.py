"""`eea inspect`, and its view in the report of a run that finds nothing."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from browser import CTRL, SHIFT
from click.testing import CliRunner
from known_results import known_result

from eea_perception.cli.main import main
from eea_perception.cli.options import parameters_from
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import solid
from eea_perception.outputs.report import ReportWriter
from eea_perception.outputs.view import track_command
from eea_perception.parameters import Parameters
from eea_perception.scene.observation import Rejection

BALL = solid("sphere", 0.08, (0.05, 0, 0.04))
HOSTILE = 'it\'s $data "a" `b` <img src=x onerror=alert(1)> <!--<script> é'


def eea(*words):
    return CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    return write_bag(folder / "bag", [Studio().film(1, [BALL])]).rename(folder / HOSTILE)


@pytest.fixture(scope="module")
def page(bag):
    done = eea("inspect", bag, "-o", bag.parent, "--target", "red", "--target", "blue", "--seed", 3)
    for words in (
        "object 1: sphere 80 mm",
        "Not met  blue: nothing of that",
        "0.360 m below",
        "inspect.html",
    ):
        assert words in done.output
    return bag.parent / "inspect.html"


def pixel(tab, x, y, size=(640, 480)):
    return tab.place("#picture img", (x + 0.5) / size[0], (y + 0.5) / size[1])


def target(tab):
    return shlex.split(tab.text("#command"))[-1]


def test_the_page_shows_the_frame_and_keeps_a_name_as_text(tab, page, bag):
    tab.open(page)
    assert HOSTILE in tab.text("#title") and tab.value("document.images.length") == 1
    assert "sphere 80 mm" in tab.text("#found") and "blue is not met" in tab.text("#notes")
    assert "0,0,1 in world, from TF" in tab.text("#up") and "below the camera" in tab.text("#support")
    (centre,) = Studio().film(1, []).cameras[0].project(BALL.position)
    assert tab.place("g.found") == pytest.approx(pixel(tab, *centre), abs=2)


def test_the_copied_command_tracks_what_was_picked(tab, page, bag, tmp_path, monkeypatch):
    tab.open(page)
    tab.mouse(tab.place("g.found"))
    tab.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
    tab.mouse(tab.place("#copy"))
    program, *words = shlex.split(tab.value("navigator.clipboard.readText()"))
    assert (program, words[1], tab.text("#copy")) == ("eea", str(bag), "Copied")
    monkeypatch.chdir(tmp_path)
    assert "Objects  1," in eea(*words).output
    used = json.loads(Path(words[3], "summary.json").read_text())["parameters"]
    assert (used["seed"], used["target"]) == (3, [target(tab)])


@pytest.mark.parametrize(
    ("window", "hand"), [((1400, 1000, 1), "mouse"), ((900, 420, 1.5), "mouse"), ((360, 640, 3), "finger")]
)
def test_a_click_and_a_drag_give_raw_pixels_in_any_window(tab, page, window, hand):
    tab.open(page, *window)
    press = getattr(tab, hand)
    press(pixel(tab, 101, 333))
    assert target(tab) == "point:101,333"
    press(pixel(tab, 400, 300), pixel(tab, 300, 250), pixel(tab, 201, 101))
    assert target(tab) == "box:201,101,200,200"
    press(pixel(tab, 500, 479), pixel(tab, 650, 479))  # off the edge, and too thin for a target
    assert target(tab) == "box:500,476,140,4"


def test_a_tap_is_right_after_a_pinch(tab, page):
    tab.open(page)
    tab.call("Emulation.setPageScaleFactor", pageScaleFactor=2)
    tab.finger(pixel(tab, 100, 120))
    tab.call("Emulation.setPageScaleFactor", pageScaleFactor=1)
    assert target(tab) == "point:100,120"


def test_the_keyboard_gives_a_point_and_a_rectangle(tab, page):
    tab.open(page)
    tab.value("byId('picture').focus()")
    tab.keys("ArrowLeft", "ArrowUp")
    tab.keys("ArrowLeft", modifiers=CTRL)
    assert target(tab) == "point:311,232"
    tab.keys("ArrowRight", "ArrowRight", "ArrowDown", modifiers=SHIFT)
    assert target(tab) == "box:311,232,17,9"


def test_many_rejections_are_grouped_and_light_up(tab, tmp_path):
    reasons = ["<i>flat", "it is 1.5 m wide", "it is 2 m wide"] * 10
    rejections = [Rejection("auto", (5 * n, 3 * n, 5, 20), why) for n, why in enumerate(reasons)]
    writer = ReportWriter(tmp_path, Parameters())
    writer.add(known_result({}, rejections=rejections))
    writer.close()
    tab.open(tmp_path / "report.html")
    headings = tab.value("[...document.querySelectorAll('summary')].map((one) => one.textContent)")
    assert headings == ["20 because it is 1.5 m wide", "10 because <i>flat"]
    tab.hover(pixel(tab, 17, 15, (160, 120)))
    assert (tab.text("button.lit"), tab.value("byId('picture').title")) == ("box:15,9,5,20", "<i>flat")
    tab.mouse(tab.place("summary"))
    assert tab.value("document.querySelectorAll('#picture .lit').length") == 20
    tab.mouse(tab.place("#refused button"))
    assert target(tab) == "box:5,3,5,20"


def test_a_run_that_finds_nothing_names_the_cause_everywhere(tab, bag, tmp_path):
    said = eea("track", bag, "-o", tmp_path, "--target", "red", "-p", "workspace:=1,1,1,2,2,2").output
    tab.open(tmp_path / "report.html")
    warning = json.loads((tmp_path / "summary.json").read_text())["warnings"][-1]
    for text in (said, warning, tab.text("#notes")):
        assert "outside `workspace`" in text and "seen near" in text and "another" not in text
    tab.mouse(pixel(tab, 30, 40))
    assert str(bag) in shlex.split(tab.text("#command")) and target(tab) == "point:30,40"


def test_the_command_carries_every_kind_of_parameter():
    given = Parameters(calibration=("a, b.yaml", "it's é.yaml"), up=(0, -1, 0), right="none", video=True)
    words = shlex.split(track_command(Path("in"), Path("out"), replace(given, target=("red",))))
    assert parameters_from(None, words[6::2]) == given


def test_only_its_own_page_is_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("one.png", Studio().film(1, [BALL]).images[0])
    for _ in range(2):
        assert "up to scale" in eea("inspect", "one.png", "--target", "red").output
    for name in ("inspect.html", "notes.txt"):
        Path(name).write_text("mine")
        done = eea("inspect", "one.png", "--target", "red", "-o", name)
        assert (done.exit_code, "choose another" in done.output, Path(name).read_text()) == (1, True, "mine")
