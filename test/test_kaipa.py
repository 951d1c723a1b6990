"""The first paper's method, mechanism by mechanism, and as the Modeler runs it."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eea_perception.errors import InputError
from eea_perception.evolution.kaipa.choosers import Question, most_disputed
from eea_perception.experiments.comparison import volume_overlap
from eea_perception.experiments.kaipa_dumbbell import ARENA, HEIGHTS, dumbbell_at, filmed
from eea_perception.modeling.modeler import Modeler
from eea_perception.papers.kaipa import genome
from eea_perception.papers.kaipa.committee import Committee, Replaced, every_pixel
from eea_perception.papers.kaipa.outlines import outliner
from eea_perception.papers.kaipa.significance import LEVEL, change_p_values, distance_p_values, drifts
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception
from eea_perception.scene.geometry import make_pose

KAIPA = Parameters(method="kaipa2009", target=("dark",))
BRIEF = replace(KAIPA, kaipa_buffer=60, kaipa_first_cycles=2)


@pytest.fixture(scope="module")
def views():
    return filmed([2.5]).views[0]


def committee_on(views, parameters=BRIEF, chooser=None):
    return Committee(parameters, [view.camera for view in views], ARENA, np.random.default_rng(0), chooser)


def test_a_mutation_changes_one_to_five_genes_and_keeps_them_in_range():
    rng = np.random.default_rng(0)
    parents = ARENA.random_genomes(500, 3, rng)
    children = genome.mutate(
        parents, ARENA.ranges, rng.random((500, 3, 5)), 9 * rng.standard_normal((500, 5))
    )
    changed = children != parents
    same_shapes = (children[..., genome.SHAPE] == parents[..., genome.SHAPE]).all(1)
    assert parents.shape[-1] == len(genome.NAMES) == 11
    counts = np.bincount(changed[same_shapes].sum((1, 2)))
    assert counts[1:6].min() > 20
    assert counts[6:].sum() <= 2  # a shape may change and change back, with its sizes
    assert ((ARENA.ranges[0] <= children) & (children <= ARENA.ranges[1])).all()


@pytest.mark.parametrize(("old", "new"), [(a, b) for a in range(3) for b in range(3) if a != b])
def test_a_change_of_shape_keeps_the_look(views, old, new):
    before = np.array([old, 0, 0, 2.5, 0.5, 0.4, 0.3, 1.6, 1.7, 2.2, 0])
    after = before.copy()
    genome.change_shape(after, float(new))
    a, b = outliner("rays")(genome.express(np.array([[before], [after]])), every_pixel(views[0])[0])
    assert after[genome.SHAPE] == new
    assert (a & b).sum() / (a | b).sum() > 0.7


def test_the_two_renderers_draw_the_same_outlines(views):
    models, probes = (
        genome.express(ARENA.random_genomes(6, 3, np.random.default_rng(1))),
        every_pixel(views[0])[0],
    )
    rays, bullet = (outliner(name)(models, probes) for name in ("rays", "pybullet"))
    assert (rays != bullet).sum() < 0.03 * rays.sum()


def test_the_pixel_that_splits_the_committee_most_evenly_is_chosen():
    question = Question(5, 1, lambda pixels: np.arange(4)[:, None] < pixels[:, 0], np.random.default_rng(0))
    assert most_disputed()(question).tolist() == [2, 0]


def test_errors_follow_equations_1_and_3(views):
    committee = committee_on(views)
    for _ in range(25):
        committee.round(views)
    models, wholes = genome.express(committee.genomes), [every_pixel(view) for view in views]
    wrong = [(committee.covered(models, eye) != eye.object[:25]).sum(1) for eye in committee.training]
    all_wrong = [(committee.covered(models, probes) != shown).sum(1) for probes, shown in wholes]
    assert committee.errors == pytest.approx(np.sqrt(255**2 * np.array(wrong)).sum(0) / 25)
    assert committee.objective_errors(wholes) == pytest.approx(np.sqrt(255**2 * np.array(all_wrong)).sum(0))


def test_estimation_never_worsens_a_model_and_remembers_those_it_replaces(views):
    committee = committee_on(views)
    for _ in range(40):
        committee.explore(views)
        before, known = committee.genomes.copy(), len(committee.history)
        errors = committee.subjective_errors(before)
        committee.estimate()
        assert (committee.errors <= errors).all()
        for model in np.flatnonzero(committee.errors < errors):
            assert any((entry.genome == before[model]).all() for entry in list(committee.history)[known:])
    assert committee.history


def test_the_oldest_pixel_leaves_the_buffer_first(views):
    columns = iter(range(100))
    committee = committee_on(views[:1], replace(BRIEF, kaipa_buffer=4), lambda _: (next(columns), 0))
    for _ in range(6):
        committee.round(views[:1])
    assert sorted(committee.training[0].pixels[:, 0]) == [2, 3, 4, 5]


def test_the_rules_of_inference_find_a_rise_and_what_rose_together():
    trace = np.random.default_rng(0).normal(0, 0.05, (60, 1, 3, 3)).repeat(3, 1) + np.arange(3)[:, None] * (
        1,
        0,
        0,
    )
    trace[:, :, :2, 2] += np.arange(3)[:, None]
    assert np.argwhere(change_p_values(trace) < LEVEL).tolist() == [[0, 2], [1, 2]]
    assert [pair for pair, p_value in distance_p_values(trace).items() if p_value >= LEVEL] == [(0, 1)]
    history = [Replaced(n, 0, np.array([[n, n % 2]])) for n in range(40)]
    assert drifts(history, 0)[0] == pytest.approx([1, 0], abs=0.2)


def test_the_papers_dumbbell_is_modelled_from_a_twentieth_of_the_pixels_and_seen_to_rise():
    perception = Perception(KAIPA)
    results = [perception.update(pair) for pair in filmed(HEIGHTS).pairs]
    (first,), (last,) = results[0].observation.groups, results[-1].observation.groups
    assert volume_overlap(dumbbell_at(2.5), [tracked.part for tracked in first.parts]) > 0.4
    assert (first.id, len(last.parts), results[-1].observation.pixels) == (last.id, 3, 800)
    assert (last.pose - first.pose)[2, 3] == pytest.approx(1, abs=0.25)
    assert [event.type for result in results for event in result.events].count("lift") == 1


@pytest.mark.parametrize(
    "change", [{"renderer": "pybullet", "kaipa_buffer": 12}, {"kaipa_pixels": "random"}, {"kaipa_models": 30}]
)
def test_each_variant_repeats_with_its_seed(change):
    pair = filmed([2.5]).pairs[0]
    first, second = (Modeler(replace(BRIEF, parts=2, **change)).update(pair).groups[0] for _ in range(2))
    assert len(first.parts) == 2
    assert np.array_equal(first.parts[0].part.pose, second.parts[0].part.pose)


def test_one_camera_and_the_red_filter():
    modeler = Modeler(replace(BRIEF, target=("red",), kaipa_buffer=200))
    (group,) = modeler.update(filmed([2.5], stereo=False).pairs[0]).groups
    red, green, blue = group.parts[0].part.colour
    assert group.fit > 0.6
    assert red > 3 * max(green, blue)
    assert [len(pixels) for pixels in modeler.insight().queried] == [400]


def test_a_thing_that_goes_is_dropped_and_no_id_is_used_again():
    modeler, pair = Modeler(BRIEF), filmed([2.5]).pairs[0]
    blank = replace(pair, stamp=0.1, images=tuple(np.full_like(image, 255) for image in pair.images))
    (first,), gone, (second,) = (modeler.update(p).groups for p in (pair, blank, replace(pair, stamp=0.2)))
    modeler.reset()
    (third,) = modeler.update(pair).groups
    assert gone == ()
    assert len({tracked.id for group in (first, second, third) for tracked in group.parts}) == 9


def test_a_camera_that_sinks_lifts_nothing():
    perception, pairs = (
        Perception(replace(KAIPA, kaipa_buffer=200)),
        filmed([2.5, 2.5, 2.5, 2.9, 3.3, 3.5]).pairs,
    )
    for pair, sunk in zip(pairs, (0, 0, 0, 0.4, 0.8, 1), strict=True):
        result = perception.update(replace(pair, pose=make_pose((0, 0, -sunk)) @ pair.pose))
        assert result.observation.groups[0].pose[2, 3] == pytest.approx(2.5, abs=0.3)
        assert "lift" not in [event.type for event in result.events]


@pytest.mark.parametrize("method", ["kaipa2009", "lindblad2002"])
def test_frames_of_nothing_but_the_target_or_of_garbage_give_finite_results_and_no_lift(method):
    brief = replace(BRIEF, method=method, target=("red",), kaipa_buffer=20, lindblad_renderings=100)
    perception, pair, rng = Perception(brief), filmed([2.5]).pairs[0], np.random.default_rng(0)
    for stamp, fill in enumerate([(0, 0, 200), rng.integers(0, 256, (80, 100, 3)), 0]):
        images = (np.full((80, 100, 3), fill, np.uint8),) * 2
        result = perception.update(replace(pair, stamp=stamp, images=images))
        assert all(
            np.isfinite(g.pose).all() & np.isfinite(g.covariance).all() for g in result.observation.groups
        )
        assert "lift" not in [event.type for event in result.events]


@pytest.mark.parametrize("target", ["auto", "scene", "box:1,1,9,9"])
def test_a_target_that_is_no_colour_is_refused_with_the_remedy(target):
    with pytest.raises(InputError, match="give a target such as red"):
        Modeler(replace(KAIPA, target=(target,)))


def test_the_example_with_its_own_chooser_beats_random_pixels():
    example = Path(__file__).parents[1] / "examples" / "own_pixel_chooser.py"
    printed = subprocess.run(
        [sys.executable, example, "4"], capture_output=True, text=True, check=True
    ).stdout
    errors = {line.split(":")[0]: float(line.split()[3]) for line in printed.splitlines()}
    assert max(errors["mine"], errors["paper"]) < errors["random"]
