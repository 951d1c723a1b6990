"""Preparing the segmenter."""

import os
import subprocess
import sys

import onnx
import pytest

from eea_perception.errors import InputError
from eea_perception.modeling.targets import Targets
from eea_perception.parameters import Parameters
from eea_perception.segmentation.model_files import WEIGHTS, prepared


def eea_model(folder, **environment):
    command = [sys.executable, "-c", "from eea_perception.cli.main import main; main()", "model", folder]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def offline(tmp_path):
    return {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}


def test_parallel_jobs_leave_one_whole_folder_that_then_needs_no_network(tmp_path):
    jobs = [eea_model(tmp_path / "model") for _ in range(2)]
    told = [job.communicate()[1] for job in jobs]
    assert [job.returncode for job in jobs] == [0, 0]
    assert len("".join(told).splitlines()) == 1, "only that it is being fetched"
    (ready,) = (path for path in (tmp_path / "model").iterdir() if path.is_dir())
    assert {path.name for path in ready.iterdir()} == {path.name for path in prepared().iterdir()}
    assert {entry.domain for path in ready.iterdir() for entry in onnx.load(path).opset_import} == {""}
    again = eea_model(tmp_path / "model", **offline(tmp_path))
    assert str(ready) in "".join(again.communicate())


def test_with_no_network_and_no_model_one_line_says_what_to_do(tmp_path):
    job = eea_model(tmp_path / "model", **offline(tmp_path))
    last = job.communicate()[1].splitlines()[-1]
    assert job.returncode and "eea model FOLDER" in last and "colour" in last


def test_half_a_download_is_refused_and_leaves_no_model(tmp_path):
    (tmp_path / WEIGHTS).write_bytes(b"half")
    with pytest.raises(InputError, match="damaged"):
        prepared(tmp_path)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_colours_dark_and_masks_need_no_model(tmp_path):
    Targets(Parameters(target=("red", "dark", "mask:folder"), model=str(tmp_path / "model")))
    assert not (tmp_path / "model").exists()
