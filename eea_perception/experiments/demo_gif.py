"""The README's animation: python -m eea_perception.experiments.demo_gif docs/images/demo.gif"""

from __future__ import annotations

import math
from pathlib import Path

import click
import cv2

from ..camera.rig import pinhole_rig
from ..messages.overlay import write_label
from ..outputs.gif import write_gif
from ..outputs.simulation_gif import LIGHT
from ..outputs.video_out import Captions
from ..parameters import Parameters
from ..perception import Perception, Result
from ..readers.inputs import open_recording
from ..rendering.bullet import BulletRenderer
from ..scene.geometry import Array
from .demo import FPS, demo_bag
from .filming import TABLE
from .filming_scenes import look_at

_WIDTH, _HEIGHT, _EVERY = 360, 480, 2


@click.command()
@click.argument("gif", type=Path)
@click.option("--demo", type=Path, default="out/demo", help="The folder that holds, or gets, the demo's bag.")
def main(gif: Path, demo: Path) -> None:
    """Track the demo, and animate its overlay beside the evolved model."""
    parameters = Parameters()
    perception, captions, renderer, images = Perception(parameters), Captions(), BulletRenderer(), []
    with open_recording(demo_bag(demo), parameters) as pairs:
        for frame, result in enumerate(map(perception.update, pairs)):
            footage = captions.picture(result)
            if frame % _EVERY == 0:
                write_label(footage, "left camera; queried pixels in blue", (12, _HEIGHT - 12))
                images.append(cv2.hconcat([footage, _model(renderer, result, frame / FPS)]))
    gif.parent.mkdir(parents=True, exist_ok=True)
    write_gif(gif, images, FPS / _EVERY, tolerance=11)
    click.echo(f"Wrote {gif} ({gif.stat().st_size / 1e6:.2f} MB)")


def _model(renderer: BulletRenderer, result: Result, time: float) -> Array:
    """From a viewpoint that circles it; drawn at twice the size, for smooth edges."""
    angle = 0.4 - 0.25 * time
    pose = look_at((1.2 * math.sin(angle), -1.2 * math.cos(angle), 0.7), (0.07, 0.04, 0.07))
    camera = pinhole_rig(2 * _WIDTH, 2 * _HEIGHT, 1400).cameras[0].moved(pose)
    parts = [tracked.part for group in result.observation.groups for tracked in group.parts]
    image = renderer.picture(parts, camera, LIGHT, TABLE).colour
    image = cv2.resize(image, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
    write_label(image, "evolved model", (12, _HEIGHT - 12))
    return image


if __name__ == "__main__":
    main()
