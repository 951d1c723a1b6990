"""The segmenter's files: graphs from this package, joined once to weights from the hub or a folder."""

from __future__ import annotations

import hashlib
import logging
import tempfile
from pathlib import Path

from ..compiled import cache_folder
from ..errors import InputError
from ..scene.geometry import Array

REPOSITORY, REVISION = "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5"
WEIGHTS, WEIGHTS_SHA256 = (
    "model.safetensors",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
GRAPHS = sorted((Path(__file__).parent / "graphs").glob("*.onnx"))
_EIGHT_BIT = ("encoder", "recaller")  # the rest are quick anyway, and draw the outline

logger = logging.getLogger(__name__.partition(".")[0])


def prepared(folder: str | Path = "") -> Path:
    """The folder of runnable graphs within `folder`, or within the user's cache. It is made if need be."""
    home = Path(folder).expanduser() if folder else cache_folder()
    version = hashlib.sha256(b"".join(graph.read_bytes() for graph in GRAPHS)).hexdigest()[:12]
    ready = home / f"segmenter-{version}"
    if not ready.is_dir():
        from filelock import FileLock

        try:
            home.mkdir(parents=True, exist_ok=True)
            with FileLock(home / "segmenter.lock"):
                if not ready.is_dir():
                    _prepare(_weights(home), ready)
        except OSError as error:
            raise InputError(
                f"the segmenter cannot be prepared in {home} ({error.strerror}): set `model` to a folder "
                "that can be written, or that `eea model FOLDER` has filled"
            ) from error
    return ready


def _weights(home: Path) -> Path:
    path = home / WEIGHTS
    if not path.exists():
        from huggingface_hub import hf_hub_download

        logger.warning("Fetching the segmenter (%s, 156 MB), once. It is kept in %s", REPOSITORY, home)
        try:
            path = Path(hf_hub_download(REPOSITORY, WEIGHTS, revision=REVISION))
        except Exception as error:  # its kinds depend on the HTTP library of the day
            raise InputError(
                f"the segmenter is not on this machine and cannot be fetched ({type(error).__name__}): run "
                "`eea model FOLDER` where there is a network, copy FOLDER here and set `model` to it; or "
                "give a colour, dark or mask: as the target"
            ) from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != WEIGHTS_SHA256:
        raise InputError(
            f"{path.resolve()} is damaged, or is not the weights of {REPOSITORY}: "
            "delete it and run `eea model`"
        )
    return path


def _prepare(weights_file: Path, ready: Path) -> None:
    """The folder appears whole or not at all."""
    from safetensors.numpy import load_file
    from tqdm import tqdm

    weights = load_file(weights_file)
    with tempfile.TemporaryDirectory(dir=ready.parent) as scratch:
        folder = Path(scratch, ready.name)
        folder.mkdir()
        for graph in tqdm(GRAPHS, "Preparing the segmenter", leave=False, disable=None):
            _bind(graph, weights, folder / graph.name)
        folder.rename(ready)


def _bind(graph: Path, weights: dict[str, Array], path: Path) -> None:
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(graph)
    for value in [value for value in model.graph.input if value.name in weights]:
        model.graph.input.remove(value)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights[value.name], value.name))
    # The basic level folds the weights' transposes, and leaves a file that suits any processor.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath, options.log_severity_level = str(path), 3
    onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    # It names operator sets that it does not use, for which an older ONNX Runtime would refuse the file.
    folded = onnx.load(path)
    folded.ClearField("opset_import")
    folded.opset_import.extend(model.opset_import)
    onnx.helper.set_model_props(folded, {"onnx.quant.pre_process": "onnxruntime.quant"})  # as it now is
    onnx.save(folded, path)
    if graph.stem in _EIGHT_BIT:
        # Seven bits, since eight overflow on processors without VNNI.
        quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
