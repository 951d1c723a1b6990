"""Installed files, and the variables that set up DDS. Launch files import this, so it stays light."""

from __future__ import annotations

import os
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

THREE_NODES = ("stereo_subscriber", "modeler", "motion_inference")
BAD_INPUT = 2  # the exit status of a node whose parameters or input cannot be used
_PARTICIPANTS = range(4, 28)  # discovery on one host asks the first 32
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def shared_file(name: str) -> Path:
    """A file of config/, launch/ or rviz/: in the checkout, or under the prefix of colcon or pip."""
    _, _, checkout, *above = Path(__file__).resolve().parents
    folders = [checkout, *(prefix / "share" / "eea_perception" for prefix in above)]
    return next(folder / name for folder in folders if (folder / name).exists())


def frame_prefix(name: str) -> str:
    """`tf_prefix` or a namespace, ready to go before a frame's name."""
    name = name.strip("/")
    return name if name[-1:] in ("", "_") else f"{name}/"


def dds_profile() -> Path | None:
    """The one of ours that gives Fast DDS room for large images; None if the user has their own."""
    if given := next(filter(None, map(os.environ.get, _PROFILE_VARIABLES)), ""):
        return Path(given) if Path(given).resolve().parent == shared_file("config") else None
    if Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return None
    # Humble keeps to this host by adding a transport, and one of ours with no such limit would undo that.
    local = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
    return shared_file(f"config/fastdds{'_local' * local}.xml")


def _profile_variable() -> str:
    """Kilted renamed it, and warns of the old name. Distributions are named in the order of the alphabet."""
    return _PROFILE_VARIABLES[os.environ.get("ROS_DISTRO", "") >= "kilted"]


@contextmanager
def dds_profile_in_force() -> Iterator[None]:
    """For as long as it takes to make the nodes, with a participant id, and so ports, chosen at random.

    Fast DDS would give a restarted process the ports of the one that was killed. Senders may go on writing to
    the dead one's shared memory under those numbers, and the new one then never hears them.
    """
    if (profile := dds_profile()) is None:
        yield
        return
    participant = f"<rtps><participantID>{random.choice(_PARTICIPANTS)}</participantID>"
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / profile.name
        copy.write_text(profile.read_text().replace("<rtps>", participant))
        os.environ[_profile_variable()] = str(copy)
        yield
    os.environ[_profile_variable()] = str(profile)


def local_environment() -> dict[str, str]:
    """Variables that keep DDS on this host, in a domain that is unlikely to be in use."""
    humble = os.environ.get("ROS_DISTRO") == "humble"
    return {
        "ROS_DOMAIN_ID": str(20 + os.getpid() % 80),
        "ROS_STATIC_PEERS": "",
        _profile_variable(): str(shared_file("config/fastdds_local.xml")),
        **({"ROS_LOCALHOST_ONLY": "1"} if humble else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}),
    }


def node_command(executable: str, **parameters: object) -> list[str]:
    """What starts a node with this interpreter. Values go as text, which the node reads by their types."""
    quoted = {name: str(value).replace("'", "''") for name, value in parameters.items()}
    options = [word for name, text in quoted.items() for word in ("-p", f"{name}:='{text}'")]
    return [sys.executable, "-m", __package__, executable, "--ros-args", *options]
