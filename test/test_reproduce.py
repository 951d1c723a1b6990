"""Short forms of both papers' experiments, through the command."""

import csv

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from eea_perception.cli.main import main
from eea_perception.experiments import lindblad_blocks
from eea_perception.experiments.comparison import volume_overlap
from eea_perception.experiments.filming_scenes import solid


def reproduce(*words):
    return CliRunner().invoke(main, ["reproduce", *map(str, words)], catch_exceptions=False)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def column(path, name, **where):
    return np.array([float(row[name]) for row in table(path) if row.items() >= where.items()])


def is_plotted(path):
    """Empty axes are black and white."""
    return (np.ptp(cv2.imread(str(path)), axis=2) > 50).sum() > 20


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
        assert is_plotted(out / f"{name}.png"), name
    assert {row["target"] for row in table(out / "edges.csv")} == {"box", "your image"}
    x, y, told = (
        column(out / "edges.csv", name, target="your image") for name in ("x", "y", "distance_to_edge")
    )
    shrunk = 352 / 500
    assert len(told) == 2 * 2 * 10  # ways of choosing, trials, rounds
    assert told == pytest.approx(abs(np.hypot(x - 250 * shrunk, y - 150 * shrunk) - 70 * shrunk), 0.03, 1.5)
    for target in ("box", "your image"):
        chosen, random = (
            column(out / "objective_error.csv", "mean", target=target, pixels=way)
            for way in ("chosen", "random")
        )
        assert chosen[-1] < chosen[0] == random[0]
    rising, still = (
        column(out / "traces.csv", "mean", run=run, parameter="height").reshape(15, 3)
        for run in ("thirty models", "thirty models, nothing moves")
    )
    assert (rising == still).all(1).tolist() == [True] * 5 + [False] * 10  # it rests for five cycles
    assert rising[4] == pytest.approx([2.5] * 3, abs=1)
    assert column(out / "parts.csv", "parts").tolist() == [2] * 4 + [3] * 4 + [4] * 4
    paper, fast = (column(out / "comparison.csv", "overlap", method=name) for name in ("kaipa2009", "fast"))
    assert 0 < paper.min() <= paper.max() < 0.95 < fast.min()
    assert (out / "summary.txt").read_text() in result.output


def test_the_second_paper(tmp_path, monkeypatch):
    monkeypatch.setattr(lindblad_blocks, "CHECKS", 2)  # each costs more than so short a search
    result = reproduce("lindblad2002", "-o", tmp_path, "--trials", 2, "--effort", 0.002)
    assert result.exit_code == 0, result.output
    rows = table(tmp_path / "additions.csv")
    assert len({row["setup"] for row in rows}) == 7
    assert all((float(row["light_degrees"]) < 0.01) == (row["setup"] == "fixed light") for row in rows)
    errors = {row["setup"]: column(tmp_path / "additions.csv", "error", setup=row["setup"]) for row in rows}
    assert errors["free light"].max() < min(errors["no colour sampling"].min(), errors["no additions"].min())
    assert {path.stem for path in tmp_path.glob("*.png") if is_plotted(path)} == {
        "additions",
        "models",
        "comparison",
    }
    compared = tmp_path / "comparison.csv"
    paper, fast = (column(compared, "overlap", method=name) for name in ("lindblad2002", "fast"))
    assert paper.max() < 0.85 < fast.min()
    assert column(compared, "light_degrees", method="fast").max() < 5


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
