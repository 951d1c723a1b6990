import cv2
import numpy as np
import pytest
from known_results import CAMERA, known_result

from eea_perception.camera.rig import Camera, StereoPair, pinhole_rig
from eea_perception.experiments.filming_scenes import dumbbell, moved, solid
from eea_perception.messages.markers import StructureMarkers
from eea_perception.messages.overlay import QUERIED, draw_overlay, outlines
from eea_perception.messages.palette import colour_of
from eea_perception.outputs.video_out import VideoWriter
from eea_perception.parameters import Parameters
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.shade import bundle, cast
from eea_perception.rendering.window import pixels_in
from eea_perception.scene.observation import Insight
from eea_perception.scene.structure import Event


@pytest.mark.parametrize("shape", ["sphere", "capsule", "cylinder", "box"])
def test_an_outline_holds_the_pixels_of_its_part(shape):
    camera = Camera(320, 240, pinhole_rig(320, 240, 300).cameras[0].matrix, CAMERA, (-0.25, 0.08))
    part = solid(shape, (0.12, 0.12, 0.12 if shape == "sphere" else 0.25), (0.15, 0, 0.1), (0.9, 0.5, 0.2))
    pixels = pixels_in((slice(0, 240), slice(0, 320))).reshape(-1, 2)
    covered = pixels[cast(genes_of([part]), bundle(camera.centre, camera.rays(pixels))).index == 0]
    moments = cv2.moments(cv2.convexHull(np.concatenate(outlines(part, camera)).astype(np.float32)))
    assert moments["m00"] == pytest.approx(len(covered), rel=0.015)
    assert np.array((moments["m10"], moments["m01"])) / moments["m00"] == pytest.approx(
        covered.mean(0), abs=0.25
    )


def test_the_overlay_is_a_colour_copy_with_the_pixels_read():
    grey = np.full((120, 160, 1), 90, np.uint8)
    pair = StereoPair(0, (grey,), pinhole_rig(160, 120, 150), pose=CAMERA)
    around_the_camera = [solid("sphere", 3, (0, 0, 0)), solid("box", (0.1, 9, 0.1), (0.3, 0, 0))]
    result = known_result({1: dumbbell(), 2: around_the_camera, 3: moved(dumbbell(), (0, -5, 0))}, pair=pair)
    image = draw_overlay(pair, result.observation, result.insight, result.structure)
    assert (image.shape, tuple(image[30, 20])) == ((120, 160, 3), QUERIED)
    assert (image[..., 2] > 200).sum() > 50
    assert (grey == 90).all()


def test_a_small_outline_keeps_its_object_s_colour_under_a_crowd_of_pixels_as_in_rviz():
    result = known_result({7: [solid("sphere", 0.05, (0, 0, 0.06))]}, states={7: "lifted"})
    crowded = Insight((np.mgrid[65:95, 45:75].reshape(2, -1).T.astype(float),))
    image = draw_overlay(result.pair, result.observation, crowded, result.structure)
    x, y = (
        np.rint(outlines(result.observation.groups[0].parts[0].part, result.pair.cameras[0])[0]).astype(int).T
    )
    assert (np.abs(image[y, x, ::-1].astype(int) - colour_of(7)).max(1) < 30).mean() > 0.7
    label = next(iter(StructureMarkers().draw(result.observation, result.structure)))
    assert 255 * np.array(label.colour[:3]) == pytest.approx(colour_of(7))


@pytest.mark.parametrize("frames", [1, 12])
def test_the_video_has_every_frame_at_the_footage_s_rate(tmp_path, frames):
    writer = VideoWriter(tmp_path, Parameters())
    for n in range(frames):
        writer.add(known_result({1: dumbbell()}, 2 * n, events=[Event("lift", n, n / 15, 0, 1, (10,))]))
    writer.close()
    video = cv2.VideoCapture(str(tmp_path / "overlay.mp4"))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == frames
    assert video.get(cv2.CAP_PROP_FPS) == pytest.approx(15 if frames > 1 else 30)
    assert video.read()[1].shape == (480, 640, 3)
