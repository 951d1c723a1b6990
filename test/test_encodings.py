import io

import cv2
import numpy as np
import pytest
from camera_messages import compressed, image, picture
from PIL import Image

from eea_perception.camera.encodings import ImageDecoder, decode_mask
from eea_perception.errors import InputError

BGR = picture(1)


def decode(message):
    pixels = ImageDecoder().decode(message)
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous and pixels.ndim == 3
    return pixels


@pytest.mark.parametrize("padding", [0, 1, 5])
@pytest.mark.parametrize("bits, big", [(8, False), (16, False), (16, True)])
@pytest.mark.parametrize("kind", ["mono", "bgr", "rgb", "bgra", "rgba"])
def test_every_layout_decodes_exactly(kind, bits, big, padding):
    expected = BGR[..., :1] if kind == "mono" else BGR
    sent = expected[..., ::-1] if kind.startswith("rgb") else expected
    sent = np.dstack([sent, np.full(BGR.shape[:2], 255, np.uint8)]) if kind.endswith("a") else sent
    sent = sent.astype(np.uint16) * 257 if bits == 16 else sent
    assert np.array_equal(decode(image(sent, f"{kind}{bits}", padding=padding, big=big)), expected)


def test_generic_types_are_grey_and_twelve_bits_keep_their_contrast():
    grey = BGR[..., :1]
    assert np.array_equal(decode(image(grey, "8UC1")), grey)
    assert np.array_equal(decode(image(grey.astype(np.uint16) << 4, "16UC1")), grey)


def test_a_dark_frame_is_not_brightened():
    decoder, bright = ImageDecoder(), BGR[..., :1].astype(np.uint16) << 4
    decoder.decode(image(bright, "mono16"))
    assert decoder.decode(image(bright >> 3, "mono16")).max() == 31


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_red_stays_red_in_every_bayer_pattern(pattern):
    cell = np.array([{"r": 200, "g": 60, "b": 20}[letter] for letter in pattern], np.uint8).reshape(2, 2)
    mosaic = np.tile(cell, (16, 16))
    for message in (
        image(mosaic, f"bayer_{pattern}8"),
        compressed(mosaic, f"bayer_{pattern}8; png compressed "),
    ):
        assert decode(message)[10, 10].tolist() == [20, 60, 200]


@pytest.mark.parametrize("name, luma", [("yuv422", 1), ("uyvy", 1), ("yuv422_yuy2", 0), ("yuyv", 0)])
def test_yuv_keeps_its_luminance(name, luma):
    packed = np.full((*BGR.shape[:2], 2), 128, np.uint8)
    packed[..., luma] = np.rint(16 + BGR[..., 0] / 255 * 219)
    assert np.abs(decode(image(packed, name)).astype(int) - BGR[..., :1]).max() <= 1


@pytest.mark.parametrize("padding, whole_step", [(0, False), (4, False), (0, True)])
@pytest.mark.parametrize("name", ["nv12", "nv21", "nv24"])
def test_planar_yuv_keeps_its_colours(name, padding, whole_step):
    luminance, colours = np.full((48, 64), 82), np.tile((240, 90) if name == "nv21" else (90, 240), (48, 64))
    luminance[:, 32:], colours[24:] = 235, 128  # red in the top left quarter, white in the bottom right
    if name != "nv24":
        colours = colours[::2, :64]
    planes = [
        np.pad(plane, ((0, 0), (0, padding * plane.shape[1] // 64))).ravel() for plane in (luminance, colours)
    ]
    message = image(BGR, name)
    message.data = np.concatenate(planes).astype(np.uint8)
    message.step = len(message.data) // 48 if whole_step else 64 + padding
    assert np.allclose(decode(message)[[0, 47], [0, 63]], [(0, 0, 255), (255, 255, 255)], atol=3)
    message.data = message.data[:4000]
    with pytest.raises(InputError, match="too few"):
        decode(message)


def test_hot_pixels_and_rows_of_data_do_not_rescale_ten_bits():
    decoder, wide = ImageDecoder(), BGR.astype(np.uint16) << 2
    wide[0], wide[1, 1], wide[20, 30] = 0xABCD, 0xFFFF, 0xFFFF
    pixels = decoder.decode(image(wide, "bgr16"))
    assert np.array_equal(pixels[21:], BGR[21:]) and pixels[20, 30].min() == 255


def test_exif_turns_a_file_but_not_a_message():
    exif, jpeg = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6  # a quarter turn
    Image.fromarray(BGR).save(jpeg, "JPEG", exif=exif)
    message = compressed(BGR, "jpeg")
    message.data = np.frombuffer(jpeg.getvalue(), np.uint8)
    assert decode(message).shape == (48, 64, 3) and decode_mask(message).shape == (48, 64)
    assert ImageDecoder().decode_file(message.data).shape == (64, 48, 3)


def test_compressed_formats_name_the_original_encoding_first():
    assert np.array_equal(decode(compressed(BGR, "rgb8; png compressed bgr8")), BGR)
    assert np.array_equal(decode(compressed(BGR[..., ::-1].copy(), "rgb8; png compressed rgb8")), BGR)
    assert decode(compressed(BGR[..., :1].copy(), "jpeg")).shape == (48, 64, 1)


@pytest.mark.parametrize(
    "change, words",
    [
        ({"encoding": "32FC1"}, "'32FC1' is not supported: use one of mono8.*yuyv"),
        ({"data": np.zeros(100, np.uint8)}, "100 bytes, too few"),
        ({"step": 10}, "step 10"),
        ({"width": 2**31, "height": 2**31}, "2147483648x2147483648 cannot be used"),
        ({"width": 0}, "0x48 cannot be used"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(change, words):
    message = image(BGR)
    vars(message).update(change)
    with pytest.raises(InputError, match=words):
        decode(message)


@pytest.mark.parametrize("length", [0, 30])
def test_a_damaged_file_is_refused(length):
    message = compressed(BGR)
    message.data = message.data[:length]
    with pytest.raises(InputError, match="damaged"):
        decode(message)


def test_masks_may_be_labels_or_jpeg():
    disc = cv2.circle(np.zeros((48, 64), np.uint8), (30, 20), 12, 255, -1)
    forms = [
        image(disc),
        image(disc // 255),
        image(disc.astype(np.uint16) // 85, "16UC1"),
        compressed(disc, "jpeg"),
    ]
    for message in forms:
        assert np.array_equal(decode_mask(message), disc)
