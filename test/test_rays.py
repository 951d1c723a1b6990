import cv2
import numpy as np
import pytest
from shapes import random_part

from eea_perception.camera.rig import pinhole_rig
from eea_perception.evolution.evidence import EDGE, FIELDS, INSIDE, KIND, OUTSIDE, PIXEL
from eea_perception.evolution.probe import probe
from eea_perception.rendering.bullet import BulletRenderer
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.miss import eye_of, miss_at
from eea_perception.rendering.outline import stations
from eea_perception.scene.geometry import make_pose
from eea_perception.scene.parts import Part, Shape
from eea_perception.segmentation.edges import readable
from eea_perception.segmentation.specs import colour_target

CAMERA = pinhole_rig(160, 120, 400).cameras[0]
PIXELS = np.indices((120, 160))[::-1].reshape(2, -1).T


@pytest.mark.parametrize("shape", Shape)
def test_rays_hit_what_pybullet_draws_pixel_by_pixel(shape):
    rng, renderer = np.random.default_rng(0), BulletRenderer()
    for trial in range(8):
        parts = [random_part(rng, shape, rng.normal((0, 0, 0.7), 0.03)) for _ in range(1 + trial % 3)]
        if trial == 0:  # seen exactly end on
            parts = [Part(shape, make_pose((0, 0, 0.7)), parts[0].size)]
        miss, drawn = (
            miss_at(genes_of(parts), CAMERA, PIXELS),
            renderer.picture(parts, CAMERA).index.ravel() >= 0,
        )
        assert drawn.sum() > 200
        assert np.abs(miss[(miss <= 0) != drawn]).max(initial=0) < 0.3


@pytest.mark.parametrize("shape", Shape)
def test_stations_lie_on_the_outline_and_face_outwards(shape):
    rng = np.random.default_rng(1)
    for _ in range(10):
        genes = genes_of([random_part(rng, shape, rng.normal((0, 0, 0.7), 0.02)) for _ in range(2)])
        places = stations(genes, CAMERA.lens, eye_of(CAMERA), 3.0, 0.5, 256)
        assert len(places) > 15
        assert np.abs(miss_at(genes, CAMERA, places[:, :2])).max() < 1.5
        assert np.median(miss_at(genes, CAMERA, places[:, :2] + places[:, 2:4])) > 0.6


def probed(row, x, reach=4.0):
    """What a probe to the right from x finds in an image that has this row throughout."""
    image = cv2.GaussianBlur(np.tile(row, (9, 1, 1)).astype(np.float32), (0, 0), 0.6)
    rays, table = np.empty((FIELDS, 1), np.float32), readable(colour_target("red").tables[0])
    probe(
        readable(np.rint(image).astype(np.uint8)),
        table,
        CAMERA.lens,
        np.array([[x, 4.0, 1, 0, 0]]),
        reach,
        rays,
    )
    return rays[KIND, 0], rays[PIXEL, 0]


def row_of(edge, inner=(25, 25, 190), outer=(140, 170, 195)):
    covered = np.clip(edge + 0.5 - np.arange(80), 0, 1)[:, None]
    return covered * inner + (1 - covered) * outer


@pytest.mark.parametrize(("start", "reach"), [(40, 4.0), (38, 4.0), (15, 35.0), (62, 35.0)])
def test_an_edge_is_placed_to_a_tenth_of_a_pixel(start, reach):
    for edge in np.linspace(39.5, 40.5, 7):
        assert probed(row_of(edge), start, reach) == (EDGE, pytest.approx(edge, abs=0.1))


def test_a_thin_shadow_beside_a_dark_thing_is_not_taken_for_it():
    row = row_of(40.5, inner=(10, 10, 85))
    row[41] *= 0.4
    assert probed(row, 40) == (EDGE, pytest.approx(40.5, abs=0.45))


def test_without_a_transition_there_is_no_edge_and_the_border_is_none():
    assert probed(row_of(60), 20)[0] == INSIDE
    assert probed(row_of(20), 60)[0] == OUTSIDE
    assert probed(row_of(99), 78)[0] == INSIDE
