"""Image messages and files as uint8 arrays: (height, width, 3) as blue, green, red, or (height, width, 1)."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..errors import InputError
from ..scene.geometry import Array

SHORTEST_SIDE, LONGEST_SIDE, MOST_PIXELS = 16, 16_384, 64_000_000


class _Layout(NamedTuple):
    channels: int
    depth: int  # bytes a channel
    to_bgr: int | None = None
    kind: str = "u"


def _layouts() -> dict[str, _Layout]:
    kinds = {
        "mono": (1, None),
        "bgr": (3, None),
        "rgb": (3, cv2.COLOR_RGB2BGR),
        "bgra": (4, cv2.COLOR_BGRA2BGR),
        "rgba": (4, cv2.COLOR_RGBA2BGR),
        # ROS names a pattern by its first row, OpenCV by its second row from the second column.
        "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
        "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
        "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
        "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
    }
    layouts: dict[str, _Layout] = {}
    for bits in (8, 16):
        layouts |= {f"{kind}{bits}": _Layout(count, bits // 8, code) for kind, (count, code) in kinds.items()}
        layouts |= {f"{bits}uc{kinds[kind][0]}": layouts[f"{kind}{bits}"] for kind in ("mono", "bgr", "bgra")}
    layouts |= dict.fromkeys(("yuv422", "uyvy"), _Layout(2, 1, cv2.COLOR_YUV2BGR_UYVY))
    return layouts | dict.fromkeys(("yuv422_yuy2", "yuyv"), _Layout(2, 1, cv2.COLOR_YUV2BGR_YUY2))


_LAYOUTS = _layouts()
# A plane of luminance and then one of colours, with the rows of both for each two of the picture.
_PLANAR = {
    "nv12": (3, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (3, cv2.COLOR_YUV2BGR_NV21),
    "nv24": (6, cv2.COLOR_YUV2BGR_NV12),
}
_NEIGHBOURS = np.array([[1, 0, 1], [0, 0, 0], [1, 0, 1]], np.uint8)  # of one colour in a Bayer pattern too
_DEPTH_LAYOUTS = {"16uc1": _Layout(1, 2), "mono16": _Layout(1, 2), "32fc1": _Layout(1, 4, kind="f")}


class ImageDecoder:
    """Keep one for a rig. It learns how many of 16 bits the sensor fills, so that brightness is steady."""

    def __init__(self) -> None:
        self._bits = 8

    def decode(self, message: Any) -> Array:
        """Of an Image or CompressedImage. The result may share the message's memory."""
        return self._finish(*_pixels(message))

    def decode_file(self, data: Any) -> Array:
        """Of the bytes of a JPEG, PNG or other image file."""
        return self._finish(decompress(data), None)

    def _finish(self, pixels: Array, to_bgr: int | None) -> Array:
        if pixels.itemsize == 2:
            pixels = pixels.astype(np.uint16)
            # A hot pixel, or a row of the sensor's own data, says nothing of its range.
            patches = cv2.erode(pixels, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT, borderValue=(0, 0, 0, 0))
            bits = int(np.atleast_3d(patches)[..., :3].max()).bit_length()
            self._bits = max(self._bits, bits + bits % 2)
            pixels = np.minimum(pixels >> (self._bits - 8), 255).astype(np.uint8)
        pixels = np.ascontiguousarray(pixels)
        return pixels if to_bgr is None else cv2.cvtColor(pixels, to_bgr)


def decode_depth(message: Any) -> Array:
    """Of an Image or CompressedImage: (height, width), uint16 in millimetres or float32 in metres."""
    if hasattr(message, "encoding"):
        if (layout := _DEPTH_LAYOUTS.get(message.encoding.lower())) is None:
            raise InputError(f"the depth images are {message.encoding}: give a topic of 16UC1 or 32FC1")
        depth, units = _readings(_rows(message, layout)), getattr(message, "depth_units", 0)  # a RealSense's
        return (
            depth * np.float32(units) if units > 0 and not math.isclose(units, 1e-3, rel_tol=1e-4) else depth
        )
    form, data = message.format.lower(), np.frombuffer(message.data, np.uint8)
    if "compresseddepth" not in form:
        return decode_depth_file(data)
    if "rvl" in form:
        raise InputError("the depth images are compressed by RVL: set the publisher's `format` to png")
    stored = decode_depth_file(data[12:])  # after a format number and two floats
    if not form.startswith("32f"):
        return stored
    scale, offset = data[4:12].view("<f4")  # of the inverse depth
    with np.errstate(all="ignore"):
        return _readings(np.where(stored, scale / (stored - offset), np.float32(0)))


def decode_depth_file(data: Any) -> Array:
    """Of the bytes of an image file."""
    pixels = decompress(data, kinds="uf")
    if pixels.shape[2] > 1 or pixels.dtype not in (np.uint16, np.float32):
        raise InputError("a picture is not depth: give one channel of 16-bit millimetres, as a PNG holds")
    return _readings(pixels)


def _readings(pixels: Array) -> Array:
    """With 0 wherever there is none: ROS also has infinities, for too near and too far."""
    depth = pixels.reshape(pixels.shape[:2])
    if depth.dtype.kind == "u":
        return depth.astype(np.uint16, copy=False)
    return np.where((depth > 0) & (depth < np.inf), depth, 0).astype(np.float32, copy=False)


def decode_mask(message: Any) -> Array:
    """Of an Image or CompressedImage."""
    return mask_of(_pixels(message)[0])


def mask_of(pixels: Array) -> Array:
    """255 on the object and 0 outside it, from labels, colours or a mask that JPEG has blurred."""
    level = pixels[..., :3].max(axis=2)
    blurred = level.max() == 255 and np.count_nonzero(np.bincount(level.ravel())[240:255]) > 3
    return (level > (127 if blurred else 0)).astype(np.uint8) * np.uint8(255)


def encoding_of(pixels: Array) -> str:
    """Of an image or the depth of a StereoPair, or a mask."""
    if pixels.itemsize > 1:
        return "32FC1" if pixels.dtype.kind == "f" else "16UC1"
    return "bgr8" if pixels.shape[2:] == (3,) else "mono8"


def check_size(width: int, height: int) -> None:
    if (
        min(width, height) < SHORTEST_SIDE
        or max(width, height) > LONGEST_SIDE
        or width * height > MOST_PIXELS
    ):
        raise InputError(
            f"an image of {width}x{height} cannot be used: sides must be {SHORTEST_SIDE} to {LONGEST_SIDE} "
            f"pixels, and the whole at most {MOST_PIXELS // 10**6} megapixels"
        )


def decompress(data: Any, kinds: str = "u", as_stored: bool = False) -> Array:
    """An image file's pixels (height, width, 1 or 3), in 8 or 16 bits; turned by EXIF unless `as_stored`."""
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION * as_stored
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None or pixels.dtype.kind not in kinds:
        raise InputError("an image is damaged, too large, or not an 8 or 16 bit JPEG, PNG or the like")
    check_size(pixels.shape[1], pixels.shape[0])
    return np.atleast_3d(pixels)


def _pixels(message: Any) -> tuple[Array, int | None]:
    """The pixels as they were sent, and the conversion that they need."""
    if hasattr(message, "encoding"):
        return _unpack(message)
    # The format is "ORIGINAL ENCODING; CODEC compressed ENCODING IN THE FILE", or only the codec.
    original, _, stored = message.format.lower().partition(";")
    if "compresseddepth" in stored:
        raise InputError("the images hold depth, not a picture: use the camera's colour or grey topic")
    pixels = decompress(message.data, as_stored=True)  # camera_info describes the sensor's rows
    if pixels.shape[2] == 1:
        return pixels, _LAYOUTS[original].to_bgr if original.startswith(
            "bayer"
        ) and original in _LAYOUTS else None
    return pixels, cv2.COLOR_RGB2BGR if "compressed rgb" in stored else None


def _unpack(message: Any) -> tuple[Array, int | None]:
    if message.encoding.lower() in _PLANAR:
        return _planes(message), None
    if (layout := _LAYOUTS.get(message.encoding.lower())) is None:
        supported = ", ".join(name.replace("uc", "UC") for name in (*_LAYOUTS, *_PLANAR))
        raise InputError(f"the image encoding {message.encoding!r} is not supported: use one of {supported}")
    return _rows(message, layout), layout.to_bgr


def _planes(message: Any) -> Array:
    (per_two, to_bgr), width, height = _PLANAR[message.encoding.lower()], message.width, message.height
    check_size(width, height)
    data, rows = np.frombuffer(message.data, np.uint8), height * per_two // 2
    step = min(message.step or width, len(data) // rows)  # some drivers count both planes in theirs
    if step < width or width % 2 or height % 2:
        raise InputError(
            f"a {width}x{height} {message.encoding} image has {len(data)} bytes, too few for its planes, or "
            "an odd side: check the camera driver"
        )
    luminance, colours = np.split(data[: rows * step], [height * step])
    colours = colours.reshape(height // 2, -1)  # of nv24, the first of each two rows and columns is taken
    colours = (
        colours[:, : 2 * width].reshape(-1, width // 2, 4)[..., :2] if per_two == 6 else colours[:, :width]
    )
    planes = np.vstack([luminance.reshape(height, step)[:, :width], colours.reshape(-1, width)])
    return cv2.cvtColor(planes, to_bgr)


def _rows(message: Any, layout: _Layout) -> Array:
    width, height = message.width, message.height
    check_size(width, height)
    if layout.channels == 2 and width % 2:
        raise InputError(
            f"a {message.encoding} image cannot have the odd width {width}: check the camera driver"
        )
    data, row = np.frombuffer(message.data, np.uint8), width * layout.channels * layout.depth
    step = message.step or row
    if step < row or len(data) < step * height:
        raise InputError(
            f"a {width}x{height} {message.encoding} image with step {step} has {len(data)} bytes, too few "
            f"for {height} rows of {max(row, step)}: check the camera driver"
        )
    rows = np.ascontiguousarray(data[: step * height].reshape(height, step)[:, :row])
    pixels = rows.view(f"{'>' if message.is_bigendian else '<'}{layout.kind}{layout.depth}")
    return pixels.reshape(height, width, layout.channels)
