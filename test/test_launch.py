"""The launch files, under a real `ros2 launch`, once the package is built and sourced."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

pytest.importorskip("launch_ros", reason="launch_ros is not among the wheels of ROS on PyPI")

import camera_messages
from ament_index_python import get_packages_with_prefixes
from live_tools import Driver, session
from planner import Planner
from robots import URDF, arm_bag

from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import solid
from eea_perception.messages import topics
from eea_perception.ros.environment import shared_file

pytestmark = pytest.mark.skipif(
    not shutil.which("ros2") or "eea_perception" not in get_packages_with_prefixes(),
    reason="the package is not built with colcon and sourced",
)
BALL = [solid("sphere", 0.08, (0, 0, 0.04))]


@contextmanager
def launched(folder, *arguments):
    log = folder / "launch.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            ["ros2", "launch", "eea_perception", *arguments], stdout=output, stderr=output
        )
    process.log = log
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(30)
        print(log.read_text())


def is_clean(launch, processes):
    """launch exits 0 when its nodes die, so only its log tells."""
    log = launch.log.read_text()
    return log.count("process has finished cleanly") == processes and "Traceback" not in log


@pytest.mark.parametrize(("separate", "processes"), [("false", 1), ("true", 3)])
def test_robot(tmp_path, separate, processes):
    studio, stamps = Studio(), iter(range(1, 10**6))
    arguments = ("robot.launch.py", "params:=zed", "target:=#cc1a1a", f"separate:={separate}")
    with session() as live, launched(tmp_path, *arguments) as launch:
        structures, sides = (
            live.record(topics.STRUCTURE),
            [f"/zed/zed_node/{side}/color/rect" for side in ("left", "right")],
        )
        driver = Driver(
            live, images=[f"{side}/image" for side in sides], infos=[f"{side}/camera_info" for side in sides]
        )

        def film():
            assert launch.poll() is None
            driver.send(studio.film(next(stamps) / 10, BALL))
            live.spin(0.1)

        live.until(lambda: structures and json.loads(structures[-1].data)["parts"], 180, film)
        assert json.loads(structures[-1].data)["objects"][0]["target"] == "#cc1a1a"
    assert is_clean(launch, processes)


def test_replay_of_one_camera_ends_by_itself(tmp_path):
    studio = Studio()
    bag = write_bag(tmp_path / "my bag", (studio.film(5 + n / 30, BALL) for n in range(10)))
    with launched(tmp_path, "replay.launch.py", f"bag:={bag}", "right:=none", "target:=red") as launch:
        launch.wait(180)
    assert is_clean(launch, 4) and "appear: object 1" in launch.log.read_text()


def test_two_replays_at_once_keep_to_their_namespaces(tmp_path):
    pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")
    studio, common = Studio(), ("replay.launch.py", "target:=red", "use_sim_time:=true", "moveit:=true")
    balls = {"a": BALL, "b": [solid("sphere", 0.08, (x, 0, 0.04)) for x in (0.1, -0.2)]}
    with session() as live, ExitStack() as stack:
        frames, planner, launches = live.record(topics.TF), Planner(live), []
        for name, parts in balls.items():
            (folder := tmp_path / name).mkdir()
            bag = write_bag(folder / "bag", (studio.film(5 + n / 10, parts) for n in range(10)))
            own = (f"bag:={bag}", f"namespace:={name}", "workspace:=-0.1,-1,-1,1,1,1", "support_margin:=0")
            launches.append(stack.enter_context(launched(folder, *common, *own)))
        live.until(lambda: all(launch.poll() is not None for launch in launches), 240)
    assert all(is_clean(launch, 5) and "unanswered" not in launch.log.read_text() for launch in launches)
    places = {
        t.child_frame_id: t.transform.translation.x
        for tf in frames
        for t in tf.transforms
        if "object" in t.child_frame_id
    }
    assert places == pytest.approx({"a/eea_object_1": 0, "b/eea_object_1": 0.1}, abs=0.004)
    assert planner.world.keys() == places.keys()


def test_replay_takes_the_robot_to_the_modeler(tmp_path):
    urdf = URDF.replace("link_7.obj", "gone.obj").replace("link_7.stl", "gone.stl")
    bag = camera_messages.write_bag(tmp_path / "bag", arm_bag(joints=True, urdf=urdf, masks=["/hands"]))
    arguments = (f"bag:={bag}", "target:=red", "ignore_mask:=/hands", "robot_margin:=0.02")
    with launched(tmp_path, "replay.launch.py", *arguments) as launch:
        launch.wait(180)
    log = launch.log.read_text()
    assert is_clean(launch, 4) and "unanswered" not in log
    assert [line for line in log.splitlines() if line.startswith("[modeler") and "gone.obj" in line]


def test_demo(tmp_path):
    with launched(tmp_path, "demo.launch.py", f"out:={tmp_path}") as launch:
        launch.wait(240)
    assert is_clean(launch, 5) and launch.log.read_text().count("]: lift: object") == 1


@pytest.mark.parametrize("argument", ["params:={}", "targte:=red"])
def test_a_refused_parameter_ends_the_launch_instead_of_respawning(tmp_path, argument):
    (tmp_path / "mine.yaml").write_text("targte: red\n")
    with launched(tmp_path, "robot.launch.py", argument.format(tmp_path / "mine.yaml")) as launch:
        launch.wait(60)
    assert launch.log.read_text().count("the nearest is `target`") == 1


def test_loading_them_leaves_opencv_and_qt_alone():
    check = """
import os, runpy, sys
before = dict(os.environ)
for path in sys.argv[1:]:
    runpy.run_path(path)["generate_launch_description"]()
assert "cv2" not in sys.modules and dict(os.environ) == before
"""
    subprocess.run([sys.executable, "-c", check, *shared_file("launch").glob("*.launch.py")], check=True)
