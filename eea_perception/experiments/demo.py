"""The demo's footage."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from ..camera.rig import StereoPair

FPS = 30
_FIRST_STAMP = 1_750_000_000
# Shape, size, place and turn on the table; the label's name, ground and ink. The dumbbell never hides one.
_GROCERIES = (
    ("cylinder", (0.07, 0.07, 0.105), (-0.205, 0.03), 0.4, "PEAS", (0.15, 0.45, 0.25), (0.7, 0.85, 0.35)),
    ("box", (0.1, 0.05, 0.15), (0.285, 0.2), -0.1, "OATS", (0.16, 0.3, 0.6), (0.95, 0.8, 0.3)),
    ("box", (0.07, 0.045, 0.05), (0.165, -0.135), 0.2, "TEA", (0.2, 0.2, 0.24), (0.4, 0.8, 0.8)),
)


def demo_bag(folder: Path | str) -> Path:
    """`folder`/bag, which is filmed unless it is there. Its TF root is `world`."""
    bag = Path(folder) / "bag"
    if bag.exists():
        metadata = bag / "metadata.yaml"
        if not metadata.is_file() or b"%d" % (_FIRST_STAMP * 10**9) not in metadata.read_bytes():
            raise InputError(f"{bag} is not the demo's bag: move it away, or choose another folder with -o")
        return bag
    from tqdm import tqdm

    from .demo_arm import SECONDS
    from .filming_bag import write_bag

    try:
        bag.parent.mkdir(parents=True, exist_ok=True)
        # Moved into place when whole, so that an interrupted filming is never taken for the bag.
        with tempfile.TemporaryDirectory(prefix=".filming-", dir=folder) as scratch:
            pairs = tqdm(
                demo_pairs(),
                "Filming in pybullet",
                round(SECONDS * FPS),
                unit="frame",
                disable=None,
                leave=False,
            )
            write_bag(Path(scratch) / "bag", pairs).rename(bag)
    except OSError as error:
        raise InputError(f"cannot write {bag} ({error.strerror}): choose another folder with -o") from error
    return bag


def demo_pairs(fps: float = FPS) -> Iterator[StereoPair]:
    """A Panda lifts a red dumbbell, turns it and puts it down, among printed groceries."""
    import cv2
    import numpy as np

    from .demo_arm import SECONDS, LiftingArm
    from .filming import Studio
    from .filming_prints import label, overprint
    from .filming_scenes import look_at, solid

    arm, studio = LiftingArm(), Studio(pose=look_at((0.05, -0.56, 0.33), (0.03, 0, 0.11), 0.12), blur=0.6)
    cameras = [camera.moved(studio.pose) for camera in studio.rig.cameras]
    bystanders, prints = [], []
    for shape, size, place, turn, name, ground, ink in _GROCERIES:
        bystanders.append(solid(shape, size, (*place, size[2] / 2), (0, 0, turn), (0.95, 0.95, 0.95)))
        prints.append(label(bystanders[-1], name, ground, ink))
    # They stand still, so they are filmed white, through a slide of their labels that is made once.
    slides = [
        overprint(np.full((camera.height, camera.width, 3), 255, np.uint8), camera, bystanders, prints)
        for camera in cameras
    ]
    for frame in range(round(SECONDS * fps)):
        parts = [*arm.advance(frame / fps), *bystanders]
        images = studio.draw(parts)
        for image, camera, slide in zip(images, cameras, slides, strict=True):
            cv2.multiply(image, slide, image, 1 / 255)
            arm.paint(image, camera, studio.light, parts)
        yield studio.develop(_FIRST_STAMP + frame / fps, images)
