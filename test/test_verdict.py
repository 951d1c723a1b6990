"""`none` only where a lift would have been seen."""

from dataclasses import replace

import pytest
from known_results import known_result

from eea_perception.experiments.filming_scenes import solid
from eea_perception.outputs.lines import Tally
from eea_perception.outputs.summary import Summary
from eea_perception.scene.observation import Rejection
from eea_perception.scene.structure import Event, Joint

STILL, AWAY, RIGHT, UP = (0, 0, 0), (0, 0.1, 0), (0.1, 0, 0), (0, 0, 0.1)


def film(to=STILL, hidden=(), frames=range(90), events=(), **more):
    """A ball goes `to` a new place in the middle second of three."""
    for n in frames:
        share = min(max(n / 30 - 1, 0), 1)
        ball = solid("sphere", 0.06, (share * to[0], share * to[1], 0.03 + share * to[2]))
        result = known_result({1: [ball]}, n, events=events * (n == 45), **more)
        if n in hidden:
            thing = replace(result.structure.objects[0], unseen=(n + 1 - hidden[0]) / 30)
            result.structure = replace(result.structure, objects=(thing,))
        yield result


def judged(results, status="done", **fields):
    tally = Tally(summary := Summary(input="bag", status=status, **fields))
    for result in results:
        tally.add(result)
    tally.close()
    return summary.verdict, "; ".join(summary.verdict_reasons)


def event(kind, **more):
    return (Event(kind, 45, 1.5, 1.4, 1, (10,), **more),)


@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"to": AWAY},
        {"to": UP, "joints": [Joint("revolute", (2, 1), RIGHT, AWAY)]},
        {"hidden": range(30, 50)},
        {"up_source": "level"},
        {"to": RIGHT, "metric": False},
        {"states": {1: "unknown"}},
        {"frames": range(0, 90, 6)},
    ],
)
def test_what_was_seen_not_to_rise_is_none(scene):
    assert judged(film(**scene), frames_dropped={"no partner": 2})[0] == "none"


@pytest.mark.parametrize(
    "scene, reason",
    [
        ({"hidden": range(20, 70)}, "hidden for over 1 s"),
        ({"hidden": range(75, 90)}, "not seen again"),
        ({"hidden": range(35, 55), "to": RIGHT}, "turned up elsewhere"),
        ({"events": event("change", evidence={"parameter": "position"})}, "turned up elsewhere"),
        ({"events": event("lost", reason="left the image")}, "lost at 1.50 s: left the image"),
        ({"to": RIGHT, "states": {1: "unknown"}}, "in the air"),
        ({"to": RIGHT, "up_source": "level"}, "up is only guessed"),
        ({"to": AWAY, "metric": False}, "one camera"),
        ({"to": UP}, "higher than it began"),
        ({"frames": [*range(20), *range(40, 60)]}, "gap"),
        ({"frames": [*range(20), *range(20)]}, "afresh"),
        ({"frames": [0]}, "single frame"),
        ({"frames": []}, "nothing was modelled"),
        ({"rejections": [Rejection("blue", None, "none is in view", True)]}, "blue is not met"),
    ],
)
def test_what_could_not_be_seen_is_unsure(scene, reason):
    verdict, reasons = judged(film(**scene))
    assert verdict == "unsure" and reason in reasons


def test_a_run_with_holes_is_unsure_unless_it_saw_a_lift():
    assert judged(film(), "interrupted")[0] == judged(film(), frames_dropped={"damaged": 40})[0] == "unsure"
    assert judged(film(UP, events=event("lift")), "failed") == ("lift", "object 1 was lifted at 1.40 s")
