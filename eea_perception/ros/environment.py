"""Installed files, and the variables that set up DDS. Launch files import this, so it stays light."""

from __future__ import annotations

import os
import sys
from pathlib import Path

THREE_NODES = ("stereo_subscriber", "modeler", "motion_inference")
BAD_INPUT = 2  # the exit status of a node whose parameters or input cannot be used
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def shared_file(name: str) -> Path:
    """A file of config/, launch/ or rviz/: in the checkout, or under the prefix of colcon or pip."""
    _, _, checkout, *above = Path(__file__).resolve().parents
    folders = [checkout, *(prefix / "share" / "eea_perception" for prefix in above)]
    return next(folder / name for folder in folders if (folder / name).exists())


def use_dds_profile() -> None:
    """Give Fast DDS room for large images, unless the user has a profile."""
    if any(map(os.environ.get, _PROFILE_VARIABLES)) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return
    # Humble keeps to this host by adding a transport, and one of ours with no such limit would undo that.
    local = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    os.environ[_PROFILE_VARIABLES[0]] = str(shared_file(f"config/fastdds{'_local' * local}.xml"))


def local_environment() -> dict[str, str]:
    """Variables that keep DDS on this host, in a domain that is unlikely to be in use."""
    humble = os.environ.get("ROS_DISTRO") == "humble"
    return {
        "ROS_DOMAIN_ID": str(20 + os.getpid() % 80),
        "ROS_STATIC_PEERS": "",
        _PROFILE_VARIABLES[0]: str(shared_file("config/fastdds_local.xml")),
        **({"ROS_LOCALHOST_ONLY": "1"} if humble else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}),
    }


def node_command(executable: str, **parameters: object) -> list[str]:
    """What starts a node with this interpreter. Values go as text, which the node reads by their types."""
    quoted = {name: str(value).replace("'", "''") for name, value in parameters.items()}
    options = [word for name, text in quoted.items() for word in ("-p", f"{name}:='{text}'")]
    return [sys.executable, "-m", __package__, executable, "--ros-args", *options]
