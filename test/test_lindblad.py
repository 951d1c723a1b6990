"""The second paper's method, mechanism by mechanism, and as the Modeler runs it."""

from dataclasses import replace

import numpy as np
import pytest

from eea_perception.errors import InputError
from eea_perception.experiments.comparison import volume_overlap
from eea_perception.experiments.lindblad_blocks import ADDITIONS, BLOCKS, LIGHT, target_pair
from eea_perception.modeling.modeler import Modeler
from eea_perception.papers.lindblad import graph
from eea_perception.papers.lindblad.demes import ADULT_AGE, Evolution
from eea_perception.papers.lindblad.fitness import Judge
from eea_perception.papers.lindblad.graph import CONNECTION, DEPTH, Individual, parts_in
from eea_perception.papers.lindblad.growth import grow, parabola_step
from eea_perception.papers.lindblad.operators import Breeder, Focus
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception
from eea_perception.rendering.bullet import BulletRenderer
from eea_perception.scene.geometry import make_pose, rotation_vector

LINDBLAD = Parameters(method="lindblad2002", target=("scene",), lindblad_renderings=300)
PAIR = target_pair()


def truth():
    rows = np.array(
        [[0, graph.FREE, *b.position, *rotation_vector(b.pose), *b.size / 2, *b.colour] for b in BLOCKS]
    )
    return Individual(rows, np.array(LIGHT.floor), LIGHT.direction, np.array(LIGHT.diffuse))


def judge_of(renderer="rays", sample_colours=False):
    judge = Judge(renderer, sample_colours)
    judge.look(PAIR.cameras, PAIR.images)
    return judge


def evolution_of(**changes):
    evolution = Evolution(replace(LINDBLAD, **changes), np.random.default_rng(0))
    evolution.look(PAIR.cameras, PAIR.images)
    return evolution


def test_every_operator_leaves_a_graph_whose_blocks_obey_their_connections():
    rng, sampling, kinds = np.random.default_rng(0), judge_of().views[0][0], set()
    breeder = Breeder(rng, evolve_colours=True)
    both = [breeder.newcomer(sampling) for _ in range(2)]
    for _ in range(500):
        breeder.cross(*both)
        breeder.mutate(both[0], Focus(sampling, rng))
        breeder.add(both[1], Focus(sampling, rng))
        rows, parts = both[0].rows, parts_in(both[0])
        assert max(len(one.rows) for one in both) <= graph.MOST_BLOCKS
        assert (np.diff(rows[:, DEPTH], prepend=-1) <= 1).all()
        assert ((rows[:, DEPTH] > 0) == (rows[:, CONNECTION] >= graph.NEAR_PARENT)).all()
        for n, (row, part) in enumerate(zip(rows, parts, strict=True)):
            kinds.add(row[CONNECTION])
            if row[CONNECTION] == graph.ON_GROUND:
                assert part.position[2] == pytest.approx(part.reach(graph.GROUND.normal))
            if row[CONNECTION] == graph.ON_PARENT:
                parent = parts[np.flatnonzero(rows[:n, DEPTH] == row[DEPTH] - 1)[-1]]
                foot = part.position - part.rotation[:, 2] * part.size[2] / 2
                assert parent.distance(foot[None])[0] == pytest.approx(0, abs=1e-9)
    assert kinds == {0, 1, 2, 3}


@pytest.mark.parametrize("renderer", ["rays", "pybullet"])
def test_the_true_scene_fits_at_every_offset_and_one_without_a_block_does_not(renderer):
    judge = judge_of(renderer)
    for sampling in (sampling for view in judge.views for sampling in view):
        assert sampling.colours.shape[1] == pytest.approx(100 * 75 / 4, rel=0.02)
        assert judge(truth(), sampling).error < 0.008
        assert judge(replace(truth(), rows=truth().rows[1:]), sampling).error > 0.012


def test_of_models_that_look_alike_the_smaller_and_better_supported_is_fitter():
    judge, resting, padded = judge_of(), truth(), truth()
    resting.rows[0, CONNECTION] = graph.ON_GROUND
    padded.rows[0, [graph.SHIFT + 2, graph.HALF + 2]] += -0.2, 0.2  # into the ground
    verdicts = [judge(one, judge.views[0][0]) for one in (resting, truth(), padded)]
    assert [verdict.error for verdict in verdicts] == pytest.approx([verdicts[0].error] * 3, abs=1e-4)
    assert verdicts[0].fitness < verdicts[1].fitness < verdicts[2].fitness


def test_colour_sampling_recovers_the_colours_under_shading():
    judge, blank = judge_of(sample_colours=True), truth()
    blank.rows[:, graph.COLOUR :] = blank.ground[:] = 0
    judge(blank, judge.views[0][0])
    assert blank.rows[:, graph.COLOUR :] == pytest.approx(truth().rows[:, graph.COLOUR :], abs=0.1)
    assert blank.ground == pytest.approx(LIGHT.floor, abs=0.02)


def test_directed_mutation_picks_the_block_that_is_wrong():
    judge, wrong = judge_of(), truth()
    wrong.rows[2, graph.COLOUR :] = 1, 1, 0
    verdict, rng = judge(wrong, judge.views[0][0]), np.random.default_rng(0)
    directed, blind = (Focus(verdict.sampling, rng, known) for known in (verdict, None))
    assert np.mean([directed.node(wrong.rows[::-1].copy()) == 1 for _ in range(200)]) > 0.7
    assert np.mean([blind.node(wrong.rows) == 2 for _ in range(200)]) < 0.4


def test_growing_mends_a_misplaced_block():
    assert parabola_step(*((x - 0.3) ** 2 for x in (-1, 0, 1))) == pytest.approx(0.3)
    judge, child, breeder = judge_of(), truth(), Breeder(np.random.default_rng(0), evolve_colours=False)
    child.rows[0, graph.SHIFT] += 0.05
    before = judge.overall(child) - judge.overall(truth())
    for age in range(200):
        grow(child, judge.views[age % 2][age // 2 % 4], judge, breeder)
    assert child.age == 200
    assert judge.overall(child) - judge.overall(truth()) < before / 2


def test_a_tournament_replaces_two_losers_with_newborns():
    evolution = evolution_of()
    population = [truth(), *evolution.demes[0][:4]]
    for individual in population:
        individual.age = ADULT_AGE
    before = list(population)
    evolution.tournament(population, range(4))
    assert (population[0], population[4], evolution.judge.renderings) == (before[0], before[4], 4)
    assert [one.age for one in population if one not in before] == [0, 0]


def test_a_good_population_trickles_down_and_the_origin_starts_afresh():
    evolution = evolution_of()
    good = evolution.demes[0]
    good[0] = truth()
    evolution.trickle()
    evolution.trickle()
    assert any(deme is good for deme in evolution.demes[3:])
    assert len({id(deme) for deme in evolution.demes}) == 6


@pytest.mark.parametrize("off", ADDITIONS)
def test_evolution_improves_with_any_addition_switched_off(off):
    evolution = evolution_of(**{f"lindblad_{off}": False})
    before = evolution.judge.overall(evolution.champions()[0])
    evolution.run(2500)
    assert evolution.judge.overall(evolution.champions()[0]) < 0.9 * before
    assert len(evolution.demes) == (1 if off == "demes" else 6)


def test_blocks_are_found_under_a_fixed_light_and_a_still_scene_raises_no_motion():
    light = (*LIGHT.direction, 1.5)
    perception = Perception(replace(LINDBLAD, lindblad_renderings=12_000, lindblad_light=light))
    results = [perception.update(replace(PAIR, stamp=n / 10)) for n in range(6)]
    first = results[0].observation
    found = [group.parts[0].part for group in first.groups]
    assert volume_overlap(BLOCKS, found) > 0.2  # seeds give 0.2 to 0.5
    assert first.light.direction == pytest.approx(LIGHT.direction)
    assert {event.type for result in results for event in result.events} <= {"appear", "lost"}


def test_pybullet_scores_the_same_search_each_time():
    parameters = replace(LINDBLAD, renderer="pybullet", lindblad_renderings=40, lindblad_demes=False)
    first, second = (Modeler(parameters).update(PAIR) for _ in range(2))
    assert np.array_equal(first.light.direction, second.light.direction)


def test_pybullet_is_given_as_long_a_search_as_rays(monkeypatch):
    """With a tenth as many renderings, either misses whole blocks."""
    modelers = [
        Modeler(replace(LINDBLAD, renderer=name, lindblad_renderings=0)) for name in ("rays", "pybullet")
    ]
    asked = []
    monkeypatch.setattr(Evolution, "run", lambda _, renderings: asked.append(renderings))
    monkeypatch.setattr(Evolution, "champions", lambda _: [truth()])
    for modeler in modelers:
        modeler.update(PAIR)
    assert asked == [200_000] * 2


def test_pybullet_draws_only_the_blocks_that_changed_and_agrees_with_rays(monkeypatch):
    bullet, rays, one, drawn = judge_of("pybullet"), judge_of(), truth(), []
    draw = BulletRenderer.draw
    monkeypatch.setattr(BulletRenderer, "draw", lambda *given: drawn.append(1) or draw(*given))

    def drawings(sampling):
        drawn.clear()
        scene = graph.place(one.rows), one.direction, sampling
        (index, cosines), (true_index, true_cosines) = bullet.render(*scene), rays.render(*scene)
        assert (index != true_index).sum() <= 2
        assert (abs(cosines - true_cosines) > 0.01).sum() <= 4
        return len(drawn)

    left, right, everything = rays.views[0][0], rays.views[1][3], 2 * len(BLOCKS)  # each has a shadow
    assert [drawings(left), drawings(right), drawings(left)] == [everything, everything, 0]
    for _ in range(2):  # partly into the ground and then wholly, where it casts no shadow
        one.rows[0, graph.SHIFT + 2] -= 1.2 * one.rows[0, graph.HALF + 2]
        assert drawings(left) == 2
    one.direction = one.direction * (-1, 1, 1)
    assert drawings(left) == everything


def test_a_colour_as_the_target_keeps_only_its_blocks():
    groups = Modeler(replace(LINDBLAD, target=("blue",), lindblad_renderings=8000)).update(PAIR).groups
    assert groups
    assert all(np.argmax(group.parts[0].part.colour) == 2 and group.target == "blue" for group in groups)


def test_without_a_known_floor_the_cameras_height_is_asked_for_and_used():
    pair, up = replace(PAIR, pose=make_pose(), anchor="camera"), PAIR.pose[2, :3]
    with pytest.raises(InputError, match="lindblad_camera_height"):
        Modeler(LINDBLAD).update(replace(pair, images=tuple(map(np.zeros_like, pair.images))))
    told = replace(LINDBLAD, up=tuple(up), lindblad_camera_height=0.62, lindblad_renderings=4000)
    parts = [group.parts[0].part for group in Modeler(told).update(pair).groups]
    assert np.median([part.position @ up - part.reach(up) for part in parts]) == pytest.approx(-0.62)


@pytest.mark.parametrize("change", [{"target": ("box:1,1,9,9",)}, {"lindblad_light": (0.0, 0.0, -1.0)}])
def test_settings_that_it_cannot_use_are_refused(change):
    with pytest.raises(InputError, match="give"):
        Modeler(replace(LINDBLAD, **change))
