"""Short forms of both papers' experiments, through the command."""

import csv

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from eea_perception.cli.main import main
from eea_perception.experiments.comparison import volume_overlap
from eea_perception.experiments.filming_scenes import solid


def reproduce(*words):
    return CliRunner().invoke(main, ["reproduce", *map(str, words)], catch_exceptions=False)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_first_paper_with_an_image_of_ones_own(tmp_path):
    cv2.imwrite(
        str(tmp_path / "own.png"), cv2.circle(np.full((300, 500), 200, np.uint8), (250, 150), 70, (9,), -1)
    )
    out = tmp_path / "out"
    result = reproduce(
        "kaipa2009", "-o", out, "--trials", 2, "--effort", 0.05, "--image", tmp_path / "own.png"
    )
    assert result.exit_code == 0, result.output
    for name in ("objective_error", "edges", "traces", "parts", "comparison"):
        assert cv2.imread(str(out / f"{name}.png")).std() > 0
        assert table(out / f"{name}.csv")
    assert {row["target"] for row in table(out / "edges.csv")} == {"box", "your image"}
    heights = [
        row
        for row in table(out / "traces.csv")
        if (row["run"], row["parameter"]) == ("thirty models", "height")
    ]
    assert len(heights) == 15 * 3
    assert (out / "summary.txt").read_text() in result.output


def test_the_second_paper(tmp_path):
    result = reproduce("lindblad2002", "-o", tmp_path, "--trials", 2, "--effort", 0.002)
    assert result.exit_code == 0, result.output
    rows = table(tmp_path / "additions.csv")
    assert len({row["setup"] for row in rows}) == 7
    assert all((float(row["light_degrees"]) < 0.01) == (row["setup"] == "fixed light") for row in rows)
    assert {path.name for path in tmp_path.glob("*.png")} == {"additions.png", "models.png", "comparison.png"}
    assert {row["method"] for row in table(tmp_path / "comparison.csv")} == {"lindblad2002", "fast"}


def test_bad_input_is_refused_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    cv2.imwrite(str(tmp_path / "white.png"), np.full((9, 9), 255, np.uint8))
    new = ("-o", tmp_path / "new", "--image")
    assert "already in use" in reproduce("kaipa2009", "-o", tmp_path).output
    assert "not an image" in reproduce("kaipa2009", *new, tmp_path / "notes.txt").output
    assert "is dark" in reproduce("kaipa2009", *new, tmp_path / "white.png").output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "white.png"]


def test_overlap_by_volume_counts_shared_space_once():
    cube, shifted = solid("box", 1, (0, 0, 0)), solid("box", 1, (0.5, 0, 0))
    assert volume_overlap([cube], [shifted, shifted]) == pytest.approx(1 / 3, abs=0.02)
    assert volume_overlap([cube], []) == 0
