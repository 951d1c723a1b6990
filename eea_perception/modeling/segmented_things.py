"""Things that a segmenter cuts out. Cues follow them, and key frames renew the cues and the shapes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from ..evolution.silhouette import Silhouette, silhouette_of
from ..rendering.genes import parts_of
from ..rendering.outline import polygons
from ..scene.geometry import Array
from ..scene.observation import Rejection
from ..segmentation.masks import bounds_of, overlap, painted, share_in
from ..segmentation.plain_things import PlainThing
from ..segmentation.reasons import MOVES_ITSELF
from ..segmentation.sighting import Sighting
from ..tracking.appearance import Appearance
from ..tracking.follower import Follower
from ..tracking.frame import Frame
from ..tracking.key_frames import KeyFrame, KeyFrames
from ..tracking.track import Track
from ..tracking.worker import Worker
from .acquisition import UNKNOWN_RANGE, acquire, depth_on_support, first_fix, why_left_out
from .beneath import note_beneath
from .colour_things import ColourThings
from .departures import Departed, Departures
from .prompts import Finding, PlacePrompt, Prompt
from .reshaping import Reshaping, polish_on, shows_new_side
from .targets import Targets

_CUE_NOISE = 0.5  # pixels, to begin with
_MISFIT = 0.2  # the share of a key frame's readings beyond which the object sticks out
_PATIENCE = 2  # key frames in a row: one may have taken in a finger


class Look(NamedTuple):
    frame: Frame
    placed: dict[Track, Array]  # the models that it may find again, as they stood then
    findings: Future[Sequence[Finding]]


class SegmentedThings:
    def __init__(self, targets: Targets, coloured: ColourThings, worker: Worker) -> None:
        self.targets, self.coloured, self.worker = targets, coloured, worker
        self.tracks, self.agenda, self.builder = coloured.tracks, coloured.agenda, coloured.builder
        self._key_frames: dict[Track, KeyFrames] = {}
        self._looks: dict[Prompt, Look] = {}
        self.asked: list[Prompt] = []  # to be looked at once

    @property
    def prompts(self) -> list[Prompt]:
        return [*self.asked, *self.targets.prompts]

    def follow(self, track: Track, frame: Frame) -> None:
        altimeter = track.motion.altimeter
        if altimeter and altimeter.attachment and altimeter.attachment.is_attached:
            self.agenda.reject(track.appearance.spec, track.presence.bbox, MOVES_ITSELF)
            self.tracks.remove([track])
            return
        key_frames = self._key_frames[track]
        self._collect(key_frames, frame)
        follower = Follower(track, frame)
        fix = None if track.is_lost and not key_frames.has_just_found else follower.follow()
        fix = key_frames.checked(follower, fix)
        if key_frames.is_due(follower, fix):
            others = [other for other in self.tracks.present() if other is not track]
            key_frames.ask(follower, fix, others, self.worker, self.builder.rng)
            self._collect(key_frames, frame)

    def look_out(self, frame: Frame) -> None:
        if len(self._key_frames) > len(self.tracks.all):
            self._key_frames = {
                track: own for track, own in self._key_frames.items() if track in self.tracks.all
            }
        prompts = self.prompts
        self._looks = {prompt: look for prompt, look in self._looks.items() if prompt in prompts}
        for prompt in prompts:
            if prompt not in self._looks and self._has_turn(prompt):
                is_met = prompt not in self.asked and self._is_met(prompt)
                if look := self.look(prompt, frame, is_met, wait=not frame.number):
                    self._looks[prompt] = look
            if prompt in self._looks and self._looks[prompt].findings.done():
                self.take(prompt, self._looks.pop(prompt))

    def look(self, prompt: Prompt, frame: Frame, is_met: bool, wait: bool) -> Look | None:
        if not (question := prompt.question(frame, self._outlines(frame), is_met)):
            return None
        placed = {track: track.placed(frame.rig_from_fixed) for track in self.tracks.present()}
        return Look(
            frame, placed if isinstance(prompt, PlacePrompt) else {}, self.worker.submit(question, wait)
        )

    def take(self, prompt: Prompt, look: Look) -> None:
        self.asked = [other for other in self.asked if other is not prompt]
        for finding in look.findings.result():
            if isinstance(finding, Sighting) and (track := _known_as(finding, look)):
                self.tracks.claim(track, prompt.spec.text)
            else:
                self._take(prompt, look.frame, finding)

    def is_looking(self, target: str) -> bool:
        return any(prompt.spec.text == target for prompt in (*self.asked, *self._looks))

    def _has_turn(self, prompt: Prompt) -> bool:
        """What is asked for goes first and alone, so that no thing is modelled twice."""
        return not self.asked or (prompt is self.asked[0] and not self._looks and not self.agenda.waiting)

    def _is_met(self, prompt: Prompt) -> bool:
        text = prompt.spec.text
        return (
            text in self.tracks.met
            or text in self.agenda.waiting.values()
            or any(track.appearance.spec == text for track in self.tracks.all)
        )

    def _outlines(self, frame: Frame) -> Callable[[], list[Array]]:
        return lambda: [
            *self.tracks.outlines(frame),
            *(silhouette.hull for silhouette in self.agenda.waiting),
        ]

    def _take(self, prompt: Prompt, frame: Frame, finding: Finding) -> None:
        text = prompt.spec.text
        if isinstance(finding, Rejection):
            return self.agenda.reject(text, finding.bbox, finding.reason)
        if isinstance(finding, PlainThing):
            return self.coloured.adopt(finding, frame)
        departures = None
        if isinstance(finding, Departed):
            finding, departures = finding
            frame = departures.first
        if frame.setting.metric and finding.depth is None:
            return self.agenda.reject(
                text, bounds_of(finding.masks[0]), UNKNOWN_RANGE[frame.depth is not None]
            )
        rim = finding.rims[0][:, :2]
        silhouette = silhouette_of(finding, frame.cameras, finding.depth or depth_on_support(frame, rim))
        if reason := why_left_out(self.builder.parameters.workspace, frame, silhouette):
            return self.agenda.reject(text, silhouette.bounds, reason)
        prompt.found()
        job = self._acquiring(prompt, frame, finding, silhouette, departures)
        return self.agenda.begin(text, silhouette, job, len(self.tracks.present()))

    def _acquiring(
        self,
        prompt: Prompt,
        frame: Frame,
        sighting: Sighting,
        silhouette: Silhouette,
        departures: Departures | None,
    ) -> Iterator[None]:
        draft = yield from acquire(frame, silhouette, self.builder)
        track = self.builder.start_track(
            frame, Appearance(prompt.spec.text, [], _CUE_NOISE, least_noise=0.4), draft
        )
        self._key_frames[track] = KeyFrames(track, prompt.segmenter, frame, sighting)
        first_fix(track, frame)
        self.tracks.add(track, frame)
        if departures:
            self._catch_up(track, departures)

    def _catch_up(self, track: Track, departures: Departures) -> None:
        """A live node cannot spare the time, and looks for it where it is now."""
        note_beneath(track, departures.first)
        for later in () if self.worker.is_live else departures.frames_since_first():
            if track in self.tracks.all:
                self.follow(track, later)
            if track.is_seen:
                note_beneath(track, later)

    def _collect(self, key_frames: KeyFrames, frame: Frame) -> None:
        if key := key_frames.collect(frame):
            self._improve(key_frames.track, key, frame)

    def _improve(self, track: Track, key: KeyFrame, frame: Frame) -> None:
        shape, landmarks = track.shape, track.appearance.landmarks
        assert landmarks
        shape.misfits = shape.misfits + 1 if key.fix.misfit > _MISFIT and landmarks.share > 0.8 else 0
        is_revealed = shape.was_cut and not key.silhouette.is_cut
        if (
            (is_revealed or shape.misfits >= _PATIENCE)
            and frame.stamp >= shape.evolve_after
            and frame.setting.metric
        ):
            self.agenda.jobs.append(
                Reshaping(track, key.frame, key.silhouette, key.fix.pose).run(self.builder)
            )
        elif not shape.misfits and landmarks.share > 0.7 and shows_new_side(track, key.fix):
            polish_on(track, key.frame, key.bundles, key.fix.pose, key.silhouette.least_noise, self.builder)
            if key.frame is frame:
                follower = Follower(track, frame)
                follower.look_again(follower.narrow)


def _known_as(sighting: Sighting, look: Look) -> Track | None:
    """The modelled thing that it is, or is a piece of. A small thing before a large one is neither."""
    mask = sighting.masks[0]
    for track, placed in look.placed.items():
        drawn = painted(mask.shape, polygons(placed, look.frame.cameras[0]))
        if overlap(mask, drawn) > 0.6:
            return track
        if share_in(mask, drawn) > 0.7 and len(sighting.points):
            gaps = np.min([part.distance(sighting.points) for part in parts_of(placed)], 0)
            if np.median(gaps) < 3 * sighting.error + 0.1 * track.shape.hints.radius:
                return track
    return None
