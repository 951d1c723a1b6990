"""The ray caster, against pybullet and against the parts' own geometry."""

import numpy as np
import pytest

from eea_perception.camera.rig import pinhole_rig
from eea_perception.rendering.bullet import BulletRenderer
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.shade import bundle, cast, exposure, shade
from eea_perception.scene.geometry import Plane, make_pose, rotation_from_vector, unit
from eea_perception.scene.observation import Light
from eea_perception.scene.parts import Part, Shape

SIZES = {
    "sphere": (0.2,) * 3,
    "capsule": (0.12, 0.12, 0.3),
    "cylinder": (0.15, 0.15, 0.25),
    "box": (0.1, 0.2, 0.25),
}
CAMERA = (
    pinhole_rig(160, 120, 150).cameras[0].moved(make_pose((0, -1, 1), rotation_from_vector((-2.3, 0, 0))))
)
PIXELS = np.mgrid[0:120, 0:160].reshape(2, -1).T[:, ::-1]
RAYS = bundle(CAMERA.centre, CAMERA.rays(PIXELS))
FLOOR = Plane(np.array((0.0, 0, 1)), 0.0)
LIGHT = Light(unit((0.5, -0.3, -0.8)), 0.4, (0.6, 0.5, 0.4), (0.7, 0.7, 0.6))


def random_part(shape, seed, x=0.0):
    rng = np.random.default_rng(seed)
    pose = make_pose((x, 0, 0.2), rotation_from_vector(rng.normal(size=3)))
    return Part(shape, pose, np.array(SIZES[shape.value]), tuple(rng.uniform(0.2, 1, 3)))


@pytest.mark.parametrize("shape", Shape)
@pytest.mark.parametrize("seed", range(3))
def test_hits_lie_on_the_surface_and_normals_point_out_of_it(shape, seed):
    part = random_part(shape, seed)
    hits = cast(genes_of([part]), RAYS)
    on = hits.index == 0
    points = (RAYS[:3] + hits.depth * on.clip(1e-9) * RAYS[3:]).T[on]
    assert on.sum() > 200
    assert np.abs(part.distance(points)).max() < 1e-5
    assert part.distance(points + 0.01 * hits.normal.T[on]) == pytest.approx(0.01, abs=2e-5)
    assert np.isinf(hits.depth[~on]).all()


@pytest.mark.parametrize("shape", Shape)
def test_the_picture_is_pybullets(shape):
    parts = [random_part(shape, 0, -0.25), random_part(shape, 1, 0.25)]
    picture = BulletRenderer().picture(parts, CAMERA, LIGHT, FLOOR)
    genes = genes_of(parts)
    hits = cast(genes, RAYS, FLOOR)
    same = hits.index == picture.index.ravel()
    along_axis = hits.depth * (CAMERA.pose[:3, 2] @ RAYS[3:])
    colours = 255 * shade(genes, [part.colour for part in parts], RAYS, LIGHT, FLOOR)
    assert (~same).sum() < 0.03 * (hits.index >= 0).sum()
    assert np.percentile(np.abs(along_axis - picture.depth.ravel())[same & (hits.index >= 0)], 95) < 0.004
    assert (np.abs(colours - picture.colour[..., ::-1].reshape(-1, 3)).max(1) > 8).mean() < 0.005


def test_rays_along_an_axis_hit_and_those_from_inside_or_behind_do_not():
    for shape in Shape:
        part = Part(shape, make_pose(), np.array(SIZES[shape.value]))
        hits = cast(genes_of([part]), bundle([(0, 0, -1), (0, 0, 0), (0, 0, 1), (1, 0, -1)], (0, 0, 1)))
        assert hits.index.tolist() == [0, -1, -1, -1]
        assert hits.depth[0] == pytest.approx(1 - part.size[2] / 2)


def test_shadows_fall_on_other_parts_only_when_asked():
    slab = Part(Shape.BOX, make_pose((0, 0, 0.05)), np.array((1, 1, 0.1)))
    genes = genes_of([slab, Part(Shape.SPHERE, make_pose((0, 0, 1)), np.full(3, 0.2))])
    rays, down = bundle([(0, 0, 0.5), (0.3, 0, 0.5)], (0, 0, -1)), np.array((0, 0, -1.0))
    hits = cast(genes, rays, FLOOR)
    assert exposure(genes, rays, hits, down) == pytest.approx([0, 1])
    assert exposure(genes, rays, hits, down, shadowed_parts=False) == pytest.approx([1, 1])
