"""A planning scene that takes differences by MoveIt's rules, and fails wherever MoveIt would complain."""

import numpy as np

from eea_perception.scene.geometry import make_pose, rotation_from_quaternion


def pose_of(message):
    at, turn = message.position, message.orientation
    return make_pose((at.x, at.y, at.z), rotation_from_quaternion((turn.x, turn.y, turn.z, turn.w)))


class Planner:
    def __init__(self, live, topic="/planning_scene"):
        from moveit_msgs.msg import PlanningScene

        self.world, self.attached, self.differences = {}, {}, 0
        live.node.create_subscription(PlanningScene, topic, self.apply, 100)

    def apply(self, scene):
        assert scene.is_diff and scene.robot_state.is_diff
        self.differences += 1
        for held in scene.robot_state.attached_collision_objects:
            if self._adds(held.object):
                self.world.pop(held.object.id, None)
                self.attached[held.object.id] = held
            else:
                before = self.attached.pop(held.object.id)
                assert held.link_name == before.link_name
                self.world[held.object.id] = before.object
        for thing in scene.world.collision_objects:
            if self._adds(thing):
                self.world[thing.id] = thing
            else:
                del self.world[thing.id]
        assert not self.world.keys() & self.attached.keys()

    @staticmethod
    def _adds(thing):
        assert thing.id and thing.operation in (thing.ADD, thing.REMOVE)
        if thing.operation == thing.ADD:
            assert thing.header.frame_id and 0 < len(thing.primitives) == len(thing.primitive_poses)
            for solid in thing.primitives:
                assert len(solid.dimensions) == {solid.BOX: 3, solid.SPHERE: 1, solid.CYLINDER: 2}[solid.type]
                assert np.min(solid.dimensions) > 0
        return thing.operation == thing.ADD
