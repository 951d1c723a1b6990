"""Scripted episodes: filmed, put through the whole of perception, and compared with their script."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from eea_perception.camera.rig import Rig, StereoPair
from eea_perception.experiments.filming import Studio
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception
from eea_perception.scene.geometry import Array, transform
from eea_perception.scene.observation import Observation
from eea_perception.scene.parts import Part
from eea_perception.scene.structure import Event, Structure

MOTIONS = ("lift", "place", "drop", "slide")
Path = Callable[[float], Array]


@dataclass(frozen=True)
class Body:
    """`path` gives its pose by time, and `motions` are the events that it should raise, in order."""

    parts: Sequence[Part]
    path: Path
    motions: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # events that are true, but need not be told

    def at(self, time: float) -> list[Part]:
        pose = self.path(time)
        return [part.moved(pose) for part in self.parts]


@dataclass(frozen=True)
class Shoot:
    """How an episode is filmed. `camera` is where the rig starts."""

    rig: Rig
    camera: Array
    fps: float
    noise: float = 2.0
    light: tuple[float, float, float] = (0.35, 0.55, -0.76)
    seed: int = 0


@dataclass(frozen=True)
class Episode:
    bodies: Sequence[Body]
    seconds: float
    target: tuple[str, ...] = ("red",)
    hand: Callable[[float], list[Part]] = lambda time: []
    brightness: Callable[[float], float] = lambda time: 1.0
    sway: Path = lambda time: np.eye(4)  # the camera's motion, in its own frame
    stereo: bool = True
    tf: bool = True
    tf_delay: float = 0.0
    hand_eye: Array = field(default_factory=lambda: np.eye(4))  # the error in TF's last link


@dataclass
class Outcome:
    """What perception made of an episode, and for each event the number of the body that it was about."""

    episode: Episode
    shoot: Shoot
    events: list[tuple[int, Event]] = field(default_factory=list)
    structure: Structure = field(default_factory=Structure)  # the last
    errors: list[Array] = field(default_factory=list)  # of the parts' positions, in stated deviations

    def types(self, body: int, among: Sequence[str] = MOTIONS) -> tuple[str, ...]:
        among = [kind for kind in among if kind not in self.episode.bodies[body].optional]
        return tuple(event.type for about, event in self.events if about == body and event.type in among)

    def add(self, observation: Observation, structure: Structure, events: Iterable[Event]) -> None:
        episode, stamp = self.episode, observation.stamp
        table_from_fixed = self.shoot.camera @ episode.sway(stamp) @ np.linalg.inv(observation.camera_pose)
        found = {tracked.id: tracked for group in observation.groups for tracked in group.parts}
        for event in events:
            places = [found[number].part.position for number in event.parts if number in found]
            self.events.append(
                (self._body_at(transform(table_from_fixed, places), event) if places else -1, event)
            )
        self.structure = structure
        if episode.tf and not episode.tf_delay and observation.setting.metric:
            truth = np.array([part.position for body in episode.bodies for part in body.at(stamp)])
            for tracked in (
                t for group in observation.groups if group.presence == "seen" for t in group.parts
            ):
                error = min(tracked.part.position - truth, key=lambda step: step @ step)
                self.errors.append(error / tracked.position_std)

    def _body_at(self, places: Array, event: Event) -> int:
        """The nearest in direction from the camera, since one camera gives no range."""
        eye = (self.shoot.camera @ self.episode.sway(event.stamp))[:3, 3]
        centres = [
            np.mean([part.position for part in body.at(event.stamp)], 0) for body in self.episode.bodies
        ]
        sights = np.array(centres) - eye
        return int(np.argmax(sights @ (places.mean(0) - eye) / np.linalg.norm(sights, axis=1)))


def film(episode: Episode, shoot: Shoot) -> Iterator[StereoPair]:
    studio = Studio(
        shoot.rig if episode.stereo else Rig(shoot.rig.cameras[:1]),
        shoot.camera,
        anchor="world" if episode.tf else "camera",
        light=shoot.light,
        noise=shoot.noise,
        seed=shoot.seed,
    )
    for frame in range(round(episode.seconds * shoot.fps)):
        time = frame / shoot.fps
        parts = [part for body in episode.bodies for part in body.at(time)] + episode.hand(time)
        pair = studio.film(time, parts, shoot.camera @ episode.sway(time), episode.brightness(time))
        told = shoot.camera @ episode.sway(time - episode.tf_delay) @ episode.hand_eye
        yield replace(pair, pose=told) if episode.tf else pair


def play(episode: Episode, shoot: Shoot) -> Outcome:
    perception, outcome = Perception(Parameters(target=episode.target)), Outcome(episode, shoot)
    for pair in film(episode, shoot):
        result = perception.update(pair)
        outcome.add(result.observation, result.structure, result.events)
    return outcome
