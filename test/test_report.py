import json
import re
from itertools import pairwise

import pytest
from known_results import known_result

from eea_perception.experiments.filming_scenes import dumbbell, hammer, moved, solid
from eea_perception.outputs.lines import Tally
from eea_perception.outputs.report import MOST_EVENTS, MOST_OBJECTS, ReportWriter
from eea_perception.outputs.report_samples import MOST_EVENT_SHOTS, MOST_SHOTS, MOST_SPANS, Trace
from eea_perception.outputs.summary import Summary
from eea_perception.parameters import Parameters
from eea_perception.scene.observation import Rejection
from eea_perception.scene.structure import Event

BALL = [solid("sphere", 0.06, (0, 0, 0.03))]


def report_of(folder, results, error=None):
    tally = Tally(summary := Summary(input="bag", status="done", warnings=["<u>an eye is frozen"]))
    writer = ReportWriter(folder, Parameters(target=("red",)), summary)
    for result in results:
        tally.add(result)
        writer.add(result)
    if error:
        summary.stop(error)
    tally.close()
    writer.close()
    return folder / "report.html"


def data_of(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', report.read_text("utf-8"))[1])


def shown(tab, report, fragment=""):
    """The page's elements once its script has run."""
    tab.open(report, fragment=fragment)
    return tab.value("document.body.innerHTML").partition("<script")[0]


def lift(name=None):
    for n in range(30):
        things = {1: moved(dumbbell(), (0, 0, 0.01 * max(n - 10, 0))), 2: moved(hammer(), (0, 0.2, 0))}
        events = [Event("lift", n, n / 30, 10 / 30, 1, (10, 11, 12))] * (n == 13)
        yield known_result(
            things, n, states={1: "lifted" if n >= 13 else "resting"}, events=events, name=name
        )


def test_the_page_shows_the_run_and_keeps_names_as_text(tab, tmp_path):
    report = report_of(tmp_path, lift(name="</script><i>$data"))
    page = shown(tab, report, "#frame=13")
    for expected in ("2 objects, 1 lift", "sphere Ø 70", "box 46 × 101 × 46", "0.43 s · frame 13", "0.33 s"):  # noqa: RUF001
        assert expected in page
    assert "&lt;/script&gt;&lt;i&gt;$data (1): lifted" in page
    assert "<i>" not in page
    assert (page.count('class="solid'), page.count('class="trace"'), page.count("<img")) == (14, 2, 1)
    assert not re.search(r"https?:|NaN|undefined", page)


def test_the_controls_move_through_the_run(tab, tmp_path):
    report = report_of(tmp_path, lift())
    user = """<script>
      const seen = [], look = () => seen.push(byId("now").textContent.split(" ").at(-1));
      byId("slider").value = 0.2; byId("slider").dispatchEvent(new Event("input")); look();
      byId("slider").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"})); look();
      byId("events").firstChild.click(); look();
      byId("show-queried").click(); seen.push(getComputedStyle(byId("queried")).display);
      byId("play").click(); seen.push(byId("play").textContent);
      byId("facts").textContent = seen.join(" ");
    </script>"""
    report.write_text(report.read_text("utf-8") + user, "utf-8")
    assert "6 8 13 none Pause" in shown(tab, report)


def test_the_page_says_when_nothing_was_seen(tab, tmp_path):
    page = shown(tab, report_of(tmp_path, (known_result({}, n) for n in range(3))))
    assert "Nothing was modelled" in page
    assert not re.search(r"NaN|undefined|null", page)


def test_the_page_shows_what_was_turned_down_and_lost(tab, tmp_path):
    rejections = (
        Rejection("point:5,6", None, "<b>no depth", True),
        Rejection("auto", (1, 2, 30, 40), "too flat"),
    )
    lost = Event("lost", 0, 0.0, 0.0, 1, (10,), reason="left the image")
    page = shown(tab, report_of(tmp_path, [known_result({1: BALL}, events=[lost], rejections=rejections)]))
    for expected in (
        "no lifts seen, 1 target not met",
        "A target is not met: point:5,6: &lt;b&gt;no depth",
        "<td>box:1,2,30,40</td><td>too flat</td><td>0</td><td>1</td>",
        '<rect x="1" y="2" width="30" height="40">',
        "lost: left the image",
    ):
        assert expected in page


def test_the_top_of_the_page_says_that_a_run_is_incomplete(tab, tmp_path):
    results = (known_result({1: BALL}, n) for n in range(3))
    top = shown(tab, report_of(tmp_path, results, KeyboardInterrupt())).partition("</header>")[0]
    for expected in ("Interrupted after 3 frames", "Verdict: unsure", "&lt;u&gt;an eye is frozen"):
        assert expected in top


def test_a_long_run_is_thinned_evenly_and_counted_in_full(tmp_path):
    results = (
        known_result(
            {1 + n // 30: BALL}, n, events=[Event("lift", n, n / 30, n / 30, 1, (10,))] * (n % 7 == 0)
        )
        for n in range(2100)
    )
    data = data_of(report_of(tmp_path, results))
    times = [shot["time"] for shot in data["shots"]]
    assert MOST_SHOTS / 2 < len(times) <= MOST_SHOTS + MOST_EVENT_SHOTS + 1
    assert (times[0], times[-1]) == (0, pytest.approx(70, abs=0.1))
    assert max(b - a for a, b in pairwise(times)) < 3
    assert (data["counts"], len(data["events"])) == ({"lift": 300}, MOST_EVENTS)
    assert (len(data["objects"]), data["moreObjects"]) == (MOST_OBJECTS, True)


def test_thinning_keeps_a_brief_peak_and_a_gap():
    trace = Trace()
    for n in (*range(20_000), *range(30_000, 50_000)):
        trace.add(n, n / 30, 0.1 * (n == 12_345))
    before, after = trace.lines()
    assert (411.5, 0.1) in before
    assert len(before + after) <= 2 * MOST_SPANS


def test_time_goes_forwards_through_a_bag_that_loops(tmp_path):
    data = data_of(report_of(tmp_path, (known_result({1: BALL}, n % 16) for n in range(32))))
    assert data["seconds"] == 1
