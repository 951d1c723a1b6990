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


def demo_bag(folder: Path | str) -> Path:
    """`folder`/bag, which is filmed unless it is there. Its target is red, and its TF root is `world`."""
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
    """A Panda lifts a red dumbbell, turns it and puts it down, between two things of other colours."""
    from .demo_arm import SECONDS, LiftingArm
    from .filming import Studio
    from .filming_scenes import BLUE, GREEN, look_at, solid

    arm, studio = LiftingArm(), Studio(pose=look_at((0.05, -0.56, 0.33), (0.03, 0, 0.11), 0.12), blur=0.6)
    bystanders = [
        solid("cylinder", (0.06, 0.06, 0.12), (-0.22, 0.03, 0.06), colour=GREEN),
        solid("box", (0.09, 0.06, 0.05), (0.25, 0.2, 0.025), (0, 0, 0.6), BLUE),
    ]
    for frame in range(round(SECONDS * fps)):
        parts = [*arm.advance(frame / fps), *bystanders]
        images = studio.draw(parts)
        for image, camera in zip(images, studio.rig.cameras, strict=True):
            arm.paint(image, camera.moved(studio.pose), studio.light, parts)
        yield studio.develop(_FIRST_STAMP + frame / fps, images)
