"""The nodes as separate processes, as the launch files start them."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from live_tools import session
from visualization_msgs.msg import Marker

from eea_perception.camera.rig import pinhole_rig
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_bag import write_bag
from eea_perception.experiments.filming_scenes import dumbbell, eased, gripper, moved, solid
from eea_perception.messages import topics
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception
from eea_perception.readers.inputs import open_recording
from eea_perception.ros.environment import BAD_INPUT, THREE_NODES, node_command

COLD = 240  # seconds, which allow for compilation


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """A gripper lifts a dumbbell by 10 cm."""
    studio, held = Studio(), [*dumbbell(), *gripper((0, 0, 0.035))]
    heights = (float(eased(n / 30, (0.5, 1.3), (0, 0.1))) for n in range(45))
    pairs = (
        studio.film(1.8e9 + n / 30, moved(held if n > 9 else held[:3], (0, 0, z)))
        for n, z in enumerate(heights)
    )
    return write_bag(tmp_path_factory.mktemp("dumbbell") / "bag", pairs)


@contextmanager
def processes(folder):
    """Gives a function that starts a node, whose output goes to `process.log`."""
    started = []

    def start(executable, **parameters):
        log = folder / f"{len(started)}_{executable}.log"
        with log.open("w") as output:
            started.append(
                subprocess.Popen(node_command(executable, **parameters), stdout=output, stderr=output)
            )
        started[-1].log = log
        return started[-1]

    try:
        yield start
    finally:
        for process in started:
            process.terminate()
        for process in started:
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()
            print(process.log.read_text())


def ends_cleanly(process, *signals):
    for number in signals:
        process.send_signal(number)
    return process.wait(5) == 0 and "Traceback" not in process.log.read_text()


def test_a_bag_through_three_processes_gives_a_dumbbell_and_the_one_lift_that_eea_track_finds(bag, tmp_path):
    with session() as live, processes(tmp_path) as start:
        markers, structures, events = map(live.record, (topics.MARKERS, topics.STRUCTURE, topics.EVENTS))
        nodes = [start(name, target="red") for name in THREE_NODES]
        live.until(
            lambda: live.value("modeler", "subscribers") and live.value("motion_inference", "subscribers"),
            COLD,
        )
        player = start("player", bag=bag, rate=4)
        live.until(lambda: player.poll() is not None, COLD)
        live.until(lambda: structures and json.loads(structures[-1].data)["frame"] == 44)
        assert player.returncode == 0
        assert all(ends_cleanly(node, signal.SIGINT, signal.SIGINT) for node in nodes)

    # The first of each part's three ids is its body.
    bodies = [m for m in markers[-1].markers if m.ns == "parts" and m.action == Marker.ADD and m.id % 3 == 0]
    assert sorted(body.type for body in bodies) == [Marker.SPHERE, Marker.SPHERE, Marker.CYLINDER]
    assert sorted(body.pose.position.x for body in bodies) == pytest.approx([-0.09, 0, 0.09], abs=0.015)
    assert [body.pose.position.z for body in bodies] == pytest.approx([0.135] * 3, abs=0.005)
    (thing,) = json.loads(structures[-1].data)["objects"]
    assert (len(thing["parts"]), thing["rigid"], thing["state"]) == (3, "yes", "lifted")
    heard = [(event["type"], event["frame"]) for event in (json.loads(message.data) for message in events)]
    assert sorted(kind for kind, _ in heard) == ["appear", "compound", "lift"]
    offline = Perception(Parameters(target=("red",)))
    assert heard == [(e.type, e.frame) for pair in open_recording(bag) for e in offline.update(pair).events]


def test_it_recovers_when_any_node_is_killed_or_the_camera_stops(tmp_path):
    # Small images, so that a kill is most unlikely to catch Fast DDS holding a lock in shared memory.
    studio, ball = Studio(pinhole_rig(160, 120, 150, 0.12)), [solid("sphere", 0.15, (0, 0, 0.075))]
    bag = write_bag(tmp_path / "bag", (studio.film(n / 10, ball) for n in range(50)))
    with session() as live, processes(tmp_path) as start:
        structures, markers = live.record(topics.STRUCTURE), live.record(topics.MARKERS)
        options = {"target": "red", "silence": 1, "bag": bag, "loop": True, "lockstep": False}
        nodes = {name: start(name, **options) for name in (*THREE_NODES, "player")}

        def tracks_again():
            live.spin(0.2)
            structures.clear()
            live.until(lambda: len(structures) > 1 and json.loads(structures[-1].data)["parts"], COLD)

        tracks_again()
        for name in nodes:
            nodes[name].kill()
            nodes[name].wait()
            if name == "player":
                live.warning("Nothing on /stereo/left/image_raw")
            live.spin(0.1)
            markers.clear()
            nodes[name] = start(name, **options)
            tracks_again()
            if name == "modeler":
                assert live.until(lambda: markers)[0].markers[0].action == Marker.DELETEALL
        assert all(ends_cleanly(node, signal.SIGTERM) for node in nodes.values())


def test_a_signal_in_the_middle_of_compilation_ends_it_cleanly(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    with processes(tmp_path) as start:
        pipeline = start("pipeline")
        while "Compiling" not in pipeline.log.read_text():
            assert pipeline.poll() is None
            time.sleep(0.1)
        assert ends_cleanly(pipeline, signal.SIGINT, signal.SIGINT)


def test_a_slow_import_that_redirects_stderr_does_not_end_the_process():
    program = """
import contextlib, io, time
from eea_perception.errors import InputError
from eea_perception.ros.running import run
def nodes():
    with contextlib.redirect_stderr(io.StringIO()):
        time.sleep(0.6)
    raise InputError("far enough")
run(nodes)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == BAD_INPUT


@pytest.mark.parametrize(
    ("executable", "parameters", "words"),
    [
        ("player", {"bag": "no such 'bag'"}, "no such 'bag' does not exist"),
        ("modeler", {"target": "rde"}, "did you mean red"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, executable, parameters, words):
    with processes(tmp_path) as start:
        process = start(executable, **parameters)
        assert process.wait(COLD) == BAD_INPUT
        (line,) = process.log.read_text().splitlines()
        assert words in line
