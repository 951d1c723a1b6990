"""Tracking one thing through a frame, and telling hidden from gone when that fails."""

from __future__ import annotations

import math

import numpy as np

from ..evolution.algebra import twisted
from ..evolution.evidence import PIXEL
from ..evolution.parsimony import LEAST_NOISE, MOST_NOISE
from ..rendering.genes import CENTRE, moved
from ..rendering.outline import stations
from ..scene.geometry import Array, rotation_vector
from .frame import Frame
from .locating import AGREE, ROOM, TALLY, Fix, empty_evidence, fix_from, read_outline
from .track import Track

_GOLDEN = 0.618  # steps the stations along the outline, so that no frame repeats another's
_NARROW = 3.0  # pixels
_LEAST_VISIBLE, _LEAST_EDGES = 0.15, 8
_GONE_AFTER, _HIDDEN_AT_MOST = 0.3, 10.0  # seconds


class Follower:
    """One track in one frame. `neighbours` are the placed parts of the other things that look like it."""

    def __init__(self, track: Track, frame: Frame, neighbours: Array) -> None:
        self.track, self.frame, self.neighbours = track, frame, neighbours
        self.last = frame.rig_from_fixed @ track.pose
        self.pixel = math.hypot(*self.last[:3, 3].tolist()) / frame.cameras[0].focal
        self.radius = track.hints.radius / self.pixel

    def follow(self) -> Fix | None:
        """Look where it should be. If that disappoints, look wider, also where it would be had it stopped."""
        track, frame = self.track, self.frame
        expected = frame.rig_from_fixed @ twisted(track.pose, track.velocity * frame.interval)
        fix = self.close_in(expected, _NARROW + min(2 * track.surprise, 9))
        before = track.fix.merit if track.fix and track.presence == "seen" else 0.0
        if fix.merit < before - 0.15:
            for start in (expected, self.last):
                wider = self.close_in(start, min(max(self.radius, 12), 40))
                if wider.merit > fix.merit + 0.15:
                    fix = wider
                if fix.merit > before - 0.15:
                    break
        if not is_convincing(fix):
            self.miss()
            return None
        self.accept(fix, expected)
        return fix

    def look_again(self, reach: float) -> None:
        """In a frame in which its shape has changed."""
        velocity = self.track.velocity
        self.accept(self.close_in(self.last, reach))
        self.track.velocity = velocity

    def close_in(self, start: Array, reach: float) -> Fix:
        """Look again, less far, for as long as the model still has a way to go."""
        for _ in range(4):
            fix = self.look(start, reach)
            x, y, _, *turn = fix.twist.tolist()
            shift = math.hypot(x, y) / self.pixel + 0.3 * math.hypot(*turn) * self.radius
            if shift < 1.5 and reach < 3 * _NARROW:
                break
            start, reach = fix.pose, max(min(reach / 2, shift), _NARROW)
        return fix

    def look(self, start: Array, reach: float, spacing: float | None = None) -> Fix:
        """Once: probe `reach` pixels either side of the outline, and fit the pose to the edges."""
        track, frame = self.track, self.frame
        placed, evidence = moved(track.genes, start), empty_evidence(frame.eyes)
        tally, phase = np.zeros((len(placed), TALLY)), frame.number * _GOLDEN % 1
        for eye, (image, table) in enumerate(frame.views(track.target)):
            lens = frame.cameras[eye].lens
            frame.pixels += read_outline(
                placed,
                self.neighbours,
                image,
                table,
                lens,
                evidence,
                eye,
                spacing or track.spacing,
                phase,
                reach,
                tally,
            )
        return fix_from(track.genes, start, evidence, track.noise, self.prior(reach), tally)

    def perimeter(self) -> float:
        """The length of its outline in all eyes, in pixels."""
        placed, spacing = moved(self.track.genes, self.last), self.radius / 8
        pairs = zip(self.frame.cameras, self.frame.eyes, strict=True)
        return spacing * sum(
            len(stations(placed, camera.lens, eye, spacing, 0.5, ROOM)) for camera, eye in pairs
        )

    def prior(self, reach: float) -> Array:
        """The information on a twist that is thought to move the outline by up to `reach` pixels."""
        shift, turn = (reach * self.pixel / 2) ** -2, min(reach / self.radius / 4, 0.05) ** -2
        return np.diag((shift, shift, shift, turn, turn, turn))

    def accept(self, fix: Fix, expected: Array | None = None) -> None:
        """Without an expectation it was found anew, and nothing is known of its speed."""
        track, frame = self.track, self.frame
        pose = frame.pair.pose @ fix.pose
        if expected is None or track.presence != "seen" or not frame.interval:
            track.velocity, track.surprise = np.zeros(6), 3.0
        else:
            track.surprise = math.dist(fix.pose[:2, 3].tolist(), expected[:2, 3].tolist()) / self.pixel
            track.velocity = self._velocity(pose, fix)
        track.pose, track.fix, track.presence = pose, fix, "seen"
        track.seen_at, track.bare_since = frame.stamp, math.inf
        agree, squares = fix.tally.sum(0).tolist()[AGREE::3]
        track.noise += 0.1 * (
            min(max(1.2 * math.sqrt(squares / max(agree, 1)), LEAST_NOISE), MOST_NOISE) - track.noise
        )
        camera = frame.cameras[0]
        wanted = min(36 + 14 * len(track.genes), camera.width * camera.height / 250) * len(frame.cameras)
        track.spacing = min(max(track.spacing * max(fix.expected, 1) / wanted, 1.5), self.radius + 1.5)
        if frame.number % 8 == 0 or track.backdrop is None:
            self._learn_colours(fix)

    def miss(self) -> None:
        """Hidden while something else shows in its place; lost once the backdrop does, or after long."""
        track, frame = self.track, self.frame
        track.velocity = np.zeros(6)
        track.bare_since = min(track.bare_since, frame.stamp) if self._is_bare() else math.inf
        gone = frame.stamp - track.bare_since >= _GONE_AFTER or frame.stamp - track.seen_at > _HIDDEN_AT_MOST
        track.presence = "lost" if gone or track.presence == "lost" else "hidden"

    def _velocity(self, pose: Array, fix: Fix) -> Array:
        """Small steps are mostly noise, and a turn that no edge shows must not carry on by itself."""
        track = self.track
        step = np.concatenate(
            [pose[:3, 3] - track.pose[:3, 3], rotation_vector(pose[:3, :3] @ track.pose[:3, :3].T)]
        )
        x, y, z, *turn = step.tolist()
        shift, swing = math.hypot(x, y, z) / self.pixel, math.hypot(*turn) * self.radius
        step[:3] *= shift**2 / (shift**2 + 1) * min(3 * fix.visible, 1)
        step[3:] *= 0.6 * swing**2 / (swing**2 + 4)
        return step / self.frame.interval

    def _colours_at(self, eye: int, pixels: Array) -> Array:
        image = self.frame.pair.images[eye]
        columns, rows = np.rint(pixels).astype(int).T
        seen = (columns >= 0) & (columns < image.shape[1]) & (rows >= 0) & (rows < image.shape[0])
        self.frame.pixels += len(pixels)
        return image[rows[seen], columns[seen]]

    def _around(self, eye: int, pose: Array) -> tuple[Array, Array]:
        """Pixels within the outline, and pixels a little way outside it."""
        camera, placed = self.frame.cameras[eye], moved(self.track.genes, pose)
        places = stations(placed, camera.lens, self.frame.eyes[eye], self.track.spacing, 0.5, ROOM)
        middles = np.nan_to_num(camera.project(placed[:, CENTRE : CENTRE + 3]))[places[:, 4].astype(int)]
        depths = (0.15 + np.arange(len(places)) * _GOLDEN % 0.85)[:, None]
        return places[:, :2] + depths * (middles - places[:, :2]), places[:, :2] + 5 * places[:, 2:4]

    def _learn_colours(self, fix: Fix) -> None:
        track = self.track
        if fix.visible < 0.75 and track.backdrop is not None:
            return
        for eye in range(len(self.frame.cameras) if track.target.single else 1):
            inside, outside = (self._colours_at(eye, pixels) for pixels in self._around(eye, fix.pose))
            track.target.adapt(eye, inside, outside)
            if eye == 0:
                track.backdrop = outside

    def _is_bare(self) -> bool:
        inside = self._colours_at(0, self._around(0, self.last)[0]).astype(int)
        backdrop = self.track.backdrop
        if backdrop is None or not len(backdrop) or not len(inside) or backdrop.shape[1] != inside.shape[1]:
            return False
        return bool((np.abs(inside[:, None] - backdrop).max(2).min(1) < 20).mean() > 0.7)


def is_convincing(fix: Fix) -> bool:
    return fix.agree >= _LEAST_EDGES and fix.visible >= _LEAST_VISIBLE and fix.agree > 1.2 * fix.outward


def queried_pixels(fix: Fix, eye: int) -> Array:
    return fix.evidence.bundle(0, eye)[PIXEL:].T
