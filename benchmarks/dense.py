"""Semi-global matching, a colour mask, and a box round each blob: python -m benchmarks.dense BAG"""

import sys
from pathlib import Path

import cv2
import numpy as np
from rosbags.highlevel import AnyReader

FOCAL, BASELINE = 600.0, 0.12  # of the benchmarks' 640x480 rig
_MATCHER = cv2.StereoSGBM.create(48, 96, 5, P1=200, P2=800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)


def red_boxes(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    """The least and greatest corner of each red thing, in the left camera's frame."""
    disparity = _MATCHER.compute(*(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (left, right))) / 16
    hue, saturation, _ = cv2.split(cv2.cvtColor(left, cv2.COLOR_BGR2HSV))
    count, labels = cv2.connectedComponents((((hue < 8) | (hue > 172)) & (saturation > 150)).view(np.uint8))
    boxes = []
    for label in np.flatnonzero(np.bincount(labels.ravel(), minlength=count) > 100)[1:]:
        rows, columns = np.nonzero((labels == label) & (disparity >= 48))
        if len(rows):
            offsets = [columns - left.shape[1] / 2, rows - left.shape[0] / 2, np.full(len(rows), FOCAL)]
            boxes.append(np.percentile(offsets * (BASELINE / disparity[rows, columns]), [1, 99], axis=1))
    return boxes


def main(bag: Path) -> None:
    with AnyReader([bag]) as reader:
        messages = reader.messages([c for c in reader.connections if c.topic.endswith("compressed")])
        images = (
            cv2.imdecode(reader.deserialize(raw, c.msgtype).data, cv2.IMREAD_COLOR) for c, _, raw in messages
        )
        for left, right in zip(images, images, strict=True):
            print([box.mean(0).round(4).tolist() for box in red_boxes(left, right)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
