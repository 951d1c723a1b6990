"""Choosing things while the others are being followed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from ..errors import InputError
from ..rendering.genes import moved, parts_of
from ..scene.geometry import Array
from ..scene.observation import Answer, Rejection
from ..segmentation.specs import Spec
from ..tracking.frame import Frame
from ..tracking.track import Track
from .acquisition import is_within
from .segmented_things import SegmentedThings
from .targets import EVERYTHING, PLACES

_FRAMES_TO_FIND = 6  # masks are read no more often
_ON_IT = 0.005  # metres from a model's surface


class Selection:
    """Of one epoch. A place that is watched is looked at once; any other target stands."""

    def __init__(self, segmented: SegmentedThings) -> None:
        self._segmented, self._coloured = segmented, segmented.coloured
        self.targets, self.tracks, self._agenda = segmented.targets, segmented.tracks, segmented.agenda
        self.open: list[tuple[Spec, int]] = []  # requests, each with the frames that it has waited
        self.gone: set[int] = set()  # the ids forgotten since the last frame

    @property
    def places(self) -> set[str]:
        """The rectangles and pixels that name a thing, or are about to."""
        named = (text for text in self.tracks.latest if self.tracks.named(text))
        return {*named, *(spec.text for spec, _ in self.open)}

    def watch(self, spec: Spec, point: Array | None = None) -> None:
        """A `point` in the frame of the tracks tells apart things that overlap in the image."""
        if all(spec != other for other, _ in self.open):
            self.tracks.latest.pop(spec.text, None)
            self._agenda.forget_rejections(spec.text)
            if spec.kind not in PLACES:
                self._stand(spec)
            elif point is not None and (track := self._track_at(point)):
                self.tracks.claim(track, spec.text)
            else:
                self._segmented.asked.append(self.targets.prompt_for(spec, is_request=True))
        self.open.append((spec, 0))

    def exchange(self, new: Sequence[Spec], old: Collection[str], frame: Frame) -> None:
        """Let other targets stand. Places are looked at before anything changes, and may be refused."""
        looks = {spec: self._look_at(spec, frame) for spec in new if spec.kind in PLACES}
        for text in old:
            self.targets.remove(text)
        for spec in new:
            self._stand(spec)
            if spec in looks:
                looks[spec]()
            self.open.append((spec, 0))
        for text in old:
            self.forget_target(text)

    def forget_target(self, text: str) -> list[Track]:
        """Returns those that no other target names, and that go with it."""
        self.targets.remove(text)
        self._cancel(text)
        unnamed = self.tracks.unname(text)
        self.forget(unnamed)
        return unnamed

    def forget(self, tracks: Sequence[Track]) -> None:
        """What a target would only find again is followed on in silence."""
        muted = self.tracks.muted
        self.gone |= {track.id for track in tracks}
        muted |= {track.id for track in tracks}
        is_open = any(spec.kind in (*EVERYTHING, "mask") for spec in self.targets.specs)
        unwanted = [track for track in self.tracks.all if track.id in muted and not is_open]
        self.tracks.remove([track for track in unwanted if not self._colours_of(track)])
        self._coloured.aim(self.targets.colours)

    def give_up(self, reason: str) -> list[Answer]:
        requests, self.open = self.open, []
        for spec, _ in requests:
            if spec not in self.targets.specs:
                self._cancel(spec.text)
        return [Answer("watch", spec.text, False, reason=reason) for spec, _ in requests]

    def confine(self, old: Sequence[float], new: Sequence[float]) -> None:
        """To another workspace. What has been carried out of the old one is still followed."""
        places = {track: track.reported[:3, 3] for track in self.tracks.all if not track.presence.gripped}
        outside = [track for track, at in places.items() if is_within(old, at) and not is_within(new, at)]
        self.gone |= {track.id for track in outside}
        self.tracks.remove(outside)
        self.tracks.met = {track.appearance.spec for track in self.tracks.all}
        for spec in self.targets.specs:
            self._agenda.forget_rejections(spec.text)
        self.targets.start_afresh()
        self._coloured.aim(self.targets.colours)

    def answers(self, cause: Callable[[Spec], Rejection]) -> list[Answer]:
        """At the end of a frame: to the requests whose outcome is now known."""
        answers, requests, self.open = [], self.open, []
        for spec, waited in requests:
            is_place, latest = spec.kind in PLACES, self.tracks.latest.get(spec.text)
            found = [t for t in self.tracks.named(spec.text) if t.id == latest or not is_place]
            is_busy = self._segmented.is_looking(spec.text) or spec.text in self._agenda.waiting.values()
            is_early = not (found or is_place) and waited < _FRAMES_TO_FIND
            if is_busy or is_early or not all(track.presence.announced for track in found):
                self.open.append((spec, waited + 1))
            elif ids := tuple(track.id for track in found if track.id not in self.tracks.muted):
                answers.append(Answer("watch", spec.text, True, ids))
            else:
                has_cause = spec in self.targets.specs or self._agenda.turned_down(spec.text)
                reason = (
                    cause(spec).reason if has_cause else "it moved, or was forgotten, before it was modelled"
                )
                answers.append(Answer("watch", spec.text, False, reason=reason))
        return answers

    def _cancel(self, text: str) -> None:
        """Stop modelling whatever this target has yet to show."""
        self._segmented.asked = [prompt for prompt in self._segmented.asked if prompt.spec.text != text]
        self._agenda.cancel(text)

    def _stand(self, spec: Spec) -> None:
        self.targets.add(spec)
        self._coloured.aim(self.targets.colours)
        for track in self.tracks.all:
            if track.appearance.spec == spec.text or spec.text in self._colours_of(track):
                self.tracks.claim(track, spec.text)

    def _look_at(self, spec: Spec, frame: Frame) -> Callable[[], None]:
        prompt = self.targets.prompt_for(spec, is_request=True)
        prompt.check(frame.pair)
        look = self._segmented.look(prompt, frame, is_met=False, wait=True)
        assert look
        if isinstance(finding := look.findings.result()[0], Rejection):
            raise InputError(f"target {spec.text!r} is turned down, as {finding.reason}")
        return lambda: self._segmented.take(prompt, look)

    def _colours_of(self, track: Track) -> list[str]:
        """The standing targets that name one of its colours."""
        return [
            colour.spec
            for colour in self.targets.colours
            if colour is track.appearance.table or colour.takes(track.shape.build.colours)
        ]

    def _track_at(self, point: Array) -> Track | None:
        gaps = {
            track: min(
                part.distance(point[None])[0] for part in parts_of(moved(track.genes, track.motion.pose))
            )
            for track in self.tracks.present()
        }
        return min((track for track in gaps if gaps[track] < _ON_IT), key=gaps.__getitem__, default=None)
