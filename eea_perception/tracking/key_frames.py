"""Key frames: when the cues leave doubt, the segmenter is asked, and its answer renews the landmarks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Future
from copy import copy
from dataclasses import dataclass

import numpy as np

from ..evolution.algebra import twist_between
from ..evolution.evidence import evidence_of
from ..evolution.silhouette import Silhouette, silhouette_of
from ..scene.geometry import Array, inverse
from ..segmentation.masks import grown, share_in
from ..segmentation.reacquiring import Recollection
from ..segmentation.segmenters import Segmenter
from ..segmentation.sighting import Sighting, left_sighting_of, sighting_of
from .appearance import landmarks_of
from .follower import POOR, TO_LEAVE, Follower
from .frame import Frame
from .last_rest import PLAIN_VIEW, LastRest, recognised_at
from .placing import Placing, placed_on
from .pose_step import Fix, fix_on
from .presence import miss
from .question import DOUBTFUL, Question
from .stillness import Stillness, grid_over
from .track import STILL, Track
from .worker import Worker

_DUE = 0.78  # of the landmarks that the last key frame showed: with fewer found, another is due
_CONFIRMED = 0.4  # of a reference's landmarks: with more found, they serve on
_FADED = 0.7  # of the edges of a resting thing
_REFERENCES, _MOST_COVERINGS = 4, 2
_WHOLE = 0.85  # of the model: where less showed, another look is taken once all is still
_VIDEO = 0.3  # seconds between frames, beyond which they are separate stills
_BETWEEN_RETURNS = 0.3  # seconds between looks at where it last rested
_SETTLED = 0.25  # seconds
_LONGEST_WAIT = 1.0  # seconds between looks for a missing thing while the picture changes
_UNEXPLAINED = 0.35  # of a mask, beyond the model
_PLAINLY = 0.45  # of the model, or of its landmarks
_GLIMPSE = 0.17  # of the model


@dataclass(frozen=True, eq=False)
class KeyFrame:
    """An answer that the model explains."""

    frame: Frame
    silhouette: Silhouette
    bundles: list[Array]
    fix: Fix


@dataclass(frozen=True, eq=False)
class _Request:
    frame: Frame
    guess: Array  # the rig's frame from the thing's
    support: float  # the share of the landmarks that bore it out
    has_stayed: bool  # where it last stood in plain view
    is_still: bool  # by its edges
    before: tuple[Array, float]  # the last pose in the fixed frame that was seen before, and when
    revision: int
    twin: KeyFrames  # a copy as of then, on which the worker explains its answer


class KeyFrames:
    """Of one track."""

    def __init__(self, track: Track, segmenter: Segmenter, frame: Frame, sighting: Sighting) -> None:
        self.track, self.segmenter = track, segmenter
        self.known = Recollection.of(frame.pair, sighting.segment)
        self._request: _Request | None = None
        self._answer: Future[KeyFrame | None] = Future()
        self._asked, self._failures = frame.stamp, 0
        self._kept = 1.0  # of its resting edges, then
        self._coverings: list[Question] = []  # not asked yet, from while it rested and was being covered
        self.has_just_found = False
        self._stirred = -math.inf  # when its pixels last changed
        self._scene: Stillness | None = None  # since a look that did not find it
        self._support, self._rest, self._rest_due = 1.0, LastRest.of(track, self.known), frame.stamp
        self._renew(frame, sighting, frame.rig_from_fixed @ track.motion.pose)

    def checked(self, follower: Follower, fix: Fix | None) -> Fix | None:
        """The cues' fix, or a better one by the landmarks of a plain view."""
        if follower.is_waiting:
            return fix
        is_plain = self.track.share_seen(fix) > PLAIN_VIEW
        if is_plain and follower.is_still:
            self._rest = LastRest.of(self.track, self.known)
        elif is_plain and (follower.frame.setting.metric or not self._rest.is_left_by(self.track)):
            return fix
        elif fix is None or (follower.frame.stamp >= self._rest_due and not self._has_stayed(follower)):
            self._rest_due = follower.frame.stamp + _BETWEEN_RETURNS
            if back := self._rest.resume(follower, fix):
                self.known = self._rest.known
            if better := back or (not is_plain and fix and recognised_at(fix.pose, follower, fix)):
                self._support, self._failures, self._request = better.visible, 0, None
                return better
        return fix

    def is_due(self, follower: Follower, fix: Fix | None) -> bool:
        """After the cues have had their turn in this frame."""
        frame, landmarks = follower.frame, self.track.appearance.landmarks
        assert landmarks
        if self._request:
            return False
        if follower.is_stirred:
            self._stirred = frame.stamp
        if follower.is_still:
            share = landmarks.share * self.track.motion.kept
            is_unsure = share < _WHOLE and self._asked < self._stirred < frame.stamp - _SETTLED
            # The segmenter knows a thing that is half covered only if it has seen it being covered.
            is_fading = not frame.setting.metric and self.track.motion.kept < _FADED * self._kept
            if frame.setting.metric:
                self._note_covering(follower, fix)
            return is_unsure or is_fading or (self.track.shape.misfits == 1 and not self._failures)
        if self._failures:
            growth = 3.0 if self._has_stayed(follower) else 1.5  # covered where it rested
            wait = min(frame.interval * growth ** min(self._failures, 12) / 2, _LONGEST_WAIT)
            is_covered = self._has_stayed(follower) and self.track.presence.bare_since == math.inf
            wait = max(wait, _LONGEST_WAIT / 2) if is_covered and frame.setting.metric else wait
            if frame.stamp < self._asked + wait or (self._scene and self._scene.change(frame) < 1):
                return False
        if fix is None and self.track.presence.seen_at + 2 * _SETTLED < frame.stamp < self._asked + _SETTLED:
            return False
        if (
            fix
            and fix.visible > _CONFIRMED
            and frame.stamp < self._asked + 2 * _SETTLED
            and self._has_stayed(follower)
        ):
            return False  # something passes over it
        if fix is None or fix.visible < _DUE * self._support:
            return True
        return landmarks.novelty(fix.pose) > 1 or (
            fix.visible < POOR and frame.stamp > self._asked + _SETTLED / 2
        )

    def ask(
        self,
        follower: Follower,
        fix: Fix | None,
        others: Sequence[Track],
        worker: Worker,
        rng: np.random.Generator,
    ) -> None:
        track, frame = self.track, follower.frame
        guess = fix.pose if fix else follower.expected
        if not (question := Question.of(follower, fix, others)):
            return
        frame.pixels += len(frame.cameras) * math.prod(question.window[2:])
        self._asked = frame.stamp
        self._scene = Stillness(frame, [np.vstack([grid_over(question.window), grid_over(question.box)])])
        self._kept = track.motion.kept
        twin, support = copy(self), fix.visible if fix else 0.0
        twin.track = track.copied()
        self._request = request = _Request(
            frame,
            guess,
            support,
            self._has_stayed(follower),
            follower.is_still,
            follower.before,
            track.shape.revision,
            twin,
        )
        if fix and not follower.is_still:  # what is missing or still is nearly always a bystander
            self._coverings = []
        else:
            twin._coverings = []
        self._answer = worker.submit(
            lambda: twin._explained(request, seen, rng) if (seen := twin._look(question, frame)) else None
        )

    def collect(self, frame: Frame) -> KeyFrame | None:
        """Take the answer if it has come, and carry it forward to this frame."""
        track, request = self.track, self._request
        self.has_just_found = False
        if request is None or not self._answer.done():
            return None
        self._request, key = None, self._answer.result()
        if request.revision != track.shape.revision:
            return None
        if not key:
            self._failures += 1
            if (
                track.is_seen
                and track.motion.fix
                and track.motion.fix.visible < DOUBTFUL / len(frame.cameras)
            ):
                miss(track, frame, frame.rig_from_fixed @ track.motion.pose)
            return None
        self._failures, self._scene, self._kept, self.has_just_found = 0, None, 1.0, True
        renewed, self.known, self._support = (
            request.twin.track.appearance,
            request.twin.known,
            request.twin._support,
        )
        assert renewed.landmarks
        track.appearance.references = renewed.references
        track.appearance.take(renewed.landmarks)
        self._carry_forward(request, key.fix.pose, frame)
        return key

    def _look(self, question: Question, frame: Frame) -> Sighting | None:
        segment = question.answer(self.segmenter, self.known)
        if not segment and self._coverings:
            for earlier in self._coverings:
                frame.pixels += math.prod(earlier.window[2:])
                lesson = earlier.answer(self.segmenter, self.known)
                if lesson and share_in(lesson.mask, earlier.expected) > 1 - _UNEXPLAINED:
                    self.known = self.known.and_now(earlier.pair, lesson, False)
            segment = question.answer(self.segmenter, self.known)
        if not segment:
            return None
        seen = frame.pair, segment, self.segmenter, frame.setting.support, frame.dotted
        if question.is_missing or self.segmenter.is_given:
            return sighting_of(*seen, False)
        return left_sighting_of(*seen)  # the cues hold it, and know its range

    def _note_covering(self, follower: Follower, fix: Fix | None) -> None:
        """Most covered things never move, so the segmenter is shown these frames only if it then fails."""
        kept = self.track.motion.kept
        if kept * self.track.share_seen(fix) > _WHOLE:
            self._coverings = []
        elif len(self._coverings) < _MOST_COVERINGS and kept < _FADED ** (len(self._coverings) + 1):
            self._coverings = [*self._coverings, *filter(None, [Question.of(follower, fix, ())])]

    def _has_stayed(self, follower: Follower) -> bool:
        moved_by = math.dist(self.track.reported[:3, 3], self._rest.pose[:3, 3])
        return moved_by < 2 * follower.pixel

    def _explained(self, request: _Request, sighting: Sighting, rng: np.random.Generator) -> KeyFrame | None:
        track, frame = self.track, request.frame
        depth, is_video = sighting.depth or request.guess[2, 3], frame.interval < _VIDEO
        if (
            is_video
            and request.support > 0.5
            and abs(depth - request.guess[2, 3]) > 3 * track.shape.hints.radius
        ):
            return None  # the eyes were mismatched
        silhouette = silhouette_of(sighting, frame.cameras, depth)
        bundles = silhouette.first_look(rng)
        evidence = evidence_of([bundles], frame.eyes)
        expected = frame.mask_of(track.genes, request.guess)
        within = share_in(sighting.masks[0], grown(expected, 2))
        may_be_covered = request.has_stayed and frame.setting.metric and is_video
        placing = placed_on(
            Follower(track, frame),
            request.guess,
            (bool(request.support) or may_be_covered) and within > 0.93,
            silhouette,
            evidence,
            may_be_covered and request.is_still,
        )
        # What is suddenly much nearer, about where the thing was, covers it.
        nearer = (request.guess[2, 3] - placing.pose[2, 3]) / track.shape.hints.radius
        is_in_front = nearer > 1 if within > 0.5 else nearer > 2 and track.motion.footing is not None
        if frame.setting.metric and is_video and is_in_front and placing.support < DOUBTFUL:
            return None
        fix = fix_on(track.genes, placing.pose, evidence, silhouette.least_noise)
        fix.pose = placing.pose
        drawn = frame.mask_of(track.genes, fix.pose)
        beyond, shown = 1 - share_in(sighting.masks[0], drawn), share_in(drawn, sighting.masks[0])
        has_leapt = (
            not within or math.dist(fix.pose[:3, 3], request.guess[:3, 3]) > 3 * track.shape.hints.radius
        )
        if has_leapt and (beyond > _UNEXPLAINED or shown < _UNEXPLAINED) and frame.setting.metric:
            return None  # elsewhere, and of another size
        needed = TO_LEAVE if placing.pose is request.guess else _PLAINLY
        if may_be_covered and max(shown, placing.support * (placing.pose is not request.guess)) < needed:
            return None  # a glimpse fits anywhere, and what rests is likelier covered than moved
        if shown < _GLIMPSE and not frame.setting.metric:
            return None  # with no depth to check it, as likely a speck on the arm
        if beyond < _UNEXPLAINED:  # a mask that has swallowed a finger would go on doing so
            self.known = self.known.and_now(frame.pair, sighting.segment, beyond < 0.1 and shown > _WHOLE)
        elif beyond > 2 * _UNEXPLAINED:
            return None
        self._renew(frame, sighting, fix.pose, placing)
        return KeyFrame(frame, silhouette, bundles, fix)

    def _renew(self, frame: Frame, sighting: Sighting, pose: Array, placing: Placing | None = None) -> None:
        track = self.track
        share = share_in(frame.mask_of(track.genes, pose), sighting.masks[0])
        radius = track.shape.hints.radius * frame.cameras[0].focal / float(np.linalg.norm(pose[:3, 3]))
        appearance = track.appearance
        landmarks = landmarks_of(frame, sighting, track.genes, pose, radius, share, self.segmenter.is_given)
        if placing and not self.segmenter.is_given and sighting.depth is not None:
            landmarks = landmarks.in_both_eyes(track.genes, frame)
        if placing and placing.support > _CONFIRMED and placing.reference.novelty(pose) < 0.7:
            # They are free of drift, and of any finger that this mask has taken in.
            landmarks = landmarks.with_looks_of(placing.reference, sighting, frame)
        elif not placing or share > _WHOLE:
            appearance.references = [
                *appearance.references[:1],
                *appearance.references[1:][2 - _REFERENCES :],
                landmarks,
            ]
        appearance.take(landmarks)
        follower = Follower(track, frame)
        self._support = follower.look(pose, follower.narrow, stiffness=1e4).visible

    def _carry_forward(self, request: _Request, pose: Array, frame: Frame) -> None:
        motion, then = self.track.motion, request.frame
        found, (before, seen_at) = then.fixed_from_rig @ pose, request.before
        if then is not frame and request.support and self.track.is_seen:
            motion.pose = motion.pose @ inverse(request.guess) @ pose
        else:
            motion.pose = found
            if not np.allclose(pose, request.guess, atol=1e-4):
                is_next = 0 < then.stamp - seen_at < 1.5 * then.interval and self.track.presence.announced
                step = np.array(twist_between(before, found)[0])
                motion.velocity = [*(0.7 * step / then.interval).tolist(), *STILL[3:]] if is_next else STILL
                motion.surprise = 5.0
        motion.calm = motion.stillness = None
        if then is frame:
            follower = Follower(self.track, frame)
            follower.look_again(follower.narrow)
