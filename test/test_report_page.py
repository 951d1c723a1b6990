"""The report under mouse, finger and keyboard. Its one run has 32 objects and six lifts in five minutes."""

import re

import numpy as np
import pytest
from browser import SHIFT
from known_runs import frame_of, written

from eea_perception.cli.track import describe
from eea_perception.experiments.filming_scenes import solid
from eea_perception.messages.palette import colour_of
from eea_perception.scene.observation import Insight

LAPTOP, PHONE = (1366, 768), (390, 664)
FRAMES, FPS = 41, 40 / 299.999
# By first frame: the object and its peak. 12.25 cm is a tie, which Python and JavaScript round differently.
LIFTS = {3: (1, 0.03), 9: (32, 0.05), 15: (8, 0.04), 21: (9, 0.02), 27: (17, 0.1225), 36: (25, 0.06)}
NAME = "</script><i>$data, and too long a name for any label"


def frames():
    balls = {
        n + 1: [solid("sphere", 0.025, (0.07 * (n % 8 - 3.5), 0.13 * (n // 8 - 1), 0.0125))]
        for n in range(32)
    }
    crowded = Insight((np.mgrid[70:90, 60:80].reshape(2, -1).T.astype(float),))
    for n in range(FRAMES):
        aloft, told = {}, [("appear", number) for number in balls if n == 0]
        for start, (number, peak) in LIFTS.items():
            if 0 <= n - start < 3:
                aloft[number] = (0.01, peak, 0.015)[n - start]
            told += [("lift", number)] * (n == start) + [("place", number)] * (n == start + 3)
        result = frame_of(balls, n, aloft, told, fps=FPS, name=NAME, up_source="picture")
        result.insight = crowded
        yield result


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder / "report.html", written(folder, frames())


@pytest.fixture
def page(tab, run):
    """It is loaded only once, since that is what takes the time."""
    if tab.value("location.href.split('#')[0]") != run[0].as_uri():
        tab.open(run[0], *LAPTOP)
    resize(tab, LAPTOP)
    tab.value("document.activeElement.blur(); scrollTo(0, 0); onhashchange()")
    return tab


def resize(tab, size):
    if tab.value("[innerWidth, innerHeight]") != list(size):
        tab.resize(*size)


def each(tab, selector, what="one.textContent"):
    return tab.value(f"[...document.querySelectorAll({selector!r})].map((one) => {what})")


def frame(tab):
    return int(tab.text("#now").split()[-1])


def test_it_tells_each_lift_as_the_terminal_does_and_opens_on_the_highest(page, run):
    said = re.findall(r"Lift +object (\d+) at (\S+) s(.*)", describe(run[1], run[0].parent))
    lines = each(page, "#lifts button")
    assert (page.text("h1"), len(said), len(lines)) == ("32 objects, 6 lifts", 6, 6)
    for number, seconds, rest in said:
        minutes, seconds = divmod(float(seconds), 60)
        when = f"{minutes:.0f} min " * bool(minutes) + f"{seconds:.2f} s"
        assert f"{number}{NAME} ({number}) lifted at {when}{rest}" in lines
    assert "to 12.2 cm" in page.text("#lifts > button:last-of-type")
    heights = [text[-7:] for text in each(page, ".tag[data-object='17']") if "cm" in text]
    assert (frame(page), heights) == (28, ["12.2 cm"] * 3)
    assert page.value("!document.querySelector('header i, #player i, td i')")
    assert not re.search(
        "NaN|undefined|null", page.value("document.querySelector('main').outerHTML") + page.text("header")
    )


def test_a_late_lift_leads_to_its_top_where_the_curve_has_the_same_height(page):
    page.mouse(page.place("#lifts summary"))
    page.mouse(page.place("#lifts details button:last-child"))
    assert (frame(page), page.text("#overlay .tag[data-object='25']")) == (37, "25: lifted 6.0 cm")
    level = (
        "[...byId('chart').children].find((one) => one.textContent === '%s').previousSibling.y1.baseVal.value"
    )
    zero, ten = page.value(f"[{level % 0}, {level % 10}]")
    (dot,) = each(page, "#cursor circle", "one.cy.baseVal.value")
    (top,) = each(page, ".trace[data-object='25']", "Math.min(...[...one.points].map((point) => point.y))")
    assert [10 * (zero - y) / (zero - ten) for y in (dot, top)] == pytest.approx([6, 6], abs=0.01)
    page.mouse(page.place("#lifts summary"))


def test_an_object_has_one_number_and_one_colour_throughout(page):
    inks = {str(n): f"rgb{colour_of(n)}" for n in range(1, 33)}
    assert len(set(inks.values())) == 32
    owner = "one.closest('[data-object]').dataset.object"
    for selector, what in (
        *(
            (one, f"[{owner}, getComputedStyle(one).stroke]")
            for one in ("#outlines polygon", ".trace", ".mark", "#above .solid")
        ),
        ("#overlay .tag rect", f"[{owner}, getComputedStyle(one).fill]"),
        *(
            (f"#{one} .badge", "[one.textContent, getComputedStyle(one).backgroundColor]")
            for one in ("objects", "events", "legend")
        ),
    ):
        assert {*map(tuple, each(page, selector, what))} == {*inks.items()}, selector
    page.mouse(page.place("#legend button:nth-child(5)"))
    assert set(each(page, "svg [data-object]:not(.faint)", "one.dataset.object")) == {"5"}
    page.keys("Enter")
    assert not each(page, ".faint")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_picture_and_controls_fit_and_all_lettering_can_be_read(page, size):
    resize(page, size)
    assert page.value("document.documentElement.scrollWidth <= innerWidth")
    footage, chart, screen = (
        each(page, one, "one.getBoundingClientRect().toJSON()")[0]
        for one in ("#footage", "#chart", "#screen")
    )
    assert max(footage["bottom"], chart["bottom"]) - (size == PHONE) * footage["top"] <= size[1]
    assert screen["width"] > 330 and screen["width"] / screen["height"] == pytest.approx(4 / 3, abs=0.01)
    boxes = "[one, one.ownerSVGElement].map((it) => it.getBoundingClientRect().toJSON())"
    for text, drawing in each(page, "#player text", boxes):
        assert text["height"] >= 12
        assert all(text[side] >= drawing[side] - 1 for side in ("left", "top"))
        assert all(text[side] <= drawing[side] + 1 for side in ("right", "bottom"))
    dots = np.array(re.findall(r"M([\d.]+),([\d.]+)", page.value("byId('queried').getAttribute('d')")), float)
    assert np.sort(np.linalg.norm(dots[:, None] - dots, axis=2))[:, 1].min() > 7


def test_a_finger_drags_right_across_the_chart(page):
    resize(page, PHONE)
    start = page.place("#chart", 0.2)
    page.finger(*({**start, "x": start["x"] + by} for by in (0, 30, 120, 275)))
    assert frame(page) == 40
    assert page.text("#now").startswith("5 min 0.00 s")


def test_events_are_reached_by_keyboard_and_a_jump_pauses(page):
    page.value("document.querySelector('#legend button:last-child').focus()")
    page.keys("Tab", "Tab")
    assert page.value("byId('play').click(), byId('play').textContent") == "Pause"
    page.keys("Enter")
    assert (frame(page), page.text("#play"), page.text("#events [aria-current] button")) == (
        3,
        "Play",
        "lift",
    )
    assert 0 <= page.value("byId('screen').getBoundingClientRect().top") < 400
    page.keys("ArrowRight", "ArrowRight", "ArrowRight", modifiers=SHIFT)
    assert frame(page) == 9  # by its top and its end to the next lift
    page.mouse(page.place("#earlier"))
    assert frame(page) == 6


def test_the_arrow_keys_work_after_any_click(page):
    for clicked in ("#chart", "#slider", "#show-queried", "#show-queried", "#events tr:nth-child(3)", "h1"):
        page.mouse(page.place(clicked))
        before = frame(page)
        page.keys("ArrowRight")
        assert frame(page) == before + 1, clicked


def test_numbers_are_rounded_before_their_units_are_chosen(page):
    told = "clock(59.999), clock(-0.001), massText(0.9996), "
    told += "shareText(0.999), shareText(0.001), shareText(1), sizeText(0.0003)"
    assert page.value(f"[{told}]") == ["1 min 0.00 s", "0.00 s", "1 kg", "99%", "1%", "100%", "0.3"]
    assert "assumes a solid of 700 kg/m³" in page.text("#mass")
