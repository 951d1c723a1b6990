"""SAM 2.1 tiny in ONNX Runtime: a crop is encoded once, and then asked for masks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..scene.geometry import Array
from ..scene.observation import Rectangle
from .edges import has_dots, without_dots
from .masks import clipped, overlap, share_in, slices_of, tidied
from .model_files import prepared

SIZE = 224  # pixels: one whole window of the encoder's attention, so that none of its work is on padding
_FOR_SIZE = 0.22  # the quality that an answer may lack if it has e times the area
_CLEARLY = 0.2  # of merit
_MEAN, _SPREAD = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)  # of red, green and blue
_PADDING, _ON_THING, _FIRST_CORNER, _LAST_CORNER = -1, 1, 2, 3


class Cut(NamedTuple):
    """One of the network's answers to a prompt."""

    logits: Array  # over the crop, at a quarter of its size; positive on the thing
    quality: float  # the overlap with the true mask that the network expects
    pointer: Array  # what it takes the thing to be

    @property
    def clarity(self) -> float:
        """Its quality, less where the outline is vague."""
        return self.quality * overlap(self.logits > 2, self.logits > -2)

    @property
    def merit(self) -> float:
        """The network is surest of details, so size makes up for some doubt."""
        return self.quality + _FOR_SIZE * math.log(np.count_nonzero(self.logits > 0) + 1)


class Memory(NamedTuple):
    """A crop and its mask, as the network remembers them."""

    features: Array
    pointer: Array


class Network:
    """Each graph is loaded when it is first run. Runs release the interpreter lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sessions: dict[str, Any] = {}

    def run(self, graph: str, **inputs: Array) -> list[Array]:
        if graph not in self._sessions:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 3
            self._sessions[graph] = onnxruntime.InferenceSession(
                self._folder / f"{graph}.onnx", options, providers=["CPUExecutionProvider"]
            )
        return self._sessions[graph].run(None, inputs)


@cache
def network_in(folder: str) -> Network:
    """One for each process. An empty `folder` means the user's cache."""
    return Network(prepared(folder))


class Crop:
    """A window of an image, which may reach beyond its border, stretched to `size` and encoded."""

    def __init__(
        self, network: Network, image: Array, window: Rectangle, size: tuple[int, int] = (SIZE, SIZE)
    ) -> None:
        self.network, self.shape, self.window, self.size = network, image.shape[:2], window, size
        if has_dots(image):  # the network has not been taught to look past a projector's
            image = without_dots(image)[..., None]
        # Beyond the border lies the crop's mean colour, which continues no thing.
        self._picture = np.atleast_3d(_stretched(image, window, size, cv2.mean(image[slices_of(window)])))

    @cached_property
    def _features(self) -> dict[str, Array]:
        planes = ((self._picture[..., ::-1] - _MEAN) / _SPREAD).transpose(2, 0, 1)[None]
        encoded = self.network.run("encoder", image=np.ascontiguousarray(planes))
        return dict(zip(("fine", "middle", "coarse"), encoded, strict=True))

    def at_point(self, pixel: Array) -> list[Cut]:
        """Three things that a raw pixel may lie on: roughly a detail, a part and a whole."""
        return self._decode([pixel, pixel], [_ON_THING, _PADDING])[0][1:]

    def in_box(self, box: Rectangle) -> Cut:
        corners = np.array([box[:2], np.add(box[:2], box[2:]), box[:2]]) - 0.5
        first, *others = self._decode(corners, [_FIRST_CORNER, _LAST_CORNER, _PADDING])[0]
        # The first answer is meant for boxes, but now and then it is a shred of the thing, or the ground.
        within = np.zeros(first.logits.shape, bool)
        (left, top), (right, bottom) = (corners[:2] - self.window[:2]) / self.window[2:] * within.shape[::-1]
        within[max(int(top) - 1, 0) : int(bottom) + 3, max(int(left) - 1, 0) : int(right) + 3] = True
        if rivals := [cut for cut in others if share_in(cut.logits > 0, within) > 0.93]:
            rival = max(rivals, key=lambda cut: cut.merit)
            if rival.merit > first.merit + _CLEARLY or share_in(first.logits > 0, within) < 0.7:
                first = rival
        # The answers that agree on what is meant err differently about its outline.
        alike = [cut.logits for cut in others if overlap(cut.logits > 0, first.logits > 0) > 0.7]
        return first._replace(logits=sum(alike, first.logits))

    def recalled(self, memories: Sequence[Memory]) -> tuple[list[Cut], bool]:
        """What the remembered thing may be here, and whether it is here at all.

        The first memory is the prompted one, and the others follow from the latest back.
        """
        (coarse,) = self.network.run(
            "recaller",
            coarse=self._features["coarse"],
            memories=np.concatenate([memory.features for memory in memories]),
            pointers=np.array([memory.pointer for memory in memories]),
            ages=np.arange(len(memories)),
        )
        cuts, presence = self._decode(np.zeros((2, 2)), [_PADDING] * 2, coarse)
        return cuts[1:], presence > 0

    def memory_of(self, mask: Array, pointer: Array) -> Memory:
        small = _stretched(mask.view(np.uint8), self.window, self.size, 0).astype(np.float32)[None, None]
        return Memory(self.network.run("memoriser", coarse=self._features["coarse"], mask=small)[0], pointer)

    def mask_of(self, cut: Cut) -> Array:
        """At the image's own size."""
        held, mask = clipped(self.window, self.shape), np.zeros(self.shape, bool)
        inner = (held[0] - self.window[0], held[1] - self.window[1], *held[2:])
        logits = cv2.resize(cut.logits, self.window[2:], interpolation=cv2.INTER_CUBIC)
        mask[slices_of(held)] = tidied(logits[slices_of(inner)] > 0)
        return mask

    def _decode(self, pixels: Any, labels: list[int], coarse: Array | None = None) -> tuple[list[Cut], float]:
        points = (np.array(pixels, float) + 0.5 - self.window[:2]) / self.window[2:]
        masks, qualities, pointers, presence = self.network.run(
            "decoder",
            **self._features | ({} if coarse is None else {"coarse": coarse}),
            points=points[None].astype(np.float32),
            labels=np.array([labels], np.int64),
            unconditioned=np.array(coarse is None, np.float32),
        )
        return list(map(Cut, masks[0], qualities[0].tolist(), pointers[0])), presence.item()


def _stretched(image: Array, window: Rectangle, size: tuple[int, int], beyond: Any) -> Array:
    x, y, width, height = window
    left, top, across, down = held = clipped(window, image.shape)
    seen = image[slices_of(held)]
    margins = top - y, y + height - top - down, left - x, x + width - left - across
    padded = cv2.copyMakeBorder(seen, *margins, cv2.BORDER_CONSTANT, value=beyond)
    return cv2.resize(padded, size, interpolation=cv2.INTER_AREA if width > size[0] else cv2.INTER_CUBIC)
