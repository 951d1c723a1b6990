"""Small camera messages and bags, for the tests of inputs."""

import av
import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from eea_perception.readers.bag import message_types

STORE = get_typestore(Stores.ROS2_JAZZY)
WIDTH, HEIGHT, FOCAL, BASELINE = 64, 48, 60.0, 0.1
K = np.array([[FOCAL, 0, 31.5], [0, FOCAL, 23.5], [0, 0, 1]])
LEVEL = (-0.5, 0.5, -0.5, 0.5)  # an optical frame within a body frame
LEFT, RIGHT = "/stereo/left/image_raw", "/stereo/right/image_raw"


def make(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(stamp=0.0, frame="optical"):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(round(stamp * 1e9), 10**9)), frame)


def picture(level=0, channels=3):
    """Its first value tells it from others."""
    pixels = np.random.default_rng(level).integers(0, 256, (HEIGHT, WIDTH, channels), np.uint8)
    pixels[0, 0] = level
    return pixels


def image(pixels, encoding=None, stamp=0.0, padding=0, big=False):
    height, width, channels = np.atleast_3d(pixels).shape
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big else "<")).reshape(height, -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    encoding = encoding or {1: "mono8", 3: "bgr8"}[channels]
    return make("sensor_msgs/Image", header(stamp), height, width, encoding, big, rows.shape[1], rows.ravel())


def compressed(pixels, form="png", stamp=0.0):
    data = cv2.imencode(".jpg" if "jpeg" in form else ".png", pixels)[1].ravel()
    return make("sensor_msgs/CompressedImage", header(stamp), form, data)


def encoded(form, frames, reordered=False):
    """Number and bytes of each frame as it is sent. Frame n holds 10 n, and each eighth is a key frame."""
    name = f"x{form[1:]}"
    codec = av.CodecContext.create(f"lib{name}", "w")
    codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
    settings = f"keyint=8:scenecut=0:bframes={2 * reordered}:qp=4:repeat-headers=1"
    codec.options = {f"{name}-params": settings + (":b-adapt=0" if form == "h264" else ":log-level=none")}
    packets = []
    for n in range(frames):
        frame = av.VideoFrame.from_ndarray(np.full((HEIGHT, WIDTH, 3), 10 * n, np.uint8), "bgr24")
        frame.pts = n
        packets += codec.encode(frame)
    return [(packet.pts, bytes(packet)) for packet in packets + codec.encode(None)]


def info(
    tx=0.0, k=K, p=K, d=(), r=None, model="plumb_bob", binning=0, roi=(0, 0, 0, 0), size=(WIDTH, HEIGHT)
):
    x, y, width, height = roi
    matrices = (d, k, np.eye(3) if r is None else r, np.column_stack([p, (tx, 0, 0)]))
    region = make("sensor_msgs/RegionOfInterest", x, y, height, width, False)
    arrays = (np.array(matrix, float).ravel() for matrix in matrices)
    return make(
        "sensor_msgs/CameraInfo", header(), size[1], size[0], model, *arrays, binning, binning, region
    )


def right_info(**fields):
    return info(-FOCAL * BASELINE, **fields)


def tf(parent, child, stamp=0.0, position=(0, 0, 0), turn=(0, 0, 0, 1)):
    move = make("geometry_msgs/Vector3", *map(float, position))
    pose = make("geometry_msgs/Transform", move, make("geometry_msgs/Quaternion", *map(float, turn)))
    return make(
        "tf2_msgs/TFMessage", [make("geometry_msgs/TransformStamped", header(stamp, parent), child, pose)]
    )


def stereo(frames=10, left=LEFT, right=RIGHT, skew=0.002, channels=3, form=image):
    """Topic, time and message; at 10 frames a second from 100 s, with camera_info once."""
    folders = [topic.removesuffix("/compressed").rpartition("/")[0] for topic in (left, right)]
    entries = [(f"{folders[0]}/camera_info", 100, info()), (f"{folders[1]}/camera_info", 100, right_info())]
    for n in range(frames):
        for topic, stamp in ((left, 100 + n / 10), (right, 100 + n / 10 + skew)):
            entries.append((topic, stamp, form(picture(n, channels), stamp=stamp)))
    return entries


def write_bag(path, entries, storage="MCAP", compression=None):
    """A message may be given as its type and bytes. A path that ends in .bag makes a ROS 1 bag."""
    ros1 = path.suffix == ".bag"
    store = message_types(True) if ros1 else STORE
    bag = (
        rosbag1.Writer(path)
        if ros1
        else rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    )
    if ros1:
        bag.chunk_threshold = 20_000
        if compression:
            bag.set_compression(bag.CompressionFormat[compression])
    elif compression:
        bag.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with bag:
        for topic, time, message in sorted(entries, key=lambda entry: entry[1]):
            if isinstance(message, tuple):
                kind, data = message
            else:
                kind = message.__msgtype__
                data = STORE.serialize_cdr(message, kind)
                data = STORE.cdr_to_ros1(data, kind) if ros1 else data
            if topic not in connections:
                known = (
                    {"typestore": store}
                    if kind in store.types
                    else {"msgdef": "what is ??", "rihs01": "RIHS01_0"}
                )
                connections[topic] = bag.add_connection(topic, kind, **known)
            bag.write(connections[topic], round(time * 1e9), data)
    return path


def ros_yaml(tx=0.0, size=(WIDTH, HEIGHT), k=K):
    matrices = {
        "camera_matrix": k,
        "distortion_coefficients": np.zeros((1, 5)),
        "rectification_matrix": np.eye(3),
        "projection_matrix": np.column_stack([k, (tx, 0, 0)]),
    }
    text = f"image_width: {size[0]}\nimage_height: {size[1]}\ndistortion_model: plumb_bob\n"
    for name, matrix in matrices.items():
        text += (
            f"{name}:\n  rows: {len(matrix)}\n  cols: {matrix.shape[1]}\n  data: {matrix.ravel().tolist()}\n"
        )
    return text
