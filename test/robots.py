"""A Kuka arm before a stereo rig. The truth is pybullet's own, from its own reading of the URDF."""

from functools import cache
from pathlib import Path

import camera_messages as messages
import numpy as np
import pybullet_data

from eea_perception.camera.rig import StereoPair, pinhole_rig
from eea_perception.physics.world import World
from eea_perception.scene.geometry import make_pose, quaternion_of, rotation_from_quaternion

DATA = Path(pybullet_data.getDataPath())
KUKA, PANDA = DATA / "kuka_iiwa/model.urdf", DATA / "franka_panda/panda.urdf"
BASE = "lbr_iiwa_link_0"
URDF = KUKA.read_text().replace('filename="', f'filename="file://{KUKA.parent}/')  # as on a topic
RIG = pinhole_rig(320, 240, 240, 0.1)
POSE = make_pose((0.2, -1.5, 0.6), np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]))  # from the base; level


def pair_at(stamp=0.0, rig=RIG, pose=POSE):
    image = np.zeros((rig.cameras[0].height, rig.cameras[0].width, 3), np.uint8)
    return StereoPair(stamp, (image,) * len(rig.cameras), rig, "world", pose, "world")


def joints_at(seconds):
    """The arm swings fast enough for one frame's mask not to pass for the next one's."""
    angles = (0.2, 0.3 + 1.5 * seconds, 0.1, -1.0, 0.3, 0.8, 0.0)
    return {f"lbr_iiwa_joint_{n}": angle for n, angle in enumerate(angles, 1)}


@cache
def _loaded(urdf):
    world = World()
    body = world.loadURDF(str(urdf), useFixedBase=True)
    return world, body, [world.getJointInfo(body, n) for n in range(world.getNumJoints(body))]


def links_at(joints, urdf=KUKA):
    """The base from each other link."""
    world, body, infos = _loaded(urdf)
    for info in infos:
        world.resetJointState(body, info[0], joints.get(info[1].decode(), 0))
    states = {info[12].decode(): world.getLinkState(body, info[0], 0, 1) for info in infos}
    return {link: make_pose(state[4], rotation_from_quaternion(state[5])) for link, state in states.items()}


def true_depth(joints, camera=None, urdf=KUKA):
    """For an ideal camera, to within half a pixel."""
    camera, world = camera or RIG.cameras[0].moved(POSE), _loaded(urdf)[0]
    links_at(joints, urdf)
    view = np.diag([1, -1, -1, 1]) @ np.linalg.inv(camera.pose)
    across, down, near, far = 2 * camera.focal / camera.width, 2 * camera.focal / camera.height, 0.01, 10
    lens = [across, 0, 0, 0, 0, down, 0, 0, 0, 0, (far + near) / (near - far), -1, 0, 0]
    lens += [2 * far * near / (near - far), 0]
    *_, buffer, bodies = world.getCameraImage(camera.width, camera.height, view.T.ravel().tolist(), lens)
    depth = np.where(np.less(bodies, 0), np.inf, far * near / (far - (far - near) * np.array(buffer)))
    return depth.reshape(camera.height, camera.width)


def assert_shows(depth, truth, slack=1.45):
    """It covers the robot, at its depth, and little else."""
    robot = np.isfinite(truth)
    assert depth.dtype == np.float32 and depth.shape == truth.shape and robot.sum() > 1000
    assert np.isfinite(depth[robot]).mean() > 0.998 and np.isfinite(depth).sum() < slack * robot.sum()
    assert np.median(np.abs(depth[robot] - truth[robot])) < 0.015


def arm_bag(tf=False, joints=False, prefix="", namespace="", urdf=URDF, masks=()):
    """Four frames. The arm reports between them, and late; its joints come from two publishers."""

    def placed(parent, child, pose, stamp=0.0):
        return messages.tf(parent, child, stamp, pose[:3, 3], quaternion_of(pose))

    matrix = RIG.cameras[0].matrix
    entries = [
        (f"{namespace}/robot_description", 99, messages.make("std_msgs/String", urdf)),
        ("/tf_static", 99, placed("world", "optical", POSE)),
        ("/tf_static", 99, placed("world", prefix + BASE, np.eye(4))),
        ("/camera/camera_info", 99, messages.info(k=matrix, p=matrix, size=(320, 240))),
    ]
    for n in range(4):
        stamp = 100 + n / 10
        entries.append(("/camera/image_raw", stamp, messages.image(pair_at().images[0], stamp=stamp)))
        for kind, topic in enumerate(masks, 1):
            mask = np.zeros((120, 160), np.uint8)
            mask[:, : kind * (n + 1)] = 255
            entries.append((topic, stamp + 0.15, messages.image(mask, stamp=stamp)))
    for stamp in np.arange(99.95, 100.4, 0.1):
        angles = joints_at(stamp - 100)
        for link, pose in links_at(angles).items() if tf else ():
            entries.append(("/tf", stamp + 0.08, placed(prefix + BASE, prefix + link, pose, stamp)))
        for names in (list(angles)[:3], list(angles)[3:]) if joints else ():
            fields = names, np.array([angles[name] for name in names]), np.empty(0), np.empty(0)
            state = messages.make("sensor_msgs/JointState", messages.header(stamp), *fields)
            entries.append((f"{namespace}/joint_states", stamp + 0.08, state))
    return entries
