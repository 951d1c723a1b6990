"""The light and the colours of a scene whose geometry is known.

A surface of colour c looks (ambient + diffuse * exposure) * c. For one direction of the light, exposure
follows from the geometry and the rest is least squares, so only the direction has to be searched for.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..camera.rig import Camera, StereoPair
from ..rendering.genes import genes_of
from ..rendering.shade import Hits, bundle, cast, exposure
from ..scene.geometry import Array, Plane, frame_along, unit
from ..scene.observation import Light
from ..scene.parts import Colour, Part

_GRID = 30_000  # pixels of each eye that are looked at
_MOST = 12_000  # of those, used by the search
_DIRECTIONS = 400  # first tried over the sky, about 7 degrees apart
_STRENGTHS = np.concatenate([[0], np.geomspace(0.02, 20, 80)])[:, None]  # of diffuse over ambient light
_SHADOW_REACH = 3.0  # the floor is used this many heights of a part away from it
_HUE_TOLERANCE = 0.08  # in a channel's share of the brightness
_GREY = (0.5, 0.5, 0.5)


@dataclass(frozen=True, eq=False)
class _Samples:
    """Pixels, and what the geometry says that they show."""

    genes: Array
    rays: Array
    hits: Hits
    colours: Array  # (n, 3) red, green, blue from 0 to 1
    surface: (
        Array  # (n,) the part, or the floor after the parts, numbered anew for each eye as exposures differ
    )

    def where(self, kept: Array) -> _Samples:
        rays, *hits = (np.ascontiguousarray(field[..., kept]) for field in (self.rays, *self.hits))
        return _Samples(self.genes, rays, Hits(*hits), self.colours[kept], self.surface[kept])

    def exposure(self, direction: Array) -> Array:
        return exposure(self.genes, self.rays, self.hits, direction).astype(float)

    def typical(self, values: Array) -> Array:
        """For each sample, the median of the values on its surface."""
        medians = np.empty_like(values)
        for surface in np.unique(self.surface):
            medians[self.surface == surface] = np.median(values[self.surface == surface], axis=0)
        return medians


def estimate_light(pair: StereoPair, parts: Sequence[Part], floor: Plane) -> tuple[Light, list[Colour]]:
    """The light, from shading and shadows, and each part's colour as it would look facing that light.

    Parts and floor are in the fixed frame, and the light is taken to be white. A part that is not seen keeps
    its colour; with nothing to show a direction, the light is all ambient and points down.
    """
    samples = _sample(pair, parts, floor)
    if not len(samples.surface):
        return Light(-floor.normal, 1.0, (0.0, 0.0, 0.0), _GREY), [part.colour for part in parts]
    samples = _of_usual_hue(samples)
    few = samples.where(np.random.default_rng(0).permutation(len(samples.surface))[:_MOST])
    direction = _search(few, floor)
    cosines = samples.exposure(direction)
    strength = _strength(samples, cosines)
    ambient = 1 / (1 + strength)
    own = samples.colours / (ambient * (1 + strength * cosines[:, None]))
    known = [*(part.colour for part in parts), _GREY]
    for index in np.unique(samples.hits.index):
        known[index] = tuple(np.median(own[samples.hits.index == index], axis=0).clip(0, 1).tolist())
    return Light(direction if strength else -floor.normal, ambient, (1 - ambient,) * 3, known[-1]), known[:-1]


def _sample(pair: StereoPair, parts: Sequence[Part], floor: Plane) -> _Samples:
    """A grid of pixels on the parts and on the floor that their shadows could reach."""
    genes, rays, colours, eyes = genes_of(parts), [], [], []
    for eye, (camera, image) in enumerate(zip(pair.cameras, pair.images, strict=True)):
        pixels = _grid(camera)
        rays.append(bundle(camera.centre, camera.rays(pixels)))
        colours.append(np.broadcast_to(image[pixels[:, 1], pixels[:, 0], ::-1] / 255, (len(pixels), 3)))
        eyes.append(np.full(len(pixels), eye))
    every = np.hstack(rays)
    hits = cast(genes, every, floor)
    surface = np.concatenate(eyes) * (len(parts) + 1) + hits.index % (len(parts) + 1)
    seen = _Samples(genes, every, hits, np.vstack(colours), surface).where(np.isfinite(hits.depth))
    points = (seen.rays[:3] + seen.hits.depth * seen.rays[3:]).T
    near = [part.distance(points) < _SHADOW_REACH * _top(part, floor) for part in parts]
    return seen.where(np.any(near, axis=0) | (seen.hits.index >= 0)) if parts else seen


def _top(part: Part, floor: Plane) -> float:
    return float(floor.height_of(part.position)) + part.reach(floor.normal)


def _grid(camera: Camera) -> Array:
    step = max(round(math.sqrt(camera.width * camera.height / _GRID)), 1)
    return np.mgrid[0 : camera.width : step, 0 : camera.height : step].reshape(2, -1).T


def _of_usual_hue(samples: _Samples) -> _Samples:
    """Without pixels of another colour than their surface: errors of outline, and unmodelled things."""
    shares = (samples.colours + 0.02) / (samples.colours + 0.02).sum(1, keepdims=True)
    off = np.abs(shares - samples.typical(shares)).max(1)
    return samples.where(off <= np.maximum(_HUE_TOLERANCE, samples.typical(off)))


def _relative_brightness(samples: _Samples) -> Array:
    brightness = samples.colours.sum(1) + 0.01
    return np.clip(brightness / samples.typical(brightness), 0.2, 3)


def _fit(surface: Array, brightness: Array, cosines: Array) -> tuple[float, float]:
    """The least squared error of brightness = colour * (1 + strength * cosine), and that strength."""
    count, y, s, ss, ys = (
        np.bincount(surface, weights)
        for weights in (None, brightness, cosines, cosines**2, brightness * cosines)
    )
    explained = ((y + _STRENGTHS * ys) ** 2 / (count + 2 * _STRENGTHS * s + _STRENGTHS**2 * ss + 1e-12)).sum(
        1
    )
    best = np.argmax(explained >= explained.max() * (1 - 1e-9))  # the weakest light that does as well
    return float(brightness @ brightness - explained[best]), float(_STRENGTHS[best, 0])


def _strength(samples: _Samples, cosines: Array) -> float:
    """Diffuse over ambient light, fitted without what a first fit misses, such as shadows' edges."""
    brightness = _relative_brightness(samples)
    own = brightness / (1 + _fit(samples.surface, brightness, cosines)[1] * cosines)
    off = np.abs(own / samples.typical(own) - 1)
    kept = off <= np.maximum(3 * samples.typical(off), 0.1)
    return _fit(samples.surface[kept], brightness[kept], cosines[kept])[1]


def _search(samples: _Samples, floor: Plane) -> Array:
    """The direction that explains most: the best of the whole sky, then of ever smaller patches round it."""
    brightness = _relative_brightness(samples)

    def best(directions: Array) -> Array:
        return min(directions, key=lambda d: _fit(samples.surface, brightness, samples.exposure(d))[0])

    direction = best(_cap(-floor.normal, math.radians(85), _DIRECTIONS))
    for degrees in (8, 3, 1):
        direction = best(np.vstack([direction, _cap(direction, math.radians(degrees), 32)]))
    return direction


def _cap(axis: Array, angle: float, count: int) -> Array:
    """Directions spread evenly within an angle of the axis, on a Fibonacci spiral."""
    steps = np.arange(count) + 0.5
    along, round_it = 1 - (1 - math.cos(angle)) * steps / count, math.pi * (3 - math.sqrt(5)) * steps
    across = np.sqrt(1 - along**2)
    return unit(
        np.column_stack([across * np.cos(round_it), across * np.sin(round_it), along]) @ frame_along(axis).T
    )
