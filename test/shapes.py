"""Random parts, and how well two sets of parts overlap."""

import numpy as np

from eea_perception.scene.geometry import make_pose, rotation_from_vector, transform
from eea_perception.scene.parts import Part, Shape


def random_part(rng, shape, centre=(0, 0, 0.7), largest=0.12):
    size = rng.uniform(0.25, 1, 3) * largest
    if shape is not Shape.BOX:
        size[1] = size[0]
        size[2] = {Shape.SPHERE: size[0], Shape.CAPSULE: size[0] + size[2] / 2}.get(shape, size[2])
    return Part(shape, make_pose(centre, rotation_from_vector(rng.normal(0, 2, 3))), size)


def volume_overlap(first, second):
    """Intersection over union, by sampling."""
    cube = np.random.default_rng(0).uniform(-0.5, 0.5, (3000, 3))
    points = np.vstack([transform(part.pose, cube * part.size) for part in (*first, *second)])
    local = [np.abs((points - p.position) @ p.rotation) <= p.size / 2 + 1e-12 for p in (*first, *second)]
    density = sum(inside.all(1) / p.size.prod() for inside, p in zip(local, (*first, *second), strict=True))
    a, b = (np.any([part.distance(points) <= 0 for part in parts], 0) for parts in (first, second))
    return ((a & b) / density).sum() / ((a | b) / density).sum()


def parts_in(observation):
    return [
        tracked.part for group in observation.groups if group.presence != "lost" for tracked in group.parts
    ]
