"""Which way is up, and what things stand on."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence

import numpy as np

from ..camera.rig import StereoPair
from ..scene.geometry import Plane, unit
from ..scene.observation import Setting, UpSource
from ..segmentation.support import NEAR_UP, find_support
from ..segmentation.verticals import up_in

_AGREES = math.cos(math.radians(3))
NOMINAL_HEIGHT = 0.5  # metres from one camera down to the support, which sets the scale of its results

logger = logging.getLogger(__name__)


def setting_of(pair: StereoPair, given_up: Sequence[float]) -> Setting:
    """Up is as given, else the fixed frame's z, else the support's normal, else that of a level camera.

    One camera, which cannot measure a support, goes by the lines in its picture instead.
    A surface that things plainly stand on overrules a fixed frame whose z is not up.
    """
    source: UpSource = "parameter" if given_up else "tf" if pair.anchor == "world" else "level"
    up = (
        unit(given_up)
        if given_up
        else -pair.pose[:3, 1]
        if pair.anchor == "camera"
        else np.array([0.0, 0, 1])
    )
    if not pair.metric:
        if source == "level":
            up, source = pair.pose[:3, :3] @ up_in(pair.images[0], pair.rig.cameras[0]), "picture"
        return Setting(up, source, Plane(up, float(up @ pair.pose[:3, 3]) - NOMINAL_HEIGHT), False)
    support = find_support(pair, None if source == "level" else up)
    is_overruled = support is not None and support.normal @ up < NEAR_UP
    if source == "parameter" and is_overruled:
        return Setting(up, source, None, True)
    if support is not None and (source == "level" or is_overruled):
        agrees = pair.anchor == "driver" and support.normal @ up > _AGREES
        up, source = (up, "tf") if agrees else (support.normal, "surface")
    return Setting(up, source, support, True)


def warn_of_doubtful_up(pair: StereoPair, setting: Setting) -> None:
    if setting.up_source == "level":
        logger.warning(
            "Up is a guess, that of a level camera, so a push may pass for a lift or a lift go untold: "
            "give `up`, or TF from a frame whose z is up"
        )
    elif setting.up_source == "picture":
        logger.warning(
            "Up is guessed from the lines in the picture, as for a camera that looks %.0f degrees down: "
            "give `up` if that is far out",
            math.degrees(math.asin(-setting.up @ pair.pose[:3, 2])),
        )
    elif setting.up_source == "surface" and pair.anchor == "world":
        logger.warning(
            "The z of %r is not up, so up is taken from the surface that things stand on: "
            "set `fixed_frame` to a frame whose z is, or give `up`",
            pair.frame_id,
        )
