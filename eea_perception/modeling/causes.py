"""Why a target has found nothing, from the picture and from what was turned down."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..scene.geometry import Array, transform
from ..scene.observation import Rectangle, Rejection
from ..segmentation.sighting import sensed_points
from ..segmentation.specs import Spec
from ..tracking.frame import Frame
from .acquisition import OUTSIDE_WORKSPACE, UNKNOWN_RANGE, depth_on_support

_NAME_IT = "if it is in view, give point:X,Y on it or box:X,Y,W,H round it"
_NOTHING_FOUND = {
    "colours": "nothing of that colour is in view: check its name, or give box:X,Y,W,H round the thing",
    "mask": "the masks show nothing",
}
_STEP = 8  # pixels between those that tell whether a picture is blank
_BLANK, _BLACK, _WHITE = 16, 24, 240  # grey levels: the spread of noise alone, and the extremes
_LEAST_READINGS, _HOLE = 0.01, 0.1  # shares with depth: of an image, and of a thing's middle
_MOST_REASONS, _MOST_PLACES = 3, 8


def fault_of(frame: Frame) -> str:
    """What makes this frame useless whatever the target, if anything does."""
    for side, image in zip(("left", "right"), frame.images, strict=False):
        levels = np.sort(image[::_STEP, ::_STEP].reshape(-1, image.shape[2]), 0, kind="stable")
        stray = len(levels) // 1000  # hot pixels
        least, most = levels[stray], levels[-1 - stray]
        if (most - least).max() <= _BLANK or most.max() < _BLACK:
            blank = "blank, so nothing in it differs from its surroundings"  # it may be a bare, plain table
            look = "black" if most.max() < _BLACK else "white" if least.min() > _WHITE else blank
            picture = f"{side} picture" if len(frame.images) > 1 else "picture"
            return f"the {picture} is {look}: check the lens cap, the light and the exposure"
    has_depth_alone = frame.depth is not None and len(frame.images) == 1
    if has_depth_alone and np.mean(np.asarray(frame.depth)[::_STEP, ::_STEP] > 0) < _LEAST_READINGS:
        return "the depth image has no readings: check the camera's range, or set depth:=none"
    return ""


def cause_of(
    spec: Spec, turned_down: Sequence[Rejection], frame: Frame, workspace: Sequence[float]
) -> Rejection:
    """The standing rejection of a target. `turned_down` is oldest first.

    What failed only the last checks would have been modelled, so it outweighs any number of shadows.
    """
    is_named = spec.kind not in ("auto", "scene")
    outside = [one for one in turned_down if one.reason == OUTSIDE_WORKSPACE]
    is_unranged = any(one.reason in UNKNOWN_RANGE or _is_hole(one.bbox, frame) for one in turned_down)
    telling = (outside or turned_down)[-1:]
    if outside:
        lead = OUTSIDE_WORKSPACE if is_named else "all that would have been modelled lies outside `workspace`"
        where = _whereabouts(telling if is_named else outside[-_MOST_PLACES:], frame, workspace)
        reason = f"{lead}, {where}: widen or unset `workspace`"
    elif is_named and telling:
        reason = telling[0].reason
    elif is_unranged:
        remedy = "the calibration" if frame.depth is None else "the camera's range, or set depth:=none"
        reason = f"something was found, but {UNKNOWN_RANGE[frame.depth is not None]}: check {remedy}"
    elif turned_down:
        reason = f"all that was seen was turned down ({_tally(turned_down)}): {_NAME_IT}"
    else:
        reason = _NOTHING_FOUND.get(spec.kind, f"nothing in view differs from its surroundings: {_NAME_IT}")
    return Rejection(spec.text, telling[0].bbox if is_named and telling else None, reason, True)


def _is_hole(bbox: Rectangle | None, frame: Frame) -> bool:
    """In the depth image, and clear of its border, where the background is often out of range."""
    if bbox is None or frame.depth is None:
        return False
    (x, y, width, height), (rows, columns) = bbox, frame.depth.shape[:2]
    if min(x, y, columns - x - width, rows - y - height) < _STEP:
        return False
    middle = frame.depth[y + height // 4 : y + height - height // 4, x + width // 4 : x + width - width // 4]
    return bool(np.count_nonzero(middle > 0) < _HOLE * middle.size)


def _tally(rejections: Sequence[Rejection]) -> str:
    """The commonest reasons, less their remedies. Those that differ only in a number count as one."""
    causes = [one.reason.partition(": ")[0] for one in rejections]
    kinds = [re.sub(r"[-+.\d]+", "", cause) for cause in causes]
    commonest = Counter(kinds).most_common(_MOST_REASONS)
    return "; ".join(f"{count} because {causes[kinds.index(kind)]}" for kind, count in commonest)


def _whereabouts(outside: Sequence[Rejection], frame: Frame, workspace: Sequence[float]) -> str:
    box = f"which is {_in_words(workspace[:3])} to {_in_words(workspace[3:])} in `{frame.pair.frame_id}`"
    places = [place for one in outside if one.bbox and (place := _place_of(one.bbox, frame)) is not None]
    if not places:
        return box
    least, most = _in_words(np.min(places, 0)), _in_words(np.max(places, 0))
    seen = f"near {least}" if least == most else f"between {least} and {most}"
    return f"{box}; seen {seen}" + " by one camera, so not in metres" * (not frame.setting.metric)


def _place_of(bbox: Rectangle, frame: Frame) -> Array | None:
    """In the fixed frame: the near side of what is in this rectangle."""
    x, y, width, height = bbox
    if frame.setting.metric:
        mask = np.zeros(frame.images[0].shape[:2], bool)
        mask[max(y, 0) : y + height, max(x, 0) : x + width] = True
        points = sensed_points(frame.pair, mask)[0]
        if not len(points):
            return None
        depth = float(np.quantile(points[:, 2], 0.3))  # the rectangle's corners show what is behind it
    else:
        depth = depth_on_support(frame, np.array([(x + width / 2, y + height)]))
    ray = frame.cameras[0].rays(np.array([(x + width / 2, y + height / 2)]))[0]
    return transform(frame.pair.pose, ray * depth / ray[2])


def _in_words(point: Sequence[float] | Array) -> str:
    return f"({', '.join(f'{round(float(value), 2) + 0:g}' for value in point)})"
