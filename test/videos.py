"""Small videos and LeRobot data sets."""

import json
import os

import av
import cv2
import numpy as np

os.environ.setdefault("SVT_LOG", "0")
FRONT, WRIST = "observation.images.front", "observation.images.cam_wrist"


def write_video(path, frames, fps=10, codec="mpeg4", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as video:
        size = {"height": frames[0].shape[0], "width": frames[0].shape[1]}
        stream = video.add_stream(codec, fps, options=options, bit_rate=2_000_000 * (not options), **size)
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        video.mux(stream.encode(None))
    return path


def ball(frames=4):
    return [cv2.circle(np.full((96, 128, 3), 150, np.uint8), (64, 70), 12, (30, 30, 220), -1)] * frames


def write_parquet(path, rows):
    from arro3.core import Array, ChunkedArray, DataType, Field, Table, struct_array
    from arro3.io import write_parquet

    def column(values):
        if isinstance(values[0], bytes):
            images = Array(values, DataType.binary())
            return ChunkedArray(struct_array([images], fields=[Field("bytes", DataType.binary())]))
        return ChunkedArray(Array(np.array(values)))

    path.parent.mkdir(parents=True, exist_ok=True)
    table = Table.from_pydict({name: column([row[name] for row in rows]) for name in rows[0]})
    write_parquet(table, str(path), compression="snappy")


def write_data_set(root, episodes, version="v3.0", dtype="video", **encoding):
    """At 5 frames a second. Only the front camera has files, and its videos claim another rate in v2.1."""
    features = {WRIST: dtype, "observation.images.depth": dtype, FRONT: dtype, "action": "float32"}
    info = {"codebase_version": version, "fps": 5, "features": {n: {"dtype": t} for n, t in features.items()}}
    rows = [{"episode_index": n, "length": len(frames)} for n, frames in enumerate(episodes)]
    (root / "meta").mkdir(parents=True, exist_ok=True)
    if version == "v2.1":
        info["chunks_size"] = 2
        info["data_path"] = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
        info["video_path"] = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
        (root / "meta/episodes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        files = {f"chunk-00{n // 2}/{{}}episode_00000{n}": [n] for n in range(len(episodes))}
    else:
        info["data_path"] = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
        info["video_path"] = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
        for n, row in enumerate(rows):
            for group in ("data", f"videos/{FRONT}"):
                row |= {f"{group}/chunk_index": 0, f"{group}/file_index": 1}
            row[f"videos/{FRONT}/from_timestamp"] = sum(map(len, episodes[:n])) / 5
        write_parquet(root / "meta/episodes/chunk-000/file-000.parquet", rows)
        files = {"{}chunk-000/file-001": range(len(episodes))}
    (root / "meta/info.json").write_text(json.dumps(info))
    for name, numbers in files.items():
        held = [(n, frame) for n in numbers for frame in episodes[n]]
        if dtype == "video":
            path, fps = root / f"videos/{name.format(FRONT + '/')}.mp4", 30 if version == "v2.1" else 5
            write_video(path, [frame for _, frame in held], fps, **encoding)
        else:
            data = [
                {"episode_index": n, FRONT: cv2.imencode(".png", frame)[1].tobytes()} for n, frame in held
            ]
            write_parquet(root / f"data/{name.format('')}.parquet", data)
    return root
