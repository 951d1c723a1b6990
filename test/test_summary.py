"""What summary.json and the terminal say of all that was turned down or lost."""

import numpy as np
from known_results import known_result

from eea_perception.cli.track import describe
from eea_perception.experiments.filming_scenes import solid
from eea_perception.messages.words import height_text, share_text
from eea_perception.outputs.lines import Tally
from eea_perception.outputs.rejections import MOST_REJECTIONS
from eea_perception.outputs.summary import Summary, read_summary, write_summary
from eea_perception.scene.observation import Rejection
from eea_perception.scene.structure import Event

BALL = {1: [solid("sphere", 0.06, (0, 0, 0.03))]}


def summary_of(folder, results):
    tally = Tally(summary := Summary(input="bag"))
    for result in results:
        tally.add(result)
    tally.close()
    write_summary(folder, summary)
    return read_summary(folder)


def test_each_rejection_is_listed_once_and_only_a_target_that_stands_to_the_end_is_a_warning(tmp_path):
    def rejections(n):
        yield Rejection("auto", tuple(np.array((10 + n % 3, 10, 30, 30))), f"it is {n} mm high")
        if n == 4:
            yield Rejection("auto", (90, 10, 30, 30), "it is 1 mm high")
        if n < 2:
            yield Rejection("red", None, "none is in view", True)
        if n > 1:
            yield Rejection("box:1,2,3,4", (1, 2, 3, 4), "it is too small", True)

    summary = summary_of(tmp_path, (known_result(BALL, n, rejections=rejections(n)) for n in range(6)))
    assert [(r.target, r.bbox, r.first_frame, r.count, r.standing) for r in summary.rejections] == [
        ("auto", (10, 10, 30, 30), 0, 6, False),
        ("red", None, 0, 2, False),
        ("box:1,2,3,4", (1, 2, 3, 4), 2, 4, True),
        ("auto", (90, 10, 30, 30), 4, 1, False),
    ]
    assert summary.warnings == ["A target is not met: box:1,2,3,4: it is too small"]
    said = describe(summary, tmp_path)
    assert "Not met  box:1,2,3,4: it is too small\n         so whatever happened to that is not known" in said
    assert "Rejected auto at box:90,10,30,30: it is 1 mm high" in said


def test_the_list_is_bounded_but_never_hides_a_target_that_stands(tmp_path):
    def rejections(n):
        yield Rejection("auto", (10 * n, 0, 10, 10), "too flat")
        if n >= 200:
            yield Rejection("red", None, "none is in view", True)

    summary = summary_of(tmp_path, (known_result({}, n, rejections=rejections(n)) for n in range(250)))
    assert (len(summary.rejections), summary.rejections_omitted) == (MOST_REJECTIONS + 1, 150)
    assert (summary.rejections[-1].first_frame, summary.rejections[-1].count) == (200, 50)
    assert "red: none is in view" in summary.warnings[0] and "says nothing about lifts" in summary.warnings[1]
    said = describe(summary, tmp_path)
    assert "Events   not known, since nothing was modelled" in said and "and 97 more in summary.json" in said


def test_a_lost_object_keeps_its_reason(tmp_path):
    lost = Event("lost", 15, 0.5, 0.5, 1, (10,), reason="left the image")
    summary = summary_of(tmp_path, [known_result(BALL), known_result(BALL, 15, events=[lost])])
    assert [(loss.frame, loss.reason) for loss in summary.losses] == [(15, "left the image")]
    assert "Lost     object 1 at 0.50 s: left the image" in describe(summary, tmp_path)


def test_rounding_never_says_all_or_none_of_some_nor_minus_zero():
    assert [share_text(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "1%", "50%", "99%", "100%"]
    assert [height_text(height) for height in (-0.0002, 0.11999)] == ["0.0 cm", "12.0 cm"]
