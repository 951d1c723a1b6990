"""Corners all over the left image that belong to no thing, and the camera's pose by them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..camera.rig import Camera, StereoPair
from ..scene.geometry import Array, inverse, make_pose, rotation_from_vector, rotation_vector, transform
from ..scene.observation import Rectangle, Setting
from ..segmentation.depth import overview_of
from ..segmentation.edges import without_dots
from ..segmentation.masks import slices_of, values_at, widened
from .flow import flow_of

_WIDTH = 640  # pixels: wider pictures are shrunk
_COLUMNS, _ROWS = 14, 10  # of cells, each of which gives one corner
LEAST_SIDE = 6 * _COLUMNS  # pixels
_LEAST_CORNER = 5e-5  # as `cornerMinEigenVal` measures: sensor noise stays below
_ENOUGH = 18  # corners that agree on a new pose
_SPREAD = 0.18  # of the picture: their deviation, across or down. An arm's is less
_STAYED, _AGREES = 0.3, 1.0  # pixels
_PARALLAX_ERROR = {True: 0.03, False: 0.2}  # of a corner's shift, with its depth measured or guessed
_OUTVOTES = {True: 4, False: 2}  # corners that moved for each that did not, against TF and without it
_WORN = 0.12  # of the picture's width, by which the corners have gone


class View(NamedTuple):
    pose: Array  # the very one that was expected, unless the corners overrule it
    is_sure: bool = True
    is_astir: bool = False  # they are gone, or have moved and agree on no pose
    is_worn: bool = False  # they are due to be chosen anew


@dataclass(frozen=True, eq=False)
class Background:
    grey: Array
    corners: Array  # (n, 2) in `grey`
    points: Array  # (n, 3) in the steady frame
    dotted: bool

    @classmethod
    def of(
        cls, pair: StereoPair, setting: Setting, things: Sequence[Rectangle], dotted: bool
    ) -> Background | None:
        """None if it is too blank."""
        grey, scale = _grey(pair.images[0], dotted)
        if min(grey.shape) < LEAST_SIDE:
            return None
        corners = _strongest(cv2.cornerMinEigenVal(grey, 7), things, scale, _LEAST_CORNER)
        if not _is_spread(corners, grey.shape):  # it is blank, or too dark, but for an arm
            return None
        camera = pair.rig.cameras[0]
        rays = camera.rays((corners + 0.5) * scale - 0.5)
        points = camera.centre + rays / rays[:, 2:] * depths_along(pair, setting, rays)[:, None]
        return cls(grey, corners, transform(pair.pose, points), dotted)

    def view_in(self, pair: StereoPair, expected: Array, is_claimed: bool) -> View:
        """`expected` is the steady frame from the rig's; `is_claimed` if TF says that this has changed."""
        camera, (grey, scale) = pair.rig.cameras[0], _grey(pair.images[0], self.dotted)
        if not grey.any():  # an eye that is out shows no motion
            return View(expected, False)
        guesses = np.nan_to_num((camera.moved(expected).project(self.points) + 0.5) / scale - 0.5)
        found, is_found = self._followed(grey, guesses.astype(np.float32))
        if np.count_nonzero(is_found) < len(found) / 2:  # the camera may have swung too far for that
            smalls = (
                cv2.resize(one, None, fx=0.125, fy=0.125, interpolation=cv2.INTER_AREA)
                for one in (self.grey, grey)
            )
            then, now = (small.astype(np.float32) for small in smalls)
            swing = cv2.phaseCorrelate(then, now, cv2.createHanningWindow(now.shape[::-1], cv2.CV_32F))[0]
            again = self._followed(grey, self.corners + 8 * np.array(swing, np.float32))
            found, is_found = max((found, is_found), again, key=lambda one: np.count_nonzero(one[1]))
        points, found, guesses = self.points[is_found], found[is_found], guesses[is_found]
        gone = float(np.median(np.linalg.norm(found - self.corners[is_found], axis=1))) if len(found) else 0.0
        leeway = _PARALLAX_ERROR[pair.metric] * gone
        errors = np.linalg.norm(found - guesses, axis=1)
        stayed = int(np.count_nonzero(errors < _STAYED + (_AGREES + leeway if is_claimed else 0)))
        is_worn = gone > _WORN * grey.shape[1] or (gone > 5 and len(found) < len(self.points) / 2)
        if len(found) < _ENOUGH and stayed < _ENOUGH / 4:
            return View(
                expected, False, not is_claimed, is_claimed or _is_spread(found, grey.shape, _ENOUGH / 3)
            )
        if len(found) < _ENOUGH or stayed * (1 + _OUTVOTES[pair.anchor == "world"]) > len(found):
            return View(expected, stayed >= _ENOUGH / 2, is_worn=is_worn)
        pose, agree = pose_by(
            camera, points, (found + 0.5) * scale - 0.5, (_AGREES + leeway) * scale, expected
        )
        if len(agree) >= max(_ENOUGH, len(found) / 2) and _is_spread(found[agree], grey.shape):
            return View(pose, is_worn=is_worn or len(agree) < 0.7 * len(found))
        is_astir = _is_spread(found[errors > 2 * _AGREES], grey.shape)
        return View(expected, False, (is_astir or stayed < _ENOUGH / 4) and not is_claimed, is_astir)

    def _followed(self, grey: Array, guesses: Array) -> tuple[Array, Array]:
        """Where each corner is now, and whether it leads back to where it was."""
        now = cv2.convertScaleAbs(grey, alpha=(cv2.mean(self.grey)[0] + 1) / (cv2.mean(grey)[0] + 1))
        return flow_of(self.grey, now, self.corners, guesses, 15, 3, _AGREES / 2)


def background_edges(image: Array, things: Sequence[Rectangle], dotted: bool) -> Array:
    """Pixels (n, 2) on the strongest upright and level edges all over an image, clear of any dots."""
    grey, scale = _grey(image, dotted)
    is_clear = np.ones(grey.shape, bool)
    if dotted:
        is_clear = cv2.dilate(cv2.absdiff(grey, _grey(image, False)[0]), np.ones((5, 5), np.uint8)) < 10
    slopes = [np.abs(cv2.Sobel(grey, cv2.CV_32F, *order)) * is_clear for order in ((1, 0), (0, 1))]
    chosen = [_strongest(slope, things, scale, 1.0)[n::2] for n, slope in enumerate(slopes)]
    return (np.vstack(chosen) + 0.5) * scale - 0.5


def _grey(image: Array, dotted: bool) -> tuple[Array, int]:
    """With the factor by which it was shrunk."""
    scale = max(round(image.shape[1] / _WIDTH), 1)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.shape[2] == 3 else image[..., 0]
    grey = without_dots(grey) if dotted else grey
    grey = cv2.resize(grey, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(grey, (3, 3), 0), scale


def _strongest(scores: Array, things: Sequence[Rectangle], scale: int, least: float) -> Array:
    """The best pixel of each cell, clear of the things and of the border."""
    for box in things:
        scores[
            slices_of(widened((box[0] // scale, box[1] // scale, box[2] // scale, box[3] // scale), 8))
        ] = 0
    height, width = (scores.shape[0] - 16) // _ROWS, (scores.shape[1] - 16) // _COLUMNS
    grid = scores[8 : 8 + _ROWS * height, 8 : 8 + _COLUMNS * width].reshape(_ROWS, height, _COLUMNS, width)
    cells = grid.transpose(0, 2, 1, 3).reshape(_ROWS * _COLUMNS, -1)
    (rows, columns), (y, x) = np.divmod(np.arange(len(cells)), _COLUMNS), np.divmod(cells.argmax(1), width)
    return (np.column_stack([columns * width + x, rows * height + y]) + 8).astype(np.float32)[
        cells.max(1) > least
    ]


def depths_along(pair: StereoPair, setting: Setting, rays: Array) -> Array:
    """To one camera, all lies on the support, or on a wall behind. A mere turn shows at any depth."""
    depths = np.full(len(rays), np.nan)
    if pair.metric:
        view = overview_of(pair)
        depths = values_at(view.points[..., 2], view.camera.project(view.camera.centre + rays))
    elif setting.support:
        floor = setting.support.moved(inverse(pair.pose))
        depths = floor.offset / np.minimum(rays @ floor.normal, -0.2) * rays[:, 2]
    known = np.isfinite(depths)
    return np.where(known, depths, np.median(depths[known]) if known.any() else 1.0)


def pose_by(
    camera: Camera, points: Array, pixels: Array, tolerance: float, expected: Array
) -> tuple[Array, Array]:
    """The pose that most corners agree on, and their indices."""
    rays, lens = camera.rays(pixels) @ camera.pose[:3, :3], np.diag([camera.focal, camera.focal, 1.0])
    ideal = camera.focal * rays[:, :2] / rays[:, 2:]
    is_found, _, _, agree = cv2.solvePnPRansac(
        points, ideal, lens, None, iterationsCount=60, reprojectionError=tolerance, flags=cv2.SOLVEPNP_AP3P
    )
    if not is_found or len(agree) < _ENOUGH:
        return expected, np.zeros(0, int)
    chosen, start = agree.ravel().astype(int), inverse(expected @ camera.pose)
    turn, shift = cv2.solvePnPRefineLM(
        points[chosen], ideal[chosen], lens, None, rotation_vector(start)[:, None], start[:3, 3:].copy()
    )
    return inverse(camera.pose @ make_pose(shift.ravel(), rotation_from_vector(turn.ravel()))), chosen


def _is_spread(pixels: Array, shape: tuple[int, ...], least: float = _ENOUGH) -> bool:
    return len(pixels) >= least and bool((pixels.std(0) > _SPREAD * np.array(shape[::-1])).any())
