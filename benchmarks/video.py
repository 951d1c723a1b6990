"""A named thing in one camera's video, in CPU time on one core, beside SAM 2.1 as it is published.

python -m benchmarks.video [--published FRAMES] [VIDEO box:X,Y,W,H]...

With no video, it films a printed carton that is lifted. `--published` needs `pip install torch transformers`.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean, median

import click
import cv2

from eea_perception import Parameters, Perception, StereoPair
from eea_perception.readers.inputs import open_recording
from eea_perception.segmentation.model_files import REPOSITORY, REVISION
from eea_perception.segmentation.specs import read_spec

from .footage import rectangle_round
from .targets import CARTON, lift

MEMORY = 7  # frames that SAM 2.1 attends to


def tracked(pairs: Sequence[StereoPair], target: str) -> list[float]:
    """Seconds for each frame, the first model and key frames included."""
    perception, times = Perception(Parameters(target=(target,))), []
    for pair in pairs:
        start = time.process_time()
        perception.update(pair)
        times.append(time.process_time() - start)
    return times


def published(pairs: Sequence[StereoPair], target: str) -> list[float]:
    """Seconds for each frame once its memory is full, at its own 1024 px."""
    import torch
    from transformers import Sam2VideoModel
    from transformers.models.sam2_video.modeling_sam2_video import Sam2VideoInferenceSession

    torch.set_num_threads(1)
    model = Sam2VideoModel.from_pretrained(REPOSITORY, revision=REVISION).eval()
    side, (height, width) = model.config.image_size, pairs[0].images[0].shape[:2]
    session = Sam2VideoInferenceSession(video_height=height, video_width=width, dtype=torch.float32)
    x, y, across, down = read_spec(target).rectangle
    corners = torch.tensor([[[[x, y], [x + across, y + down]]]]) * side / torch.tensor((width, height))
    prompt = {"point_coords": corners, "point_labels": torch.tensor([[[2, 3]]])}
    session.add_point_inputs(session.obj_id_to_idx(1), 0, prompt)
    session.obj_with_new_inputs, times = [1], []
    for pair in pairs:
        start = time.process_time()
        levels = torch.from_numpy(cv2.resize(pair.images[0][..., ::-1], (side, side))) / 255
        levels = (levels - torch.tensor((0.485, 0.456, 0.406))) / torch.tensor((0.229, 0.224, 0.225))
        with torch.inference_mode():
            model(session, frame=levels.permute(2, 0, 1))
        times.append(time.process_time() - start)
    return times[MEMORY:]


@click.command(help=__doc__)
@click.option("--published", "frames", default=0, help="Of the first video, on which to time SAM 2.1.")
@click.argument("words", nargs=-1)
def main(frames: int, words: tuple[str, ...]) -> None:
    cv2.setNumThreads(1)
    clips = list(zip(words[::2], words[1::2], strict=True))
    carton = [replace(pair, depth=None) for pair in lift((640, 480), [], depth=True)]
    tracked(carton, box := rectangle_round([CARTON], carton[0]))  # loads the kernels and the network
    print("| Video | Frames | First frame, ms | Median, ms | Mean of all, ms |\n" + "|---" * 5 + "|")
    every, rival = list[float](), list[float]()
    for path, target in clips or [("", box)]:
        pairs = list(open_recording(path)) if path else carton
        every += (times := tracked(pairs, target))
        cells = (f"{1e3 * seconds:.1f}" for seconds in (times[0], median(times), mean(times)))
        print(f"| {path or 'A carton'} | {len(times)} | {' | '.join(cells)} |", flush=True)
        rival = rival or (published(pairs[: MEMORY + frames], target) if frames else [])
    print(f"\nA frame takes {1e3 * mean(every):.1f} ms on average")
    if rival:
        print(f"SAM 2.1 takes {mean(rival):.1f} s, which is {mean(rival) / mean(every):.0f} times as long")


if __name__ == "__main__":
    main()
