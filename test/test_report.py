"""What the report keeps of a run, and says of an unusual one."""

import json
import re
from itertools import pairwise

import cv2
import numpy as np
import pytest
from known_results import known_result
from known_runs import BALL, frame_of, hammer_lift, written

from eea_perception.experiments.filming_scenes import moved
from eea_perception.outputs import report, report_heights, report_samples
from eea_perception.outputs.report_samples import MOST_SPANS, Trace
from eea_perception.scene.observation import Rejection
from eea_perception.scene.structure import Event


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text("utf-8"))[1])


def kept(folder, results):
    written(folder, results)
    return data_of(folder / "report.html")


def shown(tab, folder, results, fragment="", **more):
    """The page's elements once its script has run."""
    written(folder, results, **more)
    tab.open(folder / "report.html", fragment=fragment)
    page = tab.value("document.body.innerHTML").partition("<script")[0]
    assert not re.search(r"https?:|NaN|Infinity|undefined|null", page)
    return page


def lifts(peaks, frames_each):
    """Each is told at 1 cm, and is at its peak for one frame only."""
    for n in range(len(peaks) * frames_each):
        peak, step = peaks[n // frames_each], n % frames_each
        aloft = {1: peak if step == 3 else 0.01} if 1 <= step < 5 else {}
        yield frame_of({1: BALL}, n, aloft, [("lift", 1)] * (step == 1) + [("place", 1)] * (step == 5))


def test_what_merged_or_was_withdrawn_is_not_listed_as_resting(tab, tmp_path):
    page = shown(tab, tmp_path, hammer_lift(), "#frame=1")
    assert (tab.text("h1"), tab.text("#now")) == ("2 objects, 1 lift", "0.03 s · frame 1")
    assert "object 2, part of object 1, lifted at 0.00 s, to 8.0 cm, for 0.07 s, then place" in tab.text(
        "#lifts"
    )
    hammer, ball = tab.value(
        "[...byId('objects').rows].map((row) => [...row.cells].map((one) => one.textContent))"
    )
    assert "object 2 is part of object 1 from 0.07 s" in hammer[0]
    assert (hammer[3:5], ball[3]) == (["resting on the ground", "1"], "no longer followed from 0.03 s")
    assert (page.count("cylinder Ø 26"), page.count("box 46 × 101 × 46")) == (1, 1)  # noqa: RUF001


def test_the_page_says_when_nothing_was_seen(tab, tmp_path):
    assert "Nothing was modelled" in shown(tab, tmp_path, (known_result({}, n) for n in range(3)))


def test_the_page_shows_what_was_turned_down_lost_or_cut_short(tab, tmp_path):
    rejections = (
        Rejection("point:5,6", None, "<b>no depth", True),
        Rejection("auto", (1, 2, 30, 40), "too flat"),
    )
    lost = Event("lost", 0, 0.0, 0.0, 1, (10,), reason="left the image")
    results = [known_result({1: BALL}, events=[lost], rejections=rejections, metric=False)]
    shown(tab, tmp_path, results, error=KeyboardInterrupt(), warnings=["<u>an eye is frozen"])
    for expected in (
        "Interrupted after 1 frame",
        "no lifts seen, 1 target not met",
        "Verdict: unsure",
        "<u>an eye is frozen",
        "A target is not met: point:5,6: <b>no depth",
    ):
        assert expected in tab.text("header")
    assert tab.text("#rejections tr:last-child") == "autobox:1,2,30,40too flat01"
    assert tab.text("#events button") == "lost: left the image"
    assert tab.text("#objects td:last-child") == "not known"
    share = tab.value(
        "document.querySelector('#outlines > rect').width.baseVal.value / byId('screen').clientWidth"
    )
    assert share == pytest.approx(30 / 160, abs=0.002)


def test_thinning_is_even_and_spares_each_event_and_each_peak(tmp_path, monkeypatch):
    monkeypatch.setattr(report_samples, "MOST_SHOTS", 12)
    peaks = [0.02 + 0.001 * n for n in range(30)]
    data = kept(tmp_path, lifts(peaks, 11))
    shots = {shot["number"]: shot for shot in data["shots"]}
    assert [shots[event["shot"]]["frame"] for event in data["events"]] == [
        n for n in range(330) if n % 11 in (1, 5)
    ]
    assert [shots[lift["shot"]]["states"]["1"] for lift in data["lifts"]] == [
        ["lifted", round(p, 4)] for p in peaks
    ]
    assert len(shots) <= 90 + 13
    frames = [shot["frame"] for shot in kept(tmp_path, (known_result({}, n) for n in range(200)))["shots"]]
    assert 6 < len(frames) <= 13 and (frames[0], frames[-1]) == (0, 199)
    assert max(b - a for a, b in pairwise(frames)) < 40


def test_past_its_limits_it_counts_in_full_and_keeps_the_highest_lift(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_MOTIONS", 4)
    monkeypatch.setattr(report_heights, "MOST_LIFTS", 2)
    data = kept(tmp_path, lifts([0.02, 0.03, 0.04, 0.12, 0.05], 6))
    assert (data["counts"], len(data["events"])) == ({"lift": 5, "place": 5}, 4)
    assert [lift["peak_height"] for lift in data["lifts"]] == [0.02, 0.03, 0.12]
    assert data["highest"] == 21 and 21 in [shot["frame"] for shot in data["shots"]]
    data = kept(tmp_path, [known_result(dict.fromkeys(range(1, 46), BALL))])
    assert (len(data["objects"]), data["objectCount"], data["moreObjects"]) == (report.MOST_OBJECTS, 45, True)


def test_many_pictures_are_made_smaller_but_for_that_of_the_highest_lift(tmp_path, monkeypatch):
    monkeypatch.setattr(report_samples, "MOST_BYTES", 100_000)
    image = cv2.resize(np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8), (640, 480))
    results = list(lifts([0.05, 0.1], 6))
    for result in results:
        result.pair = type(result.pair)(0, (image,) * 2, result.pair.rig, pose=result.pair.pose)
    *others, best = sorted(kept(tmp_path, results)["shots"], key=lambda shot: len(shot["jpeg"]))
    assert best["frame"] == 9 and sum(len(shot["jpeg"]) for shot in others) * 3 / 4 < 130_000


def test_a_second_lift_is_measured_from_the_shelf_and_an_untold_rise_shows(tmp_path):
    shelved, higher = ({1: moved(BALL, (0, 0, z))} for z in (0.1, 0.13))
    results = [
        frame_of({1: BALL}, 0),
        frame_of({1: BALL}, 1, {1: 0.12}, [("lift", 1)]),
        frame_of(shelved, 2, told=[("place", 1)]),
        frame_of(higher, 3),
        frame_of(shelved, 4, {1: 0.05}, [("lift", 1)]),
    ]
    ((trace,),) = (thing["trace"] for thing in kept(tmp_path, results)["objects"])
    assert [height for _, height in trace] == [0, 0.12, 0, 0.03, 0.05]


def test_thinning_keeps_a_brief_peak_and_a_gap():
    trace = Trace()
    for n in (*range(2_000), *range(3_000, 5_000)):
        trace.add(n, n / 30, 0.1 * (n == 1_245))
    before, after = trace.lines()
    assert (41.5, 0.1) in before
    assert len(before + after) <= 2 * MOST_SPANS


def test_time_goes_forwards_through_a_bag_that_loops(tmp_path):
    assert kept(tmp_path, (known_result({1: BALL}, n % 16) for n in range(32)))["seconds"] == 1
