import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import eea_perception
from eea_perception.messages.records import event_line
from eea_perception.ros.environment import local_environment
from eea_perception.scene.structure import Event

EXAMPLES = Path(__file__).parents[1] / "examples"
PUBLISHER = """
import sys, time, rclpy
from std_msgs.msg import String
rclpy.init()
node = rclpy.create_node("events")
publisher = node.create_publisher(String, "/eea/events", 10)
while not publisher.get_subscription_count():
    time.sleep(0.05)
for line in sys.argv[1:]:
    publisher.publish(String(data=line))
publisher.wait_for_all_acked()
time.sleep(0.5)  # for the other node's callback
"""


def test_every_public_name_is_there():
    for name in eea_perception.__all__:
        assert getattr(eea_perception, name).__name__ == name
    assert not hasattr(eea_perception, "Modeller")


def test_importing_the_package_loads_no_library():
    code = "import sys, eea_perception; sys.exit(any(m in sys.modules for m in ('numpy', 'numba', 'cv2')))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_example_models_a_pair_of_arrays(capsys):
    runpy.run_path(str(EXAMPLES / "model_a_pair.py"))
    *parts, urdf = capsys.readouterr().out.splitlines()
    assert len(parts) == 3
    assert sum(line.startswith("sphere") for line in parts) == 2
    assert urdf.startswith("object_1 is a URDF")


def test_the_example_node_reacts_to_a_lift():
    pytest.importorskip("rclpy")
    lines = [
        event_line(Event(kind, 31, 9.25, 9.0, 1, (1, 2), name="cup")).decode() for kind in ("slide", "lift")
    ]
    environment = os.environ | local_environment()
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "react_to_lift.py"], env=environment, stderr=subprocess.PIPE, text=True
    ) as node:
        try:
            subprocess.run([sys.executable, "-c", PUBLISHER, *lines], env=environment, timeout=60, check=True)
        finally:
            node.send_signal(signal.SIGINT)
        said = node.communicate(timeout=20)[1]
    assert (node.returncode, said.count("was lifted")) == (0, 1)
    assert "cup was lifted 0.25 s ago" in said


def test_an_interrupt_within_a_kernel_is_an_interrupt(monkeypatch):
    def interrupted(pair):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    perception = eea_perception.Perception(eea_perception.Parameters(target="red"))
    monkeypatch.setattr(perception.modeler, "update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        perception.update(None)
