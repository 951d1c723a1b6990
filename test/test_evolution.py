import numpy as np
import pytest
from shapes import random_part

from eea_perception.camera.rig import pinhole_rig
from eea_perception.evolution.evidence import EDGE, bundle_of, evidence_of
from eea_perception.evolution.exploration import disputed_places
from eea_perception.evolution.hints import Hints
from eea_perception.evolution.parsimony import parsimony
from eea_perception.evolution.polish import polish, total_loss
from eea_perception.evolution.scoring import linearise, view_loss
from eea_perception.experiments.filming_scenes import solid
from eea_perception.rendering.genes import FREE, STEP, genes_of, moved, take_step
from eea_perception.rendering.miss import eye_of, miss_at
from eea_perception.rendering.outline import stations
from eea_perception.scene.geometry import make_pose, rotation_from_vector
from eea_perception.scene.parts import Shape

CAMERAS = pinhole_rig(640, 480, 600, 0.12).cameras
EYES = np.array([eye_of(camera) for camera in CAMERAS])
POSE = make_pose((0.05, 0, 0.7))
HINTS = Hints(np.zeros(3), 0.0, np.inf, np.array([-0.05, 0, -0.7, 600]), 0.1)


def edges_of(placed):
    bundles = []
    for camera in CAMERAS:
        places = stations(placed, camera.lens, eye_of(camera), 4.0, 0.5, 256)
        pixels = places[:, :2] - miss_at(placed, camera, places[:, :2])[:, None] * places[:, 2:4]
        bundles.append(bundle_of(camera, pixels, np.full(len(pixels), EDGE), np.ones(len(pixels))))
    return bundles


def stepped(genes, step):
    changed = genes.copy()
    take_step(genes[0], step, changed[0])
    return changed


@pytest.mark.parametrize("shape", Shape)
def test_the_slope_is_that_of_the_loss(shape):
    rng = np.random.default_rng(0)
    true = moved(genes_of([random_part(rng, shape, (0, 0, 0))]), POSE)
    evidence, scale = evidence_of([edges_of(true)], EYES), np.array([1, 1, 1, 20, 20, 20, 1, 1, 1]) * 1e-3
    genes = stepped(true, rng.normal(size=STEP) * scale)
    slope = linearise(genes, evidence, 0, 1.0, STEP)[0, :STEP, STEP] * scale
    steps = np.diag(0.02 * scale * FREE[int(genes[0, 0])])
    losses = np.array(
        [[view_loss(stepped(genes, sign * step), evidence, 0, 1.0) for sign in (1, -1)] for step in steps]
    )
    assert slope == pytest.approx((losses[:, 0] - losses[:, 1]) / 0.04, abs=0.08 * np.abs(slope).max())


@pytest.mark.parametrize("shape", Shape)
def test_polish_never_loses_and_finds_shape_and_pose_from_two_views(shape):
    rng = np.random.default_rng(1)
    for _ in range(3):
        true = genes_of([random_part(rng, shape, (0, 0, 0))])
        poses = np.array([POSE, make_pose((0, 0.02, 0.6), rotation_from_vector((0.5, 0.6, 0)))])
        evidence = evidence_of([edges_of(moved(true, pose)) for pose in poses], EYES)
        start = stepped(true, rng.normal(size=STEP) * np.array([3, 3, 3, 60, 60, 60, 2, 2, 2]) * 1e-3)
        guesses = np.array([POSE, make_pose((0.002, 0, -0.003)) @ poses[1]])
        genes, found, loss = polish(start, guesses, evidence, HINTS, 0.25, 10.0, 40)
        assert loss == pytest.approx(total_loss(genes, found, evidence, HINTS, 0.25), rel=1e-4)  # float32
        assert polish(genes, found, evidence, HINTS, 0.25, 10.0, 5)[2] <= loss
        assert genes[0, [1, 2, 3, 13, 14, 15]] == pytest.approx(true[0, [1, 2, 3, 13, 14, 15]], abs=0.001)
        assert found[:, :3, 3] == pytest.approx(poses[:, :3, 3], abs=0.001)


def test_object_outside_the_model_costs_more_than_model_where_something_may_hide_it():
    def ball(size):
        return genes_of([solid("sphere", size, (0, 0, 0.7))])

    evidence = evidence_of([edges_of(ball(0.08))], EYES)
    exact, smaller, larger = (view_loss(ball(size), evidence, 0, 0.25) for size in (0.08, 0.06, 0.1))
    assert exact < 0.1
    assert larger < 2 * evidence.edge_count() < smaller


def test_a_bulge_costs_more_than_a_neighbour_of_its_size():
    def cost(offset):
        balls = [solid("sphere", 0.066, (0, 0, 0)), solid("sphere", 0.046, (0, offset, 0))]
        return parsimony(genes_of(balls), HINTS, 300, 0.5, False)

    assert cost(0.023) > 2 * cost(0.05)


def test_the_committee_asks_where_its_members_differ():
    shared = solid("sphere", 0.08, (-0.1, 0, 0.7))
    committee = [genes_of([shared, solid("sphere", size, (0.1, 0, 0.7))]) for size in (0.07, 0.08, 0.09)]
    places, reach = disputed_places(committee, CAMERAS[0], 40, np.random.default_rng(2))
    assert (places[:, 0] > 320).mean() > 0.85
    assert reach > 4


def test_a_real_thing_pays_for_a_part_that_floats_beside_it_or_doubles_it():
    def cost(x, size):
        parts = [solid("cylinder", (0.07, 0.07, 0.08), (0, 0, 0)), solid("sphere", size, (x, 0, 0))]
        return parsimony(genes_of(parts), HINTS, 100, 0.25, True)

    assert cost(0.12, 0.05) > cost(0.055, 0.05) + 30
    assert cost(0.01, 0.08) > cost(0.06, 0.08) + 30
