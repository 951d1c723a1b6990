"""What a thing looks like, as the cues by which it is followed."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..camera.rig import Camera
from ..evolution.parsimony import LEAST_NOISE
from ..evolution.silhouette import Patch
from ..rendering.genes import moved
from ..scene.geometry import Array, inverse, transform
from ..segmentation.colour_table import ColourTable
from ..segmentation.masks import evenly, grown, values_at
from ..segmentation.sighting import Sighting
from .cue import Cue
from .depth import SurfaceDepth, depth_scale, surface_landmarks
from .edges import RimEdges, rim_landmarks
from .frame import Frame
from .landmarks import ACROSS, AT, ERROR, KeyView, carried, landmarks_at, with_errors
from .texture import Texture, texture_landmarks

_NEW_SIDE, _NEW_RANGE = 0.3, 0.2  # radians; a share of the range
_STRAY = 0.25  # of the thing's radius: further from the model than this, a mask has taken in something else


@dataclass(frozen=True, eq=False)
class Landmarks:
    """All that one key frame showed."""

    cues: list[RimEdges | Texture | SurfaceDepth]
    pose: Array  # the rig's frame from the thing's, then
    outline: Array  # (n, 3) round the visible part in the left eye, in the thing's frame
    share: float  # of the model that showed

    def on(self, genes: Array, shift: Array, frame: Frame, most_error: float = np.inf) -> Landmarks:
        """For another model of the thing, whose frame is at `shift` in the old one's."""
        pose, cues = self.pose @ shift, []
        placed = moved(genes, pose)
        for cue in self.cues:
            rows = with_errors(carried(cue.rows, self.pose), frame.cameras[cue.eye], placed, cue.scale)
            errors = rows[:, ERROR] if isinstance(cue, Texture) else np.abs(rows[:, ERROR])
            if (kept := errors < most_error).any():
                cues.append(replace(cue, rows=carried(rows[kept], inverse(pose))))
        return Landmarks(cues, pose, transform(inverse(shift), self.outline), self.share)

    def with_looks_of(self, reference: Landmarks, sighting: Sighting, frame: Frame) -> Landmarks:
        """An earlier key frame's edges and texture in place of its own, as far as they show."""
        masks, cues = [grown(mask, 2) for mask in sighting.masks], list[RimEdges | Texture | SurfaceDepth]()
        for cue in (cue for cue in reference.cues if not isinstance(cue, SurfaceDepth)):
            eye = min(cue.eye, len(masks) - 1)
            pixels = frame.cameras[eye].project(transform(self.pose, cue.rows[:, AT:ACROSS]))
            cues.append(replace(cue, rows=cue.rows[values_at(masks[eye], pixels)]))
        cues += [cue for cue in self.cues if isinstance(cue, SurfaceDepth)]
        return replace(self, cues=cues, pose=reference.pose)

    def in_both_eyes(self, genes: Array, frame: Frame) -> Landmarks:
        """Where the right eye has no edges of its own, it looks for the left's."""
        rims = [cue for cue in self.cues if isinstance(cue, RimEdges)]
        if len(frame.cameras) == 1 or [rim.eye for rim in rims] != [0]:
            return self
        return replace(self, cues=[*self.cues, replace(rims[0], eye=1)]).on(genes, np.eye(4), frame)

    def novelty(self, pose: Array) -> float:
        """How unlike theirs the view from this pose is. Beyond 1, they look too different to be relied on."""
        now, then = (-one[:3, 3] @ one[:3, :3] for one in (pose, self.pose))
        nearer = math.sqrt((then @ then) / (now @ now))
        return max(
            abs(nearer - 1) / _NEW_RANGE, math.dist(now * nearer, then) / math.hypot(*then) / _NEW_SIDE
        )

    def outline_at(self, camera: Camera, pose: Array) -> Array:
        pixels = camera.project(self.outline @ pose[:3, :3].T + pose[:3, 3])
        return pixels if np.isfinite(pixels.sum()) else np.nan_to_num(pixels)


def landmarks_of(
    frame: Frame, sighting: Sighting, genes: Array, pose: Array, radius: float, share: float, in_masks: bool
) -> Landmarks:
    """`radius` is the thing's, in pixels."""
    placed, cues = moved(genes, pose), list[RimEdges | Texture | SurfaceDepth]()
    for eye, (mask, rim) in enumerate(zip(sighting.masks, sighting.rims, strict=True)):
        view = KeyView(eye, frame.cameras[eye], frame.images[eye], mask, placed)
        outlined = view._replace(image=frame.outlined[eye]) if in_masks else view
        cues.append(
            RimEdges(eye, rim_landmarks(outlined, _own_rim(view, rim, sighting), frame.dotted), in_masks)
        )
        if eye == 0:
            cues.append(Texture(eye, texture_landmarks(view, frame.dotted)))
            outline = landmarks_at(
                view, evenly(rim, 48)[:, :2], np.zeros((min(len(rim), 48), 0)), evenly(rim, 48)[:, 2:]
            )[:, AT:ACROSS]
            if sighting.depth is not None:
                scale = depth_scale(frame, sighting.depth)
                cues.append(SurfaceDepth(surface_landmarks(frame, view, 10.0), scale))
    return Landmarks(cues, np.eye(4), outline, share).on(genes, pose, frame, _STRAY * radius + 2)


def _own_rim(view: KeyView, rim: Array, sighting: Sighting) -> Array:
    """Where something is in front, the edge is that one's, and would drag the model along."""
    if not len(sighting.occluders):
        return rim
    own = rim[~Patch.of_points(view.camera, sighting.occluders, 2).is_near(rim[:, :2], 1)]
    return own if len(own) > len(rim) / 4 else rim


@dataclass(eq=False)
class Appearance:
    spec: str  # of the target that found it
    cues: list[Cue]
    noise: float  # of an edge, in pixels
    table: ColourTable | None = None  # if it is of a named colour; otherwise it has landmarks
    landmarks: Landmarks | None = None
    references: list[Landmarks] = field(default_factory=list)  # from key frames that showed it whole
    least_noise: float = LEAST_NOISE
    spacing: float = 6.0  # of stations, in pixels
    look_alikes: dict[int, bool] = field(default_factory=dict)  # by id

    def reference_for(self, pose: Array) -> Landmarks:
        """The one that saw it most as it is seen at this pose."""
        return min(self.references, key=lambda landmarks: landmarks.novelty(pose))

    def take(self, landmarks: Landmarks) -> None:
        self.landmarks, self.cues = landmarks, list(landmarks.cues)
