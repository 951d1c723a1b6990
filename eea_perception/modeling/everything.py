"""The targets `auto` and `scene`: all that stands in the first frame, and whatever arrives later."""

from __future__ import annotations

from collections.abc import Sequence

from ..scene.geometry import Array
from ..segmentation.colour_table import ColourTable
from ..segmentation.network import network_in
from ..segmentation.segmenters import LearnedSegmenter
from ..segmentation.specs import Spec
from ..tracking.frame import Frame
from .metric_search import MetricSearch
from .one_camera_search import OneCameraSearch
from .prompts import Finding, Outlines, Prompt
from .surveyor import Surveyor


class EverythingPrompt(Prompt):
    """It leaves out what has one of the `named` colours."""

    segmenter: LearnedSegmenter
    longest_wait = 0.15

    def __init__(self, spec: Spec, model: str, named: Sequence[ColourTable]) -> None:
        super().__init__(spec)
        self.segmenter = LearnedSegmenter(network_in(model))
        surveyor = Surveyor(spec.text, self.segmenter, named)
        self._metric, self._one_camera = MetricSearch(surveyor), OneCameraSearch(surveyor)

    def _is_worth_a_look(self, frame: Frame, outlines: Outlines, is_met: bool) -> bool:
        return self._search_for(frame).is_worth_a_look(frame, outlines)

    def _look(self, frame: Frame, taken: Array) -> Sequence[Finding]:
        return self._search_for(frame).look(frame, taken)

    def _search_for(self, frame: Frame) -> MetricSearch | OneCameraSearch:
        return self._metric if frame.setting.metric else self._one_camera
